#include "base/exit-handler.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

/* The C++ ABI's hooks. Unlike atexit's, these registrations can be withdrawn, by their owner. */
// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
int __cxa_atexit(void (*function)(void *), void *argument, void *owner);
void __cxa_finalize(void *owner);
/* glibc's, for the destructors of thread_local objects. */
int __cxa_thread_atexit_impl(void (*function)(void *), void *argument, void *owner)
    __attribute__((weak));
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)

static void (*_Atomic handler)(void);
static char owner;
static _Thread_local bool withdrawing, watched;

static void run_handler(void *unused)
{
    (void)unused;
    if (handler && !withdrawing)
        handler();
}

static void move_to_front(void)
{
    withdrawing = true; /* __cxa_finalize calls what it removes */
    __cxa_finalize(&owner);
    withdrawing = false;
    __cxa_atexit(run_handler, NULL, &owner);
}

static bool is_main_thread(void)
{
    return syscall(SYS_gettid) == getpid();
}

/* exit runs its thread's destructors before any handler. But a thread other than the main one may
 * merely be ending. */
static void on_thread_end(void *unused)
{
    if (is_main_thread())
        run_handler(unused);
    else
        move_to_front();
}

static void watch_this_thread(void)
{
    if (__cxa_thread_atexit_impl && !watched)
        watched = __cxa_thread_atexit_impl(on_thread_end, NULL, &owner) == 0;
}

__attribute__((constructor)) static void watch_main_thread(void)
{
    if (is_main_thread())
        watch_this_thread();
}

void clu_exit_handler_set(void (*function)(void))
{
    /* Handlers that run in between may issue more work. */
    if (!atomic_exchange(&handler, function))
        atexit(function);
}

void clu_exit_handler_renew(void)
{
    watch_this_thread();
    move_to_front();
}

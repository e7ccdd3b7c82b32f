/* Ending the process with contexts still open. They are only brought to rest, and not closed: the
 * program's own exit handlers may yet use them. */
#include "exit.h"

#include "handles/context.h"
#include "submission/progress.h"

#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Long enough for a driver to compile a kernel; a kernel that never ends must not hold up exit. */
#define EXIT_WAIT (30 * CLU_SECOND)

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct clu_link open_contexts = {&open_contexts, &open_contexts};
static _Atomic pid_t owner; /* a child of fork has the list, but none of the threads */

/* glibc's hook for C++'s thread_local destructors. */
// NOLINTNEXTLINE(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
extern int __cxa_thread_atexit_impl(void (*function)(void *), void *argument, void *library)
    __attribute__((weak));

static void bring_to_rest(void)
{
    if (owner != getpid() || clu_inside_command())
        return;
    pthread_mutex_lock(&lock);
    CLU_EACH (at, &open_contexts) {
        struct clu_engine *const engine = &CLU_OWNER(at, clutil_context, open)->engine;
        clu_lock(engine);
        clu_pause(engine, EXIT_WAIT);
        clu_unlock(engine);
    }
    pthread_mutex_unlock(&lock);
}

static void bring_to_rest_early(void *unused)
{
    (void)unused;
    bring_to_rest();
}

void clu_exit_watch(clutil_context *context)
{
    static bool handler_set, early_handler_set;
    pthread_mutex_lock(&lock);
    if (owner != getpid())
        clu_list_init(&open_contexts);
    owner = getpid();
    clu_list_append(&open_contexts, &context->open);
    if (!handler_set)
        handler_set = atexit(bring_to_rest) == 0;
    /* A driver's compiler registers destructors as it goes, and those would run before our handler.
     * The main thread's destructors run before them all. */
    if (!early_handler_set && __cxa_thread_atexit_impl && syscall(SYS_gettid) == owner)
        early_handler_set = __cxa_thread_atexit_impl(bring_to_rest_early, NULL, &lock) == 0;
    pthread_mutex_unlock(&lock);
}

void clu_exit_unwatch(clutil_context *context)
{
    pthread_mutex_lock(&lock);
    clu_list_remove(&context->open);
    pthread_mutex_unlock(&lock);
}

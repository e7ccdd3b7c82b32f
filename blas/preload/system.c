#include "system.h"

#include <signal.h>
#include <stdint.h>
#include <sys/mman.h>
#include <time.h>

#define MIB ((size_t)1 << 20)

/* LLVM asks for 8 MiB of stack, and our kernels need under one. It aborts when memory runs out.
 * PoCL with it maps 350 MiB, and for each core a thread's stack and an arena of malloc's. The rest
 * of DRIVER_SPACE is for other drivers, and for the runtime's threads and buffers. */
#define LARGE_STACK (8 * MIB)
#define LEAST_STACK MIB
#define DRIVER_SPACE (2048 * MIB)
#define CORE_SPACE (72 * MIB)

double clb_now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

bool clb_thread_start(pthread_t *thread, void *(*run)(void *), void *argument)
{
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, LARGE_STACK);
    sigset_t blocked, before;
    sigfillset(&blocked);
    sigdelset(&blocked, SIGSEGV); /* the program may handle faults in its own arrays */
    sigdelset(&blocked, SIGBUS);
    pthread_sigmask(SIG_SETMASK, &blocked, &before);
    const bool started = pthread_create(thread, &attributes, run, argument) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    pthread_attr_destroy(&attributes);
    return started;
}

/* False on a coroutine's stack too, whose size is unknown. */
static bool stack_has_room(void)
{
    static _Thread_local void *lowest; /* kept, as glibc reads /proc for the main thread's */
    static _Thread_local size_t size;
    pthread_attr_t attributes;
    if (size == 0 && pthread_getattr_np(pthread_self(), &attributes) == 0) {
        pthread_attr_getstack(&attributes, &lowest, &size);
        pthread_attr_destroy(&attributes);
    }
    const uintptr_t room = (uintptr_t)__builtin_frame_address(0) - (uintptr_t)lowest;
    return room >= LEAST_STACK && room <= size;
}

bool clb_call_on_large_stack(void *(*function)(void *), void *argument)
{
    if (stack_has_room()) {
        function(argument);
        return true;
    }
    pthread_t thread;
    return clb_thread_start(&thread, function, argument) && pthread_join(thread, NULL) == 0;
}

const char *clb_limit_in_the_way(size_t cores)
{
    pthread_attr_t defaults;
    size_t stack = 0;
    pthread_attr_init(&defaults);
    pthread_attr_getstacksize(&defaults, &stack);
    pthread_attr_destroy(&defaults);
    if (stack < LEAST_STACK)
        return "ulimit -s leaves a driver's threads less than 1 MiB of stack";

    const size_t space = DRIVER_SPACE + cores * CORE_SPACE;
    void *const trial = mmap(NULL, space, PROT_READ | PROT_WRITE,
                             MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (trial == MAP_FAILED)
        return "ulimit -v or -d leaves too little address space for the drivers";
    munmap(trial, space);
    return NULL;
}

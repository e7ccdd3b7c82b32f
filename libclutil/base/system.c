#include "base/system.h"

#include <sched.h>
#include <signal.h>
#include <time.h>
#include <unistd.h>

/* A sleep costs tens of microseconds and ends at least 50 late, so short waits spin. */
#define SPIN_TIME (120 * CLU_MICROSECOND)
#define LONGEST_NAP CLU_MILLISECOND

clu_time clu_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * CLU_SECOND + now.tv_nsec;
}

size_t clu_core_count(void)
{
    cpu_set_t allowed;
    const long count = sched_getaffinity(0, sizeof allowed, &allowed) == 0
                           ? CPU_COUNT(&allowed)
                           : sysconf(_SC_NPROCESSORS_ONLN);
    return count > 0 ? (size_t)count : 1;
}

sigset_t clu_block_signals(void)
{
    sigset_t blocked, before;
    sigfillset(&blocked);
    /* A fault belongs to the thread that caused it, and the program may have a handler for it. */
    sigdelset(&blocked, SIGSEGV);
    sigdelset(&blocked, SIGBUS);
    sigdelset(&blocked, SIGFPE);
    pthread_sigmask(SIG_SETMASK, &blocked, &before);
    return before;
}

clutil_status clu_thread_start(pthread_t *thread, const char *name, void *(*run)(void *),
                               void *argument)
{
    const sigset_t before = clu_block_signals();
    const int error = pthread_create(thread, NULL, run, argument);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (error)
        return clutil_fail(CLUTIL_ERROR_HOST_MEMORY, "cannot start the thread %s (error %d)", name,
                           error);
    pthread_setname_np(*thread, name);
    return CLUTIL_OK;
}

void clu_condition_init(pthread_cond_t *condition)
{
    pthread_condattr_t attributes;
    pthread_condattr_init(&attributes);
    pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
    pthread_cond_init(condition, &attributes);
    pthread_condattr_destroy(&attributes);
}

void clu_nap(pthread_cond_t *condition, pthread_mutex_t *lock, clu_time duration)
{
    if (duration == 0) {
        pthread_mutex_unlock(lock);
        sched_yield();
        pthread_mutex_lock(lock);
        return;
    }
    const clu_time end = clu_now() + duration;
    const struct timespec deadline = {.tv_sec = end / CLU_SECOND, .tv_nsec = end % CLU_SECOND};
    pthread_cond_timedwait(condition, lock, &deadline);
}

clu_time clu_backoff(clu_time waited)
{
    if (waited < SPIN_TIME)
        return 0;
    return waited / 4 < LONGEST_NAP ? waited / 4 : LONGEST_NAP;
}

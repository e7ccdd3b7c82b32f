#include "base/system.h"

#include "base/critical.h"

#include <time.h>
#include <unistd.h>

/* A sleep costs tens of microseconds and ends at least 50 late, so short waits spin. */
#define SPIN_TIME (120 * CLU_MICROSECOND)
#define LONGEST_NAP CLU_MILLISECOND

static pthread_mutex_t cores_lock = PTHREAD_MUTEX_INITIALIZER;
static cpu_set_t noted_cores; /* empty if unknown */

clu_time clu_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * CLU_SECOND + now.tv_nsec;
}

void clu_note_process_cores(void)
{
    pthread_mutex_lock(&cores_lock);
    if (sched_getaffinity(getpid(), sizeof noted_cores, &noted_cores) != 0)
        CPU_ZERO(&noted_cores);
    pthread_mutex_unlock(&cores_lock);
}

static cpu_set_t process_cores(void)
{
    pthread_mutex_lock(&cores_lock);
    const cpu_set_t cores = noted_cores;
    pthread_mutex_unlock(&cores_lock);
    return cores;
}

size_t clu_core_count(void)
{
    const cpu_set_t cores = process_cores();
    const long count = CPU_COUNT(&cores) ? CPU_COUNT(&cores) : sysconf(_SC_NPROCESSORS_ONLN);
    return count > 0 ? (size_t)count : 1;
}

void clu_inheritance_set_aside(struct clu_inheritance *own)
{
    clu_critical_enter();
    sigset_t blocked;
    sigfillset(&blocked);
    /* A fault belongs to the thread that caused it, and the program may have a handler for it. */
    sigdelset(&blocked, SIGSEGV);
    sigdelset(&blocked, SIGBUS);
    sigdelset(&blocked, SIGFPE);
    pthread_sigmask(SIG_SETMASK, &blocked, &own->signals);

    const cpu_set_t cores = process_cores();
    own->moved = sched_getaffinity(0, sizeof own->cores, &own->cores) == 0 &&
                 !CPU_EQUAL(&own->cores, &cores) && sched_setaffinity(0, sizeof cores, &cores) == 0;
}

void clu_inheritance_restore(const struct clu_inheritance *own)
{
    if (own->moved)
        sched_setaffinity(0, sizeof own->cores, &own->cores);
    clu_critical_leave();
    pthread_sigmask(SIG_SETMASK, &own->signals, NULL);
}

clutil_status clu_thread_start(pthread_t *thread, const char *name, void *(*run)(void *),
                               void *argument)
{
    struct clu_inheritance own;
    clu_inheritance_set_aside(&own);
    const int error = pthread_create(thread, NULL, run, argument);
    if (!error) {
        pthread_setname_np(*thread, name);
        struct sched_param priority;
        if (sched_getparam(getpid(), &priority) == 0)
            pthread_setschedparam(*thread, sched_getscheduler(getpid()), &priority);
    }
    clu_inheritance_restore(&own);
    if (error)
        return clutil_fail(CLUTIL_ERROR_HOST_MEMORY, "cannot start the thread %s (error %d)", name,
                           error);
    return CLUTIL_OK;
}

sigset_t clu_defer_handlers(void)
{
    static const int endings[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGALRM, SIGUSR1, SIGUSR2};
    sigset_t handled, before;
    sigemptyset(&handled);
    for (size_t i = 0; i < sizeof endings / sizeof *endings; i++) {
        struct sigaction action;
        if (sigaction(endings[i], NULL, &action) == 0 && action.sa_handler != SIG_DFL)
            sigaddset(&handled, endings[i]);
    }
    pthread_sigmask(SIG_BLOCK, &handled, &before);
    return before;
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

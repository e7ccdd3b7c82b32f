/* Clocks and threads. */
#ifndef CLU_SYSTEM_H
#define CLU_SYSTEM_H

#include <clutil.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>

/* Nanoseconds on the monotonic clock. */
typedef int64_t clu_time;

#define CLU_MICROSECOND ((clu_time)1000)
#define CLU_MILLISECOND (1000 * CLU_MICROSECOND)
#define CLU_SECOND (1000 * CLU_MILLISECOND)

clu_time clu_now(void);

static inline double clu_seconds(clu_time time)
{
    return (double)time / (double)CLU_SECOND;
}

/* The process's cores are those that its main thread had when they were last noted. */
void clu_note_process_cores(void);
size_t clu_core_count(void);

/* What a thread passes on to those that it starts, which outlive the call that started them. */
struct clu_inheritance {
    sigset_t signals;
    cpu_set_t cores;
    bool moved;
};

/* Threads that start between these, ours or a driver's, take none of the program's signals, run on
 * the process's cores, and have the default floating-point mode. It is a critical section. */
void clu_inheritance_set_aside(struct clu_inheritance *own);
void clu_inheritance_restore(const struct clu_inheritance *own);

/* Starts such a thread, with the main thread's scheduling policy where that is permitted. */
clutil_status clu_thread_start(pthread_t *thread, const char *name, void *(*run)(void *),
                               void *argument);

/* Blocks the signals whose handlers may end the program, and returns the mask that it had. One that
 * has no handler stays as it is, so that it can still end a process whose driver hangs. */
sigset_t clu_defer_handlers(void);

/* A condition for clu_nap. */
void clu_condition_init(pthread_cond_t *condition);

/* Gives up the lock until a signal or for `duration`; if that is 0, only to let others run. */
void clu_nap(pthread_cond_t *condition, pthread_mutex_t *lock, clu_time duration);

/* How long to nap between polls, once a wait has lasted this long. */
clu_time clu_backoff(clu_time waited);

#endif

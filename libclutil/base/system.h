/* Clocks and threads. */
#ifndef CLU_SYSTEM_H
#define CLU_SYSTEM_H

#include <clutil.h>
#include <pthread.h>
#include <signal.h>

/* Nanoseconds on the monotonic clock. */
typedef int64_t clu_time;

#define CLU_MICROSECOND ((clu_time)1000)
#define CLU_MILLISECOND (1000 * CLU_MICROSECOND)
#define CLU_SECOND (1000 * CLU_MILLISECOND)

clu_time clu_now(void);

/* The cores that this process may run on. */
size_t clu_core_count(void);

/* Blocks all but faults on this thread, and returns the mask that it had. */
sigset_t clu_block_signals(void);

/* The thread takes no signals: those are the program's. */
clutil_status clu_thread_start(pthread_t *thread, const char *name, void *(*run)(void *),
                               void *argument);

/* A condition for clu_nap. */
void clu_condition_init(pthread_cond_t *condition);

/* Gives up the lock until a signal or for `duration`; if that is 0, only to let others run. */
void clu_nap(pthread_cond_t *condition, pthread_mutex_t *lock, clu_time duration);

/* How long to nap between polls, once a wait has lasted this long. */
clu_time clu_backoff(clu_time waited);

#endif

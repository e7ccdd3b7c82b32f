/* Learning what the driver has finished, by polling: on some drivers a blocking call spins, and an
 * event callback comes milliseconds late. A thread that waits polls for itself. While none does,
 * the submitter polls, if anything depends on it. */
#ifndef CLU_PROGRESS_H
#define CLU_PROGRESS_H

#include "submission/engine.h"

/* Flushes, and finishes what the driver has. Drops the lock meanwhile. */
void clu_poll(struct clu_engine *engine);

typedef bool (*clu_condition)(const struct clu_engine *engine, const void *argument);

/* Polls until the condition holds, napping at least `poll_interval` in between. */
void clu_wait(struct clu_engine *engine, clu_condition holds, const void *argument,
              clu_time poll_interval);
/* These three are cancellation points. A thread that is cancelled unwinds without the lock. */
void clu_wait_cancellably(struct clu_engine *engine, clu_condition holds, const void *argument,
                          clu_time poll_interval);
void clu_wait_for(struct clu_engine *engine, const struct clu_command *command);
/* For all that was issued before the call. */
void clu_wait_for_all(struct clu_engine *engine);
/* Holds a caller that has run far ahead of the devices. */
void clu_throttle(struct clu_engine *engine);

/* Nothing more starts until this thread next issues or waits, or another does after that time.
 * Until then, other threads' issues and waits do not return. */
void clu_pause(struct clu_engine *engine, clu_time until);
void clu_resume(struct clu_engine *engine);
/* During a pause, gives what is running time to end. */
void clu_drain(struct clu_engine *engine, clu_time deadline);

/* There is something to flush or to poll. */
void clu_wake_submitter(struct clu_engine *engine);
/* A command is held, and should not be kept waiting. */
void clu_hurry(struct clu_engine *engine);

void *clu_submitter_main(void *argument);

#endif

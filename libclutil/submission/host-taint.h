/* Taint on the program's own memory. These need the engine's lock.
 *
 * The program can overwrite its memory unseen, so this taint must end of itself. A failed write
 * taints the commands issued before a wait acknowledges it. If that wait is another thread's, it
 * still taints those of its own issuer, until one of that thread's waits covers it too. */
#ifndef CLU_HOST_TAINT_H
#define CLU_HOST_TAINT_H

#include "submission/engine.h"

/* The cause that taints what the use reads, or NULL. */
struct clu_cause *clu_host_taint(const struct clu_engine *engine, const struct clu_use *read);

/* For a command that writes the program's memory, as it retires: with a failure, or without. */
void clu_taint_host(struct clu_engine *engine, struct clu_command *command);
void clu_mend_host(struct clu_engine *engine, const struct clu_use *write);

/* Acknowledges the failed writes that are this command or its members; with NULL, all. */
void clu_acknowledge(struct clu_engine *engine, const struct clu_command *group);
/* Acknowledges those that used these bytes of a buffer, and fails if that is news. */
clutil_status clu_acknowledge_buffer(struct clu_engine *engine, uint64_t buffer_id,
                                     const clutil_region *region);

/* Stops waiting for a thread that has ended to be told. */
void clu_give_up_telling(struct clu_engine *engine, struct clu_caller *caller);
/* Once the engine is idle, and has given up on every thread. */
void clu_host_taint_clear(struct clu_engine *engine);

#endif

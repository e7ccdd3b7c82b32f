/* The commands that one call commits under the engine's lock, and then lets go. */
#ifndef CLU_BATCH_H
#define CLU_BATCH_H

#include "memory/issue.h"

struct clu_batch {
    clutil_context *context;
    struct clu_caller *caller;
    struct clu_link commands;
};

/* Points a use at a region of the storage, in a replica. `view` decides which cl_mem it goes
 * through, so that all commands on one view agree, and those on disjoint views run together. */
clutil_status clu_bind_buffer(struct clu_use *use, struct clu_replica *replica,
                              const clutil_buffer *view, clutil_region region);
/* `device` may be NULL. */
void clu_bind_host(struct clu_use *use, clutil_context *context, const clutil_device *device,
                   const void *host, clutil_region region);

/* Commits a command whose uses are bound. On failure it is still the caller's. */
clutil_status clu_batch_commit(struct clu_batch *batch, struct clu_command *command);

/* Starts what can start, which may drop the lock. After a failure, given or met, the commands that
 * the program asked for are refused. Returns that failure. */
clutil_status clu_batch_let_go(struct clu_batch *batch, clutil_status status);

#endif

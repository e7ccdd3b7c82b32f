/* The commands that one call commits under the engine's lock, and then lets go. */
#ifndef CLU_BATCH_H
#define CLU_BATCH_H

#include "memory/replica.h"

struct clu_batch {
    clutil_context *context;
    struct clu_caller *caller;
    struct clu_link commands;
    bool started; /* one of the program's commands has, so the call can no longer be refused */
};

/* Even after a failure, the batch is ready to be let go. */
clutil_status clu_batch_begin(struct clu_batch *batch, clutil_context *context);

/* Whether commands on the view, which may be NULL, reach the replica through a sub-buffer. */
bool clu_has_sub_buffer(const struct clu_replica *replica, const clutil_buffer *view);

/* Points a use at a region of the storage, in a replica. `view` decides which cl_mem it goes
 * through, so that all commands on one view agree, and those on disjoint views run together.
 * Without one, it goes through the replica's own. */
clutil_status clu_bind_buffer(struct clu_use *use, struct clu_replica *replica,
                              const clutil_buffer *view, clutil_region region);
/* `device` may be NULL. */
void clu_bind_host(struct clu_use *use, clutil_context *context, const clutil_device *device,
                   const void *host, clutil_region region);

/* Commits a command whose uses are bound. On failure it is still the caller's. */
clutil_status clu_batch_commit(struct clu_batch *batch, struct clu_command *command);

/* Starts what can start, which may drop the lock. After a failure, given or met in the first of the
 * program's commands, the rest of those are refused. Returns that failure. */
clutil_status clu_batch_let_go(struct clu_batch *batch, clutil_status status);

#endif

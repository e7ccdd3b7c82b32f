/* Keeping a buffer's replicas coherent. Regions count from the start of the storage. */
#ifndef CLU_MIGRATION_H
#define CLU_MIGRATION_H

#include "memory/batch.h"

/* Commits the commands that make the region valid in the replica. `view` is as for
 * clu_bind_buffer. */
clutil_status clu_bring(struct clu_batch *batch, struct clu_replica *to, const clutil_buffer *view,
                        const clutil_region *region);

/* Commits a command that makes `part` valid in `to`. Frees it if that fails, or `status` has. */
clutil_status clu_commit_migration(struct clu_batch *batch, struct clu_command *command,
                                   clutil_status status, struct clu_replica *to,
                                   const clutil_region *part);

/* Commits the commands that save what only this replica of a device has, and drops it. */
clutil_status clu_evict(struct clu_batch *batch, struct clu_replica *replica);

#endif

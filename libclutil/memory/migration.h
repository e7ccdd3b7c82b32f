/* Keeping a buffer's replicas coherent. Regions count from the start of the storage. */
#ifndef CLU_MIGRATION_H
#define CLU_MIGRATION_H

#include "memory/batch.h"

/* Commits the commands that make the region valid in the replica. */
clutil_status clu_bring(struct clu_batch *batch, struct clu_replica *to, const clutil_buffer *view,
                        const clutil_region *region);
/* Commits the commands that give the host all that is valid in the replica. */
clutil_status clu_save_to_host(struct clu_batch *batch, struct clu_replica *from);

/* A copy that a failed migration left tainted stops being valid wherever a good one remains. */
void clu_forget_bad_copies(struct clu_storage *storage);

/* Makes a region valid in one replica alone. It cannot fail, given this many spares. */
size_t clu_spares_to_write(const struct clu_replica *replica, const clutil_region *region);
void clu_mark_written(struct clu_replica *replica, const clutil_region *region);

#endif

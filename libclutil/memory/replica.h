/* The copies of a buffer. Regions count from the start of the storage. Everything here needs the
 * engine's lock. */
#ifndef CLU_REPLICA_H
#define CLU_REPLICA_H

#include "memory/buffer.h"
#include "memory/pool.h"

/* A copy of one extent of a buffer. Those on the host are of all of it; a device may have several,
 * which may overlap. A byte that is valid in none has never been written, and is 0. */
struct clu_replica {
    struct clu_interval extent;
    struct clu_storage *storage;
    clutil_device *device; /* NULL on the host */
    struct clu_block *block;
    struct clu_byte_set valid; /* once the commands issued so far have run */
    struct clu_link by_use; /* in the device's list, unless it is a home, which is never evicted */
    uint64_t last_use;
};

// NOLINTBEGIN(bugprone-macro-parentheses): `at` is a name being declared
/* Those whose extent meets the region's. The loop may add others, but not drop them. */
#define CLU_EACH_REPLICA(at, storage, region)                                                      \
    for (struct clu_replica *at = clu_next_replica(storage, NULL, region); at;                     \
         at = clu_next_replica(storage, at, region))
// NOLINTEND(bugprone-macro-parentheses)

static inline struct clu_replica *clu_next_replica(const struct clu_storage *storage,
                                                   const struct clu_replica *after,
                                                   const clutil_region *region)
{
    /* Most buffers have one, and every launch looks three times. */
    struct clu_interval *const root = storage->replicas.root;
    if (root && !root->left && !root->right)
        return !after && root->begin < clu_region_end(region) && root->end > region->offset
                   ? (struct clu_replica *)root
                   : NULL;
    return (struct clu_replica *)clu_tree_next(&storage->replicas, after ? &after->extent : NULL,
                                               region->offset, clu_region_end(region));
}

static inline clutil_region clu_extent_of(const struct clu_replica *replica)
{
    return clu_row(replica->extent.begin, replica->extent.end - replica->extent.begin);
}

/* The part of a range that is in the replica's extent, counted from the start of its block. */
clutil_region clu_range_in_block(const struct clu_replica *replica, const clutil_region *range);

/* Takes over the block, which may be NULL after a failure. NULL on failure. */
struct clu_replica *clu_replica_add(struct clu_storage *storage, clutil_device *device,
                                    clutil_region extent, struct clu_block *block);
/* Made on demand; NULL on failure. */
struct clu_replica *clu_replica_on_host(struct clu_storage *storage);
/* Where bytes go that leave a device: to a home on the host, or else to the host's replica. NULL on
 * failure. */
struct clu_replica *clu_backing_replica(struct clu_storage *storage);
void clu_replica_drop(struct clu_replica *replica);

/* Makes a region valid in one replica alone. False means no memory. */
bool clu_mark_written(struct clu_replica *replica, const clutil_region *region,
                      struct clu_journal *journal);

/* A copy that a failed migration left tainted stops being valid wherever a good one remains. */
void clu_forget_bad_copies(struct clu_storage *storage, const clutil_region *region);
/* What taints the latest value of some byte in the range, or NULL. */
const struct clu_cause *clu_buffer_taint(struct clu_storage *storage, const clutil_region *range);

#endif

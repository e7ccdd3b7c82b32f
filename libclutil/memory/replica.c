#include "memory/replica.h"

#include "base/error.h"
#include "base/numbers.h"
#include "submission/hazards.h"
#include "submission/taint.h"

#include <stdlib.h>
#include <string.h>

#define LARGEST_CLEARED (2 * CLU_MIB)

clutil_region clu_range_in_block(const struct clu_replica *replica, const clutil_region *range)
{
    const size_t begin = clu_max(range->offset, replica->extent.begin);
    return clu_row(begin - replica->extent.begin,
                   clu_min(clu_region_end(range), replica->extent.end) - begin);
}

struct clu_replica *clu_replica_add(struct clu_storage *storage, clutil_device *device,
                                    clutil_region extent, struct clu_block *block)
{
    if (!block)
        return NULL;
    struct clu_replica *const replica = malloc(sizeof *replica);
    if (!replica) {
        clu_pool_give(&storage->context->engine, block);
        clu_fail_memory();
        return NULL;
    }
    *replica = (struct clu_replica){.extent = {extent.offset, clu_region_end(&extent)},
                                    .storage = storage,
                                    .device = device,
                                    .block = block};
    clu_tree_insert(&storage->replicas, &replica->extent);
    clu_list_init(&replica->by_use);
    if (device && block->pool)
        clu_list_append(&device->replicas, &replica->by_use);
    return replica;
}

static bool has_complete_copy(const struct clu_storage *storage, const clutil_region *all)
{
    CLU_EACH_REPLICA (replica, storage, all)
        if (clu_set_covers(&replica->valid, all))
            return true;
    return false;
}

/* Bytes that were never written must read as zeros. To clear a small block that has been used costs
 * less than a new one's page faults. */
static struct clu_block *host_block_for(const struct clu_storage *storage, const clutil_region *all)
{
    struct clu_pool *const pool = storage->context->host_pool;
    const bool all_written = has_complete_copy(storage, all);
    struct clu_block *const used = all_written || all->width <= LARGEST_CLEARED
                                       ? clu_pool_reuse(pool, all->width, false)
                                       : NULL;
    if (used && !all_written)
        memset(used->host, 0, all->width);
    return used ? used : clu_pool_allocate(pool, all->width, NULL);
}

struct clu_replica *clu_replica_on_host(struct clu_storage *storage)
{
    const clutil_region all = clu_row(0, storage->whole.size);
    if (!storage->host)
        storage->host = clu_replica_add(storage, NULL, all, host_block_for(storage, &all));
    return storage->host;
}

struct clu_replica *clu_backing_replica(struct clu_storage *storage)
{
    return storage->home && !storage->home->device ? storage->home : clu_replica_on_host(storage);
}

void clu_replica_drop(struct clu_replica *replica)
{
    clu_tree_remove(&replica->storage->replicas, &replica->extent);
    clu_list_remove(&replica->by_use);
    clu_set_clear(&replica->valid);
    clu_pool_give(&replica->storage->context->engine, replica->block);
    free(replica);
}

bool clu_mark_written(struct clu_replica *replica, const clutil_region *region,
                      struct clu_journal *journal)
{
    CLU_EACH_REPLICA (other, replica->storage, region)
        if (other != replica && !clu_set_remove(&other->valid, region, journal))
            return false;
    return clu_set_covers(&replica->valid, region) ||
           clu_set_add(&replica->valid, region, NULL, journal);
}

/* ---- Taint. A block counts its bytes from its own start. ---- */

static clutil_region in_block(const struct clu_replica *replica, const clutil_region *region)
{
    return clu_region_shift(*region, 0 - replica->extent.begin);
}

struct copies {
    struct clu_replica *bad;
    const struct clu_replica *other;
};

static bool forget_if_good(const clutil_region *part, struct clu_cause *cause, void *user)
{
    (void)cause;
    const struct copies *const copies = user;
    const struct clu_tracker *const tracker = &copies->other->block->tracker;
    const clutil_region there = in_block(copies->other, part);
    struct clu_journal journal = {0};
    if (!clu_tracker_taint(tracker, &there) && !clu_is_being_written(tracker, &there))
        clu_journal_end(&journal, clu_set_remove(&copies->bad->valid, part, &journal));
    return true;
}

static bool look_for_good_copy(const clutil_region *tainted, struct clu_cause *cause, void *user)
{
    (void)cause;
    struct clu_replica *const bad = user;
    const clutil_region region = clu_region_shift(*tainted, bad->extent.begin);
    if (!clu_set_meets(&bad->valid, &region))
        return true;
    CLU_EACH_REPLICA (other, bad->storage, &region)
        if (other != bad && !other->block->is_image) /* which cannot supply a part */
            clu_set_walk(&other->valid, &region, true, forget_if_good,
                         &(struct copies){bad, other});
    return true;
}

void clu_forget_bad_copies(struct clu_storage *storage, const clutil_region *region)
{
    const clutil_region range = clu_row(region->offset, clu_region_end(region) - region->offset);
    if (storage->context->engine.failure_count == 0)
        return;
    CLU_EACH_REPLICA (bad, storage, &range) {
        const clutil_region own = clu_range_in_block(bad, &range);
        clu_set_walk(&bad->block->tracker.taint, &own, true, look_for_good_copy, bad);
    }
}

struct taint_search {
    const struct clu_replica *replica;
    const struct clu_cause *cause;
};

static bool is_clean(const clutil_region *part, struct clu_cause *cause, void *user)
{
    (void)cause;
    struct taint_search *const search = user;
    const clutil_region own = in_block(search->replica, part);
    search->cause = clu_tracker_taint(&search->replica->block->tracker, &own);
    return !search->cause;
}

/* Taint counts only where a replica is valid: elsewhere, those bytes have been overwritten. */
const struct clu_cause *clu_buffer_taint(struct clu_storage *storage, const clutil_region *range)
{
    if (storage->context->engine.failure_count == 0)
        return NULL;
    clu_forget_bad_copies(storage, range);
    CLU_EACH_REPLICA (replica, storage, range) {
        struct taint_search search = {replica, NULL};
        if (!clu_set_walk(&replica->valid, range, true, is_clean, &search))
            return search.cause;
    }
    return NULL;
}

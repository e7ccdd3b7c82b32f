#include "memory/residency.h"

#include "base/error.h"
#include "base/numbers.h"
#include "memory/extent.h"
#include "memory/issue.h"
#include "memory/migration.h"
#include "submission/progress.h"

/* Views that slide along a buffer would otherwise leave a replica at every step. */
enum { MOST_OVERLAPPING = 4 };

/* Each is tried only if the one before it would exceed the budget. */
enum economy {
    GENEROUS, /* new replicas get their preferred extents */
    SPARING,  /* new replicas get the least */
    STRICT,   /* and a replica that is larger than it need be is passed over */
};

/* Which replica serves each of a command's accesses. */
struct plan {
    const clutil_device *device;
    const struct clu_access *accesses;
    size_t count;
    struct clu_replica **replicas; /* NULL where there is none yet */
    struct {
        size_t offset, bytes;
        size_t first; /* the first access that the same new replica serves */
    } wanted[CLU_MAX_ACCESSES];
    size_t total, missing, largest; /* bytes: of all its replicas, of the new ones, of one */
};

static clutil_region wanted_extent(const struct plan *plan, size_t i)
{
    return clu_row(plan->wanted[i].offset, plan->wanted[i].bytes);
}

static size_t footprint_of(const struct plan *plan, size_t i)
{
    return clu_pool_footprint(plan->device->pool, plan->wanted[i].bytes);
}

static bool lacks_replica(const struct plan *plan, size_t i)
{
    return !plan->replicas[i] && plan->wanted[i].bytes > 0;
}

/* NULL unless the access needs an image object. */
static const struct clu_image *image_for(const struct plan *plan, size_t i)
{
    const struct clu_access *const access = &plan->accesses[i];
    return access->binding == CLU_BIND_IMAGE ? access->buffer->storage->image : NULL;
}

/* Of needs that overlap, one allocation for both is the smaller. */
static clutil_region least_shared_extent(const struct plan *plan, const struct clu_need *need)
{
    clutil_region extent = clu_least_extent(need, plan->device);
    for (size_t i = 0; i < plan->count; i++) {
        if (!plan->accesses[i].buffer || plan->accesses[i].buffer->storage != need->storage)
            continue;
        const struct clu_need other = clu_need_of(plan->accesses, plan->count, i, plan->device);
        if (!other.storage || !clu_region_meets(&extent, other.begin, other.end))
            continue;
        const size_t begin = clu_min(extent.offset, clu_least_extent(&other, plan->device).offset);
        const clutil_region both =
            clu_row(begin, clu_max(clu_region_end(&extent), other.end) - begin);
        if (clu_extent_serves(&both, need) && clu_extent_serves(&both, &other))
            extent = both;
    }
    return extent;
}

static void plan_new_replica(struct plan *plan, size_t i, const struct clu_need *need,
                             enum economy economy)
{
    for (size_t first = 0; first < i; first++) {
        if (!lacks_replica(plan, first) || plan->accesses[first].buffer->storage != need->storage ||
            (image_for(plan, first) != NULL) != need->is_image)
            continue;
        const clutil_region extent = wanted_extent(plan, first);
        if (clu_extent_serves(&extent, need)) {
            plan->wanted[i] = plan->wanted[first];
            return;
        }
    }
    const clutil_region extent = economy == GENEROUS
                                     ? clu_preferred_extent(&plan->accesses[i], need, plan->device)
                                     : least_shared_extent(plan, need);
    plan->wanted[i].offset = extent.offset;
    plan->wanted[i].bytes = extent.width;
    plan->wanted[i].first = i;
    plan->missing += footprint_of(plan, i);
    plan->total += footprint_of(plan, i);
    plan->largest = clu_max(plan->largest, extent.width);
}

static bool serves_any(const struct plan *plan, const struct clu_replica *replica, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (plan->replicas[i] == replica)
            return true;
    return false;
}

/* The program's cl_mem, if that serves. It never changes, and is outside the budget. */
static struct clu_replica *home_for(const struct clu_need *need, const clutil_device *device)
{
    struct clu_replica *const home = need->storage->home;
    const clutil_region all = clu_row(0, need->storage->whole.size);
    return home && home->device == device && clu_extent_serves(&all, need) ? home : NULL;
}

/* Returns whether it fits. Without `reuse` it looks at no other replica, and so needs no lock. */
static bool make_plan(struct plan *plan, enum economy economy, bool reuse)
{
    const clutil_device *const device = plan->device;
    plan->total = plan->missing = plan->largest = 0;
    for (size_t i = 0; i < plan->count; i++) {
        const struct clu_need need = clu_need_of(plan->accesses, plan->count, i, device);
        plan->replicas[i] = NULL;
        plan->wanted[i].bytes = 0;
        if (!need.storage)
            continue;
        const size_t most =
            economy == STRICT
                ? clu_pool_footprint(device->pool, least_shared_extent(plan, &need).width)
                : SIZE_MAX;
        struct clu_replica *const home = home_for(&need, device);
        struct clu_replica *const replica =
            home || !reuse ? home : clu_replica_for(&need, device, most);
        if (!replica)
            plan_new_replica(plan, i, &need, economy);
        else if (!home && !serves_any(plan, replica, i))
            plan->total += replica->block->size;
        plan->replicas[i] = replica;
    }
    return plan->total <= device->hardware->budget &&
           plan->largest <= device->hardware->facts.max_buffer_size;
}

/* The rest of a plan is too large to clear. */
static void begin_plan(struct plan *plan, const clutil_device *device,
                       const struct clu_access *accesses, size_t count,
                       struct clu_replica **replicas)
{
    plan->device = device;
    plan->accesses = accesses;
    plan->count = count;
    plan->replicas = replicas;
}

size_t clu_least_footprint(const struct clu_access *accesses, size_t count,
                           const clutil_device *device)
{
    struct clu_replica *replicas[CLU_MAX_ACCESSES];
    struct plan plan;
    begin_plan(&plan, device, accesses, count, replicas);
    make_plan(&plan, SPARING, false);
    return plan.largest > device->hardware->facts.max_buffer_size ? SIZE_MAX : plan.total;
}

static clutil_status refuse(const struct plan *plan)
{
    const struct clu_hardware *const hardware = plan->device->hardware;
    if (plan->largest > hardware->facts.max_buffer_size)
        return clutil_fail(CLUTIL_ERROR_DEVICE_MEMORY,
                           "%zu bytes of a buffer is too large for %s, which allocates at most %zu "
                           "at once; CLUTIL_ROWS lets a launch go in pieces",
                           plan->largest, hardware->facts.name, hardware->facts.max_buffer_size);
    return clutil_fail(CLUTIL_ERROR_DEVICE_MEMORY,
                       "the command needs %zu bytes on %s at once, more than its whole memory "
                       "budget of %zu (see CLUTIL_MEMORY)",
                       plan->total, hardware->facts.name, hardware->budget);
}

/* ---- Carrying a plan out ---- */

static void touch(struct clu_replica *replica)
{
    if (replica == replica->storage->home)
        return;
    replica->last_use = ++replica->storage->context->replica_uses;
    clu_list_remove(&replica->by_use);
    clu_list_append(&replica->device->replicas, &replica->by_use);
}

/* Gives new replicas free blocks of the pool, or else new blocks. */
static clutil_status add_replicas(struct plan *plan, clutil_device *device, bool allocate)
{
    struct clu_pool *const pool = device->pool;
    for (size_t i = 0; i < plan->count; i++) {
        if (!lacks_replica(plan, i))
            continue;
        plan->replicas[i] = plan->replicas[plan->wanted[i].first];
        if (plan->wanted[i].first != i)
            continue;
        const size_t size = footprint_of(plan, i);
        struct clu_block *const block =
            allocate             ? clu_pool_allocate(pool, size, image_for(plan, i))
            : image_for(plan, i) ? NULL
                                 : clu_pool_reuse(pool, size, plan->missing > clu_pool_room(pool));
        if (!block && !allocate)
            continue;
        plan->replicas[i] = clu_replica_add(plan->accesses[i].buffer->storage, device,
                                            wanted_extent(plan, i), block);
        if (!plan->replicas[i])
            return clutil_last_status();
        touch(plan->replicas[i]);
        plan->missing -= size;
    }
    return CLUTIL_OK;
}

static clutil_status limit_overlap(struct clu_batch *batch, const struct plan *plan, size_t i)
{
    const clutil_region middle = clu_row(plan->wanted[i].offset + plan->wanted[i].bytes / 2, 1);
    struct clu_replica *oldest = NULL;
    size_t count = 0;
    CLU_EACH_REPLICA (replica, plan->accesses[i].buffer->storage, &middle) {
        if (replica->device != plan->device || replica == replica->storage->home ||
            serves_any(plan, replica, plan->count))
            continue;
        oldest = !oldest || replica->last_use < oldest->last_use ? replica : oldest;
        count++;
    }
    return count >= MOST_OVERLAPPING ? clu_evict(batch, oldest) : CLUTIL_OK;
}

/* Sees to it that there will be room for what is missing once the blocks that are leaving have. The
 * plan's own replicas are the most recently used, and they fit, so they are never evicted. */
static clutil_status clear_room(struct clu_batch *batch, struct plan *plan, clutil_device *device)
{
    clutil_status status = CLUTIL_OK;
    for (size_t i = 0; i < plan->count && status == CLUTIL_OK; i++)
        if (lacks_replica(plan, i))
            status = limit_overlap(batch, plan, i);
    if (status == CLUTIL_OK)
        status = add_replicas(plan, device, false);
    while (status == CLUTIL_OK && plan->missing > clu_pool_room_later(device->pool)) {
        if (clu_pool_shed(&batch->context->engine, device->pool))
            continue;
        device->has_evicted = true;
        status = clu_evict(batch, CLU_OWNER(device->replicas.next, struct clu_replica, by_use));
        if (status == CLUTIL_OK)
            status = add_replicas(plan, device, false);
    }
    return status;
}

static bool room_is_settled(const struct clu_engine *engine, const void *argument)
{
    (void)engine;
    const struct plan *const plan = argument;
    const struct clu_pool *const pool = plan->device->pool;
    return plan->missing <= clu_pool_room(pool) || pool->leaving == 0;
}

clutil_status clu_make_resident(struct clu_batch *batch, clutil_device *device,
                                const struct clu_access *accesses, size_t count,
                                struct clu_replica **replicas)
{
    struct plan plan;
    begin_plan(&plan, device, accesses, count, replicas);
    /* Other threads move things during a wait, so the plan is then made anew. */
    for (;;) {
        if (!make_plan(&plan, GENEROUS, true) && !make_plan(&plan, SPARING, true) &&
            !make_plan(&plan, STRICT, true) && !make_plan(&plan, STRICT, false))
            return refuse(&plan);
        for (size_t i = 0; i < count; i++)
            if (replicas[i])
                touch(replicas[i]);
        if (plan.missing == 0)
            return CLUTIL_OK;
        clutil_status status = clear_room(batch, &plan, device);
        if (status == CLUTIL_OK && plan.missing <= clu_pool_room(device->pool))
            return add_replicas(&plan, device, true);
        if (status == CLUTIL_OK)
            status = clu_batch_let_go(batch, CLUTIL_OK);
        if (status != CLUTIL_OK)
            return status;
        clu_wait(&batch->context->engine, room_is_settled, &plan, 0);
    }
}

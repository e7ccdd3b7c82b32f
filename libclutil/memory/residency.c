#include "memory/residency.h"

#include "base/error.h"
#include "memory/migration.h"
#include "submission/hazards.h"
#include "submission/lifecycle.h"
#include "submission/progress.h"

/* One attempt to seat a call's buffers. Waiting ends it, since other threads then move things. */
struct seating {
    struct clu_batch *batch;
    clutil_device *device;
    const struct clu_step *steps;
    size_t step_count;
    size_t needed, missing; /* bytes */
};

typedef clutil_status (*seat_function)(struct seating *, struct clu_storage *, size_t size);

/* Once each, however many accesses share it. */
static clutil_status for_each_storage(struct seating *seating, seat_function visit)
{
    const uint64_t mark = ++seating->batch->context->visits;
    clutil_status status = CLUTIL_OK;
    for (const struct clu_step *step = seating->steps; step < seating->steps + seating->step_count;
         step++)
        for (size_t i = 0; i < step->command->use_count && status == CLUTIL_OK; i++) {
            const clutil_buffer *const buffer = step->accesses[i].buffer;
            if (!buffer || buffer->size == 0 || buffer->storage->last_visit == mark)
                continue;
            buffer->storage->last_visit = mark;
            status = visit(seating, buffer->storage,
                           clu_pool_footprint(seating->device->pool, buffer->storage->whole.size));
        }
    return status;
}

static clutil_status count_need(struct seating *seating, struct clu_storage *storage, size_t size)
{
    clutil_device *const device = seating->device;
    const clutil_device_facts *const facts = &device->hardware->facts;
    struct clu_replica *const replica = clu_replica_at(storage, device);
    if (replica) {
        clu_list_remove(&replica->by_use);
        clu_list_append(&device->replicas, &replica->by_use);
    } else if (size > facts->max_buffer_size) {
        return clutil_fail(CLUTIL_ERROR_DEVICE_MEMORY,
                           "a buffer of %zu bytes is too large for %s, which allocates at most %zu "
                           "at once",
                           size, facts->name, facts->max_buffer_size);
    }
    seating->needed += size;
    seating->missing += replica ? 0 : size;
    return CLUTIL_OK;
}

static clutil_status reuse(struct seating *seating, struct clu_storage *storage, size_t size)
{
    struct clu_pool *const pool = seating->device->pool;
    if (clu_replica_at(storage, seating->device))
        return CLUTIL_OK;
    struct clu_block *const block =
        clu_pool_reuse(pool, size, seating->missing > clu_pool_room(pool));
    if (!block)
        return CLUTIL_OK;
    seating->missing -= size;
    return clu_replica_add(storage, seating->device, block) ? CLUTIL_OK : clutil_last_status();
}

static clutil_status allocate(struct seating *seating, struct clu_storage *storage, size_t size)
{
    clutil_device *const device = seating->device;
    if (clu_replica_at(storage, device) ||
        clu_replica_add(storage, device, clu_pool_allocate(device->pool, size)))
        return CLUTIL_OK;
    return clutil_last_status();
}

/* The block goes to other owners, so a wait on the buffer needs another way to its commands. */
static clutil_status remember_commands(struct clu_engine *engine, const struct clu_replica *replica)
{
    struct clu_storage *const storage = replica->storage;
    clu_search_begin(engine);
    if (!clu_search_users(engine, &replica->block->tracker, 0, SIZE_MAX) ||
        (storage->evictions && !clu_search_add(engine, storage->evictions)))
        return clu_fail_memory();
    struct clu_command *const marker = clu_mark_found(engine);
    if (!marker)
        return clutil_last_status();
    clu_command_release(storage->evictions);
    storage->evictions = marker;
    return CLUTIL_OK;
}

/* The call's own buffers are the most recently used, and they fit, so they are never reached. */
static clutil_status evict(struct seating *seating)
{
    struct clu_replica *const replica =
        CLU_OWNER(seating->device->replicas.next, struct clu_replica, by_use);
    clutil_status status = clu_save_to_host(seating->batch, replica);
    if (status == CLUTIL_OK)
        status = remember_commands(&seating->batch->context->engine, replica);
    if (status == CLUTIL_OK)
        clu_replica_drop(replica);
    return status;
}

/* Sees to it that there will be room for what is missing once the blocks that are leaving have. */
static clutil_status clear_room(struct seating *seating)
{
    const struct clu_hardware *const hardware = seating->device->hardware;
    struct clu_pool *const pool = seating->device->pool;
    if (seating->needed > hardware->budget)
        return clutil_fail(CLUTIL_ERROR_DEVICE_MEMORY,
                           "the command needs %zu bytes on %s at once, more than its whole memory "
                           "budget of %zu (see CLUTIL_MEMORY)",
                           seating->needed, hardware->facts.name, hardware->budget);

    clutil_status status = for_each_storage(seating, reuse);
    while (status == CLUTIL_OK && seating->missing > clu_pool_room_later(pool)) {
        if (clu_pool_shed(&seating->batch->context->engine, pool))
            continue;
        status = evict(seating);
        if (status == CLUTIL_OK)
            status = for_each_storage(seating, reuse);
    }
    return status;
}

static bool room_is_settled(const struct clu_engine *engine, const void *argument)
{
    (void)engine;
    const struct seating *const seating = argument;
    const struct clu_pool *const pool = seating->device->pool;
    return seating->missing <= clu_pool_room(pool) || pool->leaving == 0;
}

clutil_status clu_make_resident(struct clu_batch *batch, clutil_device *device,
                                const struct clu_step *steps, size_t count)
{
    for (;;) {
        struct seating seating = {batch, device, steps, count, 0, 0};
        clutil_status status = for_each_storage(&seating, count_need);
        if (status != CLUTIL_OK || seating.missing == 0)
            return status;
        status = clear_room(&seating);
        if (status != CLUTIL_OK)
            return status;
        if (seating.missing <= clu_pool_room(device->pool))
            return for_each_storage(&seating, allocate);
        clu_batch_let_go(batch, CLUTIL_OK);
        clu_wait(&batch->context->engine, room_is_settled, &seating, 0);
    }
}

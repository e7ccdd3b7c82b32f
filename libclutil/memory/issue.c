#include "memory/issue.h"

#include "base/error.h"
#include "memory/migration.h"
#include "memory/residency.h"
#include "submission/lifecycle.h"
#include "submission/progress.h"

enum { SPARES_KEPT = 64 };

static clutil_region in_storage(const struct clu_access *access)
{
    clutil_region region = access->region;
    region.offset += access->buffer->offset;
    return region;
}

/* Brings what the access reads, and binds the use. `device` is NULL for the host. */
static clutil_status prepare(struct clu_batch *batch, clutil_device *device, struct clu_use *use,
                             const struct clu_access *access)
{
    const bool touches = access->region.width > 0;
    use->reads = touches && access->reads;
    use->writes = touches && access->writes;
    if (!access->buffer) {
        clu_bind_host(use, batch->context, device, access->host, access->region);
        return CLUTIL_OK;
    }
    if (access->buffer->size == 0)
        return CLUTIL_OK;

    struct clu_storage *const storage = access->buffer->storage;
    struct clu_replica *const replica =
        device ? clu_replica_at(storage, device) : clu_replica_on_host(storage);
    if (!replica)
        return clutil_last_status();
    const clutil_buffer *const view = access->through_parent ? &storage->whole : access->buffer;
    const clutil_region region = in_storage(access);
    const clutil_status status = use->reads ? clu_bring(batch, replica, view, &region) : CLUTIL_OK;
    use->view_origin = access->buffer->offset;
    use->was_stale = use->writes && !use->reads && !clu_ranges_cover(&replica->valid, &region);
    return status == CLUTIL_OK ? clu_bind_buffer(use, replica, view, region) : status;
}

/* The replica that a use writes, or NULL. */
static struct clu_replica *written(const struct clu_step *step, size_t i,
                                   const clutil_device *device)
{
    const clutil_buffer *const buffer = step->accesses[i].buffer;
    return buffer && step->command->uses[i].writes ? clu_replica_at(buffer->storage, device) : NULL;
}

static clutil_status commit_step(struct clu_batch *batch, const clutil_queue *queue,
                                 clutil_device *device, const struct clu_step *step)
{
    struct clu_command *const command = step->command;
    if (device) {
        command->device = &device->state;
        command->stream = queue->stream;
    }
    if (step->resource)
        command->resource = clu_resource_retain(step->resource);
    if (batch->caller->label[0])
        clu_label_copy(command->label, batch->caller->label);

    for (size_t i = 0; i < command->use_count; i++) {
        const clutil_status status = prepare(batch, device, &command->uses[i], &step->accesses[i]);
        if (status != CLUTIL_OK)
            return status;
    }
    size_t spares = 0;
    for (size_t i = 0; i < command->use_count; i++) {
        const struct clu_replica *const replica = written(step, i, device);
        spares += replica ? clu_spares_to_write(replica, &command->uses[i].region) : 0;
    }
    if (!clu_spares_reserve(&batch->context->spares, spares))
        return clu_fail_memory();

    const clutil_status status = clu_batch_commit(batch, command);
    for (size_t i = 0; status == CLUTIL_OK && spares > 0 && i < command->use_count; i++) {
        struct clu_replica *const replica = written(step, i, device);
        if (replica)
            clu_mark_written(replica, &command->uses[i].region);
    }
    return status;
}

static clutil_status check_step(const struct clu_step *step)
{
    if (!step->command)
        return clu_fail_memory();
    for (size_t i = 0; i < step->command->use_count; i++)
        if (step->accesses[i].buffer && step->accesses[i].buffer->storage->placeholder)
            return clutil_fail(CLUTIL_ERROR_ARGUMENT,
                               "%s: a graph's placeholder has no memory of its own, so it can be "
                               "used only on that graph's queues",
                               step->command->label);
    return CLUTIL_OK;
}

/* Counts the steps that it commits in *committed. */
static clutil_status commit_steps(struct clu_batch *batch, const clutil_queue *queue,
                                  const struct clu_step *steps, size_t count, size_t *committed)
{
    struct clu_engine *const engine = &batch->context->engine;
    for (size_t i = 0; i < count; i++)
        if (check_step(&steps[i]) != CLUTIL_OK)
            return clutil_last_status();
    if (clu_inside_command())
        return clu_refuse_inside_command("issue a command");
    batch->caller = clu_caller(engine);
    if (!batch->caller)
        return clutil_last_status();
    clu_throttle(engine);

    clutil_device *const device = steps->command->route == CLU_ROUTE_DRIVER ? queue->device : NULL;
    clutil_status status = device ? clu_make_resident(batch, device, steps, count) : CLUTIL_OK;
    while (status == CLUTIL_OK && *committed < count) {
        status = commit_step(batch, queue, device, &steps[*committed]);
        *committed += status == CLUTIL_OK;
    }
    if (status == CLUTIL_OK) {
        clu_command_release(batch->caller->last);
        batch->caller->last = clu_command_retain(steps[count - 1].command);
    }
    return status;
}

clutil_status clu_issue(clutil_queue *queue, const struct clu_step *steps, size_t count)
{
    struct clu_batch batch = {.context = queue->context};
    struct clu_engine *const engine = &batch.context->engine;
    clu_list_init(&batch.commands);
    size_t committed = 0;

    clu_lock(engine);
    clutil_status status = commit_steps(&batch, queue, steps, count, &committed);
    for (size_t i = committed; i < count; i++)
        if (steps[i].command)
            clu_discard(engine, steps[i].command);
    clu_spares_trim(&batch.context->spares, SPARES_KEPT);
    status = clu_batch_let_go(&batch, status);
    clu_unlock(engine);
    return clu_outcome(status);
}

clutil_status clu_access_check(struct clu_access *checked, const clutil_access *access,
                               const clutil_context *context)
{
    if ((unsigned)access->mode > CLUTIL_ACCESS_READ_WRITE)
        return clutil_fail(CLUTIL_ERROR_ARGUMENT, "%d is not an access mode", (int)access->mode);
    const bool on_host = access->host && !access->buffer;
    clutil_status status = on_host ? CLUTIL_OK : clu_buffer_check(access->buffer, context);
    if (status != CLUTIL_OK)
        return status;

    const size_t size = on_host ? SIZE_MAX - (uintptr_t)access->host : access->buffer->size;
    const clutil_region region = access->partial || on_host ? access->region : clu_row(0, size);
    status = clu_region_check(&region, size, on_host ? "the host's memory" : "the buffer");
    *checked = (struct clu_access){
        .buffer = access->buffer,
        .host = access->host,
        .region = clu_region_tidy(region),
        .reads = access->mode != CLUTIL_ACCESS_OVERWRITE,
        .writes = access->mode != CLUTIL_ACCESS_READ,
    };
    return status;
}

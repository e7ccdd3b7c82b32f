#include "memory/issue.h"

#include "base/error.h"
#include "memory/image.h"
#include "memory/migration.h"
#include "memory/residency.h"
#include "submission/lifecycle.h"
#include "submission/progress.h"

#include <string.h>

/* Brings what the access reads, and binds the use. */
static clutil_status bind_to_replica(struct clu_batch *batch, struct clu_use *use,
                                     const struct clu_access *access, struct clu_replica *replica)
{
    const bool direct = access->through_parent || access->binding == CLU_BIND_SHIFTED;
    const clutil_buffer *const view = direct ? NULL : access->buffer;
    const clutil_region region = clu_in_storage(access);
    clutil_status status = CLUTIL_OK;
    if (use->reads)
        status = clu_bring(batch, replica, view, &region);
    else if (clu_region_bytes(&region) < replica->storage->whole.size)
        status = clu_save_image(batch, replica->storage);
    use->view_origin = access->buffer->offset - replica->extent.begin;
    use->was_stale = use->writes && !use->reads && !clu_set_covers(&replica->valid, &region);
    return status == CLUTIL_OK ? clu_bind_buffer(use, replica, view, region) : status;
}

/* `replicas` has those on the device, and gets those on the host. */
static clutil_status bind_uses(struct clu_batch *batch, const struct clu_step *step,
                               const clutil_device *device, struct clu_replica **replicas)
{
    for (size_t i = 0; i < step->command->use_count; i++) {
        const struct clu_access *const access = &step->accesses[i];
        struct clu_use *const use = &step->command->uses[i];
        use->reads = access->region.width > 0 && access->reads;
        use->writes = access->region.width > 0 && access->writes;
        if (!access->buffer)
            clu_bind_host(use, batch->context, device, access->host, access->region);
        if (!access->buffer || access->buffer->size == 0)
            continue;
        if (access->binding == CLU_BIND_HOME)
            replicas[i] = access->buffer->storage->home;
        else if (!device || access->binding == CLU_BIND_HOST)
            replicas[i] = clu_replica_on_host(access->buffer->storage);
        if (!replicas[i] || bind_to_replica(batch, use, access, replicas[i]) != CLUTIL_OK)
            return clutil_last_status();
    }
    return CLUTIL_OK;
}

static clutil_status commit_and_mark_written(struct clu_batch *batch, const struct clu_step *step,
                                             struct clu_replica *const *replicas)
{
    const size_t count = step->command->use_count;
    struct clu_journal journal = {0};
    bool marked = true;
    for (size_t i = 0; i < count && marked; i++) {
        if (!replicas[i] || !step->command->uses[i].writes)
            continue;
        const clutil_region region = clu_in_storage(&step->accesses[i]);
        marked = clu_mark_written(replicas[i], &region, &journal);
    }
    const clutil_status status =
        marked ? clu_batch_commit(batch, step->command) : clu_fail_memory();
    if (!clu_journal_end(&journal, status == CLUTIL_OK))
        return status;
    for (size_t i = 0; i < count; i++) {
        struct clu_storage *const storage =
            replicas[i] && step->command->uses[i].writes ? replicas[i]->storage : NULL;
        if (storage && storage->home && clu_list_empty(&storage->dirty))
            clu_list_append(&batch->context->dirty, &clu_hold(storage)->dirty);
    }
    return CLUTIL_OK;
}

static clutil_status commit_step(struct clu_batch *batch, const struct clu_step *step)
{
    struct clu_command *const command = step->command;
    clutil_device *const device = command->route == CLU_ROUTE_DRIVER ? step->queue->device : NULL;
    if (device) {
        command->device = &device->state;
        command->stream = step->queue->stream;
    }
    if (step->resource)
        command->resource = clu_resource_retain(step->resource);
    if (batch->caller->label[0])
        clu_label_copy(command->label, batch->caller->label);

    struct clu_replica *replicas[CLU_MAX_ACCESSES];
    memset(replicas, 0, command->use_count * sizeof *replicas);
    clutil_status status = CLUTIL_OK;
    if (device)
        status = clu_make_resident(batch, device, step->accesses, command->use_count, replicas);
    if (status == CLUTIL_OK)
        status = bind_uses(batch, step, device, replicas);
    return status == CLUTIL_OK ? commit_and_mark_written(batch, step, replicas) : status;
}

static clutil_status check_steps(const struct clu_step *steps, size_t count)
{
    for (const struct clu_step *step = steps; step < steps + count; step++) {
        if (!step->command)
            return clu_fail_memory();
        for (size_t i = 0; i < step->command->use_count; i++)
            if (step->accesses[i].buffer && step->accesses[i].buffer->storage->placeholder)
                return clutil_fail(CLUTIL_ERROR_ARGUMENT,
                                   "%s: a graph's placeholder has no memory of its own, so it can "
                                   "be used only on that graph's queues",
                                   step->command->label);
    }
    return CLUTIL_OK;
}

/* Counts the steps that it commits in *committed. */
static clutil_status commit_steps(struct clu_batch *batch, const struct clu_step *steps,
                                  size_t count, size_t *committed)
{
    struct clu_engine *const engine = &batch->context->engine;
    struct clu_caller *const caller = batch->caller;
    clu_throttle(engine);
    struct clu_command *const all = count > 1 ? clu_group_open(caller) : steps->command;
    if (!all)
        return clutil_last_status();
    clutil_status status = CLUTIL_OK;
    while (status == CLUTIL_OK && *committed < count) {
        status = commit_step(batch, &steps[*committed]);
        *committed += status == CLUTIL_OK;
    }
    if (status == CLUTIL_OK) {
        clu_command_release(caller->last);
        caller->last = clu_command_retain(all);
    }
    if (count > 1)
        clu_group_close(engine, caller);
    return status;
}

clutil_status clu_issue(clutil_context *context, const struct clu_step *steps, size_t count)
{
    struct clu_batch batch;
    size_t committed = 0;
    clu_lock(&context->engine);
    clutil_status status = clu_batch_begin(&batch, context);
    if (status == CLUTIL_OK)
        status = check_steps(steps, count);
    if (status == CLUTIL_OK)
        status = commit_steps(&batch, steps, count, &committed);
    for (size_t i = committed; i < count; i++)
        if (steps[i].command)
            clu_discard(&context->engine, steps[i].command);
    status = clu_batch_let_go(&batch, status);
    clu_unlock(&context->engine);
    return clu_outcome(status);
}

#include "memory/batch.h"

#include "memory/issue.h"
#include "memory/pinned.h"
#include "submission/lifecycle.h"

_Thread_local int clu_task_priority;

static void bind_region(struct clu_use *use, struct clu_tracker *tracker, clutil_region region)
{
    use->tracker = tracker;
    use->region = region;
    use->interval.begin = region.offset;
    use->interval.end = clu_region_end(&region);
}

clutil_status clu_batch_begin(struct clu_batch *batch, clutil_context *context)
{
    *batch = (struct clu_batch){.context = context};
    clu_list_init(&batch->commands);
    if (clu_inside_command())
        return clu_refuse_inside_command("issue a command");
    batch->caller = clu_caller(&context->engine);
    return batch->caller ? CLUTIL_OK : clutil_last_status();
}

bool clu_has_sub_buffer(const struct clu_replica *replica, const clutil_buffer *view)
{
    const struct clu_interval *const extent = &replica->extent;
    if (!view || !replica->device || replica->device->hardware->quirks.shuns_sub_buffers)
        return false;
    return view->offset >= extent->begin && view->offset + view->size <= extent->end &&
           view->size < extent->end - extent->begin &&
           (view->offset - extent->begin) % replica->device->hardware->facts.alignment == 0;
}

clutil_status clu_bind_buffer(struct clu_use *use, struct clu_replica *replica,
                              const clutil_buffer *view, clutil_region region)
{
    struct clu_block *const block = replica->block;
    use->origin = replica->extent.begin;
    region.offset -= use->origin;
    bind_region(use, &block->tracker, region);
    use->buffer_id = replica->storage->id;
    use->sub_buffer = clu_has_sub_buffer(replica, view);
    if (!use->sub_buffer) {
        use->resource = clu_resource_retain(&block->resource);
        use->mem = block->mem;
        use->mem_size = block->size;
        use->host = block->host ? block->host + region.offset : NULL;
        return CLUTIL_OK;
    }

    const size_t offset = view->offset - use->origin;
    struct clu_sub_buffer *const sub_buffer = clu_sub_buffer_open(block, offset, view->size);
    if (!sub_buffer)
        return clutil_last_status();
    use->resource = &sub_buffer->resource;
    use->mem = sub_buffer->mem;
    use->mem_size = view->size;
    use->mem_origin = use->interval.begin = offset;
    use->interval.end = offset + view->size;
    clu_sub_buffers_trim(&replica->storage->context->engine, &block->sub_buffers,
                         replica->storage->handles);
    return CLUTIL_OK;
}

void clu_bind_host(struct clu_use *use, clutil_context *context, const clutil_device *device,
                   const void *host, clutil_region region)
{
    use->host = (unsigned char *)host + region.offset;
    use->view_origin = (uintptr_t)host;
    region.offset += use->view_origin;
    bind_region(use, &context->engine.program_memory, region);

    struct clu_pinned *const pinned =
        clu_pinned_find(context, use->interval.begin, use->interval.end);
    if (pinned) {
        use->resource = clu_resource_retain(&pinned->resource);
        use->pinned = clu_pinned_serves(pinned, device);
    }
}

clutil_status clu_batch_commit(struct clu_batch *batch, struct clu_command *command)
{
    clu_choose_route(command);
    command->priority = clu_task_priority;
    const clutil_status status = clu_commit(&batch->context->engine, command);
    if (status == CLUTIL_OK) {
        command->issuer = batch->caller->thread_number;
        clu_group_join(batch->caller->group, command);
        clu_list_append(&batch->commands, &command->job.link);
    }
    return status;
}

clutil_status clu_batch_let_go(struct clu_batch *batch, clutil_status status)
{
    for (struct clu_link *link = NULL; (link = clu_list_pop(&batch->commands));) {
        struct clu_command *const command = clu_command_in_line(link);
        const bool asked_for = !command->implied;
        if (asked_for && status != CLUTIL_OK) {
            clu_command_fail(command);
            command->refused = command->handled = true;
        }
        const clutil_status started =
            clu_let_go(&batch->context->engine, command, asked_for && !batch->started);
        if (status == CLUTIL_OK)
            status = started;
        batch->started |= asked_for && status == CLUTIL_OK;
    }
    return status;
}

/* clutil_copy. A device gets only the bytes that it is to write, and no room for their source. */
#include "base/error.h"
#include "commands/call.h"
#include "commands/destination.h"
#include "commands/steps.h"
#include "memory/residency.h"
#include "submission/transfer.h"

#include <stdlib.h>

struct copy {
    const clutil_queue *queue;
    struct clu_access ends[2]; /* by side */
    struct clu_steps steps;
};

static struct copy describe(const clutil_queue *queue, clutil_buffer *to, size_t to_offset,
                            clutil_buffer *from, size_t from_offset, size_t bytes)
{
    return (struct copy){
        .queue = queue,
        .ends[CLU_FROM] = {from, NULL, clu_row(from_offset, bytes), .reads = true},
        .ends[CLU_TO] = {to, NULL, clu_row(to_offset, bytes), .writes = true},
    };
}

/* Where one end starts in its storage. */
static size_t start_of(const struct copy *copy, enum clu_side side)
{
    return clu_in_storage(&copy->ends[side]).offset;
}

/* `part` counts from the start of the copy. Without a target, it is copied where it is. */
static void add_part(struct copy *copy, clutil_region part, const clutil_device *source,
                     const clutil_device *target)
{
    struct clu_access ends[2];
    for (enum clu_side side = CLU_FROM; side <= CLU_TO; side++) {
        ends[side] = copy->ends[side];
        ends[side].region = clu_region_shift(part, ends[side].region.offset);
        ends[side].binding = CLU_BIND_BYTES;
        ends[side].partial = clu_region_bytes(&part) < copy->ends[side].region.width;
        /* One command may not use both a buffer and its sub-buffer, and PoCL 3 crashes on a
         * rectangle of a sub-buffer. */
        ends[side].through_parent = part.rows > 1 || copy->ends[CLU_FROM].buffer->storage ==
                                                         copy->ends[CLU_TO].buffer->storage;
    }
    const clutil_device *const device = target ? target : source;
    const bool within = device && device == source && clu_accesses_fit(ends, 2, device);
    if (!within)
        ends[target ? CLU_FROM : CLU_TO].binding = CLU_BIND_HOST;

    const struct clu_rows rows = {part.width, part.rows, {part.pitch, part.pitch}};
    struct clu_command *const command =
        clu_transfer_create("copy", within || (source && !target), within || target, rows, 2);
    if (command && target && !within)
        command->bytes_migrated = command->bytes;
    clu_steps_add(&copy->steps,
                  (struct clu_step){clu_queue_on(device, copy->queue), command, ends, NULL});
}

static bool add_destination(struct copy *copy, const struct clu_location *target)
{
    const size_t from = start_of(copy, CLU_FROM);
    const clutil_region source = clu_region_shift(target->region, from - start_of(copy, CLU_TO));
    struct clu_locations parts = {0};
    const bool found =
        clu_locate(&parts, copy->ends[CLU_FROM].buffer->storage, &source, target->device);
    for (size_t i = 0; i < parts.count && found; i++)
        add_part(copy, clu_region_shift(parts.list[i].region, 0 - from), parts.list[i].device,
                 target->device);
    free(parts.list);
    return found;
}

/* A device that is full does not evict for bytes that have their place on another. */
static bool find_targets(struct clu_locations *targets, const struct copy *copy)
{
    struct clu_access to = copy->ends[CLU_TO];
    to.binding = CLU_BIND_BYTES;
    const clutil_region region = clu_in_storage(&to);
    const clutil_device *const device = copy->queue->device;
    if (device && clutil_device_memory_in_use(device) + region.width > device->hardware->budget) {
        if (!clu_locate(targets, to.buffer->storage, &region, device))
            return false;
        if (targets->count == 1 && targets->list->device)
            return true;
        targets->count = 0;
    }
    return clu_find_destinations(targets, copy->queue, &to);
}

static clutil_status issue(struct copy *copy)
{
    struct clu_locations targets = {0};
    bool planned = find_targets(&targets, copy);
    for (size_t i = 0; i < targets.count && planned; i++)
        planned = add_destination(copy, &targets.list[i]);
    free(targets.list);
    if (!planned)
        copy->steps.status = clu_fail_memory();
    return clu_steps_issue(&copy->steps, copy->queue->context);
}

/* For ranges that overlap. */
static clutil_status issue_through_scratch(const struct copy *copy)
{
    const struct clu_access *const from = &copy->ends[CLU_FROM], *const to = &copy->ends[CLU_TO];
    const size_t bytes = from->region.width;
    clutil_context *const context = copy->queue->context;
    clutil_buffer *const scratch = clutil_buffer_create(context, bytes);
    if (!scratch)
        return clutil_last_status();
    struct copy out = describe(copy->queue, scratch, 0, from->buffer, from->region.offset, bytes);
    struct copy back = describe(copy->queue, to->buffer, to->region.offset, scratch, 0, bytes);
    const clutil_device *device = copy->queue->device ? copy->queue->device : context->devices;
    out.ends[CLU_FROM].binding = CLU_BIND_BYTES;
    device = clu_accesses_fit(out.ends, 2, device) ? device : NULL;

    add_part(&out, clu_row(0, bytes), device, device);
    back.steps = out.steps;
    add_part(&back, clu_row(0, bytes), device, device);
    const clutil_status status = clu_steps_issue(&back.steps, context);
    clutil_buffer_release(scratch);
    return status;
}

static clutil_status copy_again(clutil_queue *queue, const struct clu_call *call)
{
    const clutil_access *const to = &call->args[CLU_TO].as.access;
    const clutil_access *const from = &call->args[CLU_FROM].as.access;
    return clutil_copy(queue, to->buffer, to->region.offset, from->buffer, from->region.offset,
                       to->region.width);
}

static clutil_status record_copy(clutil_queue *queue, clutil_access to, clutil_access from)
{
    const struct clu_call call = {
        .issue = copy_again, .label = "copy", .activity = CLU_ACTIVITY_MEMORY};
    const clutil_access accesses[] = {
        [CLU_FROM] = CLUTIL_READ(from), [CLU_TO] = CLUTIL_OVERWRITE(to)};
    return clu_divert(queue, call, accesses, 2);
}

clutil_status clutil_copy(clutil_queue *queue, clutil_buffer *to, size_t to_offset,
                          clutil_buffer *from, size_t from_offset, size_t bytes)
{
    clutil_status status = clu_range_check(queue, to, to_offset, bytes, "the destination buffer");
    if (status == CLUTIL_OK)
        status = clu_range_check(queue, from, from_offset, bytes, "the source buffer");
    if (status != CLUTIL_OK)
        return status;
    if (bytes == 0)
        return clu_issue_nothing(queue);
    if (queue->divert)
        return record_copy(queue, CLUTIL_PART(to, to_offset, bytes),
                           CLUTIL_PART(from, from_offset, bytes));

    struct copy copy = describe(queue, to, to_offset, from, from_offset, bytes);
    const size_t to_begin = start_of(&copy, CLU_TO), from_begin = start_of(&copy, CLU_FROM);
    const bool overlap = to->storage == from->storage && to_begin < from_begin + bytes &&
                         from_begin < to_begin + bytes;
    return overlap ? issue_through_scratch(&copy) : issue(&copy);
}

/* Copy and fill. */
#include "commands/copy.h"

#include "base/error.h"
#include "commands/call.h"
#include "submission/fill.h"
#include "submission/rectangle.h"

enum { FROM, TO };

static clutil_status enqueue(struct clu_command *command, cl_command_queue queue,
                             struct clu_waits waits)
{
    const struct clu_use *const from = &command->uses[FROM], *const to = &command->uses[TO];
    const size_t pitch = from->region.pitch;
    const struct clu_rectangle rectangle = {clu_rows_of(from, pitch), clu_rows_of(to, pitch),
                                            from->region.width, from->region.rows};
    return clu_enqueue_rectangle(queue, &rectangle, waits, &command->events);
}

struct clu_step clu_copy_step(struct clu_access accesses[static 2], clutil_buffer *to,
                              size_t to_offset, clutil_buffer *from, clutil_region region)
{
    static const struct clu_command_type type = {.activity = CLU_ACTIVITY_MEMORY,
                                                 .enqueue = enqueue};
    /* One command may not use both a buffer and its sub-buffer, and PoCL 3 crashes on a rectangle
     * of a sub-buffer. */
    const bool whole = to->storage == from->storage || region.rows > 1;
    accesses[FROM] = (struct clu_access){
        .buffer = from, .region = region, .reads = true, .through_parent = whole};
    region.offset = to_offset;
    accesses[TO] = (struct clu_access){
        .buffer = to, .region = region, .writes = true, .through_parent = whole};

    struct clu_command *const command = clu_command_create(&type, "copy", 2, 0);
    if (command)
        command->bytes = clu_region_bytes(&region);
    return (struct clu_step){command, accesses, NULL};
}

static clutil_status check_range(const clutil_queue *queue, const clutil_buffer *buffer,
                                 size_t offset, size_t bytes, const char *what)
{
    if (!queue)
        return clutil_refuse_null("queue");
    const clutil_region range = clu_row(offset, bytes);
    const clutil_status status = clu_buffer_check(buffer, queue->context);
    return status == CLUTIL_OK ? clu_region_check(&range, buffer->size, what) : status;
}

static clutil_status copy_again(clutil_queue *queue, const struct clu_call *call)
{
    const clutil_access *const to = &call->args[TO].as.access, *const from =
                                                                   &call->args[FROM].as.access;
    return clutil_copy(queue, to->buffer, to->region.offset, from->buffer, from->region.offset,
                       to->region.width);
}

static clutil_status record_copy(clutil_queue *queue, clutil_access to, clutil_access from)
{
    const struct clu_call call = {
        .issue = copy_again, .label = "copy", .activity = CLU_ACTIVITY_MEMORY};
    const clutil_access accesses[] = {[FROM] = CLUTIL_READ(from), [TO] = CLUTIL_OVERWRITE(to)};
    return clu_divert(queue, call, accesses, 2);
}

clutil_status clutil_copy(clutil_queue *queue, clutil_buffer *to, size_t to_offset,
                          clutil_buffer *from, size_t from_offset, size_t bytes)
{
    clutil_status status = check_range(queue, to, to_offset, bytes, "the destination buffer");
    if (status == CLUTIL_OK)
        status = check_range(queue, from, from_offset, bytes, "the source buffer");
    if (status != CLUTIL_OK)
        return status;
    if (bytes == 0)
        return clu_issue_nothing(queue);
    if (queue->divert)
        return record_copy(queue, CLUTIL_PART(to, to_offset, bytes),
                           CLUTIL_PART(from, from_offset, bytes));

    struct clu_access accesses[2][2];
    const clutil_region source = clu_row(from_offset, bytes);
    const size_t to_begin = to->offset + to_offset, from_begin = from->offset + from_offset;
    if (to->storage != from->storage || to_begin >= from_begin + bytes ||
        from_begin >= to_begin + bytes) {
        const struct clu_step step = clu_copy_step(accesses[0], to, to_offset, from, source);
        return clu_issue(queue, &step, 1);
    }

    clutil_buffer *const scratch = clutil_buffer_create(queue->context, bytes);
    if (!scratch)
        return clutil_last_status();
    const struct clu_step steps[] = {
        clu_copy_step(accesses[0], scratch, 0, from, source),
        clu_copy_step(accesses[1], to, to_offset, scratch, clu_row(0, bytes)),
    };
    status = clu_issue(queue, steps, 2);
    clutil_buffer_release(scratch);
    return status;
}

static clutil_status fill_again(clutil_queue *queue, const struct clu_call *call)
{
    const clutil_access *const part = &call->args->as.access;
    return clutil_fill(queue, part->buffer, part->region.offset, part->region.width, call->data,
                       call->data_size);
}

static clutil_status record_fill(clutil_queue *queue, clutil_access part, const void *pattern,
                                 size_t pattern_size)
{
    const struct clu_call call = {.issue = fill_again,
                                  .label = "fill",
                                  .activity = CLU_ACTIVITY_MEMORY,
                                  .data = pattern,
                                  .data_size = pattern_size};
    part.mode = CLUTIL_ACCESS_OVERWRITE;
    return clu_divert(queue, call, &part, 1);
}

clutil_status clutil_fill(clutil_queue *queue, clutil_buffer *buffer, size_t offset, size_t bytes,
                          const void *pattern, size_t pattern_size)
{
    const clutil_status status = check_range(queue, buffer, offset, bytes, "the buffer");
    if (status != CLUTIL_OK)
        return status;
    if (!pattern)
        return clutil_refuse_null("pattern");
    if (pattern_size == 0 || pattern_size > CLU_MAX_PATTERN || (pattern_size & (pattern_size - 1)))
        return clutil_fail(CLUTIL_ERROR_ARGUMENT,
                           "a pattern's size must be a power of two up to %d bytes, not %zu",
                           CLU_MAX_PATTERN, pattern_size);
    if (bytes % pattern_size != 0)
        return clutil_fail(CLUTIL_ERROR_ARGUMENT,
                           "%zu bytes is not a multiple of the pattern's size, %zu", bytes,
                           pattern_size);
    if (bytes == 0)
        return clu_issue_nothing(queue);
    if (queue->divert)
        return record_fill(queue, CLUTIL_PART(buffer, offset, bytes), pattern, pattern_size);

    const struct clu_access access = {
        .buffer = buffer, .region = clu_row(offset, bytes), .writes = true};
    const struct clu_step step = {clu_fill_create("fill", pattern, pattern_size, bytes), &access,
                                  NULL};
    return clu_issue(queue, &step, 1);
}

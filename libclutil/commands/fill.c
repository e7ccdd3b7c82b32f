/* clutil_fill. */
#include "submission/fill.h"

#include "base/error.h"
#include "commands/call.h"
#include "commands/destination.h"
#include "commands/steps.h"

#include <stdlib.h>

/* OpenCL fills only ranges. */
static bool find_ranges(struct clu_locations *parts, const clutil_queue *queue,
                        const struct clu_access *access)
{
    if (!clu_find_destinations(parts, queue, access))
        return false;
    for (size_t i = 0; i < parts->count; i++) {
        if (parts->list[i].region.rows > 1) {
            const clutil_queue *const first = &parts->list->device->automatic;
            parts->count = 0;
            return clu_find_destinations(parts, first, access);
        }
    }
    return true;
}

static clutil_status issue(const clutil_queue *queue, const struct clu_access *access,
                           const void *pattern, size_t pattern_size)
{
    struct clu_locations parts = {0};
    struct clu_steps steps = {0};
    if (!find_ranges(&parts, queue, access))
        steps.status = clu_fail_memory();
    for (size_t i = 0; i < parts.count && steps.status == CLUTIL_OK; i++) {
        const clutil_device *const device = parts.list[i].device;
        struct clu_access part = *access;
        part.region = clu_region_shift(parts.list[i].region, 0 - access->buffer->offset);
        part.partial = parts.count > 1;
        struct clu_command *const command =
            clu_fill_create("fill", device != NULL, pattern, pattern_size,
                            part.region.offset - access->region.offset, part.region.width);
        clu_steps_add(&steps, (struct clu_step){clu_queue_on(device, queue), command, &part, NULL});
    }
    free(parts.list);
    return clu_steps_issue(&steps, queue->context);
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
    const clutil_status status = clu_range_check(queue, buffer, offset, bytes, "the buffer");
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

    const struct clu_access access = {.buffer = buffer,
                                      .region = clu_row(offset, bytes),
                                      .writes = true,
                                      .binding = CLU_BIND_BYTES};
    return issue(queue, &access, pattern, pattern_size);
}

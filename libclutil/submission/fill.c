#include "submission/fill.h"

#include "base/error.h"

#include <string.h>

struct fill {
    size_t size;
    unsigned char twice[2 * CLU_MAX_PATTERN]; /* so that every rotation of it is in one piece */
};

/* OpenCL fills only from a multiple of the pattern's size. Elsewhere, the ends are written and the
 * middle is filled with the pattern rotated. */
static clutil_status enqueue_shifted(struct clu_command *command, cl_command_queue queue,
                                     struct clu_waits waits)
{
    const struct fill *const fill = command->payload;
    const struct clu_use *const use = &command->uses[0];
    const size_t begin = clu_use_offset(use), end = begin + use->region.width;
    const size_t tail = begin % fill->size, head = fill->size - tail;

    clutil_status status = clu_command_enqueued(
        command,
        clEnqueueWriteBuffer(queue, use->mem, CL_FALSE, begin, head, fill->twice, waits.count,
                             waits.events, clu_next_event(command)),
        "clEnqueueWriteBuffer");
    if (status == CLUTIL_OK && use->region.width > fill->size)
        status = clu_command_enqueued(
            command,
            clEnqueueFillBuffer(queue, use->mem, fill->twice + head, fill->size, begin + head,
                                use->region.width - fill->size, 0, NULL, clu_next_event(command)),
            "clEnqueueFillBuffer");
    if (status == CLUTIL_OK)
        status = clu_command_enqueued(command,
                                      clEnqueueWriteBuffer(queue, use->mem, CL_FALSE, end - tail,
                                                           tail, fill->twice + head, 0, NULL,
                                                           clu_next_event(command)),
                                      "clEnqueueWriteBuffer");
    return status;
}

static clutil_status enqueue(struct clu_command *command, cl_command_queue queue,
                             struct clu_waits waits)
{
    const struct fill *const fill = command->payload;
    const struct clu_use *const use = &command->uses[0];
    if (clu_use_offset(use) % fill->size != 0)
        return enqueue_shifted(command, queue, waits);

    for (size_t row = 0; row < use->region.rows; row++) {
        cl_event event = NULL;
        const cl_int code = clEnqueueFillBuffer(
            queue, use->mem, fill->twice, fill->size, clu_use_offset(use) + row * use->region.pitch,
            use->region.width, waits.count, waits.events, &event);
        if (code != CL_SUCCESS)
            return clutil_fail_cl(code, "clEnqueueFillBuffer");
        /* Each row waits for the one before, so that the last event shows a failure in any. */
        clu_events_release(&command->events);
        command->events = (struct clu_events){1, {event}};
        waits = (struct clu_waits){1, command->events.list};
    }
    return CLUTIL_OK;
}

struct clu_command *clu_fill_create(const char *label, const void *pattern, size_t pattern_size,
                                    size_t bytes)
{
    static const struct clu_command_type type = {.activity = CLU_ACTIVITY_MEMORY,
                                                 .enqueue = enqueue};
    struct clu_command *const command = clu_command_create(&type, label, 1, sizeof(struct fill));
    if (!command)
        return NULL;
    struct fill *const fill = command->payload;
    fill->size = pattern_size;
    memcpy(fill->twice, pattern, pattern_size);
    memcpy(fill->twice + pattern_size, pattern, pattern_size);
    command->bytes = bytes;
    return command;
}

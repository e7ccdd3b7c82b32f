#include "submission/fill.h"

#include "base/error.h"
#include "base/numbers.h"

#include <string.h>

/* NVIDIA's driver is known to hang on a fill of 2 GiB or more. */
#define LONGEST_FILL (1024 * CLU_MIB)

struct fill {
    size_t size;
    unsigned char twice[2 * CLU_MAX_PATTERN]; /* so that every rotation of it is in one piece */
};

/* Each call waits for the one before, so that the last event shows a failure in any. */
static clutil_status keep_last(struct clu_command *command, struct clu_waits *waits, cl_event event,
                               cl_int code, const char *call)
{
    if (code != CL_SUCCESS)
        return clutil_fail_cl(code, call);
    clu_events_release(&command->events);
    command->events = (struct clu_events){1, {event}};
    *waits = (struct clu_waits){1, command->events.list};
    return CLUTIL_OK;
}

static clutil_status write_bytes(struct clu_command *command, cl_command_queue queue,
                                 struct clu_waits *waits, const void *bytes, size_t begin,
                                 size_t end)
{
    if (begin == end)
        return CLUTIL_OK;
    cl_event event = NULL;
    const cl_int code =
        clEnqueueWriteBuffer(queue, command->uses[0].mem, CL_FALSE, begin, end - begin, bytes,
                             waits->count, waits->events, &event);
    return keep_last(command, waits, event, code, "clEnqueueWriteBuffer");
}

static clutil_status repeat_bytes(struct clu_command *command, cl_command_queue queue,
                                  struct clu_waits *waits, const void *pattern, size_t begin,
                                  size_t end)
{
    const struct fill *const fill = command->payload;
    cl_event event = NULL;
    const cl_int code = clEnqueueFillBuffer(queue, command->uses[0].mem, pattern, fill->size, begin,
                                            end - begin, waits->count, waits->events, &event);
    return keep_last(command, waits, event, code, "clEnqueueFillBuffer");
}

/* OpenCL fills only from a multiple of the pattern's size. Elsewhere, the ends are written and the
 * middle is filled with the pattern rotated. */
static clutil_status enqueue_row(struct clu_command *command, cl_command_queue queue,
                                 struct clu_waits *waits, size_t begin, size_t end)
{
    const struct fill *const fill = command->payload;
    const size_t first = clu_round_up(begin, fill->size), last = end - end % fill->size;
    const unsigned char *const rotated = fill->twice + (first - begin);

    clutil_status status = write_bytes(command, queue, waits, fill->twice, begin, first);
    for (size_t at = first; at < last && status == CLUTIL_OK; at += LONGEST_FILL)
        status = repeat_bytes(command, queue, waits, rotated, at, clu_min(at + LONGEST_FILL, last));
    return status == CLUTIL_OK ? write_bytes(command, queue, waits, rotated, last, end) : status;
}

static clutil_status enqueue(struct clu_command *command, cl_command_queue queue,
                             struct clu_waits waits)
{
    const struct clu_use *const use = &command->uses[0];
    clutil_status status = CLUTIL_OK;
    for (size_t row = 0; row < use->region.rows && status == CLUTIL_OK; row++) {
        const size_t begin = clu_use_offset(use) + row * use->region.pitch;
        status = enqueue_row(command, queue, &waits, begin, begin + use->region.width);
    }
    return status;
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

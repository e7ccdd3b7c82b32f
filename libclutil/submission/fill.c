#include "submission/fill.h"

#include "base/error.h"
#include "base/numbers.h"

#include <string.h>

/* NVIDIA's driver is known to hang on a fill of 2 GiB or more. */
#define LONGEST_FILL (1024 * CLU_MIB)
#define LONGEST_HOST_STEP (16 * CLU_KIB)

struct fill {
    size_t size;
    unsigned char twice[]; /* so that every rotation of it is in one piece */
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
static clutil_status enqueue(struct clu_command *command, cl_command_queue queue,
                             struct clu_waits waits)
{
    const struct fill *const fill = command->payload;
    const size_t begin = clu_use_offset(command->uses), end = begin + command->bytes;
    const size_t first = clu_min(clu_round_up(begin, fill->size), end);
    const size_t last = clu_max(end - end % fill->size, first);
    const unsigned char *const rotated = fill->twice + (first - begin);

    clutil_status status = write_bytes(command, queue, &waits, fill->twice, begin, first);
    for (size_t at = first; at < last && status == CLUTIL_OK; at += LONGEST_FILL)
        status =
            repeat_bytes(command, queue, &waits, rotated, at, clu_min(at + LONGEST_FILL, last));
    return status == CLUTIL_OK ? write_bytes(command, queue, &waits, rotated, last, end) : status;
}

/* Copies what is filled so far, in steps that stay in the cache. */
static clutil_status fill_on_host(struct clu_command *command)
{
    const struct fill *const fill = command->payload;
    unsigned char *const host = command->uses->host;
    size_t step = clu_min(fill->size, command->bytes);
    memcpy(host, fill->twice, step);
    for (size_t done = step; done < command->bytes; done += step) {
        step = done <= LONGEST_HOST_STEP ? done : step;
        memcpy(host + done, host, clu_min(step, command->bytes - done));
    }
    return CLUTIL_OK;
}

struct clu_command *clu_fill_create(const char *label, bool on_device, const void *pattern,
                                    size_t pattern_size, size_t phase, size_t bytes)
{
    static const struct clu_command_type types[] = {
        {.route = CLU_ROUTE_WORKER, .activity = CLU_ACTIVITY_HOST, .run = fill_on_host},
        {.activity = CLU_ACTIVITY_MEMORY, .enqueue = enqueue},
    };
    struct clu_command *const command =
        clu_command_create(&types[on_device], label, 1, sizeof(struct fill) + 2 * pattern_size);
    if (!command)
        return NULL;
    struct fill *const fill = command->payload;
    fill->size = pattern_size;
    for (size_t i = 0; i < 2 * pattern_size; i++)
        fill->twice[i] = ((const unsigned char *)pattern)[(phase + i) % pattern_size];
    command->bytes = bytes;
    return command;
}

/* Every command but the launch: each notes its operands, and has a function that replays it. */
#include "layer.h"

#include <string.h>

#define REQUEST(blocking) ((struct request){queue, wait_count, waits, event, (blocking)})
#define WAIT_LIST cl_uint wait_count, const cl_event *waits, cl_event *event

typedef cl_int replay(const struct command *command, cl_command_queue queue, cl_event *event);

/* `first` is read if there is a `second`, or if the command is a read. */
static struct command *transfer_new(const char *function, enum strict_command kind, replay *run,
                                    cl_mem first, cl_mem second, struct transfer transfer)
{
    struct command *command = command_new(function, kind, second ? 2 : 1);
    command->run = run;
    command->transfer = transfer;
    command->uses[0] = (struct use){.mem = first, .writes = !second && kind != STRICT_READ};
    if (second)
        command->uses[1] = (struct use){.mem = second, .writes = true};
    return command;
}

static cl_int submit_transfer(const char *function, enum strict_command kind, replay *run,
                              cl_mem first, cl_mem second, struct transfer transfer,
                              struct request request)
{
    const cl_int code = check_pinned_use(function, request.queue, transfer.host);
    return code ? code
                : command_submit(transfer_new(function, kind, run, first, second, transfer),
                                 request);
}

/* ---- Ranges ---------------------------------------------------------------------------------- */

static struct transfer range(size_t offset, size_t other_offset, size_t size, const void *host)
{
    return (struct transfer){
        .host = (void *)host, .origin = {{offset}, {other_offset}}, .region = {size}};
}

static cl_int run_range(const struct command *command, cl_command_queue queue, cl_event *event)
{
    const struct transfer *t = &command->transfer;
    const size_t offset = t->origin[0][0], size = t->region[0];
    cl_mem mem = command->uses[0].mem;

    switch (command->kind) {
    case STRICT_READ:
        return real.clEnqueueReadBuffer(queue, mem, CL_FALSE, offset, size, t->host, 0, NULL,
                                        event);
    case STRICT_WRITE:
        return real.clEnqueueWriteBuffer(queue, mem, CL_FALSE, offset, size, t->host, 0, NULL,
                                         event);
    case STRICT_FILL:
        return real.clEnqueueFillBuffer(queue, mem, t->pattern, t->pattern_size, offset, size, 0,
                                        NULL, event);
    default:
        return real.clEnqueueCopyBuffer(queue, mem, command->uses[1].mem, offset, t->origin[1][0],
                                        size, 0, NULL, event);
    }
}

cl_int clEnqueueReadBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking, size_t offset,
                           size_t size, void *host, WAIT_LIST)
{
    const struct transfer transfer = range(offset, 0, size, host);
    return submit_transfer(__func__, STRICT_READ, run_range, buffer, NULL, transfer,
                           REQUEST(blocking));
}

cl_int clEnqueueWriteBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking, size_t offset,
                            size_t size, const void *host, WAIT_LIST)
{
    const struct transfer transfer = range(offset, 0, size, host);
    return submit_transfer(__func__, STRICT_WRITE, run_range, buffer, NULL, transfer,
                           REQUEST(blocking));
}

cl_int clEnqueueCopyBuffer(cl_command_queue queue, cl_mem from, cl_mem to, size_t from_offset,
                           size_t to_offset, size_t size, WAIT_LIST)
{
    const struct transfer transfer = range(from_offset, to_offset, size, NULL);
    return submit_transfer(__func__, STRICT_COPY, run_range, from, to, transfer, REQUEST(false));
}

cl_int clEnqueueFillBuffer(cl_command_queue queue, cl_mem buffer, const void *pattern,
                           size_t pattern_size, size_t offset, size_t size, WAIT_LIST)
{
    struct transfer transfer = range(offset, 0, size, NULL);
    if (pattern_size == 0 || pattern_size > sizeof transfer.pattern || offset % pattern_size ||
        size % pattern_size)
        return CL_INVALID_VALUE;
    layer_lock();
    const bool hangs = settings.nvidia && size > INT32_MAX;
    if (layer_unlock(hangs ? layer_violation(CL_INVALID_VALUE, "%s: NVIDIA's driver hangs on 2 GiB",
                                             __func__)
                           : CL_SUCCESS))
        return CL_INVALID_VALUE;
    memcpy(transfer.pattern, pattern, pattern_size);
    transfer.pattern_size = pattern_size;
    return submit_transfer(__func__, STRICT_FILL, run_range, buffer, NULL, transfer,
                           REQUEST(false));
}

/* ---- Rectangles ------------------------------------------------------------------------------ */

#define RECT_PARAMETERS                                                                            \
    const size_t *origin, const size_t *other_origin, const size_t *region, size_t row_pitch,      \
        size_t slice_pitch, size_t other_row_pitch, size_t other_slice_pitch
#define RECT(memory)                                                                               \
    rect(memory, origin, other_origin, region, row_pitch, slice_pitch, other_row_pitch,            \
         other_slice_pitch)
#define RECT_OF(t)                                                                                 \
    (t)->origin[0], (t)->origin[1], (t)->region, (t)->pitch[0][0], (t)->pitch[0][1],               \
        (t)->pitch[1][0], (t)->pitch[1][1]

static struct transfer rect(const void *host, RECT_PARAMETERS)
{
    struct transfer transfer = {
        .host = (void *)host,
        .pitch = {{row_pitch, slice_pitch}, {other_row_pitch, other_slice_pitch}}};
    memcpy(transfer.origin[0], origin, sizeof transfer.origin[0]);
    memcpy(transfer.origin[1], other_origin, sizeof transfer.origin[1]);
    memcpy(transfer.region, region, sizeof transfer.region);
    return transfer;
}

static cl_int run_rect(const struct command *command, cl_command_queue queue, cl_event *event)
{
    const struct transfer *t = &command->transfer;
    cl_mem mem = command->uses[0].mem;

    switch (command->kind) {
    case STRICT_READ:
        return real.clEnqueueReadBufferRect(queue, mem, CL_FALSE, RECT_OF(t), t->host, 0, NULL,
                                            event);
    case STRICT_WRITE:
        return real.clEnqueueWriteBufferRect(queue, mem, CL_FALSE, RECT_OF(t), t->host, 0, NULL,
                                             event);
    default:
        return real.clEnqueueCopyBufferRect(queue, mem, command->uses[1].mem, RECT_OF(t), 0, NULL,
                                            event);
    }
}

/* A buffer that is not known is left for the submission to report. */
static bool lies_on_whole_rows(const struct transfer *t, size_t side, cl_mem mem)
{
    layer_lock();
    const struct object *object = object_find(mem, STRICT_MEM);
    const size_t size = object ? object->as.extent.size : SIZE_MAX;
    layer_unlock(CL_SUCCESS);
    const size_t pitch = t->pitch[side][0] ? t->pitch[side][0] : t->region[0];
    return t->origin[side][0] + t->region[0] <= pitch &&
           (t->origin[side][1] + t->region[1]) * pitch <= size;
}

static cl_int submit_rect(const char *function, enum strict_command kind, cl_mem first,
                          cl_mem second, struct transfer transfer, struct request request)
{
    if (!lies_on_whole_rows(&transfer, 0, first) ||
        (second && !lies_on_whole_rows(&transfer, 1, second)))
        return CL_INVALID_VALUE;
    const size_t rows = transfer.region[1];
    if (rows == transfer.pitch[0][0] && rows == transfer.pitch[1][0] &&
        rows != transfer.region[0]) {
        layer_lock();
        return layer_unlock(layer_violation(
            CL_INVALID_VALUE, "%s: Rusticl miscopies %zu rows of that pitch", function, rows));
    }
    return submit_transfer(function, kind, run_rect, first, second, transfer, request);
}

cl_int clEnqueueReadBufferRect(cl_command_queue queue, cl_mem buffer, cl_bool blocking,
                               RECT_PARAMETERS, void *host, WAIT_LIST)
{
    return submit_rect(__func__, STRICT_READ, buffer, NULL, RECT(host), REQUEST(blocking));
}

cl_int clEnqueueWriteBufferRect(cl_command_queue queue, cl_mem buffer, cl_bool blocking,
                                RECT_PARAMETERS, const void *host, WAIT_LIST)
{
    return submit_rect(__func__, STRICT_WRITE, buffer, NULL, RECT(host), REQUEST(blocking));
}

cl_int clEnqueueCopyBufferRect(cl_command_queue queue, cl_mem from, cl_mem to, RECT_PARAMETERS,
                               WAIT_LIST)
{
    return submit_rect(__func__, STRICT_COPY, from, to, RECT(NULL), REQUEST(false));
}

/* ---- Images ---------------------------------------------------------------------------------- */

/* The second origin is the offset in a buffer. */
static struct transfer pixels(const void *host, const size_t *origin, const size_t *region,
                              size_t row_pitch, size_t slice_pitch, size_t offset)
{
    return rect(host, origin, (const size_t[3]){offset}, region, row_pitch, slice_pitch, 0, 0);
}

static cl_int run_image(const struct command *command, cl_command_queue queue, cl_event *event)
{
    const struct transfer *t = &command->transfer;
    const size_t *const origin = t->origin[0], *const pitch = t->pitch[0];
    cl_mem mem = command->uses[0].mem;

    switch (command->kind) {
    case STRICT_READ:
        return real.clEnqueueReadImage(queue, mem, CL_FALSE, origin, t->region, pitch[0], pitch[1],
                                       t->host, 0, NULL, event);
    case STRICT_WRITE:
        return real.clEnqueueWriteImage(queue, mem, CL_FALSE, origin, t->region, pitch[0], pitch[1],
                                        t->host, 0, NULL, event);
    case STRICT_FILL:
        return real.clEnqueueFillImage(queue, mem, t->pattern, origin, t->region, 0, NULL, event);
    default:
        return real.clEnqueueCopyImageToBuffer(queue, mem, command->uses[1].mem, origin, t->region,
                                               t->origin[1][0], 0, NULL, event);
    }
}

static cl_int run_to_image(const struct command *command, cl_command_queue queue, cl_event *event)
{
    const struct transfer *t = &command->transfer;
    return real.clEnqueueCopyBufferToImage(queue, command->uses[0].mem, command->uses[1].mem,
                                           t->origin[1][0], t->origin[0], t->region, 0, NULL,
                                           event);
}

cl_int clEnqueueReadImage(cl_command_queue queue, cl_mem image, cl_bool blocking,
                          const size_t *origin, const size_t *region, size_t row_pitch,
                          size_t slice_pitch, void *host, WAIT_LIST)
{
    return submit_transfer(__func__, STRICT_READ, run_image, image, NULL,
                           pixels(host, origin, region, row_pitch, slice_pitch, 0),
                           REQUEST(blocking));
}

cl_int clEnqueueWriteImage(cl_command_queue queue, cl_mem image, cl_bool blocking,
                           const size_t *origin, const size_t *region, size_t row_pitch,
                           size_t slice_pitch, const void *host, WAIT_LIST)
{
    return submit_transfer(__func__, STRICT_WRITE, run_image, image, NULL,
                           pixels(host, origin, region, row_pitch, slice_pitch, 0),
                           REQUEST(blocking));
}

cl_int clEnqueueFillImage(cl_command_queue queue, cl_mem image, const void *color,
                          const size_t *origin, const size_t *region, WAIT_LIST)
{
    struct transfer transfer = pixels(NULL, origin, region, 0, 0, 0);
    memcpy(transfer.pattern, color, sizeof(cl_float4));
    return submit_transfer(__func__, STRICT_FILL, run_image, image, NULL, transfer, REQUEST(false));
}

cl_int clEnqueueCopyImageToBuffer(cl_command_queue queue, cl_mem image, cl_mem buffer,
                                  const size_t *origin, const size_t *region, size_t offset,
                                  WAIT_LIST)
{
    return submit_transfer(__func__, STRICT_COPY, run_image, image, buffer,
                           pixels(NULL, origin, region, 0, 0, offset), REQUEST(false));
}

cl_int clEnqueueCopyBufferToImage(cl_command_queue queue, cl_mem buffer, cl_mem image,
                                  size_t offset, const size_t *origin, const size_t *region,
                                  WAIT_LIST)
{
    return submit_transfer(__func__, STRICT_COPY, run_to_image, buffer, image,
                           pixels(NULL, origin, region, 0, 0, offset), REQUEST(false));
}

/* ---- Markers and maps ------------------------------------------------------------------------ */

static cl_int run_marker(const struct command *command, cl_command_queue queue, cl_event *event)
{
    (void)command;
    return real.clEnqueueMarkerWithWaitList(queue, 0, NULL, event);
}

static cl_int submit_marker(const char *function, struct request request)
{
    struct command *command = command_new(function, STRICT_OTHER_COMMAND, 0);
    command->run = run_marker;
    return command_submit(command, request);
}

cl_int clEnqueueMarkerWithWaitList(cl_command_queue queue, WAIT_LIST)
{
    return submit_marker(__func__, REQUEST(false));
}

cl_int clEnqueueBarrierWithWaitList(cl_command_queue queue, WAIT_LIST)
{
    return submit_marker(__func__, REQUEST(false));
}

/* A migration is a hint. */
cl_int clEnqueueMigrateMemObjects(cl_command_queue queue, cl_uint count, const cl_mem *mems,
                                  cl_mem_migration_flags flags, WAIT_LIST)
{
    (void)count, (void)mems, (void)flags;
    return submit_marker(__func__, REQUEST(false));
}

/* A map must return its pointer, so it always blocks: on a marker, which a pause lets by. */
void *clEnqueueMapBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking,
                         cl_map_flags flags, size_t offset, size_t size, WAIT_LIST, cl_int *error)
{
    (void)blocking;
    void *mapped = NULL;
    cl_int code = submit_marker(__func__, REQUEST(true));
    if (code == CL_SUCCESS)
        mapped = real.clEnqueueMapBuffer(queue, buffer, CL_TRUE, flags, offset, size, 0, NULL, NULL,
                                         &code);
    if (mapped)
        pinned_add(buffer, mapped, size);
    if (error)
        *error = code;
    return mapped;
}

static cl_int run_unmap(const struct command *command, cl_command_queue queue, cl_event *event)
{
    return real.clEnqueueUnmapMemObject(queue, command->uses[0].mem, command->transfer.host, 0,
                                        NULL, event);
}

cl_int clEnqueueUnmapMemObject(cl_command_queue queue, cl_mem memobj, void *mapped, WAIT_LIST)
{
    pinned_remove(mapped);
    const struct transfer transfer = {.host = mapped};
    return command_submit(
        transfer_new(__func__, STRICT_OTHER_COMMAND, run_unmap, memobj, NULL, transfer),
        REQUEST(false));
}

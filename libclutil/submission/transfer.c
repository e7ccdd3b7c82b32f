#include "submission/transfer.h"

#include "base/error.h"
#include "submission/lane.h"

static bool is_solid(const struct clu_rows *rows)
{
    return rows->count == 1 ||
           (rows->device_pitch == rows->width && rows->host_pitch == rows->width);
}

clutil_status clu_enqueue_rows(cl_command_queue queue, enum clu_direction direction, cl_mem mem,
                               size_t offset, void *host, const struct clu_rows *rows,
                               struct clu_waits waits, cl_event *event)
{
    const size_t bytes = rows->width * rows->count;
    if (is_solid(rows) && direction == CLU_UP)
        return clu_check_cl(clEnqueueWriteBuffer(queue, mem, CL_FALSE, offset, bytes, host,
                                                 waits.count, waits.events, event),
                            "clEnqueueWriteBuffer");
    if (is_solid(rows))
        return clu_check_cl(clEnqueueReadBuffer(queue, mem, CL_FALSE, offset, bytes, host,
                                                waits.count, waits.events, event),
                            "clEnqueueReadBuffer");

    const size_t origin[3] = {offset % rows->device_pitch, offset / rows->device_pitch, 0};
    const size_t host_origin[3] = {0, 0, 0};
    const size_t extent[3] = {rows->width, rows->count, 1};
    if (direction == CLU_UP)
        return clu_check_cl(clEnqueueWriteBufferRect(queue, mem, CL_FALSE, origin, host_origin,
                                                     extent, rows->device_pitch, 0,
                                                     rows->host_pitch, 0, host, waits.count,
                                                     waits.events, event),
                            "clEnqueueWriteBufferRect");
    return clu_check_cl(clEnqueueReadBufferRect(queue, mem, CL_FALSE, origin, host_origin, extent,
                                                rows->device_pitch, 0, rows->host_pitch, 0, host,
                                                waits.count, waits.events, event),
                        "clEnqueueReadBufferRect");
}

static clutil_status enqueue(struct clu_command *command, cl_command_queue queue,
                             struct clu_waits waits)
{
    const struct clu_transfer *const transfer = command->payload;
    const struct clu_use *const device = &command->uses[CLU_DEVICE_SIDE];
    const clutil_status status = clu_enqueue_rows(
        queue, transfer->direction, device->mem, clu_use_offset(device),
        command->uses[CLU_HOST_SIDE].host, &transfer->rows, waits, clu_next_event(command));
    command->event_count += status == CLUTIL_OK;
    return status;
}

struct clu_command *clu_transfer_create(enum clu_direction direction, const char *label,
                                        struct clu_rows rows)
{
    static const struct clu_command_type types[] = {
        [CLU_UP] = {.activity = CLU_ACTIVITY_UPLOAD, .enqueue = enqueue},
        [CLU_DOWN] = {.activity = CLU_ACTIVITY_DOWNLOAD, .enqueue = enqueue},
    };
    struct clu_command *const command =
        clu_command_create(&types[direction], label, 2, sizeof(struct clu_transfer));
    if (!command)
        return NULL;
    const size_t bytes = rows.width * rows.count;
    command->bytes = bytes;
    *(struct clu_transfer *)command->payload = (struct clu_transfer){
        .direction = direction,
        .rows = is_solid(&rows) ? (struct clu_rows){bytes, 1, bytes, bytes} : rows,
    };
    return command;
}

/* Given ordinary memory, a discrete device's driver holds the caller, and is slow besides. */
void clu_choose_route(struct clu_command *command)
{
    if (command->type->enqueue == enqueue && !command->uses[CLU_HOST_SIDE].pinned &&
        !command->port->hardware->facts.shares_host_memory)
        command->route = CLU_ROUTE_STAGED;
}

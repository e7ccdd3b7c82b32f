#include "submission/transfer.h"

#include "submission/stream.h"

static bool is_solid(const struct clu_rows *rows)
{
    return rows->count == 1 ||
           (rows->device_pitch == rows->width && rows->host_pitch == rows->width);
}

struct clu_rectangle clu_transfer_rectangle(const struct clu_command *command,
                                            const struct clu_rows *rows, size_t device_offset,
                                            unsigned char *host)
{
    const struct clu_transfer *const transfer = command->payload;
    struct clu_rows_at on_device = clu_rows_of(&command->uses[CLU_DEVICE_SIDE], rows->device_pitch);
    struct clu_rows_at on_host = {.pitch = rows->host_pitch};
    on_device.offset += device_offset;
    on_host.host = host;
    const bool up = transfer->direction == CLU_UP;
    return (struct clu_rectangle){up ? on_host : on_device, up ? on_device : on_host, rows->width,
                                  rows->count};
}

static clutil_status enqueue(struct clu_command *command, cl_command_queue queue,
                             struct clu_waits waits)
{
    const struct clu_transfer *const transfer = command->payload;
    const struct clu_rectangle rectangle =
        clu_transfer_rectangle(command, &transfer->rows, 0, command->uses[CLU_HOST_SIDE].host);
    return clu_enqueue_rectangle(queue, &rectangle, waits, &command->events);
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

/* Given ordinary memory, a discrete device's driver holds the caller, and is slow besides. For
 * Oclgrind the staging slots would only be megabytes more to watch. */
void clu_choose_route(struct clu_command *command)
{
    if (command->type->enqueue == enqueue && !command->uses[CLU_HOST_SIDE].pinned &&
        !command->device->hardware->facts.shares_host_memory &&
        !command->device->hardware->quirks.is_oclgrind)
        command->route = CLU_ROUTE_STAGED;
}

#include "submission/transfer.h"

#include "base/bulk-copy.h"
#include "base/numbers.h"
#include "submission/stream.h"

#define SMALLEST_MEASURED (4 * CLU_MIB)

static struct clu_rows_at rows_of(const struct clu_use *use, size_t pitch)
{
    return (struct clu_rows_at){.mem = use->mem,
                                .mem_size = use->mem_size,
                                .host = use->host,
                                .offset = use->mem ? clu_use_offset(use) : 0,
                                .pitch = pitch};
}

struct clu_rectangle clu_transfer_rectangle(const struct clu_command *command)
{
    const struct clu_rows *const rows = &((const struct clu_transfer *)command->payload)->rows;
    return (struct clu_rectangle){.from = rows_of(&command->uses[CLU_FROM], rows->pitch[CLU_FROM]),
                                  .to = rows_of(&command->uses[CLU_TO], rows->pitch[CLU_TO]),
                                  .width = rows->width,
                                  .rows = rows->count};
}

static clutil_status enqueue(struct clu_command *command, cl_command_queue queue,
                             struct clu_waits waits)
{
    const struct clu_rectangle rectangle = clu_transfer_rectangle(command);
    return clu_enqueue_rectangle(queue, &rectangle, waits, &command->events);
}

static clutil_status copy_on_host(struct clu_command *command)
{
    const struct clu_rectangle all = clu_transfer_rectangle(command);
    clu_copy_rows(all.to.host, all.to.pitch, all.from.host, all.from.pitch, all.width, all.rows);
    return CLUTIL_OK;
}

struct clu_command *clu_transfer_create(const char *label, bool from_device, bool to_device,
                                        struct clu_rows rows, size_t use_count)
{
    static const struct clu_command_type types[2][2] = {
        {{.route = CLU_ROUTE_WORKER, .activity = CLU_ACTIVITY_HOST, .run = copy_on_host},
         {.activity = CLU_ACTIVITY_UPLOAD, .enqueue = enqueue}},
        {{.activity = CLU_ACTIVITY_DOWNLOAD, .enqueue = enqueue},
         {.activity = CLU_ACTIVITY_MEMORY, .enqueue = enqueue}},
    };
    struct clu_command *const command = clu_command_create(&types[from_device][to_device], label,
                                                           use_count, sizeof(struct clu_transfer));
    if (!command)
        return NULL;
    const size_t bytes = rows.width * rows.count;
    const bool solid =
        rows.count == 1 || (rows.pitch[CLU_FROM] == rows.width && rows.pitch[CLU_TO] == rows.width);
    command->bytes = bytes;
    *(struct clu_transfer *)command->payload =
        (struct clu_transfer){.rows = solid ? (struct clu_rows){bytes, 1, {bytes, bytes}} : rows};
    return command;
}

static bool crosses_link(const struct clu_command *command)
{
    return command->type->enqueue == enqueue && command->type->activity != CLU_ACTIVITY_MEMORY;
}

/* Given ordinary memory, a discrete device's driver holds the caller, and is slow besides. For
 * Oclgrind the staging slots would only be megabytes more to watch. */
void clu_choose_route(struct clu_command *command)
{
    if (crosses_link(command) && !command->uses[clu_host_side(command)].pinned &&
        !command->device->hardware->facts.shares_host_memory &&
        !command->device->hardware->quirks.is_oclgrind)
        command->route = CLU_ROUTE_STAGED;
}

bool clu_measures_link(const struct clu_command *command)
{
    return command->bytes >= SMALLEST_MEASURED && crosses_link(command);
}

clu_work clu_transfer_work(const struct clu_command *command)
{
    return clu_link_work(clu_transfer_direction(command),
                         command->uses[clu_host_side(command)].pinned);
}

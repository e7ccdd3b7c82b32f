/* Put and get. Each part of the region takes the short way, so one call may be several transfers.
 */
#include "submission/transfer.h"
#include "base/error.h"
#include "commands/call.h"
#include "commands/destination.h"
#include "commands/steps.h"

#include <stdlib.h>

/* A call's arguments, when it is kept. */
enum { BUFFER_ARGUMENT, HOST_ARGUMENT };

struct transfer {
    const clutil_queue *queue;
    bool up;
    struct clu_access buffer, host;
    struct clu_lines rows; /* in the storage */
    size_t host_pitch;
    const clutil_device *device; /* of the part in hand */
    struct clu_steps steps;
};

static bool add_part(const clutil_region *part, void *user)
{
    struct transfer *const transfer = user;
    const bool up = transfer->up, on_device = transfer->device != NULL;
    const enum clu_side buffer = up ? CLU_TO : CLU_FROM, host = up ? CLU_FROM : CLU_TO;
    const clutil_region on_host = clu_region_repitch(part, transfer->rows, transfer->host_pitch);
    struct clu_rows rows = {part->width, part->rows, {part->pitch, part->pitch}};
    rows.pitch[host] = on_host.pitch;

    struct clu_access accesses[2] = {transfer->buffer, transfer->buffer};
    accesses[buffer].region =
        clu_region_tidy(clu_region_shift(*part, 0 - transfer->buffer.buffer->offset));
    accesses[buffer].partial = clu_region_bytes(part) < clu_region_bytes(&transfer->buffer.region);
    accesses[host] = transfer->host;
    accesses[host].region = clu_region_tidy(on_host);
    struct clu_command *const command =
        clu_transfer_create(up ? "put" : "get", on_device && !up, on_device && up, rows, 2);
    const clutil_queue *const queue = clu_queue_on(transfer->device, transfer->queue);
    return clu_steps_add(&transfer->steps, (struct clu_step){queue, command, accesses, NULL});
}

static clutil_status issue(struct transfer *transfer)
{
    const clutil_region region = clu_in_storage(&transfer->buffer);
    struct clu_locations parts = {0};
    if (!(transfer->up ? clu_find_destinations(&parts, transfer->queue, &transfer->buffer)
                       : clu_locate(&parts, transfer->buffer.buffer->storage, &region,
                                    transfer->queue->device)))
        transfer->steps.status = clu_fail_memory();
    for (size_t i = 0; i < parts.count && transfer->steps.status == CLUTIL_OK; i++) {
        transfer->device = parts.list[i].device;
        clu_region_cut(&parts.list[i].region, transfer->rows, add_part, transfer);
    }
    free(parts.list);
    return clu_steps_issue(&transfer->steps, transfer->queue->context);
}

static clutil_status issue_again(clutil_queue *queue, const struct clu_call *call)
{
    const clutil_access *const device = &call->args[BUFFER_ARGUMENT].as.access;
    const clutil_access *const host = &call->args[HOST_ARGUMENT].as.access;
    if (call->activity == CLU_ACTIVITY_UPLOAD)
        return clutil_put_rect(queue, device->buffer, device->region, host->host,
                               host->region.pitch);
    return clutil_get_rect(queue, device->buffer, device->region, (void *)host->host,
                           host->region.pitch);
}

static clutil_status record(clutil_queue *queue, bool up, clutil_access device, clutil_access host)
{
    const struct clu_call call = {.issue = issue_again,
                                  .label = up ? "put" : "get",
                                  .activity = up ? CLU_ACTIVITY_UPLOAD : CLU_ACTIVITY_DOWNLOAD};
    const clutil_access accesses[] = {[BUFFER_ARGUMENT] = device, [HOST_ARGUMENT] = host};
    return clu_divert(queue, call, accesses, 2);
}

static clutil_status put_or_get(clutil_queue *queue, enum clu_direction direction,
                                clutil_buffer *buffer, clutil_region region, const void *host,
                                size_t host_pitch)
{
    if (!queue)
        return clutil_refuse_null("queue");
    const bool up = direction == CLU_UP;
    const clutil_access on_device = clutil_access_as(
        clutil_access_region(buffer, region), up ? CLUTIL_ACCESS_OVERWRITE : CLUTIL_ACCESS_READ);
    const clutil_access on_host = clutil_access_as(
        clutil_access_host(host, (clutil_region){0, region.width, host_pitch, region.rows}),
        up ? CLUTIL_ACCESS_READ : CLUTIL_ACCESS_OVERWRITE);

    struct transfer transfer = {.queue = queue, .up = up, .host_pitch = host_pitch};
    clutil_status status = clu_access_check(&transfer.buffer, &on_device, queue->context);
    if (status != CLUTIL_OK)
        return status;
    if (transfer.buffer.region.width == 0)
        return clu_issue_nothing(queue);
    if (!host)
        return clutil_refuse_null("host pointer");
    status = clu_access_check(&transfer.host, &on_host, queue->context);
    if (status != CLUTIL_OK)
        return status;
    if (queue->divert)
        return record(queue, up, on_device, on_host);

    transfer.buffer.binding = CLU_BIND_BYTES;
    transfer.rows = (struct clu_lines){buffer->offset + region.offset, region.pitch};
    if (transfer.buffer.region.rows == 1 && transfer.host.region.rows == 1)
        transfer.rows.pitch = transfer.host_pitch = transfer.buffer.region.width;
    return issue(&transfer);
}

clutil_status clutil_put(clutil_queue *queue, clutil_buffer *buffer, size_t offset, size_t bytes,
                         const void *host)
{
    return put_or_get(queue, CLU_UP, buffer, clu_row(offset, bytes), host, bytes);
}

clutil_status clutil_get(clutil_queue *queue, clutil_buffer *buffer, size_t offset, size_t bytes,
                         void *host)
{
    return put_or_get(queue, CLU_DOWN, buffer, clu_row(offset, bytes), host, bytes);
}

clutil_status clutil_put_rect(clutil_queue *queue, clutil_buffer *buffer, clutil_region region,
                              const void *host, size_t host_pitch)
{
    return put_or_get(queue, CLU_UP, buffer, region, host, host_pitch);
}

clutil_status clutil_get_rect(clutil_queue *queue, clutil_buffer *buffer, clutil_region region,
                              void *host, size_t host_pitch)
{
    return put_or_get(queue, CLU_DOWN, buffer, region, host, host_pitch);
}

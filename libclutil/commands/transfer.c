/* Put and get. */
#include "base/error.h"
#include "commands/call.h"
#include "memory/migration.h"

/* Data that is all on one other device is got from there, not fetched over to be got. */
static clutil_queue *nearest_queue(clutil_queue *queue, const struct clu_access *access)
{
    if (queue->context->device_count == 1)
        return queue;
    clutil_region region = access->region;
    region.offset += access->buffer->offset;
    clutil_queue *nearest = queue;
    clu_lock(&queue->context->engine);
    clu_forget_bad_copies(access->buffer->storage);
    for (const struct clu_replica *replica = access->buffer->storage->replicas; replica;
         replica = replica->next) {
        if (!replica->device || !clu_ranges_cover(&replica->valid, &region))
            continue;
        nearest = replica->device == queue->device ? queue : &replica->device->automatic;
        if (nearest == queue)
            break;
    }
    clu_unlock(&queue->context->engine);
    return nearest;
}

static clutil_status issue_again(clutil_queue *queue, const struct clu_call *call)
{
    const clutil_access *const device = &call->args[CLU_DEVICE_SIDE].as.access;
    const clutil_access *const host = &call->args[CLU_HOST_SIDE].as.access;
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
    const clutil_access accesses[] = {[CLU_DEVICE_SIDE] = device, [CLU_HOST_SIDE] = host};
    return clu_divert(queue, call, accesses, 2);
}

static clutil_status transfer(clutil_queue *queue, enum clu_direction direction,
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

    struct clu_access accesses[2];
    clutil_status status = clu_access_check(&accesses[CLU_DEVICE_SIDE], &on_device, queue->context);
    if (status != CLUTIL_OK)
        return status;
    if (accesses[CLU_DEVICE_SIDE].region.width == 0)
        return clu_issue_nothing(queue);
    if (!host)
        return clutil_refuse_null("host pointer");
    status = clu_access_check(&accesses[CLU_HOST_SIDE], &on_host, queue->context);
    if (status != CLUTIL_OK)
        return status;
    if (queue->divert)
        return record(queue, up, on_device, on_host);

    const struct clu_rows rows = {region.width, region.rows, region.pitch, host_pitch};
    const struct clu_step step = {clu_transfer_create(direction, up ? "put" : "get", rows),
                                  accesses, NULL};
    return clu_issue(up ? queue : nearest_queue(queue, &accesses[CLU_DEVICE_SIDE]), &step, 1);
}

clutil_status clutil_put(clutil_queue *queue, clutil_buffer *buffer, size_t offset, size_t bytes,
                         const void *host)
{
    return transfer(queue, CLU_UP, buffer, clu_row(offset, bytes), host, bytes);
}

clutil_status clutil_get(clutil_queue *queue, clutil_buffer *buffer, size_t offset, size_t bytes,
                         void *host)
{
    return transfer(queue, CLU_DOWN, buffer, clu_row(offset, bytes), host, bytes);
}

clutil_status clutil_put_rect(clutil_queue *queue, clutil_buffer *buffer, clutil_region region,
                              const void *host, size_t host_pitch)
{
    return transfer(queue, CLU_UP, buffer, region, host, host_pitch);
}

clutil_status clutil_get_rect(clutil_queue *queue, clutil_buffer *buffer, clutil_region region,
                              void *host, size_t host_pitch)
{
    return transfer(queue, CLU_DOWN, buffer, region, host, host_pitch);
}

#include "commands/destination.h"

#include "memory/residency.h"

static bool is_replicated(const struct clu_storage *storage, const clutil_region *region)
{
    clu_lock(&storage->context->engine);
    const size_t holders = clu_devices_holding(storage, region);
    clu_unlock(&storage->context->engine);
    return holders > 1;
}

bool clu_find_destinations(struct clu_locations *locations, const clutil_queue *queue,
                           const struct clu_access *access)
{
    struct clu_storage *const storage = access->buffer->storage;
    const clutil_region region = clu_in_storage(access);
    clutil_device *const device = queue->device ? queue->device : queue->context->dominant;
    if (device)
        return clu_add_location(locations, clu_accesses_fit(access, 1, device) ? device : NULL,
                                region);
    return is_replicated(storage, &region) ? clu_add_location(locations, NULL, region)
                                           : clu_locate(locations, storage, &region, NULL);
}

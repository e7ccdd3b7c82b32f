#include "memory/extent.h"

#include "base/numbers.h"

enum {
    SLACK_SHARE = 32,      /* of a part, added at each end, for halos and for shares that shift */
    SMALL_VIEW_SHARE = 64, /* of its buffer */
    FEW_REPLICAS = 2,
};

/* An alignment that only the anchor itself has. */
#define AT_ANCHOR (SIZE_MAX / 2 + 1)

static struct clu_need own_need(const struct clu_access *access, const clutil_device *device)
{
    const clutil_buffer *const view = access->buffer;
    if (!view || view->size == 0 || access->binding == CLU_BIND_HOST ||
        access->binding == CLU_BIND_HOME)
        return (struct clu_need){0};
    const struct clu_hardware *const hardware = device->hardware;
    struct clu_need need = {.storage = view->storage,
                            .begin = view->offset,
                            .end = view->offset + view->size,
                            .anchor = view->offset,
                            .alignment = hardware->facts.alignment,
                            .exact = access->binding == CLU_BIND_COPY,
                            .is_image = access->binding == CLU_BIND_IMAGE};
    if (access->binding == CLU_BIND_SHIFTED || access->binding == CLU_BIND_BYTES) {
        /* A kernel needs a pointer even for an empty region. */
        need.begin += clu_min(access->region.offset, view->size - 1);
        need.end = clu_max(view->offset + clu_region_end(&access->region), need.begin + 1);
    }
    if (access->binding == CLU_BIND_BYTES)
        need.alignment = 1;
    else if (access->binding == CLU_BIND_OFFSET)
        need.anchor = 0;
    else if (access->binding == CLU_BIND_VIEW && hardware->quirks.shuns_sub_buffers)
        need.alignment = AT_ANCHOR;
    return need;
}

/* A kernel may reach one view through two parameters, and a foreign command one buffer. */
static bool must_share(const struct clu_access *a, const struct clu_access *b)
{
    if (a->binding != b->binding || !b->buffer || b->buffer->size == 0)
        return false;
    return a->binding == CLU_BIND_SHIFTED ? clu_same_view(a->buffer, b->buffer)
                                          : a->buffer->storage == b->buffer->storage;
}

struct clu_need clu_need_of(const struct clu_access *accesses, size_t count, size_t index,
                            const clutil_device *device)
{
    const struct clu_access *const access = &accesses[index];
    struct clu_need need = own_need(access, device);
    if (!need.storage ||
        (access->binding != CLU_BIND_SHIFTED && access->binding != CLU_BIND_OFFSET))
        return need;
    for (size_t i = 0; i < count; i++) {
        if (i == index || !must_share(access, &accesses[i]))
            continue;
        const struct clu_need other = own_need(&accesses[i], device);
        need.begin = clu_min(need.begin, other.begin);
        need.end = clu_max(need.end, other.end);
    }
    return need;
}

bool clu_extent_serves(const clutil_region *extent, const struct clu_need *need)
{
    if (need->exact)
        return extent->offset == need->begin && clu_region_end(extent) == need->end;
    return extent->offset <= need->begin && clu_region_end(extent) >= need->end &&
           (need->anchor - extent->offset) % need->alignment == 0;
}

/* Even a transfer's is aligned, so that a kernel can use it next. */
static clutil_region aligned(const struct clu_need *need, size_t begin, size_t end,
                             const clutil_device *device)
{
    begin -= (begin - need->anchor) % device->hardware->facts.alignment;
    return clu_row(begin, end - begin);
}

clutil_region clu_least_extent(const struct clu_need *need, const clutil_device *device)
{
    return aligned(need, need->begin, need->end, device);
}

bool clu_is_on_another_device(const struct clu_storage *storage, const clutil_device *device)
{
    const clutil_region all = clu_row(0, storage->whole.size);
    CLU_EACH_REPLICA (replica, storage, &all)
        if (replica->device && replica->device != device)
            return true;
    return false;
}

static size_t count_replicas(const struct clu_storage *storage, const clutil_region *range,
                             const clutil_device *device)
{
    size_t count = 0;
    CLU_EACH_REPLICA (replica, storage, range)
        count += replica->device == device;
    return count;
}

/* A buffer that devices share is held in parts once memory has run short, so that they add up. */
static bool is_affordable(const clutil_region *extent, const struct clu_storage *storage,
                          const clutil_device *device)
{
    const struct clu_pool *const pool = device->pool;
    const size_t size = clu_pool_footprint(pool, extent->width);
    if (size > clu_min(device->hardware->budget, device->hardware->facts.max_buffer_size))
        return false;
    const bool plenty = !device->has_evicted && pool->owned + size <= device->hardware->budget;
    return plenty || storage->context->device_count == 1 ||
           !clu_is_on_another_device(storage, device);
}

clutil_region clu_preferred_extent(const struct clu_access *access, const struct clu_need *need,
                                   const clutil_device *device)
{
    const clutil_buffer *const view = access->buffer;
    const clutil_region whole = clu_row(0, need->storage->whole.size);
    const clutil_region viewed = clu_row(view->offset, view->size);
    /* A large view is likely one device's part, where a small one or a tile is among many. */
    const bool is_part = need->storage->context->device_count > 1 && access->region.rows == 1 &&
                         view->size >= whole.width / SMALL_VIEW_SHARE &&
                         count_replicas(need->storage, &viewed, device) < FEW_REPLICAS;
    const clutil_region choices[] = {whole, viewed};
    for (size_t i = is_part; !access->partial && i < CLU_LENGTH(choices); i++)
        if (clu_extent_serves(&choices[i], need) &&
            is_affordable(&choices[i], need->storage, device))
            return choices[i];
    if (need->begin <= view->offset && need->end >= clu_region_end(&viewed))
        return clu_least_extent(need, device);
    const size_t slack = (need->end - need->begin) / SLACK_SHARE;
    return aligned(need, need->begin - clu_min(slack, need->begin - view->offset),
                   clu_min(need->end + slack, clu_region_end(&viewed)), device);
}

struct clu_replica *clu_replica_for(const struct clu_need *need, const clutil_device *device,
                                    size_t most)
{
    const clutil_region first = clu_row(need->begin, 1);
    struct clu_replica *best = NULL;
    CLU_EACH_REPLICA (replica, need->storage, &first) {
        const clutil_region extent = clu_extent_of(replica);
        if (replica->device == device && replica->block->size <= most &&
            replica->block->is_image == need->is_image && clu_extent_serves(&extent, need) &&
            (!best || replica->last_use > best->last_use))
            best = replica;
    }
    return best;
}

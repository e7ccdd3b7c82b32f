#include "memory/buffer.h"

#include "base/error.h"
#include "base/numbers.h"

#include <stdlib.h>

struct clu_replica *clu_replica_at(const struct clu_storage *storage, const clutil_device *device)
{
    struct clu_replica *replica = storage->replicas;
    while (replica && replica->device != device)
        replica = replica->next;
    return replica;
}

struct clu_replica *clu_replica_add(struct clu_storage *storage, clutil_device *device,
                                    struct clu_block *block)
{
    if (!block)
        return NULL;
    struct clu_replica *const replica = malloc(sizeof *replica);
    if (!replica) {
        clu_pool_give(&storage->context->engine, block);
        clu_fail_memory();
        return NULL;
    }
    *replica = (struct clu_replica){
        .next = storage->replicas, .storage = storage, .device = device, .block = block};
    storage->replicas = replica;
    clu_list_init(&replica->by_use);
    if (device)
        clu_list_append(&device->replicas, &replica->by_use);
    return replica;
}

static bool has_complete_copy(const struct clu_storage *storage)
{
    const clutil_region all = clu_row(0, storage->whole.size);
    const struct clu_replica *replica = storage->replicas;
    while (replica && !clu_ranges_cover(&replica->valid, &all))
        replica = replica->next;
    return replica != NULL;
}

/* Bytes that were never written must read as zeros, which only a new block holds. */
struct clu_replica *clu_replica_on_host(struct clu_storage *storage)
{
    struct clu_replica *const replica = clu_replica_at(storage, NULL);
    if (replica)
        return replica;
    struct clu_pool *const pool = storage->context->host_pool;
    const size_t size = storage->whole.size;
    struct clu_block *const used =
        has_complete_copy(storage) ? clu_pool_reuse(pool, size, false) : NULL;
    return clu_replica_add(storage, NULL, used ? used : clu_pool_allocate(pool, size));
}

void clu_replica_drop(struct clu_replica *replica)
{
    struct clu_replica **place = &replica->storage->replicas;
    while (*place != replica)
        place = &(*place)->next;
    *place = replica->next;
    clu_list_remove(&replica->by_use);
    clu_ranges_clear(&replica->valid);
    clu_pool_give(&replica->storage->context->engine, replica->block);
    free(replica);
}

void clu_unhold(struct clu_storage *storage)
{
    if (!storage || --storage->handles > 0)
        return;
    for (struct clu_replica *replica = storage->replicas, *next = NULL; replica; replica = next) {
        next = replica->next;
        clu_replica_drop(replica);
    }
    clu_command_release(storage->evictions);
    free(storage);
}

static void release(struct clu_owned *owned)
{
    clutil_buffer *const buffer = CLU_OWNER(owned, clutil_buffer, owned);
    struct clu_storage *const storage = buffer->storage;
    clu_list_remove(&owned->link);
    if (buffer != &storage->whole)
        free(buffer);
    clu_unhold(storage);
}

static clutil_buffer *hand_out(clutil_buffer *buffer)
{
    struct clu_storage *const storage = buffer->storage;
    clutil_context *const context = storage->context;
    clu_lock(&context->engine);
    if (storage->handles++ == 0)
        storage->id = ++context->buffers_made;
    clu_own(context, &buffer->owned, release);
    clu_unlock(&context->engine);
    clutil_succeed();
    return buffer;
}

static clutil_status check_size(const clutil_context *context, size_t bytes)
{
    size_t largest = 0;
    for (size_t i = 0; i < context->device_count; i++)
        largest = clu_max(largest, context->hardware[i].facts.max_buffer_size);
    if (bytes <= largest)
        return CLUTIL_OK;
    return clutil_fail(CLUTIL_ERROR_DEVICE_MEMORY,
                       "a buffer of %zu bytes is too large: no device can allocate more than %zu "
                       "at once",
                       bytes, largest);
}

clutil_buffer *clutil_buffer_create(clutil_context *context, size_t bytes)
{
    if (!context)
        return clu_refuse_handle("context", "buffer");
    if (check_size(context, bytes) != CLUTIL_OK)
        return clutil_null_handle("buffer");
    struct clu_storage *const storage = malloc(sizeof *storage);
    if (!storage) {
        clu_fail_memory();
        return clutil_null_handle("buffer");
    }
    *storage =
        (struct clu_storage){.whole = {.storage = storage, .size = bytes}, .context = context};
    return hand_out(&storage->whole);
}

clutil_buffer *clutil_buffer_view(clutil_buffer *buffer, size_t offset, size_t bytes)
{
    const clutil_region range = clu_row(offset, bytes);
    const clutil_status status = buffer ? clu_region_check(&range, buffer->size, "the buffer")
                                        : clutil_refuse_null("buffer");
    if (!buffer || status != CLUTIL_OK)
        return clutil_null_handle("buffer");
    clutil_buffer *const view = malloc(sizeof *view);
    if (!view) {
        clu_fail_memory();
        return clutil_null_handle("buffer");
    }
    *view = (clutil_buffer){
        .storage = buffer->storage, .offset = buffer->offset + offset, .size = bytes};
    return hand_out(view);
}

void clutil_buffer_release(clutil_buffer *buffer)
{
    if (buffer)
        clu_disown(buffer->storage->context, &buffer->owned);
}

size_t clutil_buffer_size(const clutil_buffer *buffer)
{
    return buffer ? buffer->size : 0;
}

clutil_context *clutil_buffer_context(const clutil_buffer *buffer)
{
    return buffer ? buffer->storage->context : clu_refuse_handle("buffer", "context");
}

clutil_buffer *clutil_buffer_whole(clutil_buffer *buffer, size_t *offset)
{
    if (!buffer || !offset)
        return clu_refuse_handle(!buffer ? "buffer" : "offset", "buffer");
    *offset = buffer->offset;
    return &buffer->storage->whole;
}

clutil_buffer *clutil_buffer_base(clutil_buffer *buffer, const clutil_device *device,
                                  size_t *offset)
{
    if (!buffer || !device || !offset)
        return clu_refuse_handle(!buffer ? "buffer" : !device ? "device" : "offset", "buffer");
    const bool own_base = clu_view_has_sub_buffer(buffer, device);
    *offset = own_base ? 0 : buffer->offset;
    return own_base ? buffer : &buffer->storage->whole;
}

clutil_status clu_buffer_check(const clutil_buffer *buffer, const clutil_context *context)
{
    if (!buffer)
        return clutil_refuse_null("buffer");
    if (buffer->storage->context != context)
        return clutil_fail(CLUTIL_ERROR_ARGUMENT, "the buffer belongs to another context");
    return CLUTIL_OK;
}

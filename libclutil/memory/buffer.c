#include "memory/buffer.h"

#include "base/error.h"
#include "memory/replica.h"

#include <stdlib.h>

void clu_unhold(struct clu_storage *storage)
{
    if (!storage || --storage->handles > 0)
        return;
    while (storage->replicas.root)
        clu_replica_drop((struct clu_replica *)storage->replicas.root);
    clu_resource_release(storage->partition, &storage->context->engine);
    clu_command_release(storage->evictions);
    free(storage->image);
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

clutil_buffer *clu_hand_out(clutil_buffer *buffer)
{
    struct clu_storage *const storage = buffer->storage;
    if (storage->handles++ == 0)
        storage->id = ++storage->context->buffers_made;
    clu_own(storage->context, &buffer->owned, release);
    clutil_succeed();
    return buffer;
}

static clutil_buffer *lock_and_hand_out(clutil_buffer *buffer)
{
    struct clu_engine *const engine = &buffer->storage->context->engine;
    clu_lock(engine);
    clu_hand_out(buffer);
    clu_unlock(engine);
    return buffer;
}

/* What does not fit on the devices stays on the host. */
static clutil_status check_size(const clutil_context *context, size_t bytes)
{
    size_t most = context->host_memory;
    for (size_t i = 0; i < context->device_count; i++)
        most += context->hardware[i].facts.memory;
    if (bytes <= most)
        return CLUTIL_OK;
    return clutil_fail(CLUTIL_ERROR_DEVICE_MEMORY,
                       "a buffer of %zu bytes is too large: the host and the devices have %zu "
                       "between them",
                       bytes, most);
}

struct clu_storage *clu_storage_create(clutil_context *context, size_t bytes)
{
    struct clu_storage *const storage = malloc(sizeof *storage);
    if (!storage) {
        clu_fail_memory();
        return NULL;
    }
    *storage =
        (struct clu_storage){.whole = {.storage = storage, .size = bytes}, .context = context};
    clu_list_init(&storage->dirty);
    return storage;
}

clutil_buffer *clutil_buffer_create(clutil_context *context, size_t bytes)
{
    if (!context)
        return clu_refuse_handle("context", "buffer");
    struct clu_storage *const storage =
        check_size(context, bytes) == CLUTIL_OK ? clu_storage_create(context, bytes) : NULL;
    return storage ? lock_and_hand_out(&storage->whole) : clutil_null_handle("buffer");
}

clutil_buffer *clu_view_create(const clutil_buffer *buffer, size_t offset, size_t bytes)
{
    clutil_buffer *const view = malloc(sizeof *view);
    if (!view) {
        clu_fail_memory();
        return NULL;
    }
    *view = (clutil_buffer){
        .storage = buffer->storage, .offset = buffer->offset + offset, .size = bytes};
    return view;
}

clutil_buffer *clutil_buffer_view(clutil_buffer *buffer, size_t offset, size_t bytes)
{
    const clutil_region range = clu_row(offset, bytes);
    const clutil_status status = buffer ? clu_region_check(&range, buffer->size, "the buffer")
                                        : clutil_refuse_null("buffer");
    if (!buffer || status != CLUTIL_OK)
        return clutil_null_handle("buffer");
    clutil_buffer *const view = clu_view_create(buffer, offset, bytes);
    return view ? lock_and_hand_out(view) : clutil_null_handle("buffer");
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

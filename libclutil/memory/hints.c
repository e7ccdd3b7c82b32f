/* Moving a buffer ahead of its use, and off the devices after it. */
#include "base/error.h"
#include "memory/migration.h"
#include "memory/residency.h"

static clutil_status prefetch(struct clu_batch *batch, clutil_buffer *view, clutil_device *device)
{
    const struct clu_access access = {.buffer = view, .region = clu_row(0, view->size)};
    const clutil_region range = clu_in_storage(&access);
    struct clu_replica *replica = NULL;
    if (!clu_accesses_fit(&access, 1, device))
        return CLUTIL_OK;
    const clutil_status status = clu_make_resident(batch, device, &access, 1, &replica);
    return status == CLUTIL_OK ? clu_bring(batch, replica, view, &range) : status;
}

static struct clu_replica *empty_replica(const struct clu_storage *storage,
                                         const clutil_region *range)
{
    CLU_EACH_REPLICA (replica, storage, range) {
        const clutil_region extent = clu_extent_of(replica);
        if (replica->device && !clu_set_meets(&replica->valid, &extent))
            return replica;
    }
    return NULL;
}

static clutil_status evict(struct clu_batch *batch, clutil_buffer *view, clutil_device *unused)
{
    (void)unused;
    const clutil_region range = clu_row(view->offset, view->size);
    struct clu_replica *const backing =
        view->storage->home ? view->storage->home : clu_replica_on_host(view->storage);
    if (!backing || clu_bring(batch, backing, view, &range) != CLUTIL_OK)
        return clutil_last_status();
    struct clu_journal journal = {0};
    if (!clu_journal_end(&journal, clu_mark_written(backing, &range, &journal)))
        return clu_fail_memory();
    for (struct clu_replica *empty = NULL; (empty = empty_replica(view->storage, &range));)
        if (clu_evict(batch, empty) != CLUTIL_OK)
            return clutil_last_status();
    return CLUTIL_OK;
}

static clutil_status act(clutil_status (*action)(struct clu_batch *, clutil_buffer *,
                                                 clutil_device *),
                         clutil_buffer *view, clutil_device *device)
{
    if (view->storage->placeholder)
        return clutil_fail(CLUTIL_ERROR_ARGUMENT, "a graph's placeholder has no memory to move");
    clutil_context *const context = view->storage->context;
    struct clu_batch batch;
    clu_lock(&context->engine);
    clutil_status status = clu_batch_begin(&batch, context);
    if (status == CLUTIL_OK && view->size > 0)
        status = action(&batch, view, device);
    status = clu_batch_let_go(&batch, status);
    clu_unlock(&context->engine);
    return clu_outcome(status);
}

clutil_status clutil_buffer_prefetch(clutil_buffer *buffer, clutil_device *device)
{
    if (!device)
        return clutil_refuse_null("device");
    const clutil_status status = clu_buffer_check(buffer, device->context);
    return status == CLUTIL_OK ? act(prefetch, buffer, device) : status;
}

clutil_status clutil_buffer_evict(clutil_buffer *buffer)
{
    return buffer ? act(evict, buffer, NULL) : clutil_refuse_null("buffer");
}

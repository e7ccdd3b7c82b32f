#include "memory/write-back.h"

#include "base/error.h"
#include "memory/migration.h"

static void mark_clean(struct clu_storage *storage)
{
    if (clu_list_empty(&storage->dirty))
        return;
    clu_list_remove(&storage->dirty);
    clu_unhold(storage);
}

clutil_status clu_write_back(const clutil_buffer *view)
{
    struct clu_storage *const storage = view->storage;
    if (!storage->home || view->size == 0)
        return CLUTIL_OK;
    const clutil_region range = clu_row(view->offset, view->size);
    struct clu_batch batch;
    clutil_status status = clu_batch_begin(&batch, storage->context);
    if (status == CLUTIL_OK)
        status = clu_bring(&batch, storage->home, view, &range);
    if (status == CLUTIL_OK && clu_buffer_is_whole(view))
        mark_clean(storage);
    return clu_batch_let_go(&batch, status);
}

clutil_status clu_write_back_all(clutil_context *context)
{
    /* Other threads may add to the list for ever. */
    clutil_status status = CLUTIL_OK;
    for (size_t left = clu_list_length(&context->dirty);
         left > 0 && !clu_list_empty(&context->dirty) && status == CLUTIL_OK; left--)
        status = clu_write_back(&CLU_OWNER(context->dirty.next, struct clu_storage, dirty)->whole);
    return status;
}

void clutil_buffer_release(clutil_buffer *buffer)
{
    if (!buffer)
        return;
    struct clu_engine *const engine = &buffer->storage->context->engine;
    clu_lock(engine);
    struct clu_storage *const storage = buffer->storage;
    if (clu_awaits_only_write_back(storage, 1) ||
        (!clu_list_empty(&storage->dirty) && clu_buffer_is_whole(buffer))) {
        /* If this fails, the buffer stays among the dirty, for clutil_finish. */
        const struct clu_error_state own = clu_error_set_aside();
        clu_write_back(&storage->whole);
        clu_error_restore(own);
    }
    buffer->owned.release(&buffer->owned);
    clu_unlock(engine);
}

void clu_buffer_abandon(clutil_buffer *buffer)
{
    if (!buffer)
        return;
    struct clu_engine *const engine = &buffer->storage->context->engine;
    clu_lock(engine);
    mark_clean(buffer->storage);
    buffer->owned.release(&buffer->owned);
    clu_unlock(engine);
}

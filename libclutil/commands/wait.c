/* clutil_finish, and the wait on a buffer. */
#include "base/error.h"
#include "memory/replica.h"
#include "memory/write-back.h"
#include "submission/failure.h"
#include "submission/hazards.h"
#include "submission/lifecycle.h"
#include "submission/progress.h"
#include "submission/taint.h"

clutil_status clutil_finish(clutil_context *context)
{
    if (!context)
        return clutil_refuse_null("context");
    if (clu_inside_command())
        return clu_refuse_inside_command("call clutil_finish");
    clu_lock(&context->engine);
    const clutil_status written = clu_write_back_all(context);
    clu_wait_for_all(&context->engine);
    const clutil_status status = written ? written : clu_report_failures(&context->engine);
    clu_unlock(&context->engine);
    return status;
}

static bool search_users(struct clu_engine *engine, const struct clu_storage *storage,
                         const clutil_region *range)
{
    clu_search_begin(engine);
    CLU_EACH_REPLICA (replica, storage, range) {
        const clutil_region own = clu_range_in_block(replica, range);
        if (!clu_search_users(engine, &replica->block->tracker, own.offset, clu_region_end(&own)))
            return false;
    }
    return !storage->evictions || clu_search_add(engine, storage->evictions);
}

static void release_marker(struct clu_command *const *marker)
{
    clu_command_release(*marker);
}

static void wait_for_users(struct clu_engine *engine, const struct clu_storage *storage,
                           const clutil_region *range)
{
    CLU_CLEANUP(release_marker)
    struct clu_command *const marker =
        search_users(engine, storage, range) ? clu_mark_found(engine) : NULL;
    if (marker)
        clu_wait_for(engine, marker);
    else
        clu_wait_for_all(engine); /* which needs no memory */
}

clutil_status clutil_buffer_wait(clutil_buffer *buffer)
{
    if (!buffer)
        return clutil_refuse_null("buffer");
    if (clu_inside_command())
        return clu_refuse_inside_command("wait on a buffer");
    if (buffer->size == 0)
        return clutil_succeed();
    struct clu_storage *const storage = buffer->storage;
    struct clu_engine *const engine = &storage->context->engine;
    const clutil_region range = clu_row(buffer->offset, buffer->size);

    clu_lock(engine);
    const clutil_status written = clu_write_back(buffer);
    wait_for_users(engine, storage, &range);
    clutil_status status = written ? written : clu_acknowledge_buffer(engine, storage->id, &range);
    /* A good copy elsewhere does not make up for a bad one at home. */
    const struct clu_cause *const taint =
        storage->home ? clu_tracker_taint(&storage->home->block->tracker, &range)
                      : clu_buffer_taint(storage, &range);
    if (taint)
        status = clu_cause_raise(taint);
    clu_unlock(engine);
    return status;
}

/* clutil_finish, and the wait on a buffer. */
#include "base/error.h"
#include "base/numbers.h"
#include "memory/migration.h"
#include "submission/failure.h"
#include "submission/hazards.h"
#include "submission/lifecycle.h"
#include "submission/progress.h"

clutil_status clutil_finish(clutil_context *context)
{
    if (!context)
        return clutil_refuse_null("context");
    if (clu_inside_command())
        return clu_refuse_inside_command("call clutil_finish");
    clu_lock(&context->engine);
    clu_wait_for_all(&context->engine);
    const clutil_status status = clu_report_failures(&context->engine);
    clu_unlock(&context->engine);
    return status;
}

static bool search_users(struct clu_engine *engine, const struct clu_storage *storage,
                         const clutil_region *range)
{
    clu_search_begin(engine);
    for (const struct clu_replica *replica = storage->replicas; replica; replica = replica->next)
        if (!clu_search_users(engine, &replica->block->tracker, range->offset,
                              clu_region_end(range)))
            return false;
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

/* Taint counts only where a replica is valid: elsewhere, those bytes have been overwritten. */
static const struct clu_cause *find_taint(const struct clu_storage *storage,
                                          const clutil_region *range)
{
    const size_t end = clu_region_end(range);
    for (const struct clu_replica *replica = storage->replicas; replica; replica = replica->next) {
        const struct clu_tracker *const tracker = &replica->block->tracker;
        if (!clu_tracker_taint(tracker, range))
            continue;
        CLU_EACH_OVERLAP (valid, &replica->valid.tree, range->offset, end) {
            const size_t begin = clu_max(valid->begin, range->offset);
            const clutil_region part = clu_row(begin, clu_min(valid->end, end) - begin);
            const struct clu_cause *const cause = clu_tracker_taint(tracker, &part);
            if (cause)
                return cause;
        }
    }
    return NULL;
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
    wait_for_users(engine, storage, &range);
    clutil_status status = clu_acknowledge_buffer(engine, storage->id, &range);
    clu_forget_bad_copies(storage);
    const struct clu_cause *const taint = find_taint(storage, &range);
    if (taint)
        status = clu_cause_raise(taint);
    clu_unlock(engine);
    return status;
}

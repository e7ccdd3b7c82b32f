#include "gemm/workspace.h"

#include "gemm/plan.h"
#include "matrix/sizes.h"

#include <stdlib.h>

/* An error-checking mutex, so that a multiply inside a callback fails and does not deadlock. */
static bool init_lock(pthread_mutex_t *lock)
{
    pthread_mutexattr_t kind;
    if (pthread_mutexattr_init(&kind) != 0)
        return false;
    const bool made = pthread_mutexattr_settype(&kind, PTHREAD_MUTEX_ERRORCHECK) == 0 &&
                      pthread_mutex_init(lock, &kind) == 0;
    pthread_mutexattr_destroy(&kind);
    return made;
}

static void *create_workspace(clutil_context *context)
{
    struct clb_workspace *const workspace =
        calloc(1, sizeof *workspace + clutil_device_count(context) * sizeof *workspace->records);
    if (!workspace || !init_lock(&workspace->lock)) {
        free(workspace);
        clb_fail_memory();
        return NULL;
    }
    workspace->context = context;
    return workspace;
}

static void drop_staging(struct clb_workspace *workspace, struct clb_device_record *record)
{
    if (record->pinned)
        clutil_host_free(workspace->context, record->staging);
    else
        free(record->staging);
    record->pinned = false;
    record->staging = NULL;
    record->staging_bytes = 0;
}

static void destroy_workspace(void *state)
{
    struct clb_workspace *const workspace = state;
    for (size_t i = 0; i < clutil_device_count(workspace->context); i++)
        drop_staging(workspace, &workspace->records[i]);
    pthread_mutex_destroy(&workspace->lock);
    free(workspace);
}

struct clb_workspace *clb_workspace_enter(clutil_context *context)
{
    static const clutil_attachment type = {sizeof type, create_workspace, destroy_workspace};
    /* A thread that may not wait, as in a host call, is refused before it waits for the lock. */
    clutil_future *const probe = clutil_future_begin(context);
    if (!probe)
        return NULL;
    clutil_future_release(probe);

    struct clb_workspace *const workspace = clutil_attached(context, &type);
    if (workspace && pthread_mutex_lock(&workspace->lock) != 0) {
        clutil_fail(CLUTIL_ERROR_DEADLOCK,
                    "a multiply cannot start inside the progress callback of another");
        return NULL;
    }
    return workspace;
}

void clb_workspace_leave(struct clb_workspace *workspace)
{
    pthread_mutex_unlock(&workspace->lock);
}

char *clb_workspace_staging(struct clb_workspace *workspace, size_t device, size_t bytes)
{
    struct clb_device_record *const record = &workspace->records[device];
    if (record->staging_bytes < bytes) {
        /* Pinning is slow, so the area at least doubles. */
        const size_t size = clb_max(bytes, clb_min(2 * record->staging_bytes, CLB_STAGING_LIMIT));
        drop_staging(workspace, record);
        if (!clutil_device_describe(clutil_device_at(workspace->context, device))
                 ->shares_host_memory)
            record->staging = clutil_host_alloc(workspace->context, size);
        record->pinned = record->staging != NULL;
        /* Pinning may go through another device, and fail because that one is lost. */
        if (!record->pinned)
            record->staging = malloc(size);
        if (record->staging)
            record->staging_bytes = size;
        else
            clb_fail_memory();
    }
    return record->staging;
}

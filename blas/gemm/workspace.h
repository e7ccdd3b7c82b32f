/* What the host multiplies of one context keep between calls. One multiply holds it at a time and
 * has every device and the whole budget, so no plan depends on what another thread is doing. */
#ifndef CLB_WORKSPACE_H
#define CLB_WORKSPACE_H

#include "gemm/measure.h"

#include <pthread.h>

struct clb_device_record {
    char *staging;
    bool pinned;
    size_t staging_bytes;
    struct clb_sample samples[CLB_PRECISIONS];
};

struct clb_workspace {
    clutil_context *context;
    pthread_mutex_t lock;
    struct clb_device_record records[]; /* by device index */
};

/* Waits for the lock. NULL on failure. */
struct clb_workspace *clb_workspace_enter(clutil_context *context);
void clb_workspace_leave(struct clb_workspace *workspace);

/* Memory for a device's results, of at least this size, and pinned where that helps. NULL on
 * failure. */
char *clb_workspace_staging(struct clb_workspace *workspace, size_t device, size_t bytes);

#endif

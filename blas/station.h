/* What the host multiplies of one context keep between calls. They take turns at it: each uses
 * every device and the whole budget, and its plan never depends on what another thread is doing. */
#ifndef CLB_STATION_H
#define CLB_STATION_H

#include "tile-kernel.h"

#include <pthread.h>

struct clb_device_record {
    char *landing;
    bool pinned;
    size_t landing_bytes;
    double flops[CLB_PRECISIONS]; /* as last measured, or 0 */
};

struct clb_station {
    clutil_context *context;
    pthread_mutex_t turn;
    struct clb_device_record records[]; /* by device index */
};

/* Waits for this thread's turn. NULL on failure. */
struct clb_station *clb_station_enter(clutil_context *context);
void clb_station_leave(struct clb_station *station);

/* Memory for a device's results, of at least this size, and pinned where that helps. NULL on
 * failure. */
char *clb_station_landing(struct clb_station *station, size_t device, size_t bytes);

clutil_status clb_fail_memory(void);

#endif

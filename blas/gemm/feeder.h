/* One device's queues and buffers, and the commands of a k-block. The runtime orders them all by
 * what they touch, so a buffer is reused by simply writing to it. */
#ifndef CLB_FEEDER_H
#define CLB_FEEDER_H

#include "gemm/device-set.h"
#include "gemm/lru.h"
#include "gemm/scheduler.h"

struct clb_tile_cache {
    struct clb_lru lru;
    clutil_buffer **tiles; /* by cache line */
    clutil_buffer *raw[CLB_RAW_RING];
    struct clb_matrix sources[CLB_RAW_RING]; /* of those */
    size_t uploads;
};

struct clb_feeder {
    struct clb_device_state *state;
    const struct clb_problem *problem;
    const struct clb_plan *plan;
    struct clb_tile_cache caches[2]; /* by side */
    clutil_buffer *results[CLB_MOST_SLOTS], *scratch[CLB_COMPUTE_QUEUES];
    clutil_buffer *largest; /* a word for each compute queue, so that they stay independent */
};

/* Takes nothing from the device until the first k-block. */
void clb_feeder_init(struct clb_feeder *feeder, struct clb_device_state *state,
                     const struct clb_problem *problem, const struct clb_plan *plan);
void clb_feeder_destroy(struct clb_feeder *feeder);

/* Brings the k-block's tiles if the device lacks them, and adds their product to the slot's result.
 * A job's k-blocks come in order. After a failure, issue no more. */
clutil_status clb_feeder_k_block(struct clb_feeder *feeder, struct clb_assignment next,
                                 size_t slot);

/* Gets the slot's result into a submatrix of its size. */
clutil_status clb_feeder_download(struct clb_feeder *feeder, size_t slot,
                                  const struct clb_matrix *to);

/* Notes the largest magnitude in the result that `last` has completed. */
clutil_status clb_feeder_scan(struct clb_feeder *feeder, struct clb_assignment last, size_t slot);
/* Waits for the largest of all that were noted. It is infinite if that fails. */
double clb_feeder_largest(const struct clb_feeder *feeder);

#endif

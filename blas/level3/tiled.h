/* A problem in host memory, cut into tiles. Each tile of a factor is a buffer at home in the
 * caller's array, so the runtime uploads, keeps and evicts it. No device ever writes there. */
#ifndef CLB_TILED_H
#define CLB_TILED_H

#include "gemm/device-set.h"
#include "level3/blocks.h"

struct clb_tiled_matrix {
    struct clb_matrix whole;
    size_t rows, columns; /* of a tile, as stored */
    size_t down, count;
    clutil_buffer **tiles; /* made on demand */
};

struct clb_tiled {
    clutil_context *context;
    const struct clb_problem *problem;
    struct clb_blocking blocking;
    size_t depth;
    struct clb_tiled_matrix factors[2]; /* by side */
};

enum {
    CLB_TILES_IN_BUDGET = 32,
    CLB_RESULTS_AHEAD = CLB_TILES_IN_BUDGET / 4, /* for each device */
    CLB_RESULTS_STAGED = 4,
};

/* Cuts it for the chosen devices. Destroy it even if this fails. */
clutil_status clb_tiled_init(struct clb_tiled *tiled, const struct clb_device_set *set,
                             const struct clb_problem *problem);
void clb_tiled_destroy(struct clb_tiled *tiled);

/* The most that a tile of C takes. */
size_t clb_tiled_result_bytes(const struct clb_tiled *tiled);

/* Issues the tasks that leave a block's result, but for beta C, in a buffer of its size. Blocks
 * come in the order of clb_next_block. */
clutil_status clb_tiled_compute(struct clb_tiled *tiled, const struct clb_block *block,
                                struct clb_device_state *state, clutil_buffer *result);

#endif

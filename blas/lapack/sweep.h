/* Every routine is one or two sweeps over the columns of a matrix, a block at a time. A block is
 * loaded, takes steps from the panels of the factors, may be factored itself, and is stored.
 *
 * Only that store writes the caller's memory. It cannot fail, and blocks are stored in order. So
 * after any failure, the same sweep goes on from the first block that was not. */
#ifndef CLB_SWEEP_H
#define CLB_SWEEP_H

#include "lapack/worker-set.h"

/* The panels that a block takes a step from, by their place beside its own. */
enum clb_reach { CLB_ALL, CLB_BEFORE, CLB_UP_TO, CLB_FROM };

struct clb_pass {
    struct clb_step step;
    enum clb_reach reach;
};

enum {
    CLB_MOST_PASSES = 3,
    CLB_BLOCKS_AHEAD = 3, /* for each worker, to keep it busy while it waits for a panel */
};

struct clb_sweep {
    struct clb_view target; /* as high as the factors */
    struct clb_pass passes[CLB_MOST_PASSES];
    enum clb_factorisation factorisation;
    bool from_identity; /* in place of the target's contents */
    size_t zero_rows;   /* at its end, in place of their contents */
    bool is_lower;      /* nothing above the diagonal counts or is stored */
    bool backward;
};

/* A Cholesky factorisation ends early, with CLUTIL_OK, after a block
 * that shows the matrix not to be positive definite. */
clutil_status clb_sweep(struct clb_worker_set *set, const struct clb_sweep *sweep);

#endif

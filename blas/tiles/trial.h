/* A product whose answer is known, for checking and timing a kernel of a real precision. */
#ifndef CLB_TRIAL_H
#define CLB_TRIAL_H

#include "tile-kernel.h"

enum clb_trial_kind {
    /* Small integers, no transposes, beta = -1. Any kernel must get it exactly. */
    CLB_TRIAL_EXACT,
    /* Full mantissas, both transposed, beta = 0 over NaN. A has two elements in each row, so that
     * the rounding of a long sum cannot hide a product's lost bits. */
    CLB_TRIAL_PRECISE,
};

struct clb_trial_plan {
    enum clb_trial_kind kind;
    size_t m, n, k;
    size_t margin;    /* unused elements before each matrix and after each of its columns */
    double tolerance; /* of each element's error, against |A| |B| */
    size_t row_step;  /* 1 checks every row */
    size_t repeats;   /* timed runs after the checked one */
};

/* Runs on a thread of its own, so that its commands join none of the caller's futures, and keeps
 * their failures from clutil_finish. *seconds gets the best repeat's time, packing included. */
clutil_status clb_trial_run(const struct clb_tile_kernel *kernel, const struct clb_trial_plan *plan,
                            double *seconds);

/* Halves the plan's longest edge until the trial fits in a part of the budget. */
clutil_status clb_trial_shrink(const struct clb_tile_kernel *kernel, struct clb_trial_plan *plan);

#endif

/* A product whose answer is known, for checking and timing a kernel. */
#ifndef CLB_KNOWN_PRODUCT_H
#define CLB_KNOWN_PRODUCT_H

#include "backends/tile-kernel.h"

enum clb_known_kind {
    /* Small integers, no transposes, beta = -1. Any kernel must get it exactly. */
    CLB_KNOWN_EXACT,
    /* Full mantissas, both transposed, beta = 0 over NaN. A has two elements in each row, so that
     * the rounding of a long sum cannot hide a product's lost bits. */
    CLB_KNOWN_PRECISE,
    CLB_KNOWN_DENSE, /* the same with no zeros, which a guard would refuse */
};

struct clb_known_product {
    enum clb_known_kind kind;
    size_t m, n, k;
    size_t margin;    /* unused elements before each matrix and after each of its columns */
    double tolerance; /* of each element's error, against |A| |B| */
    size_t row_step;  /* 1 checks every row */
    size_t repeats;   /* timed runs after the checked one */
};

/* Runs on a thread of its own, so that its commands join none of the caller's futures, and keeps
 * their failures from clutil_finish. A wrong result is CLUTIL_ERROR_UNSUPPORTED. *seconds gets the
 * best repeat's time, packing included. */
clutil_status clb_known_run(const struct clb_tile_kernel *kernel,
                            const struct clb_known_product *plan, double *seconds);

bool clb_known_fits(const struct clb_tile_kernel *kernel, const struct clb_known_product *plan,
                    size_t room);
/* Halves the longest edge until the product fits in half the budget. */
clutil_status clb_known_shrink(const struct clb_tile_kernel *kernel,
                               struct clb_known_product *plan);

#endif

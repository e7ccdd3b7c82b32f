/* One product through the tile-kernel interface, checked against a plain loop. */
#ifndef TEST_TILE_CASE_H
#define TEST_TILE_CASE_H

#include "backends/tile-kernel.h"
#include "support/support.h"

struct tile_case {
    size_t m, n, k;
    bool trans_a, trans_b, conjugated;
    struct clb_scalar alpha, beta; /* with beta = 0, C starts as NaN */
    size_t margin;                 /* guard elements before each matrix and after each column */
    size_t view_offset;            /* the matrices are in views that start so many bytes in */
    bool all_ones;                 /* in place of small integers */
    bool has_zero_row;             /* the last of A, which a guard refuses */
    bool may_slice;
    size_t k_block;
};

/* The result must be exact, and the guards untouched. Packed copies and scratch start as NaN. */
void tile_case_check(const struct clb_tile_kernel *kernel, struct tile_case test);

/* A few ragged shapes up to m x n x k, with every transpose, and beta 0 and not. */
void tile_case_check_shapes(const struct clb_tile_kernel *kernel, size_t m, size_t n, size_t k);

/* Around the size where CLBlast changes kernels, and at the edge of all our blocks. */
void tile_case_check_cubes_of_ones(const struct clb_tile_kernel *kernel);

#endif

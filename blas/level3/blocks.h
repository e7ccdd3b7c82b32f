/* Every routine as a loop nest over blocks. Each block of C is made by a few parts, which are gemms
 * but for those on a diagonal: they are the routine itself again. */
#ifndef CLB_BLOCKS_H
#define CLB_BLOCKS_H

#include "gemm/problem.h"

/* A strip is a column of blocks; or a row, if the square factor is on the right. Strips do not
 * depend on each other. A band of them advances together, and shares each block of the other
 * factor. */
struct clb_blocking {
    size_t step;  /* a block's length along its strip */
    size_t width; /* of a strip; the same as `step` if C is a triangle */
    size_t band;  /* in strips */
};

/* C's extents along its strips, and across them. */
static inline size_t clb_along(const struct clb_problem *problem)
{
    return problem->square.side == CLB_SIDE_A ? problem->m : problem->n;
}

static inline size_t clb_across(const struct clb_problem *problem)
{
    return problem->square.side == CLB_SIDE_A ? problem->n : problem->m;
}

struct clb_block {
    struct clb_rect rect;
    size_t strip;
    bool begins_strip, ends_strip;
    size_t visited; /* of the places in the grid */
};

/* Steps a block that starts as zeros through C, in an order that is right in place. False after the
 * last. */
bool clb_next_block(const struct clb_problem *problem, struct clb_blocking blocking,
                    struct clb_block *block);

typedef clutil_status (*clb_part_function)(const struct clb_problem *part, void *user);

/* Calls the function on each part of a block in turn, until one fails. No gemm is deeper than
 * `depth`. */
clutil_status clb_for_each_part(const struct clb_problem *problem, struct clb_rect block,
                                size_t depth, clb_part_function function, void *user);

/* The second product of a rank-2k update, with beta = 1. */
struct clb_problem clb_second_product(const struct clb_problem *problem);

#endif

/* The host's arithmetic: C = tile + beta C, in parallel strips. */
#ifndef CLB_MERGE_H
#define CLB_MERGE_H

#include "gemm/problem.h"

enum { CLB_MERGE_STRIPS = 8 };

/* Must not move between start and finish. */
struct clb_merge {
    struct clb_problem problem; /* for its C, beta, triangle and routine */
    const char *tile;           /* dense; NULL for C = beta C */
    size_t strips;
    bool done[CLB_MERGE_STRIPS];
    clutil_future *future; /* NULL if the finish has nothing to wait for */
};

/* No command may be in flight on C. A merge cannot fail, so beta is never half applied: a strip
 * that the runtime does not run is left to the finish. */
void clb_merge_start(struct clb_merge *merge, clutil_device *device,
                     const struct clb_problem *problem, const void *tile);
void clb_merge_finish(struct clb_merge *merge);

#endif

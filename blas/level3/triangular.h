/* trmm and trsm in one launch. */
#ifndef CLB_TRIANGULAR_H
#define CLB_TRIANGULAR_H

#include "gemm/problem.h"

/* The triangle is within the order of clb_triangular_shape. */
clutil_status clb_enqueue_triangular(clutil_queue *queue, const struct clb_problem *problem);

#endif

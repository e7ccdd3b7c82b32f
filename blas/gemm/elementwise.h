/* C = beta C on a device, for the multiplies in which A and B play no part. */
#ifndef CLB_SCALE_H
#define CLB_SCALE_H

#include "gemm/problem.h"

clutil_status clb_enqueue_scale(clutil_queue *queue, const struct clb_problem *problem,
                                clutil_buffer *c);

#endif

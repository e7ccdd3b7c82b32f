/* A multiply in buffers, on one device. */
#ifndef CLB_ENQUEUE_H
#define CLB_ENQUEUE_H

#include "gemm/problem.h"

/* The problem is a checked gemm on all of C, and does more than scale. The queue has a device. */
clutil_status clb_enqueue_product(clutil_queue *queue, const struct clb_problem *problem);

/* A last command that reads all of C, so that its future covers the commands that wrote it. */
clutil_status clb_enqueue_join(clutil_queue *queue, const struct clb_matrix *c);

#endif

/* A multiply in buffers, on one device. */
#ifndef CLB_ENQUEUE_H
#define CLB_ENQUEUE_H

#include <clutil-blas.h>

/* The problem's own addresses are ignored. */
clutil_status clb_enqueue(clutil_queue *queue, const clutil_gemm_problem *given, clutil_buffer *a,
                          clutil_buffer *b, clutil_buffer *c, const char *function);

#endif

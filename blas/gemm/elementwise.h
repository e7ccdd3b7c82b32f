/* Commands that visit each element of a matrix once. */
#ifndef CLB_ELEMENTWISE_H
#define CLB_ELEMENTWISE_H

#include "gemm/problem.h"

/* As gemm/merge.h, in buffers: C = tile + beta C. The tile is dense, or NULL for C = beta C. */
clutil_status clb_enqueue_merge(clutil_queue *queue, const struct clb_problem *problem,
                                clutil_buffer *tile);

/* Writes out both triangles of a symmetric or Hermitian factor. */
clutil_status clb_enqueue_mirror(clutil_queue *queue, const struct clb_problem *problem,
                                 clutil_buffer *dense);

/* Raises word `index` of `words` to stand for the largest magnitude among so many elements. */
clutil_status clb_enqueue_largest(clutil_queue *queue, enum clb_precision precision,
                                  clutil_buffer *elements, size_t count, clutil_buffer *words,
                                  size_t index);
/* That magnitude, to six digits. NaN counts as infinite. */
double clb_magnitude_of(enum clb_precision precision, uint32_t word);

#endif

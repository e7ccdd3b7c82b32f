/* Commands that visit each element of C once. */
#ifndef CLB_ELEMENTWISE_H
#define CLB_ELEMENTWISE_H

#include "gemm/problem.h"

/* C = beta C, in a buffer. */
clutil_status clb_enqueue_scale(clutil_queue *queue, const struct clb_problem *problem,
                                clutil_buffer *c);

/* Raises word `index` of `words` to stand for the largest magnitude among so many elements. */
clutil_status clb_enqueue_largest(clutil_queue *queue, enum clb_precision precision,
                                  clutil_buffer *elements, size_t count, clutil_buffer *words,
                                  size_t index);
/* That magnitude, to six digits. NaN counts as infinite. */
double clb_magnitude_of(enum clb_precision precision, uint32_t word);

#endif

/* The blocked matrix multiply of the textbooks, on all devices. */
#ifndef TEXTBOOK_MULTIPLY_H
#define TEXTBOOK_MULTIPLY_H

#include <clutil.h>

/* C = A B for row-major n x n matrices in any host memory. `block` is not 0. */
clutil_status textbook_multiply(clutil_context *cl, size_t n, size_t block, const float *a,
                                const float *b, float *c);

#endif

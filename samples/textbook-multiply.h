/* The blocked matrix multiply of the textbooks, on all devices. */
#ifndef TEXTBOOK_MULTIPLY_H
#define TEXTBOOK_MULTIPLY_H

#include <clutil.h>

/* The kernels that the multiply needs, or NULL. */
clutil_program *textbook_compile(clutil_context *cl);

/* C = A B for row-major n x n matrices in any host memory. `block` is not 0. */
clutil_status textbook_multiply(clutil_context *cl, clutil_program *program, size_t n, size_t block,
                                const float *a, const float *b, float *c);

#endif

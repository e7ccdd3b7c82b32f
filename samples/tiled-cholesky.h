/* A tiled Cholesky factorisation on all devices, and a way to check it. */
#ifndef TILED_CHOLESKY_H
#define TILED_CHOLESKY_H

#include <clutil.h>

/* Matrices are n x n, row-major, and in any host memory. */

/* Replaces the lower triangle of a positive definite A by L, where A = L L'. `tile` is not 0. */
clutil_status cholesky_factor(clutil_context *cl, size_t n, size_t tile, double *a);

/* A symmetric, positive definite matrix. */
void cholesky_example(size_t n, double *a);

/* Whether the lower triangle of `l` is the factor of `a`, which it may overwrite. *judge names the
 * test: LAPACK's factor if the machine has LAPACK, else the residual. */
bool cholesky_is_factor(size_t n, double *a, const double *l, const char **judge);

#endif

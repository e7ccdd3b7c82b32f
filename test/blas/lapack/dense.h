/* Matrices as values, so that a check reads like its formula. They all last until dense_forget. */
#ifndef TEST_LAPACK_DENSE_H
#define TEST_LAPACK_DENSE_H

#include "blas/level3/reference.h"

typedef struct dense {
    size_t rows, columns;
    double complex *elements;
} dense;

#define AT(a, i, j) (a).elements[(j) * (a).rows + (i)]

/* The head of a loop over the elements. */
#define EACH_ELEMENT(i, j, a)                                                                      \
    for (size_t j = 0; (j) < (a).columns; (j)++)                                                   \
        for (size_t i = 0; (i) < (a).rows; (i)++)

void dense_forget(void);

dense zeros(size_t rows, size_t columns);
dense identity(size_t rows, size_t columns);
dense random_matrix(clutil_type type, size_t rows, size_t columns);
/* Its singular values fall geometrically from 1 to 1 / condition. */
dense conditioned(clutil_type type, size_t rows, size_t columns, double condition);

/* The top left corner. What lies beyond `a` is 0. */
dense corner(dense a, size_t rows, size_t columns);
dense triangle_of(dense a, clutil_triangle triangle, clutil_diagonal diagonal);
dense hermitian(dense a, clutil_triangle triangle);
dense op(clutil_transpose trans, dense a);
dense adjoint(dense a);
dense product(dense a, dense b);
/* op(Q) B, where Q is the reflectors under the diagonal of `a`, one for each row of `tau`. */
dense reflected(clutil_transpose trans, dense a, dense tau, dense b);

/* Both are 1-norms, and NaN if any element is. */
double norm(dense a);
double distance(dense a, dense b);

#endif

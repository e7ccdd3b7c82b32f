/* A call's arguments, checked and brought to one form: column-major views, a lower Cholesky factor,
 * Q on the left, and for gels a matrix that is not wide. */
#ifndef CLB_LAPACK_ARGUMENTS_H
#define CLB_LAPACK_ARGUMENTS_H

#include "lapack/worker.h"

#include <clutil-lapack.h>

struct clb_lapack {
    clutil_lapack_routine routine;
    clutil_type type;
    enum clb_precision precision;
    struct clb_view a, b;       /* b is empty if the routine has none */
    bool writes_a, preserves_a; /* if both, its factors go elsewhere */
    size_t count;               /* of pivots, of reflectors, or of a triangle's columns */
    struct clb_matrix scalars;  /* a row of pivots, or of tau */
    clutil_transpose trans;
    clutil_triangle triangle;
    bool unit;
};

/* With a buffer, that is where A is. */
clutil_status clb_lapack_read(struct clb_lapack *problem, const clutil_lapack_problem *given,
                              const char *function, clutil_buffer *buffer);

/* Returns their number. */
size_t clb_lapack_accesses(const struct clb_lapack *problem, clutil_access accesses[3]);

#endif

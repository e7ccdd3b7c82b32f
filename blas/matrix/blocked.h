/* Blocked matrices. Their blocks are row-major, so inside they are kept as their transposes. */
#ifndef CLB_BLOCKED_H
#define CLB_BLOCKED_H

#include "matrix/matrix.h"
#include "matrix/precision.h"

struct clutil_matrix {
    clutil_matrix_shape shape;
    enum clb_precision precision;
    struct clb_matrix transpose;
    clutil_context *context;
    struct matrix_list *list;
    clutil_matrix *next, **link; /* `link` is what points at this one */
};

#endif

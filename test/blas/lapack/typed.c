/* From a problem to the public function of its routine and type. */
#include "cases.h"

#define A x->a, x->lda
#define B x->b, x->ldb

#define CALL_IF(NAME, TYPE, function, ...)                                                         \
    if (x->routine == CLUTIL_LAPACK_##NAME && x->type == CLUTIL_##TYPE)                            \
    return function(context, x->layout, __VA_ARGS__)

#define CALL_EITHER(NAME, real_name, complex_name, ...)                                            \
    CALL_IF(NAME, FLOAT, clutil_s##real_name, __VA_ARGS__);                                        \
    CALL_IF(NAME, DOUBLE, clutil_d##real_name, __VA_ARGS__);                                       \
    CALL_IF(NAME, COMPLEX_FLOAT, clutil_c##complex_name, __VA_ARGS__);                             \
    CALL_IF(NAME, COMPLEX_DOUBLE, clutil_z##complex_name, __VA_ARGS__)

#define CALL(NAME, name, ...) CALL_EITHER(NAME, name, name, __VA_ARGS__)

clutil_status lapack_call(clutil_context *context, const clutil_lapack_problem *x)
{
    CALL(GETRF, getrf, x->m, x->n, A, x->pivots, x->info);
    CALL(GETRS, getrs, x->trans, x->n, x->nrhs, A, x->pivots, B);
    CALL(GESV, gesv, x->n, x->nrhs, A, x->pivots, B, x->info);
    CALL(GETRI, getri, x->n, A, x->pivots, x->info);
    CALL(POTRF, potrf, x->triangle, x->n, A, x->info);
    CALL(POTRS, potrs, x->triangle, x->n, x->nrhs, A, B);
    CALL(POSV, posv, x->triangle, x->n, x->nrhs, A, B, x->info);
    CALL(POTRI, potri, x->triangle, x->n, A, x->info);
    CALL(TRTRS, trtrs, x->triangle, x->trans, x->diagonal, x->n, x->nrhs, A, B, x->info);
    CALL(GEQRF, geqrf, x->m, x->n, A, x->tau);
    CALL_EITHER(ORGQR, orgqr, ungqr, x->m, x->n, x->k, A, x->tau);
    CALL_EITHER(ORMQR, ormqr, unmqr, x->side, x->trans, x->m, x->n, x->k, A, x->tau, B);
    CALL(GELS, gels, x->trans, x->m, x->n, x->nrhs, A, B, x->info);
    return clutil_fail(CLUTIL_ERROR_USER, "LAPACK has no such function");
}

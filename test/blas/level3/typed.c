/* From a problem to the public function of its routine and type. */
#include "cases.h"

#define S(scalar) (*(const float *)x->scalar)
#define D(scalar) (*(const double *)x->scalar)
#define P(scalar) x->scalar

#define SYMM(Alpha, Beta)                                                                          \
    x->side, x->triangle, x->m, x->n, Alpha(alpha), a, x->lda, b, x->ldb, Beta(beta)
#define SYRK(Alpha, Beta) x->triangle, x->trans_a, x->n, x->k, Alpha(alpha), a, x->lda, Beta(beta)
#define SYR2K(Alpha, Beta)                                                                         \
    x->triangle, x->trans_a, x->n, x->k, Alpha(alpha), a, x->lda, b, x->ldb, Beta(beta)
#define TRMM(Alpha, Beta)                                                                          \
    x->side, x->triangle, x->trans_a, x->diagonal, x->m, x->n, Alpha(alpha), a, x->lda

#define CALL_IF(ROUTINE, TYPE, function, ...)                                                      \
    if (x->routine == CLUTIL_LEVEL3_##ROUTINE && x->type == CLUTIL_##TYPE)                         \
    return function(target, x->layout, __VA_ARGS__, c, x->ldc)

#define CALL_IN_FOUR_TYPES(prefix, ROUTINE, name, ARGUMENTS)                                       \
    CALL_IF(ROUTINE, FLOAT, prefix##s##name, ARGUMENTS(S, S));                                     \
    CALL_IF(ROUTINE, DOUBLE, prefix##d##name, ARGUMENTS(D, D));                                    \
    CALL_IF(ROUTINE, COMPLEX_FLOAT, prefix##c##name, ARGUMENTS(P, P));                             \
    CALL_IF(ROUTINE, COMPLEX_DOUBLE, prefix##z##name, ARGUMENTS(P, P))

#define CALL(prefix)                                                                               \
    CALL_IN_FOUR_TYPES(prefix, SYMM, symm, SYMM);                                                  \
    CALL_IN_FOUR_TYPES(prefix, SYRK, syrk, SYRK);                                                  \
    CALL_IN_FOUR_TYPES(prefix, SYR2K, syr2k, SYR2K);                                               \
    CALL_IN_FOUR_TYPES(prefix, TRMM, trmm, TRMM);                                                  \
    CALL_IN_FOUR_TYPES(prefix, TRSM, trsm, TRMM);                                                  \
    CALL_IF(HEMM, COMPLEX_FLOAT, prefix##chemm, SYMM(P, P));                                       \
    CALL_IF(HEMM, COMPLEX_DOUBLE, prefix##zhemm, SYMM(P, P));                                      \
    CALL_IF(HERK, COMPLEX_FLOAT, prefix##cherk, SYRK(S, S));                                       \
    CALL_IF(HERK, COMPLEX_DOUBLE, prefix##zherk, SYRK(D, D));                                      \
    CALL_IF(HER2K, COMPLEX_FLOAT, prefix##cher2k, SYR2K(P, S));                                    \
    CALL_IF(HER2K, COMPLEX_DOUBLE, prefix##zher2k, SYR2K(P, D));                                   \
    return clutil_fail(CLUTIL_ERROR_USER, "BLAS has no such function")

clutil_status level3_call(clutil_context *context, const clutil_level3_problem *x)
{
    clutil_context *const target = context;
    const void *const a = x->a, *const b = x->b;
    void *const c = x->c;
    CALL(clutil_);
}

clutil_status level3_enqueue(clutil_queue *queue, const clutil_level3_problem *x,
                             clutil_buffer *const matrices[3])
{
    clutil_queue *const target = queue;
    clutil_buffer *const a = matrices[0], *const b = matrices[1], *const c = matrices[2];
    CALL(clutil_enqueue_);
}

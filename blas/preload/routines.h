/* The table of what the drop-in exports: routines, their arguments, and schemes of names. */
#ifndef CLB_ROUTINES_H
#define CLB_ROUTINES_H

#include "call.h"

/* ---- Signatures ----
 *
 * Each lists X(type, name) in Fortran's order, with the names of enum clb_argument: so the B that
 * trmm and trsm overwrite is C. Beside it are the m, n and k of the product that it stands for. */

#define CLB_GEMM(X, Flag, Integer, Alpha, Beta)                                                    \
    X(Flag, TRANS_A), X(Flag, TRANS_B), X(Integer, M), X(Integer, N), X(Integer, K),               \
        X(Alpha, ALPHA), X(clb_in, A), X(Integer, LDA), X(clb_in, B), X(Integer, LDB),             \
        X(Beta, BETA), X(clb_in, C), X(Integer, LDC)
#define CLB_GEMM_SIZES(on_left, size) size(M), size(N), size(K)

#define CLB_SYMM(X, Flag, Integer, Alpha, Beta)                                                    \
    X(Flag, SIDE), X(Flag, UPLO), X(Integer, M), X(Integer, N), X(Alpha, ALPHA), X(clb_in, A),     \
        X(Integer, LDA), X(clb_in, B), X(Integer, LDB), X(Beta, BETA), X(clb_in, C),               \
        X(Integer, LDC)
#define CLB_SYMM_SIZES(on_left, size) size(M), size(N), on_left(SIDE) ? size(M) : size(N)

#define CLB_SYRK(X, Flag, Integer, Alpha, Beta)                                                    \
    X(Flag, UPLO), X(Flag, TRANS_A), X(Integer, N), X(Integer, K), X(Alpha, ALPHA), X(clb_in, A),  \
        X(Integer, LDA), X(Beta, BETA), X(clb_in, C), X(Integer, LDC)
#define CLB_SYRK_SIZES(on_left, size) size(N), size(N), size(K)

#define CLB_SYR2K(X, Flag, Integer, Alpha, Beta)                                                   \
    X(Flag, UPLO), X(Flag, TRANS_A), X(Integer, N), X(Integer, K), X(Alpha, ALPHA), X(clb_in, A),  \
        X(Integer, LDA), X(clb_in, B), X(Integer, LDB), X(Beta, BETA), X(clb_in, C),               \
        X(Integer, LDC)
#define CLB_SYR2K_SIZES CLB_SYRK_SIZES

#define CLB_TRMM(X, Flag, Integer, Alpha, Beta)                                                    \
    X(Flag, SIDE), X(Flag, UPLO), X(Flag, TRANS_A), X(Flag, DIAG), X(Integer, M), X(Integer, N),   \
        X(Alpha, ALPHA), X(clb_in, A), X(Integer, LDA), X(clb_in, C), X(Integer, LDC)
#define CLB_TRMM_SIZES CLB_SYMM_SIZES

/* LAPACK's. The C that ormqr overwrites is B. */

#define CLB_GETRF(X, Flag, Integer, ...)                                                           \
    X(Integer, M), X(Integer, N), X(clb_in, A), X(Integer, LDA), X(clb_in, PIVOTS), X(clb_in, INFO)
#define CLB_GETRF_SIZES(on_left, size) size(M), size(N), clb_least(size(M), size(N))

#define CLB_GETRS(X, Flag, Integer, ...)                                                           \
    X(Flag, TRANS_A), X(Integer, N), X(Integer, NRHS), X(clb_in, A), X(Integer, LDA),              \
        X(clb_in, PIVOTS), X(clb_in, B), X(Integer, LDB), X(clb_in, INFO)
#define CLB_GETRS_SIZES(on_left, size) size(N), size(N), size(NRHS)

#define CLB_GESV(X, Flag, Integer, ...)                                                            \
    X(Integer, N), X(Integer, NRHS), X(clb_in, A), X(Integer, LDA), X(clb_in, PIVOTS),             \
        X(clb_in, B), X(Integer, LDB), X(clb_in, INFO)
#define CLB_GESV_SIZES(on_left, size) size(N), size(N), clb_most(size(N), size(NRHS))

#define CLB_GETRI(X, Flag, Integer, ...)                                                           \
    X(Integer, N), X(clb_in, A), X(Integer, LDA), X(clb_in, PIVOTS), X(clb_in, WORK),              \
        X(Integer, LWORK), X(clb_in, INFO)
#define CLB_GETRI_SIZES(on_left, size) size(N), size(N), size(N)

#define CLB_POTRF(X, Flag, Integer, ...)                                                           \
    X(Flag, UPLO), X(Integer, N), X(clb_in, A), X(Integer, LDA), X(clb_in, INFO)
#define CLB_POTRF_SIZES CLB_GETRI_SIZES

#define CLB_POTRS(X, Flag, Integer, ...)                                                           \
    X(Flag, UPLO), X(Integer, N), X(Integer, NRHS), X(clb_in, A), X(Integer, LDA), X(clb_in, B),   \
        X(Integer, LDB), X(clb_in, INFO)
#define CLB_POTRS_SIZES CLB_GETRS_SIZES

#define CLB_POSV CLB_POTRS
#define CLB_POSV_SIZES CLB_GESV_SIZES

#define CLB_TRTRS(X, Flag, Integer, ...)                                                           \
    X(Flag, UPLO), X(Flag, TRANS_A), X(Flag, DIAG), X(Integer, N), X(Integer, NRHS), X(clb_in, A), \
        X(Integer, LDA), X(clb_in, B), X(Integer, LDB), X(clb_in, INFO)
#define CLB_TRTRS_SIZES CLB_GETRS_SIZES

#define CLB_GEQRF(X, Flag, Integer, ...)                                                           \
    X(Integer, M), X(Integer, N), X(clb_in, A), X(Integer, LDA), X(clb_in, TAU), X(clb_in, WORK),  \
        X(Integer, LWORK), X(clb_in, INFO)
#define CLB_GEQRF_SIZES CLB_GETRF_SIZES

#define CLB_ORGQR(X, Flag, Integer, ...)                                                           \
    X(Integer, M), X(Integer, N), X(Integer, K), X(clb_in, A), X(Integer, LDA), X(clb_in, TAU),    \
        X(clb_in, WORK), X(Integer, LWORK), X(clb_in, INFO)
#define CLB_ORGQR_SIZES CLB_GEMM_SIZES

#define CLB_ORMQR(X, Flag, Integer, ...)                                                           \
    X(Flag, SIDE), X(Flag, TRANS_A), X(Integer, M), X(Integer, N), X(Integer, K), X(clb_in, A),    \
        X(Integer, LDA), X(clb_in, TAU), X(clb_in, B), X(Integer, LDB), X(clb_in, WORK),           \
        X(Integer, LWORK), X(clb_in, INFO)
#define CLB_ORMQR_SIZES CLB_GEMM_SIZES

#define CLB_GELS(X, Flag, Integer, ...)                                                            \
    X(Flag, TRANS_A), X(Integer, M), X(Integer, N), X(Integer, NRHS), X(clb_in, A),                \
        X(Integer, LDA), X(clb_in, B), X(Integer, LDB), X(clb_in, WORK), X(Integer, LWORK),        \
        X(clb_in, INFO)
#define CLB_GELS_SIZES(on_left, size)                                                              \
    size(M), size(N), clb_most(clb_least(size(M), size(N)), size(NRHS))

/* ---- Routines ----
 *
 * X(..., name, clb_routine_id, signature, the types of alpha and beta in CBLAS), where `...`
 * is the caller's arguments, and then the type's letter and clutil_type. */

#define CLB_FOR_ANY_TYPE(X, Scalar, ...)                                                           \
    X(__VA_ARGS__, gemm, CLUTIL_LEVEL3_GEMM, CLB_GEMM, Scalar, Scalar)                             \
    X(__VA_ARGS__, symm, CLUTIL_LEVEL3_SYMM, CLB_SYMM, Scalar, Scalar)                             \
    X(__VA_ARGS__, syrk, CLUTIL_LEVEL3_SYRK, CLB_SYRK, Scalar, Scalar)                             \
    X(__VA_ARGS__, syr2k, CLUTIL_LEVEL3_SYR2K, CLB_SYR2K, Scalar, Scalar)                          \
    X(__VA_ARGS__, trmm, CLUTIL_LEVEL3_TRMM, CLB_TRMM, Scalar, Scalar)                             \
    X(__VA_ARGS__, trsm, CLUTIL_LEVEL3_TRSM, CLB_TRMM, Scalar, Scalar)

#define CLB_FOR_COMPLEX_TYPE(X, Real, ...)                                                         \
    CLB_FOR_ANY_TYPE(X, clb_in, __VA_ARGS__)                                                       \
    X(__VA_ARGS__, hemm, CLUTIL_LEVEL3_HEMM, CLB_SYMM, clb_in, clb_in)                             \
    X(__VA_ARGS__, herk, CLUTIL_LEVEL3_HERK, CLB_SYRK, Real, Real)                                 \
    X(__VA_ARGS__, her2k, CLUTIL_LEVEL3_HER2K, CLB_SYR2K, clb_in, Real)

#define CLB_BLAS_ROUTINES(X, ...)                                                                  \
    CLB_FOR_ANY_TYPE(X, float, __VA_ARGS__, s, CLUTIL_FLOAT)                                       \
    CLB_FOR_ANY_TYPE(X, double, __VA_ARGS__, d, CLUTIL_DOUBLE)                                     \
    CLB_FOR_COMPLEX_TYPE(X, float, __VA_ARGS__, c, CLUTIL_COMPLEX_FLOAT)                           \
    CLB_FOR_COMPLEX_TYPE(X, double, __VA_ARGS__, z, CLUTIL_COMPLEX_DOUBLE)

/* Q is "or" for orthogonal, or "un" for unitary. */
#define CLB_LAPACK_FOR_TYPE(X, q, ...)                                                             \
    X(__VA_ARGS__, getrf, CLB_LAPACK + CLUTIL_LAPACK_GETRF, CLB_GETRF, , )                         \
    X(__VA_ARGS__, getrs, CLB_LAPACK + CLUTIL_LAPACK_GETRS, CLB_GETRS, , )                         \
    X(__VA_ARGS__, gesv, CLB_LAPACK + CLUTIL_LAPACK_GESV, CLB_GESV, , )                            \
    X(__VA_ARGS__, getri, CLB_LAPACK + CLUTIL_LAPACK_GETRI, CLB_GETRI, , )                         \
    X(__VA_ARGS__, potrf, CLB_LAPACK + CLUTIL_LAPACK_POTRF, CLB_POTRF, , )                         \
    X(__VA_ARGS__, potrs, CLB_LAPACK + CLUTIL_LAPACK_POTRS, CLB_POTRS, , )                         \
    X(__VA_ARGS__, posv, CLB_LAPACK + CLUTIL_LAPACK_POSV, CLB_POSV, , )                            \
    X(__VA_ARGS__, potri, CLB_LAPACK + CLUTIL_LAPACK_POTRI, CLB_POTRF, , )                         \
    X(__VA_ARGS__, trtrs, CLB_LAPACK + CLUTIL_LAPACK_TRTRS, CLB_TRTRS, , )                         \
    X(__VA_ARGS__, geqrf, CLB_LAPACK + CLUTIL_LAPACK_GEQRF, CLB_GEQRF, , )                         \
    X(__VA_ARGS__, q##gqr, CLB_LAPACK + CLUTIL_LAPACK_ORGQR, CLB_ORGQR, , )                        \
    X(__VA_ARGS__, q##mqr, CLB_LAPACK + CLUTIL_LAPACK_ORMQR, CLB_ORMQR, , )                        \
    X(__VA_ARGS__, gels, CLB_LAPACK + CLUTIL_LAPACK_GELS, CLB_GELS, , )

#define CLB_LAPACK_ROUTINES(X, ...)                                                                \
    CLB_LAPACK_FOR_TYPE(X, or, __VA_ARGS__, s, CLUTIL_FLOAT)                                       \
    CLB_LAPACK_FOR_TYPE(X, or, __VA_ARGS__, d, CLUTIL_DOUBLE)                                      \
    CLB_LAPACK_FOR_TYPE(X, un, __VA_ARGS__, c, CLUTIL_COMPLEX_FLOAT)                               \
    CLB_LAPACK_FOR_TYPE(X, un, __VA_ARGS__, z, CLUTIL_COMPLEX_DOUBLE)

/* ---- Schemes of names ----
 *
 * X(prefix, suffix): X(scipy_, 64_) gives scipy_sgemm_64_ and scipy_cblas_sgemm64_. */

#if INTPTR_MAX == INT64_MAX
#define CLB_WIDE_SCHEMES(X)                                                                        \
    X(, 64_)       /* the wheels of NumPy 1 */                                                     \
    X(scipy_, 64_) /* the wheels of NumPy 2 */
#else
#define CLB_WIDE_SCHEMES(X)
#endif

#define CLB_SCHEMES(X)                                                                             \
    X(, )       /* the system's libraries */                                                       \
    X(scipy_, ) /* SciPy's wheels */                                                               \
    CLB_WIDE_SCHEMES(X)

#endif

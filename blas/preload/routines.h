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

/* ---- Routines ----
 *
 * X(..., name, clutil_level3_routine, signature, the types of alpha and beta in CBLAS), where `...`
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

#define CLB_ROUTINES(X, ...)                                                                       \
    CLB_FOR_ANY_TYPE(X, float, __VA_ARGS__, s, CLUTIL_FLOAT)                                       \
    CLB_FOR_ANY_TYPE(X, double, __VA_ARGS__, d, CLUTIL_DOUBLE)                                     \
    CLB_FOR_COMPLEX_TYPE(X, float, __VA_ARGS__, c, CLUTIL_COMPLEX_FLOAT)                           \
    CLB_FOR_COMPLEX_TYPE(X, double, __VA_ARGS__, z, CLUTIL_COMPLEX_DOUBLE)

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
    X(, )       /* the system's BLAS */                                                            \
    X(scipy_, ) /* SciPy's wheels */                                                               \
    CLB_WIDE_SCHEMES(X)

#endif

/* The exported names. Each passes a small call straight on, and gathers any other for the
 * dispatcher. */
#include "dispatch.h"

/* The standard headers declare these names, with integers of one width or the other. */
#pragma GCC diagnostic ignored "-Wmissing-prototypes"

static clb_word by_value(const struct clb_host *host, clb_word word)
{
    return host->wide ? word : (int32_t)word;
}

static clb_word by_address(const struct clb_host *host, const void *integer)
{
    return host->wide ? (clb_word)(*(const int64_t *)integer) : *(const int32_t *)integer;
}

/* `...` initialises the function's struct clb_symbol. */
#define FIND_HOST(...)                                                                             \
    static struct clb_symbol symbol = {__VA_ARGS__};                                               \
    const struct clb_host host = clb_host_find(&symbol, __builtin_return_address(0))

/* `integer` reads an integer argument. */
#define IS_SMALL(integer, m, n, k)                                                                 \
    (host.routine && clb_can_bypass(integer(&host, m), integer(&host, n), integer(&host, k)))
#define GEMM_OPERANDS(integer)                                                                     \
    SYRK_OPERANDS(integer), .m = integer(&host, m), .b = b, .ldb = integer(&host, ldb)
#define SYRK_OPERANDS(integer)                                                                     \
    .n = integer(&host, n), .k = integer(&host, k), .a = a, .lda = integer(&host, lda), .c = c,    \
    .ldc = integer(&host, ldc)

#define FORTRAN_GEMM(function, ...)                                                                \
    CLUTIL_API void function(const char *trans_a, const char *trans_b, clb_in m, clb_in n,         \
                             clb_in k, clb_in alpha, clb_in a, clb_in lda, clb_in b, clb_in ldb,   \
                             clb_in beta, void *c, clb_in ldc)                                     \
    {                                                                                              \
        FIND_HOST(.name = #function, .routine = CLB_GEMM, __VA_ARGS__);                            \
        if (IS_SMALL(by_address, m, n, k))                                                         \
            ((clb_fortran_gemm *)host.routine)(trans_a, trans_b, m, n, k, alpha, a, lda, b, ldb,   \
                                               beta, c, ldc, 1, 1);                                \
        else                                                                                       \
            clb_dispatch(&host, &(struct clb_call){.layout = CLUTIL_COL_MAJOR,                     \
                                                   .trans_a = (unsigned char)*trans_a,             \
                                                   .trans_b = (unsigned char)*trans_b,             \
                                                   .alpha = alpha,                                 \
                                                   .beta = beta,                                   \
                                                   GEMM_OPERANDS(by_address)});                    \
    }

#define FORTRAN_SYRK(function, ...)                                                                \
    CLUTIL_API void function(const char *uplo, const char *trans, clb_in n, clb_in k,              \
                             clb_in alpha, clb_in a, clb_in lda, clb_in beta, void *c, clb_in ldc) \
    {                                                                                              \
        FIND_HOST(.name = #function, .routine = CLB_SYRK, __VA_ARGS__);                            \
        if (IS_SMALL(by_address, n, n, k))                                                         \
            ((clb_fortran_syrk *)host.routine)(uplo, trans, n, k, alpha, a, lda, beta, c, ldc, 1,  \
                                               1);                                                 \
        else                                                                                       \
            clb_dispatch(&host, &(struct clb_call){.layout = CLUTIL_COL_MAJOR,                     \
                                                   .uplo = (unsigned char)*uplo,                   \
                                                   .trans_a = (unsigned char)*trans,               \
                                                   .alpha = alpha,                                 \
                                                   .beta = beta,                                   \
                                                   SYRK_OPERANDS(by_address)});                    \
    }

/* C passes a real scalar by value and a complex one by address. */
#define ADDRESS_OF(scalar) _Generic(scalar, clb_in : (scalar), default : &(scalar))

#define C_GEMM(function, scalar, ...)                                                              \
    CLUTIL_API void function(int layout, int trans_a, int trans_b, clb_word m, clb_word n,         \
                             clb_word k, scalar alpha, clb_in a, clb_word lda, clb_in b,           \
                             clb_word ldb, scalar beta, void *c, clb_word ldc)                     \
    {                                                                                              \
        FIND_HOST(.name = #function, .routine = CLB_GEMM, __VA_ARGS__);                            \
        if (IS_SMALL(by_value, m, n, k))                                                           \
            ((__typeof__(function) *)host.routine)(layout, trans_a, trans_b, m, n, k, alpha, a,    \
                                                   lda, b, ldb, beta, c, ldc);                     \
        else                                                                                       \
            clb_dispatch(&host, &(struct clb_call){.layout = layout,                               \
                                                   .trans_a = trans_a,                             \
                                                   .trans_b = trans_b,                             \
                                                   .alpha = ADDRESS_OF(alpha),                     \
                                                   .beta = ADDRESS_OF(beta),                       \
                                                   GEMM_OPERANDS(by_value)});                      \
    }

#define C_SYRK(function, scalar, ...)                                                              \
    CLUTIL_API void function(int layout, int uplo, int trans, clb_word n, clb_word k,              \
                             scalar alpha, clb_in a, clb_word lda, scalar beta, void *c,           \
                             clb_word ldc)                                                         \
    {                                                                                              \
        FIND_HOST(.name = #function, .routine = CLB_SYRK, __VA_ARGS__);                            \
        if (IS_SMALL(by_value, n, n, k))                                                           \
            ((__typeof__(function) *)host.routine)(layout, uplo, trans, n, k, alpha, a, lda, beta, \
                                                   c, ldc);                                        \
        else                                                                                       \
            clb_dispatch(&host, &(struct clb_call){.layout = layout,                               \
                                                   .uplo = uplo,                                   \
                                                   .trans_a = trans,                               \
                                                   .alpha = ADDRESS_OF(alpha),                     \
                                                   .beta = ADDRESS_OF(beta),                       \
                                                   SYRK_OPERANDS(by_value)});                      \
    }

#define SCHEME(prefix, suffix) .wide = sizeof #suffix > 1, .standard = sizeof(#prefix #suffix) == 1

/* One routine in both languages: ROUTINE(scipy_, 64_, s, S, gemm, GEMM, ...) defines
 * scipy_sgemm_64_ and scipy_cblas_sgemm64_. */
#define ROUTINE(prefix, suffix, x, X, routine, ROUTINE_, element, scalar)                          \
    FORTRAN_##ROUTINE_(prefix##x##routine##_##suffix, .language = CLB_FORTRAN, .type = (element),  \
                       .gemm_name = #prefix #x "gemm_" #suffix, .label = #X #ROUTINE_ " ",         \
                       .xerbla_name = #prefix "xerbla_" #suffix, SCHEME(prefix, suffix))           \
        C_##ROUTINE_(prefix##cblas_##x##routine##suffix, scalar, .language = CLB_C,                \
                     .type = (element), .gemm_name = #prefix "cblas_" #x "gemm" #suffix,           \
                     .label = "cblas_" #x #routine, .xerbla_name = #prefix "cblas_xerbla" #suffix, \
                     SCHEME(prefix, suffix))

#define ALL_ROUTINES(prefix, suffix)                                                               \
    ROUTINE(prefix, suffix, s, S, gemm, GEMM, CLUTIL_FLOAT, float)                                 \
    ROUTINE(prefix, suffix, d, D, gemm, GEMM, CLUTIL_DOUBLE, double)                               \
    ROUTINE(prefix, suffix, c, C, gemm, GEMM, CLUTIL_COMPLEX_FLOAT, clb_in)                        \
    ROUTINE(prefix, suffix, z, Z, gemm, GEMM, CLUTIL_COMPLEX_DOUBLE, clb_in)                       \
    ROUTINE(prefix, suffix, s, S, syrk, SYRK, CLUTIL_FLOAT, float)                                 \
    ROUTINE(prefix, suffix, d, D, syrk, SYRK, CLUTIL_DOUBLE, double)

ALL_ROUTINES(, )       /* the system's BLAS */
ALL_ROUTINES(scipy_, ) /* SciPy's wheels */
#if INTPTR_MAX == INT64_MAX
ALL_ROUTINES(, 64_)       /* the wheels of NumPy 1 */
ALL_ROUTINES(scipy_, 64_) /* the wheels of NumPy 2 */
#endif

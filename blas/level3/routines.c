/* The public routines. Each gathers its parameters into a clutil_level3_problem. */
#include "level3/buffers.h"
#include "level3/solve.h"

static clutil_status on_host(clutil_context *context, const struct clb_arguments *arguments,
                             const clutil_gemm_options *options)
{
    if (!context)
        return clutil_refuse_null("context");
    struct clb_problem problem;
    const clutil_status status = clb_problem_read(&problem, arguments);
    return status ? status
                  : clb_call_run(context, &problem, options, clb_solve, arguments->function);
}

clutil_status clutil_level3(clutil_context *context, const clutil_level3_problem *problem,
                            const clutil_gemm_options *options)
{
    if (!problem)
        return clutil_fail(CLUTIL_ERROR_ARGUMENT, "%s: problem is NULL", __func__);
    struct clb_arguments arguments = {__func__, .is_struct = true};
    if (clutil_read_options(&arguments.given, sizeof *problem, problem, "clutil_level3_problem"))
        return clutil_last_status();
    return on_host(context, &arguments, options);
}

clutil_status clutil_gemm(clutil_context *context, const clutil_gemm_problem *problem,
                          const clutil_gemm_options *options)
{
    if (!problem)
        return clutil_fail(CLUTIL_ERROR_ARGUMENT, "%s: problem is NULL", __func__);
    clutil_gemm_problem given;
    if (clutil_read_options(&given, sizeof given, problem, "clutil_gemm_problem"))
        return clutil_last_status();
    return on_host(context,
                   &(struct clb_arguments){__func__, clb_gemm_as_level3(&given), .is_struct = true},
                   options);
}

/* clang-format off */

/* A signature has its parameters, given the types of the scalars and of the matrices; the fields
 * that those fill; and the parameters that are a, b and c. */
#define GEMM_PARAMETERS(Alpha, Beta, In, Out)                                                      \
    clutil_transpose trans_a, clutil_transpose trans_b, size_t m, size_t n, size_t k, Alpha alpha, \
    In a, size_t lda, In b, size_t ldb, Beta beta, Out c, size_t ldc
#define GEMM_FIELDS                                                                                \
    .trans_a = trans_a, .trans_b = trans_b, .m = m, .n = n, .k = k, .beta = ADDRESS(beta),         \
    .ldb = ldb, .ldc = ldc
#define GEMM_MATRICES .a = a, .b = b, .c = c

#define SYMM_PARAMETERS(Alpha, Beta, In, Out)                                                      \
    clutil_side side, clutil_triangle triangle, size_t m, size_t n, Alpha alpha, In a, size_t lda, \
    In b, size_t ldb, Beta beta, Out c, size_t ldc
#define SYMM_FIELDS                                                                                \
    .side = side, .triangle = triangle, .m = m, .n = n, .beta = ADDRESS(beta), .ldb = ldb,         \
    .ldc = ldc
#define SYMM_MATRICES GEMM_MATRICES

#define SYRK_PARAMETERS(Alpha, Beta, In, Out)                                                      \
    clutil_triangle triangle, clutil_transpose trans, size_t n, size_t k, Alpha alpha, In a,       \
    size_t lda, Beta beta, Out c, size_t ldc
#define SYRK_FIELDS                                                                                \
    .triangle = triangle, .trans_a = trans, .n = n, .k = k, .beta = ADDRESS(beta), .ldc = ldc
#define SYRK_MATRICES .a = a, .c = c

#define SYR2K_PARAMETERS(Alpha, Beta, In, Out)                                                     \
    clutil_triangle triangle, clutil_transpose trans, size_t n, size_t k, Alpha alpha, In a,       \
    size_t lda, In b, size_t ldb, Beta beta, Out c, size_t ldc
#define SYR2K_FIELDS SYRK_FIELDS, .ldb = ldb
#define SYR2K_MATRICES GEMM_MATRICES

#define TRMM_PARAMETERS(Alpha, Beta, In, Out)                                                      \
    clutil_side side, clutil_triangle triangle, clutil_transpose trans, clutil_diagonal diagonal,  \
    size_t m, size_t n, Alpha alpha, In a, size_t lda, Out b, size_t ldb
#define TRMM_FIELDS                                                                                \
    .side = side, .triangle = triangle, .trans_a = trans, .diagonal = diagonal, .m = m, .n = n,    \
    .ldc = ldb
#define TRMM_MATRICES .a = a, .c = b

#define ADDRESS(scalar) _Generic((scalar), const void *: (scalar), default: &(scalar))

#define FIELDS(ROUTINE, SIGNATURE, TYPE)                                                           \
    .routine = CLUTIL_LEVEL3_##ROUTINE, .type = CLUTIL_##TYPE, .layout = layout,                   \
    .alpha = ADDRESS(alpha), .lda = lda, SIGNATURE##_FIELDS

/* NOLINTBEGIN(bugprone-macro-parentheses,readability-non-const-parameter): some are types */
#define DEFINE(name, ROUTINE, SIGNATURE, TYPE, Element, Alpha, Beta)                               \
    clutil_status clutil_##name(clutil_context *context, clutil_layout layout,                     \
                                SIGNATURE##_PARAMETERS(Alpha, Beta, const Element *, Element *))   \
    {                                                                                              \
        const struct clb_arguments arguments = {                                                   \
            __func__, .given = {FIELDS(ROUTINE, SIGNATURE, TYPE), SIGNATURE##_MATRICES}};          \
        return on_host(context, &arguments, NULL);                                                 \
    }                                                                                              \
    clutil_status clutil_enqueue_##name(clutil_queue *queue, clutil_layout layout,                 \
                          SIGNATURE##_PARAMETERS(Alpha, Beta, clutil_buffer *, clutil_buffer *))   \
    {                                                                                              \
        const struct clb_arguments arguments = {                                                   \
            __func__, {FIELDS(ROUTINE, SIGNATURE, TYPE)}, .queue = queue, SIGNATURE##_MATRICES};   \
        return clb_enqueue(&arguments);                                                            \
    }

#define DEFINE_FOUR_TYPES(name, ROUTINE, SIGNATURE)                                                \
    DEFINE(s##name, ROUTINE, SIGNATURE, FLOAT, float, float, float)                                \
    DEFINE(d##name, ROUTINE, SIGNATURE, DOUBLE, double, double, double)                            \
    DEFINE(c##name, ROUTINE, SIGNATURE, COMPLEX_FLOAT, void, const void *, const void *)           \
    DEFINE(z##name, ROUTINE, SIGNATURE, COMPLEX_DOUBLE, void, const void *, const void *)

DEFINE_FOUR_TYPES(gemm, GEMM, GEMM)
DEFINE_FOUR_TYPES(symm, SYMM, SYMM)
DEFINE_FOUR_TYPES(syrk, SYRK, SYRK)
DEFINE_FOUR_TYPES(syr2k, SYR2K, SYR2K)
DEFINE_FOUR_TYPES(trmm, TRMM, TRMM)
DEFINE_FOUR_TYPES(trsm, TRSM, TRMM)
DEFINE(chemm, HEMM, SYMM, COMPLEX_FLOAT, void, const void *, const void *)
DEFINE(zhemm, HEMM, SYMM, COMPLEX_DOUBLE, void, const void *, const void *)
DEFINE(cherk, HERK, SYRK, COMPLEX_FLOAT, void, float, float)
DEFINE(zherk, HERK, SYRK, COMPLEX_DOUBLE, void, double, double)
DEFINE(cher2k, HER2K, SYR2K, COMPLEX_FLOAT, void, const void *, float)
DEFINE(zher2k, HER2K, SYR2K, COMPLEX_DOUBLE, void, const void *, double)
/* NOLINTEND(bugprone-macro-parentheses,readability-non-const-parameter) */

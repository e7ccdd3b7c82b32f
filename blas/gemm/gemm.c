/* The public multiplies. Each gathers its arguments into one clutil_gemm_problem. */
#include "gemm/enqueue.h"
#include "gemm/solve.h"

/* From the parameters that all the gemm functions share. */
#define PROBLEM(type, alpha, beta, a, b, c)                                                        \
    ((clutil_gemm_problem){sizeof(clutil_gemm_problem), type, layout, trans_a, trans_b, m, n, k,   \
                           alpha, beta, a, b, c, lda, ldb, ldc, CLB_WHOLE})

/* A matrix that the multiply does not use may be anywhere. */
static clutil_status check_addresses(const struct clb_problem *problem, clutil_layout layout,
                                     const char *function)
{
    if (clb_problem_changes_nothing(problem))
        return CLUTIL_OK;
    if (!problem->c.data)
        return clutil_fail(CLUTIL_ERROR_ARGUMENT, "%s: c is NULL", function);
    for (enum clb_side side = CLB_SIDE_A; side <= CLB_SIDE_B && !clb_problem_only_scales(problem);
         side++) {
        const char *const data = problem->operands[side].matrix.data;
        const char name = clb_side_name(side, layout);
        if (!data)
            return clutil_fail(CLUTIL_ERROR_ARGUMENT, "%s: %c is NULL", function, name);
        if (clb_problem_overlaps(problem, side, (uintptr_t)data, (uintptr_t)problem->c.data))
            return clutil_fail(CLUTIL_ERROR_ARGUMENT, "%s: c overlaps %c", function, name);
    }
    return CLUTIL_OK;
}

static clutil_status gemm(clutil_context *context, const clutil_gemm_problem *given,
                          const clutil_gemm_options *options, const char *function)
{
    if (!context)
        return clutil_refuse_null("context");
    struct clb_problem problem;
    if (clb_problem_read(&problem, given, &(struct clb_names){function, "trans_a", "m"}) ||
        check_addresses(&problem, given->layout, function))
        return CLUTIL_ERROR_ARGUMENT;
    return clb_solve(context, &problem, options, function);
}

clutil_status clutil_gemm(clutil_context *context, const clutil_gemm_problem *problem,
                          const clutil_gemm_options *options)
{
    if (!problem)
        return clutil_fail(CLUTIL_ERROR_ARGUMENT, "%s: problem is NULL", __func__);
    clutil_gemm_problem given;
    const clutil_status status =
        clutil_read_options(&given, sizeof given, problem, "clutil_gemm_problem");
    return status ? status : gemm(context, &given, options, __func__);
}

clutil_status clutil_sgemm(clutil_context *context, clutil_layout layout, clutil_transpose trans_a,
                           clutil_transpose trans_b, size_t m, size_t n, size_t k, float alpha,
                           const float *a, size_t lda, const float *b, size_t ldb, float beta,
                           float *c, size_t ldc)
{
    return gemm(context, &PROBLEM(CLUTIL_FLOAT, &alpha, &beta, a, b, c), NULL, __func__);
}

clutil_status clutil_dgemm(clutil_context *context, clutil_layout layout, clutil_transpose trans_a,
                           clutil_transpose trans_b, size_t m, size_t n, size_t k, double alpha,
                           const double *a, size_t lda, const double *b, size_t ldb, double beta,
                           double *c, size_t ldc)
{
    return gemm(context, &PROBLEM(CLUTIL_DOUBLE, &alpha, &beta, a, b, c), NULL, __func__);
}

clutil_status clutil_cgemm(clutil_context *context, clutil_layout layout, clutil_transpose trans_a,
                           clutil_transpose trans_b, size_t m, size_t n, size_t k,
                           const void *alpha, const void *a, size_t lda, const void *b, size_t ldb,
                           const void *beta, void *c, size_t ldc)
{
    return gemm(context, &PROBLEM(CLUTIL_COMPLEX_FLOAT, alpha, beta, a, b, c), NULL, __func__);
}

clutil_status clutil_zgemm(clutil_context *context, clutil_layout layout, clutil_transpose trans_a,
                           clutil_transpose trans_b, size_t m, size_t n, size_t k,
                           const void *alpha, const void *a, size_t lda, const void *b, size_t ldb,
                           const void *beta, void *c, size_t ldc)
{
    return gemm(context, &PROBLEM(CLUTIL_COMPLEX_DOUBLE, alpha, beta, a, b, c), NULL, __func__);
}

clutil_status clutil_enqueue_sgemm(clutil_queue *queue, clutil_layout layout,
                                   clutil_transpose trans_a, clutil_transpose trans_b, size_t m,
                                   size_t n, size_t k, float alpha, clutil_buffer *a, size_t lda,
                                   clutil_buffer *b, size_t ldb, float beta, clutil_buffer *c,
                                   size_t ldc)
{
    return clb_enqueue(queue, &PROBLEM(CLUTIL_FLOAT, &alpha, &beta, NULL, NULL, NULL), a, b, c,
                       __func__);
}

clutil_status clutil_enqueue_dgemm(clutil_queue *queue, clutil_layout layout,
                                   clutil_transpose trans_a, clutil_transpose trans_b, size_t m,
                                   size_t n, size_t k, double alpha, clutil_buffer *a, size_t lda,
                                   clutil_buffer *b, size_t ldb, double beta, clutil_buffer *c,
                                   size_t ldc)
{
    return clb_enqueue(queue, &PROBLEM(CLUTIL_DOUBLE, &alpha, &beta, NULL, NULL, NULL), a, b, c,
                       __func__);
}

clutil_status clutil_enqueue_cgemm(clutil_queue *queue, clutil_layout layout,
                                   clutil_transpose trans_a, clutil_transpose trans_b, size_t m,
                                   size_t n, size_t k, const void *alpha, clutil_buffer *a,
                                   size_t lda, clutil_buffer *b, size_t ldb, const void *beta,
                                   clutil_buffer *c, size_t ldc)
{
    return clb_enqueue(queue, &PROBLEM(CLUTIL_COMPLEX_FLOAT, alpha, beta, NULL, NULL, NULL), a, b,
                       c, __func__);
}

clutil_status clutil_enqueue_zgemm(clutil_queue *queue, clutil_layout layout,
                                   clutil_transpose trans_a, clutil_transpose trans_b, size_t m,
                                   size_t n, size_t k, const void *alpha, clutil_buffer *a,
                                   size_t lda, clutil_buffer *b, size_t ldb, const void *beta,
                                   clutil_buffer *c, size_t ldc)
{
    return clb_enqueue(queue, &PROBLEM(CLUTIL_COMPLEX_DOUBLE, alpha, beta, NULL, NULL, NULL), a, b,
                       c, __func__);
}

static clutil_status syrk(clutil_context *context, clutil_type type, clutil_layout layout,
                          clutil_triangle triangle, clutil_transpose trans_a, size_t n, size_t k,
                          const void *alpha, const void *a, size_t lda, const void *beta, void *c,
                          size_t ldc, const char *function)
{
    if (!context)
        return clutil_refuse_null("context");
    if (triangle == CLB_WHOLE)
        return clutil_fail(CLUTIL_ERROR_ARGUMENT,
                           "%s: triangle is 0, not CLUTIL_UPPER or CLUTIL_LOWER", function);
    const clutil_transpose trans_b = trans_a == CLUTIL_NO_TRANS ? CLUTIL_TRANS : CLUTIL_NO_TRANS;
    const size_t m = n, ldb = lda;
    clutil_gemm_problem given = PROBLEM(type, alpha, beta, a, a, c);
    given.triangle = triangle;
    struct clb_problem problem;
    if (clb_problem_read(&problem, &given, &(struct clb_names){function, "trans", "n"}) ||
        check_addresses(&problem, CLUTIL_COL_MAJOR, function))
        return CLUTIL_ERROR_ARGUMENT;
    return clb_solve(context, &problem, NULL, function);
}

clutil_status clutil_ssyrk(clutil_context *context, clutil_layout layout, clutil_triangle triangle,
                           clutil_transpose trans, size_t n, size_t k, float alpha, const float *a,
                           size_t lda, float beta, float *c, size_t ldc)
{
    return syrk(context, CLUTIL_FLOAT, layout, triangle, trans, n, k, &alpha, a, lda, &beta, c, ldc,
                __func__);
}

clutil_status clutil_dsyrk(clutil_context *context, clutil_layout layout, clutil_triangle triangle,
                           clutil_transpose trans, size_t n, size_t k, double alpha,
                           const double *a, size_t lda, double beta, double *c, size_t ldc)
{
    return syrk(context, CLUTIL_DOUBLE, layout, triangle, trans, n, k, &alpha, a, lda, &beta, c,
                ldc, __func__);
}

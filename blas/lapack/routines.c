/* The public routines. Each gathers its parameters into a clutil_lapack_problem. */
#include "gemm/arguments.h"
#include "lapack/drivers.h"
#include "lapack/steps.h"
#include "matrix/callback.h"

#include <math.h>

static clutil_status on_host(clutil_context *context, const clutil_lapack_problem *given,
                             const clutil_gemm_options *options, const char *function)
{
    if (!context)
        return clutil_refuse_null("context");
    struct clb_lapack problem;
    if (clb_lapack_read(&problem, given, function, NULL))
        return clutil_last_status();

    CLB_NO_CANCELLATION;
    CLB_CLEANUP(clb_call_destroy) struct clb_call call;
    if (clb_call_init(&call, context, options, false, function))
        return clutil_last_status();
    size_t info = 0;
    clutil_status status = clb_run_lapack(&call, context, &problem, &info);
    if (call.options.largest)
        *call.options.largest = INFINITY;
    const bool definite =
        problem.routine == CLUTIL_LAPACK_POTRF || problem.routine == CLUTIL_LAPACK_POSV;
    if (given->info)
        *given->info = info;
    else if (!status && info)
        status = clutil_fail(CLUTIL_ERROR_ARGUMENT, "a is %s, as element %zu of the diagonal shows",
                             definite ? "not positive definite" : "singular", info);
    return clb_call_conclude(&call, status, function);
}

clutil_status clutil_lapack(clutil_context *context, const clutil_lapack_problem *problem,
                            const clutil_gemm_options *options)
{
    if (!problem)
        return clutil_fail(CLUTIL_ERROR_ARGUMENT, "%s: problem is NULL", __func__);
    clutil_lapack_problem given;
    if (clutil_read_options(&given, sizeof given, problem, "clutil_lapack_problem"))
        return clutil_last_status();
    return on_host(context, &given, options, __func__);
}

/* ---- In a buffer ----------------------------------------------------------------------------- */

/* In a copy, since a factorisation spoils the other triangle. */
static clutil_status run_potrf(clutil_queue *queue, clutil_buffer *const *buffers, const void *data)
{
    const struct clb_lapack *const problem = data;
    struct clb_view a = problem->a;
    a.stored.buffer = *buffers;
    if (clb_check_places(&(struct clb_problem){.m = 1, .n = 1, .c = a.stored}, queue))
        return clutil_last_status();
    struct clb_worker worker = {&clb_on_device, problem->type, problem->precision, .queue = queue};
    struct clb_panel panel = {.a = clb_dense_like(&a.stored, NULL)};
    CLB_DO(&worker, allocate, &panel.a);
    CLB_DO(&worker, rewrite, &panel.a, &(struct clb_rewrite){CLB_COPY, .from = a});
    clb_factor_panel(&worker, CLB_CHOLESKY, &panel, NULL);
    CLB_DO(&worker, rewrite, &a.stored,
           &(struct clb_rewrite){a.transposed ? CLB_COPY_UPPER : CLB_COPY_LOWER,
                                 .from = {panel.a, a.transposed, a.conjugated}});
    clb_release(&panel.a.buffer, 1);
    return worker.status;
}

static bool has_precision(const clutil_device *device, const void *data)
{
    const struct clb_lapack *const problem = data;
    return clutil_device_describe(device)->has_double || !clb_is_double(problem->precision);
}

static clutil_status enqueue_potrf(clutil_queue *queue, const clutil_lapack_problem *given,
                                   clutil_buffer *buffer, const char *function)
{
    CLB_NO_CANCELLATION;
    if (!queue || !buffer)
        return clutil_refuse_null(queue ? "buffer" : "queue");
    struct clb_lapack problem;
    if (clb_lapack_read(&problem, given, function, buffer))
        return clutil_last_status();
    const double n = (double)given->n;
    const clutil_access access = clb_matrix_access(&problem.a.stored, CLUTIL_ACCESS_READ_WRITE);
    const clutil_task_options options = {sizeof options, n * n * n / 3, .can_run = has_precision};
    if (n > 0 &&
        clutil_task(queue, "potrf", &access, 1, run_potrf, &problem, sizeof problem, &options))
        return clutil_fail(clutil_last_status(), "%s: %s", function, clutil_last_error());
    return clutil_succeed();
}

/* NOLINTBEGIN(bugprone-macro-parentheses,readability-non-const-parameter): E is a type */
/* clang-format off */

/* Each routine has its parameters, given the element's type, and the fields that those fill. */
#define A .a = (void *)a, .lda = lda
#define B .b = b, .ldb = ldb
#define RHS .nrhs = nrhs, B

#define GETRF_PARAMETERS(E) size_t m, size_t n, E *a, size_t lda, int *pivots, size_t *info
#define GETRF_FIELDS .m = m, .pivots = pivots, .info = info
#define GETRS_PARAMETERS(E) clutil_transpose trans, size_t n, size_t nrhs, const E *a, size_t lda, \
    const int *pivots, E *b, size_t ldb
#define GETRS_FIELDS .trans = trans, .pivots = (int *)pivots, RHS
#define GESV_PARAMETERS(E) size_t n, size_t nrhs, E *a, size_t lda, int *pivots, E *b, size_t ldb, \
    size_t *info
#define GESV_FIELDS .pivots = pivots, RHS, .info = info
#define GETRI_PARAMETERS(E) size_t n, E *a, size_t lda, const int *pivots, size_t *info
#define GETRI_FIELDS .pivots = (int *)pivots, .info = info

#define POTRF_PARAMETERS(E) clutil_triangle triangle, size_t n, E *a, size_t lda, size_t *info
#define POTRF_FIELDS .triangle = triangle, .info = info
#define POTRS_PARAMETERS(E) clutil_triangle triangle, size_t n, size_t nrhs, const E *a,           \
    size_t lda, E *b, size_t ldb
#define POTRS_FIELDS .triangle = triangle, RHS
#define POSV_PARAMETERS(E) clutil_triangle triangle, size_t n, size_t nrhs, E *a, size_t lda,      \
    E *b, size_t ldb, size_t *info
#define POSV_FIELDS POTRF_FIELDS, RHS
#define POTRI_PARAMETERS POTRF_PARAMETERS
#define POTRI_FIELDS POTRF_FIELDS
#define TRTRS_PARAMETERS(E) clutil_triangle triangle, clutil_transpose trans,                      \
    clutil_diagonal diagonal, size_t n, size_t nrhs, const E *a, size_t lda, E *b, size_t ldb,     \
    size_t *info
#define TRTRS_FIELDS POSV_FIELDS, .trans = trans, .diagonal = diagonal

#define GEQRF_PARAMETERS(E) size_t m, size_t n, E *a, size_t lda, E *tau
#define GEQRF_FIELDS .m = m, .tau = (void *)tau
#define ORGQR_PARAMETERS(E) size_t m, size_t n, size_t k, E *a, size_t lda, const E *tau
#define ORGQR_FIELDS GEQRF_FIELDS, .k = k
#define ORMQR_PARAMETERS(E) clutil_side side, clutil_transpose trans, size_t m, size_t n,          \
    size_t k, const E *a, size_t lda, const E *tau, E *b, size_t ldb
#define ORMQR_FIELDS ORGQR_FIELDS, .side = side, .trans = trans, B
#define GELS_PARAMETERS(E) clutil_transpose trans, size_t m, size_t n, size_t nrhs, E *a,          \
    size_t lda, E *b, size_t ldb, size_t *info
#define GELS_FIELDS .trans = trans, .m = m, RHS, .info = info

#define FIELDS(ROUTINE, TYPE)                                                                      \
    .routine = CLUTIL_LAPACK_##ROUTINE, .type = CLUTIL_##TYPE, .layout = layout, .n = n

#define DEFINE(name, ROUTINE, TYPE, E)                                                             \
    clutil_status clutil_##name(clutil_context *context, clutil_layout layout,                     \
                                ROUTINE##_PARAMETERS(E))                                           \
    {                                                                                              \
        const clutil_lapack_problem given = {FIELDS(ROUTINE, TYPE), A, ROUTINE##_FIELDS};          \
        return on_host(context, &given, NULL, __func__);                                           \
    }

#define DEFINE_ENQUEUE(name, ROUTINE, TYPE, E)                                                     \
    clutil_status clutil_enqueue_##name(clutil_queue *queue, clutil_layout layout,                 \
                              clutil_triangle triangle, size_t n, clutil_buffer *a, size_t lda)    \
    {                                                                                              \
        const clutil_lapack_problem given = {                                                      \
            FIELDS(ROUTINE, TYPE), .triangle = triangle, .lda = lda};                              \
        return enqueue_potrf(queue, &given, a, __func__);                                          \
    }

#define FOUR_TYPES(X, real_name, complex_name, ROUTINE)                                            \
    X(s##real_name, ROUTINE, FLOAT, float)                                                         \
    X(d##real_name, ROUTINE, DOUBLE, double)                                                       \
    X(c##complex_name, ROUTINE, COMPLEX_FLOAT, void)                                               \
    X(z##complex_name, ROUTINE, COMPLEX_DOUBLE, void)

FOUR_TYPES(DEFINE, getrf, getrf, GETRF)
FOUR_TYPES(DEFINE, getrs, getrs, GETRS)
FOUR_TYPES(DEFINE, gesv, gesv, GESV)
FOUR_TYPES(DEFINE, getri, getri, GETRI)
FOUR_TYPES(DEFINE, potrf, potrf, POTRF)
FOUR_TYPES(DEFINE, potrs, potrs, POTRS)
FOUR_TYPES(DEFINE, posv, posv, POSV)
FOUR_TYPES(DEFINE, potri, potri, POTRI)
FOUR_TYPES(DEFINE, trtrs, trtrs, TRTRS)
FOUR_TYPES(DEFINE, geqrf, geqrf, GEQRF)
FOUR_TYPES(DEFINE, orgqr, ungqr, ORGQR)
FOUR_TYPES(DEFINE, ormqr, unmqr, ORMQR)
FOUR_TYPES(DEFINE, gels, gels, GELS)
FOUR_TYPES(DEFINE_ENQUEUE, potrf, potrf, POTRF)
/* NOLINTEND(bugprone-macro-parentheses,readability-non-const-parameter) */

#include "lapack/drivers.h"

#include "lapack/sweep.h"
#include "lapack/views.h"
#include "matrix/callback.h"
#include "matrix/parallel.h"
#include "matrix/sizes.h"

#include <stdlib.h>

#define PLAIN CLUTIL_NO_TRANS
#define ADJOINT CLUTIL_CONJ_TRANS

/* Columns that one thread takes at a time. */
enum { STRIP = 64 };

struct driver {
    const struct clb_lapack *problem;
    struct clb_worker_set set;
    clutil_status status; /* after a failure, or once `info` is set, sweeps are left out */
    size_t info;
    void *allocated;
};

static struct clb_step solve(clutil_triangle triangle, clutil_transpose trans, bool unit)
{
    return (struct clb_step){CLB_SOLVE, trans, triangle, unit};
}

static struct clb_step swap(clutil_transpose trans)
{
    return (struct clb_step){CLB_SWAP, .trans = trans};
}

static struct clb_step reflect(clutil_transpose trans)
{
    return (struct clb_step){CLB_REFLECT, .trans = trans == PLAIN ? PLAIN : ADJOINT};
}

static void sweep(struct driver *driver, struct clb_sweep sweep)
{
    if (!driver->status && !driver->info && !driver->set.needs_copy &&
        clb_matrix_bytes(&sweep.target.stored) > 0)
        driver->status = clb_sweep(&driver->set, &sweep);
}

/* Applies up to three steps to B. */
#define ON_B(driver, ...)                                                                          \
    sweep(driver, (struct clb_sweep){(driver)->problem->b, .passes = {__VA_ARGS__}})

static void check_diagonal(struct driver *driver, enum clb_fault fault)
{
    const struct clb_factors *const factors = &driver->set.factors;
    if (driver->status == CLUTIL_OK)
        driver->info = clb_find_on_diagonal(factors->precision, &factors->a, factors->count, fault);
}

static void factor(struct driver *driver, enum clb_factorisation kind)
{
    driver->set.factorisation = kind;
    sweep(driver, (struct clb_sweep){driver->set.factors.a,
                                     {{clb_update_of(kind), CLB_BEFORE}},
                                     kind,
                                     .is_lower = kind == CLB_CHOLESKY});
}

static void copy_strip(size_t index, const void *user)
{
    const struct driver *const driver = user;
    const struct clb_matrix *const from = &driver->problem->a.stored;
    const size_t first = index * STRIP, end = clb_min(first + STRIP, from->rect.columns);
    const struct clb_matrix to = clb_columns(driver->set.factors.a.stored, first, end);
    clb_on_host.load(NULL, &to, &(struct clb_view){.stored = clb_columns(*from, first, end)});
}

/* From now on, the factors are in a copy of A. */
static void copy_a(struct driver *driver)
{
    struct clb_matrix *const copy = &driver->set.factors.a.stored;
    *copy = clb_dense_like(copy, NULL);
    driver->allocated = copy->data = malloc(clb_matrix_bytes(copy));
    if (!copy->data) {
        driver->status =
            clutil_fail(CLUTIL_ERROR_HOST_MEMORY, "no memory for a copy of the factors");
        return;
    }
    clb_in_parallel(driver->set.call->set.context, "copy", CLB_ALL_THREADS,
                    clb_divide_up(copy->rect.columns, STRIP), copy_strip, driver);
}

/* ---- LU -------------------------------------------------------------------------------------- */

static void factor_and_solve(struct driver *driver, struct clb_view b)
{
    const struct clb_worker_set *const set = &driver->set;
    factor(driver, CLB_LU);
    if (driver->status || set->needs_copy)
        return;
    const struct clb_view u =
        set->diagonal.data ? (struct clb_view){.stored = set->diagonal} : set->factors.a;
    driver->info =
        clb_find_on_diagonal(set->factors.precision, &u, set->factors.count, CLB_IS_ZERO);
    sweep(driver, (struct clb_sweep){b, .passes = {{clb_update_of(CLB_LU), CLB_ALL},
                                                   {solve(CLUTIL_UPPER, PLAIN, false), CLB_ALL}}});
}

/* If the factors do not fit the devices, or are lost with one, it starts again on a copy of A, for
 * the columns of B that are left. */
static void gesv_preserving_a(struct driver *driver)
{
    struct clb_worker_set *const set = &driver->set;
    const size_t n = set->factors.count, size = clb_element_size(set->factors.precision);
    set->diagonal =
        (struct clb_matrix){.data = malloc(n * size), .element_size = size, .rect = {0, 0, n, n}};
    if (!set->diagonal.data) {
        driver->status = clb_fail_memory();
        return;
    }
    factor_and_solve(driver, driver->problem->b);
    if (driver->status || !set->needs_copy)
        return;

    const size_t solved = clb_max(set->columns_done, n) - n;
    struct clb_rect rest = clb_shape_of(&driver->problem->b);
    rest.column = solved;
    rest.columns -= solved;
    clb_worker_set_clear(set);
    free(set->diagonal.data);
    set->diagonal.data = NULL;
    set->needs_copy = false;
    set->columns -= solved;
    set->columns_done = 0;
    copy_a(driver);
    factor_and_solve(driver, clb_subview(driver->problem->b, rest));
}

static void gesv(struct driver *driver)
{
    struct clb_factors *const factors = &driver->set.factors;
    if (driver->problem->preserves_a) {
        gesv_preserving_a(driver);
        return;
    }
    factor_and_solve(driver, driver->problem->b);
    if (driver->set.columns_done >= clb_shape_of(&factors->a).columns)
        clb_swap_stored(driver->set.call->set.context, factors, factors->count, CLB_ALL_THREADS);
}

static void getrs(struct driver *driver)
{
    const clutil_transpose trans = driver->problem->trans;
    const struct clb_step l = solve(CLUTIL_LOWER, trans, true),
                          u = solve(CLUTIL_UPPER, trans, false);
    if (trans == PLAIN)
        ON_B(driver, {swap(trans), CLB_ALL}, {l, CLB_ALL}, {u, CLB_ALL});
    else
        ON_B(driver, {u, CLB_ALL}, {l, CLB_ALL}, {swap(trans), CLB_ALL});
}

/* Solves X A = I, as LAPACK does. Every row of X needs all of the factors, hence the copy. */
static void getri(struct driver *driver)
{
    check_diagonal(driver, CLB_IS_ZERO);
    if (driver->info)
        return;
    copy_a(driver);
    struct clb_view x = driver->problem->a;
    x.transposed = !x.transposed;
    sweep(driver, (struct clb_sweep){x,
                                     {{solve(CLUTIL_UPPER, CLUTIL_TRANS, false), CLB_FROM},
                                      {solve(CLUTIL_LOWER, CLUTIL_TRANS, true), CLB_ALL},
                                      {swap(CLUTIL_TRANS), CLB_ALL}},
                                     .from_identity = true});
}

/* ---- Cholesky, and triangles ----------------------------------------------------------------- */

static void potrs(struct driver *driver)
{
    ON_B(driver, {solve(CLUTIL_LOWER, PLAIN, false), CLB_ALL},
         {solve(CLUTIL_LOWER, ADJOINT, false), CLB_ALL});
}

static void posv(struct driver *driver)
{
    factor(driver, CLB_CHOLESKY);
    check_diagonal(driver, CLB_NOT_POSITIVE);
    potrs(driver);
}

/* From its diagonal down, a column of the inverse needs only the columns of L from its own on. */
static void potri(struct driver *driver)
{
    check_diagonal(driver, CLB_IS_ZERO);
    sweep(driver, (struct clb_sweep){driver->problem->a,
                                     {{solve(CLUTIL_LOWER, PLAIN, false), CLB_FROM},
                                      {solve(CLUTIL_LOWER, ADJOINT, false), CLB_FROM}},
                                     .from_identity = true,
                                     .is_lower = true});
    if (!driver->status && !driver->info)
        clb_make_diagonal_real(driver->problem->precision, &driver->problem->a.stored);
}

static void trtrs(struct driver *driver)
{
    const struct clb_lapack *const problem = driver->problem;
    if (!problem->unit)
        check_diagonal(driver, CLB_IS_ZERO);
    ON_B(driver, {solve(problem->triangle, problem->trans, problem->unit), CLB_ALL});
}

/* ---- QR -------------------------------------------------------------------------------------- */

static void geqrf(struct driver *driver)
{
    factor(driver, CLB_QR);
}

/* A column of Q needs only the reflectors up to its own, so the last comes first. */
static void orgqr(struct driver *driver)
{
    sweep(driver, (struct clb_sweep){driver->problem->a,
                                     {{reflect(PLAIN), CLB_UP_TO}},
                                     .from_identity = true,
                                     .backward = true});
}

static void ormqr(struct driver *driver)
{
    if (driver->problem->count > 0)
        ON_B(driver, {reflect(driver->problem->trans), CLB_ALL});
}

/* A is not wide. As in LAPACK, a matrix of zeros gives X = 0. */
static void gels(struct driver *driver)
{
    const struct clb_lapack *const problem = driver->problem;
    const size_t m = clb_shape_of(&problem->a).rows;
    if (clb_is_zero(problem->precision, &problem->a.stored)) {
        clb_set_to_zero(&problem->b.stored);
        return;
    }
    driver->allocated = driver->set.factors.scalars.data =
        calloc(problem->count, problem->scalars.element_size);
    if (!driver->allocated)
        driver->status = clb_fail_memory();
    factor(driver, CLB_QR);
    check_diagonal(driver, CLB_IS_ZERO);
    if (problem->trans == PLAIN)
        ON_B(driver, {reflect(ADJOINT), CLB_ALL}, {solve(CLUTIL_UPPER, PLAIN, false), CLB_ALL});
    else
        sweep(driver, (struct clb_sweep){problem->b,
                                         {{solve(CLUTIL_UPPER, ADJOINT, false), CLB_ALL},
                                          {reflect(PLAIN), CLB_ALL}},
                                         .zero_rows = m - problem->count});
}

/* ---- Any of them ----------------------------------------------------------------------------- */

static clutil_status check_pivots(const int *pivots, size_t n)
{
    for (size_t i = 0; i < n; i++)
        if (pivots[i] < 1 || (size_t)pivots[i] > n)
            return clutil_fail(CLUTIL_ERROR_ARGUMENT,
                               "pivots[%zu] is %d, but must be from 1 to n, which is %zu", i,
                               pivots[i], n);
    return CLUTIL_OK;
}

static void end_driver(struct driver *driver)
{
    clb_worker_set_clear(&driver->set);
    free(driver->set.diagonal.data);
    free(driver->allocated);
}

clutil_status clb_run_lapack(struct clb_call *call, clutil_context *context,
                             const struct clb_lapack *problem, size_t *info)
{
    static void (*const drivers[])(struct driver *) = {
        [CLUTIL_LAPACK_GETRF] = gesv,  [CLUTIL_LAPACK_GETRS] = getrs, [CLUTIL_LAPACK_GESV] = gesv,
        [CLUTIL_LAPACK_GETRI] = getri, [CLUTIL_LAPACK_POTRF] = posv,  [CLUTIL_LAPACK_POTRS] = potrs,
        [CLUTIL_LAPACK_POSV] = posv,   [CLUTIL_LAPACK_POTRI] = potri, [CLUTIL_LAPACK_TRTRS] = trtrs,
        [CLUTIL_LAPACK_GEQRF] = geqrf, [CLUTIL_LAPACK_ORGQR] = orgqr, [CLUTIL_LAPACK_ORMQR] = ormqr,
        [CLUTIL_LAPACK_GELS] = gels,
    };
    const struct clb_rect a = clb_shape_of(&problem->a), b = clb_shape_of(&problem->b);
    const size_t widest = clb_max(a.columns, b.columns);
    /* The devices are chosen as for a product of about as much work. */
    const struct clb_problem like = {.precision = problem->precision,
                                     .m = a.rows,
                                     .n = problem->writes_a ? a.columns : b.columns,
                                     .k = clb_max(problem->count / 2, 1)};
    clutil_access accesses[3];
    if (clb_device_set_init(&call->set, context, &like, call->options.stats) ||
        clb_await_host(context, accesses, clb_lapack_accesses(problem, accesses)))
        return clutil_last_status();
    if (problem->routine == CLUTIL_LAPACK_GETRS || problem->routine == CLUTIL_LAPACK_GETRI)
        if (check_pivots((const void *)problem->scalars.data, problem->count))
            return CLUTIL_ERROR_ARGUMENT;
    if (a.rows == 0 || (a.columns == 0 && problem->routine != CLUTIL_LAPACK_GELS))
        return CLUTIL_OK;

    CLB_CLEANUP(end_driver)
    struct driver driver = {
        problem,
        .set = {call,
                problem->type,
                {problem->precision, problem->a, problem->count, problem->scalars, .width = 1},
                widest,
                .has_reflectors = problem->routine >= CLUTIL_LAPACK_GEQRF,
                .columns = (problem->writes_a ? a.columns : 0) + b.columns}};
    drivers[problem->routine](&driver);
    *info = driver.info;
    return driver.status;
}

/* A worker's operations on the host. Its leaves are single columns, so that the caller's gemm and
 * trsm do nearly all of the arithmetic. */
#include "lapack/host.h"

#include "lapack/views.h"
#include "matrix/sizes.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* ---- Moving ---------------------------------------------------------------------------------- */

static clutil_status swap_rows(const struct clb_worker *worker, const struct clb_matrix *a,
                               const struct clb_panel *panel, bool backward)
{
    (void)worker;
    clb_swap_rows(&(struct clb_view){.stored = *a},
                  (const void *)clb_address(&panel->scalars, 0, 0), panel->first,
                  panel->first + panel->scalars.rect.columns, backward);
    return CLUTIL_OK;
}

static clutil_status rewrite(const struct clb_worker *worker, const struct clb_matrix *to,
                             const struct clb_rewrite *how)
{
    const enum clb_precision precision = worker->precision;
    const enum clb_rewrite_kind kind = how->kind;
    for (size_t j = 0; j < to->rect.columns; j++) {
        const double complex tau = how->tau.data ? clb_get(precision, &how->tau, 0, j) : 0;
        const size_t end = kind == CLB_COPY_UPPER || kind == CLB_INVERSE_TAU
                               ? clb_min(j + 1, to->rect.rows)
                               : to->rect.rows;
        for (size_t i = kind == CLB_COPY_LOWER || kind == CLB_INVERSE_TAU ? j : 0; i < end; i++)
            clb_set(precision, to, i, j,
                    kind == CLB_IDENTITY      ? i == j + how->shift
                    : kind == CLB_INVERSE_TAU ? 1 / (tau != 0 ? tau : 1)
                    : kind != CLB_REFLECTORS || (i > j && tau != 0)
                        ? clb_element(precision, &how->from, i, j)
                        : i == j && tau != 0);
    }
    return CLUTIL_OK;
}

static clutil_status load(const struct clb_worker *worker, const struct clb_matrix *to,
                          const struct clb_view *from)
{
    if (from->transposed || from->conjugated)
        return rewrite(worker, to, &(struct clb_rewrite){CLB_COPY, .from = *from});
    for (size_t j = 0; j < to->rect.columns; j++)
        memcpy(clb_address(to, 0, j), clb_address(&from->stored, 0, j),
               to->rect.rows * to->element_size);
    return CLUTIL_OK;
}

static clutil_status allocate(const struct clb_worker *worker, struct clb_matrix *matrix)
{
    (void)worker;
    matrix->data = calloc(matrix->ld * matrix->rect.columns, matrix->element_size);
    return matrix->data ? CLUTIL_OK : clb_fail_memory();
}

void clb_store(const struct clb_worker *worker, const struct clb_view *to, struct clb_matrix from,
               bool is_lower)
{
    const enum clb_rewrite_kind kind = !is_lower        ? CLB_COPY
                                       : to->transposed ? CLB_COPY_UPPER
                                                        : CLB_COPY_LOWER;
    rewrite(worker, &to->stored,
            &(struct clb_rewrite){kind, .from = {from, to->transposed, to->conjugated}});
}

/* ---- Arithmetic ------------------------------------------------------------------------------ */

static clutil_status level3(const struct clb_worker *worker, const struct clb_problem *problem)
{
    return clb_call_fallback(worker->call, problem);
}

/* Returns the pivot's row. As on a device, NaN is the largest. */
static size_t eliminate(enum clb_precision precision, const struct clb_matrix *x)
{
    size_t best = 0;
    double largest = -1;
    for (size_t i = 0; i < x->rect.rows && !isnan(largest); i++) {
        const double complex value = clb_get(precision, x, i, 0);
        const double magnitude = fabs(creal(value)) + fabs(cimag(value));
        if (!(magnitude <= largest)) {
            best = i;
            largest = magnitude;
        }
    }
    const double complex pivot = clb_get(precision, x, best, 0);
    for (size_t i = 0; i < x->rect.rows && pivot != 0; i++)
        if (i != best)
            clb_set(precision, x, i, 0, clb_get(precision, x, i, 0) / pivot);
    return best;
}

/* Returns tau. */
static double complex make_reflector(enum clb_precision precision, const struct clb_matrix *x)
{
    const double complex alpha = clb_get(precision, x, 0, 0);
    double norm = 0;
    for (size_t i = 1; i < x->rect.rows; i++)
        norm = hypot(norm, cabs(clb_get(precision, x, i, 0)));
    if (norm == 0 && cimag(alpha) == 0)
        return 0;
    const double beta = -copysign(hypot(norm, cabs(alpha)), creal(alpha));
    const double complex tau = 1 - alpha / beta;
    clb_set(precision, x, 0, 0, beta);
    for (size_t i = 1; i < x->rect.rows; i++)
        clb_set(precision, x, i, 0, clb_get(precision, x, i, 0) / beta / -tau);
    return tau;
}

static clutil_status factor_leaf(const struct clb_worker *worker, enum clb_factorisation kind,
                                 const struct clb_panel *leaf, struct clb_scratch *scratch)
{
    (void)scratch;
    const enum clb_precision precision = worker->precision;
    const struct clb_matrix x = clb_rows(leaf->a, leaf->first, leaf->a.rect.rows);
    if (kind == CLB_LU) {
        const int pivot = (int)(leaf->first + eliminate(precision, &x) + 1);
        memcpy(clb_address(&leaf->scalars, 0, 0), &pivot, sizeof pivot);
    } else if (kind == CLB_QR) {
        clb_set(precision, &leaf->scalars, 0, 0, make_reflector(precision, &x));
    } else {
        const double pivot = creal(clb_get(precision, &x, 0, 0));
        clb_set(precision, &x, 0, 0, pivot > 0 ? sqrt(pivot) : pivot);
    }
    return CLUTIL_OK;
}

static size_t leaf_width(const struct clb_worker *worker, enum clb_factorisation kind)
{
    (void)worker, (void)kind;
    return 1;
}

const struct clb_worker_functions clb_on_host = {allocate,  load,        rewrite,   level3,
                                                 swap_rows, factor_leaf, leaf_width};

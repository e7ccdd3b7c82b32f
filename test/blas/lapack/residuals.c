/* The ratios of LAPACK's testers. Each function names the one that it follows. */
#include "cases.h"

#include <math.h>

#define THRESHOLD 30

#define PLAIN CLUTIL_NO_TRANS

static void assert_small(const struct lapack_data *data, const char *what, double error,
                         double scale)
{
    const struct lapack_case *const wanted = &data->wanted;
    const double ratio = error == 0 ? 0 : error / scale / (epsilon_of(wanted->type) / 2);
    ck_assert_msg(ratio < THRESHOLD,
                  "%s has a ratio of %g: routine %d in %s, form %zu, order %zu, condition %g, 2^%d",
                  what, ratio, wanted->routine, clutil_type_name(wanted->type), wanted->form,
                  wanted->order, wanted->condition, wanted->exponent);
}

static dense unscaled(const struct lapack_data *data, dense a)
{
    EACH_ELEMENT (i, j, a)
        AT(a, i, j) *= ldexp(1, -data->wanted.exponent);
    return a;
}

static size_t shorter_side(dense a)
{
    return a.rows < a.columns ? a.rows : a.columns;
}

static dense upper_factor(dense a)
{
    return triangle_of(corner(a, shorter_side(a), a.columns), CLUTIL_UPPER, CLUTIL_NON_UNIT);
}

/* get01. Partial pivoting also bounds L, by the root of 2 where a size is |re| + |im|. */
static void judge_lu(const struct lapack_data *data)
{
    const dense a = corner(data->a, data->a.rows, data->a.columns), factors = lapack_a(data);
    const dense l =
        triangle_of(corner(factors, a.rows, shorter_side(a)), CLUTIL_LOWER, CLUTIL_UNIT);
    for (size_t i = 0; i < l.columns; i++) {
        const size_t other = (size_t)data->problem.pivots[i] - 1;
        if (other < i || other >= a.rows)
            ck_abort_msg("pivots[%zu] is %d", i, data->problem.pivots[i]);
        for (size_t j = 0; j < a.columns; j++) {
            const double complex kept = AT(a, i, j);
            AT(a, i, j) = AT(a, other, j);
            AT(a, other, j) = kept;
        }
    }
    EACH_ELEMENT (i, j, l)
        if (cabs(AT(l, i, j)) > (is_complex(data->problem.type) ? 1.4143 : 1))
            ck_abort_msg("row %zu has a larger element than the pivot of column %zu", i, j);
    assert_small(data, "L U - P A", distance(product(l, upper_factor(factors)), a),
                 (double)a.columns * norm(a));
}

/* pot01 */
static void judge_cholesky(const struct lapack_data *data)
{
    const clutil_triangle triangle = data->problem.triangle;
    const dense factor = triangle_of(lapack_a(data), triangle, CLUTIL_NON_UNIT);
    const dense l = triangle == CLUTIL_LOWER ? factor : adjoint(factor);
    for (size_t i = 0; i < l.rows; i++)
        if (!(creal(AT(l, i, i)) > 0) || cimag(AT(l, i, i)) != 0)
            ck_abort_msg("element %zu of the diagonal is not positive", i);
    assert_small(data, "L L' - A", distance(product(l, adjoint(l)), data->a),
                 (double)l.rows * norm(data->a));
}

/* get02, pot02 and trt02 */
static void judge_solution(const struct lapack_data *data)
{
    const dense a = op(data->problem.trans, data->a), x = lapack_b(data);
    assert_small(data, "A X - B", distance(product(a, x), data->b), norm(a) * norm(x));
}

/* get03 and pot03 */
static void judge_inverse(const struct lapack_data *data)
{
    const clutil_triangle triangle = data->problem.triangle;
    const dense stored = lapack_a(data), x = triangle ? hermitian(stored, triangle) : stored;
    for (size_t i = 0; i < x.rows; i++)
        if (AT(stored, i, i) != AT(x, i, i))
            ck_abort_msg("element %zu of the diagonal is not real", i);
    assert_small(data, "X A - I", distance(product(x, data->a), identity(x.rows, x.rows)),
                 (double)x.rows * norm(data->a) * norm(x));
}

/* qrt01 */
static void judge_qr(const struct lapack_data *data)
{
    const dense factors = lapack_a(data), r = unscaled(data, upper_factor(factors));
    const dense q = reflected(PLAIN, factors, lapack_tau(data), identity(factors.rows, r.rows));
    assert_small(data, "Q R - A", distance(product(q, r), data->a), (double)q.rows * norm(data->a));
    assert_small(data, "Q' Q - I", distance(product(adjoint(q), q), identity(r.rows, r.rows)),
                 (double)q.rows);
}

/* qrt02 */
static void judge_q(const struct lapack_data *data)
{
    const dense q = lapack_a(data);
    assert_small(
        data, "Q",
        distance(q, reflected(PLAIN, data->a, lapack_tau(data), identity(q.rows, q.columns))),
        (double)q.rows);
}

/* qrt03 */
static void judge_reflection(const struct lapack_data *data)
{
    const clutil_transpose trans = data->problem.trans;
    const dense a = lapack_a(data), tau = lapack_tau(data);
    const dense expected = data->problem.side == CLUTIL_LEFT
                               ? reflected(trans, a, tau, data->b)
                               : adjoint(reflected(trans == PLAIN ? CLUTIL_CONJ_TRANS : PLAIN, a,
                                                   tau, adjoint(data->b)));
    assert_small(data, "Q B", distance(lapack_b(data), expected), (double)a.rows * norm(data->b));
}

/* qrt16 and qrt17. There is no tau to check the factors with, but R' R is A' A. */
static void judge_least_squares(const struct lapack_data *data)
{
    const clutil_transpose upright = data->a.rows < data->a.columns ? CLUTIL_CONJ_TRANS : PLAIN;
    const dense tall = op(upright, data->a),
                r = unscaled(data, upper_factor(op(upright, lapack_a(data))));
    const double size = (double)tall.rows;
    assert_small(data, "R' R - A' A",
                 distance(product(adjoint(r), r), product(adjoint(tall), tall)),
                 size * norm(tall) * norm(adjoint(tall)));

    const dense a = op(data->problem.trans, data->a), b = corner(data->b, a.rows, data->b.columns);
    const dense x = corner(lapack_b(data), a.columns, b.columns), fit = product(a, x);
    if (a.rows < a.columns) {
        assert_small(data, "A X - B", distance(fit, b), size * norm(a) * norm(x));
        assert_small(data, "X - the least X", distance(x, data->solution),
                     size * fmax(data->wanted.condition, 1) * norm(x));
    } else {
        assert_small(data, "A' (A X - B)",
                     distance(product(adjoint(a), fit), product(adjoint(a), b)),
                     size * norm(a) * (norm(b) + (data->wanted.condition > 0) * norm(a) * norm(x)));
    }
}

void lapack_judge(const struct lapack_data *data)
{
    static void (*const judges[][2])(const struct lapack_data *) = {
        [ROUTINE(GETRF)] = {judge_lu},
        [ROUTINE(GETRS)] = {judge_solution},
        [ROUTINE(GESV)] = {judge_lu, judge_solution},
        [ROUTINE(GETRI)] = {judge_inverse},
        [ROUTINE(POTRF)] = {judge_cholesky},
        [ROUTINE(POTRS)] = {judge_solution},
        [ROUTINE(POSV)] = {judge_cholesky, judge_solution},
        [ROUTINE(POTRI)] = {judge_inverse},
        [ROUTINE(TRTRS)] = {judge_solution},
        [ROUTINE(GEQRF)] = {judge_qr},
        [ROUTINE(ORGQR)] = {judge_q},
        [ROUTINE(ORMQR)] = {judge_reflection},
        [ROUTINE(GELS)] = {judge_least_squares},
    };
    for (size_t i = data->problem.preserves_a; i < 2 && judges[data->problem.routine][i]; i++)
        judges[data->problem.routine][i](data);
}

#include "exceptions.h"

#include "number.h"

#include <fenv.h>
#include <float.h>
#include <math.h>

enum { A, B, C };

/* By arithmetic, since fegetround sees neither flush-to-zero nor a mode set in SSE alone. */
bool clb_fp_mode_is_default(void)
{
    const volatile float one = 1, least = FLT_MIN;
    const volatile float down = one + FLT_EPSILON / 4, up = one - FLT_EPSILON / 8;
    const volatile float subnormal = least / 2, doubled = subnormal * 2;
    return down == 1 && up == 1 && doubled == FLT_MIN;
}

static double greater(double x, double y)
{
    return x > y ? x : y;
}

/* ---- Operands as stored: `lines` runs of `width` elements, `ld` apart ---- */

struct operand {
    const void *data;
    size_t lines, width, ld;
};

static struct operand operand_of(const clutil_gemm_problem *p, size_t which)
{
    const struct operand in_rows[] = {
        {p->a, p->m, p->k, p->lda}, {p->b, p->k, p->n, p->ldb}, {p->c, p->m, p->n, p->ldc}};
    const clutil_transpose trans[] = {p->trans_a, p->trans_b, CLUTIL_NO_TRANS};
    const struct operand x = in_rows[which];
    if ((p->layout == CLUTIL_ROW_MAJOR) == (trans[which] == CLUTIL_NO_TRANS))
        return x;
    return (struct operand){x.data, x.width, x.lines, x.ld};
}

static double magnitude(clutil_type type, const void *scalar)
{
    const struct clb_number x = clb_load(type, scalar, 0);
    return fabs(x.re) + fabs(x.im);
}

/* With alpha = 0, A and B may be anywhere. */
static bool reads_inputs(const clutil_gemm_problem *p)
{
    return p->m > 0 && p->n > 0 && p->k > 0 && magnitude(p->type, p->alpha) != 0;
}

/* ---- The largest magnitudes: infinity counts, and NaN does not ---- */

/* Separate maxima, which the compiler keeps in vector registers. */
#define DEFINE_LARGEST(real, absolute)                                                             \
    static double largest_##real(const real *x, size_t count)                                      \
    {                                                                                              \
        enum { LANES = 64 / sizeof(real) };                                                        \
        real lanes[LANES] = {0};                                                                   \
        for (; count >= LANES; count -= LANES, x += LANES)                                         \
            _Pragma("GCC unroll 4") for (size_t i = 0; i < LANES; i++) lanes[i] =                  \
                absolute(x[i]) > lanes[i] ? absolute(x[i]) : lanes[i];                             \
        double largest = 0;                                                                        \
        for (size_t i = 0; i < LANES; i++)                                                         \
            largest = greater(i < count ? absolute(x[i]) : 0, greater(lanes[i], largest));         \
        return largest;                                                                            \
    }
DEFINE_LARGEST(float, fabsf)
DEFINE_LARGEST(double, fabs)

static double largest_in(clutil_type type, struct operand x)
{
    const size_t parts = clb_is_complex(type) ? 2 : 1;
    double largest = 0;
    for (size_t at = 0; at < x.lines * x.ld * parts; at += x.ld * parts)
        largest = greater(clb_is_double(type)
                              ? largest_double((const double *)x.data + at, x.width * parts)
                              : largest_float((const float *)x.data + at, x.width * parts),
                          largest);
    return largest;
}

struct clb_scan clb_scan_start(const clutil_gemm_problem *problem)
{
    const bool grows = magnitude(problem->type, problem->beta) > 1;
    return (struct clb_scan){problem, grows ? largest_in(problem->type, operand_of(problem, C)) : 0,
                             0};
}

/* ---- A closer look, for operands that are infinite or huge ---- */

struct survey {
    double largest; /* of the finite values */
    bool has_infinity, has_nan;
};

static void add_to_survey(struct survey *survey, double x)
{
    survey->has_nan |= isnan(x) != 0;
    survey->has_infinity |= isinf(x) != 0;
    if (isfinite(x))
        survey->largest = greater(fabs(x), survey->largest);
}

static struct survey survey_of(const clutil_gemm_problem *p, size_t which)
{
    struct survey survey = {0};
    const struct operand x = operand_of(p, which);
    const bool triangular = which == C && p->triangle;
    const bool from_diagonal = (p->triangle == CLUTIL_UPPER) == (p->layout == CLUTIL_ROW_MAJOR);
    for (size_t line = 0; line < x.lines && (which == C || reads_inputs(p)); line++) {
        const size_t end = triangular && !from_diagonal ? line + 1 : x.width;
        for (size_t i = triangular && from_diagonal ? line : 0; i < end; i++) {
            const struct clb_number value = clb_load(p->type, x.data, line * x.ld + i);
            add_to_survey(&survey, value.re);
            add_to_survey(&survey, value.im);
        }
    }
    return survey;
}

/* No partial sum of A B exceeds this. */
static double sum_bound(const clutil_gemm_problem *p, double a, double b)
{
    return a * b * (double)p->k * (clb_is_complex(p->type) ? 2 : 1);
}

/* A product below a quarter of the largest number's last place cannot carry a finite C over. */
static bool can_overflow(const struct clb_scan *scan, double product)
{
    const clutil_gemm_problem *const p = scan->problem;
    const double most = clb_is_double(p->type) ? DBL_MAX : FLT_MAX;
    const double epsilon = clb_is_double(p->type) ? DBL_EPSILON : FLT_EPSILON;
    return product >= most * epsilon / 8 ||
           (isfinite(scan->largest_c) && scan->largest_c * magnitude(p->type, p->beta) >= most);
}

int clb_scan_exceptions(const struct clb_scan *scan)
{
    const clutil_gemm_problem *const p = scan->problem;
    const double least = clb_is_double(p->type) ? DBL_MIN : FLT_MIN;
    /* There are k partial sums at most. */
    if (scan->largest >= least && !can_overflow(scan, scan->largest * (double)p->k))
        return 0;

    const double a = reads_inputs(p) ? largest_in(p->type, operand_of(p, A)) : 0;
    const double b = reads_inputs(p) ? largest_in(p->type, operand_of(p, B)) : 0;
    const double alpha = greater(magnitude(p->type, p->alpha), 1);
    if (a > 0 && b > 0 && sum_bound(p, a, b) * magnitude(p->type, p->alpha) < least)
        return FE_UNDERFLOW;
    if (isfinite(a) && isfinite(b) && !can_overflow(scan, alpha * sum_bound(p, a, b)))
        return 0;

    const struct survey x = survey_of(p, A), y = survey_of(p, B), c = survey_of(p, C);
    const bool made_nan = c.has_nan && !x.has_nan && !y.has_nan;
    const bool overflowed = (c.has_infinity || made_nan) &&
                            can_overflow(scan, alpha * sum_bound(p, x.largest, y.largest));
    return (overflowed ? FE_OVERFLOW : 0) | (made_nan ? FE_INVALID : 0);
}

#include "exceptions.h"

#include <fenv.h>
#include <float.h>
#include <math.h>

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

/* The operand or its transpose, whichever has its rows contiguous. */
static struct clb_view in_rows(const struct clb_view *x)
{
    return x->by_rows ? *x : clb_view_transposed(*x);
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

static double largest_in(const struct clb_view *operand)
{
    const struct clb_view x = in_rows(operand);
    const size_t parts = clb_is_complex(x.type) ? 2 : 1;
    double largest = 0;
    for (size_t row = 0; row < x.rows; row++) {
        const struct clb_span span = clb_stored_columns(&x, row, false);
        const size_t at = clb_index(&x, row, span.begin) * parts,
                     count = (span.end - span.begin) * parts;
        largest = greater(clb_is_double(x.type) ? largest_double((const double *)x.data + at, count)
                                                : largest_float((const float *)x.data + at, count),
                          largest);
        if (x.triangle) { /* whose diagonal may be implied, in whole or in part */
            const struct clb_number diagonal = clb_element(&x, row, row);
            largest = greater(fabs(diagonal.re), greater(fabs(diagonal.im), largest));
        }
    }
    return largest;
}

struct clb_scan clb_scan_start(const clutil_level3_problem *problem)
{
    const struct clb_equation equation = clb_equation_of(problem);
    const bool grows = clb_magnitude(clb_beta(problem)) > 1;
    return (struct clb_scan){equation, grows ? largest_in(&equation.c) : 0, 0};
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

static struct survey survey_of(const struct clb_view *operand)
{
    const struct clb_view x = in_rows(operand);
    struct survey survey = {0};
    for (size_t row = 0; row < x.rows; row++) {
        const struct clb_span span = clb_stored_columns(&x, row, true);
        for (size_t column = span.begin; column < span.end; column++) {
            const struct clb_number value = clb_element(&x, row, column);
            add_to_survey(&survey, value.re);
            add_to_survey(&survey, value.im);
        }
    }
    return survey;
}

static double least_normal(clutil_type type)
{
    return clb_is_double(type) ? DBL_MIN : FLT_MIN;
}

/* ---- Routines that keep their inputs ---- */

/* The products that are summed for an element of C. */
static double depth(const struct clb_equation *p)
{
    return (double)(p->a.columns * p->terms);
}

/* No partial sum exceeds this. */
static double sum_bound(const struct clb_equation *p, double a, double b)
{
    return a * b * depth(p) * (clb_is_complex(p->c.type) ? 2 : 1);
}

/* A product below a quarter of the largest number's last place cannot carry a finite C over. */
static bool can_overflow(const struct clb_scan *scan, double product)
{
    const clutil_level3_problem *const p = scan->equation.problem;
    const double most = clb_is_double(p->type) ? DBL_MAX : FLT_MAX;
    const double epsilon = clb_is_double(p->type) ? DBL_EPSILON : FLT_EPSILON;
    return product >= most * epsilon / 8 ||
           (isfinite(scan->largest_c) && scan->largest_c * clb_magnitude(clb_beta(p)) >= most);
}

static int product_exceptions(const struct clb_scan *scan)
{
    const struct clb_equation *const p = &scan->equation;
    const double least = least_normal(p->c.type);
    if (scan->largest >= least && !can_overflow(scan, scan->largest * depth(p)))
        return 0;

    const bool reads = clb_reads_inputs(p);
    const double a = reads ? largest_in(&p->a) : 0, b = reads ? largest_in(&p->b) : 0;
    const double alpha = clb_magnitude(clb_alpha(p->problem)), gain = greater(alpha, 1);
    if (a > 0 && b > 0 && sum_bound(p, a, b) * alpha < least)
        return FE_UNDERFLOW;
    if (isfinite(a) && isfinite(b) && !can_overflow(scan, gain * sum_bound(p, a, b)))
        return 0;

    const struct survey none = {0}, x = reads ? survey_of(&p->a) : none,
                        y = reads ? survey_of(&p->b) : none, c = survey_of(&p->c);
    const bool made_nan = c.has_nan && !x.has_nan && !y.has_nan;
    const bool overflowed = (c.has_infinity || made_nan) &&
                            can_overflow(scan, gain * sum_bound(p, x.largest, y.largest));
    return (overflowed ? FE_OVERFLOW : 0) | (made_nan ? FE_INVALID : 0);
}

/* ---- trmm and trsm ---- */

static bool is_singular(const struct clb_view *a)
{
    for (size_t i = 0; i < a->rows; i++)
        if (clb_is_zero(clb_element(a, i, i)))
            return true;
    return false;
}

/* B is gone, and a pass over it beforehand could take as long as the call. So an infinity in the
 * result that A does not explain is taken for an overflow, and a NaN that has no infinity or zero
 * pivot to come from for one of B's own. */
static int in_place_exceptions(const struct clb_scan *scan)
{
    const struct clb_equation *const p = &scan->equation;
    const double least = least_normal(p->c.type);
    if (!clb_reads_inputs(p) || (scan->largest >= least && isfinite(scan->largest)))
        return 0;

    const struct survey c = survey_of(&p->c);
    if (!c.has_infinity && !c.has_nan)
        return c.largest > 0 && c.largest < least ? FE_UNDERFLOW : 0;
    const struct survey a = survey_of(&p->a);
    const bool divided = p->problem->routine == CLUTIL_LEVEL3_TRSM && is_singular(&p->a);
    const bool overflowed = c.has_infinity && !a.has_infinity && !divided;
    const bool made_nan = c.has_nan && !a.has_nan && (c.has_infinity || a.has_infinity || divided);
    return (divided ? FE_DIVBYZERO : 0) | (overflowed ? FE_OVERFLOW : 0) |
           (made_nan ? FE_INVALID : 0);
}

int clb_scan_exceptions(const struct clb_scan *scan)
{
    return clb_is_in_place(scan->equation.problem) ? in_place_exceptions(scan)
                                                   : product_exceptions(scan);
}

#include "equation.h"
#include "host.h"

static const struct clb_number zero = {0, 0};

static struct clb_number add_product(clutil_type type, struct clb_number sum, struct clb_number x,
                                     struct clb_number y)
{
    if (!clb_is_complex(type))
        return (struct clb_number){sum.re + x.re * y.re, 0};
    return (struct clb_number){sum.re + x.re * y.re - x.im * y.im,
                               sum.im + x.re * y.im + x.im * y.re};
}

static struct clb_number quotient(clutil_type type, struct clb_number x, struct clb_number y)
{
    if (!clb_is_complex(type))
        return (struct clb_number){x.re / y.re, 0};
    const double scale = clb_magnitude(y); /* so that no square overflows */
    const struct clb_number scaled = {y.re / scale, -y.im / scale},
                            above = add_product(type, zero, x, scaled);
    const double below = add_product(type, zero, y, scaled).re;
    return (struct clb_number){above.re / below, above.im / below};
}

/* An element of A B. trsm leaves out A's diagonal. */
static struct clb_number dot(const struct clb_equation *p, size_t row, size_t column)
{
    const struct clb_span span =
        clb_is_in_place(p->problem)
            ? clb_stored_columns(&p->a, row, p->problem->routine == CLUTIL_LEVEL3_TRMM)
            : (struct clb_span){0, p->a.columns};
    struct clb_number sum = zero;
    for (size_t i = span.begin; i < span.end; i++)
        sum =
            add_product(p->c.type, sum, clb_element(&p->a, row, i), clb_element(&p->b, i, column));
    return sum;
}

static struct clb_number solved(const struct clb_equation *p, size_t row, size_t column)
{
    const struct clb_number known = dot(p, row, column);
    const struct clb_number rest =
        add_product(p->c.type, (struct clb_number){-known.re, -known.im}, clb_alpha(p->problem),
                    clb_element(&p->c, row, column));
    return quotient(p->c.type, rest, clb_element(&p->a, row, row));
}

static struct clb_number result(const struct clb_equation *p, size_t row, size_t column)
{
    const clutil_type type = p->c.type;
    const struct clb_number alpha = clb_alpha(p->problem), beta = clb_beta(p->problem);
    struct clb_number sum =
        clb_is_zero(beta) ? zero : add_product(type, zero, beta, clb_element(&p->c, row, column));
    if (!clb_reads_inputs(p))
        return sum;
    if (p->problem->routine == CLUTIL_LEVEL3_TRSM)
        return solved(p, row, column);
    sum = add_product(type, sum, alpha, dot(p, row, column));
    if (p->terms == 1)
        return sum;
    const struct clb_number mirror = dot(p, column, row);
    return p->c.structure == CLB_HERMITIAN
               ? add_product(type, sum, clb_conjugate(alpha), clb_conjugate(mirror))
               : add_product(type, sum, alpha, mirror);
}

void clb_plain_solve(const clutil_level3_problem *problem)
{
    const struct clb_equation p = clb_equation_of(problem);
    const struct clb_number beta = clb_beta(problem);
    if (!clb_reads_inputs(&p) && beta.re == 1 && beta.im == 0)
        return;
    /* In place, trsm needs the other rows after they are overwritten, and trmm before. */
    const bool upwards =
        p.a.triangle == (problem->routine == CLUTIL_LEVEL3_TRSM ? CLUTIL_UPPER : CLUTIL_LOWER);
    for (size_t step = 0; step < p.c.rows; step++) {
        const size_t row = upwards ? p.c.rows - 1 - step : step;
        const struct clb_span span = clb_stored_columns(&p.c, row, true);
        for (size_t column = span.begin; column < span.end; column++) {
            struct clb_number value = result(&p, row, column);
            if (p.c.structure == CLB_HERMITIAN && row == column)
                value.im = 0;
            clb_store(problem->type, problem->c, clb_index(&p.c, row, column), value);
        }
    }
}

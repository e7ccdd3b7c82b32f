#include "equation.h"

struct clb_view clb_view_transposed(struct clb_view x)
{
    const size_t rows = x.rows;
    x.rows = x.columns;
    x.columns = rows;
    x.by_rows = !x.by_rows;
    if (x.triangle)
        x.triangle = x.triangle == CLUTIL_UPPER ? CLUTIL_LOWER : CLUTIL_UPPER;
    return x;
}

struct clb_span clb_stored_columns(const struct clb_view *x, size_t row, bool diagonal)
{
    return (struct clb_span){x->triangle == CLUTIL_UPPER ? row + !diagonal : 0,
                             x->triangle == CLUTIL_LOWER ? row + diagonal : x->columns};
}

/* op(X), which is rows x columns. */
static struct clb_view general(const clutil_level3_problem *p, const void *data, size_t ld,
                               clutil_transpose trans, size_t rows, size_t columns)
{
    return (struct clb_view){
        .type = p->type,
        .data = data,
        .rows = rows,
        .columns = columns,
        .ld = ld,
        .by_rows = (p->layout == CLUTIL_ROW_MAJOR) == (trans == CLUTIL_NO_TRANS),
        .conjugate = trans == CLUTIL_CONJ_TRANS,
    };
}

/* The same, where the problem's triangle of X is stored. */
static struct clb_view square(const clutil_level3_problem *p, const void *data, size_t ld,
                              clutil_transpose trans, size_t order, enum clb_structure structure)
{
    struct clb_view x = general(p, data, ld, CLUTIL_NO_TRANS, order, order);
    x.structure = structure;
    x.triangle = p->triangle;
    x.conjugate = trans == CLUTIL_CONJ_TRANS;
    return trans == CLUTIL_NO_TRANS ? x : clb_view_transposed(x);
}

static struct clb_equation multiplication(const clutil_level3_problem *p)
{
    return (struct clb_equation){p, general(p, p->a, p->lda, p->trans_a, p->m, p->k),
                                 general(p, p->b, p->ldb, p->trans_b, p->k, p->n),
                                 general(p, p->c, p->ldc, CLUTIL_NO_TRANS, p->m, p->n), 1};
}

static struct clb_equation one_sided(const clutil_level3_problem *p, enum clb_structure structure)
{
    const bool left = p->side == CLUTIL_LEFT, in_place = clb_is_in_place(p);
    const struct clb_view a = square(p, p->a, p->lda, in_place ? p->trans_a : CLUTIL_NO_TRANS,
                                     left ? p->m : p->n, structure),
                          c = general(p, p->c, p->ldc, CLUTIL_NO_TRANS, p->m, p->n),
                          b = in_place ? c : general(p, p->b, p->ldb, CLUTIL_NO_TRANS, p->m, p->n);
    if (left)
        return (struct clb_equation){p, a, b, c, 1};
    return (struct clb_equation){p, clb_view_transposed(a), clb_view_transposed(b),
                                 clb_view_transposed(c), 1};
}

static struct clb_equation update(const clutil_level3_problem *p, enum clb_structure structure,
                                  size_t terms)
{
    const struct clb_view a = general(p, p->a, p->lda, p->trans_a, p->n, p->k);
    struct clb_view b =
        clb_view_transposed(terms == 1 ? a : general(p, p->b, p->ldb, p->trans_a, p->n, p->k));
    b.conjugate ^= structure == CLB_HERMITIAN;
    return (struct clb_equation){p, a, b, square(p, p->c, p->ldc, CLUTIL_NO_TRANS, p->n, structure),
                                 terms};
}

struct clb_equation clb_equation_of(const clutil_level3_problem *problem)
{
    switch (problem->routine) {
    case CLUTIL_LEVEL3_SYMM:
        return one_sided(problem, CLB_SYMMETRIC);
    case CLUTIL_LEVEL3_HEMM:
        return one_sided(problem, CLB_HERMITIAN);
    case CLUTIL_LEVEL3_SYRK:
        return update(problem, CLB_SYMMETRIC, 1);
    case CLUTIL_LEVEL3_HERK:
        return update(problem, CLB_HERMITIAN, 1);
    case CLUTIL_LEVEL3_SYR2K:
        return update(problem, CLB_SYMMETRIC, 2);
    case CLUTIL_LEVEL3_HER2K:
        return update(problem, CLB_HERMITIAN, 2);
    case CLUTIL_LEVEL3_TRMM:
    case CLUTIL_LEVEL3_TRSM:
        return one_sided(problem, problem->diagonal == CLUTIL_UNIT ? CLB_UNIT : CLB_TRIANGULAR);
    default:
        return multiplication(problem);
    }
}

static struct clb_number scalar(clutil_type type, const void *address, bool real)
{
    const clutil_type part = clb_is_double(type) ? CLUTIL_DOUBLE : CLUTIL_FLOAT;
    return clb_load(real ? part : type, address, 0);
}

struct clb_number clb_alpha(const clutil_level3_problem *problem)
{
    return scalar(problem->type, problem->alpha, problem->routine == CLUTIL_LEVEL3_HERK);
}

struct clb_number clb_beta(const clutil_level3_problem *problem)
{
    if (clb_is_in_place(problem))
        return (struct clb_number){0, 0};
    return scalar(problem->type, problem->beta,
                  problem->routine == CLUTIL_LEVEL3_HERK ||
                      problem->routine == CLUTIL_LEVEL3_HER2K);
}

bool clb_reads_inputs(const struct clb_equation *equation)
{
    return equation->c.rows > 0 && equation->c.columns > 0 && equation->a.columns > 0 &&
           !clb_is_zero(clb_alpha(equation->problem));
}

#include "lapack/steps.h"

#include "matrix/sizes.h"

#define PLAIN CLUTIL_NO_TRANS
#define ADJOINT CLUTIL_CONJ_TRANS

static struct clb_input op(const struct clb_worker *worker, clutil_transpose trans,
                           struct clb_matrix matrix)
{
    return (struct clb_input){matrix, trans != PLAIN,
                              trans == ADJOINT && clb_is_complex(worker->precision)};
}

static void level3(struct clb_worker *worker, struct clb_problem problem)
{
    const struct clb_input *const a = &problem.operands[CLB_SIDE_A];
    problem.type = worker->type;
    problem.precision = worker->precision;
    problem.m = problem.c.rect.rows;
    problem.n = problem.c.rect.columns;
    problem.k = a->transposed ? a->matrix.rect.rows : a->matrix.rect.columns;
    if (problem.m > 0 && problem.n > 0 && problem.k > 0)
        CLB_DO(worker, level3, &problem);
}

/* C = A' B */
static void inner_product(struct clb_worker *worker, struct clb_matrix c, struct clb_matrix a,
                          struct clb_matrix b)
{
    level3(worker, (struct clb_problem){.alpha = CLB_ONE,
                                        .operands = {op(worker, ADJOINT, a), {.matrix = b}},
                                        .c = c});
}

/* C = C - A B */
static void subtract(struct clb_worker *worker, struct clb_matrix c, struct clb_input a,
                     struct clb_input b)
{
    level3(worker,
           (struct clb_problem){.alpha = {-1, 0}, .beta = CLB_ONE, .operands = {a, b}, .c = c});
}

/* C = T^-1 C, or on the right C T^-1 */
static void divide(struct clb_worker *worker, struct clb_matrix c, struct clb_input t,
                   struct clb_square square)
{
    struct clb_problem problem = {CLUTIL_LEVEL3_TRSM, .alpha = CLB_ONE,
                                  .operands = {{.matrix = c}, {.matrix = c}}, .c = c,
                                  .square = square};
    problem.operands[square.side] = t;
    level3(worker, problem);
}

static size_t end_of(const struct clb_panel *panel)
{
    return panel->first + panel->a.rect.columns;
}

static struct clb_matrix from_row(struct clb_matrix matrix, size_t first)
{
    return clb_rows(matrix, first, matrix.rect.rows);
}

/* ---- Steps ----------------------------------------------------------------------------------- */

static void solve(struct clb_worker *worker, struct clb_step step, const struct clb_panel *panel,
                  struct clb_matrix b)
{
    const size_t first = panel->first, end = end_of(panel);
    const size_t top = step.triangle == CLUTIL_LOWER ? end : 0;
    const size_t bottom = step.triangle == CLUTIL_LOWER ? panel->a.rect.rows : first;
    const struct clb_input off_diagonal = op(worker, step.trans, clb_rows(panel->a, top, bottom));
    const struct clb_matrix x = clb_rows(b, first, end), rest = clb_rows(b, top, bottom);

    if (step.trans != PLAIN)
        subtract(worker, x, off_diagonal, op(worker, PLAIN, rest));
    divide(worker, x, op(worker, step.trans, clb_rows(panel->a, first, end)),
           (struct clb_square){CLB_SIDE_A, step.triangle, step.unit});
    if (step.trans == PLAIN)
        subtract(worker, rest, off_diagonal, op(worker, PLAIN, x));
}

static void downdate(struct clb_worker *worker, const struct clb_panel *panel,
                     const struct clb_panel *target)
{
    subtract(worker, from_row(target->a, target->first),
             op(worker, PLAIN, from_row(panel->a, target->first)),
             op(worker, ADJOINT, clb_rows(panel->a, target->first, end_of(target))));
}

/* T^-1 is the strict upper triangle of V' V, with 1 / tau on the diagonal (Puglisi, 1992). */
void clb_form_reflectors(struct clb_worker *worker, const struct clb_panel *panel)
{
    const struct clb_matrix v = from_row(panel->v, panel->first);
    CLB_DO(worker, rewrite, &v,
           &(struct clb_rewrite){CLB_REFLECTORS,
                                 {.stored = from_row(panel->a, panel->first)},
                                 .tau = panel->scalars});
    inner_product(worker, panel->inverse_t, v, v);
    CLB_DO(worker, rewrite, &panel->inverse_t,
           &(struct clb_rewrite){CLB_INVERSE_TAU, .tau = panel->scalars});
}

/* B = B - V op(T) V' B */
static void reflect(struct clb_worker *worker, clutil_transpose trans,
                    const struct clb_panel *panel, struct clb_matrix b,
                    const struct clb_scratch *scratch)
{
    const struct clb_matrix v = from_row(panel->v, panel->first);
    const struct clb_matrix y =
        clb_submatrix(&scratch->product, (struct clb_rect){0, 0, v.rect.columns, b.rect.columns});
    b = from_row(b, panel->first);
    inner_product(worker, y, v, b);
    divide(worker, y, op(worker, trans, panel->inverse_t),
           (struct clb_square){CLB_SIDE_A, .stored = CLUTIL_UPPER});
    subtract(worker, b, op(worker, PLAIN, v), op(worker, PLAIN, y));
}

void clb_apply(struct clb_worker *worker, struct clb_step step, const struct clb_panel *panel,
               const struct clb_panel *target, const struct clb_scratch *scratch)
{
    if (step.kind == CLB_SWAP || step.kind == CLB_ELIMINATE)
        CLB_DO(worker, swap_rows, &target->a, panel, step.trans != PLAIN);
    if (step.kind == CLB_SOLVE || step.kind == CLB_ELIMINATE)
        solve(worker, step, panel, target->a);
    if (step.kind == CLB_DOWNDATE)
        downdate(worker, panel, target);
    if (step.kind == CLB_REFLECT)
        reflect(worker, step.trans, panel, target->a, scratch);
}

bool clb_goes_backward(struct clb_step step)
{
    return (step.trans == PLAIN) == (step.kind == CLB_REFLECT || step.triangle == CLUTIL_UPPER);
}

struct clb_step clb_update_of(enum clb_factorisation kind)
{
    return kind == CLB_LU   ? (struct clb_step){CLB_ELIMINATE, PLAIN, CLUTIL_LOWER, .unit = true}
           : kind == CLB_QR ? (struct clb_step){CLB_REFLECT, ADJOINT, .triangle = CLUTIL_LOWER}
                            : (struct clb_step){CLB_DOWNDATE, PLAIN, .triangle = CLUTIL_LOWER};
}

/* ---- A panel --------------------------------------------------------------------------------- */

struct clb_panel clb_part_of_panel(const struct clb_panel *panel, size_t begin, size_t end)
{
    return (struct clb_panel){panel->first + begin, clb_columns(panel->a, begin, end),
                              clb_columns(panel->scalars, begin, end),
                              clb_columns(panel->v, begin, end),
                              clb_rows(clb_columns(panel->inverse_t, begin, end), begin, end)};
}

/* By halves, so that most of the work is in products. A leaf's exchanges go to the whole panel at
 * once. */
static void factor(struct clb_worker *worker, enum clb_factorisation kind,
                   const struct clb_panel *whole, const struct clb_panel *part,
                   struct clb_scratch *scratch)
{
    const size_t width = part->a.rect.columns, leaf = worker->functions->leaf_width(worker, kind);
    if (width <= leaf) {
        CLB_DO(worker, factor_leaf, kind, part, scratch);
        if (kind == CLB_LU)
            CLB_DO(worker, swap_rows, &whole->a, part, false);
        if (kind == CLB_CHOLESKY)
            divide(worker, from_row(part->a, end_of(part)),
                   op(worker, ADJOINT, clb_rows(part->a, part->first, end_of(part))),
                   (struct clb_square){CLB_SIDE_B, .stored = CLUTIL_LOWER});
        return;
    }
    const size_t half = clb_round_up(width / 2, leaf);
    const struct clb_panel left = clb_part_of_panel(part, 0, half),
                           right = clb_part_of_panel(part, half, width);
    struct clb_step update = clb_update_of(kind);
    if (kind == CLB_LU)
        update.kind = CLB_SOLVE;

    factor(worker, kind, whole, &left, scratch);
    if (kind == CLB_QR)
        clb_form_reflectors(worker, &left);
    clb_apply(worker, update, &left, &right, scratch);
    factor(worker, kind, whole, &right, scratch);
}

void clb_factor_panel(struct clb_worker *worker, enum clb_factorisation kind,
                      const struct clb_panel *panel, struct clb_scratch *scratch)
{
    factor(worker, kind, panel, panel, scratch);
}

#include "gemm/problem.h"

#include "matrix/sizes.h"

bool clb_problem_only_scales(const struct clb_problem *problem)
{
    return problem->k == 0 || clb_scalar_is(problem->alpha, 0);
}

bool clb_problem_changes_nothing(const struct clb_problem *problem)
{
    return problem->m == 0 || problem->n == 0 ||
           (clb_problem_only_scales(problem) && clb_scalar_is(problem->beta, 1));
}

bool clb_problem_has_input(const struct clb_problem *problem, enum clb_side side)
{
    return !clb_problem_only_scales(problem) &&
           (!clb_is_in_place(problem->routine) || side == problem->square.side);
}

clutil_access_mode clb_problem_c_mode(const struct clb_problem *problem)
{
    const bool reads = !clb_scalar_is(problem->beta, 0) ||
                       (problem->c.buffer && problem->triangle != CLB_WHOLE) ||
                       (clb_is_in_place(problem->routine) && !clb_problem_only_scales(problem));
    return reads ? CLUTIL_ACCESS_READ_WRITE : CLUTIL_ACCESS_OVERWRITE;
}

size_t clb_problem_accesses(const struct clb_problem *problem, clutil_access accesses[3])
{
    size_t count = 0;
    accesses[count++] = clb_matrix_access(&problem->c, clb_problem_c_mode(problem));
    for (enum clb_side side = CLB_SIDE_A; side <= CLB_SIDE_B; side++)
        if (clb_problem_has_input(problem, side))
            accesses[count++] =
                clb_matrix_access(&problem->operands[side].matrix, CLUTIL_ACCESS_READ);
    return count;
}

double clb_problem_flops(const struct clb_problem *problem)
{
    const double terms = (double)problem->m * (double)problem->n * (double)problem->k;
    return clb_is_in_place(problem->routine) ? terms : 2 * terms;
}

bool clb_problem_needs_more_than(const struct clb_problem *problem, size_t bytes)
{
    enum { LEAST_BYTES = 32 << 10, SMALL_EDGE = 64 };
    return bytes < LEAST_BYTES && clb_multiply(clb_multiply(problem->m, problem->n), problem->k) >
                                      (size_t)SMALL_EDGE * SMALL_EDGE * SMALL_EDGE;
}

static void narrow(struct clb_input *operand, struct clb_rect rect)
{
    operand->matrix =
        clb_submatrix(&operand->matrix, operand->transposed ? clb_transposed(rect) : rect);
}

struct clb_problem clb_problem_part(const struct clb_problem *problem, struct clb_box box)
{
    const struct clb_rect rect = box.rect;
    struct clb_problem part = *problem;
    part.m = rect.rows;
    part.n = rect.columns;
    part.k = box.depth;
    narrow(&part.operands[CLB_SIDE_A], (struct clb_rect){rect.row, box.k_begin, part.m, part.k});
    narrow(&part.operands[CLB_SIDE_B], (struct clb_rect){box.k_begin, rect.column, part.k, part.n});
    part.c = clb_submatrix(&problem->c, rect);
    if (box.k_begin != 0)
        part.beta = CLB_ONE;
    if (problem->triangle != CLB_WHOLE && rect.row != rect.column) {
        part.routine = CLUTIL_LEVEL3_GEMM;
        part.triangle = CLB_WHOLE;
    }
    return part;
}

size_t clb_problem_rows_in(const struct clb_problem *problem, size_t column, size_t *first)
{
    *first = problem->triangle == CLUTIL_LOWER ? column : 0;
    return problem->triangle == CLUTIL_UPPER ? column + 1 : problem->m - *first;
}

bool clb_problem_overlaps(const struct clb_problem *problem, enum clb_side side, uintptr_t operand,
                          uintptr_t c)
{
    const struct clb_matrix *const matrix = &problem->operands[side].matrix;
    const size_t size = matrix->element_size;
    const uintptr_t operand_end = operand + clb_matrix_span(matrix);
    if (operand_end <= c || c + clb_matrix_span(&problem->c) <= operand)
        return false;

    /* Blocks of one array interleave without touching, so look at each column of C. */
    const clutil_region runs = clb_region_of(matrix->rect, matrix->ld, size);
    for (size_t column = 0; column < problem->n; column++) {
        size_t first = 0;
        const size_t bytes = clb_problem_rows_in(problem, column, &first) * size;
        const uintptr_t begin = c + (column * problem->c.ld + first) * size;
        if (begin + bytes <= operand || begin >= operand_end)
            continue;
        const size_t phase = begin < operand ? 0 : (begin - operand) % runs.pitch;
        if (phase < runs.width || phase + bytes > runs.pitch)
            return true;
    }
    return false;
}

static struct clb_factor factor_of(const struct clb_problem *problem, enum clb_side side)
{
    const struct clb_input *const operand = &problem->operands[side];
    return (struct clb_factor){.side = side,
                               .extent = side == CLB_SIDE_A ? problem->m : problem->n,
                               .depth = problem->k,
                               .transposed = operand->transposed,
                               .conjugated = operand->conjugated,
                               .stored.ld = operand->matrix.rect.rows,
                               .alpha = problem->alpha};
}

struct clb_product clb_problem_product(const struct clb_problem *problem)
{
    return (struct clb_product){.a = factor_of(problem, CLB_SIDE_A),
                                .b = factor_of(problem, CLB_SIDE_B),
                                .alpha = problem->alpha,
                                .beta = problem->beta,
                                .c.ld = problem->m,
                                .residue_terms = problem->residue_terms};
}

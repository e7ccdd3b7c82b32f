#include "gemm/problem.h"

#include "matrix/sizes.h"

#include <string.h>

static struct clb_scalar read_scalar(const void *value, enum clb_precision precision)
{
    if (clb_is_double(precision)) {
        double parts[2] = {0};
        memcpy(parts, value, clb_element_size(precision));
        return (struct clb_scalar){parts[0], parts[1]};
    }
    float parts[2] = {0};
    memcpy(parts, value, clb_element_size(precision));
    return (struct clb_scalar){parts[0], parts[1]};
}

static clutil_status check_transpose(const char *function, const char *name, clutil_transpose trans)
{
    if (trans == CLUTIL_NO_TRANS || trans == CLUTIL_TRANS || trans == CLUTIL_CONJ_TRANS)
        return CLUTIL_OK;
    return clutil_fail(CLUTIL_ERROR_ARGUMENT,
                       "%s: %s is %d, not CLUTIL_NO_TRANS, CLUTIL_TRANS or CLUTIL_CONJ_TRANS",
                       function, name, (int)trans);
}

static clutil_status check_choices(const clutil_gemm_problem *given, const struct clb_names *names)
{
    const char *const function = names->function;
    if (clb_check_layout(function, given->layout))
        return CLUTIL_ERROR_ARGUMENT;
    if (given->triangle != CLB_WHOLE && given->triangle != CLUTIL_UPPER &&
        given->triangle != CLUTIL_LOWER)
        return clutil_fail(CLUTIL_ERROR_ARGUMENT,
                           "%s: triangle is %d, not CLUTIL_UPPER or CLUTIL_LOWER", function,
                           (int)given->triangle);
    if (given->triangle != CLB_WHOLE && given->m != given->n)
        return clutil_fail(CLUTIL_ERROR_ARGUMENT,
                           "%s: a triangle needs a square C, but m is %zu and n is %zu", function,
                           given->m, given->n);
    if (!given->alpha || !given->beta)
        return clutil_fail(CLUTIL_ERROR_ARGUMENT, "%s: %s is NULL", function,
                           given->alpha ? "beta" : "alpha");
    if (check_transpose(function, names->trans_a, given->trans_a) ||
        check_transpose(function, "trans_b", given->trans_b))
        return CLUTIL_ERROR_ARGUMENT;
    return CLUTIL_OK;
}

struct dimension {
    const char *name;
    size_t size;
};

/* A matrix as the caller gave it. The dimensions are those after op(). */
struct argument {
    char name;
    const void *data;
    size_t ld;
    clutil_transpose trans;
    struct dimension rows, columns;
};

static clutil_status read_matrix(struct clb_matrix *matrix, struct argument argument,
                                 const clutil_gemm_problem *given, const char *function)
{
    const bool flipped = (argument.trans != CLUTIL_NO_TRANS) != (given->layout == CLUTIL_ROW_MAJOR);
    const struct dimension inner = flipped ? argument.columns : argument.rows;
    const struct dimension outer = flipped ? argument.rows : argument.columns;
    *matrix = (struct clb_matrix){.data = (char *)argument.data,
                                  .element_size = clutil_type_size(given->type),
                                  .rect = {.rows = inner.size, .columns = outer.size},
                                  .ld = argument.ld};
    if (argument.ld < clb_max(inner.size, 1))
        return clutil_fail(CLUTIL_ERROR_ARGUMENT,
                           "%s: ld%c is %zu, but must be at least 1 and at least %s, which is %zu",
                           function, argument.name, argument.ld, inner.name, inner.size);
    if (clb_matrix_span(matrix) > PTRDIFF_MAX)
        return clutil_fail(CLUTIL_ERROR_ARGUMENT,
                           "%s: the size of %c overflows: %s is %zu, %s is %zu and ld%c is %zu",
                           function, argument.name, inner.name, inner.size, outer.name, outer.size,
                           argument.name, argument.ld);
    return CLUTIL_OK;
}

static void set_transpose(struct clb_input *operand, clutil_transpose trans, bool is_complex)
{
    operand->transposed = trans != CLUTIL_NO_TRANS;
    operand->conjugated = trans == CLUTIL_CONJ_TRANS && is_complex;
}

clutil_status clb_problem_read(struct clb_problem *problem, const clutil_gemm_problem *given,
                               const struct clb_names *names)
{
    const char *const function = names->function;
    enum clb_precision precision = CLB_SINGLE;
    if (clb_precision_for_type(function, given->type, &precision) || check_choices(given, names))
        return CLUTIL_ERROR_ARGUMENT;

    const bool row_major = given->layout == CLUTIL_ROW_MAJOR;
    *problem = (struct clb_problem){.type = given->type,
                                    .precision = precision,
                                    .m = row_major ? given->n : given->m,
                                    .n = row_major ? given->m : given->n,
                                    .k = given->k,
                                    .alpha = read_scalar(given->alpha, precision),
                                    .beta = read_scalar(given->beta, precision),
                                    .triangle = given->triangle};
    if (row_major && given->triangle != CLB_WHOLE)
        problem->triangle = given->triangle == CLUTIL_UPPER ? CLUTIL_LOWER : CLUTIL_UPPER;

    struct clb_input *const a = &problem->operands[row_major ? CLB_SIDE_B : CLB_SIDE_A];
    struct clb_input *const b = &problem->operands[row_major ? CLB_SIDE_A : CLB_SIDE_B];
    set_transpose(a, given->trans_a, clb_is_complex(precision));
    set_transpose(b, given->trans_b, clb_is_complex(precision));

    const struct dimension m = {names->m, given->m}, n = {"n", given->n}, k = {"k", given->k};
    const struct argument given_a = {'a', given->a, given->lda, given->trans_a, m, k};
    const struct argument given_b = {'b', given->b, given->ldb, given->trans_b, k, n};
    const struct argument given_c = {'c', given->c, given->ldc, CLUTIL_NO_TRANS, m, n};
    if (read_matrix(&a->matrix, given_a, given, function) ||
        read_matrix(&b->matrix, given_b, given, function) ||
        read_matrix(&problem->c, given_c, given, function))
        return CLUTIL_ERROR_ARGUMENT;
    return CLUTIL_OK;
}

bool clb_problem_only_scales(const struct clb_problem *problem)
{
    return problem->k == 0 || clb_scalar_is(problem->alpha, 0);
}

bool clb_problem_changes_nothing(const struct clb_problem *problem)
{
    return problem->m == 0 || problem->n == 0 ||
           (clb_problem_only_scales(problem) && clb_scalar_is(problem->beta, 1));
}

bool clb_problem_needs_more_than(const struct clb_problem *problem, size_t bytes)
{
    enum { LEAST_BYTES = 32 << 10, SMALL_EDGE = 64 };
    return bytes < LEAST_BYTES && clb_multiply(clb_multiply(problem->m, problem->n), problem->k) >
                                      (size_t)SMALL_EDGE * SMALL_EDGE * SMALL_EDGE;
}

static void narrow(struct clb_input *operand, struct clb_rect rect)
{
    const struct clb_rect flipped = {rect.column, rect.row, rect.columns, rect.rows};
    operand->matrix = clb_submatrix(&operand->matrix, operand->transposed ? flipped : rect);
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
    if (rect.row != rect.column)
        part.triangle = CLB_WHOLE;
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
                                .c.ld = problem->m};
}

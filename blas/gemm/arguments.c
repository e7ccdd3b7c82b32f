#include "gemm/arguments.h"

#include "matrix/sizes.h"

#include <string.h>

#define COPY_GEMM_FIELDS(from)                                                                     \
    .type = (from)->type, .layout = (from)->layout, .triangle = (from)->triangle,                  \
    .trans_a = (from)->trans_a, .trans_b = (from)->trans_b, .m = (from)->m, .n = (from)->n,        \
    .k = (from)->k, .alpha = (from)->alpha, .beta = (from)->beta, .a = (from)->a, .b = (from)->b,  \
    .c = (from)->c, .lda = (from)->lda, .ldb = (from)->ldb, .ldc = (from)->ldc

clutil_level3_problem clb_gemm_as_level3(const clutil_gemm_problem *gemm)
{
    return (clutil_level3_problem){sizeof(clutil_level3_problem), COPY_GEMM_FIELDS(gemm)};
}

clutil_gemm_problem clb_level3_as_gemm(const clutil_level3_problem *gemm)
{
    return (clutil_gemm_problem){sizeof(clutil_gemm_problem), COPY_GEMM_FIELDS(gemm)};
}

/* ---- Flags and scalars ----------------------------------------------------------------------- */

static clutil_status check_flag(const char *name, int value, int least, int most, const char *valid)
{
    if (value >= least && value <= most)
        return CLUTIL_OK;
    return clutil_fail(CLUTIL_ERROR_ARGUMENT, "%s is %d, not %s", name, value, valid);
}

clutil_status clb_check_transpose(const char *name, clutil_transpose trans)
{
    return check_flag(name, (int)trans, CLUTIL_NO_TRANS, CLUTIL_CONJ_TRANS,
                      "CLUTIL_NO_TRANS, CLUTIL_TRANS or CLUTIL_CONJ_TRANS");
}

clutil_status clb_check_side(clutil_side side)
{
    return check_flag("side", (int)side, CLUTIL_LEFT, CLUTIL_RIGHT, "CLUTIL_LEFT or CLUTIL_RIGHT");
}

clutil_status clb_check_triangle(clutil_triangle triangle)
{
    return check_flag("triangle", (int)triangle, CLUTIL_UPPER, CLUTIL_LOWER,
                      "CLUTIL_UPPER or CLUTIL_LOWER");
}

clutil_status clb_check_diagonal(clutil_diagonal diagonal)
{
    return check_flag("diagonal", (int)diagonal, CLUTIL_NON_UNIT, CLUTIL_UNIT,
                      "CLUTIL_NON_UNIT or CLUTIL_UNIT");
}

static bool is_update(clutil_level3_routine routine)
{
    return clb_is_rank_k(routine) || clb_is_rank_2k(routine);
}

/* The other factor of a complex update would be conjugated and not transposed, which BLAS lacks. */
static clutil_status check_update(const char *name, const clutil_level3_problem *given)
{
    const bool hermitian = clb_is_hermitian(given->routine);
    const clutil_transpose allowed = hermitian ? CLUTIL_CONJ_TRANS : CLUTIL_TRANS;
    if (given->trans_a == CLUTIL_NO_TRANS || given->trans_a == allowed)
        return CLUTIL_OK;
    return clutil_fail(CLUTIL_ERROR_ARGUMENT, "%s is %d, not CLUTIL_NO_TRANS or %s", name,
                       (int)given->trans_a, hermitian ? "CLUTIL_CONJ_TRANS" : "CLUTIL_TRANS");
}

static clutil_status check_flags(const struct clb_arguments *arguments, bool is_complex)
{
    const clutil_level3_problem *const given = &arguments->given;
    const clutil_level3_routine routine = given->routine;
    const bool gemm = routine == CLUTIL_LEVEL3_GEMM, in_place = clb_is_in_place(routine);
    const char *const trans = gemm || arguments->is_struct ? "trans_a" : "trans";
    if (check_flag("routine", (int)routine, CLUTIL_LEVEL3_GEMM, CLUTIL_LEVEL3_TRSM,
                   "a clutil_level3_routine") ||
        (clb_has_square(routine) && clb_check_side(given->side)) ||
        ((!gemm || given->triangle != CLB_WHOLE) && clb_check_triangle(given->triangle)) ||
        (is_update(routine) && is_complex && check_update(trans, given)) ||
        ((gemm || in_place || is_update(routine)) && clb_check_transpose(trans, given->trans_a)) ||
        (gemm && clb_check_transpose("trans_b", given->trans_b)) ||
        (in_place && clb_check_diagonal(given->diagonal)))
        return CLUTIL_ERROR_ARGUMENT;
    if (gemm && given->triangle != CLB_WHOLE && given->m != given->n)
        return clutil_fail(CLUTIL_ERROR_ARGUMENT,
                           "a triangle needs a square C, but m is %zu and n is %zu", given->m,
                           given->n);
    if (!given->alpha || (!given->beta && !in_place))
        return clutil_fail(CLUTIL_ERROR_ARGUMENT, "%s is NULL", given->alpha ? "beta" : "alpha");
    return CLUTIL_OK;
}

static struct clb_scalar read_scalar(const void *value, enum clb_precision precision, bool is_real)
{
    union clb_any_scalar scalar = {.doubles = {0}};
    memcpy(&scalar, value, clb_element_size(is_real ? clb_real_precision(precision) : precision));
    return clb_is_double(precision) ? (struct clb_scalar){scalar.doubles[0], scalar.doubles[1]}
                                    : (struct clb_scalar){scalar.floats[0], scalar.floats[1]};
}

static void read_choices(struct clb_problem *problem, const clutil_level3_problem *given)
{
    const clutil_level3_routine routine = given->routine;
    const bool row_major = given->layout == CLUTIL_ROW_MAJOR;
    problem->routine = routine;
    if (clb_is_hermitian(routine) && !clb_is_complex(problem->precision))
        problem->routine--; /* the symmetric one comes just before */
    problem->alpha = read_scalar(given->alpha, problem->precision, routine == CLUTIL_LEVEL3_HERK);
    if (!clb_is_in_place(routine))
        problem->beta = read_scalar(given->beta, problem->precision,
                                    is_update(routine) && clb_is_hermitian(routine));

    clutil_triangle triangle = given->triangle;
    if (row_major && triangle != CLB_WHOLE)
        triangle = triangle == CLUTIL_UPPER ? CLUTIL_LOWER : CLUTIL_UPPER;
    if (clb_has_square(routine))
        problem->square =
            (struct clb_square){(given->side == CLUTIL_LEFT) != row_major ? CLB_SIDE_A : CLB_SIDE_B,
                                triangle, given->diagonal == CLUTIL_UNIT};
    else
        problem->triangle = triangle;
}

/* ---- Matrices -------------------------------------------------------------------------------- */

struct dimension {
    const char *name;
    size_t size;
};

/* A matrix as the caller gave it. The dimensions are those after op(). */
struct argument {
    char name;
    const void *data;
    clutil_buffer *buffer;
    size_t ld;
    clutil_transpose trans;
    struct dimension rows, columns;
};

enum { RESULT = 2, MATRICES }; /* after a factor for each side */

/* Fills in the left factor, the right factor and the result, as the caller sees them. */
static void name_matrices(struct argument matrices[MATRICES], const struct clb_arguments *arguments)
{
    const clutil_level3_problem *const given = &arguments->given;
    const clutil_level3_routine routine = given->routine;
    const struct dimension n = {"n", given->n}, k = {"k", given->k};
    const struct dimension m = is_update(routine) ? n : (struct dimension){"m", given->m};
    struct argument a = {'a', given->a, arguments->a, given->lda, given->trans_a, m, k};
    struct argument b = {'b', given->b, arguments->b, given->ldb, given->trans_b, k, n};
    struct argument c = {'c', given->c, arguments->c, given->ldc, CLUTIL_NO_TRANS, m, n};
    if (clb_is_rank_k(routine))
        b = (struct argument){'a', a.data, a.buffer, a.ld, a.trans, k, n};
    if (is_update(routine))
        b.trans = a.trans != CLUTIL_NO_TRANS  ? CLUTIL_NO_TRANS
                  : clb_is_hermitian(routine) ? CLUTIL_CONJ_TRANS
                                              : CLUTIL_TRANS;
    if (clb_has_square(routine))
        a.rows = a.columns = given->side == CLUTIL_LEFT ? m : n;
    if (clb_is_in_place(routine)) {
        c.name = arguments->is_struct ? 'c' : 'b';
        b = c;
    } else if (clb_has_square(routine)) {
        a.trans = b.trans = CLUTIL_NO_TRANS;
        b.rows = m;
    }
    const bool a_is_right = clb_has_square(routine) && given->side == CLUTIL_RIGHT;
    matrices[a_is_right] = a;
    matrices[!a_is_right] = b;
    matrices[RESULT] = c;
}

static clutil_status read_matrix(struct clb_matrix *matrix, struct argument argument,
                                 const clutil_level3_problem *given)
{
    const bool flipped = (argument.trans != CLUTIL_NO_TRANS) != (given->layout == CLUTIL_ROW_MAJOR);
    const struct dimension inner = flipped ? argument.columns : argument.rows;
    const struct dimension outer = flipped ? argument.rows : argument.columns;
    *matrix = (struct clb_matrix){.name = argument.name,
                                  .data = (char *)argument.data,
                                  .buffer = argument.buffer,
                                  .element_size = clutil_type_size(given->type),
                                  .rect = {.rows = inner.size, .columns = outer.size},
                                  .ld = argument.ld};
    if (argument.ld < clb_max(inner.size, 1))
        return clutil_fail(CLUTIL_ERROR_ARGUMENT,
                           "ld%c is %zu, but must be at least 1 and at least %s, which is %zu",
                           argument.name, argument.ld, inner.name, inner.size);
    if (clb_matrix_span(matrix) > PTRDIFF_MAX)
        return clutil_fail(CLUTIL_ERROR_ARGUMENT,
                           "the size of %c overflows: %s is %zu, %s is %zu and ld%c is %zu",
                           argument.name, inner.name, inner.size, outer.name, outer.size,
                           argument.name, argument.ld);
    return CLUTIL_OK;
}

static clutil_status read_matrices(struct clb_problem *problem,
                                   const struct clb_arguments *arguments)
{
    struct argument matrices[MATRICES];
    name_matrices(matrices, arguments);
    const bool row_major = arguments->given.layout == CLUTIL_ROW_MAJOR;
    for (size_t i = 0; i < RESULT; i++) {
        struct clb_input *const operand = &problem->operands[i ^ row_major];
        operand->transposed = matrices[i].trans != CLUTIL_NO_TRANS;
        operand->conjugated =
            matrices[i].trans == CLUTIL_CONJ_TRANS && clb_is_complex(problem->precision);
        if (read_matrix(&operand->matrix, matrices[i], &arguments->given))
            return CLUTIL_ERROR_ARGUMENT;
    }
    const clutil_status status = read_matrix(&problem->c, matrices[RESULT], &arguments->given);
    problem->m = problem->c.rect.rows;
    problem->n = problem->c.rect.columns;
    problem->k = matrices[0].columns.size;
    return status;
}

/* ---- Where they are -------------------------------------------------------------------------- */

struct place {
    clutil_buffer *whole; /* NULL in host memory */
    uintptr_t offset;
};

static clutil_status locate(struct place *place, const struct clb_matrix *matrix,
                            clutil_queue *queue)
{
    clutil_buffer *const buffer = matrix->buffer;
    const char name = matrix->name;
    *place = (struct place){NULL, (uintptr_t)matrix->data};
    if (!queue)
        return matrix->data ? CLUTIL_OK : clutil_fail(CLUTIL_ERROR_ARGUMENT, "%c is NULL", name);
    if (!buffer) {
        const clutil_status status = clutil_refuse_null("buffer");
        return clutil_fail(status, "%c: %s", name, clutil_last_error());
    }
    if (clutil_buffer_context(buffer) != clutil_queue_context(queue))
        return clutil_fail(CLUTIL_ERROR_ARGUMENT, "%c and the queue belong to different contexts",
                           name);
    if (clutil_buffer_size(buffer) < clb_matrix_span(matrix))
        return clutil_fail(CLUTIL_ERROR_ARGUMENT, "%c has %zu bytes, but its matrix needs %zu",
                           name, clutil_buffer_size(buffer), clb_matrix_span(matrix));
    size_t offset = 0;
    place->whole = clutil_buffer_whole(buffer, &offset);
    place->offset = offset;
    if (offset % matrix->element_size != 0)
        return clutil_fail(CLUTIL_ERROR_ARGUMENT,
                           "%c is a view whose offset is not a multiple of an element's %zu bytes",
                           name, matrix->element_size);
    return CLUTIL_OK;
}

/* A matrix that the call does not use may be anywhere. */
clutil_status clb_check_places(const struct clb_problem *problem, clutil_queue *queue)
{
    if (problem->m == 0 || problem->n == 0 || (!queue && clb_problem_changes_nothing(problem)))
        return CLUTIL_OK;
    struct place c = {0}, operand = {0};
    if (locate(&c, &problem->c, queue))
        return clutil_last_status();
    for (enum clb_side side = CLB_SIDE_A; side <= CLB_SIDE_B; side++) {
        const struct clb_matrix *const matrix = &problem->operands[side].matrix;
        if (!clb_problem_has_input(problem, side))
            continue;
        if (locate(&operand, matrix, queue))
            return clutil_last_status();
        if (operand.whole == c.whole &&
            clb_problem_overlaps(problem, side, operand.offset, c.offset))
            return clutil_fail(CLUTIL_ERROR_ARGUMENT, "%c overlaps %c", problem->c.name,
                               matrix->name);
    }
    return CLUTIL_OK;
}

clutil_status clb_problem_read(struct clb_problem *problem, const struct clb_arguments *arguments)
{
    const clutil_level3_problem *const given = &arguments->given;
    const char *const function = arguments->function;
    *problem = (struct clb_problem){.type = given->type};
    if (clb_precision_for_type(function, given->type, &problem->precision) ||
        clb_check_layout(function, given->layout))
        return CLUTIL_ERROR_ARGUMENT;
    clutil_status status = check_flags(arguments, clb_is_complex(problem->precision));
    if (status == CLUTIL_OK) {
        read_choices(problem, given);
        status = read_matrices(problem, arguments);
    }
    status = status ? status : clb_check_places(problem, arguments->queue);
    return status ? clutil_fail(status, "%s: %s", function, clutil_last_error()) : CLUTIL_OK;
}

/* ---- Back to arguments ----------------------------------------------------------------------- */

static union clb_any_scalar write_scalar(struct clb_scalar scalar, enum clb_precision precision)
{
    if (clb_is_double(precision))
        return (union clb_any_scalar){.doubles = {scalar.real, scalar.imaginary}};
    return (union clb_any_scalar){.floats = {(float)scalar.real, (float)scalar.imaginary}};
}

static clutil_transpose transpose_of(const struct clb_input *operand)
{
    if (operand->conjugated)
        return CLUTIL_CONJ_TRANS;
    return operand->transposed ? CLUTIL_TRANS : CLUTIL_NO_TRANS;
}

clutil_level3_problem clb_problem_write(const struct clb_problem *problem,
                                        union clb_any_scalar scalars[2])
{
    const struct clb_square square = problem->square;
    const struct clb_input *const first = &problem->operands[square.side];
    const struct clb_input *const second = &problem->operands[clb_other_side(square.side)];
    const struct clb_piece a = clb_matrix_piece_at(&first->matrix, 0, 0);
    const struct clb_piece b = clb_matrix_piece_at(&second->matrix, 0, 0);
    const struct clb_piece c = clb_matrix_piece_at(&problem->c, 0, 0);
    scalars[0] = write_scalar(problem->alpha, problem->precision);
    scalars[1] = write_scalar(problem->beta, problem->precision);
    return (clutil_level3_problem){
        .size = sizeof(clutil_level3_problem),
        .routine = problem->routine,
        .type = problem->type,
        .layout = CLUTIL_COL_MAJOR,
        .side = square.side == CLB_SIDE_A ? CLUTIL_LEFT : CLUTIL_RIGHT,
        .triangle = clb_has_square(problem->routine) ? square.stored : problem->triangle,
        .trans_a = transpose_of(first),
        .trans_b = transpose_of(second),
        .diagonal = square.unit ? CLUTIL_UNIT : CLUTIL_NON_UNIT,
        .m = problem->m,
        .n = problem->n,
        .k = problem->k,
        .alpha = &scalars[0],
        .beta = &scalars[1],
        .a = a.data,
        .b = b.data,
        .c = c.data,
        .lda = a.ld,
        .ldb = b.ld,
        .ldc = c.ld,
    };
}

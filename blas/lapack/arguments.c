#include "lapack/arguments.h"

#include "gemm/arguments.h"
#include "matrix/sizes.h"

#include <limits.h>

enum {
    HAS_M = 1 << 0,
    HAS_K = 1 << 1,
    HAS_B = 1 << 2,
    HAS_TRANS = 1 << 3,
    HAS_TRIANGLE = 1 << 4,
    HAS_PIVOTS = 1 << 5,
    HAS_TAU = 1 << 6,
    WRITES_A = 1 << 7,
};

static const unsigned signatures[] = {
    [CLUTIL_LAPACK_GETRF] = HAS_M | HAS_PIVOTS | WRITES_A,
    [CLUTIL_LAPACK_GETRS] = HAS_TRANS | HAS_PIVOTS | HAS_B,
    [CLUTIL_LAPACK_GESV] = HAS_PIVOTS | HAS_B | WRITES_A,
    [CLUTIL_LAPACK_GETRI] = HAS_PIVOTS | WRITES_A,
    [CLUTIL_LAPACK_POTRF] = HAS_TRIANGLE | WRITES_A,
    [CLUTIL_LAPACK_POTRS] = HAS_TRIANGLE | HAS_B,
    [CLUTIL_LAPACK_POSV] = HAS_TRIANGLE | HAS_B | WRITES_A,
    [CLUTIL_LAPACK_POTRI] = HAS_TRIANGLE | WRITES_A,
    [CLUTIL_LAPACK_TRTRS] = HAS_TRIANGLE | HAS_TRANS | HAS_B,
    [CLUTIL_LAPACK_GEQRF] = HAS_M | HAS_TAU | WRITES_A,
    [CLUTIL_LAPACK_ORGQR] = HAS_M | HAS_K | HAS_TAU | WRITES_A,
    [CLUTIL_LAPACK_ORMQR] = HAS_TRANS | HAS_M | HAS_K | HAS_TAU | HAS_B,
    [CLUTIL_LAPACK_GELS] = HAS_TRANS | HAS_M | HAS_B | WRITES_A,
};

#define REFUSE(...) clutil_fail(CLUTIL_ERROR_ARGUMENT, __VA_ARGS__)

static clutil_status check_flags(const clutil_lapack_problem *given, bool is_complex)
{
    const clutil_lapack_routine routine = given->routine;
    if ((unsigned)routine > CLUTIL_LAPACK_GELS)
        return REFUSE("routine is %d, not a clutil_lapack_routine", (int)routine);
    if (((signatures[routine] & HAS_TRANS) && clb_check_transpose("trans", given->trans)) ||
        ((signatures[routine] & HAS_TRIANGLE) && clb_check_triangle(given->triangle)) ||
        (routine == CLUTIL_LAPACK_TRTRS && clb_check_diagonal(given->diagonal)) ||
        (routine == CLUTIL_LAPACK_ORMQR && clb_check_side(given->side)))
        return CLUTIL_ERROR_ARGUMENT;
    if (given->preserves_a && routine != CLUTIL_LAPACK_GESV && (signatures[routine] & WRITES_A))
        return REFUSE("preserves_a is set, but only gesv can do without writing a");
    if (routine >= CLUTIL_LAPACK_ORMQR && is_complex && given->trans == CLUTIL_TRANS)
        return REFUSE("trans is CLUTIL_TRANS, not CLUTIL_NO_TRANS or CLUTIL_CONJ_TRANS");
    return CLUTIL_OK;
}

static clutil_status read_view(struct clb_view *view, const clutil_lapack_problem *given,
                               struct clb_matrix matrix)
{
    const char name = matrix.name;
    if (matrix.rect.rows > INT_MAX || matrix.rect.columns > INT_MAX)
        return REFUSE("%c is %zu x %zu, but neither may exceed %d", name, matrix.rect.rows,
                      matrix.rect.columns, INT_MAX);
    *view = (struct clb_view){.stored = matrix, .transposed = given->layout == CLUTIL_ROW_MAJOR};
    view->stored.rect = clb_shape_of(view);
    view->stored.element_size = clutil_type_size(given->type);
    if (matrix.ld < clb_max(view->stored.rect.rows, 1))
        return REFUSE("ld%c is %zu, but must be at least 1 and at least %c's %zu %s", name,
                      matrix.ld, name, view->stored.rect.rows,
                      view->transposed ? "columns" : "rows");
    const size_t span = clb_matrix_span(&view->stored);
    if (span > PTRDIFF_MAX)
        return REFUSE("the size of %c overflows: ld%c is %zu", name, name, matrix.ld);
    if (matrix.buffer && clutil_buffer_size(matrix.buffer) < span)
        return REFUSE("%c has %zu bytes, but its matrix needs %zu", name,
                      clutil_buffer_size(matrix.buffer), span);
    return span > 0 && !matrix.data && !matrix.buffer ? REFUSE("%c is NULL", name) : CLUTIL_OK;
}

static clutil_status read_matrices(struct clb_lapack *problem, const clutil_lapack_problem *given,
                                   clutil_buffer *buffer)
{
    const unsigned signature = signatures[given->routine];
    const size_t m = signature & HAS_M ? given->m : given->n, n = given->n;
    struct clb_rect a = {0, 0, m, n}, b = {0, 0, clb_max(m, n), given->nrhs};
    if (given->routine == CLUTIL_LAPACK_ORMQR) {
        b = a;
        a = (struct clb_rect){0, 0, given->side == CLUTIL_LEFT ? m : n, given->k};
    }
    problem->count = signature & HAS_K ? given->k : clb_min(m, n);
    if (given->routine == CLUTIL_LAPACK_ORGQR && n > m)
        return REFUSE("n is %zu, but must not exceed m, which is %zu", n, m);
    if (problem->count > clb_min(a.rows, a.columns))
        return REFUSE("k is %zu, but must not exceed %zu", given->k, clb_min(a.rows, a.columns));
    if (read_view(&problem->a, given,
                  (struct clb_matrix){'a', given->a, buffer, .rect = a, .ld = given->lda}) ||
        ((signature & HAS_B) &&
         read_view(&problem->b, given,
                   (struct clb_matrix){'b', given->b, .rect = b, .ld = given->ldb})))
        return CLUTIL_ERROR_ARGUMENT;

    const struct clb_matrix *const x = &problem->a.stored, *const y = &problem->b.stored;
    const struct clb_problem pair = {
        .m = y->rect.rows, .n = y->rect.columns, .operands = {{.matrix = *x}}, .c = *y};
    if (clb_matrix_bytes(x) > 0 && clb_matrix_bytes(y) > 0 &&
        clb_problem_overlaps(&pair, CLB_SIDE_A, (uintptr_t)x->data, (uintptr_t)y->data))
        return REFUSE("b overlaps a");
    return CLUTIL_OK;
}

static clutil_status read_scalars(struct clb_lapack *problem, const clutil_lapack_problem *given)
{
    const unsigned signature = signatures[given->routine];
    const bool pivots = signature & HAS_PIVOTS;
    problem->scalars =
        (struct clb_matrix){.data = pivots                ? (char *)given->pivots
                                    : signature & HAS_TAU ? given->tau
                                                          : NULL,
                            .element_size = pivots ? sizeof(int) : clutil_type_size(given->type),
                            .rect = {0, 0, 1, problem->count},
                            .ld = 1};
    if ((signature & (HAS_PIVOTS | HAS_TAU)) && !problem->scalars.data && problem->count > 0)
        return REFUSE("%s is NULL", pivots ? "pivots" : "tau");
    return CLUTIL_OK;
}

static void take_adjoint(struct clb_view *view, enum clb_precision precision)
{
    view->transposed = !view->transposed;
    view->conjugated = clb_is_complex(precision);
}

static void normalise(struct clb_lapack *problem, const clutil_lapack_problem *given)
{
    const clutil_lapack_routine routine = problem->routine;
    const bool on_right = routine == CLUTIL_LAPACK_ORMQR && given->side == CLUTIL_RIGHT;
    const bool is_wide = routine == CLUTIL_LAPACK_GELS && given->m < given->n;
    const bool is_cholesky = (signatures[routine] & HAS_TRIANGLE) && routine != CLUTIL_LAPACK_TRTRS;
    if (is_wide || (is_cholesky && given->triangle == CLUTIL_UPPER))
        take_adjoint(&problem->a, problem->precision);
    if (on_right)
        take_adjoint(&problem->b, problem->precision);
    if (on_right || is_wide)
        problem->trans = given->trans == CLUTIL_NO_TRANS ? CLUTIL_CONJ_TRANS : CLUTIL_NO_TRANS;
}

clutil_status clb_lapack_read(struct clb_lapack *problem, const clutil_lapack_problem *given,
                              const char *function, clutil_buffer *buffer)
{
    *problem =
        (struct clb_lapack){given->routine, given->type, .trans = given->trans,
                            .triangle = given->triangle, .unit = given->diagonal == CLUTIL_UNIT};
    if (clb_precision_for_type(function, given->type, &problem->precision) ||
        clb_check_layout(function, given->layout))
        return CLUTIL_ERROR_ARGUMENT;
    if (check_flags(given, clb_is_complex(problem->precision)) ||
        read_matrices(problem, given, buffer) || read_scalars(problem, given))
        return REFUSE("%s: %s", function, clutil_last_error());
    problem->writes_a = signatures[given->routine] & WRITES_A;
    problem->preserves_a = given->preserves_a;
    normalise(problem, given);
    return CLUTIL_OK;
}

size_t clb_lapack_accesses(const struct clb_lapack *problem, clutil_access accesses[3])
{
    const struct clb_matrix *const matrices[] = {&problem->a.stored, &problem->b.stored,
                                                 &problem->scalars};
    size_t count = 0;
    for (size_t i = 0; i < 3; i++)
        if (matrices[i]->data && clb_matrix_bytes(matrices[i]) > 0)
            accesses[count++] = clb_matrix_access(
                matrices[i], i == 1 || (problem->writes_a && (i == 2 || !problem->preserves_a))
                                 ? CLUTIL_ACCESS_READ_WRITE
                                 : CLUTIL_ACCESS_READ);
    return count;
}

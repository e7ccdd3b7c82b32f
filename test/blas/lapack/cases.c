#include "cases.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { GAP = 3 };

enum trait {
    TRIANGLE = 1 << 0,
    SIDE = 1 << 1,
    DIAGONAL = 1 << 2,
    TALL = 1 << 3,
    WIDE = 1 << 4,
    TRANS = 1 << 5,
    HAS_B = 1 << 6,
    READS_A = 1 << 7, /* and does not write it */
    TAKES_FACTORS = 1 << 8,
};

static const unsigned traits[] = {
    [ROUTINE(GETRF)] = TALL | WIDE,
    [ROUTINE(GETRS)] = TRANS | HAS_B | READS_A | TAKES_FACTORS,
    [ROUTINE(GESV)] = HAS_B,
    [ROUTINE(GETRI)] = TAKES_FACTORS,
    [ROUTINE(POTRF)] = TRIANGLE,
    [ROUTINE(POTRS)] = TRIANGLE | HAS_B | READS_A | TAKES_FACTORS,
    [ROUTINE(POSV)] = TRIANGLE | HAS_B,
    [ROUTINE(POTRI)] = TRIANGLE | TAKES_FACTORS,
    [ROUTINE(TRTRS)] = TRIANGLE | DIAGONAL | TRANS | HAS_B | READS_A,
    [ROUTINE(GEQRF)] = TALL | WIDE,
    [ROUTINE(ORGQR)] = TALL | TAKES_FACTORS,
    [ROUTINE(ORMQR)] = SIDE | TALL | TRANS | HAS_B | READS_A | TAKES_FACTORS,
    [ROUTINE(GELS)] = TALL | WIDE | TRANS | HAS_B,
};

static bool has(clutil_lapack_routine routine, enum trait trait)
{
    return traits[routine] & trait;
}

static size_t transposes(clutil_lapack_routine routine)
{
    return !has(routine, TRANS) ? 1 : has(routine, TALL) ? 2 : 3;
}

size_t lapack_forms(clutil_lapack_routine routine)
{
    return 2 * transposes(routine)
           << __builtin_popcount(traits[routine] & (TRIANGLE | SIDE | DIAGONAL | WIDE));
}

/* Takes the form's next bit, if the routine has that choice. */
static bool pick(struct lapack_case *wanted, enum trait trait)
{
    const bool picked = has(wanted->routine, trait) && wanted->form % 2;
    wanted->form /= has(wanted->routine, trait) ? 2 : 1;
    return picked;
}

static clutil_lapack_problem problem_for(struct lapack_case wanted)
{
    const clutil_lapack_routine routine = wanted.routine;
    clutil_lapack_problem x = {sizeof x, routine, wanted.type, .nrhs = wanted.other};
    x.layout = wanted.form % 2 ? CLUTIL_ROW_MAJOR : CLUTIL_COL_MAJOR;
    wanted.form /= 2;
    if (has(routine, TRIANGLE))
        x.triangle = pick(&wanted, TRIANGLE) ? CLUTIL_UPPER : CLUTIL_LOWER;
    x.side = pick(&wanted, SIDE) ? CLUTIL_RIGHT : CLUTIL_LEFT;
    x.diagonal = pick(&wanted, DIAGONAL) ? CLUTIL_UNIT : CLUTIL_NON_UNIT;
    const bool is_wide = pick(&wanted, WIDE);
    x.m = is_wide ? wanted.shorter : wanted.order;
    x.n = is_wide || !has(routine, TALL) ? wanted.order : wanted.shorter;
    x.k = routine == ROUTINE(ORGQR) ? x.n - x.n / 4 : x.n;
    const clutil_transpose choices[] = {CLUTIL_NO_TRANS,
                                        is_complex(x.type) ? CLUTIL_CONJ_TRANS : CLUTIL_TRANS,
                                        is_complex(x.type) ? CLUTIL_TRANS : CLUTIL_CONJ_TRANS};
    x.trans = choices[wanted.form % transposes(routine)];
    return x;
}

/* ---- In the array ---------------------------------------------------------------------------- */

static dense load(const clutil_lapack_problem *x, const void *from, size_t ld, dense shape)
{
    const dense result = zeros(shape.rows, shape.columns);
    EACH_ELEMENT (i, j, result)
        AT(result, i, j) =
            (double complex)number_load(x->type, from, index_of(x->layout, ld, i, j));
    return result;
}

dense lapack_a(const struct lapack_data *data)
{
    return load(&data->problem, data->problem.a, data->problem.lda, data->a);
}

dense lapack_b(const struct lapack_data *data)
{
    return load(&data->problem, data->problem.b, data->problem.ldb, data->b);
}

static size_t count_scalars(const struct lapack_data *data)
{
    const size_t rows = data->a.rows, columns = data->a.columns;
    return data->problem.routine == ROUTINE(ORGQR) ? data->problem.k
           : rows < columns                        ? rows
                                                   : columns;
}

dense lapack_tau(const struct lapack_data *data)
{
    return load(&data->problem, data->problem.tau, 1, (dense){count_scalars(data), .columns = 1});
}

/* Rounds the matrix to what was stored. */
static void store(const struct lapack_data *data, void *to, size_t ld, dense matrix)
{
    const clutil_lapack_problem *const x = &data->problem;
    const double scale = ldexp(1, data->wanted.exponent);
    EACH_ELEMENT (i, j, matrix) {
        const size_t index = index_of(x->layout, ld, i, j);
        number_store(x->type, to, index, AT(matrix, i, j) * scale);
        AT(matrix, i, j) = (double complex)(number_load(x->type, to, index) / scale);
    }
}

static char *element_of_a(const clutil_lapack_problem *x, size_t i, size_t j)
{
    return (char *)x->a + index_of(x->layout, x->lda, i, j) * clutil_type_size(x->type);
}

static void undo(struct lapack_data *data, char *at, size_t bytes)
{
    memcpy(at, data->before + (at - data->array), bytes);
}

void lapack_set(struct lapack_data *data, size_t i, size_t j, double complex value)
{
    number_store(data->problem.type, element_of_a(&data->problem, i, j), 0, value);
    memcpy(data->before, data->array, data->bytes);
}

/* ---- Creating -------------------------------------------------------------------------------- */

static dense draw_a(struct lapack_case wanted, const clutil_lapack_problem *x)
{
    const double condition = is_cholesky(x->routine) ? sqrt(wanted.condition) : wanted.condition;
    const dense a = condition > 0 ? conditioned(x->type, x->m, x->n, condition)
                                  : random_matrix(x->type, x->m, x->n);
    if (!x->triangle)
        return a;
    if (condition > 0 && is_cholesky(x->routine))
        return hermitian(product(a, adjoint(a)), x->triangle);
    /* Else it would not be definite, or its inverse would overflow. */
    EACH_ELEMENT (i, j, a)
        AT(a, i, j) = i == j ? 4 + AT(a, i, j) : AT(a, i, j) / sqrt((double)x->n);
    return is_cholesky(x->routine) ? hermitian(a, x->triangle)
                                   : triangle_of(a, x->triangle, x->diagonal);
}

static void draw(struct lapack_data *data)
{
    clutil_lapack_problem *const x = &data->problem;
    data->a = draw_a(data->wanted, x);
    const dense a = op(x->trans, data->a);
    if (x->routine == ROUTINE(GELS) && a.rows < a.columns) {
        data->solution = product(adjoint(a), random_matrix(x->type, a.rows, x->nrhs));
        data->b = corner(product(a, data->solution), a.columns, x->nrhs);
    } else if (has(x->routine, HAS_B)) {
        data->b = random_matrix(x->type, data->wanted.order, x->nrhs);
        data->b = x->side == CLUTIL_RIGHT ? adjoint(data->b) : data->b;
    }
}

/* Returns the bytes that it takes. */
static size_t lay_out(const clutil_lapack_problem *x, dense matrix, size_t gap, size_t *ld)
{
    const bool by_rows = x->layout == CLUTIL_ROW_MAJOR;
    *ld = (by_rows ? matrix.columns : matrix.rows) + gap;
    return (*ld * (by_rows ? matrix.rows : matrix.columns) + gap) * clutil_type_size(x->type);
}

static void factor(clutil_context *context, clutil_lapack_problem x)
{
    x.n = x.k;
    x.routine = is_lu(x.routine)         ? ROUTINE(GETRF)
                : is_cholesky(x.routine) ? ROUTINE(POTRF)
                                         : ROUTINE(GEQRF);
    x.info = NULL;
    ASSERT_OK(clutil_lapack(context, &x, NULL));
}

static void spoil_what_does_not_count(const struct lapack_data *data)
{
    const clutil_lapack_problem *const x = &data->problem;
    const size_t size = clutil_type_size(x->type);
    const bool are_reflectors = has(x->routine, TAKES_FACTORS) && has(x->routine, TALL);
    const bool is_hermitian = is_cholesky(x->routine) && !has(x->routine, TAKES_FACTORS);
    EACH_ELEMENT (i, j, data->a)
        if (!is_in_triangle(x->triangle, i, j) || (i == j && x->diagonal == CLUTIL_UNIT) ||
            (are_reflectors && (i <= j || j >= x->k)))
            memcpy(element_of_a(x, i, j), data->array, size);
        else if (i == j && is_hermitian) /* as LAPACK's testers do */
            number_store(x->type, element_of_a(x, i, j), 0, AT(data->a, i, j) + 1e30 * I);
    EACH_ELEMENT (i, j, data->b)
        if (data->solution.rows && i >= data->wanted.shorter)
            number_store(x->type, x->b, index_of(x->layout, x->ldb, i, j), NAN);
}

struct lapack_data *lapack_create(clutil_context *context, struct lapack_case wanted)
{
    wanted.shorter = wanted.shorter ? wanted.shorter : wanted.order - wanted.order / 3;
    wanted.other = wanted.other ? wanted.other : 3;
    struct lapack_data *const data = malloc(sizeof *data);
    ck_assert_ptr_nonnull(data);
    *data = (struct lapack_data){wanted, .problem = problem_for(wanted)};
    clutil_lapack_problem *const x = &data->problem;
    x->preserves_a = wanted.preserves_a;
    draw(data);

    const size_t size = clutil_type_size(x->type), a = GAP * size;
    const size_t b = a + lay_out(x, data->a, GAP, &x->lda),
                 scalars = b + lay_out(x, data->b, GAP + 2, &x->ldb);
    data->bytes = scalars + (wanted.order + GAP) * size;
    data->array = malloc(2 * data->bytes);
    ck_assert_ptr_nonnull(data->array);
    data->before = data->array + data->bytes;
    /* Signalling, as a double and as a float, so that any arithmetic changes its bits. */
    const uint32_t nan[] = {0x7fa00001, is_double(x->type) ? 0x7ff40000 : 0x7fa00001};
    for (size_t i = 0; i < data->bytes / sizeof *nan; i++)
        memcpy(data->array + i * sizeof *nan, &nan[i % 2], sizeof *nan);
    x->a = data->array + a;
    x->b = data->array + b;
    x->pivots = x->tau = data->array + scalars;
    x->info = &data->info;

    store(data, x->a, x->lda, data->a);
    store(data, x->b, x->ldb, data->b);
    if (has(x->routine, TAKES_FACTORS))
        factor(context, *x);
    if (x->routine == ROUTINE(ORGQR))
        data->a = lapack_a(data);
    spoil_what_does_not_count(data);
    if (x->routine == ROUTINE(ORMQR))
        x->m = data->b.rows, x->n = data->b.columns;
    memcpy(data->before, data->array, data->bytes);
    return data;
}

void lapack_free(struct lapack_data *data)
{
    free(data->array);
    free(data);
    dense_forget();
}

/* ---- Running --------------------------------------------------------------------------------- */

void lapack_restore(struct lapack_data *data)
{
    const clutil_lapack_problem *const x = &data->problem;
    const size_t size = clutil_type_size(x->type);
    EACH_ELEMENT (i, j, data->a)
        if (!has(x->routine, READS_A) && !x->preserves_a && is_in_triangle(x->triangle, i, j))
            undo(data, element_of_a(x, i, j), size);
    EACH_ELEMENT (i, j, data->b)
        if (data->info == 0)
            undo(data, (char *)x->b + index_of(x->layout, x->ldb, i, j) * size, size);
    if (x->routine == ROUTINE(GETRF) || x->routine == ROUTINE(GESV) || x->routine == ROUTINE(GEQRF))
        undo(data, x->tau, count_scalars(data) * (is_lu(x->routine) ? sizeof(int) : size));
    ck_assert_msg(memcmp(data->array, data->before, data->bytes) == 0,
                  "routine %d in %s, form %zu, wrote what is not its result", x->routine,
                  clutil_type_name(x->type), data->wanted.form);
}

void lapack_check(clutil_context *context, struct lapack_data *data,
                  const clutil_gemm_options *options)
{
    ASSERT_OK(options || data->problem.preserves_a ? clutil_lapack(context, &data->problem, options)
                                                   : lapack_call(context, &data->problem));
    ck_assert_uint_eq(data->info, 0);
    lapack_judge(data);
    lapack_restore(data);
}

void lapack_run(clutil_context *context, struct lapack_case wanted,
                const clutil_gemm_options *options)
{
    struct lapack_data *const data = lapack_create(context, wanted);
    lapack_check(context, data, options);
    lapack_free(data);
}

clutil_context *lapack_context(const char *devices, clutil_type type, size_t order, size_t width)
{
    const size_t panel = (order + 31) / 32 * 32 * width * clutil_type_size(type);
    char memory[32];
    snprintf(memory, sizeof memory, "%zu", panel * 16 + 16);
    return product_context(devices, memory);
}

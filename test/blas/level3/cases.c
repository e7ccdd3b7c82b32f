#include "cases.h"

#include <math.h>
#include <stdlib.h>

enum { GUARD = 67, PADDING = 3 }; /* in elements */
enum { A, B, C, MATRICES };

unsigned level3_forms(clutil_level3_routine routine)
{
    return is_in_place(routine) ? 48 : is_update(routine) ? 12 : 8;
}

bool level3_exists(clutil_level3_routine routine, clutil_type type)
{
    return is_complex(type) || !is_hermitian(routine);
}

static unsigned take_digit(size_t *form, unsigned base)
{
    const unsigned digit = (unsigned)(*form % base);
    *form /= base;
    return digit;
}

/* What the routine lacks stays 0, which is not a valid flag. */
static clutil_level3_problem choose_flags(struct level3_case wanted)
{
    clutil_level3_problem x = {.size = sizeof x, .routine = wanted.routine, .type = wanted.type};
    x.triangle = CLUTIL_UPPER + take_digit(&wanted.form, 2);
    if (!is_update(x.routine))
        x.side = CLUTIL_LEFT + take_digit(&wanted.form, 2);
    if (is_update(x.routine) || is_in_place(x.routine))
        x.trans_a = CLUTIL_NO_TRANS + take_digit(&wanted.form, 3);
    if (is_update(x.routine) && is_complex(x.type) && x.trans_a != CLUTIL_NO_TRANS)
        x.trans_a = is_hermitian(x.routine) ? CLUTIL_CONJ_TRANS : CLUTIL_TRANS;
    if (is_in_place(x.routine))
        x.diagonal = CLUTIL_NON_UNIT + take_digit(&wanted.form, 2);
    x.layout = CLUTIL_COL_MAJOR - take_digit(&wanted.form, 2);
    x.n = x.side == CLUTIL_LEFT ? wanted.other : wanted.order;
    if (is_update(x.routine))
        x.k = wanted.other;
    else
        x.m = x.side == CLUTIL_LEFT ? wanted.order : wanted.other;
    return x;
}

struct matrix {
    size_t rows, columns; /* as stored */
    bool square;          /* only a triangle counts */
    size_t ld, offset;
};

static void shape_matrices(struct matrix matrices[MATRICES], const clutil_level3_problem *problem)
{
    const clutil_level3_problem x = level3_completed(*problem);
    const bool update = is_update(x.routine), plain = x.trans_a == CLUTIL_NO_TRANS;
    matrices[C] = (struct matrix){x.m, x.n, .square = update};
    matrices[A] = update ? (struct matrix){plain ? x.n : x.k, .columns = plain ? x.k : x.n}
                         : (struct matrix){x.k, x.k, .square = true};
    const bool has_b = !is_rank_k(x.routine) && !is_in_place(x.routine);
    matrices[B] = has_b ? matrices[update ? A : C] : (struct matrix){0};
}

/* Returns the elements that the array needs. */
static size_t place_matrices(struct matrix matrices[MATRICES], bool by_rows, bool interleaved)
{
    size_t shared_ld = 0, next = GUARD, end = GUARD;
    for (size_t i = 0; i < MATRICES; i++)
        shared_ld += (by_rows ? matrices[i].columns : matrices[i].rows) + PADDING;
    for (size_t i = 0; i < MATRICES; i++) {
        struct matrix *const matrix = &matrices[i];
        const size_t length = (by_rows ? matrix->columns : matrix->rows) + PADDING;
        matrix->ld = interleaved ? shared_ld : length + i;
        matrix->offset = next;
        const size_t after = next + (by_rows ? matrix->rows : matrix->columns) * matrix->ld + GUARD;
        end = after > end ? after : end;
        next = interleaved ? next + length : after;
    }
    return end;
}

static void fill_with_nan(char *array, size_t bytes, clutil_type type)
{
    static const uint32_t single = 0x7fa00001;
    static const uint64_t twice = 0x7ff4000000000001;
    const size_t size = clutil_type_size(real_type(type));
    for (size_t at = 0; at < bytes; at += size)
        memcpy(array + at, is_double(type) ? (const void *)&twice : &single, size);
}

/* trsm's triangle is well conditioned: small numbers beside a diagonal that is far from 0. */
static void fill(const struct level3_data *data, struct matrix matrix)
{
    const clutil_level3_problem *const x = &data->problem;
    const bool solves = matrix.square && x->routine == CLUTIL_LEVEL3_TRSM;
    const double scale = solves ? 1 / sqrt((double)matrix.rows) : 1;
    for (size_t j = 0; j < matrix.columns; j++)
        for (size_t i = 0; i < matrix.rows; i++) {
            const bool diagonal = matrix.square && i == j;
            if ((matrix.square && !is_in_triangle(x->triangle, i, j)) ||
                (diagonal && x->diagonal == CLUTIL_UNIT))
                continue;
            const size_t index = matrix.offset + index_of(x->layout, matrix.ld, i, j);
            const number value = number_random(x->type);
            if (diagonal && is_hermitian(x->routine))
                number_store(real_type(x->type), data->array + index * clutil_type_size(x->type), 0,
                             value);
            else
                number_store(x->type, data->array, index,
                             diagonal && solves ? value + value / cabsl(value) : scale * value);
        }
}

/* Elements are about 1 at most, so a row of the square factor has a norm of about k. */
static double tolerance_of(const clutil_level3_problem *x, struct level3_case wanted)
{
    const double k = (double)level3_completed(*x).k;
    return (8 + sqrt(k)) * epsilon_of(x->type) * (cabs(wanted.alpha) * k + cabs(wanted.beta));
}

struct level3_data *level3_create(struct level3_case wanted)
{
    struct level3_data *const data = calloc(1, sizeof *data);
    ck_assert_ptr_nonnull(data);
    clutil_level3_problem *const x = &data->problem;
    *x = choose_flags(wanted);
    x->alpha = data->scalars[0];
    x->beta = is_in_place(x->routine) ? NULL : data->scalars[1];
    number_store(x->type, data->scalars[0], 0, wanted.alpha);
    number_store(x->type, data->scalars[1], 0, wanted.beta);
    data->tolerance = tolerance_of(x, wanted);

    struct matrix matrices[MATRICES];
    shape_matrices(matrices, x);
    const size_t size = clutil_type_size(x->type);
    data->bytes =
        size * place_matrices(matrices, x->layout == CLUTIL_ROW_MAJOR, wanted.interleaved);
    data->array = calloc(3, data->bytes);
    ck_assert_ptr_nonnull(data->array);
    fill_with_nan(data->array, data->bytes, x->type);
    for (size_t i = 0; i < MATRICES; i++) {
        data->offsets[i] = matrices[i].offset * size;
        if ((i == C && !is_in_place(x->routine) ? wanted.beta : wanted.alpha) != 0)
            fill(data, matrices[i]);
    }
    data->before = memcpy(data->array + data->bytes, data->array, data->bytes);
    data->expected = memcpy(data->before + data->bytes, data->array, data->bytes);

    x->lda = matrices[A].ld;
    x->ldb = matrices[B].ld;
    x->ldc = matrices[C].ld;
    x->a = data->array + data->offsets[A];
    x->b = data->array + data->offsets[B];
    x->c = data->expected + data->offsets[C];
    level3_reference(x, NULL);
    x->c = data->array + data->offsets[C];
    return data;
}

void level3_check(struct level3_data *data)
{
    const clutil_level3_problem *const x = &data->problem;
    const clutil_type real = real_type(x->type);
    const size_t size = clutil_type_size(real);
    for (size_t i = 0; i < data->bytes / size; i++) {
        if (memcmp(data->array + i * size, data->expected + i * size, size) == 0)
            continue;
        const double got = (double)creall(number_load(real, data->array, i));
        const double expected = (double)creall(number_load(real, data->expected, i));
        /* A zero is not the result of a sum, so it is exact. */
        if (!(fabs(got - expected) <= (expected == 0 ? 0 : data->tolerance)))
            ck_abort_msg("routine %d of %s, flags %d %d %d %d %d, m %zu, n %zu, k %zu, ldc %zu: "
                         "real %td of c is %.9g, not %.9g",
                         x->routine, clutil_type_name(x->type), x->layout, x->side, x->triangle,
                         x->trans_a, x->diagonal, x->m, x->n, x->k, x->ldc,
                         (ptrdiff_t)i - (ptrdiff_t)(data->offsets[C] / size), got, expected);
    }
    memcpy(data->array, data->before, data->bytes);
}

void level3_free(struct level3_data *data)
{
    free(data->array);
    free(data);
}

void level3_run(clutil_context *context, struct level3_case wanted,
                const clutil_gemm_options *options)
{
    struct level3_data *const data = level3_create(wanted);
    ASSERT_OK(clutil_level3(context, &data->problem, options));
    level3_check(data);
    level3_free(data);
}

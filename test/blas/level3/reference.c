#include "reference.h"

#include <stdlib.h>
#include <string.h>

/* Unlike re + I * im, this keeps a NaN to its own part. */
static number from_parts(long double re, long double im)
{
    const union {
        long double parts[2];
        number whole;
    } value = {{re, im}};
    return value.whole;
}

number number_load(clutil_type type, const void *array, size_t index)
{
    const float *const floats = array;
    const double *const doubles = array;
    if (!is_complex(type))
        return is_double(type) ? doubles[index] : floats[index];
    return is_double(type) ? from_parts(doubles[2 * index], doubles[2 * index + 1])
                           : from_parts(floats[2 * index], floats[2 * index + 1]);
}

void number_store(clutil_type type, void *array, size_t index, number value)
{
    const size_t size = clutil_type_size(type);
    const float floats[] = {(float)creall(value), (float)cimagl(value)};
    const double doubles[] = {(double)creall(value), (double)cimagl(value)};
    memcpy((char *)array + index * size, is_double(type) ? (const void *)doubles : floats, size);
}

/* Sanitizers would make this loop most of a suite's time. */
__attribute__((no_sanitize("address", "thread", "undefined"))) number
number_dot(const number *x, const number *y, size_t count)
{
    long double re = 0, im = 0;
    for (size_t p = 0; p < count; p++) {
        re += creall(x[p]) * creall(y[p]) - cimagl(x[p]) * cimagl(y[p]);
        im += creall(x[p]) * cimagl(y[p]) + cimagl(x[p]) * creall(y[p]);
    }
    return from_parts(re, im);
}

static double random_real(void)
{
    static uint64_t state = 1;
    state = state * 6364136223846793005U + 1442695040888963407U;
    return (double)(state >> 11 | 1) * 0x1p-52 - 1;
}

number number_random(clutil_type type)
{
    const double re = random_real();
    return from_parts(re, is_complex(type) ? random_real() : 0);
}

clutil_level3_problem level3_completed(clutil_level3_problem problem)
{
    if (is_update(problem.routine))
        problem.m = problem.n;
    else if (problem.routine != CLUTIL_LEVEL3_GEMM)
        problem.k = problem.side == CLUTIL_LEFT ? problem.m : problem.n;
    return problem;
}

/* ---- The factors: a result is the product of a left one, m x k, and a right one, k x n ---------
 */

/* Element (i, j) of op(matrix). */
static number element(const clutil_level3_problem *x, const void *matrix, size_t ld,
                      clutil_transpose trans, size_t i, size_t j)
{
    if (trans == CLUTIL_NO_TRANS)
        return number_load(x->type, matrix, index_of(x->layout, ld, i, j));
    const number value = number_load(x->type, matrix, index_of(x->layout, ld, j, i));
    return trans == CLUTIL_CONJ_TRANS ? conjl(value) : value;
}

static number symmetric_element(const clutil_level3_problem *x, size_t i, size_t j)
{
    const bool hermitian = is_hermitian(x->routine);
    const clutil_transpose mirror = hermitian ? CLUTIL_CONJ_TRANS : CLUTIL_TRANS;
    const number value = element(
        x, x->a, x->lda, is_in_triangle(x->triangle, i, j) ? CLUTIL_NO_TRANS : mirror, i, j);
    return hermitian && i == j ? creall(value) : value;
}

static number triangular_element(const clutil_level3_problem *x, size_t i, size_t j)
{
    if (i == j && x->diagonal == CLUTIL_UNIT)
        return 1;
    const bool stored = x->trans_a == CLUTIL_NO_TRANS ? is_in_triangle(x->triangle, i, j)
                                                      : is_in_triangle(x->triangle, j, i);
    return stored ? element(x, x->a, x->lda, x->trans_a, i, j) : 0;
}

static number factor_element(const clutil_level3_problem *x, bool left, size_t i, size_t j)
{
    if (left && (x->routine == CLUTIL_LEVEL3_GEMM || is_update(x->routine)))
        return element(x, x->a, x->lda, x->trans_a, i, j);
    if (x->routine == CLUTIL_LEVEL3_GEMM)
        return element(x, x->b, x->ldb, x->trans_b, i, j);
    if (is_update(x->routine)) {
        const number value = is_rank_k(x->routine) ? element(x, x->a, x->lda, x->trans_a, j, i)
                                                   : element(x, x->b, x->ldb, x->trans_a, j, i);
        return is_hermitian(x->routine) ? conjl(value) : value;
    }
    if (left == (x->side == CLUTIL_LEFT))
        return is_in_place(x->routine) ? triangular_element(x, i, j) : symmetric_element(x, i, j);
    return is_in_place(x->routine) ? element(x, x->c, x->ldc, CLUTIL_NO_TRANS, i, j)
                                   : element(x, x->b, x->ldb, CLUTIL_NO_TRANS, i, j);
}

/* The rows of the left factor or the columns of the right one, one after another. */
static number *gather(const clutil_level3_problem *x, bool left)
{
    const size_t lines = left ? x->m : x->n;
    number *const values = calloc(lines * x->k + 1, sizeof *values);
    if (!values)
        abort();
    for (size_t line = 0; line < lines; line++)
        for (size_t p = 0; p < x->k; p++)
            values[line * x->k + p] = factor_element(x, left, left ? line : p, left ? p : line);
    return values;
}

/* ---- The result ------------------------------------------------------------------------------ */

/* Replaces each line of the other factor by its solution. */
static void substitute(const clutil_level3_problem *x, number *rows, number *columns)
{
    const bool left = x->side == CLUTIL_LEFT;
    const bool forward = ((x->triangle == CLUTIL_LOWER) == (x->trans_a == CLUTIL_NO_TRANS)) == left;
    const size_t k = x->k;
    for (size_t line = 0; line < (left ? x->n : x->m); line++)
        for (size_t done = 0; done < k; done++) {
            const size_t i = forward ? done : k - 1 - done, known = forward ? 0 : i + 1;
            const number *const equation = (left ? rows : columns) + i * k;
            number *const unknowns = (left ? columns : rows) + line * k;
            unknowns[i] -= number_dot(equation + known, unknowns + known, done);
            unknowns[i] /= equation[i];
        }
}

/* Element (i, j) of the result, without beta C. */
static number product(const clutil_level3_problem *x, number alpha, const number *rows,
                      const number *columns, size_t i, size_t j)
{
    const size_t k = x->k;
    if (x->routine == CLUTIL_LEVEL3_TRSM)
        return alpha * (x->side == CLUTIL_LEFT ? columns[j * k + i] : rows[i * k + j]);
    const number value = alpha * number_dot(rows + i * k, columns + j * k, k);
    if (!is_update(x->routine) || is_rank_k(x->routine))
        return value;
    const number mirrored = alpha * number_dot(rows + j * k, columns + i * k, k);
    return value + (is_hermitian(x->routine) ? conjl(mirrored) : mirrored);
}

clutil_status level3_reference(const clutil_level3_problem *problem, void *user)
{
    (void)user;
    const clutil_level3_problem completed = level3_completed(*problem), *const x = &completed;
    const clutil_type type = x->type;
    const bool real_diagonal = is_update(x->routine) && is_hermitian(x->routine);
    const bool has_triangle = is_update(x->routine) || x->routine == CLUTIL_LEVEL3_GEMM;
    const number alpha =
        number_load(x->routine == CLUTIL_LEVEL3_HERK ? real_type(type) : type, x->alpha, 0);
    const number beta = is_in_place(x->routine)
                            ? 0
                            : number_load(real_diagonal ? real_type(type) : type, x->beta, 0);
    if ((alpha == 0 || x->k == 0) && beta == 1)
        return CLUTIL_OK;

    number *const rows = gather(x, true), *const columns = gather(x, false);
    if (x->routine == CLUTIL_LEVEL3_TRSM && alpha != 0)
        substitute(x, rows, columns);
    for (size_t j = 0; j < x->n; j++)
        for (size_t i = 0; i < x->m; i++) {
            if (has_triangle && !is_in_triangle(x->triangle, i, j))
                continue;
            const size_t index = index_of(x->layout, x->ldc, i, j);
            const bool real = real_diagonal && i == j;
            const number old = beta == 0 ? 0 : number_load(type, x->c, index);
            const number value = beta * (real ? creall(old) : old) +
                                 (alpha == 0 ? 0 : product(x, alpha, rows, columns, i, j));
            number_store(type, x->c, index, real ? creall(value) : value);
        }
    free(rows);
    free(columns);
    return CLUTIL_OK;
}

#include "routines.h"

#include <complex.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { SAMPLES = 24 };

typedef long double complex number;

const char *routine_name(clutil_level3_routine routine)
{
    static const char *const names[] = {"gemm",  "symm",  "hemm", "syrk", "herk",
                                        "syr2k", "her2k", "trmm", "trsm"};
    return names[routine];
}

static bool is_complex(clutil_type type)
{
    return type == CLUTIL_COMPLEX_FLOAT || type == CLUTIL_COMPLEX_DOUBLE;
}

static bool is_double(clutil_type type)
{
    return type == CLUTIL_DOUBLE || type == CLUTIL_COMPLEX_DOUBLE;
}

char routine_prefix(clutil_type type)
{
    return "sdcz"[2 * is_complex(type) + is_double(type)];
}

bool routine_is_hermitian(clutil_level3_routine routine)
{
    return routine == CLUTIL_LEVEL3_HEMM || routine == CLUTIL_LEVEL3_HERK ||
           routine == CLUTIL_LEVEL3_HER2K;
}

bool routine_is_update(clutil_level3_routine routine)
{
    return routine >= CLUTIL_LEVEL3_SYRK && routine <= CLUTIL_LEVEL3_HER2K;
}

static bool is_rank_k(clutil_level3_routine routine)
{
    return routine == CLUTIL_LEVEL3_SYRK || routine == CLUTIL_LEVEL3_HERK;
}

static bool is_triangular(clutil_level3_routine routine)
{
    return routine == CLUTIL_LEVEL3_TRMM || routine == CLUTIL_LEVEL3_TRSM;
}

clutil_level3_problem routine_problem(clutil_level3_routine routine, clutil_type type,
                                      const char *variant, size_t rows, size_t columns)
{
    static const _Alignas(8) float single_one[2] = {1};
    static const _Alignas(16) double double_one[2] = {1}, zero[2] = {0};
    const bool left = variant[0] == 'L', update = routine_is_update(routine);
    const bool transposed = variant[2] != 'N' && (update || is_triangular(routine));
    const bool conjugated = update ? routine_is_hermitian(routine) : variant[2] == 'C';
    const size_t k = left && !update ? rows : columns, lda = update && !transposed ? rows : k;
    return (clutil_level3_problem){
        .size = sizeof(clutil_level3_problem),
        .routine = routine,
        .type = type,
        .layout = CLUTIL_COL_MAJOR,
        .side = left ? CLUTIL_LEFT : CLUTIL_RIGHT,
        .triangle = variant[1] == 'L' ? CLUTIL_LOWER : CLUTIL_UPPER,
        .trans_a = !transposed  ? CLUTIL_NO_TRANS
                   : conjugated ? CLUTIL_CONJ_TRANS
                                : CLUTIL_TRANS,
        .trans_b = CLUTIL_NO_TRANS,
        .diagonal = CLUTIL_NON_UNIT,
        .m = rows,
        .n = update ? rows : columns,
        .k = k,
        .alpha = is_double(type) ? (const void *)double_one : single_one,
        .beta = zero,
        .lda = lda,
        .ldb = update ? lda : rows,
        .ldc = rows,
    };
}

clutil_level3_problem routine_as_gemm(clutil_level3_problem problem)
{
    problem.routine = CLUTIL_LEVEL3_GEMM;
    problem.triangle = 0;
    problem.trans_a = CLUTIL_NO_TRANS;
    problem.lda = problem.m;
    problem.ldb = problem.k;
    return problem;
}

double routine_teraflops(const clutil_level3_problem *problem, double seconds)
{
    const struct multiply gemm = {
        .m = problem->m, .n = problem->n, .k = problem->k, .complexes = is_complex(problem->type)};
    const bool half = is_rank_k(problem->routine) || is_triangular(problem->routine);
    return multiply_teraflops(&gemm, seconds) / (half ? 2 : 1);
}

void routine_set_diagonal(const clutil_level3_problem *problem, void *a)
{
    const size_t size = clutil_type_size(problem->type);
    const double doubles[2] = {2 * sqrt((double)problem->k)};
    const float floats[2] = {(float)doubles[0]};
    for (size_t i = 0; i < problem->k; i++)
        memcpy((char *)a + i * (problem->lda + 1) * size,
               is_double(problem->type) ? (const void *)doubles : floats, size);
}

struct place {
    size_t row, column;
};

/* Rows and columns each run from the first to the last, in different orders. */
static struct place sample(const clutil_level3_problem *x, size_t s)
{
    const size_t last = SAMPLES - 1;
    const size_t i = (x->m - 1) * s / last, j = (x->n - 1) * (s == last ? s : s * 17 % last) / last;
    const bool outside = routine_is_update(x->routine) && (x->triangle == CLUTIL_LOWER) == (i < j);
    return outside ? (struct place){j, i} : (struct place){i, j};
}

static void copy_b_to_c(size_t begin, size_t end, void *user)
{
    const clutil_level3_problem *const x = user;
    memcpy((char *)x->c + begin, (const char *)x->b + begin, end - begin);
}

void routine_reset(const clutil_level3_problem *problem)
{
    clutil_level3_problem x = *problem;
    const size_t size = clutil_type_size(x.type);
    if (is_triangular(x.routine)) {
        bench_on_all_cores(x.m * x.n * size, copy_b_to_c, &x);
        return;
    }
    for (size_t s = 0; s < SAMPLES; s++) {
        const struct place at = sample(&x, s);
        memset((char *)x.c + (at.column * x.ldc + at.row) * size, 0x7f, size);
    }
}

/* Element (i, j) of op(matrix). */
static number element(clutil_type type, const void *matrix, size_t ld, clutil_transpose trans,
                      size_t i, size_t j)
{
    const size_t parts = is_complex(type) ? 2 : 1;
    const size_t index = parts * (trans == CLUTIL_NO_TRANS ? j * ld + i : i * ld + j);
    double value[2] = {0, 0};
    for (size_t part = 0; part < parts; part++)
        value[part] = is_double(type) ? ((const double *)matrix)[index + part]
                                      : ((const float *)matrix)[index + part];
    return value[0] + I * (trans == CLUTIL_CONJ_TRANS ? -value[1] : value[1]);
}

/* The same where A is symmetric, Hermitian or triangular. */
static number square_element(const clutil_level3_problem *x, size_t i, size_t j)
{
    const bool lower = (x->triangle == CLUTIL_LOWER) == (x->trans_a == CLUTIL_NO_TRANS);
    if (lower ? i >= j : i <= j)
        return element(x->type, x->a, x->lda, x->trans_a, i, j);
    if (is_triangular(x->routine))
        return 0;
    return element(x->type, x->a, x->lda,
                   routine_is_hermitian(x->routine) ? CLUTIL_CONJ_TRANS : CLUTIL_TRANS, i, j);
}

static number update_term(const clutil_level3_problem *x, const void *first, const void *second,
                          struct place at, size_t p)
{
    const number other = element(x->type, second, x->lda, x->trans_a, at.column, p);
    return element(x->type, first, x->lda, x->trans_a, at.row, p) *
           (routine_is_hermitian(x->routine) ? conjl(other) : other);
}

/* Term p of an element's sum. For trsm, that sum is op(A) X or X op(A). */
static number term(const clutil_level3_problem *x, struct place at, size_t p)
{
    if (is_rank_k(x->routine))
        return update_term(x, x->a, x->a, at, p);
    if (routine_is_update(x->routine))
        return update_term(x, x->a, x->b, at, p) + update_term(x, x->b, x->a, at, p);
    const void *const b = x->routine == CLUTIL_LEVEL3_TRSM ? x->c : x->b;
    if (x->routine == CLUTIL_LEVEL3_GEMM)
        return element(x->type, x->a, x->lda, CLUTIL_NO_TRANS, at.row, p) *
               element(x->type, b, x->ldb, CLUTIL_NO_TRANS, p, at.column);
    if (x->side == CLUTIL_LEFT)
        return square_element(x, at.row, p) *
               element(x->type, b, x->ldb, CLUTIL_NO_TRANS, p, at.column);
    return element(x->type, b, x->ldb, CLUTIL_NO_TRANS, at.row, p) *
           square_element(x, p, at.column);
}

static double tolerance(const clutil_level3_problem *x)
{
    const char *const mode = getenv("CLUTIL_GEMM");
    if (!is_double(x->type) && mode && strcmp(mode, "tf32") == 0)
        return 0x1p-9;
    return (32 + 4 * sqrt((double)x->k)) * (is_double(x->type) ? 0x1p-53 : 0x1p-24);
}

bool routine_verify(const clutil_level3_problem *problem, const char *who)
{
    const void *const sums = problem->routine == CLUTIL_LEVEL3_TRSM ? problem->b : problem->c;
    for (size_t s = 0; s < SAMPLES; s++) {
        const struct place at = sample(problem, s);
        number error =
            element(problem->type, sums, problem->ldc, CLUTIL_NO_TRANS, at.row, at.column);
        long double magnitude = 0;
        for (size_t p = 0; p < problem->k; p++) {
            const number value = term(problem, at, p);
            error -= value;
            magnitude += fabsl(creall(value)) + fabsl(cimagl(value));
        }
        if (!(cabsl(error) / magnitude <= tolerance(problem))) {
            fprintf(stderr, "error: %s's %c%s is off by %Lg at (%zu, %zu), in terms of %Lg\n", who,
                    routine_prefix(problem->type), routine_name(problem->routine), cabsl(error),
                    at.row, at.column, magnitude);
            return false;
        }
    }
    return true;
}

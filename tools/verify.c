#include "verify.h"

#include "elements.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static double next_random(uint64_t *state)
{
    *state = *state * 6364136223846793005U + 1442695040888963407U; /* Knuth's constants */
    return (double)(int64_t)(*state >> 11) * 0x1p-52 - 1;
}

void verify_fill(clutil_type type, void *array, size_t count, uint64_t seed)
{
    const size_t parts = type_is_complex(type) ? 2 * count : count;
    for (size_t i = 0; i < parts; i++)
        part_store(type, array, i, next_random(&seed));
}

static struct number row_times(clutil_type type, const void *matrix, size_t row, size_t columns,
                               const struct number *vector)
{
    struct number sum = {0, 0};
    for (size_t j = 0; j < columns; j++) {
        const struct number x = element_load(type, matrix, row * columns + j), y = vector[j];
        sum.re += x.re * y.re - x.im * y.im;
        sum.im += x.re * y.im + x.im * y.re;
    }
    return sum;
}

/* Freivalds's test: C x against A (B x), for a vector x of random signs. */
bool verify_product(const clutil_gemm_problem *problem, bool rounded_inputs,
                    struct verdict *verdict)
{
    const clutil_type type = problem->type;
    const size_t n = problem->n, k = problem->k;
    struct number *const x = calloc(n + k, sizeof *x);
    if (!x)
        return false;
    struct number *const bx = x + n;

    uint64_t seed = n;
    for (size_t j = 0; j < n; j++)
        x[j].re = next_random(&seed) < 0 ? -1 : 1;
    for (size_t i = 0; i < k; i++)
        bx[i] = row_times(type, problem->b, i, n, x);

    double worst = 0;
    for (size_t i = 0; i < problem->m && !isnan(worst); i++) {
        const struct number got = row_times(type, problem->c, i, n, x);
        const struct number wanted = row_times(type, problem->a, i, k, bx);
        const double distance = fabs(got.re - wanted.re) + fabs(got.im - wanted.im);
        if (!(distance <= worst))
            worst = distance;
    }
    free(x);

    /* Rounding errors add up like a random walk, in the product and in the check's own sums. */
    const double root_n = sqrt((double)n), root_k = sqrt((double)k);
    const double epsilon = type_is_double(type) ? DBL_EPSILON : FLT_EPSILON;
    verdict->error = worst / (root_n * root_k);
    verdict->limit = 4 * (epsilon * (root_k + 4) + DBL_EPSILON * root_n);
    if (rounded_inputs && type == CLUTIL_FLOAT)
        verdict->limit += 0x1p-8;
    return true;
}

static void *allocate(clutil_type type, size_t rows, size_t columns)
{
    return calloc(rows, columns * clutil_type_size(type));
}

clutil_status verify_allocate(clutil_gemm_problem *problem)
{
    const clutil_type type = problem->type;
    void *const a = allocate(type, problem->m, problem->k);
    void *const b = allocate(type, problem->k, problem->n);
    problem->a = a, problem->b = b, problem->c = allocate(type, problem->m, problem->n);
    if (!a || !b || !problem->c)
        return clutil_fail(CLUTIL_ERROR_HOST_MEMORY, "out of memory for the matrices");
    verify_fill(type, a, problem->m * problem->k, 1);
    verify_fill(type, b, problem->k * problem->n, 2);
    verify_clear_result(problem);
    return CLUTIL_OK;
}

void verify_free(const clutil_gemm_problem *problem)
{
    free((void *)problem->a), free((void *)problem->b), free(problem->c);
}

void verify_clear_result(const clutil_gemm_problem *problem)
{
    memset(problem->c, 0xff, problem->m * problem->n * clutil_type_size(problem->type));
}

clutil_status verify_result(const clutil_gemm_problem *problem, struct verdict *verdict)
{
    const char *const mode = getenv("CLUTIL_GEMM");
    if (!verify_product(problem, mode && strcasestr(mode, "tf32"), verdict))
        return clutil_fail(CLUTIL_ERROR_HOST_MEMORY, "out of memory for the check");
    if (!(verdict->error <= verdict->limit))
        return clutil_fail(
            CLUTIL_ERROR_USER,
            "the result is wrong: its error is %.1e, and rounding explains only %.1e",
            verdict->error, verdict->limit);
    return CLUTIL_OK;
}

#include "verify.h"

#include "elements.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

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

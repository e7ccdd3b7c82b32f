#include "rounding.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

enum { M = ROUNDING_M, N = ROUNDING_N, MAX_REFERENCE_TERMS = 1 << 25, MAX_SAMPLE_STEP = 64 };

struct sample {
    double exact, scale;
};

/* The rows of A and the columns of B are contiguous: C = A' B, column-major. */
struct problem {
    size_t k, step; /* every step-th element of C is compared */
    float *a, *b, *c;
    struct sample *samples;
};

const char *rounding_name(enum rounding_inputs inputs)
{
    static const char *const names[ROUNDING_INPUT_KINDS] = {
        "signed", "positive", "wide", "scaled", "scaled-inner", "huge", "subnormal",
    };
    return names[inputs];
}

uint64_t rounding_noise(uint64_t index)
{
    uint64_t bits = (index + 1) * 0x9e3779b97f4a7c15U;
    bits = (bits ^ bits >> 31) * 0xd6e8feb86659fd93U;
    bits = (bits ^ bits >> 32) * 0xd6e8feb86659fd93U;
    return bits ^ bits >> 32;
}

/* Element d of line e of a factor. The scales keep every sum up to k = 65536 in range. */
static float input(enum rounding_inputs inputs, bool of_a, size_t e, size_t d)
{
    static const double scales[] = {0x1p60, 1, 0x1p-60};
    const uint64_t bits = rounding_noise(((uint64_t)e << 32 | d) * 2 + of_a);
    const double unit = (double)(int64_t)(bits >> 16) * 0x1p-48, sign = 1 - 2 * (int)(bits & 1);
    const double upper_half = sign * (1 + unit) / 2;

    switch (inputs) {
    case ROUNDING_POSITIVE:
        return (float)unit;
    case ROUNDING_WIDE:
        return (float)(upper_half * (double)(INT64_C(2) << (bits >> 1 & 0x7fff) % 40) * 0x1p-20);
    case ROUNDING_SCALED:
        return (float)(upper_half / 2 * scales[e % 3]);
    case ROUNDING_SCALED_INNER:
        return (float)(sign * unit * scales[of_a ? d % 3 : 2 - d % 3]);
    case ROUNDING_HUGE:
        if (!of_a)
            return (float)(upper_half * 0x1p-20);
        return (float)(((bits & 0x1e) == 0 ? sign : upper_half) * (double)FLT_MAX);
    case ROUNDING_SUBNORMAL:
        return (float)(upper_half * (of_a ? 0x1p-130 : 0x1p100));
    default:
        return (float)(sign * unit);
    }
}

static void fill(float *lines, size_t count, size_t k, enum rounding_inputs inputs, bool of_a)
{
    for (size_t e = 0; e < count; e++)
        for (size_t d = 0; d < k; d++)
            lines[e * k + d] = input(inputs, of_a, e, d);
}

static void work_out_samples(const struct problem *problem)
{
    for (size_t index = 0; index < (size_t)M * N; index += problem->step) {
        const float *const row = problem->a + index % M * problem->k;
        const float *const column = problem->b + index / M * problem->k;
        struct sample sample = {0};
        for (size_t d = 0; d < problem->k; d++) {
            const double term = (double)row[d] * (double)column[d];
            sample.exact += term;
            sample.scale += fabs(term);
        }
        problem->samples[index] = sample;
    }
}

static struct rounding_errors errors_of(const struct problem *problem)
{
    double error_squares = 0, exact_squares = 0, worst = 0;
    for (size_t index = 0; index < (size_t)M * N; index++) {
        if (!isfinite(problem->c[index]))
            return (struct rounding_errors){INFINITY, INFINITY};
        if (index % problem->step != 0)
            continue;
        const struct sample sample = problem->samples[index];
        const double error = fabs((double)problem->c[index] - sample.exact);
        error_squares += error * error;
        exact_squares += sample.exact * sample.exact;
        if (error > worst * sample.scale)
            worst = error / sample.scale;
    }
    return (struct rounding_errors){sqrt(error_squares / exact_squares), worst};
}

static clutil_status multiply(clutil_context *context, clutil_gemm_mode mode,
                              const struct problem *problem)
{
    for (size_t index = 0; index < (size_t)M * N; index++)
        problem->c[index] = NAN;
    if (clutil_gemm_set_mode(context, mode))
        return clutil_last_status();
    return clutil_sgemm(context, CLUTIL_COL_MAJOR, CLUTIL_TRANS, CLUTIL_NO_TRANS, M, N, problem->k,
                        1, problem->a, problem->k, problem->b, problem->k, 0, problem->c, M);
}

clutil_status rounding_measure(clutil_context *context, enum rounding_inputs inputs, size_t k,
                               const clutil_gemm_mode *modes, size_t count,
                               struct rounding_errors *errors)
{
    /* A power of two is prime to M, so the sample visits every row. */
    struct problem problem = {.k = k, .step = 1};
    while (problem.step < MAX_SAMPLE_STEP && k * M * N / problem.step > MAX_REFERENCE_TERMS)
        problem.step *= 2;
    problem.a = calloc(k, M * sizeof(float));
    problem.b = calloc(k, N * sizeof(float));
    problem.c = calloc(N, M * sizeof(float));
    problem.samples = calloc(N, M * sizeof(struct sample));

    clutil_status status = CLUTIL_OK;
    if (problem.a && problem.b && problem.c && problem.samples) {
        fill(problem.a, M, k, inputs, true);
        fill(problem.b, N, k, inputs, false);
        work_out_samples(&problem);
        for (size_t i = 0; i < count && status == CLUTIL_OK; i++) {
            status = multiply(context, modes[i], &problem);
            errors[i] = errors_of(&problem);
        }
    } else {
        status = clutil_fail(CLUTIL_ERROR_HOST_MEMORY, "no memory for inputs with k = %zu", k);
    }
    free(problem.a);
    free(problem.b);
    free(problem.c);
    free(problem.samples);
    return status;
}

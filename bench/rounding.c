#include "rounding.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

enum { M = ROUNDING_M, N = ROUNDING_N, MAX_REFERENCE_TERMS = 1 << 23, MAX_SAMPLE_STEP = 125 };

struct problem {
    struct rounding_type type;
    size_t k, step; /* every step-th real of C is compared */
    void *a, *b, *c;
    struct rounding_sum *samples;
};

struct rounding_type rounding_describe(clutil_type type)
{
    const size_t parts = type == CLUTIL_COMPLEX_FLOAT || type == CLUTIL_COMPLEX_DOUBLE ? 2 : 1;
    return type == CLUTIL_DOUBLE || type == CLUTIL_COMPLEX_DOUBLE
               ? (struct rounding_type){parts, true, DBL_EPSILON, DBL_MIN, DBL_MAX}
               : (struct rounding_type){parts, false, FLT_EPSILON, FLT_MIN, FLT_MAX};
}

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

/* Real d of line e of a factor. The scales keep every sum up to k = 65536 in range. */
static double input(struct rounding_type type, enum rounding_inputs inputs, bool of_a, size_t e,
                    size_t d)
{
    static const double scales[] = {0x1p60, 1, 0x1p-60};
    const uint64_t bits = rounding_noise(((uint64_t)e << 32 | d) * 2 + of_a);
    const double unit = (double)(int64_t)(bits >> 11) * 0x1p-53, sign = 1 - 2 * (int)(bits & 1);
    const double upper_half = sign * (1 + unit) / 2;

    switch (inputs) {
    case ROUNDING_POSITIVE:
        return unit;
    case ROUNDING_WIDE:
        return upper_half * (double)(INT64_C(2) << (bits >> 1 & 0x7fff) % 40) * 0x1p-20;
    case ROUNDING_SCALED:
        return upper_half / 2 * scales[e % 3];
    case ROUNDING_SCALED_INNER:
        return sign * unit * scales[of_a ? d / type.parts % 3 : 2 - d / type.parts % 3];
    case ROUNDING_HUGE:
        return of_a ? ((bits & 0x1e) == 0 ? sign : upper_half) * type.most : upper_half * 0x1p-20;
    case ROUNDING_SUBNORMAL:
        return upper_half * (of_a ? type.least / 16 : 0x1p100);
    default:
        return sign * unit;
    }
}

static void fill(const struct problem *problem, enum rounding_inputs inputs, bool of_a)
{
    const size_t reals = problem->k * problem->type.parts;
    for (size_t e = 0; e < (of_a ? M : N); e++)
        for (size_t d = 0; d < reals; d++)
            rounding_store(problem->type, of_a ? problem->a : problem->b, e * reals + d,
                           input(problem->type, inputs, of_a, e, d));
}

struct rounding_sum rounding_dot(struct rounding_type type, const void *a, size_t row,
                                 const void *b, size_t column, size_t k, size_t part)
{
    const size_t reals = k * type.parts;
    struct rounding_sum sum = {0};
    for (size_t d = 0; d < reals; d++) {
        const long double term = (long double)rounding_load(type, a, row * reals + d) *
                                 rounding_load(type, b, column * reals + (d ^ part));
        sum.exact += d % type.parts > part ? -term : term;
        sum.scale += fabsl(term);
    }
    return sum;
}

static size_t reals_of_c(const struct problem *problem)
{
    return problem->type.parts * M * N;
}

static struct rounding_errors errors_of(const struct problem *problem)
{
    long double error_squares = 0, exact_squares = 0, worst = 0;
    for (size_t index = 0; index < reals_of_c(problem); index++) {
        const double found = rounding_load(problem->type, problem->c, index);
        if (!isfinite(found))
            return (struct rounding_errors){INFINITY, INFINITY};
        if (index % problem->step != 0)
            continue;
        const struct rounding_sum sample = problem->samples[index];
        const long double error = fabsl(found - sample.exact);
        error_squares += error * error;
        exact_squares += sample.exact * sample.exact;
        if (error > worst * sample.scale)
            worst = error / sample.scale;
    }
    return (struct rounding_errors){(double)sqrtl(error_squares / exact_squares), (double)worst};
}

clutil_status rounding_multiply(clutil_context *context, clutil_type type, size_t m, size_t n,
                                size_t k, const void *a, const void *b, void *c)
{
    static const double zero[2];
    double one[2] = {0};
    rounding_store(rounding_describe(type), one, 0, 1);
    const clutil_gemm_problem problem = {sizeof problem,
                                         type,
                                         CLUTIL_COL_MAJOR,
                                         CLUTIL_TRANS,
                                         CLUTIL_NO_TRANS,
                                         m,
                                         n,
                                         k,
                                         one,
                                         zero,
                                         a,
                                         b,
                                         c,
                                         .lda = k,
                                         .ldb = k,
                                         .ldc = m};
    return clutil_gemm(context, &problem, NULL);
}

static clutil_status measure(const struct problem *problem, clutil_context *context,
                             clutil_type type, clutil_gemm_mode mode,
                             struct rounding_errors *errors)
{
    for (size_t index = 0; index < reals_of_c(problem); index++)
        rounding_store(problem->type, problem->c, index, NAN);
    if (clutil_gemm_set_mode(context, mode) ||
        rounding_multiply(context, type, M, N, problem->k, problem->a, problem->b, problem->c))
        return clutil_last_status();
    *errors = errors_of(problem);
    return CLUTIL_OK;
}

clutil_status rounding_measure(clutil_context *context, clutil_type type,
                               enum rounding_inputs inputs, size_t k, const clutil_gemm_mode *modes,
                               size_t count, struct rounding_errors *errors)
{
    struct problem problem = {rounding_describe(type), k, .step = 1};
    const size_t parts = problem.type.parts, size = clutil_type_size(type);
    /* A power of five is prime to 2 M, so the sample visits every row and both parts. */
    while (problem.step < MAX_SAMPLE_STEP &&
           k * parts * reals_of_c(&problem) / problem.step > MAX_REFERENCE_TERMS)
        problem.step *= 5;
    problem.a = calloc(k, M * size);
    problem.b = calloc(k, N * size);
    problem.c = calloc(N, M * size);
    problem.samples = calloc(reals_of_c(&problem), sizeof *problem.samples);

    clutil_status status = CLUTIL_OK;
    if (problem.a && problem.b && problem.c && problem.samples) {
        fill(&problem, inputs, true);
        fill(&problem, inputs, false);
        for (size_t at = 0; at < reals_of_c(&problem); at += problem.step)
            problem.samples[at] = rounding_dot(problem.type, problem.a, at / parts % M, problem.b,
                                               at / parts / M, k, at % parts);
        for (size_t i = 0; i < count && status == CLUTIL_OK; i++)
            status = measure(&problem, context, type, modes[i], &errors[i]);
    } else {
        status = clutil_fail(CLUTIL_ERROR_HOST_MEMORY, "no memory for inputs with k = %zu", k);
    }
    free(problem.a);
    free(problem.b);
    free(problem.c);
    free(problem.samples);
    return status;
}

/* Hard inputs for gemm, and its errors on them. The accuracy benchmark and suite share this. */
#ifndef BENCH_ROUNDING_H
#define BENCH_ROUNDING_H

#include <clutil-blas.h>

/* Over one block of every kernel, and ragged. */
enum { ROUNDING_M = 261, ROUNDING_N = 263 };

enum rounding_inputs {
    ROUNDING_SIGNED,       /* uniform in [-1, 1] */
    ROUNDING_POSITIVE,     /* uniform in [0, 1] */
    ROUNDING_WIDE,         /* magnitudes from 2^-20 to 2^20 */
    ROUNDING_SCALED,       /* A's rows and B's columns, by 2^60, 1 or 2^-60 */
    ROUNDING_SCALED_INNER, /* A's columns so, and B's rows by the inverse */
    ROUNDING_HUGE,         /* A up to the largest number, and B small */
    ROUNDING_SUBNORMAL,    /* A subnormal, and B large */
    ROUNDING_INPUT_KINDS,
};

const char *rounding_name(enum rounding_inputs inputs);

/* Against a reference in long double, on a sample of C if the product is large. NaN counts as
 * infinite. Real and imaginary parts count apart.
 */
struct rounding_errors {
    double norm;    /* |C - exact| / |exact|, in the Frobenius norm */
    double element; /* the largest |C - exact| / (|A| |B|) */
};

/* Multiplies the same inputs in each mode, and leaves the context in the last. */
clutil_status rounding_measure(clutil_context *context, clutil_type type,
                               enum rounding_inputs inputs, size_t k, const clutil_gemm_mode *modes,
                               size_t count, struct rounding_errors *errors);

/* What differs between gemm's four types. */
struct rounding_type {
    size_t parts; /* reals in an element */
    bool doubles;
    double epsilon, least, most; /* the last two are normal numbers */
};

struct rounding_type rounding_describe(clutil_type type);

/* The index counts reals. */
static inline double rounding_load(struct rounding_type type, const void *reals, size_t index)
{
    return type.doubles ? ((const double *)reals)[index] : (double)((const float *)reals)[index];
}

static inline void rounding_store(struct rounding_type type, void *reals, size_t index, double x)
{
    if (type.doubles)
        ((double *)reals)[index] = x;
    else
        ((float *)reals)[index] = (float)x;
}

/* Column-major and dense: C = A' B, so that both run along k. */
clutil_status rounding_multiply(clutil_context *context, clutil_type type, size_t m, size_t n,
                                size_t k, const void *a, const void *b, void *c);

struct rounding_sum {
    long double exact, scale; /* the sum of the terms, and of their magnitudes */
};

/* One part of the product of a line of A and a line of B. */
struct rounding_sum rounding_dot(struct rounding_type type, const void *a, size_t row,
                                 const void *b, size_t column, size_t k, size_t part);

/* Well-mixed bits that depend on the index alone. */
uint64_t rounding_noise(uint64_t index);

#endif

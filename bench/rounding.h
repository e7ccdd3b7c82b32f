/* Hard inputs for sgemm, and its errors on them. The accuracy benchmark and suite share this. */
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
    ROUNDING_HUGE,         /* A up to FLT_MAX, and B small */
    ROUNDING_SUBNORMAL,    /* A subnormal, and B large */
    ROUNDING_INPUT_KINDS,
};

const char *rounding_name(enum rounding_inputs inputs);

/* Against a reference in double, on a sample of C if the product is large. NaN counts as infinite.
 */
struct rounding_errors {
    double norm;    /* |C - exact| / |exact|, in the Frobenius norm */
    double element; /* the largest |C - exact| / (|A| |B|) */
};

/* Multiplies the same inputs in each mode, and leaves the context in the last. */
clutil_status rounding_measure(clutil_context *context, enum rounding_inputs inputs, size_t k,
                               const clutil_gemm_mode *modes, size_t count,
                               struct rounding_errors *errors);

/* Well-mixed bits that depend on the index alone. */
uint64_t rounding_noise(uint64_t index);

#endif

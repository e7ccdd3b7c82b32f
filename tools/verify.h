/* Random inputs, and a check of their product that costs far less than the product. */
#ifndef TOOLS_VERIFY_H
#define TOOLS_VERIFY_H

#include <clutil-blas.h>

/* Uniform in [-1, 1). */
void verify_fill(clutil_type type, void *array, size_t count, uint64_t seed);

struct verdict {
    double error, limit; /* relative to a typical result; the error may be NaN */
};

/* For a dense row-major C = A B with inputs from verify_fill. Every element of C takes part.
 * `rounded_inputs` allows for TF32. Returns false if memory runs out. */
bool verify_product(const clutil_gemm_problem *problem, bool rounded_inputs,
                    struct verdict *verdict);

#endif

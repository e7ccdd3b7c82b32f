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

/* Gives a dense problem random inputs and a cleared result. Call verify_free even if it fails. */
clutil_status verify_allocate(clutil_gemm_problem *problem);
void verify_free(const clutil_gemm_problem *problem);
/* Makes C all NaN, so that an element that is never written is noticed. */
void verify_clear_result(const clutil_gemm_problem *problem);
/* verify_product for the mode in $CLUTIL_GEMM. Fails if the error is above the limit. */
clutil_status verify_result(const clutil_gemm_problem *problem, struct verdict *verdict);

#endif

/* Products of small integers, which every kernel must get exactly, with guard bands around C. */
#ifndef TEST_PRODUCTS_H
#define TEST_PRODUCTS_H

#include "support.h"

#include <clutil-blas.h>

/* What is left 0 means float, column-major, no transpose and all of C. */
struct product_case {
    clutil_type type;
    clutil_layout layout;
    clutil_transpose trans_a, trans_b;
    clutil_triangle triangle;
    bool syrk; /* B is A, turned round */
    size_t m, n, k;
    double alpha[2], beta[2];
};

/* Each matrix has spare elements before it, after it, and between its lines. All that a multiply
 * must not read is NaN. */
struct product {
    clutil_gemm_problem problem;
    struct product_array {
        char *memory;
        size_t bytes;
    } a, b, c, expected;
    size_t offset; /* of each matrix in its array, in bytes */
    double scalars[2][2];
};

struct product *product_create(struct product_case wanted);
/* Asserts that all of C's array is as expected, and frees the product. */
void product_check(struct product *product);
void product_free(struct product *product);

/* The definition, by three loops. It suits clutil_gemm_options.fallback. */
clutil_status product_reference(const clutil_gemm_problem *problem, void *user);

/* Whether any of the context's devices has double precision. */
bool product_has_double(clutil_context *context);

/* clutil_open_with, asserted. */
clutil_context *product_context(const char *devices, const char *memory);

#endif

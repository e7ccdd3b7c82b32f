/* clutil gemm: its two forms, and what they share. */
#ifndef TOOLS_GEMM_H
#define TOOLS_GEMM_H

#include "command.h"

#include <clutil-blas.h>

int gemm_measure(const struct arguments *arguments); /* --size N */
int gemm_files(const struct arguments *arguments);   /* A.npy B.npy -o C.npy */

/* C = A B for dense row-major matrices, with the three pointers left to fill in. */
clutil_gemm_problem gemm_product(clutil_type type, size_t m, size_t n, size_t k);

/* Shows a progress bar if stderr is a terminal. `stats` has room for every device, or is NULL. */
int gemm_multiply(clutil_context *context, const clutil_gemm_problem *problem,
                  clutil_gemm_stats *stats);

#endif

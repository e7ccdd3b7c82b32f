/* Level 3 routines as benchmarks: column-major and dense, with alpha = 1 and beta = 0. For trmm and
 * trsm, a problem's b is what its c starts as. */
#ifndef BENCH_ROUTINES_H
#define BENCH_ROUTINES_H

#include "multiply.h"

const char *routine_name(clutil_level3_routine routine);
char routine_prefix(clutil_type type); /* s, d, c or z */
bool routine_is_hermitian(clutil_level3_routine routine);
bool routine_is_update(clutil_level3_routine routine); /* syrk, herk, syr2k or her2k */

/* A problem without matrices. `variant` is a side, a triangle and a transpose, such as "LUT". The
 * shape is B's, or for an update op(A)'s. m, n and k are all set, as for the gemm of that size. */
clutil_level3_problem routine_problem(clutil_level3_routine routine, clutil_type type,
                                      const char *variant, size_t rows, size_t columns);
clutil_level3_problem routine_as_gemm(clutil_level3_problem problem);
double routine_teraflops(const clutil_level3_problem *problem, double seconds);

/* Makes the diagonal of a random A real, and so large that its triangles are well conditioned. */
void routine_set_diagonal(const clutil_level3_problem *problem, void *a);
/* Restores the B of trmm or trsm. Of another result it spoils the samples, so that an earlier one
 * cannot pass for a new one. */
void routine_reset(const clutil_level3_problem *problem);
/* Whether samples of the result, or for trsm of its residual, are right. If not, it says so. */
bool routine_verify(const clutil_level3_problem *problem, const char *who);

#endif

/* A square factorisation for the benchmarks: its input, the check of its result, and its peers. */
#ifndef BENCH_FACTORS_H
#define BENCH_FACTORS_H

#include "multiply.h"

#include <clutil-lapack.h>

/* In these, x is a column-major and dense getrf, lower potrf or geqrf. */
const char *factors_name(clutil_lapack_routine routine);
double factors_teraflops(const clutil_lapack_problem *x, double seconds);
void factors_reset(const clutil_lapack_problem *x);
/* Exits if some elements of the factors' product are not those of the input. */
void factors_verify(const clutil_lapack_problem *x, const char *who);

/* Each says on stderr, once, why it returns false. */
bool have_cusolver(void);
bool have_host_lapack(void);

/* Copies A to the device, factors it and copies it back. Returns the seconds of all that, and
 * stores those of the factorisation alone. */
double cusolver_factor(const clutil_lapack_problem *x, double *on_device);
void openblas_factor(const clutil_lapack_problem *x);

#endif

/* Measures a side with small products, so that the program's large one is not the experiment. */
#ifndef CLB_PROBE_H
#define CLB_PROBE_H

#include "rates.h"

/* Does the product on the side, and returns the seconds that it took, or 0 if it failed. */
typedef double clb_timed_gemm(enum clb_side side, const clutil_gemm_problem *problem,
                              const void *user);

/* Records both sides' peak rates for the job's type. */
void clb_probe(const struct clb_job *job, clb_timed_gemm *gemm, const void *user);

#endif

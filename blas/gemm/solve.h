/* A multiply in host memory, from its trivial cases to the loss of its last device. */
#ifndef CLB_SOLVE_H
#define CLB_SOLVE_H

#include "gemm/problem.h"

/* `options` are the caller's own, and may be NULL. */
clutil_status clb_solve(clutil_context *context, const struct clb_problem *problem,
                        const clutil_gemm_options *options, const char *function);

#endif

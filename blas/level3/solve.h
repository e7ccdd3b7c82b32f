/* Every routine in host memory, on all devices. */
#ifndef CLB_LEVEL3_SOLVE_H
#define CLB_LEVEL3_SOLVE_H

#include "gemm/call.h"

/* A clb_solver. */
clutil_status clb_solve(struct clb_call *call, const struct clb_problem *problem,
                        const clutil_gemm_options *reporting);

#endif

/* One product in host memory, on the pipeline, until the loss of its last device. */
#ifndef CLB_SOLVE_H
#define CLB_SOLVE_H

#include "gemm/call.h"

/* A clb_solver for gemm, syrk and herk. */
clutil_status clb_solve_product(struct clb_call *call, const struct clb_problem *problem,
                                const clutil_gemm_options *reporting);

#endif

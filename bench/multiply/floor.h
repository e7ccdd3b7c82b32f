/* A time that no schedule beats on a machine with given rates, however finely it cuts the work. */
#ifndef BENCH_FLOOR_H
#define BENCH_FLOOR_H

#include "gemm/plan.h"

/* For devices that are alike, each with a box of the m x n x k multiplications. */
double floor_seconds(const struct clb_plan_request *request);
/* The same if the devices that work have equal shares, in one of the planner's layouts. */
double floor_seconds_in_strips(const struct clb_plan_request *request);

#endif

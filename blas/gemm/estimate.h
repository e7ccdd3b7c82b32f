/* How long a plan would take, in closed form. bench/gemm-model simulates the same in detail. */
#ifndef CLB_ESTIMATE_H
#define CLB_ESTIMATE_H

#include "gemm/plan.h"

#define CLB_ISSUE_SECONDS 8e-6 /* what a command costs the host */
#define CLB_MERGE_TRAFFIC 3    /* a merge reads the tile and C, and writes C */

double clb_plan_estimate(const struct clb_plan *plan, const struct clb_plan_request *request);

/* A lower bound on the estimate of any plan with these devices and strips, and at least as many
 * jobs and k-blocks. The search prunes by it. */
double clb_plan_least_seconds(const struct clb_plan *plan, const struct clb_plan_request *request);

/* Whether some results must be merged into C, and so go through a staging buffer. */
bool clb_plan_merges(const struct clb_plan *plan, const struct clb_plan_request *request);

/* The time of one product on a device that is kept full, and on one that has nothing else to do. */
double clb_product_seconds(const struct clb_rates *rates, size_t m, size_t n, size_t k);
double clb_lone_product_seconds(const struct clb_rates *rates, size_t m, size_t n, size_t k);

#endif

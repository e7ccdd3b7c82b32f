/* The library's own plan, dealer and cache, driving a model of a machine in place of real devices.
 *
 * Each device has the pipeline's in-order queues. Its two compute queues share its arithmetic.
 * Every transfer and merge under way gets an equal share of the host's bandwidth, up to its link's
 * rate. The host issues one command at a time. */
#ifndef BENCH_SIMULATION_H
#define BENCH_SIMULATION_H

#include "plan.h"

struct simulation_result {
    double seconds;
    double bytes; /* moved either way */
};

/* `speeds` has each device's arithmetic as a multiple of the request's rate. */
struct simulation_result simulate(const struct clb_plan *plan,
                                  const struct clb_plan_request *request, const double *speeds);

#endif

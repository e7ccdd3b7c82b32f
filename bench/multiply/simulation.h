/* The library's own plan, scheduler and cache, driving a model of a machine in place of real
 * devices.
 *
 * Each device has the pipeline's in-order queues. Its two compute queues share its arithmetic.
 * Every transfer and merge under way gets an equal share of the host's bandwidth, up to its link's
 * rate, which is lower while it runs both ways. The host issues one command at a time. */
#ifndef BENCH_SIMULATION_H
#define BENCH_SIMULATION_H

#include "gemm/plan.h"

struct simulated_machine {
    struct clb_rates rates; /* which need not be those that the planner assumed */
    double latency;         /* seconds that 4 MiB take beyond their time on the link */
    const double *speeds;   /* each device's arithmetic, as a multiple of the rate */
};

struct simulation_result {
    double seconds;
    double bytes; /* moved either way */
};

struct simulation_result simulate(const struct clb_plan *plan, size_t element_size,
                                  const struct simulated_machine *hardware);

#endif

/* The process's one clutil context. The libraries behind it are loaded at the first offload. */
#ifndef CLB_DEVICES_H
#define CLB_DEVICES_H

#include "host.h"
#include "rates.h"

/* False once it is known that the problem's family cannot be offloaded. */
bool clb_devices_possible(const clutil_level3_problem *problem);

bool clb_devices_ready(const clutil_level3_problem *problem);

/* Opens the devices and builds the kernel, unless that is done. For a job, it then measures both
 * sides, unless the model already shows that the devices lead. Returns whether they can take a call
 * of this thread's now. */
bool clb_devices_prepare(const struct clb_host *host, const clutil_level3_problem *problem,
                         const struct clb_job *job);

enum clb_outcome {
    CLB_UNTOUCHED, /* C is as it was */
    CLB_OFFLOADED,
    CLB_RESCUED, /* the devices failed, and the host did what was left */
};

/* Needs the devices prepared. *exceptions are for the program's thread to raise. */
enum clb_outcome clb_devices_solve(const struct clb_host *host,
                                   const clutil_level3_problem *problem, int *exceptions);

#endif

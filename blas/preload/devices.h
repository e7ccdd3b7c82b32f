/* The process's one clutil context. The libraries behind it are loaded at the first offload. */
#ifndef CLB_DEVICES_H
#define CLB_DEVICES_H

#include "host.h"

/* False once it is known that this type cannot be offloaded. */
bool clb_devices_possible(clutil_type type);

bool clb_devices_ready(clutil_type type);

/* Opens the devices and builds the kernel, unless that is done. Returns whether they are ready. */
bool clb_devices_prepare(clutil_type type);

enum clb_outcome {
    CLB_OFFLOADED,
    CLB_RESCUED,   /* the devices failed, and the host did what was left */
    CLB_UNTOUCHED, /* C is as it was */
};

/* Needs the devices ready. */
enum clb_outcome clb_devices_solve(const struct clb_host *host, const clutil_gemm_problem *problem);

#endif

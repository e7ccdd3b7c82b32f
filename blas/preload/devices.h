/* The process's one clutil context. The libraries behind it are loaded at the first offload. */
#ifndef CLB_DEVICES_H
#define CLB_DEVICES_H

#include "compute.h"
#include "rates.h"

/* False once it is known that the family of the host's routine cannot be offloaded. */
bool clb_devices_possible(const struct clb_host *host);

bool clb_devices_ready(const struct clb_host *host);

/* Opens the devices and builds the kernel, unless that is done. For a job, it then measures both
 * sides, unless the model already shows that the devices lead. Returns whether they can take a call
 * of this thread's now. */
bool clb_devices_prepare(const struct clb_host *host, const struct clb_job *job);

/* Needs the devices prepared. */
struct clb_result clb_devices_solve(const struct clb_host *host, const struct clb_request *request);

#endif

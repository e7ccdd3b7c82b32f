/* A launch as its caller gave it: checking it for a device, and issuing it whole. */
#ifndef CLU_LAUNCH_CALL_H
#define CLU_LAUNCH_CALL_H

#include "commands/launch.h"

struct clu_call clu_launch_call(clutil_kernel *kernel, clutil_grid grid, const clutil_arg *args,
                                size_t count);

/* Whether the device would take the launch; with NULL, whether any would. A CLUTIL_SCALAR passes
 * for whatever it could be bound to. */
clutil_status clu_launch_check(const struct clu_call *call, const clutil_device *device);

/* Whether a call of any kind can run on the device, memory apart. It leaves no failure. */
bool clu_call_suits(const struct clu_call *call, const clutil_device *device);
/* Whether the device can hold what a call that has been checked needs at once. */
bool clu_call_fits(const struct clu_call *call, const clutil_device *device);

/* For an argument of a call of any kind that names memory: whether some device would write it. */
bool clu_call_writes(const struct clu_call *call, size_t index);

/* Whether the launch should go through its wrapper, so that the device need hold only the parts
 * that it names. Call it without the lock. */
bool clu_launch_wants_parts(const struct clu_access *accesses, size_t count,
                            const clutil_device *device);

#endif

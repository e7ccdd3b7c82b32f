/* OpenCL leaves it to the driver what becomes of the local variables of a kernel that another
 * kernel calls, as a wrapper does. */
#ifndef CLU_LOCAL_PROBE_H
#define CLU_LOCAL_PROBE_H

#include "handles/context.h"

/* Tries it, once for each device. Call it without the engine's lock. */
clutil_status clu_probe_locals(clutil_device *device, bool *work);

#endif

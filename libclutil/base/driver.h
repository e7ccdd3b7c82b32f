/* Small steps in the OpenCL driver that several layers take. */
#ifndef CLU_DRIVER_H
#define CLU_DRIVER_H

#include "base/hardware.h"

/* Pinned host memory, the only way that OpenCL 1.2 offers it: a mapped buffer. */
struct clu_mapping {
    cl_mem mem;
    unsigned char *host;
};

/* Both block, so `queue` should not be one that runs kernels. */
clutil_status clu_mapping_create(struct clu_mapping *mapping, const struct clu_hardware *device,
                                 cl_command_queue queue, size_t bytes);
void clu_mapping_destroy(const struct clu_mapping *mapping, cl_command_queue queue);

/* An in-order queue, or NULL on failure. */
cl_command_queue clu_cl_queue_create(const struct clu_hardware *device, bool timed);

/* CL_COMPLETE, an error, or positive while it has not ended. */
cl_int clu_event_status(cl_event event);

#endif

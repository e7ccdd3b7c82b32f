/* Calls to the driver that several layers share. */
#ifndef CLU_DRIVER_H
#define CLU_DRIVER_H

#include "device/hardware.h"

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

enum { CLU_MAX_EVENTS = 9 }; /* a rectangle goes as up to three bands of three parts */

/* The events of one command's calls. They are on one in-order queue, so they end in this order. */
struct clu_events {
    size_t count;
    cl_event list[CLU_MAX_EVENTS];
};

static inline cl_event clu_last_event(const struct clu_events *events)
{
    return events->list[events->count - 1];
}

/* Positive until all have ended; then the first error, or CL_COMPLETE. There is at least one. */
cl_int clu_events_status(const struct clu_events *events);
void clu_events_release(struct clu_events *events);

#endif

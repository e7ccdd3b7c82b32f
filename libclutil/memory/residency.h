/* Finding room on a device for the buffers that a call needs. */
#ifndef CLU_RESIDENCY_H
#define CLU_RESIDENCY_H

#include "memory/batch.h"

/* Gives each of the steps' buffers a replica on the device, evicting the least recently used if it
 * must. That may mean letting the batch go and waiting, so nothing may be committed before. */
clutil_status clu_make_resident(struct clu_batch *batch, clutil_device *device,
                                const struct clu_step *steps, size_t count);

#endif

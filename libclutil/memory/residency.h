/* Finding room on a device for what a command touches. */
#ifndef CLU_RESIDENCY_H
#define CLU_RESIDENCY_H

#include "memory/access.h"
#include "memory/batch.h"

/* Stores a replica on the device for each access that needs one, evicting the least recently used
 * if it must. That may mean letting the batch go, and waiting. */
clutil_status clu_make_resident(struct clu_batch *batch, clutil_device *device,
                                const struct clu_access *accesses, size_t count,
                                struct clu_replica **replicas);

/* The least that the accesses take of the device's budget; SIZE_MAX if one of them is past its
 * largest allocation. It needs no lock. */
size_t clu_least_footprint(const struct clu_access *accesses, size_t count,
                           const clutil_device *device);

static inline bool clu_accesses_fit(const struct clu_access *accesses, size_t count,
                                    const clutil_device *device)
{
    return clu_least_footprint(accesses, count, device) <= device->hardware->budget;
}

#endif

/* Where a put, a fill or a copy writes. */
#ifndef CLU_DESTINATION_H
#define CLU_DESTINATION_H

#include "memory/access.h"
#include "memory/location.h"

/* A device's queue writes there, unless the bytes do not fit.
 *
 * A queue without a device cannot know who will read them. They go where the old ones are; and else
 * to the host, from where each reader takes its own part, unless one device does all the work.
 *
 * False means no memory. */
bool clu_find_destinations(struct clu_locations *locations, const clutil_queue *queue,
                           const struct clu_access *access);

/* For a step on that device, which may be NULL: the caller's own queue, if it is one of its. */
static inline const clutil_queue *clu_queue_on(const clutil_device *device,
                                               const clutil_queue *given)
{
    return !device || device == given->device ? given : &device->automatic;
}

#endif

/* Where a buffer's bytes are, for those who choose a device. The answers are only advice: a command
 * is right wherever it runs. Regions count from the start of the storage. */
#ifndef CLU_LOCATION_H
#define CLU_LOCATION_H

#include "memory/buffer.h"

struct clu_location {
    clutil_device *device; /* NULL if no device has these bytes */
    clutil_region region;
};

/* In an array from malloc. All zeros is empty. */
struct clu_locations {
    struct clu_location *list;
    size_t count, capacity;
};

/* False means no memory. A large region for the host is added in parts, for several workers. */
bool clu_add_location(struct clu_locations *locations, clutil_device *device, clutil_region region);

/* Adds each byte of the region once, on the preferred device if that is one of several that have
 * it. Call it without the lock. False means no memory. */
bool clu_locate(struct clu_locations *locations, struct clu_storage *storage,
                const clutil_region *region, const clutil_device *preferred);

/* These need the lock. */

/* How many devices have all of the region. */
size_t clu_devices_holding(const struct clu_storage *storage, const clutil_region *region);

/* About how many bytes the device lacks: those that the host has, and those that it does not. */
struct clu_shortfall {
    size_t on_host, elsewhere;
};

struct clu_shortfall clu_shortfall_of(const struct clu_storage *storage,
                                      const clutil_region *region, const clutil_device *device);

#endif

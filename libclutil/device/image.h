/* Images and samplers, in the driver's terms. */
#ifndef CLU_IMAGE_H
#define CLU_IMAGE_H

#include "device/hardware.h"

#include <stdatomic.h>

struct clu_image {
    clutil_image_facts facts;
    cl_image_format format;
    const char *obstacles[]; /* by device: what it lacks, or NULL */
};

/* Checks the facts, and fills in the pixel's size. From malloc; NULL on failure, or if none of the
 * devices can hold such an image. */
struct clu_image *clu_image_create(clutil_image_facts facts, const struct clu_hardware *devices,
                                   size_t count);
/* Refuses a device that cannot hold it. */
clutil_status clu_image_check(const struct clu_image *image, const struct clu_hardware *device);

cl_mem clu_image_allocate(const struct clu_image *image, const struct clu_hardware *device,
                          cl_int *code);

/* One device's, by their flags. All zeros is empty. */
struct clu_samplers {
    _Atomic(cl_sampler) made[CLUTIL_ADDRESS_MIRRORED_REPEAT + CLUTIL_ADDRESS_CLAMP];
};

/* Made on demand, and borrowed. NULL on failure. */
cl_sampler clu_sampler_for(struct clu_samplers *samplers, const struct clu_hardware *device,
                           uint64_t flags);
void clu_samplers_destroy(struct clu_samplers *samplers);

#endif

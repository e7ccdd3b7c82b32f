/* The memory of clutil_host_alloc. */
#ifndef CLU_PINNED_H
#define CLU_PINNED_H

#include "handles/context.h"

struct clu_pinned {
    struct clu_resource resource;
    struct clu_owned owned;
    struct clu_interval addresses;
    clutil_context *context;
    clutil_device *device;      /* that pinned it; NULL for ordinary memory */
    struct clu_mapping mapping; /* ordinary memory has no cl_mem */
    struct clu_job job;
};

/* The allocation that holds all of [begin, end), or NULL. Needs the engine's lock. */
struct clu_pinned *clu_pinned_find(const clutil_context *context, size_t begin, size_t end);

/* Whether the device's driver takes it for pinned memory. False for a NULL device. */
bool clu_pinned_serves(const struct clu_pinned *pinned, const clutil_device *device);

#endif

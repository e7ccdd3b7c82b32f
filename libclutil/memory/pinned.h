/* The memory of clutil_host_alloc. */
#ifndef CLU_PINNED_H
#define CLU_PINNED_H

#include "handles/context.h"

struct clu_pinned {
    struct clu_resource resource;
    struct clu_owned owned;
    struct clu_interval addresses;
    clutil_context *context;
    clutil_device *device;      /* that pinned it, for its platform; NULL for ordinary memory */
    struct clu_mapping mapping; /* without a cl_mem then */
    struct clu_job job;
};

/* The allocation that holds all of [begin, end), or NULL. Needs the engine's lock. */
struct clu_pinned *clu_pinned_find(const clutil_context *context, size_t begin, size_t end);

#endif

/* A block's sub-buffers. Each is made when a view first needs it, and is kept for the next command
 * on the same bytes. Everything here needs the engine's lock, unless it says otherwise. */
#ifndef CLU_SUB_BUFFER_H
#define CLU_SUB_BUFFER_H

#include "submission/engine.h"

struct clu_block;

struct clu_sub_buffer {
    size_t offset, size;
    struct clu_sub_buffer *next; /* in its bucket; or of those that are released with it */
    cl_mem mem;
    struct clu_block *block;
    struct clu_resource resource; /* counts its uses, which hold the block as one */
    struct clu_job job;           /* its link is the place by age, while it is idle */
};

struct clu_sub_buffers {
    struct clu_sub_buffer **buckets;
    size_t bucket_count; /* 0, or a power of two */
    size_t count;
    struct clu_link idle; /* least recently used first */
};

void clu_sub_buffers_init(struct clu_sub_buffers *sub_buffers);
/* Without the lock, since a release may block. All must be idle. */
void clu_sub_buffers_destroy(struct clu_sub_buffers *sub_buffers);

/* With a reference for the caller; NULL on failure. */
struct clu_sub_buffer *clu_sub_buffer_open(struct clu_block *block, size_t offset, size_t size);

/* Lets idle sub-buffers go, until about one is left for each of so many views. */
void clu_sub_buffers_trim(struct clu_engine *engine, struct clu_sub_buffers *sub_buffers,
                          size_t views);

#endif

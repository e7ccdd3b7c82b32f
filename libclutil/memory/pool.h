/* A device's blocks, under its budget, or the host's. Free ones are kept, since drivers are slow to
 * allocate and slower to release, and new host memory costs a fault for every page. A free block
 * may still have commands in flight: its tracker goes with it, and so orders its next owner's
 * commands after them. Everything here needs the engine's lock. */
#ifndef CLU_POOL_H
#define CLU_POOL_H

#include "memory/block.h"

struct clu_pool {
    const struct clu_hardware *hardware; /* NULL for the host, which has no budget */
    /* Bytes. Every block counts in one of the first three. */
    size_t owned, free, leaving;
    size_t most_owned;
    struct clu_tree free_by_size;
    struct clu_link free_by_age;
    size_t free_count;
};

void clu_pool_init(struct clu_pool *pool, const struct clu_hardware *hardware);

/* What a buffer of this size takes. */
size_t clu_pool_footprint(const struct clu_pool *pool, size_t bytes);

/* A free block of this size, if one is a better choice than a new one; else NULL. */
struct clu_block *clu_pool_reuse(struct clu_pool *pool, size_t size, bool short_of_room);
/* The caller has seen to the room. NULL on failure. On the host, it holds zeros. With an `image`,
 * it is an image object, which is never reused. */
struct clu_block *clu_pool_allocate(struct clu_pool *pool, size_t size,
                                    const struct clu_image *image);
void clu_pool_give(struct clu_engine *engine, struct clu_block *block);

/* Lets the oldest free block leave. False if there is none. */
bool clu_pool_shed(struct clu_engine *engine, struct clu_pool *pool);
void clu_pool_drain(struct clu_engine *engine, struct clu_pool *pool);

/* Bytes that could be allocated now, and once the blocks that are leaving have left. */
static inline size_t clu_pool_room_later(const struct clu_pool *pool)
{
    return pool->hardware->budget - pool->owned - pool->free;
}

static inline size_t clu_pool_room(const struct clu_pool *pool)
{
    return clu_pool_room_later(pool) - pool->leaving;
}

#endif

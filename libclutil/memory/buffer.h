/* Buffers, their views, and their copies. Everything here needs the engine's lock. */
#ifndef CLU_BUFFER_H
#define CLU_BUFFER_H

#include "handles/context.h"
#include "memory/pool.h"

struct clu_storage;

/* A buffer or a view. */
struct clutil_buffer {
    struct clu_owned owned;
    struct clu_storage *storage;
    size_t offset, size;
    clutil_type type;
    clutil_shape shape; /* unless it is untyped */
};

/* A buffer's copy in one place. A byte that is valid nowhere has never been written, and is 0. */
struct clu_replica {
    struct clu_replica *next;
    struct clu_storage *storage;
    clutil_device *device;  /* NULL for the host, through which data migrates */
    struct clu_link by_use; /* in the device's list */
    struct clu_block *block;
    struct clu_ranges valid; /* once the commands issued so far have run */
};

/* What a buffer shares with its views. */
struct clu_storage {
    clutil_buffer whole;
    clutil_context *context;
    uint64_t id;
    size_t handles;
    struct clu_replica *replicas;
    struct clu_command *evictions; /* follows every command on a replica that was evicted */
    uint64_t last_visit;           /* so that a walk over accesses meets it once */
    bool placeholder;              /* a graph's, which never gets memory */
};

/* NULL if there is none there. */
struct clu_replica *clu_replica_at(const struct clu_storage *storage, const clutil_device *device);
/* Takes over the block, which may be NULL after a failure. NULL on failure. */
struct clu_replica *clu_replica_add(struct clu_storage *storage, clutil_device *device,
                                    struct clu_block *block);
/* Made on demand; NULL on failure. */
struct clu_replica *clu_replica_on_host(struct clu_storage *storage);
void clu_replica_drop(struct clu_replica *replica);

/* Keeps a storage alive as a handle does. */
static inline struct clu_storage *clu_hold(struct clu_storage *storage)
{
    storage->handles++;
    return storage;
}

void clu_unhold(struct clu_storage *storage); /* takes NULL */

/* These need no lock. */
static inline clutil_buffer clu_buffer_copy(const clutil_buffer *buffer)
{
    return (clutil_buffer){.storage = buffer->storage,
                           .offset = buffer->offset,
                           .size = buffer->size,
                           .type = buffer->type,
                           .shape = buffer->shape};
}

static inline bool clu_same_view(const clutil_buffer *a, const clutil_buffer *b)
{
    return a->storage == b->storage && a->offset == b->offset && a->size == b->size;
}

static inline bool clu_views_overlap(const clutil_buffer *a, const clutil_buffer *b)
{
    return a->storage == b->storage && a->offset < b->offset + b->size &&
           b->offset < a->offset + a->size;
}

static inline bool clu_buffer_is_whole(const clutil_buffer *buffer)
{
    return buffer->size == buffer->storage->whole.size;
}

/* Whether its commands on the device go through a sub-buffer. NVIDIA's driver gets none: it crashes
 * if two overlap, or if one is made while another thread enqueues on its parent. */
static inline bool clu_view_has_sub_buffer(const clutil_buffer *view, const clutil_device *device)
{
    return !clu_buffer_is_whole(view) && !device->hardware->quirks.shuns_sub_buffers &&
           view->offset % device->hardware->facts.alignment == 0;
}

/* Refuses NULL, and a buffer of another context. */
clutil_status clu_buffer_check(const clutil_buffer *buffer, const clutil_context *context);

#endif

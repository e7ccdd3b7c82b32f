/* Buffers and their views. Everything here needs the engine's lock, unless it says otherwise. */
#ifndef CLU_BUFFER_H
#define CLU_BUFFER_H

#include "handles/context.h"

struct clu_replica;
struct clu_storage;

/* A buffer or a view. */
struct clutil_buffer {
    struct clu_owned owned;
    struct clu_storage *storage;
    size_t offset, size;
    clutil_type type;
    clutil_shape shape; /* unless it is untyped */
};

/* What a buffer shares with its views. */
struct clu_storage {
    clutil_buffer whole;
    clutil_context *context;
    uint64_t id;
    size_t handles;

    struct clu_tree replicas;      /* by extent, those below included */
    struct clu_replica *host;      /* the library's own, made on demand */
    struct clu_replica *home;      /* the program's memory or cl_mem, or NULL */
    size_t home_width, home_pitch; /* of the rows there */
    struct clu_link dirty;         /* in the context's list, which holds it as a handle does */

    struct clu_image *image;        /* or NULL */
    struct clu_command *evictions;  /* follows every command on a replica that was evicted */
    struct clu_resource *partition; /* how split launches share its rows, or NULL */
    size_t halo;                    /* the most bytes that they have read beyond a row */
    bool periodic;                  /* and whether around its ends */
    bool placeholder;               /* a graph's, which never gets memory */
};

/* Keeps a storage alive as a handle does. */
static inline struct clu_storage *clu_hold(struct clu_storage *storage)
{
    storage->handles++;
    return storage;
}

void clu_unhold(struct clu_storage *storage); /* takes NULL */

/* Makes the buffer a handle of the program's. */
clutil_buffer *clu_hand_out(clutil_buffer *buffer);

/* These need no lock. The first two are from malloc, and NULL on failure. */
clutil_buffer *clu_view_create(const clutil_buffer *buffer, size_t offset, size_t bytes);
struct clu_storage *clu_storage_create(clutil_context *context, size_t bytes);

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

/* Whether a kernel can be given the view as a sub-buffer of its parent. */
static inline bool clu_view_has_sub_buffer(const clutil_buffer *view, const clutil_device *device)
{
    return !clu_buffer_is_whole(view) && !device->hardware->quirks.shuns_sub_buffers &&
           view->offset % device->hardware->facts.alignment == 0;
}

/* Refuses NULL, and a buffer of another context. */
clutil_status clu_buffer_check(const clutil_buffer *buffer, const clutil_context *context);

#endif

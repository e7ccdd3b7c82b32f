/* One allocation, on a device or on the host, with the commands that use it. It lives until the
 * last of them retires. Everything here needs the engine's lock. */
#ifndef CLU_BLOCK_H
#define CLU_BLOCK_H

#include "device/image.h"
#include "memory/sub-buffer.h"

struct clu_pool;
struct clu_storage;

struct clu_block {
    struct clu_resource resource;
    struct clu_tracker tracker;
    size_t size;
    cl_mem mem;          /* on a device */
    unsigned char *host; /* or on the host */
    bool is_image;
    struct clu_sub_buffers sub_buffers;

    struct clu_pool *pool;       /* NULL if the memory is the program's */
    struct clu_storage *home_of; /* then, until that is freed */
    struct clu_tree *wrapped;    /* where it is listed, if that memory is a cl_mem */
    struct clu_interval by_size; /* its place there; or in the pool, while it is free */
    struct clu_job job;          /* its link is the place by age */
    uint64_t freed_at;
};

/* With one reference; NULL on failure. A host block starts as zeros. `image` may be NULL. */
struct clu_block *clu_block_on_device(struct clu_pool *pool, size_t size,
                                      const struct clu_image *image);
struct clu_block *clu_block_on_host(struct clu_pool *pool, size_t size);
struct clu_block *clu_block_borrow(void *host);
/* A cl_mem has one block for as long as anything uses it, so that all those uses are ordered. */
struct clu_block *clu_block_wrap(struct clu_tree *wrapped, cl_mem mem, size_t size);
struct clu_block *clu_block_wrapping(struct clu_tree *wrapped, cl_mem mem); /* borrowed, or NULL */

#endif

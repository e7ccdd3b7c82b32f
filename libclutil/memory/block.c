/* clReleaseMemObject can block until every kernel on the device ends, so workers call it. */
#include "memory/block.h"

#include "base/error.h"
#include "memory/pool.h"
#include "submission/taint.h"

#include <stdlib.h>

static void free_block(struct clu_job *job, struct clu_engine *engine, unsigned worker)
{
    (void)worker;
    struct clu_block *const block = CLU_OWNER(job, struct clu_block, job);
    if (block->mem) {
        clu_sub_buffers_destroy(&block->sub_buffers);
        clReleaseMemObject(block->mem);
    }
    clu_lock(engine);
    if (block->pool)
        block->pool->leaving -= block->size;
    pthread_cond_broadcast(&engine->changed);
    clu_unlock(engine);
    free(block->host);
    free(block);
}

static void drop_block(struct clu_resource *resource, struct clu_engine *engine)
{
    struct clu_block *const block = CLU_OWNER(resource, struct clu_block, resource);
    clu_tracker_clear_taint(&block->tracker);
    if (block->wrapped)
        clu_tree_remove(block->wrapped, &block->by_size);
    if (block->pool || block->wrapped)
        clu_workers_post(engine, &block->job);
    else
        free(block);
}

static struct clu_block *create(struct clu_pool *pool, size_t size)
{
    struct clu_block *const block = malloc(sizeof *block);
    if (!block) {
        clu_fail_memory();
        return NULL;
    }
    *block = (struct clu_block){
        .resource = {1, drop_block}, .size = size, .pool = pool, .job.run = free_block};
    clu_sub_buffers_init(&block->sub_buffers);
    return block;
}

struct clu_block *clu_block_on_device(struct clu_pool *pool, size_t size,
                                      const struct clu_image *image)
{
    struct clu_block *const block = create(pool, size);
    if (!block)
        return NULL;
    cl_int code = CL_SUCCESS;
    block->is_image = image != NULL;
    block->mem =
        image ? clu_image_allocate(image, pool->hardware, &code)
              : clCreateBuffer(pool->hardware->context, CL_MEM_READ_WRITE, size, NULL, &code);
    if (code == CL_SUCCESS)
        return block;
    free(block);
    const clutil_status status = clutil_fail_cl(code, image ? "clCreateImage" : "clCreateBuffer");
    clutil_fail(status, "cannot allocate %zu bytes on %s: %s", size, pool->hardware->facts.name,
                clutil_last_error());
    return NULL;
}

struct clu_block *clu_block_on_host(struct clu_pool *pool, size_t size)
{
    struct clu_block *const block = create(pool, size);
    if (!block)
        return NULL;
    block->host = calloc(size, 1);
    if (block->host)
        return block;
    free(block);
    clutil_fail(CLUTIL_ERROR_HOST_MEMORY, "out of host memory for a buffer's copy of %zu bytes",
                size);
    return NULL;
}

struct clu_block *clu_block_borrow(void *host)
{
    struct clu_block *const block = create(NULL, 0);
    if (block)
        block->host = host;
    return block;
}

struct clu_block *clu_block_wrapping(struct clu_tree *wrapped, cl_mem mem)
{
    struct clu_interval *const found =
        clu_tree_next(wrapped, NULL, (uintptr_t)mem, (uintptr_t)mem + 1);
    return found ? CLU_OWNER(found, struct clu_block, by_size) : NULL;
}

struct clu_block *clu_block_wrap(struct clu_tree *wrapped, cl_mem mem, size_t size)
{
    struct clu_block *const known = clu_block_wrapping(wrapped, mem);
    if (known) {
        clu_resource_retain(&known->resource);
        return known;
    }
    struct clu_block *const block = create(NULL, size);
    if (!block || clu_check_cl(clRetainMemObject(mem), "clRetainMemObject")) {
        free(block);
        return NULL;
    }
    block->mem = mem;
    block->wrapped = wrapped;
    block->by_size = (struct clu_interval){.begin = (uintptr_t)mem, .end = (uintptr_t)mem + 1};
    clu_tree_insert(wrapped, &block->by_size);
    return block;
}

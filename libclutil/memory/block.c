/* clReleaseMemObject can block until every kernel on the device ends, so workers call it. */
#include "memory/block.h"

#include "base/error.h"
#include "memory/pool.h"
#include "submission/failure.h"

#include <stdlib.h>

/* More than the commands in flight are likely to hold, so that trimming them is rare. */
enum { MAX_WINDOWS = 4096 };

static void free_block(struct clu_job *job, struct clu_engine *engine, unsigned worker)
{
    (void)worker;
    struct clu_block *const block = CLU_OWNER(job, struct clu_block, job);
    if (block->pool) {
        clReleaseMemObject(block->mem);
        clu_lock(engine);
        block->pool->leaving -= block->size;
        pthread_cond_broadcast(&engine->changed);
        clu_unlock(engine);
    }
    clu_tracker_clear_taint(&block->tracker);
    free(block->host);
    free(block);
}

static void drop_block(struct clu_resource *resource, struct clu_engine *engine)
{
    clu_workers_post(engine, &CLU_OWNER(resource, struct clu_block, resource)->job);
}

static struct clu_block *create(struct clu_pool *pool, size_t size)
{
    struct clu_block *const block = malloc(sizeof *block);
    if (block)
        *block = (struct clu_block){
            .resource = {1, drop_block}, .size = size, .pool = pool, .job.run = free_block};
    else
        clu_fail_memory();
    return block;
}

struct clu_block *clu_block_on_device(struct clu_pool *pool, size_t size)
{
    struct clu_block *const block = create(pool, size);
    if (!block)
        return NULL;
    cl_int code = CL_SUCCESS;
    block->mem = clCreateBuffer(pool->hardware->context, CL_MEM_READ_WRITE, size, NULL, &code);
    if (code == CL_SUCCESS)
        return block;
    free(block);
    const clutil_status status = clutil_fail_cl(code, "clCreateBuffer");
    clutil_fail(status, "cannot allocate %zu bytes on %s: %s", size, pool->hardware->facts.name,
                clutil_last_error());
    return NULL;
}

struct clu_block *clu_block_on_host(size_t size)
{
    struct clu_block *const block = create(NULL, size);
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

static void free_window(struct clu_job *job, struct clu_engine *engine, unsigned worker)
{
    (void)worker;
    struct clu_window *const window = CLU_OWNER(job, struct clu_window, job);
    clReleaseMemObject(window->mem);
    clu_lock(engine);
    clu_resource_release(&window->block->resource, engine);
    clu_unlock(engine);
    free(window);
}

static void drop_window(struct clu_resource *resource, struct clu_engine *engine)
{
    clu_workers_post(engine, &CLU_OWNER(resource, struct clu_window, resource)->job);
}

static void drop_windows(struct clu_engine *engine, struct clu_block *block, size_t max_references)
{
    struct clu_interval *next = clu_tree_next(&block->windows, NULL, 0, SIZE_MAX);
    while (next) {
        struct clu_window *const window = CLU_OWNER(next, struct clu_window, interval);
        next = clu_tree_next(&block->windows, next, 0, SIZE_MAX);
        if (window->resource.references <= max_references) {
            clu_tree_remove(&block->windows, &window->interval);
            block->window_count--;
            clu_resource_release(&window->resource, engine);
        }
    }
}

void clu_block_drop_windows(struct clu_engine *engine, struct clu_block *block)
{
    drop_windows(engine, block, SIZE_MAX);
}

struct clu_window *clu_block_window(struct clu_engine *engine, struct clu_block *block,
                                    size_t offset, size_t size)
{
    const struct clu_interval *at = clu_tree_first_from(&block->windows, offset);
    for (; at && at->begin == offset; at = clu_tree_next(&block->windows, at, offset, offset + 1))
        if (at->end == offset + size)
            return CLU_OWNER(at, struct clu_window, interval);

    if (block->window_count >= MAX_WINDOWS)
        drop_windows(engine, block, 1);
    struct clu_window *const window = malloc(sizeof *window);
    if (!window) {
        clu_fail_memory();
        return NULL;
    }
    const cl_buffer_region bounds = {offset, size};
    cl_int code = CL_SUCCESS;
    *window = (struct clu_window){
        .resource = {1, drop_window},
        .interval = {.begin = offset, .end = offset + size},
        .block = block,
        .mem = clCreateSubBuffer(block->mem, CL_MEM_READ_WRITE, CL_BUFFER_CREATE_TYPE_REGION,
                                 &bounds, &code),
        .job.run = free_window,
    };
    if (code != CL_SUCCESS) {
        free(window);
        clutil_fail_cl(code, "clCreateSubBuffer");
        return NULL;
    }
    clu_resource_retain(&block->resource);
    clu_tree_insert(&block->windows, &window->interval);
    block->window_count++;
    return window;
}

/* clReleaseMemObject can block until every kernel on the device ends, so workers call it. */
#include "memory/block.h"

#include "base/error.h"
#include "base/numbers.h"
#include "memory/pool.h"
#include "submission/failure.h"

#include <stdlib.h>

/* A buffer leaves a worn block by way of the host, so each window must be worth a small share of
 * that journey. */
enum { FEWEST_WINDOWS = 4096, MOST_WINDOWS = 65536, BYTES_PER_WINDOW = 4096 };

static void free_windows(struct clu_interval *node)
{
    if (!node)
        return;
    free_windows(node->left);
    free_windows(node->right);
    struct clu_window *const window = CLU_OWNER(node, struct clu_window, interval);
    clReleaseMemObject(window->mem);
    free(window);
}

static void free_block(struct clu_job *job, struct clu_engine *engine, unsigned worker)
{
    (void)worker;
    struct clu_block *const block = CLU_OWNER(job, struct clu_block, job);
    if (block->pool) {
        free_windows(block->windows.root);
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

bool clu_block_is_worn(const struct clu_block *block)
{
    return block->window_count >= FEWEST_WINDOWS &&
           block->window_count >= clu_min(block->size / BYTES_PER_WINDOW, MOST_WINDOWS);
}

const struct clu_window *clu_block_window(struct clu_block *block, size_t offset, size_t size)
{
    const struct clu_interval *at = clu_tree_first_from(&block->windows, offset);
    for (; at && at->begin == offset; at = clu_tree_next(&block->windows, at, offset, offset + 1))
        if (at->end == offset + size)
            return CLU_OWNER(at, struct clu_window, interval);

    struct clu_window *const window = malloc(sizeof *window);
    if (!window) {
        clu_fail_memory();
        return NULL;
    }
    const cl_buffer_region bounds = {offset, size};
    cl_int code = CL_SUCCESS;
    *window = (struct clu_window){
        .interval = {.begin = offset, .end = offset + size},
        .mem = clCreateSubBuffer(block->mem, CL_MEM_READ_WRITE, CL_BUFFER_CREATE_TYPE_REGION,
                                 &bounds, &code),
    };
    if (code != CL_SUCCESS) {
        free(window);
        clutil_fail_cl(code, "clCreateSubBuffer");
        return NULL;
    }
    clu_tree_insert(&block->windows, &window->interval);
    block->window_count++;
    return window;
}

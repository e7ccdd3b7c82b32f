#include "memory/window.h"

#include "base/error.h"
#include "base/numbers.h"
#include "memory/block.h"

#include <stdlib.h>

enum {
    FIRST_BUCKETS = 8,
    SPARE_WINDOWS = 256, /* for views that are made anew for each command */
    RELEASE_BATCH = 64,  /* waking a worker costs more than a release does */
};

static struct clu_window **bucket_of(const struct clu_windows *windows, size_t offset, size_t size)
{
    const uint64_t hash = (offset * CLU_HASH_SPREAD + size) * CLU_HASH_SPREAD;
    return &windows->buckets[(hash >> 32) & (windows->bucket_count - 1)];
}

/* The link to the window, or else to the NULL that ends its bucket. */
static struct clu_window **find(const struct clu_windows *windows, size_t offset, size_t size)
{
    struct clu_window **place = bucket_of(windows, offset, size);
    while (*place && ((*place)->offset != offset || (*place)->size != size))
        place = &(*place)->next;
    return place;
}

static void insert(const struct clu_windows *windows, struct clu_window *window)
{
    struct clu_window **const bucket = bucket_of(windows, window->offset, window->size);
    window->next = *bucket;
    *bucket = window;
}

static bool grow(struct clu_windows *windows)
{
    struct clu_window **const old = windows->buckets;
    const size_t old_count = windows->bucket_count, count = clu_max(FIRST_BUCKETS, 2 * old_count);
    struct clu_window **const buckets = calloc(count, sizeof(struct clu_window *));
    if (!buckets)
        return false;
    windows->buckets = buckets;
    windows->bucket_count = count;
    for (size_t i = 0; i < old_count; i++)
        for (struct clu_window *window = old[i], *next = NULL; window; window = next) {
            next = window->next;
            insert(windows, window);
        }
    free(old);
    return true;
}

static void release_all(struct clu_window *window)
{
    for (struct clu_window *next = NULL; window; window = next) {
        next = window->next;
        clReleaseMemObject(window->mem);
        free(window);
    }
}

static void release_on_worker(struct clu_job *job, struct clu_engine *engine, unsigned worker)
{
    (void)engine, (void)worker;
    release_all(CLU_OWNER(job, struct clu_window, job));
}

static void fall_idle(struct clu_resource *resource, struct clu_engine *engine)
{
    struct clu_window *const window = CLU_OWNER(resource, struct clu_window, resource);
    clu_list_append(&window->block->windows.idle, &window->job.link);
    clu_resource_release(&window->block->resource, engine);
}

static struct clu_window *create(struct clu_block *block, size_t offset, size_t size)
{
    struct clu_windows *const windows = &block->windows;
    const bool has_room = windows->count < windows->bucket_count || grow(windows);
    struct clu_window *const window = has_room ? malloc(sizeof *window) : NULL;
    if (!window) {
        clu_fail_memory();
        return NULL;
    }
    cl_int code = CL_SUCCESS;
    *window = (struct clu_window){
        .offset = offset,
        .size = size,
        .mem = clCreateSubBuffer(block->mem, CL_MEM_READ_WRITE, CL_BUFFER_CREATE_TYPE_REGION,
                                 &(cl_buffer_region){offset, size}, &code),
        .block = block,
        .resource.drop = fall_idle,
        .job.run = release_on_worker,
    };
    if (code != CL_SUCCESS) {
        free(window);
        clutil_fail_cl(code, "clCreateSubBuffer");
        return NULL;
    }
    clu_list_init(&window->job.link);
    insert(windows, window);
    windows->count++;
    return window;
}

struct clu_window *clu_window_open(struct clu_block *block, size_t offset, size_t size)
{
    struct clu_window *window = block->windows.count ? *find(&block->windows, offset, size) : NULL;
    if (!window)
        window = create(block, offset, size);
    if (window && window->resource.references++ == 0) {
        clu_list_remove(&window->job.link);
        clu_resource_retain(&block->resource);
    }
    return window;
}

void clu_windows_trim(struct clu_engine *engine, struct clu_windows *windows, size_t views)
{
    const size_t kept = views + SPARE_WINDOWS;
    if (windows->count < kept + RELEASE_BATCH)
        return;
    struct clu_window *leaving = NULL;
    for (; windows->count > kept && !clu_list_empty(&windows->idle); windows->count--) {
        struct clu_window *const window =
            CLU_OWNER(clu_list_pop(&windows->idle), struct clu_window, job.link);
        *find(windows, window->offset, window->size) = window->next;
        window->next = leaving;
        leaving = window;
    }
    if (leaving)
        clu_workers_post(engine, &leaving->job);
}

void clu_windows_init(struct clu_windows *windows)
{
    *windows = (struct clu_windows){0};
    clu_list_init(&windows->idle);
}

void clu_windows_destroy(struct clu_windows *windows)
{
    for (size_t i = 0; i < windows->bucket_count; i++)
        release_all(windows->buckets[i]);
    free(windows->buckets);
}

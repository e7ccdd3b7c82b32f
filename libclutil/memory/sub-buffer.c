#include "memory/sub-buffer.h"

#include "base/error.h"
#include "base/numbers.h"
#include "memory/block.h"

#include <stdlib.h>

enum {
    FIRST_BUCKETS = 8,
    SPARE_SUB_BUFFERS = 256, /* for views that are made anew for each command */
    RELEASE_BATCH = 64,      /* waking a worker costs more than a release does */
};

static struct clu_sub_buffer **bucket_of(const struct clu_sub_buffers *sub_buffers, size_t offset,
                                         size_t size)
{
    const uint64_t hash = (offset * CLU_HASH_SPREAD + size) * CLU_HASH_SPREAD;
    return &sub_buffers->buckets[(hash >> 32) & (sub_buffers->bucket_count - 1)];
}

/* The link to the sub-buffer, or else to the NULL that ends its bucket. */
static struct clu_sub_buffer **find(const struct clu_sub_buffers *sub_buffers, size_t offset,
                                    size_t size)
{
    struct clu_sub_buffer **place = bucket_of(sub_buffers, offset, size);
    while (*place && ((*place)->offset != offset || (*place)->size != size))
        place = &(*place)->next;
    return place;
}

static void insert(const struct clu_sub_buffers *sub_buffers, struct clu_sub_buffer *sub_buffer)
{
    struct clu_sub_buffer **const bucket =
        bucket_of(sub_buffers, sub_buffer->offset, sub_buffer->size);
    sub_buffer->next = *bucket;
    *bucket = sub_buffer;
}

static bool grow(struct clu_sub_buffers *sub_buffers)
{
    struct clu_sub_buffer **const old = sub_buffers->buckets;
    const size_t old_count = sub_buffers->bucket_count,
                 count = clu_max(FIRST_BUCKETS, 2 * old_count);
    struct clu_sub_buffer **const buckets = calloc(count, sizeof(struct clu_sub_buffer *));
    if (!buckets)
        return false;
    sub_buffers->buckets = buckets;
    sub_buffers->bucket_count = count;
    for (size_t i = 0; i < old_count; i++)
        for (struct clu_sub_buffer *sub_buffer = old[i], *next = NULL; sub_buffer;
             sub_buffer = next) {
            next = sub_buffer->next;
            insert(sub_buffers, sub_buffer);
        }
    free(old);
    return true;
}

static void release_all(struct clu_sub_buffer *sub_buffer)
{
    for (struct clu_sub_buffer *next = NULL; sub_buffer; sub_buffer = next) {
        next = sub_buffer->next;
        clReleaseMemObject(sub_buffer->mem);
        free(sub_buffer);
    }
}

static void release_on_worker(struct clu_job *job, struct clu_engine *engine, unsigned worker)
{
    (void)engine, (void)worker;
    release_all(CLU_OWNER(job, struct clu_sub_buffer, job));
}

static void fall_idle(struct clu_resource *resource, struct clu_engine *engine)
{
    struct clu_sub_buffer *const sub_buffer = CLU_OWNER(resource, struct clu_sub_buffer, resource);
    clu_list_append(&sub_buffer->block->sub_buffers.idle, &sub_buffer->job.link);
    clu_resource_release(&sub_buffer->block->resource, engine);
}

static struct clu_sub_buffer *create(struct clu_block *block, size_t offset, size_t size)
{
    struct clu_sub_buffers *const sub_buffers = &block->sub_buffers;
    const bool has_room = sub_buffers->count < sub_buffers->bucket_count || grow(sub_buffers);
    struct clu_sub_buffer *const sub_buffer = has_room ? malloc(sizeof *sub_buffer) : NULL;
    if (!sub_buffer) {
        clu_fail_memory();
        return NULL;
    }
    cl_int code = CL_SUCCESS;
    *sub_buffer = (struct clu_sub_buffer){
        .offset = offset,
        .size = size,
        .mem = clCreateSubBuffer(block->mem, 0 /* as its parent */, CL_BUFFER_CREATE_TYPE_REGION,
                                 &(cl_buffer_region){offset, size}, &code),
        .block = block,
        .resource.drop = fall_idle,
        .job.run = release_on_worker,
    };
    if (code != CL_SUCCESS) {
        free(sub_buffer);
        clutil_fail_cl(code, "clCreateSubBuffer");
        return NULL;
    }
    clu_list_init(&sub_buffer->job.link);
    insert(sub_buffers, sub_buffer);
    sub_buffers->count++;
    return sub_buffer;
}

struct clu_sub_buffer *clu_sub_buffer_open(struct clu_block *block, size_t offset, size_t size)
{
    struct clu_sub_buffer *sub_buffer =
        block->sub_buffers.count ? *find(&block->sub_buffers, offset, size) : NULL;
    if (!sub_buffer)
        sub_buffer = create(block, offset, size);
    if (sub_buffer && sub_buffer->resource.references++ == 0) {
        clu_list_remove(&sub_buffer->job.link);
        clu_resource_retain(&block->resource);
    }
    return sub_buffer;
}

void clu_sub_buffers_trim(struct clu_engine *engine, struct clu_sub_buffers *sub_buffers,
                          size_t views)
{
    const size_t kept = views + SPARE_SUB_BUFFERS;
    if (sub_buffers->count < kept + RELEASE_BATCH)
        return;
    struct clu_sub_buffer *leaving = NULL;
    for (; sub_buffers->count > kept && !clu_list_empty(&sub_buffers->idle); sub_buffers->count--) {
        struct clu_sub_buffer *const sub_buffer =
            CLU_OWNER(clu_list_pop(&sub_buffers->idle), struct clu_sub_buffer, job.link);
        *find(sub_buffers, sub_buffer->offset, sub_buffer->size) = sub_buffer->next;
        sub_buffer->next = leaving;
        leaving = sub_buffer;
    }
    if (leaving)
        clu_workers_post(engine, &leaving->job);
}

void clu_sub_buffers_init(struct clu_sub_buffers *sub_buffers)
{
    *sub_buffers = (struct clu_sub_buffers){0};
    clu_list_init(&sub_buffers->idle);
}

void clu_sub_buffers_destroy(struct clu_sub_buffers *sub_buffers)
{
    for (size_t i = 0; i < sub_buffers->bucket_count; i++)
        release_all(sub_buffers->buckets[i]);
    free(sub_buffers->buckets);
}

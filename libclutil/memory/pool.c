#include "memory/pool.h"

#include "base/numbers.h"
#include "handles/context.h"

enum { GRAIN = 256, MAX_FREE_BLOCKS = 512 };

/* Reusing a busy block makes its new owner wait, so that is left until this much is busy, in at
 * least two blocks: enough for double buffering, and for many small independent commands. */
#define BUSY_BYTES_BEFORE_REUSE (64 * CLU_MIB)
/* Well above that, or a stream of short-lived buffers would be freed before it could be reused. */
#define ALWAYS_KEPT (4 * BUSY_BYTES_BEFORE_REUSE)
#define MOST_KEPT_ON_HOST (256 * CLU_MIB)

size_t clutil_buffer_footprint(size_t bytes)
{
    return bytes > SIZE_MAX - GRAIN ? SIZE_MAX : clu_round_up(bytes, GRAIN);
}

size_t clu_pool_footprint(const struct clu_pool *pool, size_t bytes)
{
    if (pool->hardware->quirks.is_oclgrind) /* spare bytes would hide an overrun from it */
        return bytes;
    const size_t limit = clu_min(pool->hardware->facts.max_buffer_size, pool->hardware->budget);
    return clu_max(bytes, clu_min(clutil_buffer_footprint(bytes), limit));
}

void clu_pool_init(struct clu_pool *pool, const struct clu_hardware *hardware)
{
    *pool = (struct clu_pool){.hardware = hardware};
    clu_list_init(&pool->free_by_age);
}

static struct clu_block *own(struct clu_pool *pool, struct clu_block *block)
{
    pool->owned += block->size;
    pool->most_owned = clu_max(pool->most_owned, pool->owned);
    return block;
}

static struct clu_block *unlist(struct clu_pool *pool, struct clu_block *block)
{
    clu_tree_remove(&pool->free_by_size, &block->by_size);
    clu_list_remove(&block->job.link);
    pool->free -= block->size;
    pool->free_count--;
    return block;
}

struct clu_block *clu_pool_reuse(struct clu_pool *pool, size_t size, bool short_of_room)
{
    struct clu_block *oldest = NULL;
    size_t busy = 0;
    CLU_EACH_OVERLAP (at, &pool->free_by_size, size, size + 1) {
        struct clu_block *const block = CLU_OWNER(at, struct clu_block, by_size);
        if (block->tracker.all_tainted)
            continue;
        if (block->resource.references == 1)
            return own(pool, unlist(pool, block));
        if (!oldest || block->freed_at < oldest->freed_at)
            oldest = block;
        busy++;
    }
    const bool plenty = pool->hardware && busy >= 2 && busy * size >= BUSY_BYTES_BEFORE_REUSE;
    return oldest && (short_of_room || plenty) ? own(pool, unlist(pool, oldest)) : NULL;
}

struct clu_block *clu_pool_allocate(struct clu_pool *pool, size_t size,
                                    const struct clu_image *image)
{
    struct clu_block *const block =
        pool->hardware ? clu_block_on_device(pool, size, image) : clu_block_on_host(pool, size);
    return block ? own(pool, block) : NULL;
}

/* It counts against the budget until its commands have ended. */
static void let_leave(struct clu_engine *engine, struct clu_block *block)
{
    block->pool->leaving += block->size;
    clu_resource_release(&block->resource, engine);
}

bool clu_pool_shed(struct clu_engine *engine, struct clu_pool *pool)
{
    if (pool->free_count == 0)
        return false;
    let_leave(engine, unlist(pool, CLU_OWNER(pool->free_by_age.next, struct clu_block, job.link)));
    return true;
}

void clu_pool_drain(struct clu_engine *engine, struct clu_pool *pool)
{
    while (clu_pool_shed(engine, pool))
        continue;
}

/* Twice the most that was ever owned covers a working set and its double buffers. The host's memory
 * is the program's too. */
static size_t bytes_worth_keeping(const struct clu_pool *pool)
{
    return pool->hardware ? clu_max(ALWAYS_KEPT, 2 * pool->most_owned)
                          : clu_min(MOST_KEPT_ON_HOST, pool->most_owned);
}

void clu_pool_give(struct clu_engine *engine, struct clu_block *block)
{
    struct clu_pool *const pool = block->pool;
    if (!pool) {
        block->home_of = NULL;
        clu_resource_release(&block->resource, engine);
        return;
    }
    pool->owned -= block->size;
    if (block->is_image) {
        let_leave(engine, block);
        return;
    }
    clu_sub_buffers_trim(engine, &block->sub_buffers, 0);
    block->by_size = (struct clu_interval){.begin = block->size, .end = block->size + 1};
    block->freed_at = engine->next_id;
    clu_tree_insert(&pool->free_by_size, &block->by_size);
    clu_list_append(&pool->free_by_age, &block->job.link);
    pool->free += block->size;
    pool->free_count++;

    while (pool->free_count > MAX_FREE_BLOCKS || pool->free > bytes_worth_keeping(pool))
        clu_pool_shed(engine, pool);
}

size_t clutil_device_memory_in_use(const clutil_device *device)
{
    if (!device)
        return 0;
    clu_lock(&device->context->engine);
    const size_t bytes = device->pool->owned;
    clu_unlock(&device->context->engine);
    return bytes;
}

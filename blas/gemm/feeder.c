#include "gemm/feeder.h"

#include "gemm/elementwise.h"
#include "matrix/sizes.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* The highest numbers, to stay clear of the program's own queues. */
enum queue_number {
    UPLOAD_QUEUE = CLUTIL_MAX_QUEUES - 3 - CLB_COMPUTE_QUEUES,
    PACK_QUEUE,
    DOWNLOAD_QUEUE,
    FIRST_COMPUTE_QUEUE,
};

enum { SMALLEST_STRIP = 512 << 10, MOST_STRIPS = 8 };

static clutil_queue *queue_of(const struct clb_feeder *feeder, size_t number)
{
    return clutil_device_queue(feeder->state->device, (int)number);
}

static clutil_status reserve(const struct clb_feeder *feeder, clutil_buffer **buffer, size_t bytes)
{
    return clb_reserve(clutil_device_context(feeder->state->device), buffer, bytes);
}

void clb_feeder_init(struct clb_feeder *feeder, struct clb_device_state *state,
                     const struct clb_problem *problem, const struct clb_plan *plan)
{
    *feeder = (struct clb_feeder){.state = state, .problem = problem, .plan = plan};
}

void clb_feeder_destroy(struct clb_feeder *feeder)
{
    for (size_t side = 0; side < 2; side++) {
        const struct clb_tile_cache *const cache = &feeder->caches[side];
        clb_release(cache->tiles, cache->lru.count);
        clb_release(cache->raw, CLB_RAW_RING);
        free(cache->tiles);
        free(cache->lru.lines);
    }
    clb_release(feeder->results, CLB_MOST_SLOTS);
    clb_release(feeder->scratch, CLB_COMPUTE_QUEUES);
    clb_release(&feeder->largest, 1);
}

/* A CPU's driver copies on one thread for each command, so there a piece goes in several strips. */
static size_t strip_count(const clutil_device *device, const clutil_region *region)
{
    const clutil_device_facts *const facts = clutil_device_describe(device);
    const size_t worthwhile = region->width * region->rows / SMALLEST_STRIP;
    if (facts->kind != CLUTIL_DEVICE_CPU || worthwhile < 2)
        return 1;
    return clb_min(clb_min(worthwhile, region->rows), clb_min(facts->compute_units, MOST_STRIPS));
}

static clutil_status transfer_piece(struct clb_feeder *feeder, enum queue_number way,
                                    clutil_buffer *buffer, clutil_region region, char *host,
                                    size_t pitch)
{
    clutil_device *const device = feeder->state->device;
    size_t strips = strip_count(device, &region);
    clutil_queue *const queue =
        strips > 1 ? clutil_device_queue(device, CLUTIL_AUTO) : queue_of(feeder, way);
    clutil_status status = CLUTIL_OK;
    for (size_t done = 0; status == CLUTIL_OK && done < region.rows; strips--) {
        const clutil_region strip = {region.offset + done * region.pitch, region.width,
                                     region.pitch, (region.rows - done) / clb_max(strips, 1)};
        status = way == UPLOAD_QUEUE
                     ? clutil_put_rect(queue, buffer, strip, host + done * pitch, pitch)
                     : clutil_get_rect(queue, buffer, strip, host + done * pitch, pitch);
        done += strip.rows;
    }
    return status;
}

/* Moves a submatrix between the host and a buffer, where it is dense. */
static clutil_status transfer(struct clb_feeder *feeder, enum queue_number way,
                              clutil_buffer *buffer, const struct clb_matrix *tile)
{
    const size_t size = tile->element_size;
    for (struct clb_piece piece = {0}; clb_matrix_next_piece(tile, &piece);) {
        const clutil_region region = clb_region_of(piece.rect, tile->rect.rows, size);
        const size_t pitch = clb_region_of(piece.rect, piece.ld, size).pitch;
        const clutil_status status =
            transfer_piece(feeder, way, buffer, region, (char *)piece.data, pitch);
        if (status != CLUTIL_OK)
            return status;
    }
    clutil_gemm_stats *const stats = &feeder->state->stats;
    *(way == UPLOAD_QUEUE ? &stats->bytes_to_device : &stats->bytes_from_device) +=
        clb_matrix_bytes(tile);
    return CLUTIL_OK;
}

static clutil_status upload(struct clb_feeder *feeder, clutil_buffer **buffer,
                            const struct clb_matrix *tile)
{
    const clutil_status status = reserve(feeder, buffer, clb_matrix_bytes(tile));
    return status ? status : transfer(feeder, UPLOAD_QUEUE, *buffer, tile);
}

static clutil_status open_cache(struct clb_tile_cache *cache, size_t count)
{
    cache->lru.lines = calloc(count, sizeof *cache->lru.lines);
    cache->tiles = calloc(count, sizeof *cache->tiles);
    if (!cache->lru.lines || !cache->tiles)
        return clb_fail_memory();
    cache->lru.count = count;
    return CLUTIL_OK;
}

/* Where both factors are one matrix, as in syrk, the other side may just have uploaded it. NULL on
 * failure. */
static clutil_buffer *raw_tile(struct clb_feeder *feeder, enum clb_side side,
                               const struct clb_matrix *tile)
{
    const struct clb_tile_cache *const other = &feeder->caches[clb_other_side(side)];
    for (size_t i = 0; i < CLB_RAW_RING; i++) {
        const struct clb_matrix *const held = &other->sources[i];
        if (held->data == tile->data && held->ld == tile->ld &&
            memcmp(&held->rect, &tile->rect, sizeof tile->rect) == 0)
            return other->raw[i];
    }
    struct clb_tile_cache *const cache = &feeder->caches[side];
    const size_t next = cache->uploads++ % CLB_RAW_RING;
    cache->sources[next] = *tile;
    return upload(feeder, &cache->raw[next], tile) ? NULL : cache->raw[next];
}

/* Sets the factor's buffer. A tile that is not in the cache is uploaded and packed first. */
static clutil_status supply(struct clb_feeder *feeder, struct clb_factor *factor, size_t panel,
                            size_t k_begin, const struct clb_matrix *tile)
{
    struct clb_tile_cache *const cache = &feeder->caches[factor->side];
    if (cache->lru.count == 0 && open_cache(cache, feeder->plan->cached[factor->side]))
        return CLUTIL_ERROR_HOST_MEMORY;
    size_t line = 0;
    const bool held = clb_lru_find(&cache->lru, panel, k_begin, &line);
    clutil_buffer **const entry = &cache->tiles[line];

    const struct clb_tile_kernel *const kernel = feeder->state->planned;
    const size_t packed_bytes = kernel->functions->packed_bytes(kernel, factor);
    if (packed_bytes == 0) {
        const clutil_status status = held ? CLUTIL_OK : upload(feeder, entry, tile);
        factor->stored.buffer = *entry;
        return status;
    }
    if (held) {
        factor->packed = *entry;
        return CLUTIL_OK;
    }
    factor->stored.buffer = raw_tile(feeder, factor->side, tile);
    if (!factor->stored.buffer || reserve(feeder, entry, packed_bytes))
        return clutil_last_status();
    factor->packed = *entry;
    return kernel->functions->pack(kernel, queue_of(feeder, PACK_QUEUE), factor);
}

clutil_status clb_feeder_k_block(struct clb_feeder *feeder, struct clb_assignment next, size_t slot)
{
    const struct clb_job job = next.job;
    const struct clb_tile_kernel *const kernel = feeder->state->planned;
    const struct clb_box box = clb_plan_k_block_box(feeder->plan, job, next.k_block);
    const struct clb_problem part = clb_problem_part(feeder->problem, box);
    struct clb_product product = clb_problem_product(&part);
    product.beta = next.k_block == 0 ? CLB_ZERO : CLB_ONE;
    product.k_block = feeder->plan->fallback_kc;
    product.residue_terms = clb_counter_of(feeder->state);

    const size_t scratch_bytes = kernel->functions->scratch_bytes(kernel, &product);
    if (supply(feeder, &product.a, job.index[0], box.k_begin, &part.operands[0].matrix) ||
        supply(feeder, &product.b, job.index[1], box.k_begin, &part.operands[1].matrix) ||
        reserve(feeder, &feeder->results[slot], clb_matrix_bytes(&part.c)) ||
        reserve(feeder, &feeder->scratch[next.queue], scratch_bytes))
        return clutil_last_status();
    product.c.buffer = feeder->results[slot];
    product.scratch = scratch_bytes != 0 ? feeder->scratch[next.queue] : NULL;
    return kernel->functions->multiply(kernel, queue_of(feeder, FIRST_COMPUTE_QUEUE + next.queue),
                                       &product);
}

clutil_status clb_feeder_download(struct clb_feeder *feeder, size_t slot,
                                  const struct clb_matrix *to)
{
    return transfer(feeder, DOWNLOAD_QUEUE, feeder->results[slot], to);
}

clutil_status clb_feeder_scan(struct clb_feeder *feeder, struct clb_assignment last, size_t slot)
{
    const struct clb_rect tile = clb_plan_job_box(feeder->plan, last.job).rect;
    if (reserve(feeder, &feeder->largest, CLB_COMPUTE_QUEUES * sizeof(uint32_t)))
        return clutil_last_status();
    return clb_enqueue_largest(queue_of(feeder, FIRST_COMPUTE_QUEUE + last.queue),
                               feeder->problem->precision, feeder->results[slot],
                               tile.rows * tile.columns, feeder->largest, last.queue);
}

double clb_feeder_largest(const struct clb_feeder *feeder)
{
    if (!feeder->largest)
        return 0;
    uint32_t words[CLB_COMPUTE_QUEUES];
    double largest =
        clb_read_now(queue_of(feeder, DOWNLOAD_QUEUE), feeder->largest, sizeof words, words)
            ? 0
            : INFINITY;
    for (size_t i = 0; i < CLB_COMPUTE_QUEUES && isfinite(largest); i++)
        largest = fmax(largest, clb_magnitude_of(feeder->problem->precision, words[i]));
    return largest;
}

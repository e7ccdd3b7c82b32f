#include "feeder.h"

#include "sizes.h"
#include "station.h"

#include <stdlib.h>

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
    return clutil_device_queue(feeder->member->device, (int)number);
}

clutil_status clb_reserve(clutil_context *context, clutil_buffer **buffer, size_t bytes)
{
    if (bytes == 0 || (*buffer && clutil_buffer_size(*buffer) >= bytes))
        return CLUTIL_OK;
    clb_release(buffer, 1);
    *buffer = clutil_buffer_create(context, bytes);
    return *buffer ? CLUTIL_OK : clutil_last_status();
}

void clb_release(clutil_buffer *const *buffers, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (buffers[i])
            clutil_buffer_release(buffers[i]);
}

static clutil_status reserve(const struct clb_feeder *feeder, clutil_buffer **buffer, size_t bytes)
{
    return clb_reserve(clutil_device_context(feeder->member->device), buffer, bytes);
}

void clb_feeder_init(struct clb_feeder *feeder, struct clb_member *member,
                     const struct clb_problem *problem, const struct clb_plan *plan)
{
    *feeder = (struct clb_feeder){.member = member, .problem = problem, .plan = plan};
}

void clb_feeder_destroy(struct clb_feeder *feeder)
{
    for (size_t side = 0; side < 2; side++) {
        const struct clb_rack *const rack = &feeder->racks[side];
        clb_release(rack->tiles, rack->cache.count);
        clb_release(rack->raw, CLB_RAW_RING);
        free(rack->tiles);
        free(rack->cache.lines);
    }
    clb_release(feeder->results, CLB_MOST_SLOTS);
    clb_release(feeder->scratch, CLB_COMPUTE_QUEUES);
}

static size_t bytes_of(const struct clb_matrix *tile)
{
    return tile->window.rows * tile->window.columns * tile->element_size;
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
    clutil_device *const device = feeder->member->device;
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

/* Moves a window between the host and a buffer, where it is dense. */
static clutil_status transfer(struct clb_feeder *feeder, enum queue_number way,
                              clutil_buffer *buffer, const struct clb_matrix *tile)
{
    const size_t size = tile->element_size;
    for (struct clb_piece piece = {0}; clb_matrix_next_piece(tile, &piece);) {
        const clutil_region region = clb_region_of(piece.rect, tile->window.rows, size);
        const size_t pitch = clb_region_of(piece.rect, piece.ld, size).pitch;
        const clutil_status status =
            transfer_piece(feeder, way, buffer, region, (char *)piece.data, pitch);
        if (status != CLUTIL_OK)
            return status;
    }
    clutil_gemm_stats *const stats = &feeder->member->stats;
    *(way == UPLOAD_QUEUE ? &stats->bytes_to_device : &stats->bytes_from_device) += bytes_of(tile);
    return CLUTIL_OK;
}

static clutil_status upload(struct clb_feeder *feeder, clutil_buffer **buffer,
                            const struct clb_matrix *tile)
{
    const clutil_status status = reserve(feeder, buffer, bytes_of(tile));
    return status ? status : transfer(feeder, UPLOAD_QUEUE, *buffer, tile);
}

static clutil_status open_rack(struct clb_rack *rack, size_t count)
{
    rack->cache.lines = calloc(count, sizeof *rack->cache.lines);
    rack->tiles = calloc(count, sizeof *rack->tiles);
    if (!rack->cache.lines || !rack->tiles)
        return clb_fail_memory();
    rack->cache.count = count;
    return CLUTIL_OK;
}

/* Names the factor's buffer, after filling it if the tile is not in the cache. */
static clutil_status supply(struct clb_feeder *feeder, struct clb_factor *factor, size_t panel,
                            size_t k_begin, const struct clb_matrix *tile)
{
    struct clb_rack *const rack = &feeder->racks[factor->side];
    if (rack->cache.count == 0 && open_rack(rack, feeder->plan->cached[factor->side]))
        return CLUTIL_ERROR_HOST_MEMORY;
    size_t line = 0;
    const bool held = clb_cache_find(&rack->cache, panel, k_begin, &line);
    clutil_buffer **const home = &rack->tiles[line];

    const struct clb_tile_kernel *const kernel = feeder->member->kernel;
    const size_t packed_bytes = kernel->functions->packed_bytes(kernel, factor);
    if (packed_bytes == 0) {
        const clutil_status status = held ? CLUTIL_OK : upload(feeder, home, tile);
        factor->stored.buffer = *home;
        return status;
    }
    if (held) {
        factor->packed = *home;
        return CLUTIL_OK;
    }
    clutil_buffer **const raw = &rack->raw[rack->uploads++ % CLB_RAW_RING];
    if (upload(feeder, raw, tile) || reserve(feeder, home, packed_bytes))
        return clutil_last_status();
    factor->stored.buffer = *raw;
    factor->packed = *home;
    return kernel->functions->pack(kernel, queue_of(feeder, PACK_QUEUE), factor);
}

clutil_status clb_feeder_step(struct clb_feeder *feeder, struct clb_turn turn, size_t slot)
{
    const struct clb_job job = turn.job;
    const struct clb_tile_kernel *const kernel = feeder->member->kernel;
    const struct clb_box box = clb_plan_step_box(feeder->plan, job, turn.step);
    const struct clb_problem part = clb_problem_part(feeder->problem, box);
    struct clb_product product = clb_problem_product(&part);
    product.beta = turn.step == 0 ? CLB_ZERO : CLB_ONE;

    const size_t scratch_bytes = kernel->functions->scratch_bytes(kernel, &product);
    if (supply(feeder, &product.a, job.index[0], box.k_begin, &part.operands[0].matrix) ||
        supply(feeder, &product.b, job.index[1], box.k_begin, &part.operands[1].matrix) ||
        reserve(feeder, &feeder->results[slot], bytes_of(&part.c)) ||
        reserve(feeder, &feeder->scratch[turn.queue], scratch_bytes))
        return clutil_last_status();
    product.c.buffer = feeder->results[slot];
    product.scratch = scratch_bytes != 0 ? feeder->scratch[turn.queue] : NULL;
    return kernel->functions->multiply(kernel, queue_of(feeder, FIRST_COMPUTE_QUEUE + turn.queue),
                                       &product);
}

clutil_status clb_feeder_download(struct clb_feeder *feeder, size_t slot,
                                  const struct clb_matrix *to)
{
    return transfer(feeder, DOWNLOAD_QUEUE, feeder->results[slot], to);
}

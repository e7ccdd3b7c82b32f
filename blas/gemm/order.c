/* The traversal order of a plan's jobs, and the block of C and range of k that each covers. */
#include "gemm/plan.h"
#include "matrix/sizes.h"

bool clb_plan_has_tile(const struct clb_plan *plan, size_t row, size_t column)
{
    return plan->triangle == CLB_WHOLE ||
           (plan->triangle == CLUTIL_UPPER ? row <= column : row >= column);
}

/* A rectangle of jobs that grows from a corner, a row or column at a time. */
struct growth {
    const struct clb_plan *plan;
    struct clb_job corner;
    size_t size[2];
    struct clb_job *next;
};

static void grow(struct growth *growth, size_t side)
{
    for (size_t i = 0; i < growth->size[!side]; i++) {
        struct clb_job job = growth->corner;
        job.index[side] += growth->size[side];
        job.index[!side] += i;
        if (clb_plan_has_tile(growth->plan, job.index[0], job.index[1]))
            *growth->next++ = job;
    }
    growth->size[side]++;
}

enum clb_side clb_plan_growing_side(const struct clb_plan *plan, const size_t size[2],
                                    const size_t limit[2])
{
    const enum clb_side kept = plan->kept, streamed = !kept;
    const bool narrow = size[streamed] * plan->tile[streamed] < size[kept] * plan->tile[kept];
    return size[kept] == limit[kept] ||
                   (plan->by_squares && narrow && size[streamed] < limit[streamed])
               ? streamed
               : kept;
}

static void order_partition(struct growth *growth, struct clb_job corner, const size_t size[2])
{
    const struct clb_plan *const plan = growth->plan;
    const size_t kept = plan->kept;
    for (size_t first = 0; first < size[kept]; first += plan->band) {
        size_t band[] = {size[0], size[1]};
        band[kept] = clb_min(plan->band, size[kept] - first);
        growth->corner = corner;
        growth->corner.index[kept] += first;
        growth->size[0] = growth->size[1] = 0;
        while (growth->size[0] < band[0] || growth->size[1] < band[1])
            grow(growth, clb_plan_growing_side(plan, growth->size, band));
    }
}

/* Where a piece begins, when `total` is cut into `count` and the first are the longer. */
static size_t piece_begin(size_t total, size_t count, size_t piece)
{
    return total / count * piece + clb_min(total % count, piece);
}

size_t clb_plan_devices_before(const struct clb_plan *plan, size_t strip)
{
    return piece_begin(plan->devices / plan->slices, plan->strips, strip);
}

static void order_strip(struct growth *growth, size_t slice, size_t strip)
{
    const struct clb_plan *const plan = growth->plan;
    const size_t first = clb_plan_devices_before(plan, strip);
    const size_t partitions = clb_plan_devices_before(plan, strip + 1) - first;
    const size_t all = plan->devices / plan->slices;
    const size_t column = plan->tiles[1] * first / all;
    const size_t columns = plan->tiles[1] * (first + partitions) / all - column;
    for (size_t partition = 0; partition < partitions; partition++) {
        const size_t row = piece_begin(plan->tiles[0], partitions, partition);
        const size_t rows = piece_begin(plan->tiles[0], partitions, partition + 1) - row;
        order_partition(growth, (struct clb_job){{row, column}, slice}, (size_t[]){rows, columns});
    }
}

void clb_plan_order(const struct clb_plan *plan, struct clb_job *jobs)
{
    struct growth growth = {.plan = plan, .next = jobs};
    for (size_t slice = 0; slice < plan->slices; slice++)
        for (size_t strip = 0; strip < plan->strips; strip++)
            order_strip(&growth, slice, strip);
}

/* Every device starts with equally many jobs, even where the partitions differ in size. */
size_t clb_plan_partition_begin(const struct clb_plan *plan, size_t partition)
{
    return piece_begin(plan->jobs, plan->devices, partition);
}

size_t clb_plan_tile_number(const struct clb_plan *plan, struct clb_job job)
{
    return job.index[1] * plan->tiles[0] + job.index[0];
}

struct clb_box clb_plan_job_box(const struct clb_plan *plan, struct clb_job job)
{
    const size_t row = job.index[0] * plan->tile[0], column = job.index[1] * plan->tile[1];
    const size_t k_begin = job.slice * plan->slice_depth;
    return (struct clb_box){.rect = {row, column, clb_min(plan->tile[0], plan->extent[0] - row),
                                     clb_min(plan->tile[1], plan->extent[1] - column)},
                            .k_begin = k_begin,
                            .depth = clb_min(plan->slice_depth, plan->k - k_begin)};
}

size_t clb_plan_k_blocks(const struct clb_plan *plan, struct clb_job job)
{
    return clb_divide_up(clb_plan_job_box(plan, job).depth, plan->kc);
}

struct clb_box clb_plan_k_block_box(const struct clb_plan *plan, struct clb_job job, size_t k_block)
{
    struct clb_box box = clb_plan_job_box(plan, job);
    box.k_begin += k_block * plan->kc;
    box.depth = clb_min(plan->kc, box.depth - k_block * plan->kc);
    return box;
}

/* What a plan says of its jobs: their order, and where each lies. */
#include "plan.h"
#include "sizes.h"

bool clb_plan_has_tile(const struct clb_plan *plan, size_t row, size_t column)
{
    return plan->triangle == CLB_WHOLE ||
           (plan->triangle == CLUTIL_UPPER ? row <= column : row >= column);
}

/* A rectangle of jobs that grows from a corner, a line at a time. */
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
    const enum clb_side kept = plan->kept, passing = !kept;
    const bool narrow = size[passing] * plan->tile[passing] < size[kept] * plan->tile[kept];
    return size[kept] == limit[kept] || (plan->shells && narrow && size[passing] < limit[passing])
               ? passing
               : kept;
}

static void order_home(struct growth *growth, struct clb_job corner, const size_t size[2])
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
    return piece_begin(plan->devices / plan->parts, plan->strips, strip);
}

static void order_strip(struct growth *growth, size_t part, size_t strip)
{
    const struct clb_plan *const plan = growth->plan;
    const size_t first = clb_plan_devices_before(plan, strip);
    const size_t homes = clb_plan_devices_before(plan, strip + 1) - first;
    const size_t all = plan->devices / plan->parts;
    const size_t column = plan->tiles[1] * first / all;
    const size_t columns = plan->tiles[1] * (first + homes) / all - column;
    for (size_t home = 0; home < homes; home++) {
        const size_t row = piece_begin(plan->tiles[0], homes, home);
        const size_t rows = piece_begin(plan->tiles[0], homes, home + 1) - row;
        order_home(growth, (struct clb_job){{row, column}, part}, (size_t[]){rows, columns});
    }
}

void clb_plan_order(const struct clb_plan *plan, struct clb_job *jobs)
{
    struct growth growth = {.plan = plan, .next = jobs};
    for (size_t part = 0; part < plan->parts; part++)
        for (size_t strip = 0; strip < plan->strips; strip++)
            order_strip(&growth, part, strip);
}

/* Equal shares: these are the blocks where those are equal, and even them out where not. */
size_t clb_plan_home_begin(const struct clb_plan *plan, size_t home)
{
    return piece_begin(plan->jobs, plan->devices, home);
}

size_t clb_plan_tile_number(const struct clb_plan *plan, struct clb_job job)
{
    return job.index[1] * plan->tiles[0] + job.index[0];
}

struct clb_box clb_plan_job_box(const struct clb_plan *plan, struct clb_job job)
{
    const size_t row = job.index[0] * plan->tile[0], column = job.index[1] * plan->tile[1];
    const size_t k_begin = job.part * plan->part_depth;
    return (struct clb_box){.rect = {row, column, clb_min(plan->tile[0], plan->extent[0] - row),
                                     clb_min(plan->tile[1], plan->extent[1] - column)},
                            .k_begin = k_begin,
                            .depth = clb_min(plan->part_depth, plan->k - k_begin)};
}

size_t clb_plan_steps(const struct clb_plan *plan, struct clb_job job)
{
    return clb_divide_up(clb_plan_job_box(plan, job).depth, plan->step_depth);
}

struct clb_box clb_plan_step_box(const struct clb_plan *plan, struct clb_job job, size_t step)
{
    struct clb_box box = clb_plan_job_box(plan, job);
    box.k_begin += step * plan->step_depth;
    box.depth = clb_min(plan->step_depth, box.depth - step * plan->step_depth);
    return box;
}

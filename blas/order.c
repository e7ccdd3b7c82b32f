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

static void order_band(struct growth *growth, size_t panels, size_t others)
{
    const struct clb_plan *const plan = growth->plan;
    const size_t kept = plan->kept, passing = !kept;
    size_t *const size = growth->size;
    size[0] = size[1] = 0;
    while (size[kept] < panels) {
        const bool narrow = size[passing] * plan->tile[passing] < size[kept] * plan->tile[kept];
        grow(growth, plan->shells && narrow && size[passing] < others ? passing : kept);
    }
    while (size[passing] < others)
        grow(growth, passing);
}

static void order_home(struct growth *growth, struct clb_job corner)
{
    const struct clb_plan *const plan = growth->plan;
    const size_t kept = plan->kept, passing = !kept;
    const size_t panels = clb_min(plan->home[kept], plan->tiles[kept] - corner.index[kept]);
    const size_t others =
        clb_min(plan->home[passing], plan->tiles[passing] - corner.index[passing]);
    for (size_t first = 0; first < panels; first += plan->band) {
        growth->corner = corner;
        growth->corner.index[kept] += first;
        order_band(growth, clb_min(plan->band, panels - first), others);
    }
}

void clb_plan_order(const struct clb_plan *plan, struct clb_job *jobs)
{
    struct growth growth = {.plan = plan, .next = jobs};
    for (size_t part = 0; part < plan->parts; part++)
        for (size_t column = 0; column < plan->tiles[1]; column += plan->home[1])
            for (size_t row = 0; row < plan->tiles[0]; row += plan->home[0])
                order_home(&growth, (struct clb_job){{row, column}, part});
}

/* Equal shares: these are the grid's blocks where those are equal, and even them out where not. */
size_t clb_plan_home_begin(const struct clb_plan *plan, size_t home)
{
    return plan->jobs / plan->devices * home + clb_min(plan->jobs % plan->devices, home);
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

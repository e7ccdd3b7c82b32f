/* What a failure leaves undone is a few smaller multiplies, and each is solved like the first: by
 * the devices that remain, or else by the caller's fallback. */
#include "gemm/solve.h"

#include "gemm/pipeline.h"
#include "matrix/callback.h"
#include "matrix/sizes.h"

#include <stdlib.h>

struct unfinished {
    const struct clb_plan *plan;
    struct clb_outcome outcome;
};

static size_t *slices_done(const struct unfinished *unfinished, size_t row, size_t column)
{
    return &unfinished->outcome.slices_done[clb_plan_tile_number(
        unfinished->plan, (struct clb_job){{row, column}, 0})];
}

/* Whether these tiles of a column have each this many slices done, and may share a box. */
static bool have_equal_progress(const struct unfinished *unfinished, size_t row, size_t rows,
                                size_t column, size_t done)
{
    const struct clb_plan *const plan = unfinished->plan;
    if (row + rows > plan->tiles[0] || column >= plan->tiles[1])
        return false;
    for (size_t i = row; i < row + rows; i++)
        if (!clb_plan_has_tile(plan, i, column) || *slices_done(unfinished, i, column) != done ||
            (plan->triangle != CLB_WHOLE && i == column))
            return false;
    return true;
}

/* Marks as done the largest block of tiles with equal progress from this corner, and returns the
 * work that remains in it. */
static struct clb_box claim_block(struct unfinished *unfinished, size_t row, size_t column)
{
    const struct clb_plan *const plan = unfinished->plan;
    const size_t done = *slices_done(unfinished, row, column);
    size_t rows = 1, columns = 1;
    if (have_equal_progress(unfinished, row, 1, column, done)) {
        while (have_equal_progress(unfinished, row + rows, 1, column, done))
            rows++;
        while (have_equal_progress(unfinished, row, rows, column + columns, done))
            columns++;
    }
    for (size_t j = 0; j < columns; j++)
        for (size_t i = 0; i < rows; i++)
            *slices_done(unfinished, row + i, column + j) = plan->slices;
    unfinished->outcome.jobs_done += rows * columns * (plan->slices - done);

    struct clb_box box = clb_plan_job_box(plan, (struct clb_job){{row, column}, done});
    box.rect.rows = clb_min(rows * plan->tile[0], plan->extent[0] - box.rect.row);
    box.rect.columns = clb_min(columns * plan->tile[1], plan->extent[1] - box.rect.column);
    box.depth = plan->k - box.k_begin;
    return box;
}

static clutil_status solve_unfinished(struct clb_call *call, const struct clb_problem *problem,
                                      struct unfinished *unfinished,
                                      const clutil_gemm_options *reporting)
{
    const struct clb_plan *const plan = unfinished->plan;
    for (size_t column = 0; column < plan->tiles[1]; column++)
        for (size_t row = 0; row < plan->tiles[0]; row++) {
            if (!clb_plan_has_tile(plan, row, column) ||
                *slices_done(unfinished, row, column) == plan->slices)
                continue;
            const struct clb_problem part =
                clb_problem_part(problem, claim_block(unfinished, row, column));
            const clutil_status status = clb_solve_product(call, &part, &(clutil_gemm_options){0});
            if (status != CLUTIL_OK)
                return status;
            if (reporting->progress)
                reporting->progress(unfinished->outcome.jobs_done, plan->jobs,
                                    reporting->progress_user);
        }
    return CLUTIL_OK;
}

static void free_unfinished(const struct unfinished *unfinished)
{
    free(unfinished->outcome.slices_done);
}

clutil_status clb_solve_product(struct clb_call *call, const struct clb_problem *problem,
                                const clutil_gemm_options *reporting)
{
    struct clb_plan plan;
    if (!clb_device_set_plan(&call->set, problem, &plan))
        return clb_fall_back(call, problem, clb_device_set_fail(&call->set));

    /* The runtime orders puts and gets. Merges name no accesses, so they need this wait. */
    if (!clb_scalar_is(problem->beta, 0) || problem->triangle != CLB_WHOLE) {
        const clutil_status status = clb_await_matrices(call, problem);
        if (status != CLUTIL_OK)
            return status;
    }

    CLB_CLEANUP(free_unfinished)
    struct unfinished unfinished = {.plan = &plan,
                                    .outcome.slices_done =
                                        calloc(plan.tiles[0] * plan.tiles[1], sizeof(size_t))};
    const clutil_status status =
        unfinished.outcome.slices_done
            ? clb_pipeline_run(&call->set, problem, &plan, reporting, &unfinished.outcome)
            : clb_fail_memory();
    return status ? clb_fall_back(call, problem, status)
                  : solve_unfinished(call, problem, &unfinished, reporting);
}

/* A block of C is computed, fetched into a staging buffer, and merged. Only the merge writes the
 * caller's memory; it cannot fail, and blocks merge in order. So a failure leaves the first blocks
 * done and the rest untouched, and the same loop nest can go on from there, even in place. */
#include "level3/solve.h"

#include "gemm/elementwise.h"
#include "gemm/merge.h"
#include "gemm/solve.h"
#include "gemm/workspace.h"
#include "level3/tiled.h"
#include "matrix/callback.h"
#include "matrix/sizes.h"

#include <math.h>
#include <stdlib.h>

struct worker {
    struct clb_device_state *state;
    double flops; /* that it has been given */
    size_t fetched, merged;
};

enum stage { COMPUTE, FETCH, STAGES };

struct job {
    struct clb_block block;
    struct worker *owner;
    clutil_buffer *result;
    clutil_future *futures[STAGES];
    char *staging;
    uint32_t largest;
};

struct progress {
    const clutil_gemm_options *reporting;
    struct clb_blocking blocking;
    struct clb_block last; /* that is done */
    size_t done, total;
};

struct run {
    struct clb_device_set *set;
    struct clb_workspace *workspace;
    struct clb_tiled tiled;
    struct progress *progress;
    struct worker *workers, **strip_owners;
    struct job *jobs; /* a ring */
    size_t ring, computed, fetched;
    struct clb_block newest;
};

static void advance(struct progress *progress, const struct clb_block *block)
{
    const clutil_gemm_options *const reporting = progress->reporting;
    progress->last = *block;
    progress->done++;
    if (reporting->progress)
        reporting->progress(progress->done, progress->total, reporting->progress_user);
}

static clutil_status add_flops(const struct clb_problem *part, void *sum)
{
    *(double *)sum += clb_problem_flops(part);
    return CLUTIL_OK;
}

static double flops_of(const struct clb_problem *problem, struct clb_rect block)
{
    double flops = 0;
    clb_for_each_part(problem, block, problem->k, add_flops, &flops);
    return flops;
}

/* The worker that would end it first. In place, a block stays with the strip that it reads. */
static struct worker *choose_owner(const struct run *run, const struct clb_block *block)
{
    const struct clb_problem *const problem = run->tiled.problem;
    struct worker **const owner = &run->strip_owners[block->strip % run->tiled.blocking.band];
    const bool by_strip = clb_is_in_place(problem->routine);
    if (by_strip && !block->begins_strip)
        return *owner;
    const struct clb_rect rect = block->rect;
    const size_t width = problem->square.side == CLB_SIDE_A ? rect.columns : rect.rows;
    const double flops =
        by_strip ? clb_problem_flops(problem) * (double)width / (double)clb_across(problem)
                 : flops_of(problem, rect);
    *owner = run->workers;
    for (struct worker *other = run->workers; other < run->workers + run->set->chosen_count;
         other++)
        if ((other->flops + flops) / other->state->flops <
            ((*owner)->flops + flops) / (*owner)->state->flops)
            *owner = other;
    (*owner)->flops += flops;
    return *owner;
}

static clutil_status compute(struct run *run, struct job *job)
{
    const struct clb_matrix tile = clb_submatrix(&run->tiled.problem->c, job->block.rect);
    job->result = clutil_buffer_create(run->set->context, clb_matrix_bytes(&tile));
    return job->result ? clb_tiled_compute(&run->tiled, &job->block, job->owner->state, job->result)
                       : clutil_last_status();
}

static clutil_status scan(const struct run *run, struct job *job, clutil_queue *queue)
{
    clutil_buffer *const word = clutil_buffer_create(run->set->context, sizeof job->largest);
    if (!word)
        return clutil_last_status();
    clutil_status status =
        clb_enqueue_largest(queue, run->set->precision, job->result,
                            job->block.rect.rows * job->block.rect.columns, word, 0);
    status = status ? status : clutil_get(queue, word, 0, sizeof job->largest, &job->largest);
    clutil_buffer_release(word);
    return status;
}

static clutil_status fetch(struct run *run, struct job *job)
{
    clutil_device *const device = job->owner->state->device;
    clutil_queue *const queue = clutil_device_queue(device, CLUTIL_AUTO);
    const size_t bytes = clb_tiled_result_bytes(&run->tiled);
    char *const area =
        clb_workspace_staging(run->workspace, clutil_device_index(device),
                              clb_min(CLB_RESULTS_STAGED, run->progress->total) * bytes);
    if (!area || (run->progress->reporting->largest && scan(run, job, queue)))
        return clutil_last_status();
    job->staging = area + job->owner->fetched++ % CLB_RESULTS_STAGED * bytes;
    return clutil_get(queue, job->result, 0, clutil_buffer_size(job->result), job->staging);
}

static bool succeeds(struct run *run, const struct job *job, clutil_status status)
{
    if (status != CLUTIL_OK)
        // NOLINTNEXTLINE(*NullDereference): a job in flight has an owner
        clb_device_set_recover(run->set, job->owner->state,
                               CLB_TILES_IN_BUDGET * clb_tiled_result_bytes(&run->tiled), status);
    return status == CLUTIL_OK;
}

static bool issue(struct run *run, struct job *job, enum stage stage)
{
    clutil_future *const future = job->futures[stage] = clutil_future_begin(run->set->context);
    if (!future)
        return succeeds(run, job, clutil_last_status());
    const bool issued = succeeds(run, job, (stage == COMPUTE ? compute : fetch)(run, job));
    clutil_future_end(future);
    clutil_future_handle_failure(future);
    return issued;
}

static bool issue_ahead(struct run *run)
{
    const struct clb_problem *const problem = run->tiled.problem;
    for (;;) {
        struct job *const unfetched = &run->jobs[run->fetched % run->ring];
        if (run->fetched < run->computed &&
            // NOLINTNEXTLINE(*NullDereference): a job in flight has an owner
            unfetched->owner->fetched - unfetched->owner->merged < CLB_RESULTS_STAGED) {
            run->fetched++;
            if (!issue(run, unfetched, FETCH))
                return false;
        } else if (run->computed - run->progress->done < run->ring &&
                   clb_next_block(problem, run->tiled.blocking, &run->newest)) {
            struct job *const job = &run->jobs[run->computed++ % run->ring];
            *job = (struct job){.block = run->newest, .owner = choose_owner(run, &run->newest)};
            if (!issue(run, job, COMPUTE))
                return false;
        } else {
            return true;
        }
    }
}

static void end_job(struct job *job)
{
    for (enum stage stage = COMPUTE; stage < STAGES && job->futures[stage]; stage++) {
        clutil_future_wait(job->futures[stage]);
        clutil_future_release(job->futures[stage]);
    }
    clb_release(&job->result, 1);
    *job = (struct job){0};
}

static bool merge_oldest(struct run *run)
{
    struct job *const job = &run->jobs[run->progress->done % run->ring];
    if (!succeeds(run, job, clutil_future_wait(job->futures[COMPUTE])) ||
        !succeeds(run, job, clutil_future_wait(job->futures[FETCH])))
        return false;
    const struct clb_block block = job->block;
    const struct clb_problem part =
        clb_problem_part(run->tiled.problem, (struct clb_box){.rect = block.rect});
    // NOLINTNEXTLINE(*NullDereference): a job in flight has an owner
    struct clb_device_state *const state = job->owner->state;
    struct clb_merge merge;
    clb_merge_start(&merge, state->device, &part, job->staging);
    clb_merge_finish(&merge);

    state->stats.tiles++;
    state->stats.share += flops_of(run->tiled.problem, block.rect);
    state->stats.bytes_to_device += clutil_future_bytes_migrated(job->futures[COMPUTE]);
    state->stats.bytes_from_device += clb_matrix_bytes(&part.c);
    state->stats.kernel = state->kernel->name;
    double *const largest = run->progress->reporting->largest;
    if (largest)
        *largest = fmax(*largest, clb_magnitude_of(part.precision, job->largest));
    job->owner->merged++;
    end_job(job);
    advance(run->progress, &block);
    return true;
}

/* Work is still in flight after a failure, or if the progress callback threw. */
static void end_run(struct run *run)
{
    for (size_t i = 0; run->jobs && i < run->ring; i++)
        end_job(&run->jobs[i]);
    clb_tiled_destroy(&run->tiled);
    free(run->jobs);
    free(run->workers);
    free(run->strip_owners);
    clb_workspace_leave(run->workspace);
}

/* Goes on until a device fails. An error means that nothing began. */
static clutil_status run_tiles(struct clb_device_set *set, const struct clb_problem *problem,
                               struct progress *progress)
{
    struct clb_workspace *const workspace = clb_workspace_enter(set->context);
    if (!workspace)
        return clutil_last_status();
    CLB_CLEANUP(end_run)
    struct run run = {set, workspace, .progress = progress};
    if (clb_tiled_init(&run.tiled, set, problem))
        return clutil_last_status();
    run.ring = CLB_RESULTS_AHEAD * set->chosen_count;
    run.jobs = calloc(run.ring, sizeof *run.jobs);
    run.workers = calloc(set->chosen_count, sizeof *run.workers);
    run.strip_owners = calloc(run.tiled.blocking.band, sizeof *run.strip_owners);
    if (!run.jobs || !run.workers || !run.strip_owners)
        // NOLINTNEXTLINE(*unix.Malloc): it does not see cleanups
        return clb_fail_memory();
    for (size_t i = 0; i < set->chosen_count; i++)
        run.workers[i].state = set->chosen[i];
    progress->blocking = run.tiled.blocking;
    for (struct clb_block block = {0}; clb_next_block(problem, progress->blocking, &block);)
        progress->total++;

    while (progress->done < progress->total && issue_ahead(&run) && merge_oldest(&run))
        continue;
    return CLUTIL_OK;
}

static clutil_status solve_part(const struct clb_problem *part, void *call)
{
    return clb_solve(call, part, &(clutil_gemm_options){0});
}

clutil_status clb_solve(struct clb_call *call, const struct clb_problem *problem,
                        const clutil_gemm_options *reporting)
{
    if (problem->routine == CLUTIL_LEVEL3_GEMM || clb_is_rank_k(problem->routine))
        return clb_solve_product(call, problem, reporting);
    if (clb_device_set_choose(&call->set, problem) == 0)
        return clb_fall_back(call, problem, clb_device_set_fail(&call->set));
    clutil_status status = clb_await_matrices(call, problem);
    if (status != CLUTIL_OK)
        return status;
    struct progress progress = {.reporting = reporting};
    // NOLINTNEXTLINE(*unix.Malloc): it does not see cleanups
    status = run_tiles(&call->set, problem, &progress);
    if (status != CLUTIL_OK)
        return clb_fall_back(call, problem, status);

    if (progress.done < progress.total && reporting->largest)
        *reporting->largest = INFINITY;
    if (progress.done == 0)
        return clb_solve(call, problem, reporting);
    for (struct clb_block block = progress.last;
         !status && clb_next_block(problem, progress.blocking, &block);) {
        status = clb_for_each_part(problem, block.rect, problem->k, solve_part, call);
        if (status == CLUTIL_OK)
            advance(&progress, &block);
    }
    return status;
}

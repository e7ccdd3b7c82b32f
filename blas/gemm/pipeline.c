#include "gemm/pipeline.h"

#include "gemm/feeder.h"
#include "gemm/merge.h"
#include "gemm/scheduler.h"
#include "gemm/workspace.h"
#include "matrix/callback.h"
#include "matrix/sizes.h"

#include <math.h>
#include <stdlib.h>
#define LONGEST_POLL_INTERVAL 5e-4
#define SHORTEST_MEASUREMENT 5e-3
#define PROBE_AFTER_SECONDS 0.25 /* timing the link adds under 1% to a multiply this long */

/* A result that goes straight into C is never STAGED or MERGING. */
enum slot_state { FREE, RUNNING, STAGED, MERGING };

struct slot {
    enum slot_state state;
    struct clb_job job;
    char *staging; /* NULL if the result goes straight into C */
    struct clb_merge merge;
};

struct issued_k_block {
    clutil_future *future;
    double jobs; /* the k-block's share of its job */
    double flops;
    struct slot *ending; /* if it is the job's last */
};

struct worker {
    struct clb_feeder feeder;
    struct clb_worker_queue *queue;
    struct slot slots[CLB_MOST_SLOTS];
    struct slot *open[CLB_LARGEST_PROLOGUE]; /* of the jobs with k-blocks still to issue */
    struct issued_k_block in_flight[CLB_K_BLOCKS_IN_FLIGHT]; /* a ring */
    size_t issued, retired;
    bool failed;
    double busy_since, busy_seconds, jobs_done, flops_done;
};

struct pipeline {
    struct clb_device_set *set;
    const struct clb_problem *problem;
    const struct clb_plan *plan;
    const clutil_gemm_options *options;
    struct clb_outcome *outcome;
    struct clb_workspace *workspace;
    struct clb_scheduler scheduler;
    struct worker *workers;
    size_t count;
    clutil_future **awaited; /* room for each worker's oldest k-block, and its merges */
    bool draining;           /* a device has failed, so no more jobs begin */
};

static size_t device_of(const struct worker *worker)
{
    return clutil_device_index(worker->feeder.state->device);
}

/* In this run, transfers included; 0 until it has ended a job. */
static double observed_flops(const struct worker *worker)
{
    const bool known = worker->jobs_done >= 1 && worker->busy_seconds >= SHORTEST_MEASUREMENT;
    return known ? worker->flops_done / worker->busy_seconds : 0;
}

/* Rates observed in this run replace the model's once every device has one. Like devices keep equal
 * speeds: if one falls behind, the scheduler sees that in its backlog. */
static void set_speeds(struct pipeline *pipeline)
{
    struct clb_device_state *const *const chosen = pipeline->set->chosen;
    bool measured = chosen[0]->flops != chosen[pipeline->count - 1]->flops;
    for (size_t i = 0; i < pipeline->count; i++)
        measured &= observed_flops(&pipeline->workers[i]) > 0;
    for (size_t i = 0; i < pipeline->count; i++)
        pipeline->scheduler.workers[i].speed =
            measured ? observed_flops(&pipeline->workers[i]) : chosen[i]->flops;
}

static void fail(struct pipeline *pipeline, struct worker *worker, clutil_status status)
{
    if (!worker->failed)
        clb_device_set_recover(pipeline->set, worker->feeder.state, pipeline->plan->bytes, status);
    worker->failed = pipeline->draining = true;
}

static struct clb_problem part_of(const struct pipeline *pipeline, struct clb_job job)
{
    return clb_problem_part(pipeline->problem, clb_plan_job_box(pipeline->plan, job));
}

/* ---- Issuing --------------------------------------------------------------------------------- */

static clutil_status download(const struct pipeline *pipeline, struct worker *worker,
                              struct slot *slot)
{
    const struct clb_plan *const plan = pipeline->plan;
    const struct clb_problem part = part_of(pipeline, slot->job);
    const size_t number = (size_t)(slot - worker->slots), size = part.c.element_size;
    slot->staging = NULL;
    if (clb_scalar_is(part.beta, 0) && part.triangle == CLB_WHOLE)
        return clb_feeder_download(&worker->feeder, number, &part.c);

    const size_t bytes = plan->tile[0] * plan->tile[1] * size;
    char *const area =
        clb_workspace_staging(pipeline->workspace, device_of(worker), plan->slots * bytes);
    if (!area)
        return clutil_last_status();
    slot->staging = area + number * bytes;
    const struct clb_matrix dense = {
        .data = slot->staging, .element_size = size, .rect = {0, 0, part.m, part.n}, .ld = part.m};
    return clb_feeder_download(&worker->feeder, number, &dense);
}

/* The slot of the k-block's job, or NULL if the worker has no k-block to issue for now. */
static struct slot *next_k_block(struct pipeline *pipeline, struct worker *worker,
                                 struct clb_assignment *next)
{
    struct slot *spare = NULL;
    for (size_t i = 0; i < pipeline->plan->slots && !spare && !pipeline->draining; i++)
        spare = worker->slots[i].state == FREE ? &worker->slots[i] : NULL;
    if (!clb_scheduler_next_k_block(&pipeline->scheduler, (size_t)(worker - pipeline->workers),
                                    spare != NULL, next))
        return NULL;
    if (spare && next->k_block == 0) {
        spare->state = RUNNING;
        spare->job = next->job;
        worker->open[next->position] = spare;
    }
    return worker->open[next->position];
}

/* Issues one k-block, so that a long job on one device does not keep the others waiting. */
static bool issue(struct pipeline *pipeline, struct worker *worker)
{
    if (worker->failed || worker->issued - worker->retired == CLB_K_BLOCKS_IN_FLIGHT)
        return false;
    struct clb_assignment next;
    struct slot *const slot = next_k_block(pipeline, worker, &next);
    if (!slot)
        return false;
    clutil_future *const future = clutil_future_begin(pipeline->set->context);
    if (!future) {
        fail(pipeline, worker, clutil_last_status());
        return false;
    }
    if (worker->issued == worker->retired)
        worker->busy_since = clb_now();

    const size_t k_blocks = clb_plan_k_blocks(pipeline->plan, next.job);
    const bool last = next.k_block + 1 == k_blocks;
    clutil_status status =
        clb_feeder_k_block(&worker->feeder, next, (size_t)(slot - worker->slots));
    if (status == CLUTIL_OK && last && pipeline->options->largest)
        status = clb_feeder_scan(&worker->feeder, next, (size_t)(slot - worker->slots));
    if (status == CLUTIL_OK && last)
        status = download(pipeline, worker, slot);
    if (status != CLUTIL_OK)
        fail(pipeline, worker, status);
    clutil_future_end(future);
    clutil_future_handle_failure(future);

    worker->in_flight[worker->issued++ % CLB_K_BLOCKS_IN_FLIGHT] = (struct issued_k_block){
        future, 1 / (double)k_blocks,
        clb_box_flops(clb_plan_k_block_box(pipeline->plan, next.job, next.k_block)),
        last ? slot : NULL};
    return true;
}

/* ---- Collecting ------------------------------------------------------------------------------ */

static size_t *slices_done(const struct pipeline *pipeline, struct clb_job job)
{
    return &pipeline->outcome->slices_done[clb_plan_tile_number(pipeline->plan, job)];
}

static void complete(struct pipeline *pipeline, struct worker *worker, struct slot *slot)
{
    struct clb_device_state *const state = worker->feeder.state;
    state->stats.tiles++;
    state->stats.share += clb_box_flops(clb_plan_job_box(pipeline->plan, slot->job));
    state->stats.kernel = state->planned->name;
    ++*slices_done(pipeline, slot->job);
    slot->state = FREE;

    const clutil_gemm_options *const options = pipeline->options;
    pipeline->outcome->jobs_done++;
    if (options->progress)
        options->progress(pipeline->outcome->jobs_done, pipeline->plan->jobs,
                          options->progress_user);
}

static void record_time(struct worker *worker, const struct issued_k_block *k_block)
{
    const double time = clb_now();
    worker->busy_seconds += time - worker->busy_since;
    worker->busy_since = time;
    worker->jobs_done += k_block->jobs;
    worker->flops_done += k_block->flops;
    /* Shares of a job need not add up to exactly 1. */
    const bool idle = worker->retired == worker->issued && worker->queue->open_count == 0;
    worker->queue->backlog = idle ? 0 : worker->queue->backlog - k_block->jobs;
}

static clutil_future *oldest_k_block(const struct worker *worker)
{
    return worker->retired < worker->issued
               ? worker->in_flight[worker->retired % CLB_K_BLOCKS_IN_FLIGHT].future
               : NULL;
}

/* Waits for the oldest k-block. Nothing that follows a failure on its device is trusted. */
static void retire(struct pipeline *pipeline, struct worker *worker)
{
    const struct issued_k_block k_block =
        worker->in_flight[worker->retired++ % CLB_K_BLOCKS_IN_FLIGHT];
    const clutil_status status = clutil_future_wait(k_block.future);
    if (status != CLUTIL_OK)
        fail(pipeline, worker, status);
    clutil_future_release(k_block.future);
    if (worker->failed)
        return;
    record_time(worker, &k_block);
    if (k_block.ending && k_block.ending->staging)
        k_block.ending->state = STAGED;
    else if (k_block.ending)
        complete(pipeline, worker, k_block.ending);
}

static bool advance_merge(struct pipeline *pipeline, struct worker *worker, struct slot *slot)
{
    if (slot->state == STAGED && *slices_done(pipeline, slot->job) == slot->job.slice) {
        const struct clb_problem part = part_of(pipeline, slot->job);
        clb_merge_start(&slot->merge, worker->feeder.state->device, &part, slot->staging);
        slot->state = MERGING;
    }
    if (slot->state != MERGING || (slot->merge.future && !clutil_future_done(slot->merge.future)))
        return false;
    clb_merge_finish(&slot->merge);
    complete(pipeline, worker, slot);
    return true;
}

static bool collect(struct pipeline *pipeline, struct worker *worker)
{
    bool moved = false;
    for (; oldest_k_block(worker) && clutil_future_done(oldest_k_block(worker)); moved = true)
        retire(pipeline, worker);
    for (size_t i = 0; i < pipeline->plan->slots; i++)
        moved |= advance_merge(pipeline, worker, &worker->slots[i]);
    return moved;
}

/* Sleeps until there is something to collect. False if nothing is in flight. */
static bool await(struct pipeline *pipeline)
{
    const struct clb_plan *const plan = pipeline->plan;
    size_t count = 0;
    for (size_t i = 0; i < pipeline->count; i++) {
        const struct worker *const worker = &pipeline->workers[i];
        if (oldest_k_block(worker))
            pipeline->awaited[count++] = oldest_k_block(worker);
        for (size_t j = 0; j < plan->slots; j++)
            if (worker->slots[j].state == MERGING)
                pipeline->awaited[count++] = worker->slots[j].merge.future;
    }
    if (count == 0)
        return false;
    const double job_seconds = plan->seconds * (double)plan->devices / (double)plan->jobs;
    const double poll_interval =
        fmin(fmin(job_seconds / 4, plan->seconds / 200), LONGEST_POLL_INTERVAL);
    size_t index = 0;
    if (clutil_future_wait_any(pipeline->awaited, count, poll_interval, &index) != CLUTIL_OK)
        clutil_future_wait(pipeline->awaited[0]);
    return true;
}

static void run(struct pipeline *pipeline)
{
    for (bool moved = true; moved || await(pipeline);) {
        moved = false;
        set_speeds(pipeline);
        for (size_t i = 0; i < pipeline->count; i++)
            moved |= issue(pipeline, &pipeline->workers[i]);
        for (size_t i = 0; i < pipeline->count; i++)
            moved |= collect(pipeline, &pipeline->workers[i]);
    }
}

/* Work is still in flight only if the progress callback threw. It uses the caller's matrices. */
static void stop_worker(struct worker *worker)
{
    for (; oldest_k_block(worker); worker->retired++) {
        clutil_future_wait(oldest_k_block(worker));
        clutil_future_release(oldest_k_block(worker));
    }
    for (size_t i = 0; i < CLB_MOST_SLOTS; i++)
        if (worker->slots[i].state == MERGING)
            clb_merge_finish(&worker->slots[i].merge);
    clb_feeder_destroy(&worker->feeder);
}

static void stop_workers(struct pipeline *const *pipeline)
{
    for (size_t i = 0; i < (*pipeline)->count; i++)
        stop_worker(&(*pipeline)->workers[i]);
}

static void update_model(const struct pipeline *pipeline, const struct worker *worker)
{
    clutil_device *const device = worker->feeder.state->device;
    struct clb_device_record *const record = &pipeline->workspace->records[device_of(worker)];
    if (pipeline->set->compute_bound)
        clb_record_flops(&record->samples[pipeline->problem->precision], device,
                         &pipeline->set->work, worker->flops_done, worker->busy_seconds);
    if (worker->busy_seconds >= PROBE_AFTER_SECONDS)
        clb_measure_pinned_link(device, &pipeline->problem->operands[CLB_SIDE_A].matrix);
}

static void run_workers(struct pipeline *pipeline)
{
    for (size_t i = 0; i < pipeline->count; i++) {
        clb_feeder_init(&pipeline->workers[i].feeder, pipeline->set->chosen[i], pipeline->problem,
                        pipeline->plan);
        pipeline->workers[i].queue = &pipeline->scheduler.workers[i];
    }
    CLB_CLEANUP(stop_workers) struct pipeline *const running = pipeline;
    run(pipeline);
    double *const largest = pipeline->options->largest;
    for (size_t i = 0; largest && i < pipeline->count; i++)
        *largest = pipeline->draining
                       ? (double)INFINITY
                       : fmax(*largest, clb_feeder_largest(&pipeline->workers[i].feeder));
}

static void destroy(struct pipeline *pipeline)
{
    clb_scheduler_destroy(&pipeline->scheduler);
    free(pipeline->workers);
    free(pipeline->awaited);
    clb_workspace_leave(pipeline->workspace);
}

clutil_status clb_pipeline_run(struct clb_device_set *set, const struct clb_problem *problem,
                               const struct clb_plan *plan, const clutil_gemm_options *options,
                               struct clb_outcome *outcome)
{
    struct clb_workspace *const workspace = clb_workspace_enter(set->context);
    if (!workspace)
        return clutil_last_status();
    const size_t count = set->chosen_count;
    CLB_CLEANUP(destroy)
    struct pipeline pipeline = {
        .set = set,
        .problem = problem,
        .plan = plan,
        .options = options,
        .outcome = outcome,
        .workspace = workspace,
        .workers = calloc(count, sizeof *pipeline.workers),
        .count = count,
        .awaited = calloc(count * (1 + CLB_MOST_SLOTS), sizeof *pipeline.awaited),
    };
    const bool ready = clb_scheduler_init(&pipeline.scheduler, plan, count) && pipeline.workers &&
                       pipeline.awaited;
    if (!ready)
        return clb_fail_memory();
    run_workers(&pipeline);
    for (size_t i = 0; i < count && !pipeline.draining; i++)
        update_model(&pipeline, &pipeline.workers[i]);
    return CLUTIL_OK;
}

#include "pipeline.h"

#include "dealer.h"
#include "feeder.h"
#include "merge.h"
#include "station.h"

#include <math.h>
#include <stdlib.h>
#include <time.h>

#define LONGEST_PATIENCE 5e-4
#define SHORTEST_MEASUREMENT 5e-3

/* A result that goes straight into C skips the last two. */
enum slot_state { FREE, RUNNING, LANDED, MERGING };

struct slot {
    enum slot_state state;
    struct clb_job job;
    char *landing; /* NULL if the result goes straight into C */
    struct clb_merge merge;
};

struct flight {
    clutil_future *future;
    double jobs;         /* the step's share of its job */
    struct slot *ending; /* if it is the job's last */
};

struct worker {
    struct clb_feeder feeder;
    struct clb_hand *hand;
    struct slot slots[CLB_MOST_SLOTS];
    struct slot *seated[CLB_LARGEST_OPENING];   /* of the jobs with steps still to issue */
    struct flight flights[CLB_STEPS_IN_FLIGHT]; /* a ring */
    size_t issued, retired;
    bool failed;
    double busy_since, busy_seconds, jobs_done;
};

struct pipeline {
    struct clb_crew *crew;
    const struct clb_problem *problem;
    const struct clb_plan *plan;
    const clutil_gemm_options *options;
    struct clb_outcome *outcome;
    struct clb_station *station;
    struct clb_dealer dealer;
    struct worker *workers;
    size_t count;
    clutil_future **awaited; /* room for each worker's oldest step, and its merges */
    bool draining;           /* a device has failed, so no more jobs begin */
};

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

static size_t device_of(const struct worker *worker)
{
    return clutil_device_index(worker->feeder.member->device);
}

static double *measured_flops(const struct pipeline *pipeline, const struct worker *worker)
{
    return &pipeline->station->records[device_of(worker)].flops[pipeline->problem->precision];
}

/* Measurements replace the facts once there is one of each device. Like devices stay equal: their
 * backlogs show any drift. */
static void set_speeds(struct pipeline *pipeline)
{
    struct clb_member *const *const chosen = pipeline->crew->chosen;
    bool measured = chosen[0]->nominal_flops != chosen[pipeline->count - 1]->nominal_flops;
    for (size_t i = 0; i < pipeline->count; i++)
        measured &= *measured_flops(pipeline, &pipeline->workers[i]) > 0;
    for (size_t i = 0; i < pipeline->count; i++)
        pipeline->dealer.hands[i].speed =
            measured ? *measured_flops(pipeline, &pipeline->workers[i]) : chosen[i]->nominal_flops;
}

static void fail(struct pipeline *pipeline, struct worker *worker, clutil_status status)
{
    if (!worker->failed)
        clb_crew_setback(pipeline->crew, worker->feeder.member, pipeline->plan, status);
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
    slot->landing = NULL;
    if (clb_scalar_is(part.beta, 0) && part.triangle == CLB_WHOLE)
        return clb_feeder_download(&worker->feeder, number, &part.c);

    const size_t bytes = plan->tile[0] * plan->tile[1] * size;
    char *const area =
        clb_station_landing(pipeline->station, device_of(worker), plan->slots * bytes);
    if (!area)
        return clutil_last_status();
    slot->landing = area + number * bytes;
    const struct clb_matrix dense = {.data = slot->landing,
                                     .element_size = size,
                                     .window = {0, 0, part.m, part.n},
                                     .ld = part.m};
    return clb_feeder_download(&worker->feeder, number, &dense);
}

/* The slot of the step's job, or NULL if the worker has no step to issue for now. */
static struct slot *next_step(struct pipeline *pipeline, struct worker *worker,
                              struct clb_turn *turn)
{
    struct slot *spare = NULL;
    for (size_t i = 0; i < pipeline->plan->slots && !spare && !pipeline->draining; i++)
        spare = worker->slots[i].state == FREE ? &worker->slots[i] : NULL;
    if (!clb_dealer_next_step(&pipeline->dealer, (size_t)(worker - pipeline->workers),
                              spare != NULL, turn))
        return NULL;
    if (spare && turn->step == 0) {
        spare->state = RUNNING;
        spare->job = turn->job;
        worker->seated[turn->seat] = spare;
    }
    return worker->seated[turn->seat];
}

/* Issues one step, so that a long job on one device does not keep the others waiting. */
static bool issue(struct pipeline *pipeline, struct worker *worker)
{
    if (worker->failed || worker->issued - worker->retired == CLB_STEPS_IN_FLIGHT)
        return false;
    struct clb_turn turn;
    struct slot *const slot = next_step(pipeline, worker, &turn);
    if (!slot)
        return false;
    clutil_future *const future = clutil_future_begin(pipeline->crew->context);
    if (!future) {
        fail(pipeline, worker, clutil_last_status());
        return false;
    }
    if (worker->issued == worker->retired)
        worker->busy_since = now();

    const size_t steps = clb_plan_steps(pipeline->plan, turn.job);
    const bool last = turn.step + 1 == steps;
    clutil_status status = clb_feeder_step(&worker->feeder, turn, (size_t)(slot - worker->slots));
    if (status == CLUTIL_OK && last)
        status = download(pipeline, worker, slot);
    if (status != CLUTIL_OK)
        fail(pipeline, worker, status);
    clutil_future_end(future);
    clutil_future_handle_failure(future);

    worker->flights[worker->issued++ % CLB_STEPS_IN_FLIGHT] =
        (struct flight){future, 1 / (double)steps, last ? slot : NULL};
    return true;
}

/* ---- Collecting ------------------------------------------------------------------------------ */

static size_t *parts_done(const struct pipeline *pipeline, struct clb_job job)
{
    return &pipeline->outcome->parts_done[clb_plan_tile_number(pipeline->plan, job)];
}

static void complete(struct pipeline *pipeline, struct worker *worker, struct slot *slot)
{
    struct clb_member *const member = worker->feeder.member;
    member->stats.tiles++;
    member->stats.share += clb_box_flops(clb_plan_job_box(pipeline->plan, slot->job));
    member->stats.kernel = member->kernel->name;
    ++*parts_done(pipeline, slot->job);
    slot->state = FREE;

    const clutil_gemm_options *const options = pipeline->options;
    pipeline->outcome->jobs_done++;
    if (options->progress)
        options->progress(pipeline->outcome->jobs_done, pipeline->plan->jobs,
                          options->progress_user);
}

static void clock_step(struct pipeline *pipeline, struct worker *worker, double jobs)
{
    const double time = now();
    worker->busy_seconds += time - worker->busy_since;
    worker->busy_since = time;
    worker->jobs_done += jobs;
    /* Shares of a job need not add up to exactly 1. */
    const bool idle = worker->retired == worker->issued && worker->hand->open_count == 0;
    worker->hand->backlog = idle ? 0 : worker->hand->backlog - jobs;
    if (worker->jobs_done >= 1 && worker->busy_seconds >= SHORTEST_MEASUREMENT) {
        const double flops = clb_box_flops(clb_plan_job_box(pipeline->plan, (struct clb_job){0}));
        *measured_flops(pipeline, worker) = worker->jobs_done * flops / worker->busy_seconds;
    }
}

static clutil_future *oldest_step(const struct worker *worker)
{
    return worker->retired < worker->issued
               ? worker->flights[worker->retired % CLB_STEPS_IN_FLIGHT].future
               : NULL;
}

/* Waits for the oldest step. Nothing that follows a failure on its device is trusted. */
static void retire(struct pipeline *pipeline, struct worker *worker)
{
    const struct flight flight = worker->flights[worker->retired++ % CLB_STEPS_IN_FLIGHT];
    const clutil_status status = clutil_future_wait(flight.future);
    if (status != CLUTIL_OK)
        fail(pipeline, worker, status);
    clutil_future_release(flight.future);
    if (worker->failed)
        return;
    clock_step(pipeline, worker, flight.jobs);
    if (flight.ending && flight.ending->landing)
        flight.ending->state = LANDED;
    else if (flight.ending)
        complete(pipeline, worker, flight.ending);
}

static bool advance_merge(struct pipeline *pipeline, struct worker *worker, struct slot *slot)
{
    if (slot->state == LANDED && *parts_done(pipeline, slot->job) == slot->job.part) {
        const struct clb_problem part = part_of(pipeline, slot->job);
        clb_merge_start(&slot->merge, worker->feeder.member->device, &part, slot->landing);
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
    for (; oldest_step(worker) && clutil_future_done(oldest_step(worker)); moved = true)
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
        if (oldest_step(worker))
            pipeline->awaited[count++] = oldest_step(worker);
        for (size_t j = 0; j < plan->slots; j++)
            if (worker->slots[j].state == MERGING)
                pipeline->awaited[count++] = worker->slots[j].merge.future;
    }
    if (count == 0)
        return false;
    const double job_seconds = plan->seconds * (double)plan->devices / (double)plan->jobs;
    const double patience = fmin(fmin(job_seconds / 4, plan->seconds / 200), LONGEST_PATIENCE);
    size_t index = 0;
    if (clutil_future_wait_any(pipeline->awaited, count, patience, &index) != CLUTIL_OK)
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

static void run_workers(struct pipeline *pipeline)
{
    for (size_t i = 0; i < pipeline->count; i++) {
        clb_feeder_init(&pipeline->workers[i].feeder, pipeline->crew->chosen[i], pipeline->problem,
                        pipeline->plan);
        pipeline->workers[i].hand = &pipeline->dealer.hands[i];
    }
    run(pipeline);
    for (size_t i = 0; i < pipeline->count; i++)
        clb_feeder_destroy(&pipeline->workers[i].feeder);
}

clutil_status clb_pipeline_run(struct clb_crew *crew, const struct clb_problem *problem,
                               const struct clb_plan *plan, const clutil_gemm_options *options,
                               struct clb_outcome *outcome)
{
    struct clb_station *const station = clb_station_enter(crew->context);
    if (!station)
        return clutil_last_status();
    const size_t count = crew->chosen_count;
    struct pipeline pipeline = {
        .crew = crew,
        .problem = problem,
        .plan = plan,
        .options = options,
        .outcome = outcome,
        .station = station,
        .workers = calloc(count, sizeof *pipeline.workers),
        .count = count,
        .awaited = calloc(count * (1 + CLB_MOST_SLOTS), sizeof *pipeline.awaited),
    };
    const bool ready =
        clb_dealer_init(&pipeline.dealer, plan, count) && pipeline.workers && pipeline.awaited;
    if (ready)
        run_workers(&pipeline);
    clb_dealer_destroy(&pipeline.dealer);
    free(pipeline.workers);
    free(pipeline.awaited);
    clb_station_leave(station);
    return ready ? CLUTIL_OK : clb_fail_memory();
}

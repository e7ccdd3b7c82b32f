#include "gemm/scheduler.h"

#include <stdlib.h>
#include <string.h>

#define STEAL_COST 0.5 /* in jobs: the thief may lack the panels */

bool clb_scheduler_init(struct clb_scheduler *scheduler, const struct clb_plan *plan,
                        size_t worker_count)
{
    *scheduler = (struct clb_scheduler){
        .plan = plan,
        .jobs = calloc(plan->jobs, sizeof *scheduler->jobs),
        .slices_assigned =
            calloc(plan->tiles[0] * plan->tiles[1], sizeof *scheduler->slices_assigned),
        .workers = calloc(worker_count, sizeof *scheduler->workers),
        .worker_count = worker_count,
    };
    if (!scheduler->jobs || !scheduler->slices_assigned || !scheduler->workers)
        return false;
    clb_plan_order(plan, scheduler->jobs);
    for (size_t i = 0; i < worker_count; i++) {
        scheduler->workers[i].speed = 1;
        if (i < plan->devices) {
            scheduler->workers[i].next = clb_plan_partition_begin(plan, i);
            scheduler->workers[i].end = clb_plan_partition_begin(plan, i + 1);
        }
    }
    return true;
}

void clb_scheduler_destroy(struct clb_scheduler *scheduler)
{
    free(scheduler->jobs);
    free(scheduler->slices_assigned);
    free(scheduler->workers);
}

static double work_ahead(const struct clb_worker_queue *worker)
{
    return worker->backlog + (double)(worker->end - worker->next);
}

/* Whether this worker should leave the next job to a faster one. It would end that job at
 * (backlog + 1) / speed. It declines if one faster worker would end the job sooner, and all the
 * others together would end all the work that is left sooner. */
static bool would_hold_up(const struct clb_scheduler *scheduler,
                          const struct clb_worker_queue *worker)
{
    const double finish = (worker->backlog + 1) / worker->speed;
    double work = -worker->backlog, speed = 0;
    bool beaten = false;
    for (size_t i = 0; i < scheduler->worker_count; i++) {
        const struct clb_worker_queue *const other = &scheduler->workers[i];
        work += work_ahead(other);
        if (other == worker)
            continue;
        speed += other->speed;
        beaten |= other->speed > worker->speed &&
                  (other->backlog + 1 + STEAL_COST) / other->speed < finish;
    }
    return beaten && work / speed < finish;
}

/* Takes the job at one end of a partition, if its tile's earlier slices have been assigned. */
static bool take(struct clb_scheduler *scheduler, struct clb_worker_queue *partition, bool last,
                 struct clb_job *job)
{
    *job = scheduler->jobs[last ? partition->end - 1 : partition->next];
    size_t *const assigned =
        &scheduler->slices_assigned[clb_plan_tile_number(scheduler->plan, *job)];
    if (*assigned != job->slice)
        return false;
    ++*assigned;
    if (last)
        partition->end--;
    else
        partition->next++;
    return true;
}

/* Takes from the worker that is furthest behind, and failing that from any other that is. */
static bool steal(struct clb_scheduler *scheduler, const struct clb_worker_queue *thief,
                  struct clb_job *job)
{
    const double finish = (thief->backlog + 1 + STEAL_COST) / thief->speed;
    struct clb_worker_queue *victim = NULL;
    double latest = finish;
    for (size_t i = 0; i < scheduler->worker_count; i++) {
        struct clb_worker_queue *const other = &scheduler->workers[i];
        if (other != thief && other->next < other->end &&
            work_ahead(other) / other->speed > latest) {
            victim = other;
            latest = work_ahead(other) / other->speed;
        }
    }
    if (victim && take(scheduler, victim, true, job))
        return true;
    for (size_t i = 0; victim && i < scheduler->worker_count; i++) {
        struct clb_worker_queue *const other = &scheduler->workers[i];
        if (other->next < other->end && work_ahead(other) / other->speed > finish &&
            take(scheduler, other, false, job))
            return true;
    }
    return false;
}

static bool is_fastest_and_all_idle(const struct clb_scheduler *scheduler,
                                    const struct clb_worker_queue *worker)
{
    for (size_t i = 0; i < scheduler->worker_count; i++)
        if (scheduler->workers[i].backlog > 0 || scheduler->workers[i].speed > worker->speed)
            return false;
    return true;
}

/* The earliest job that is left never waits for another slice. */
static bool take_earliest(struct clb_scheduler *scheduler, struct clb_job *job)
{
    for (size_t i = 0; i < scheduler->worker_count; i++)
        if (scheduler->workers[i].next < scheduler->workers[i].end)
            return take(scheduler, &scheduler->workers[i], false, job);
    return false;
}

bool clb_scheduler_next_job(struct clb_scheduler *scheduler, size_t worker, struct clb_job *job)
{
    struct clb_worker_queue *const own = &scheduler->workers[worker];
    if (would_hold_up(scheduler, own))
        return false;
    if (own->next < own->end ? take(scheduler, own, false, job) : steal(scheduler, own, job))
        return true;
    return is_fastest_and_all_idle(scheduler, own) && take_earliest(scheduler, job);
}

bool clb_scheduler_next_k_block(struct clb_scheduler *scheduler, size_t worker, bool has_room,
                                struct clb_assignment *next)
{
    const struct clb_plan *const plan = scheduler->plan;
    struct clb_worker_queue *const own = &scheduler->workers[worker];
    const bool prologue = own->jobs_begun < clb_plan_prologue_jobs(plan);
    *next = (struct clb_assignment){.position = prologue ? own->jobs_begun : 0,
                                    .queue = own->jobs_begun % plan->queues};
    if (has_room && (prologue || own->open_count == 0) &&
        clb_scheduler_next_job(scheduler, worker, &next->job)) {
        own->jobs_begun++;
        own->backlog++;
    } else if (own->open_count > 0) {
        *next = own->open[0];
        memmove(own->open, own->open + 1, --own->open_count * sizeof *own->open);
    } else {
        return false;
    }
    if (next->k_block + 1 < clb_plan_k_blocks(plan, next->job)) {
        own->open[own->open_count] = *next;
        own->open[own->open_count++].k_block++;
    }
    return true;
}

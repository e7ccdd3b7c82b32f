/* Which device takes which job. Pure bookkeeping, so that bench/gemm-model can run it too.
 *
 * Each device's worker queue starts with its partition, whose jobs share their panels. A worker
 * whose queue is empty steals from the far end of one that is behind. */
#ifndef CLB_SCHEDULER_H
#define CLB_SCHEDULER_H

#include "gemm/plan.h"

/* One k-block of a job. */
struct clb_assignment {
    struct clb_job job;
    size_t k_block;
    size_t position; /* of the job in the prologue; 0 for later jobs */
    size_t queue;    /* below plan->queues */
};

struct clb_worker_queue {
    size_t next, end;                                 /* what is left of its partition */
    struct clb_assignment open[CLB_LARGEST_PROLOGUE]; /* the jobs with k-blocks still to assign */
    size_t open_count, jobs_begun;
    /* The caller keeps the speed up to date, and takes what is done off the backlog. */
    double speed;   /* relative to the others */
    double backlog; /* jobs taken and not yet done */
};

struct clb_scheduler {
    const struct clb_plan *plan;
    struct clb_job *jobs;
    size_t *slices_assigned; /* by tile number */
    struct clb_worker_queue *workers;
    size_t worker_count; /* at least plan->devices; the rest have no partition */
};

/* False if memory ran out. Destroy the scheduler either way. */
bool clb_scheduler_init(struct clb_scheduler *scheduler, const struct clb_plan *plan,
                        size_t worker_count);
void clb_scheduler_destroy(struct clb_scheduler *scheduler);

/* False if the worker should take nothing for now. The slices of a tile go out in order. */
bool clb_scheduler_next_job(struct clb_scheduler *scheduler, size_t worker, struct clb_job *job);

/* The worker's next k-block: of a job that it has or, if it has room for one, of a new job, which
 * counts towards its backlog. False if there is none for now. */
bool clb_scheduler_next_k_block(struct clb_scheduler *scheduler, size_t worker, bool has_room,
                                struct clb_assignment *next);

#endif

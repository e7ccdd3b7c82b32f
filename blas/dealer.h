/* Which device takes which job. Pure bookkeeping, so that bench/gemm-model can run it too.
 *
 * A device works through its home, whose jobs share their panels. Then it takes jobs from the far
 * end of a home whose owner is behind. */
#ifndef CLB_DEALER_H
#define CLB_DEALER_H

#include "plan.h"

/* A step of a job. The job keeps its seat until its last step is dealt. */
struct clb_turn {
    struct clb_job job;
    size_t step, seat; /* the seat is below CLB_LARGEST_OPENING */
    size_t queue;      /* below plan->queues */
};

struct clb_hand {
    size_t next, end;                          /* what is left of its home */
    struct clb_turn open[CLB_LARGEST_OPENING]; /* the jobs with steps still to deal */
    size_t open_count, jobs_begun;
    /* The caller keeps the speed up to date, and takes what is done off the backlog. */
    double speed;   /* relative to the others */
    double backlog; /* jobs taken and not yet done */
};

struct clb_dealer {
    const struct clb_plan *plan;
    struct clb_job *jobs;
    size_t *parts_dealt; /* by tile number */
    struct clb_hand *hands;
    size_t hand_count; /* at least plan->devices; the rest have no home */
};

/* False if memory ran out. Destroy the dealer either way. */
bool clb_dealer_init(struct clb_dealer *dealer, const struct clb_plan *plan, size_t hand_count);
void clb_dealer_destroy(struct clb_dealer *dealer);

/* False if the hand should take nothing for now. The parts of a tile go out in order. */
bool clb_dealer_deal(struct clb_dealer *dealer, size_t hand, struct clb_job *job);

/* The hand's next step: of a job that it has or, if it has room for one, of a new job, which counts
 * towards its backlog. False if there is none for now. */
bool clb_dealer_next_step(struct clb_dealer *dealer, size_t hand, bool has_room,
                          struct clb_turn *turn);

#endif

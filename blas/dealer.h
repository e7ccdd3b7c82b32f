/* Which device takes which job. Pure bookkeeping, so that bench/gemm-model can run it too.
 *
 * A device works through its home, whose jobs share their panels. Then it takes jobs from the far
 * end of a home whose owner is behind. */
#ifndef CLB_DEALER_H
#define CLB_DEALER_H

#include "plan.h"

struct clb_hand {
    size_t next, end; /* what is left of its home */
    /* The caller keeps these two up to date. */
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

#endif

/* The devices of one call: which of them take part, the plan for those, and which have dropped out.
 */
#ifndef CLB_CREW_H
#define CLB_CREW_H

#include "plan.h"

struct clb_member {
    clutil_device *device;
    const struct clb_tile_kernel *kernel; /* NULL until it is needed */
    double nominal_flops;                 /* from the device's facts */
    size_t budget;
    unsigned shortages; /* how often it has run out of memory */
    clutil_gemm_stats stats;
};

struct clb_crew {
    clutil_context *context;
    enum clb_precision precision;
    size_t depth;               /* of the call's whole sum */
    struct clb_member *members; /* by device index */
    size_t count;
    struct clb_member **chosen; /* for the latest plan, fastest first */
    size_t chosen_count;
    /* The first reason that a device dropped out for. */
    clutil_status status;
    char *message;
};

/* Destroy the crew even if this fails. */
clutil_status clb_crew_init(struct clb_crew *crew, clutil_context *context,
                            const struct clb_problem *problem);
void clb_crew_destroy(struct clb_crew *crew);

/* Chooses devices, readies their kernels and plans for them. False if no device is left. */
bool clb_crew_plan(struct clb_crew *crew, const struct clb_problem *problem, struct clb_plan *plan);

/* Deals with this thread's latest failure, which was the member's under this plan: it tries again
 * with less memory, or drops out. */
void clb_crew_setback(struct clb_crew *crew, struct clb_member *member, const struct clb_plan *plan,
                      clutil_status status);

/* Fails with the reason that no device is left. */
clutil_status clb_crew_fail(const struct clb_crew *crew);

#endif

/* The devices of one call: which take part, the plan for those, and which have dropped out. */
#ifndef CLB_DEVICE_SET_H
#define CLB_DEVICE_SET_H

#include "gemm/measure.h"
#include "gemm/plan.h"

struct clb_device_state {
    clutil_device *device;
    const struct clb_tile_kernel *kernel;  /* NULL until it is needed */
    const struct clb_tile_kernel *planned; /* for the latest plan: that, or a residue kernel */
    double measured_flops;                 /* or 0 */
    double flops;                          /* that, or else a guess */
    size_t budget;
    unsigned allocation_failures; /* how often it has run out of memory */
    clutil_gemm_stats stats;
    bool counts_residues;
    clutil_buffer *residue_terms;
};

/* For clb_product's `residue_terms`. */
static inline clutil_buffer **clb_counter_of(struct clb_device_state *state)
{
    return state->counts_residues ? &state->residue_terms : NULL;
}

struct clb_device_set {
    clutil_context *context;
    enum clb_precision precision;
    size_t m, n, k; /* of the whole call */
    struct clb_work work;
    struct clb_device_state *devices; /* by device index */
    size_t count;
    struct clb_device_state **chosen; /* for the latest plan, fastest first */
    size_t chosen_count;
    bool compute_bound; /* if so, that plan's time measures the devices' arithmetic */
    /* The first reason that a device dropped out for. */
    clutil_status status;
    char *message;
};

/* Destroy the device set even if this fails. */
clutil_status clb_device_set_init(struct clb_device_set *set, clutil_context *context,
                                  const struct clb_problem *problem, bool counts_residues);
void clb_device_set_destroy(struct clb_device_set *set);

/* A failure taints them, and would then fail every later attempt. */
void clb_device_set_drop_counters(struct clb_device_set *set);

/* Chooses devices and readies their kernels. Returns how many of them should have partitions, which
 * is 0 if no device is left. */
size_t clb_device_set_choose(struct clb_device_set *set, const struct clb_problem *problem);
/* The same, and plans a gemm for them. False if no device is left. */
bool clb_device_set_plan(struct clb_device_set *set, const struct clb_problem *problem,
                         struct clb_plan *plan);

/* Deals with this thread's latest failure, which was the device's when it had so many bytes to work
 * in: it tries again with fewer, or drops out. */
void clb_device_set_recover(struct clb_device_set *set, struct clb_device_state *state,
                            size_t bytes, clutil_status status);

/* Fails with the reason that no device is left. */
clutil_status clb_device_set_fail(const struct clb_device_set *set);

#endif

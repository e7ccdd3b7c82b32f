/* Runs one plan on the device set's chosen devices, until it is done or one of them fails. */
#ifndef CLB_PIPELINE_H
#define CLB_PIPELINE_H

#include "gemm/device-set.h"

enum { CLB_K_BLOCKS_IN_FLIGHT = 64 }; /* on one device */

struct clb_outcome {
    size_t *slices_done; /* by tile number: how many of its slices are in C; starts as zeros */
    size_t jobs_done;
};

/* A device's failure goes to clb_device_set_recover, and leaves jobs undone; only a failure on the
 * host is returned. Nothing is in flight on return. `options` gives the progress callback. */
clutil_status clb_pipeline_run(struct clb_device_set *set, const struct clb_problem *problem,
                               const struct clb_plan *plan, const clutil_gemm_options *options,
                               struct clb_outcome *outcome);

#endif

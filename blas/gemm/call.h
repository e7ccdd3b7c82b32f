/* What every call on host memory has around its solver: the options, the trivial cases, the
 * caller's callbacks and the report. */
#ifndef CLB_CALL_H
#define CLB_CALL_H

#include "gemm/device-set.h"
#include "matrix/fp-state.h"

struct clb_call {
    struct clb_device_set set;
    clutil_gemm_options options;
    clutil_progress progress; /* the caller's; options.progress leads to it */
    void *progress_user;
    fenv_t callers_fp_state; /* in which its callbacks run */
    double fallback_flops;   /* of the work that no device did */
};

/* Does a problem that is not trivial. `reporting` has the progress callback and `largest`, unless
 * the problem is only what a failure left. */
typedef clutil_status (*clb_solver)(struct clb_call *call, const struct clb_problem *problem,
                                    const clutil_gemm_options *reporting);

/* `options` are the caller's own, and may be NULL. Destroy the call even if this fails. */
clutil_status clb_call_init(struct clb_call *call, clutil_context *context,
                            const clutil_gemm_options *options, bool is_gemm, const char *function);
/* Fills in the caller's statistics, and sets this thread's status. */
clutil_status clb_call_conclude(struct clb_call *call, clutil_status status, const char *function);
void clb_call_destroy(struct clb_call *call);

/* All of that around a solver. */
clutil_status clb_call_run(clutil_context *context, const struct clb_problem *problem,
                           const clutil_gemm_options *options, clb_solver solve,
                           const char *function);

/* Waits for the commands in flight on the matrices. */
clutil_status clb_await_matrices(struct clb_call *call, const struct clb_problem *problem);

/* Hands the problem to the caller's fallback. Without one, returns the cause. */
clutil_status clb_fall_back(struct clb_call *call, const struct clb_problem *problem,
                            clutil_status cause);

/* The same where there is one, and each matrix is one piece that no command uses. */
clutil_status clb_call_fallback(struct clb_call *call, const struct clb_problem *problem);

#endif

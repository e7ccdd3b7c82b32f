/* Each routine as its sweeps. */
#ifndef CLB_DRIVERS_H
#define CLB_DRIVERS_H

#include "lapack/arguments.h"

/* Stores LAPACK's `info`. */
clutil_status clb_run_lapack(struct clb_call *call, clutil_context *context,
                             const struct clb_lapack *problem, size_t *info);

#endif

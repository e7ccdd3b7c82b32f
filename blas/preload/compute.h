/* Hands a request to libclutil-blas, with the host's BLAS to fall back on. */
#ifndef CLB_COMPUTE_H
#define CLB_COMPUTE_H

#include "host.h"

enum clb_outcome {
    CLB_UNTOUCHED, /* the operands are as they were */
    CLB_OFFLOADED,
    CLB_RESCUED, /* the devices failed, and the host did what was left */
    CLB_RUINED,  /* the host ran out of memory halfway through a LAPACK routine */
};

struct clb_result {
    enum clb_outcome outcome;
    int exceptions; /* for the program's thread to raise */
    size_t info;    /* LAPACK's */
};

/* Must run under feholdexcept. */
struct clb_result clb_compute(clutil_context *context, const struct clb_host *host,
                              const struct clb_request *request);

#endif

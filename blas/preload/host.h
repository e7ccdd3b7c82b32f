/* The BLAS that a call would have reached without the drop-in. */
#ifndef CLB_HOST_H
#define CLB_HOST_H

#include "call.h"

struct clb_host {
    const struct clb_symbol *symbol;
    clb_function routine; /* NULL if the process has none */
    clb_function gemm;    /* from the same library, for parts of another routine; or NULL */
    bool wide;            /* its integers have 64 bits */
    uint32_t fingerprint;
};

/* The host of the code at `caller`. Takes no lock after a library's first call. */
struct clb_host clb_host_find(struct clb_symbol *symbol, const void *caller);

/* Hands the call to host->routine unchanged. */
void clb_host_forward(const struct clb_host *host, const struct clb_call *call);

/* Does a valid problem of the host's routine or of gemm, whether or not the host has either. If it
 * has, the problem must be column-major. */
void clb_host_solve(const struct clb_host *host, const clutil_level3_problem *problem);

/* Reports a bad argument as a BLAS would, for a host that has no routine. */
void clb_host_complain(const struct clb_host *host, int position);

/* Three plain loops: the last resort. */
void clb_plain_solve(const clutil_level3_problem *problem);

#endif

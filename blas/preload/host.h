/* The BLAS or LAPACK that a call would have reached without the drop-in. */
#ifndef CLB_HOST_H
#define CLB_HOST_H

#include "call.h"

struct clb_host {
    const struct clb_symbol *symbol;
    clb_function routine; /* NULL if the process has none */
    /* As the same library finds them, or NULL: two for parts of the routine, and one to measure. */
    clb_function gemm, trsm, benchmark;
    bool wide; /* its integers have 64 bits */
    uint32_t fingerprint;
};

/* The host of the code at `caller`. Takes no lock after a library's first call. */
struct clb_host clb_host_find(struct clb_symbol *symbol, const void *caller);

/* Plain loops can stand in for BLAS, but only the devices for LAPACK. */
static inline bool clb_host_suffices(const struct clb_host *host)
{
    return host->routine || !clb_is_lapack(host->symbol->routine->id);
}

/* Hands the call to host->routine unchanged. */
void clb_host_forward(const struct clb_host *host, const struct clb_call *call);

/* Does a valid problem of the host's routine, gemm or trsm, whether or not the host has it. If it
 * has, the problem must be column-major. */
void clb_host_solve(const struct clb_host *host, const clutil_level3_problem *problem);

/* Reports a bad argument as a BLAS would, for a host that has no routine. */
void clb_host_complain(const struct clb_host *host, int position);

/* Three plain loops: the last resort. */
void clb_plain_solve(const clutil_level3_problem *problem);

#endif

/* The BLAS that a call would have reached without the drop-in. */
#ifndef CLB_HOST_H
#define CLB_HOST_H

#include "call.h"

typedef void (*clb_function)(void);

/* Fortran takes everything by address, and then the length of each string. */
typedef const void *clb_in;
typedef void clb_fortran_gemm(clb_in, clb_in, clb_in, clb_in, clb_in, clb_in, clb_in, clb_in,
                              clb_in, clb_in, clb_in, void *, clb_in, size_t, size_t);
typedef void clb_fortran_syrk(clb_in, clb_in, clb_in, clb_in, clb_in, clb_in, clb_in, clb_in,
                              void *, clb_in, size_t, size_t);

struct clb_host {
    const struct clb_symbol *symbol;
    clb_function routine; /* NULL if the process has none */
    clb_function gemm;    /* from the same library, for the rectangles of a syrk; or NULL */
    bool wide;            /* its integers have 64 bits */
    uint32_t fingerprint;
};

/* The host of the code at `caller`. Takes no lock after a library's first call. */
struct clb_host clb_host_find(struct clb_symbol *symbol, const void *caller);

/* Hands the call to host->routine unchanged. */
void clb_host_forward(const struct clb_host *host, const struct clb_call *call);

/* Does a valid problem, or a part of one, whether or not the host has a routine for it. */
void clb_host_solve(const struct clb_host *host, const clutil_gemm_problem *problem);

/* Reports a bad argument as a BLAS would, for a host that has no routine. */
void clb_host_complain(const struct clb_host *host, int position);

/* Three plain loops on a column-major problem: the last resort. */
void clb_plain_gemm(const clutil_gemm_problem *problem);

#endif

/* Floating-point modes and exceptions. Devices always round to nearest and raise nothing, so the
 * exceptions that the host's BLAS would have raised are inferred from the operands. All of this
 * must run under feholdexcept. */
#ifndef CLB_EXCEPTIONS_H
#define CLB_EXCEPTIONS_H

#include "call.h"

/* Whether this thread rounds to nearest and keeps subnormal numbers. */
bool clb_fp_mode_is_default(void);

/* A search for the operands' largest magnitudes. It runs beside the multiply, and for ordinary data
 * it shows that the result need not be read. */
struct clb_scan {
    const clutil_gemm_problem *problem;
    atomic_size_t claimed[2]; /* of A and of B, in reals */
    _Atomic double largest[2];
    double largest_c; /* before the multiply, if beta can make it overflow */
};

/* Before C is written. Returns the bytes that are left to scan. */
size_t clb_scan_start(struct clb_scan *scan, const clutil_gemm_problem *problem);
/* Any number of threads may call it. It returns when all of the scan is claimed. */
void clb_scan_run(struct clb_scan *scan);
/* After the scan and the multiply: FE_OVERFLOW, FE_UNDERFLOW and FE_INVALID, or-ed. */
int clb_scan_exceptions(const struct clb_scan *scan);

#endif

/* Floating-point modes and exceptions. Devices always round to nearest and raise nothing, so the
 * exceptions that the host's BLAS would have raised are inferred from the operands. All of this
 * must run under feholdexcept. */
#ifndef CLB_EXCEPTIONS_H
#define CLB_EXCEPTIONS_H

#include "equation.h"

/* Whether this thread rounds to nearest and keeps subnormal numbers. */
bool clb_fp_mode_is_default(void);

struct clb_scan {
    struct clb_equation equation;
    double largest_c; /* before the call, if beta can make it overflow */
    double largest; /* set by clutil_level3. For ordinary data it shows that nothing need be read */
};

/* Before C is written. */
struct clb_scan clb_scan_start(const clutil_level3_problem *problem);
/* After the call: FE_OVERFLOW, FE_UNDERFLOW, FE_INVALID and FE_DIVBYZERO, or-ed. */
int clb_scan_exceptions(const struct clb_scan *scan);

#endif

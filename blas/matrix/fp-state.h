/* The library computes in the default floating-point state, whatever its caller's is: another
 * rounding mode would change plans and merges, and a trap would end the process. */
#ifndef CLB_FP_STATE_H
#define CLB_FP_STATE_H

#include <fenv.h>

/* Returns the state that it replaces, for fesetenv to bring back. */
static inline fenv_t clb_use_default_fp_state(void)
{
    fenv_t previous;
    fegetenv(&previous);
    fesetenv(FE_DFL_ENV);
    return previous;
}

#endif

#include "fp-modes.h"

#include <fenv.h>
#include <float.h>
#ifdef __SSE__
#include <xmmintrin.h>
#endif

const char *fp_mode_name(enum fp_mode mode)
{
    static const char *const names[FP_MODES] = {"by default", "rounding up",   "rounding down",
                                                "truncating", "flushing to 0", "with traps"};
    return names[mode];
}

void fp_mode_set(enum fp_mode mode)
{
    fesetenv(FE_DFL_ENV);
    if (mode == FP_UP || mode == FP_DOWN || mode == FP_TRUNCATE)
        fesetround(mode == FP_UP ? FE_UPWARD : mode == FP_DOWN ? FE_DOWNWARD : FE_TOWARDZERO);
    if (mode == FP_TRAP)
        feenableexcept(FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW);
#ifdef __SSE__
    if (mode == FP_FLUSH)
        _MM_SET_FLUSH_ZERO_MODE(_MM_FLUSH_ZERO_ON);
#endif
}

enum fp_mode fp_mode_get(void)
{
    const volatile float one = 1, least = FLT_MIN;
    if (fegetexcept() > 0)
        return FP_TRAP;
    if (one + least > one)
        return FP_UP;
    if (one - least < one)
        return -one - least < -one ? FP_DOWN : FP_TRUNCATE;
    if (least / 2 == 0)
        return FP_FLUSH;
    return fegetround() == FE_TONEAREST ? FP_DEFAULT : FP_TRUNCATE;
}

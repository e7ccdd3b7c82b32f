#include "base/critical.h"

#include <fpu_control.h>
#include <pthread.h>
#ifdef __SSE__
#include <xmmintrin.h>
#endif

/* The control registers themselves: <fenv.h> needs libm, and is too slow for every lock. */
struct fp_mode {
    fpu_control_t control;
    unsigned sse; /* MXCSR, which has the exception flags too */
};

enum { SSE_FLAGS = 0x3F, SSE_DEFAULT = 0x1F80, X87_MASKS = 0x3F };

static _Thread_local struct section {
    volatile unsigned depth;
    int cancel_state;
    struct fp_mode programs_mode;
} this_thread;

static struct fp_mode get_fp_mode(void)
{
    struct fp_mode mode = {0};
    _FPU_GETCW(mode.control);
#ifdef __SSE__
    mode.sse = _mm_getcsr();
#endif
    return mode;
}

static void change_fp_mode(struct fp_mode from, struct fp_mode to)
{
#ifdef __SSE__
    if (to.sse != from.sse)
        _mm_setcsr(to.sse);
    /* On the x87, a flag that was raised while it was masked traps as soon as it no longer is. */
    if (from.control & ~to.control & X87_MASKS)
        __asm__ volatile("fnclex");
#endif
    if (to.control != from.control)
        _FPU_SETCW(to.control);
}

void clu_critical_enter(void)
{
    struct section *const section = &this_thread;
    if (section->depth++ > 0)
        return;
    section->cancel_state = clu_disable_cancellation();
    const struct fp_mode mode = section->programs_mode = get_fp_mode();
    change_fp_mode(mode, (struct fp_mode){_FPU_DEFAULT, SSE_DEFAULT | (mode.sse & SSE_FLAGS)});
}

void clu_critical_leave(void)
{
    struct section *const section = &this_thread;
    if (section->depth == 1) {
        change_fp_mode(get_fp_mode(), section->programs_mode);
        clu_restore_cancellation(&section->cancel_state);
    }
    section->depth--;
}

bool clu_in_critical_section(void)
{
    return this_thread.depth > 0;
}

void clu_critical_end(const bool *unused)
{
    (void)unused;
    clu_critical_leave();
}

int clu_disable_cancellation(void)
{
    int state = 0;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &state);
    return state;
}

void clu_restore_cancellation(const int *state)
{
    pthread_setcancelstate(*state, &(int){0});
}

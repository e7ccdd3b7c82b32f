/* Calls into the program's own code, which may leave by a C++ exception; and cancellation. */
#ifndef CLB_CALLBACK_H
#define CLB_CALLBACK_H

#include <clutil-ext.h>
#include <pthread.h>

/* On a variable: the function gets its address when its block ends, by a return or by unwinding. */
#define CLB_CLEANUP(function) __attribute__((cleanup(function), unused))

/* The runtime's waits are cancellation points. Until the block ends, they are not. */
#define CLB_NO_CANCELLATION                                                                        \
    CLB_CLEANUP(clb_restore_cancellation) const int cancel_state_ = clb_disable_cancellation()

static inline int clb_disable_cancellation(void)
{
    int state = 0;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &state);
    return state;
}

static inline void clb_restore_cancellation(const int *state)
{
    pthread_setcancelstate(*state, &(int){0});
}

/* As a routine, so that the context cannot close meanwhile. */
static inline clutil_status clb_call_back(clutil_context *context, const char *name,
                                          clutil_routine_function function, const void *data)
{
    return clutil_routine(clutil_device_queue(clutil_device_at(context, 0), CLUTIL_AUTO), name,
                          NULL, 0, function, data, 0, 0);
}

#endif

/* All that the drop-in calls outside libc. It is loaded on demand, so that a process which never
 * needs it pays nothing. */
#ifndef CLB_LIBRARY_H
#define CLB_LIBRARY_H

#include <clutil-ext.h>
#include <clutil-lapack.h>
#include <fenv.h>

#define CLB_MODEL_IMPORTS(X)                                                                       \
    X(clutil_model_open)                                                                           \
    X(clutil_model_save)                                                                           \
    X(clutil_model_rate)                                                                           \
    X(clutil_model_record)

#define CLB_BLAS_IMPORTS(X)                                                                        \
    X(clutil_open)                                                                                 \
    X(clutil_close)                                                                                \
    X(clutil_last_status)                                                                          \
    X(clutil_last_error)                                                                           \
    X(clutil_device_count)                                                                         \
    X(clutil_device_at)                                                                            \
    X(clutil_device_describe)                                                                      \
    X(clutil_context_model)                                                                        \
    X(clutil_trace_write)                                                                          \
    X(clutil_gemm_prepare)                                                                         \
    X(clutil_level3)                                                                               \
    X(clutil_lapack)                                                                               \
    X(feholdexcept)                                                                                \
    X(feraiseexcept)                                                                               \
    X(fesetenv)

extern struct clb_library {
#define CLB_DECLARE(name) __typeof__(name) *(name);
    CLB_MODEL_IMPORTS(CLB_DECLARE)
    CLB_BLAS_IMPORTS(CLB_DECLARE)
#undef CLB_DECLARE
} clb_library;

/* Each tries once, and returns whether its functions can be called. Neither loads a driver. */
bool clb_load_model_functions(void); /* from the runtime alone, without CLBlast and libstdc++ */
bool clb_load_blas_functions(void);

#endif

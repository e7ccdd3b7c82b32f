/* This thread's last status and message. The rest of the interface is public. */
#ifndef CLU_ERROR_H
#define CLU_ERROR_H

#include <clutil-ext.h>
#include <stdarg.h>

/* Fails with CLUTIL_ERROR_HOST_MEMORY. */
clutil_status clu_fail_memory(void);

/* CLUTIL_OK for CL_SUCCESS, and otherwise clutil_fail_cl. */
static inline clutil_status clu_check_cl(cl_int code, const char *what)
{
    return code == CL_SUCCESS ? CLUTIL_OK : clutil_fail_cl(code, what);
}

/* Ends a public call: a failure has left its status already, and a success leaves it here. */
static inline clutil_status clu_outcome(clutil_status status)
{
    return status == CLUTIL_OK ? clutil_succeed() : status;
}

/* The same for a call that returns a handle. */
static inline void *clu_handle_outcome(void *handle, const char *kind)
{
    if (!handle)
        return clutil_null_handle(kind);
    clutil_succeed();
    return handle;
}

/* Brackets a user's callback, so that a status returned without clutil_fail gets a message too. */
unsigned long clu_callback_begin(void);
clutil_status clu_callback_end(unsigned long mark, clutil_status status, const char *name);

/* A string from malloc, or NULL. */
char *clu_vformat(const char *format, va_list arguments) CLUTIL_PRINTF(1, 0);

#endif

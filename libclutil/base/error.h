/* This thread's last status and message. The rest of the interface is public. */
#ifndef CLU_ERROR_H
#define CLU_ERROR_H

#include <clutil-ext.h>
#include <stdarg.h>

/* Fails with CLUTIL_ERROR_HOST_MEMORY. */
clutil_status clu_fail_memory(void);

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

/* For a call that was given a NULL handle of one kind, and so cannot return one of another. */
static inline void *clu_refuse_handle(const char *given, const char *wanted)
{
    clutil_refuse_null(given);
    return clutil_null_handle(wanted);
}

/* For a struct that starts with its size, and that the library fills in. */
static inline clutil_status clu_check_struct_size(size_t size, const char *type_name)
{
    return size >= sizeof size
               ? CLUTIL_OK
               : clutil_fail(CLUTIL_ERROR_ARGUMENT, "%s.size is %zu: set it to sizeof the struct",
                             type_name, size);
}

/* Brackets a user's callback, so that a status returned without clutil_fail gets a message too. */
unsigned long clu_callback_begin(void);
clutil_status clu_callback_end(unsigned long mark, clutil_status status, const char *name);

/* Brackets work that a thread does on behalf of others, whose failures are not its own. */
struct clu_error_state {
    clutil_status last_status, failure_status;
    char *message;
    unsigned long failure_count;
};

struct clu_error_state clu_error_set_aside(void);
void clu_error_restore(struct clu_error_state state);

/* A string from malloc, or NULL. */
char *clu_vformat(const char *format, va_list arguments) CLUTIL_PRINTF(1, 0);

#endif

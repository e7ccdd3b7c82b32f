/* A command as its caller gave it, to be kept and issued again: a bound kernel, or a graph's node.
 */
#ifndef CLU_CALL_H
#define CLU_CALL_H

#include "memory/issue.h"

enum { CLU_MAX_ACCESSES = 256 };

struct clu_call {
    /* Makes the public call, with these arguments. */
    clutil_status (*issue)(clutil_queue *queue, const struct clu_call *call);
    const char *label;
    enum clu_activity activity;
    /* A launch has arguments of every kind. The others have accesses alone, and data. */
    const clutil_arg *args;
    size_t count;
    const void *data;
    size_t data_size;
    double operations; /* an estimate of its arithmetic, or 0 */
    union {
        clutil_foreign_function foreign;
        clutil_host_function host;
        clutil_routine_function routine;
    } function;
    clutil_kernel *kernel; /* NULL unless it is a launch */
    clutil_grid grid;
};

/* NULL for an argument of another kind. */
static inline clutil_buffer *clu_arg_buffer(const clutil_arg *arg)
{
    return arg->kind == CLUTIL_ARG_BUFFER ? arg->as.access.buffer : NULL;
}

/* Whether the device could hold all of the call's buffers at once. */
bool clu_call_fits(const struct clu_call *call, const clutil_device *device);

/* The handle that a stored argument points to. A graph points it at other memory in each run. */
struct clu_stored_buffer {
    clutil_buffer buffer;
    struct clu_storage *held; /* NULL for other arguments, and those that repeat an earlier one */
};

/* A call that owns all that it points to, and keeps its buffers and its program alive. */
struct clu_stored {
    struct clu_call call;
    clutil_context *context;
    struct clu_stored_buffer buffers[]; /* by argument */
};

/* The call must have been checked. NULL on failure. Call it without the lock. */
struct clu_stored *clu_store(clutil_context *context, const struct clu_call *call);
/* Needs the lock. Takes NULL. */
void clu_stored_free(struct clu_stored *stored);

/* Checks what is given along with a function of the caller's. */
clutil_status clu_operands_check(struct clu_access checked[static CLU_MAX_ACCESSES],
                                 const clutil_access *accesses, size_t count, const void *data,
                                 size_t data_size, const clutil_context *context, bool on_device);

/* For a call that turns out to have nothing to do, and still counts as the thread's last. */
clutil_status clu_issue_nothing(clutil_queue *queue);

/* Hands a queue that diverts a call that has been checked, with these accesses as its arguments. */
clutil_status clu_divert(clutil_queue *queue, struct clu_call call, const clutil_access *accesses,
                         size_t count);

/* The other way: from the arguments to accesses. */
void clu_call_accesses(const struct clu_call *call, clutil_access accesses[CLU_MAX_ACCESSES]);

#endif

/* A command as its caller gave it, to be kept and issued again: a bound kernel, or a graph's node.
 */
#ifndef CLU_CALL_H
#define CLU_CALL_H

#include "memory/issue.h"

struct clu_call {
    /* Makes the public call, with these arguments. */
    clutil_status (*issue)(clutil_queue *queue, const struct clu_call *call);
    const char *label;
    enum clu_activity activity;
    /* A launch has arguments of every kind. The others have accesses alone, and data. */
    const clutil_arg *args;
    size_t count;
    size_t extra_count; /* accesses that follow a launch's arguments, and have no parameter */
    const void *data;
    size_t data_size;
    clutil_task_options task; /* all zeros unless it is a routine */
    union {
        clutil_foreign_function foreign;
        clutil_host_function host;
        clutil_routine_function routine;
    } function;
    clutil_kernel *kernel; /* NULL unless it is a launch */
    clutil_grid grid;
};

/* Whether it was made by CLUTIL_ROWS or its kin. */
static inline bool clu_arg_splits(const clutil_arg *arg)
{
    return arg->kind >= CLUTIL_ARG_ROWS && arg->kind <= CLUTIL_ARG_CUSTOM_REDUCTION;
}

static inline bool clu_arg_reduces(const clutil_arg *arg)
{
    return arg->kind == CLUTIL_ARG_REDUCTION || arg->kind == CLUTIL_ARG_CUSTOM_REDUCTION;
}

static inline bool clu_call_splits(const struct clu_call *call)
{
    for (size_t i = 0; i < call->count; i++)
        if (clu_arg_splits(&call->args[i]))
            return true;
    return false;
}

static inline bool clu_launches_nothing(const struct clu_call *call)
{
    for (unsigned d = 0; call->kernel && d < call->grid.dimensions; d++)
        if (call->grid.size[d] == 0)
            return true;
    return false;
}

/* NULL for an argument of another kind. Both kinds of access start with their buffer. */
static inline clutil_buffer *clu_arg_buffer(const clutil_arg *arg)
{
    return arg->kind == CLUTIL_ARG_BUFFER || clu_arg_splits(arg) ? arg->as.access.buffer : NULL;
}

/* For an argument that names memory. */
static inline clutil_access_mode clu_arg_mode(const clutil_arg *arg)
{
    return clu_arg_splits(arg) ? arg->as.split.mode : arg->as.access.mode;
}

/* A put, get, fill or copy. */
static inline bool clu_call_only_moves_data(const struct clu_call *call)
{
    return call->activity != CLU_ACTIVITY_COMPUTE && call->activity != CLU_ACTIVITY_HOST;
}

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

/* Checks a queue, and a range of a buffer for it. */
clutil_status clu_range_check(const clutil_queue *queue, const clutil_buffer *buffer, size_t offset,
                              size_t bytes, const char *what);

/* For a call that turns out to have nothing to do, and still counts as the thread's last. */
clutil_status clu_issue_nothing(const clutil_queue *queue);

/* Hands a queue that diverts a call that has been checked, with these accesses as its arguments. */
clutil_status clu_divert(clutil_queue *queue, struct clu_call call, const clutil_access *accesses,
                         size_t count);

/* The other way: from the arguments to accesses. */
void clu_call_accesses(const struct clu_call *call, clutil_access accesses[CLU_MAX_ACCESSES]);

#endif

/* Launches, converted for one device. Rows and reductions have been lowered before they get here.
 */
#ifndef CLU_LAUNCH_H
#define CLU_LAUNCH_H

#include "commands/call.h"
#include "commands/program.h"

enum { CLU_MAX_BUFFERS = 128 }; /* of one launch */

#define CLU_NO_USE SIZE_MAX

struct clu_converted {
    size_t size;
    size_t
        place; /* a buffer's index among the uses, or CLU_NO_USE; a value's offset in the launch */
};

/* A command's payload is one of these, or several in a row. Each is followed by its values, and
 * holds no pointer into itself, so it can be copied. */
struct clu_launch {
    struct clu_launch_traits traits; /* the first's stand for all */
    const struct clu_signature *signature;
    struct clu_instance *instance; /* the kernel, or its wrapper */
    clutil_grid grid;              /* without dimensions if there is nothing to launch */
    size_t size;                   /* the values included */
    bool followed;                 /* by another, in the same command */
    struct clu_converted arguments[];
};

static inline struct clu_launch *clu_launch_after(const struct clu_launch *launch)
{
    return (void *)((char *)launch + launch->size);
}

static inline bool clu_launch_is_empty(const struct clu_launch *launch)
{
    return launch->grid.dimensions == 0;
}

static inline bool clu_launch_is_wrapped(const struct clu_launch *launch)
{
    return launch->instance->signature != launch->signature;
}

extern const struct clu_command_type clu_launch_type;

/* Refuses a device that lacks the kernel, the wrong number of arguments, and a bad grid. Stores the
 * grid, fitted. */
clutil_status clu_launch_outline(const struct clu_call *call, const clutil_device *device,
                                 clutil_grid *grid);
/* Adds the kernel and the parameter to this thread's failure. */
clutil_status clu_blame_parameter(const struct clu_signature *signature, size_t index);

/* Checks and converts. Stores one access for each of the command's uses. In a rehearsal, a
 * CLUTIL_SCALAR passes for any value or local memory. NULL on failure. */
struct clu_command *clu_launch_create(const struct clu_call *call, const clutil_device *device,
                                      struct clu_access *accesses, bool rehearsal);

/* Lets the accesses be served by allocations that hold only their regions, as a wrapper allows. */
void clu_bind_shifted(const struct clu_command *command, struct clu_access *accesses);
/* Makes it a launch of the kernel's wrapper, on this grid. */
void clu_launch_wrap(struct clu_command *command, struct clu_instance *wrapper,
                     const clutil_grid *grid, const clutil_device *device);

#endif

/* Launches, converted for one device. */
#ifndef CLU_LAUNCH_H
#define CLU_LAUNCH_H

#include "commands/call.h"
#include "commands/program.h"
#include "memory/issue.h"

enum { CLU_MAX_BUFFERS = 128 }; /* of one command */

struct clu_converted {
    size_t size;
    size_t place; /* a buffer's index among the uses, or a value's offset in the launch */
};

/* A command's payload is one of these, or several in a row. Each is followed by its values, and
 * holds no pointer into itself, so it can be copied. */
struct clu_launch {
    struct clu_instance *instance;
    clutil_grid grid; /* without dimensions if there is nothing to launch */
    size_t size;      /* the values included */
    bool followed;    /* by another, in the same command */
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

extern const struct clu_command_type clu_launch_type;

/* Checks and converts. Stores one access for each of the command's uses. NULL on failure. */
struct clu_command *clu_launch_create(const struct clu_call *call, const clutil_device *device,
                                      struct clu_access *accesses);

struct clu_call clu_launch_call(clutil_kernel *kernel, clutil_grid grid, const clutil_arg *args,
                                size_t count);

/* Whether the device would take the launch; with NULL, whether any would. A CLUTIL_SCALAR passes
 * for whatever it could be bound to. */
clutil_status clu_launch_check(const struct clu_call *call, const clutil_device *device);
/* The same for one device, without a word. */
bool clu_launch_suits(const struct clu_call *call, const clutil_device *device);

/* On every device that the kernel is built for. */
bool clu_parameter_is_const(const clutil_kernel *kernel, size_t index);

#endif

/* CLUTIL_ROWS and its kin: what a range of a grid's ids touches. */
#ifndef CLU_ROWS_H
#define CLU_ROWS_H

#include "commands/call.h"
#include "program/signature.h"

/* Global ids in the grid's last dimension. */
struct clu_ids {
    size_t begin, end;
};

/* For a grid that has been checked. It includes those that round it up to whole groups. */
struct clu_ids clu_all_ids(const clutil_grid *grid);

/* The range of its buffer, or of its host array, that the argument names. */
clutil_region clu_split_range(const clutil_split_access *split);

/* For an argument that names memory. */
static inline bool clu_arg_writes(const clutil_arg *arg, const struct clu_parameter *parameter)
{
    const clutil_access_mode mode = clu_arg_mode(arg);
    return mode == CLUTIL_ACCESS_DEFAULT ? !parameter->read_only : mode != CLUTIL_ACCESS_READ;
}

/* Checks one argument. `on_host` says that it must name host memory, rather than a buffer. */
clutil_status clu_split_check(const clutil_arg *arg, const struct clu_parameter *parameter,
                              const clutil_grid *grid, bool on_host);

/* For a launch whose arguments have been checked: refuses a grid that counts elements, not rows. */
clutil_status clu_check_row_count(const struct clu_call *call);

/* What these ids touch through an argument that has been checked, of any kind that names memory.
 * A periodic halo may add a second access. Returns how many there are. */
size_t clu_accesses_of(const clutil_arg *arg, const clutil_grid *grid, struct clu_ids ids,
                       clutil_access accesses[static 2]);

/* One access for all that a call of any kind touches through such an argument. */
clutil_access clu_whole_access(const struct clu_call *call, size_t index);

/* A launch with plain accesses in the place of rows and reductions. */
struct clu_lowered {
    struct clu_call call;
    clutil_arg args[CLU_MAX_ACCESSES];
};

/* There are this many arguments at most, so that each can have its second access. */
enum { CLU_MAX_SPLIT_ARGUMENTS = CLU_MAX_ACCESSES / 2 };

void clu_lower(struct clu_lowered *lowered, const struct clu_call *call, struct clu_ids ids);

#endif

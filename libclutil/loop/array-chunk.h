/* One chunk of a parallel launch: put, launched and got back. */
#ifndef CLU_ARRAY_CHUNK_H
#define CLU_ARRAY_CHUNK_H

#include "loop/homes.h"

struct clu_store;

struct clu_array_launch {
    clutil_context *context;
    struct clu_call call;
    unsigned axis;
    size_t group;    /* along the axis; at least 1 */
    bool whole_grid; /* the kernel sees that, and not one chunk as its grid */
    bool recovers;   /* from the failure of a device */

    struct clu_homes homes;
    clutil_arg *chunk_args;
    struct clu_store *stores; /* for each argument, in each slot of each device */
};

/* Makes the last two. */
clutil_status clu_array_launch_allocate(struct clu_array_launch *launch);
void clu_array_launch_free(struct clu_array_launch *launch);

/* For the loop, whose `user` is the launch. */
clutil_status clu_run_array_chunk(const clutil_chunk *chunk, void *user);
bool clu_undo_array_chunk(const clutil_chunk *chunk, void *user);

#endif

/* The machinery under clutil_parallel_for and the loop over arrays. */
#ifndef CLU_LOOP_H
#define CLU_LOOP_H

#include "loop/schedule.h"

struct clu_loop {
    clutil_context *context;
    clutil_loop_options options;
    const struct clu_schedule *schedule;
    struct clu_chunk_limits limits;

    size_t begin, stride, total;
    unsigned slots;
    uintptr_t key;   /* loops with one key share what they learn of the devices; never 0 */
    bool remembered; /* its chunks may leave data on the devices for the next run */
    clutil_loop_body body;
    /* Optional. Undoes a chunk whose device failed it, once its commands have ended. If it returns
     * true, the other devices take the chunk over. */
    bool (*undo)(const clutil_chunk *chunk, void *user);
    void *user;
};

/* Checks the caller's options, and sets the first group of fields from them. */
clutil_status clu_loop_configure(struct clu_loop *loop, clutil_context *context,
                                 const clutil_loop_options *options);

/* Narrows the limits to sizes that are a multiple of `multiple` as well. */
clutil_status clu_loop_require_multiple(struct clu_loop *loop, size_t multiple);

bool clu_loop_uses_device(const struct clu_loop *loop, size_t device);

clutil_status clu_loop_run(const struct clu_loop *loop);

#endif

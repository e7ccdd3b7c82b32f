/* A parallel launch's host arrays that have rows or reductions, as buffers at home in them. */
#ifndef CLU_HOMES_H
#define CLU_HOMES_H

#include "commands/partials.h"
#include "loop/loop.h"

/* All zeros has none. */
struct clu_homes {
    struct clu_call call;     /* the launch, with the buffers in the arrays' places */
    struct clu_share *shares; /* one for each of the loop's devices, for its partial results */
    size_t share_count;
    struct clu_partials partials;
};

/* Checks the arrays, and has the loop's devices start their reductions. Even after a failure, free
 * it. */
clutil_status clu_homes_begin(struct clu_homes *homes, const struct clu_loop *loop,
                              const struct clu_call *given);

/* Points the reductions among a chunk's arguments at its device's partial results. */
void clu_homes_substitute(const struct clu_homes *homes, const clutil_chunk *chunk,
                          clutil_arg *args);
/* The bytes of rows that these ids touch. */
size_t clu_homes_footprint(const struct clu_homes *homes, struct clu_ids ids);
/* Sends those rows home, and frees the devices' copies. */
clutil_status clu_homes_evict(const struct clu_homes *homes, struct clu_ids ids);

/* Combines the partial results, and waits until they are home. */
clutil_status clu_homes_finish(struct clu_homes *homes);
void clu_homes_free(struct clu_homes *homes);

#endif

/* The partial results of a split launch's reductions. Of several shares, each reduces into a
 * buffer of its own that starts as the identity, and the host combines those with the old contents.
 * So no share waits for an earlier launch's combination. */
#ifndef CLU_PARTIALS_H
#define CLU_PARTIALS_H

#include "commands/pieces.h"

struct clu_partials {
    const struct clu_call *call;
    const struct clu_signature *signature;
    size_t shares;
    clutil_buffer **buffers; /* [share][argument], or NULL if there are none */
};

/* Adds the steps that fill them. Even after a failure, which it leaves in `steps`, end it. */
bool clu_partials_begin(struct clu_partials *partials, struct clu_steps *steps,
                        const struct clu_call *call, const struct clu_share *shares, size_t count);
/* Points a share's lowered arguments at its own. */
void clu_partials_substitute(const struct clu_partials *partials, size_t share, clutil_arg *args);
void clu_partials_combine(const struct clu_partials *partials, struct clu_steps *steps);
void clu_partials_end(struct clu_partials *partials);

#endif

/* Gathers the steps of a call that has any number of them. */
#ifndef CLU_STEPS_H
#define CLU_STEPS_H

#include "memory/issue.h"

/* All zeros is empty. A failure is remembered, so a run of additions needs one check. */
struct clu_steps {
    struct clu_step *list;
    size_t count, capacity;
    clutil_status status;
};

/* Takes over the command, which is NULL after a failure, and copies the accesses. Returns whether
 * all has gone well so far. */
bool clu_steps_add(struct clu_steps *steps, struct clu_step step);

/* Issues them, unless something failed, and frees them. Leaves this thread's status. */
clutil_status clu_steps_issue(struct clu_steps *steps, clutil_context *context);

#endif

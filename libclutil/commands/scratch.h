/* Views that a kernel cannot use in place: it works on a copy instead. */
#ifndef CLU_SCRATCH_H
#define CLU_SCRATCH_H

#include "memory/issue.h"

bool clu_needs_scratch(const struct clu_access *accesses, size_t count,
                       const clutil_device *device);

/* Issues a launch, with copies around it if any of its views needs them. `accesses` are the step's
 * own, and may be changed. Takes over the command. */
clutil_status clu_issue_with_scratch(clutil_queue *queue, struct clu_step launch,
                                     struct clu_access *accesses);

#endif

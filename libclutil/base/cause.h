/* A failure that outlives the thread that met it. */
#ifndef CLU_CAUSE_H
#define CLU_CAUSE_H

#include <clutil.h>
#include <stdatomic.h>

struct clu_cause {
    atomic_size_t references;
    clutil_status status;
    const char *message;
};

/* This thread's last failure, as the failure of `what` on `device` (which may be NULL). Never NULL:
 * without memory, the cause is the lack of it. */
struct clu_cause *clu_cause_capture(const char *what, const char *device);

/* These take NULL too. */
struct clu_cause *clu_cause_retain(struct clu_cause *cause);
void clu_cause_release(struct clu_cause *cause);
/* Makes it this thread's outcome. */
clutil_status clu_cause_raise(const struct clu_cause *cause);

#endif

/* The one path for every command: from accesses to allocations, migrations and waits. */
#ifndef CLU_ISSUE_H
#define CLU_ISSUE_H

#include "memory/buffer.h"

/* A checked access. Its region is tidy or empty, and counts from the buffer or the pointer. */
struct clu_access {
    clutil_buffer *buffer;
    const void *host; /* in place of a buffer */
    clutil_region region;
    bool reads, writes;
    bool through_parent; /* even an aligned view gets no sub-buffer */
};

struct clu_step {
    struct clu_command *command;       /* NULL if making it failed */
    const struct clu_access *accesses; /* one for each of its uses */
    struct clu_resource *resource;     /* kept until it retires, or NULL */
};

/* Issues the steps as one: no other thread's command comes between them, and if one is refused they
 * all are. Takes over their commands. Leaves this thread's status. Call it without the lock. */
clutil_status clu_issue(clutil_queue *queue, const struct clu_step *steps, size_t count);

/* Checks a caller's access. CLUTIL_ACCESS_DEFAULT means read and written. */
clutil_status clu_access_check(struct clu_access *checked, const clutil_access *access,
                               const clutil_context *context);

#endif

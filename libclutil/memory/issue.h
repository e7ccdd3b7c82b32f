/* The one path for every command: from accesses to allocations, migrations and waits. */
#ifndef CLU_ISSUE_H
#define CLU_ISSUE_H

#include "memory/access.h"

enum { CLU_MAX_ACCESSES = 256 }; /* of one command */

/* Of the commands that this thread issues. */
extern _Thread_local int clu_task_priority;

struct clu_step {
    const clutil_queue *queue;         /* a device's; unused if no driver runs the command */
    struct clu_command *command;       /* NULL if making it failed */
    const struct clu_access *accesses; /* one for each of its uses */
    struct clu_resource *resource;     /* kept until it retires, or NULL */
};

/* Issues the steps as one command: one future covers them, and if the first is refused they all
 * are. Unless a step must wait for room, no other thread's command comes between them. Takes over
 * their commands. Leaves this thread's status. Call it without the lock. */
clutil_status clu_issue(clutil_context *context, const struct clu_step *steps, size_t count);

#endif

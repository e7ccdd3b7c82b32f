/* Launches in a row, issued as one command: one search for hazards, and one event. */
#ifndef CLU_CHAIN_H
#define CLU_CHAIN_H

#include "commands/launch.h"

/* Long enough that the event hardly counts, short enough not to hog the thread that enqueues it. */
enum { CLU_MAX_CHAIN = 64 };

/* What clu_launch_create made, to be copied. It is not empty. */
struct clu_converted_launch {
    const struct clu_command *command;
    const struct clu_access *accesses;
    clutil_program *program;
};

/* Issues the first launch, and with it as many of the rest as would not hold it up. Stores their
 * number. Call it without the lock. */
clutil_status clu_chain_issue(clutil_queue *queue, const struct clu_converted_launch *launches,
                              size_t count, size_t *issued);

#endif

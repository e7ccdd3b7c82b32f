/* What a failed command leaves behind, and what clutil_finish tells of it.
 *
 * It taints what it writes: a buffer until those bytes are overwritten, and the program's own
 * memory as host-taint.h says. */
#ifndef CLU_FAILURE_H
#define CLU_FAILURE_H

#include "submission/host-taint.h"
#include "submission/taint.h"

/* The cause that taints something the command reads, or NULL. Exact once its dependencies have
 * retired. */
struct clu_cause *clu_tainted_input(const struct clu_engine *engine,
                                    const struct clu_command *command);

/* As the command retires: inherits, spreads or clears taint, and files a failure. */
void clu_settle_outcome(struct clu_engine *engine, struct clu_command *command);

/* Acknowledges every failed write to the program's memory, and fails with the causes that this
 * thread has not yet seen. */
clutil_status clu_report_failures(struct clu_engine *engine);

void clu_failures_clear(struct clu_engine *engine);

#endif

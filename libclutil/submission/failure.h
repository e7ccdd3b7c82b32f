/* What a failed command leaves behind, and who gets told.
 *
 * In a buffer it leaves taint, which lasts until those bytes are overwritten. The program's own
 * memory can be overwritten unseen, so a failed command that wrote there is a failed host write: it
 * taints that memory only for the commands issued before a wait acknowledges it. */
#ifndef CLU_FAILURE_H
#define CLU_FAILURE_H

#include "submission/engine.h"
#include "submission/taint.h"

/* The cause that taints something the command reads, or NULL. Exact once its dependencies have
 * retired. */
struct clu_cause *clu_tainted_input(const struct clu_engine *engine,
                                    const struct clu_command *command);

/* As the command retires: inherits, spreads or clears taint, and files a failure. */
void clu_settle_outcome(struct clu_engine *engine, struct clu_command *command);

/* Acknowledges the failed host writes that are this command or its members; with NULL, all. */
void clu_acknowledge(struct clu_engine *engine, const struct clu_command *group);
/* Acknowledges those that used these bytes of a buffer, and fails if there were any. */
clutil_status clu_acknowledge_buffer(struct clu_engine *engine, uint64_t buffer_id,
                                     const clutil_region *region);

/* Keeps the failures of this command or its members from clu_report_failures. */
void clu_handle_failures(struct clu_engine *engine, struct clu_command *command);
/* Acknowledges every failed host write, and fails with the causes that this thread has not yet
 * seen. */
clutil_status clu_report_failures(struct clu_engine *engine);

void clu_failures_clear(struct clu_engine *engine);

#endif

/* Keeps CLBlast from aborting PoCL before 6, where launches of one kernel on different grids must
 * not overlap. The runtime guards its own launches against that.
 *
 * The runtime cannot see CLBlast's grids, and cannot give each device its own copy of CLBlast's
 * program. But CLBlast uses no offsets, so only a grid wider than any before it does harm. Hence a
 * product of a new shape runs alone in the process, and shapes that have run may overlap. The waits
 * cross cl_contexts, so they hold the calling thread. Calls that share one queue never wait. */
#ifndef CLB_CLBLAST_GUARD_H
#define CLB_CLBLAST_GUARD_H

#include "backends/clblast/calls.h"

typedef clutil_status (*clb_clblast_call)(enum clb_precision precision,
                                          const struct clb_clblast_arguments *arguments,
                                          cl_command_queue queue, cl_event *event);

/* Makes the call once it is safe to. */
clutil_status clb_guard_call(clb_clblast_call call, enum clb_precision precision,
                             const struct clb_clblast_arguments *arguments, cl_command_queue queue,
                             cl_event *event);

/* Releases the events of the calls that have ended, which keep their cl_contexts alive. */
void clb_guard_tidy(void);

#endif

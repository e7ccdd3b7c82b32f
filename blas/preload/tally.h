/* Counts of the program's calls, which CLUTIL_LOG=info prints at exit. */
#ifndef CLB_TALLY_H
#define CLB_TALLY_H

#include "call.h"

/* Only for the log. */
void clb_tally_call(const struct clb_routine *routine, double seconds);

void clb_tally_offload(const struct clb_routine *routine);

/* Exported, for a benchmark to tell where its calls went. */
CLUTIL_API size_t clutil_offloaded_calls(void);

#endif

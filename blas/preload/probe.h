/* Measures a side with small problems, so that the program's large one is not the experiment. */
#ifndef CLB_PROBE_H
#define CLB_PROBE_H

#include "rates.h"

/* Does the request on the side, and returns the seconds that it took, or 0 if it failed. */
typedef double clb_timed_call(enum clb_side side, const struct clb_request *request,
                              const void *user);

/* Records both sides' peak rates for the job's family. */
void clb_probe(const struct clb_job *job, clb_timed_call *call, const void *user);

#endif

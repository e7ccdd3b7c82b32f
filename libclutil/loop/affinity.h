/* What keeps a loop that runs again and again with its data. Once chunks have had to fetch data
 * from other devices, later runs are partitioned as split launches are, for as long as that
 * balances. */
#ifndef CLU_AFFINITY_H
#define CLU_AFFINITY_H

#include "loop/loop.h"

struct clu_affinity;

/* Takes the loop's record out of the context for one run, or returns NULL if it has none. If the
 * run is to be static, it sets the workers' quotas, and the schedule. */
struct clu_affinity *clu_affinity_take(const struct clu_loop *loop, struct clu_tally *tally,
                                       const struct clu_schedule **schedule);

/* After a run that succeeded: learns, and gives the record back. Given NULL, it makes one if
 * `migrated` matters. That is the bytes brought for any chunks but the devices' first. */
void clu_affinity_keep(struct clu_affinity *affinity, const struct clu_loop *loop,
                       const struct clu_tally *tally, size_t migrated);

#endif

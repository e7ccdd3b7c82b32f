/* Timing the kernels of a registry. */
#ifndef CLB_RANKING_H
#define CLB_RANKING_H

#include "backends/selection/registry.h"

/* Times each on a cube of this edge. Returns the names of those that passed, between spaces and the
 * fastest first, from malloc; NULL on failure. */
char *clb_rank_kernels(struct clb_registry *registry, size_t edge, clutil_tune_report report,
                       void *user);

#endif

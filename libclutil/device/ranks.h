/* This process's place among those that an MPI launcher or Slurm started on this host. */
#ifndef CLU_RANKS_H
#define CLU_RANKS_H

#include <clutil.h>

struct clu_rank {
    size_t index;
    size_t count; /* above the index, or 0 if the launcher does not say */
};

/* From the environment alone. A process that no launcher started is rank 0 of 1. */
clutil_status clu_rank_read(struct clu_rank *rank);

/* Consecutive devices, and how many ranks are known to use them. */
struct clu_share {
    size_t first, count, ranks;
};

struct clu_share clu_rank_share(struct clu_rank rank, size_t device_count);

#endif

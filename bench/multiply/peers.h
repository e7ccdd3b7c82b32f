/* Other ways to multiply matrices in host memory. Each leaves its result in C, and returns the
 * seconds of a warm multiply, or 0 if it cannot run here. */
#ifndef BENCH_PEERS_H
#define BENCH_PEERS_H

#include "multiply.h"

struct peer_task {
    struct multiply multiply;
    struct multiply pageable; /* the same inputs, from malloc */
    clutil_device *device;
    size_t repeats;
};

double time_resident_clblast(const struct peer_task *task); /* the copies are not timed */
double time_copy_clblast_copy(const struct peer_task *task);
double time_cublas_xt(const struct peer_task *task); /* at its best block size */
double time_openblas(const struct peer_task *task);

#endif

/* A result that was just allocated has no pages yet. Faulting them in while the devices compute
 * keeps that work out of the downloads, where it would be the slowest stage. */
#ifndef CLB_PREFAULT_H
#define CLB_PREFAULT_H

#include "call.h"

#include <pthread.h>

enum { CLB_PREFAULT_THREADS = 4 };

struct clb_prefault {
    char *begin;
    size_t bytes;
    atomic_size_t claimed;
    pthread_t threads[CLB_PREFAULT_THREADS];
    size_t thread_count;
};

/* Changes no byte of C, and does nothing where it would not help or cannot be done. */
void clb_prefault_start(struct clb_prefault *prefault, const clutil_gemm_problem *problem,
                        size_t cores);
void clb_prefault_stop(struct clb_prefault *prefault);

#endif

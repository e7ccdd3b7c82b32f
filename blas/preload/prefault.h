/* A result that was just allocated has no pages yet. Faulting them in while the devices compute
 * keeps that work out of the downloads, where it would be the slowest stage. */
#ifndef CLB_PREFAULT_H
#define CLB_PREFAULT_H

#include <clutil-blas.h>
#include <stdatomic.h>

struct clb_prefault {
    char *begin;
    size_t bytes;
    atomic_size_t claimed;
};

/* Returns the bytes to fault in: none where it would not help. */
size_t clb_prefault_start(struct clb_prefault *prefault, const clutil_level3_problem *problem);
/* Any number of threads may call it. It changes no byte of C. */
void clb_prefault_run(struct clb_prefault *prefault);
void clb_prefault_cancel(struct clb_prefault *prefault);

#endif

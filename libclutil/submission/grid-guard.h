/* Keeping PoCL before 6 from aborting.
 *
 * It loads a kernel's code anew for a grid that is wider than the last, or has an offset, and then
 * counts a finished launch against whichever copy it used last. If launches with different grids
 * overlap anywhere in the process, a count goes below zero and an assertion fails. So on one device
 * such a launch waits for those in the driver, and every open device has its programs under a
 * name of its own. */
#ifndef CLU_GRID_GUARD_H
#define CLU_GRID_GUARD_H

#include <clutil.h>

/* Hashes of what a command launches. All zeros if it needs no guard. */
struct clu_grid_guard {
    uint64_t kernel, grid;
    bool mixed; /* it makes launches that differ */
};

enum { CLU_GRID_SLOTS = 64 };

/* The last launch of each kernel on one device. Most programs repeat their grids, and then no
 * launch need look at the others. */
struct clu_grid_history {
    uint64_t launches[CLU_GRID_SLOTS]; /* by the kernel's hash */
    uint64_t calm_from;                /* commands from this id on do not clash with each other */
};

void clu_guard_launch(struct clu_grid_guard *guard, const char *kernel, const clutil_grid *grid);

bool clu_grids_clash(const struct clu_grid_guard *a, const struct clu_grid_guard *b);

/* For a command that is about to reach the driver. `next_id` is one that no command has yet. */
void clu_grid_remember(struct clu_grid_history *history, const struct clu_grid_guard *guard,
                       uint64_t next_id);

#endif

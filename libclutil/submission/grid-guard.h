/* Keeping PoCL before 6 from aborting.
 *
 * It loads a kernel's code anew for a grid that is wider than the last, or has an offset, and then
 * counts a finished launch against whichever copy it used last. If launches with different grids
 * overlap anywhere in the process, a count goes below zero and an assertion fails. So on one device
 * such a launch waits for those in the driver, and every open device compiles its programs under a
 * name of its own. */
#ifndef CLU_GRID_GUARD_H
#define CLU_GRID_GUARD_H

#include <clutil.h>

/* Hashes of what a command launches. All zeros if it needs no guard. */
struct clu_grid_guard {
    uint64_t kernel, grid;
    bool mixed; /* it makes launches that differ */
};

void clu_guard_launch(struct clu_grid_guard *guard, const char *kernel, const clutil_grid *grid);

bool clu_grids_clash(const struct clu_grid_guard *a, const struct clu_grid_guard *b);

#endif

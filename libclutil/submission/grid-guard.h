/* Keeping PoCL 5 from aborting, and its neighbours 4 and 6 in case they share the fault.
 *
 * It loads a kernel's code anew for a grid that is wider than the last, or has an offset, and then
 * counts a finished launch against whichever copy it used last. If launches with different grids
 * overlap anywhere in the process, a count goes below zero and an assertion fails. So on one device
 * they take turns, and every open device compiles its programs under a name of its own. */
#ifndef CLU_GRID_GUARD_H
#define CLU_GRID_GUARD_H

#include "submission/lane.h"

/* For a device that guards grids: says what the command launches. One that launches several kernels
 * says so for each. */
void clu_guard_grid(struct clu_command *command, const char *kernel, const clutil_grid *grid);

/* As it is committed: the use that orders it against other launches, or NULL if it needs none. */
struct clu_use *clu_grid_guard_use(struct clu_command *command);

#endif

/* From the grid that was asked for to the one that the driver gets. */
#ifndef CLU_GRID_H
#define CLU_GRID_H

#include "commands/program.h"

/* Rounds the sizes up, and checks the group against the kernel and the device. Afterwards the
 * group is all zeros or has none, and a grid with nothing in it has no dimensions. */
clutil_status clu_grid_fit(clutil_grid *grid, const struct clu_instance *instance,
                           const struct clu_hardware *device);

/* Gives a fitted grid that has no group one of at most so many work-items, which divides it. */
void clu_grid_choose_group(clutil_grid *grid, size_t most);

/* Of a grid that is fitted; a guess, where the driver picks the group. */
size_t clu_grid_groups(const clutil_grid *grid);

#endif

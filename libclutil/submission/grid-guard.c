#include "submission/grid-guard.h"

#include "base/numbers.h"

#include <string.h>

void clu_guard_grid(struct clu_command *command, const char *kernel, const clutil_grid *grid)
{
    const uint64_t name = clu_hash(0, kernel, strlen(kernel));
    const size_t has_offset = grid->offset[0] || grid->offset[1] || grid->offset[2];
    const bool several = command->guard.region.rows > 0;
    command->guard.region =
        several ? clu_row(0, CLU_GUARD_SLOTS) : clu_row(name % CLU_GUARD_SLOTS, 1);
    command->grid_hash = clu_hash(clu_hash(name + has_offset, grid->size, sizeof grid->size),
                                  grid->group, sizeof grid->group);
}

/* Launches of one grid share their kernel's slot as readers do, and a new grid writes it. */
struct clu_use *clu_grid_guard_use(struct clu_command *command)
{
    struct clu_use *const guard = &command->guard;
    if (guard->region.rows == 0)
        return NULL;
    uint64_t *const last = command->port->last_grids + guard->region.offset;
    const bool several = guard->region.width > 1;
    guard->command = command;
    guard->tracker = &command->port->guards;
    guard->interval.begin = guard->region.offset;
    guard->interval.end = clu_region_end(&guard->region);
    guard->reads = true;
    guard->writes = several || *last != command->grid_hash;
    *last = several ? 0 : command->grid_hash;
    return guard;
}

#include "submission/turns.h"

#include "base/numbers.h"

#include <string.h>

void clu_turn_add(struct clu_command *command, const char *kernel, const clutil_grid *grid)
{
    const uint64_t name = clu_hash(0, kernel, strlen(kernel));
    const size_t has_offset = grid->offset[0] || grid->offset[1] || grid->offset[2];
    const bool several = command->turn.region.rows > 0;
    command->turn.region = several ? clu_row(0, CLU_TURN_SLOTS) : clu_row(name % CLU_TURN_SLOTS, 1);
    command->turn_shape = clu_hash(clu_hash(name + has_offset, grid->size, sizeof grid->size),
                                   grid->group, sizeof grid->group);
}

/* Launches of one shape share their kernel's slot as readers do, and a new shape writes it. */
struct clu_use *clu_turn_take(struct clu_command *command)
{
    struct clu_use *const turn = &command->turn;
    if (turn->region.rows == 0)
        return NULL;
    uint64_t *const shapes = command->port->turn_shapes + turn->region.offset;
    const bool several = turn->region.width > 1;
    turn->command = command;
    turn->tracker = &command->port->turns;
    turn->interval.begin = turn->region.offset;
    turn->interval.end = clu_region_end(&turn->region);
    turn->reads = true;
    turn->writes = several || *shapes != command->turn_shape;
    *shapes = several ? 0 : command->turn_shape;
    return turn;
}

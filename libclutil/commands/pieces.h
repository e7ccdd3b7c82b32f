/* Launches with rows or reductions. Each device's share of the grid goes as one piece, or as
 * several if its data does not fit. */
#ifndef CLU_PIECES_H
#define CLU_PIECES_H

#include "commands/rows.h"
#include "commands/steps.h"

struct clu_share {
    const clutil_queue *queue; /* a device's */
    struct clu_ids ids;
    /* How many at each end write what other devices will want as halos. They go first, so that
     * those move while the rest runs. */
    size_t edges[2];
};

/* Checks what is particular to rows and reductions. */
clutil_status clu_split_launch_check(const struct clu_call *call, const clutil_device *device);

/* The rest is for a launch that has passed that check on each device named. */

/* Whether it has work-items, and writes nothing but rows and reductions. */
bool clu_launch_divides(const struct clu_call *call, const clutil_device *device);
/* Its grid, with a group that all pieces share. They are cut at multiples of that. */
clutil_grid clu_divisible_grid(const struct clu_call *call, const clutil_device *device);
/* Whether the kernel can run in pieces there. It may compile, and leaves no failure. */
bool clu_can_run_pieces(const struct clu_call *call, clutil_device *device);

/* Adds one piece of a launch that has been lowered, and whose grid is divisible. */
bool clu_add_piece(struct clu_steps *steps, const struct clu_call *lowered, struct clu_share piece);

/* Issues the shares as one command. Reductions combine in their order. Only a launch that divides
 * may have a share that is not all of it. */
clutil_status clu_launch_shares(const struct clu_call *call, const struct clu_share *shares,
                                size_t count);

#endif

/* How a range of indices is shared among devices, from one launch or loop to the next.
 *
 * To move a cut is to move data. So cuts move only once a steady imbalance has lost more time than
 * the move would take, and each move doubles the loss that the next must wait for. Nothing here
 * knows of OpenCL, of a clock or of a lock. */
#ifndef CLU_PARTITION_H
#define CLU_PARTITION_H

#include <stdbool.h>
#include <stddef.h>

struct clu_part {
    double speed;    /* as last known; only ratios mean anything */
    double capacity; /* the largest share that its memory holds */
    double share;

    double done, seconds; /* since the imbalance began: the sum of its shares, and their time */
    double proposed_speed, proposed_share;
};

struct clu_partition {
    size_t count;
    double moving_seconds; /* for all of the data, from one device to another */
    unsigned moves;
    bool warm; /* a run has been seen since the last move; the first one pays for that */

    /* Since the imbalance began, and as of the last review. */
    size_t runs, reviews;
    double elapsed, lost;
    struct clu_part *parts; /* by device */
};

/* Sets the shares from the parts' speeds and capacities. It counts as a move. */
void clu_partition_share_out(struct clu_partition *partition);

/* Stores where each device's indices end, of `total`, at multiples of `multiple` but for the last.
 * Devices that are not `able` get none, and some must be. */
void clu_partition_cut(const struct clu_partition *partition, const bool *able, size_t total,
                       size_t multiple, size_t *ends);

/* Learns from a run that was cut like that since the last move. */
void clu_partition_observe(struct clu_partition *partition, const size_t *ends,
                           const double *seconds);

#endif

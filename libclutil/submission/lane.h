/* The driver's queues. A lane is one in-order cl_command_queue; a port is all of a device's. */
#ifndef CLU_LANE_H
#define CLU_LANE_H

#include "submission/engine.h"

enum {
    CLU_MAX_AUTO_LANES = 32,
    CLU_SAMPLING_LANE = CLU_LANE_FIRST_AUTO + CLU_MAX_AUTO_LANES,
};

struct clu_lane {
    cl_command_queue queue;
    unsigned number; /* in the trace */
    bool timed;
    pthread_mutex_t lock;      /* keeps tickets in the driver's order */
    struct clu_link enqueued;  /* its unfinished commands, by ticket */
    struct clu_link busy;      /* in the engine's list, while there are any */
    size_t load;               /* those, and the ones on their way */
    uint64_t last_id;          /* the command that chose it last */
    uint64_t tickets, flushed; /* the last ticket given, and the last known to be flushed */
    size_t bare_run;           /* the commands at its end that have no event */
};

static inline bool clu_lane_is_auto(const struct clu_lane *lane)
{
    return lane->number >= CLU_LANE_FIRST_AUTO && lane->number != CLU_SAMPLING_LANE;
}

struct clu_port {
    const struct clu_hardware *hardware;
    bool timed; /* every lane is */
    struct clu_lane *auto_lanes[CLU_MAX_AUTO_LANES];
    size_t auto_lane_count;
    struct clu_ring ring;
    pthread_mutex_t guard_lock; /* held while a launch with a grid guard goes to the driver */
    struct clu_grid_history grids;
};

/* These need no lock. */
void clu_port_init(struct clu_port *port, const struct clu_hardware *hardware, bool timed);
void clu_port_destroy(struct clu_port *port);
struct clu_lane *clu_lane_create(const struct clu_port *port, unsigned number, bool timed);
void clu_lane_destroy(struct clu_lane *lane); /* takes NULL */

/* Hands a running command to the driver, dropping the lock meanwhile. If any of it was enqueued,
 * even by a call that failed, its state says so. */
clutil_status clu_lane_submit(struct clu_engine *engine, struct clu_command *command);

/* Both drop the lock meanwhile. A seal gives the lane's last command an event, if it is bare. */
cl_int clu_lane_seal(struct clu_engine *engine, struct clu_lane *lane);
cl_int clu_lane_flush(struct clu_engine *engine, struct clu_lane *lane);

#endif

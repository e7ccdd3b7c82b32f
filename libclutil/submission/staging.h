/* Transfers between ordinary host memory and a discrete device. One thread copies at a fraction of
 * the link's rate, so a crew of them moves each transfer in pieces, through pinned slots. */
#ifndef CLU_STAGING_H
#define CLU_STAGING_H

#include "device/driver.h"
#include "submission/transfer.h"

enum { CLU_MAX_CREW = 12, CLU_SLOTS_PER_THREAD = 2 };

struct clu_slot {
    struct clu_link link;
    struct clu_mapping memory; /* pinned at its first use */
    struct clu_command *command;
    size_t position;      /* of its piece, among the transfer's bytes */
    struct clu_rows rows; /* of its piece */
    struct clu_events events;
};

/* One direction of one device. Guarded by the stager's lock. */
struct clu_channel {
    struct clu_link link; /* in the stager's list, once it has been used */
    const struct clu_hardware *hardware;
    enum clu_direction direction;
    cl_command_queue queue;
    struct clu_link transfers; /* with pieces still to deal */
    struct clu_link free, crossing, landed;
    struct clu_slot slots[CLU_MAX_CREW * CLU_SLOTS_PER_THREAD];
};

struct clu_ring {
    struct clu_channel channels[2];
};

struct clu_stager {
    pthread_mutex_t lock;
    pthread_cond_t work;
    struct clu_link channels;
    pthread_t crew[CLU_MAX_CREW];
    size_t crew_size, crew_limit;
    bool watching; /* one thread is polling the pieces that are crossing */
    bool stopping;
};

/* These need no lock. A stager is stopped once it is idle, and before its rings are destroyed. */
void clu_ring_init(struct clu_ring *ring, const struct clu_hardware *hardware);
void clu_ring_destroy(struct clu_ring *ring);
void clu_stager_init(struct clu_stager *stager);
void clu_stager_stop(struct clu_stager *stager);
void clu_stager_destroy(struct clu_stager *stager);

/* Takes a running transfer, and finishes it in time. */
clutil_status clu_stage(struct clu_engine *engine, struct clu_command *command);

#endif

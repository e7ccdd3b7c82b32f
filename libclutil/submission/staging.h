/* Transfers between ordinary host memory and a discrete device. One thread copies at a fraction of
 * the link's rate, so each device has copy threads that move a transfer in pieces, through pinned
 * slots. Devices that are transferring at the same time share three quarters of the cores. */
#ifndef CLU_STAGING_H
#define CLU_STAGING_H

#include "device/driver.h"
#include "submission/transfer.h"

enum { CLU_MAX_COPY_THREADS = 12, CLU_SLOTS_PER_THREAD = 2 };

struct clu_slot {
    struct clu_link link;
    struct clu_mapping memory; /* pinned at its first use */
    struct clu_command *command;
    size_t position;    /* of its piece, among the transfer's bytes */
    size_t width, rows; /* of its piece */
    struct clu_events events;
};

/* One direction of a device's link. */
struct clu_channel {
    cl_command_queue queue;    /* made at its first use */
    struct clu_link transfers; /* with pieces still to deal */
    struct clu_link free, crossing, arrived;
    struct clu_slot slots[CLU_MAX_COPY_THREADS * CLU_SLOTS_PER_THREAD];
};

/* One for each device. Its lock guards all of it. */
struct clu_stager {
    pthread_mutex_t lock;
    pthread_cond_t work;
    const struct clu_hardware *hardware;
    struct clu_engine *engine; /* from its first transfer on */
    struct clu_channel channels[2];
    enum clu_direction next; /* the channel to serve first, so that neither starves */
    size_t transfers;        /* unfinished */
    size_t cores;            /* for all the devices' copy threads */
    pthread_t threads[CLU_MAX_COPY_THREADS];
    size_t thread_count, copying;
    bool polling; /* one thread is asking after the pieces that are crossing */
    bool stopping;
};

/* These need no lock. A stager is stopped once it is idle, and before its engine is. */
void clu_stager_init(struct clu_stager *stager, const struct clu_hardware *hardware);
void clu_stager_stop(struct clu_stager *stager);
void clu_stager_destroy(struct clu_stager *stager);

/* Takes a running transfer, and finishes it in time. */
clutil_status clu_stage(struct clu_engine *engine, struct clu_command *command);

#endif

/* The driver's queues. A stream is one in-order cl_command_queue. */
#ifndef CLU_STREAM_H
#define CLU_STREAM_H

#include "submission/engine.h"
#include "submission/staging.h"

enum {
    CLU_MAX_AUTO_STREAMS = 32,
    CLU_SAMPLING_STREAM = CLU_TRACK_FIRST_AUTO + CLU_MAX_AUTO_STREAMS,
};

struct clu_stream {
    cl_command_queue queue;
    unsigned number; /* in the trace */
    bool timed;
    pthread_mutex_t lock;      /* keeps tickets in the driver's order */
    struct clu_link enqueued;  /* its unfinished commands, by ticket */
    struct clu_link busy;      /* in the engine's list, while there are any */
    size_t load;               /* those, and the ones on their way */
    uint64_t last_id;          /* the command that chose it last */
    uint64_t tickets, flushed; /* the last ticket given, and the last known to be flushed */
    size_t eventless_run;      /* the commands at its end that have no event */
};

static inline bool clu_stream_is_auto(const struct clu_stream *stream)
{
    return stream->number >= CLU_TRACK_FIRST_AUTO && stream->number != CLU_SAMPLING_STREAM;
}

/* What the engine keeps for one device. */
struct clu_device_state {
    const struct clu_hardware *hardware;
    bool timed; /* every stream is */
    struct clu_stream *auto_streams[CLU_MAX_AUTO_STREAMS];
    size_t auto_stream_count;
    struct clu_stager stager;
    pthread_mutex_t guard_lock; /* held while a launch with a grid guard goes to the driver */
    struct clu_grid_history grids;
};

/* These need no lock. */
void clu_device_state_init(struct clu_device_state *device, const struct clu_hardware *hardware,
                           bool timed);
void clu_device_state_destroy(struct clu_device_state *device);
struct clu_stream *clu_stream_create(const struct clu_device_state *device, unsigned number,
                                     bool timed);
void clu_stream_destroy(struct clu_stream *stream); /* takes NULL */

/* Hands a running command to the driver, dropping the lock meanwhile. If any of it was enqueued,
 * even by a call that failed, its state says so. */
clutil_status clu_stream_submit(struct clu_engine *engine, struct clu_command *command);

/* Both drop the lock meanwhile. A seal gives the stream's last command an event, if it is
 * eventless. */
cl_int clu_stream_seal(struct clu_engine *engine, struct clu_stream *stream);
cl_int clu_stream_flush(struct clu_engine *engine, struct clu_stream *stream);

#endif

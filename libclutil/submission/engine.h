/* Runs a context's commands in the order that their accesses demand.
 *
 * Locks, in the order that they may be taken:
 *
 *   1. a device's, for the grid guard
 *   2. a stream's, held while a command is enqueued on it
 *   3. a kernel's, held from its first argument to its enqueue
 *   4. the engine's, which guards all bookkeeping, here and in the memory layer
 *   5. a stager's, the model's or the trace's
 *
 * No callback runs, and no driver call blocks, under the engine's lock. Functions that take an
 * engine expect its lock held unless they say otherwise. */
#ifndef CLU_ENGINE_H
#define CLU_ENGINE_H

#include "base/critical.h"
#include "submission/command.h"
#include "submission/workers.h"

/* What the engine remembers of a thread that uses it. */
struct clu_caller {
    struct clu_link link;
    pthread_t thread;
    uint64_t thread_number;    /* unlike `thread`, never used again */
    struct clu_command *last;  /* the command that it issued last */
    struct clu_command *group; /* the innermost future that it has begun */
    struct clu_link untold;    /* its failed writes, until one of its own waits covers them */
    uint64_t failures_seen;
    char label[CLU_LABEL_SIZE];
};

/* See host-taint.h. */
struct clu_failed_writes {
    struct clu_tree by_id;
    struct clu_tree by_address, by_buffer; /* their uses */
    struct clu_link unacknowledged, expiring;
};

struct clu_engine {
    pthread_mutex_t lock;
    pthread_cond_t changed; /* for waiters: something retired, or there is something to poll */
    uint64_t number;        /* unlike its address, never used again */
    clutil_model *model;
    struct clu_trace *trace; /* or NULL */

    uint64_t next_id;
    struct clu_link in_flight; /* from commit to retirement, by id */
    size_t in_flight_count, held_count, running_count;
    struct clu_link ready;    /* for the submitter to start */
    struct clu_link yielding; /* ready too, but for the next poll to start */
    struct clu_link retired;  /* their events are yet to be released */
    struct clu_link polled;   /* running on that route */
    struct clu_link busy_streams;
    size_t enqueuing; /* threads that are handing the driver a command */

    struct clu_tracker program_memory;
    uint64_t searches;
    struct clu_command **found; /* by the latest search */
    size_t found_count, found_capacity;

    struct clu_link failed; /* for clutil_finish to report, oldest first */
    uint64_t failure_count;
    uint64_t failures_reported, next_thinning; /* values of that count */
    struct clu_failed_writes failed_writes;
    struct clu_link callers;

    pthread_t submitter;
    pthread_cond_t submitter_needed;
    bool submitter_parked;
    size_t waiters;
    clu_time hurried_at; /* polls are frequent just after this */
    clu_time tended_at;  /* by the submitter, or by a poll */
    bool polling;
    bool paused;           /* the process is exiting, so nothing new starts */
    uint64_t paused_by;    /* that thread's number */
    clu_time paused_until; /* for the others */
    bool stopping;

    struct clu_workers workers;
    atomic_size_t devices_staging; /* whose copy threads have work */
};

/* Without the lock. An engine is stopped once it is idle. */
clutil_status clu_engine_start(struct clu_engine *engine, clutil_model *model,
                               struct clu_trace *trace);
void clu_engine_stop(struct clu_engine *engine);

static inline void clu_lock(struct clu_engine *engine)
{
    clu_critical_enter();
    pthread_mutex_lock(&engine->lock);
}

static inline void clu_unlock(struct clu_engine *engine)
{
    pthread_mutex_unlock(&engine->lock);
    clu_critical_leave();
}

/* The id of the oldest command in flight, or the next id if there is none. */
static inline uint64_t clu_oldest_id(const struct clu_engine *engine)
{
    if (clu_list_empty(&engine->in_flight))
        return engine->next_id;
    return CLU_OWNER(engine->in_flight.next, struct clu_command, in_flight)->id;
}

uint64_t clu_thread_number(void);

/* This thread's record; NULL on failure. */
struct clu_caller *clu_caller(struct clu_engine *engine);

/* Host calls and foreign functions run inside a command, so whatever they waited for or issued
 * could depend on themselves. These need no lock. */
void clu_set_inside_command(bool inside);
bool clu_inside_command(void);
clutil_status clu_refuse_inside_command(const char *what);

#endif

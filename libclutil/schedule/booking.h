/* What the context's queue has given to the devices, and they have not yet done. Everything here
 * needs the engine's lock, unless it says otherwise. */
#ifndef CLU_BOOKING_H
#define CLU_BOOKING_H

#include "commands/call.h"

/* One device's seconds of booked work, since it was last idle. */
struct clu_backlog {
    double booked, retired;
    size_t count;
};

struct clu_scheduler {
    clutil_queue queue;
    clutil_queue transfers;        /* it has no device either, and lets bytes find their own way */
    struct clu_link bookings;      /* oldest first */
    size_t weight, lookahead;      /* of the bookings, and the most that there may be */
    struct clu_backlog backlogs[]; /* by device */
};

static inline double clu_backlog_seconds(const struct clu_scheduler *scheduler, size_t device)
{
    return scheduler->backlogs[device].booked - scheduler->backlogs[device].retired;
}

/* A booking's share of the lookahead. One that only continues the last one's work, at a rate that
 * has been measured, leaves no choice to regret. */
enum clu_weight { CLU_CONTINUATION = 1, CLU_DECISION = 4 };

/* One call's claim on the devices. It lasts until the group of its commands retires. */
struct clu_booking {
    struct clu_resource resource;
    struct clu_link link;
    struct clu_scheduler *scheduler;
    const struct clu_command *group;
    clu_work work; /* in the performance model */
    double units;
    enum clu_weight weight;
    /* Optional. Called as it ends, with `seconds` as measured; or with none, if it failed. */
    void (*ended)(struct clu_booking *booking, const double *seconds);

    /* By device: */
    double *seconds;  /* predicted for all of it; once it is confirmed, for that device's part */
    double *fraction; /* that it does there */
    clu_time *times;
};

/* Without the lock. It is the first member of `size` bytes of zeros. NULL on failure. */
struct clu_booking *clu_booking_create(struct clu_scheduler *scheduler, const struct clu_call *call,
                                       size_t size);

/* Opens a group for the call, waits until few enough are booked, and predicts. After a failure the
 * booking is gone; else its fractions must be set and confirmed before the lock is dropped. */
clutil_status clu_booking_open(struct clu_booking *booking, bool latency_matters);
void clu_booking_confirm(struct clu_booking *booking);
/* Without the lock, for CLU_CLEANUP: closes the group, once the call has been issued. */
void clu_booking_close(struct clu_engine *const *engine);

/* The queue whose commands are timed, or the automatic one if it cannot be had. */
clutil_queue *clu_timed_queue(clutil_device *device);

/* The name of a call's work in the performance model, and its amount. They need no lock. */
double clu_units_of(const struct clu_call *call);
clu_work clu_work_of(const struct clu_call *call, double units);

#endif

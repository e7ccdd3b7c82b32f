/* Who gets how many of a loop's indices. Nothing here knows of OpenCL or of a clock, so the same
 * code runs against simulated devices. */
#ifndef CLU_SCHEDULE_H
#define CLU_SCHEDULE_H

#include "base/numbers.h"

#include <clutil.h>

enum { CLU_MOST_SLOTS = 4 };

/* What the performance model says of a device before a loop starts. */
struct clu_estimate {
    double speed;   /* only ratios between devices mean anything */
    double startup; /* seconds for a first chunk, which compiles and brings the data */
};

struct clu_sample {
    size_t indices;
    double seconds;
};

/* A device, as a schedule sees it. */
struct clu_worker {
    double kind; /* equal for devices that are alike */
    struct clu_estimate estimate;
    bool absent;      /* not chosen for this loop, or lost */
    size_t quota_end; /* for the static schedule: in each round, it has the indices up to here */

    unsigned chunks_in_flight;
    size_t indices_in_flight;
    double busy_since; /* when it left idleness, or last finished a chunk */

    size_t chunks_done, largest_done;
    struct clu_sample first, all;
    struct clu_sample recent[CLU_MOST_SLOTS]; /* a ring, with an entry for each slot */
};

/* `least` and `most` are multiples of `multiple`, or SIZE_MAX. */
struct clu_chunk_limits {
    size_t least, most, multiple;
    size_t stated; /* the size that the caller named, or 0 */
};

/* Where a loop stands. */
struct clu_tally {
    size_t total, remaining; /* indices; those in flight no longer remain */
    struct clu_chunk_limits limits;
    unsigned slots; /* for each device */
    bool watched;   /* someone follows the progress */
    double now;     /* seconds */
    struct clu_worker *workers;
    size_t worker_count;
};

struct clu_schedule {
    const char *name;
    /* How many indices a worker with a free slot gets now; 0 passes it over. Called only while some
     * remain. When nothing is in flight, it passes over all but one at most. */
    size_t (*next_chunk)(const struct clu_tally *tally, const struct clu_worker *worker);
    /* Optional: revises the workers' estimates after a loop that succeeded. */
    void (*learn)(struct clu_tally *tally);
};

extern const struct clu_schedule clu_adaptive_schedule, clu_fixed_schedule, clu_guided_schedule,
    clu_static_schedule;

/* ---- For the dispatcher ---------------------------------------------------------------------- */

/* Returns the next chunk's size and its worker, or 0 if it is time to wait. Workers with fewer
 * chunks in flight are asked first. */
size_t clu_tally_next(const struct clu_tally *tally, const struct clu_schedule *schedule,
                      size_t *worker);

void clu_tally_dealt(struct clu_tally *tally, size_t worker, size_t count);
void clu_tally_finished(struct clu_tally *tally, size_t worker, size_t count);
/* The chunk's indices remain again, and the worker gets no more. */
void clu_tally_failed(struct clu_tally *tally, size_t worker, size_t count);

/* How many seconds late the dispatcher may learn that a chunk has finished. */
double clu_tally_poll_interval(const struct clu_tally *tally);

/* ---- For schedules --------------------------------------------------------------------------- */

size_t clu_workers_present(const struct clu_tally *tally);

/* Indices per second over the worker's latest chunks, or 0 if it has finished none. */
double clu_worker_rate(const struct clu_worker *worker);

/* The size nearest to `count` that the limits and the remaining indices allow. */
size_t clu_chunk_allowed(const struct clu_tally *tally, size_t count);

/* The same, but first rounded down to the multiple times a power of two. Drivers choose poor groups
 * for odd sizes, and some compile anew for each group that they choose. */
size_t clu_chunk_rounded(const struct clu_tally *tally, double wish);

#endif

/* A command: what it touches, what it waits for, and how it runs.
 *
 *   NEW --commit--> HELD --start--> RUNNING --finish--> FINISHED --retire--> RETIRED
 *                                      |                   ^
 *                                      +--> ENQUEUED ------+   (those that the driver runs)
 *
 * A command starts once each command that it depends on has retired or, if the driver runs both on
 * one device, is enqueued. It retires once it has finished and they have all retired. So commands
 * that conflict retire in the order of their issue, and taint spreads just as data does. */
#ifndef CLU_COMMAND_H
#define CLU_COMMAND_H

#include "base/byte-set.h"
#include "base/list.h"
#include "device/driver.h"
#include "submission/grid-guard.h"
#include "trace/trace.h"

struct clu_engine;
struct clu_stream;
struct clu_device_state;

/* Something that commands keep alive. Counted under the engine's lock. */
struct clu_resource {
    size_t references;
    void (*drop)(struct clu_resource *resource, struct clu_engine *engine);
};

static inline struct clu_resource *clu_resource_retain(struct clu_resource *resource)
{
    resource->references++;
    return resource;
}

static inline void clu_resource_release(struct clu_resource *resource, struct clu_engine *engine)
{
    if (resource && --resource->references == 0)
        resource->drop(resource, engine);
}

/* The unretired uses of one allocation, or of all the program's own memory. All zeros is empty. */
struct clu_tracker {
    struct clu_tree uses[2][2]; /* [through a sub-buffer][writes] */
    struct clu_byte_set taint;
    struct clu_cause *all_tainted; /* when there was no memory to record a taint exactly */
};

/* An access, bound to the memory that serves it. */
struct clu_use {
    struct clu_interval interval; /* the sub-buffer's bounds, or else the region's */
    struct clu_command *command;
    struct clu_tracker *tracker;
    struct clu_resource *resource; /* or NULL */
    clutil_region region;          /* in the allocation; addresses for the program's memory */
    uint64_t buffer_id;            /* 0 for the program's memory */
    cl_mem mem;                    /* NULL on the host */
    unsigned char *host;           /* on the host, the region's first byte */
    size_t mem_size;
    size_t origin;      /* where the allocation starts in the buffer */
    size_t mem_origin;  /* where `mem` starts in the allocation */
    size_t view_origin; /* where the accessed view or array does; it wraps if that is before */
    bool reads, writes; /* with neither, it only keeps the memory alive */
    bool was_stale;     /* it overwrites bytes whose latest value was elsewhere */
    bool sub_buffer;
    bool pinned;  /* the command's device can reach this host memory directly */
    bool tracked; /* a later write may have taken its place in the tracker */
};

/* Where the use's region starts in its cl_mem. */
static inline size_t clu_use_offset(const struct clu_use *use)
{
    return use->region.offset - use->mem_origin;
}

struct clu_edge {
    struct clu_command *before; /* NULL once it has retired */
    struct clu_command *after;
    struct clu_edge *next; /* of those that wait for `before` */
    bool blocks;           /* `after` cannot start yet */
};

/* A piece of work for a worker thread, which runs it without the engine's lock. */
struct clu_job {
    struct clu_link link;
    void (*run)(struct clu_job *job, struct clu_engine *engine, unsigned worker);
};

enum clu_route {
    CLU_ROUTE_DRIVER,
    CLU_ROUTE_STAGED, /* a transfer through pinned slots */
    CLU_ROUTE_WORKER,
    CLU_ROUTE_POLLED, /* it waits for something outside the library, and needs no thread */
    CLU_ROUTE_NONE,   /* a marker, which only waits */
};

enum clu_state { CLU_NEW, CLU_HELD, CLU_RUNNING, CLU_ENQUEUED, CLU_FINISHED, CLU_RETIRED };

/* What a command must wait for in the driver. */
struct clu_waits {
    cl_uint count;
    const cl_event *events; /* NULL if there are none */
};

/* What the drivers' quirks need to know of a launch. Its payload starts with this. */
struct clu_launch_traits {
    size_t groups;
    bool several; /* it makes more than one launch */
    struct clu_grid_guard guard;
};

struct clu_command_type {
    enum clu_route route;
    enum clu_activity activity;
    bool launches;
    bool opens_with_barrier; /* its first event only tells when the work could begin */
    /* Adds an event for what it enqueued, even if it then fails. The last stands for them all. */
    clutil_status (*enqueue)(struct clu_command *command, cl_command_queue queue,
                             struct clu_waits waits);
    clutil_status (*run)(struct clu_command *command); /* on a worker */
    cl_int (*poll)(const struct clu_command *command); /* gives a status, as an event's */
};

/* What is kept of a command that failed. It takes the room of edges that are no longer needed. */
struct clu_failure {
    uint64_t number; /* in order of retirement */

    /* The rest is for one that wrote the program's memory: see host-taint.h. */
    struct clu_interval ids;           /* its own; in a group, the span of such members' */
    uint64_t acknowledged_at, told_at; /* the first id issued after any wait, and its issuer's */
    size_t regions_tainted;
    struct clu_link link;   /* among the unacknowledged, or the expiring */
    struct clu_link untold; /* in its issuer's list */
};

enum { CLU_LABEL_SIZE = 64, CLU_INLINE_EDGES = 4 };

struct clu_command {
    const struct clu_command_type *type;
    void *payload; /* the type's own, in the same allocation */
    atomic_size_t references;
    uint64_t id; /* in order of issue; 0 for a group */
    enum clu_route route;
    enum clu_state state;
    char label[CLU_LABEL_SIZE];
    size_t bytes;                  /* that it moves */
    size_t bytes_migrated;         /* of those, from another device; a group adds them up */
    struct clu_resource *resource; /* or NULL */
    bool implied;                  /* the library issued it, to put data where another needs it */

    int priority;
    struct clu_device_state *device; /* NULL on the host */
    struct clu_stream *stream;       /* NULL until the library picks one */
    uint64_t ticket;                 /* its place on the stream */
    struct clu_events events;
    bool eventless;          /* it is to be enqueued without an event: see eventless.h */
    clu_time started, ended; /* 0 unless it ran and was timed */
    clu_time *device_times;  /* or NULL; a group adds its timed kernels' there, by device */
    unsigned track;

    struct clu_edge *edges;
    struct clu_edge *dependents, *last_dependent; /* in order of issue, as they should start */
    size_t edge_count;
    size_t blockers;           /* edges that block, and one for its issuer until that lets go */
    size_t unretired;          /* commands that it depends on, or a group's members */
    uint64_t last_search;      /* that found it */
    bool wary;                 /* it starts only after all that it depends on has retired */
    struct clu_command *group; /* the future that covers it, or NULL */
    size_t futures;            /* handles on it */
    bool abandoned;            /* a group that closes as soon as those inside it have */

    struct clu_cause *cause; /* why it failed, or NULL */
    bool carries_taint;      /* a migration that runs, though some of its bytes are tainted */
    bool refused;            /* it never ran, and its issuer was told so */
    bool handled;            /* clutil_finish need not report it, or its members */
    bool may_have_written;   /* it failed with no event to show for what it had enqueued */
    uint64_t issuer;         /* its thread's number */

    struct clu_job job;        /* its link is also its place in whichever line it waits in */
    struct clu_link in_flight; /* until it retires; then among the failed */
    union {
        struct clu_edge inline_edges[CLU_INLINE_EDGES]; /* until it retires; a group has none */
        struct clu_failure failure;
    };
    size_t use_count;
    struct clu_use uses[];
};

/* All zeros, for a command that is no launch. */
static inline const struct clu_launch_traits *clu_traits_of(const struct clu_command *command)
{
    static const struct clu_launch_traits none;
    return command->type->launches ? command->payload : &none;
}

static inline struct clu_command *clu_command_in_line(struct clu_link *link)
{
    return CLU_OWNER(link, struct clu_command, job.link);
}

/* With one reference, which a commit takes over. The payload is not cleared. NULL on failure. */
struct clu_command *clu_command_create(const struct clu_command_type *type, const char *label,
                                       size_t use_count, size_t payload_size);
struct clu_command *clu_marker_create(void);
void clu_label_copy(char label[static CLU_LABEL_SIZE], const char *text);

/* These take NULL too, and need no lock. */
struct clu_command *clu_command_retain(struct clu_command *command);
void clu_command_release(struct clu_command *command);

/* Where an enqueue stores its next event; clu_command_enqueued then counts it, or fails. */
static inline cl_event *clu_next_event(struct clu_command *command)
{
    return &command->events.list[command->events.count];
}

clutil_status clu_command_enqueued(struct clu_command *command, cl_int code, const char *call);
/* For work that was enqueued without an event: adds one that follows it, since its memory must
 * outlast it. Returns `status`, or else its own failure. */
clutil_status clu_command_cover(struct clu_command *command, cl_command_queue queue,
                                clutil_status status);

/* Makes this thread's last failure the command's, unless it has one. */
void clu_command_fail(struct clu_command *command);

/* Whether `group` is the command, or a group that holds it. */
bool clu_command_within(const struct clu_command *command, const struct clu_command *group);

#endif

#include "submission/lane.h"

#include "base/error.h"
#include "base/numbers.h"
#include "submission/chaining.h"
#include "submission/progress.h"

#include <stdlib.h>

enum { MAX_LANES = CLUTIL_MAX_QUEUES + CLU_MAX_AUTO_LANES + 1 };

/* The last command that must come first on each other lane. */
struct wait_list {
    size_t count;
    struct {
        struct clu_lane *lane;
        uint64_t ticket;
    } sources[MAX_LANES];
    cl_event events[MAX_LANES];
};

struct clu_lane *clu_lane_create(const struct clu_port *port, unsigned number, bool timed)
{
    struct clu_lane *const lane = malloc(sizeof *lane);
    if (!lane) {
        clu_fail_memory();
        return NULL;
    }
    *lane = (struct clu_lane){.number = number, .timed = timed || port->timed};
    lane->queue = clu_cl_queue_create(port->hardware, lane->timed);
    if (!lane->queue) {
        free(lane);
        return NULL;
    }
    pthread_mutex_init(&lane->lock, NULL);
    clu_list_init(&lane->enqueued);
    clu_list_init(&lane->busy);
    return lane;
}

void clu_lane_destroy(struct clu_lane *lane)
{
    if (!lane)
        return;
    clReleaseCommandQueue(lane->queue);
    pthread_mutex_destroy(&lane->lock);
    free(lane);
}

void clu_port_init(struct clu_port *port, const struct clu_hardware *hardware, bool timed)
{
    *port = (struct clu_port){.hardware = hardware, .timed = timed};
    pthread_mutex_init(&port->guard_lock, NULL);
    clu_ring_init(&port->ring, hardware);
}

void clu_port_destroy(struct clu_port *port)
{
    pthread_mutex_destroy(&port->guard_lock);
    clu_ring_destroy(&port->ring);
    for (size_t i = 0; i < port->auto_lane_count; i++)
        clu_lane_destroy(port->auto_lanes[i]);
}

/* More lanes than a device has compute units add nothing for kernels. But a migration that waited
 * in line behind them would keep another device idle. */
static size_t useful_lanes(const struct clu_command *command)
{
    const size_t units = command->port->hardware->facts.compute_units;
    return command->implied ? CLU_MAX_AUTO_LANES : clu_clamp(units, 2, CLU_MAX_AUTO_LANES);
}

/* A chain stays on its lane, where order is free. Anything else gets a lane to itself if it can:
 * drivers run different in-order queues at once, where they serialise an out-of-order one. */
static struct clu_lane *choose_lane(const struct clu_command *command)
{
    for (size_t i = 0; i < command->edge_count; i++) {
        const struct clu_command *const before = command->edges[i].before;
        if (before && before->lane->last_id == before->id && clu_lane_is_auto(before->lane))
            return before->lane;
    }

    struct clu_port *const port = command->port;
    const size_t useful = useful_lanes(command), open = clu_min(useful, port->auto_lane_count);
    struct clu_lane *best = NULL;
    for (size_t i = 0; i < open && !(best && best->load == 0); i++) {
        struct clu_lane *const lane = port->auto_lanes[i];
        if (!best || lane->load < best->load ||
            (lane->load == best->load && lane->last_id < best->last_id))
            best = lane;
    }
    if (best && (best->load == 0 || open == useful))
        return best;

    struct clu_lane *const added =
        clu_lane_create(port, CLU_LANE_FIRST_AUTO + (unsigned)port->auto_lane_count, false);
    if (added)
        port->auto_lanes[port->auto_lane_count++] = added;
    return added ? added : best;
}

cl_int clu_lane_seal(struct clu_engine *engine, struct clu_lane *lane)
{
    if (!clu_bare_tail(lane))
        return CL_SUCCESS;
    clu_unlock(engine);
    pthread_mutex_lock(&lane->lock);
    cl_event event = NULL;
    const cl_int code = clEnqueueMarkerWithWaitList(lane->queue, 0, NULL, &event);
    clu_lock(engine);
    struct clu_command *const tail = clu_bare_tail(lane);
    if (code == CL_SUCCESS && tail) {
        tail->events = (struct clu_events){1, {event}};
        tail->ticket = ++lane->tickets;
        lane->bare_run = 0;
    } else if (code == CL_SUCCESS) {
        clReleaseEvent(event);
    }
    pthread_mutex_unlock(&lane->lock);
    return code;
}

/* The command that it must wait for in the driver, or NULL. */
static const struct clu_command *on_other_lane(const struct clu_edge *edge)
{
    const struct clu_command *const before = edge->before;
    return before && before->state == CLU_ENQUEUED && before->lane != edge->after->lane ? before
                                                                                        : NULL;
}

/* A bare command that this one waits for needs an event after it, and one that it would merely
 * follow needs an event before this one delays it. */
static clutil_status seal_lanes(struct clu_engine *engine, const struct clu_command *command)
{
    cl_int code = CL_SUCCESS;
    for (size_t i = 0; i < command->edge_count && code == CL_SUCCESS; i++) {
        const struct clu_command *const before = on_other_lane(&command->edges[i]);
        if (before && before->events.count == 0)
            code = clu_lane_seal(engine, before->lane);
    }
    const struct clu_command *const tail = clu_bare_tail(command->lane);
    if (code == CL_SUCCESS && tail && !clu_stands_for(command, tail))
        code = clu_lane_seal(engine, command->lane);
    return clu_check_cl(code, "clEnqueueMarkerWithWaitList");
}

static void add_wait(struct wait_list *list, const struct clu_command *before)
{
    while (before->events.count == 0)
        before = clu_command_in_line(before->job.link.next);
    size_t at = 0;
    while (at < list->count && list->sources[at].lane != before->lane)
        at++;
    if (at < list->count && list->sources[at].ticket > before->ticket)
        return;
    list->count += at == list->count;
    list->sources[at].lane = before->lane;
    list->sources[at].ticket = before->ticket;
    list->events[at] = clu_last_event(&before->events);
}

static void add_grid_waits(struct wait_list *list, const struct clu_engine *engine,
                           const struct clu_command *command)
{
    CLU_EACH (busy, &engine->busy_lanes) {
        const struct clu_lane *const lane = CLU_OWNER(busy, struct clu_lane, busy);
        for (struct clu_link *at = lane->enqueued.previous; at != &lane->enqueued;
             at = at->previous) {
            const struct clu_command *const other = clu_command_in_line(at);
            if (other->port != command->port || lane == command->lane)
                break;
            if (clu_grids_clash(&other->guard, &command->guard)) {
                add_wait(list, other);
                break;
            }
        }
    }
}

static void gather_waits(struct wait_list *list, const struct clu_engine *engine,
                         const struct clu_command *command)
{
    for (size_t i = 0; i < command->edge_count; i++)
        if (on_other_lane(&command->edges[i]))
            add_wait(list, command->edges[i].before);
    if (command->guard.kernel && clu_oldest_id(engine) < command->port->grids.calm_from)
        add_grid_waits(list, engine, command);
}

cl_int clu_lane_flush(struct clu_engine *engine, struct clu_lane *lane)
{
    const uint64_t ticket = lane->tickets;
    clu_unlock(engine);
    const cl_int code = clFlush(lane->queue);
    clu_lock(engine);
    if (code == CL_SUCCESS && ticket > lane->flushed)
        lane->flushed = ticket;
    return code;
}

/* Retains the events, which could retire while the lock is dropped, and flushes their queues. The
 * list keeps those that it retained. */
static clutil_status secure_waits(struct clu_engine *engine, struct wait_list *list)
{
    cl_int code = CL_SUCCESS;
    size_t retained = 0;
    while (retained < list->count && (code = clRetainEvent(list->events[retained])) == CL_SUCCESS)
        retained++;
    list->count = retained;
    if (code != CL_SUCCESS)
        return clutil_fail_cl(code, "clRetainEvent");
    for (size_t i = 0; i < list->count && code == CL_SUCCESS; i++)
        if (list->sources[i].ticket > list->sources[i].lane->flushed)
            code = clu_lane_flush(engine, list->sources[i].lane);
    return clu_check_cl(code, "clFlush");
}

static void line_up(struct clu_engine *engine, struct clu_command *command)
{
    struct clu_lane *const lane = command->lane;
    command->state = CLU_ENQUEUED;
    command->ticket = ++lane->tickets;
    command->trace_lane = lane->number;
    lane->bare_run = command->events.count > 0 ? 0 : lane->bare_run + 1;
    clu_list_append(&lane->enqueued, &command->job.link);
    if (clu_list_empty(&lane->busy)) {
        clu_list_append(&engine->busy_lanes, &lane->busy);
        pthread_cond_broadcast(&engine->changed);
    }
}

static clutil_status submit(struct clu_engine *engine, struct clu_command *command)
{
    if (!command->lane)
        command->lane = choose_lane(command);
    struct clu_lane *const lane = command->lane;
    if (!lane)
        return clutil_last_status();
    command->bare = clu_can_go_bare(command);
    /* An idle queue is flushed at once. On a busy one that can wait for the next poll. */
    const bool was_idle = lane->load++ == 0;
    lane->last_id = command->id;

    struct wait_list list;
    list.count = 0;
    clutil_status status = seal_lanes(engine, command);
    if (status == CLUTIL_OK) {
        gather_waits(&list, engine, command);
        status = secure_waits(engine, &list);
    }
    engine->enqueuing++;
    clu_unlock(engine);

    pthread_mutex_lock(&lane->lock);
    if (lane->timed)
        command->started = clu_now();
    const struct clu_waits waits = {(cl_uint)list.count, list.count ? list.events : NULL};
    if (status == CLUTIL_OK)
        status = command->type->enqueue(command, lane->queue, waits);
    const bool enqueued = status == CLUTIL_OK || command->events.count > 0;
    const bool flushed = enqueued && was_idle && clFlush(lane->queue) == CL_SUCCESS;
    for (size_t i = 0; i < list.count; i++)
        clReleaseEvent(list.events[i]);

    clu_lock(engine);
    engine->enqueuing--;
    if (enqueued)
        line_up(engine, command);
    else
        lane->load--;
    if (flushed)
        lane->flushed = lane->tickets;
    if (!flushed || engine->held_count > 0)
        clu_wake_submitter(engine);
    pthread_mutex_unlock(&lane->lock);
    return status;
}

/* A launch can wait only for those that are in the driver, so guarded ones go in one at a time. */
clutil_status clu_lane_submit(struct clu_engine *engine, struct clu_command *command)
{
    struct clu_port *const port = command->port;
    if (!command->guard.kernel)
        return submit(engine, command);
    if (pthread_mutex_trylock(&port->guard_lock) != 0) {
        clu_unlock(engine);
        pthread_mutex_lock(&port->guard_lock);
        clu_lock(engine);
    }
    clu_grid_remember(&port->grids, &command->guard, engine->next_id);
    const clutil_status status = submit(engine, command);
    pthread_mutex_unlock(&port->guard_lock);
    return status;
}

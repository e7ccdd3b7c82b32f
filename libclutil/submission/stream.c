#include "submission/stream.h"

#include "base/callback.h"
#include "base/error.h"
#include "base/numbers.h"
#include "submission/eventless.h"
#include "submission/progress.h"

#include <stdlib.h>

enum { MAX_STREAMS = CLUTIL_MAX_QUEUES + CLU_MAX_AUTO_STREAMS + 1 };

/* The last command that must come first on each other stream. */
struct wait_list {
    size_t count;
    struct {
        struct clu_stream *stream;
        uint64_t ticket;
    } sources[MAX_STREAMS];
    cl_event events[MAX_STREAMS];
};

struct clu_stream *clu_stream_create(const struct clu_device_state *device, unsigned number,
                                     bool timed)
{
    struct clu_stream *const stream = malloc(sizeof *stream);
    if (!stream) {
        clu_fail_memory();
        return NULL;
    }
    *stream = (struct clu_stream){.number = number, .timed = timed || device->timed};
    stream->queue = clu_cl_queue_create(device->hardware, stream->timed);
    if (!stream->queue) {
        free(stream);
        return NULL;
    }
    pthread_mutex_init(&stream->lock, NULL);
    clu_list_init(&stream->enqueued);
    clu_list_init(&stream->busy);
    return stream;
}

void clu_stream_destroy(struct clu_stream *stream)
{
    if (!stream)
        return;
    clReleaseCommandQueue(stream->queue);
    pthread_mutex_destroy(&stream->lock);
    free(stream);
}

void clu_device_state_init(struct clu_device_state *device, const struct clu_hardware *hardware,
                           bool timed)
{
    *device = (struct clu_device_state){.hardware = hardware, .timed = timed};
    pthread_mutex_init(&device->guard_lock, NULL);
    clu_stager_init(&device->stager, hardware);
}

void clu_device_state_destroy(struct clu_device_state *device)
{
    pthread_mutex_destroy(&device->guard_lock);
    clu_stager_destroy(&device->stager);
    for (size_t i = 0; i < device->auto_stream_count; i++)
        clu_stream_destroy(device->auto_streams[i]);
}

/* More streams than a device has compute units add nothing for kernels. But a migration that waited
 * in line behind them would keep another device idle, and a task with priority should not wait. */
static size_t useful_streams(const struct clu_command *command)
{
    const size_t units = command->device->hardware->facts.compute_units;
    return command->implied || command->priority > 0 ? CLU_MAX_AUTO_STREAMS
                                                     : clu_clamp(units, 2, CLU_MAX_AUTO_STREAMS);
}

/* A chain stays on its stream, where order is free. Anything else gets a stream to itself if it
 * can: drivers run different in-order queues at once, where they serialise an out-of-order one. */
static struct clu_stream *choose_stream(const struct clu_command *command)
{
    for (size_t i = 0; i < command->edge_count; i++) {
        const struct clu_command *const before = command->edges[i].before;
        if (before && before->stream->last_id == before->id && clu_stream_is_auto(before->stream))
            return before->stream;
    }

    struct clu_device_state *const device = command->device;
    const size_t useful = useful_streams(command),
                 open = clu_min(useful, device->auto_stream_count);
    struct clu_stream *best = NULL;
    for (size_t i = 0; i < open && !(best && best->load == 0); i++) {
        struct clu_stream *const stream = device->auto_streams[i];
        if (!best || stream->load < best->load ||
            (stream->load == best->load && stream->last_id < best->last_id))
            best = stream;
    }
    if (best && (best->load == 0 || open == useful))
        return best;

    struct clu_stream *const added = clu_stream_create(
        device, CLU_TRACK_FIRST_AUTO + (unsigned)device->auto_stream_count, false);
    if (added)
        device->auto_streams[device->auto_stream_count++] = added;
    return added ? added : best;
}

cl_int clu_stream_seal(struct clu_engine *engine, struct clu_stream *stream)
{
    if (!clu_eventless_tail(stream))
        return CL_SUCCESS;
    clu_unlock(engine);
    pthread_mutex_lock(&stream->lock);
    cl_event event = NULL;
    const cl_int code = clEnqueueMarkerWithWaitList(stream->queue, 0, NULL, &event);
    clu_lock(engine);
    struct clu_command *const tail = clu_eventless_tail(stream);
    if (code == CL_SUCCESS && tail) {
        tail->events = (struct clu_events){1, {event}};
        tail->ticket = ++stream->tickets;
        stream->eventless_run = 0;
    } else if (code == CL_SUCCESS) {
        clReleaseEvent(event);
    }
    pthread_mutex_unlock(&stream->lock);
    return code;
}

/* The command that it must wait for in the driver, or NULL. */
static const struct clu_command *on_other_stream(const struct clu_edge *edge)
{
    const struct clu_command *const before = edge->before;
    return before && before->state == CLU_ENQUEUED && before->stream != edge->after->stream ? before
                                                                                            : NULL;
}

/* An eventless command that this one waits for needs an event after it, and one that it would
 * merely follow needs an event before this one delays it. */
static clutil_status seal_streams(struct clu_engine *engine, const struct clu_command *command)
{
    cl_int code = CL_SUCCESS;
    for (size_t i = 0; i < command->edge_count && code == CL_SUCCESS; i++) {
        const struct clu_command *const before = on_other_stream(&command->edges[i]);
        if (before && before->events.count == 0)
            code = clu_stream_seal(engine, before->stream);
    }
    const struct clu_command *const tail = clu_eventless_tail(command->stream);
    if (code == CL_SUCCESS && tail && !clu_stands_for(command, tail))
        code = clu_stream_seal(engine, command->stream);
    return clu_check_cl(code, "clEnqueueMarkerWithWaitList");
}

static void add_wait(struct wait_list *list, const struct clu_command *before)
{
    while (before->events.count == 0)
        before = clu_command_in_line(before->job.link.next);
    size_t at = 0;
    while (at < list->count && list->sources[at].stream != before->stream)
        at++;
    if (at < list->count && list->sources[at].ticket > before->ticket)
        return;
    list->count += at == list->count;
    list->sources[at].stream = before->stream;
    list->sources[at].ticket = before->ticket;
    list->events[at] = clu_last_event(&before->events);
}

static void add_grid_waits(struct wait_list *list, const struct clu_engine *engine,
                           const struct clu_command *command)
{
    CLU_EACH (busy, &engine->busy_streams) {
        const struct clu_stream *const stream = CLU_OWNER(busy, struct clu_stream, busy);
        for (struct clu_link *at = stream->enqueued.previous; at != &stream->enqueued;
             at = at->previous) {
            const struct clu_command *const other = clu_command_in_line(at);
            if (other->device != command->device || stream == command->stream)
                break;
            if (clu_grids_clash(&clu_traits_of(other)->guard, &clu_traits_of(command)->guard)) {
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
        if (on_other_stream(&command->edges[i]))
            add_wait(list, command->edges[i].before);
    if (clu_traits_of(command)->guard.kernel &&
        clu_oldest_id(engine) < command->device->grids.calm_from)
        add_grid_waits(list, engine, command);
}

cl_int clu_stream_flush(struct clu_engine *engine, struct clu_stream *stream)
{
    const uint64_t ticket = stream->tickets;
    clu_unlock(engine);
    const cl_int code = clFlush(stream->queue);
    clu_lock(engine);
    if (code == CL_SUCCESS && ticket > stream->flushed)
        stream->flushed = ticket;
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
        if (list->sources[i].ticket > list->sources[i].stream->flushed)
            code = clu_stream_flush(engine, list->sources[i].stream);
    return clu_check_cl(code, "clFlush");
}

static void line_up(struct clu_engine *engine, struct clu_command *command)
{
    struct clu_stream *const stream = command->stream;
    command->state = CLU_ENQUEUED;
    command->ticket = ++stream->tickets;
    command->track = stream->number;
    stream->eventless_run = command->events.count > 0 ? 0 : stream->eventless_run + 1;
    clu_list_append(&stream->enqueued, &command->job.link);
    if (clu_list_empty(&stream->busy)) {
        clu_list_append(&engine->busy_streams, &stream->busy);
        pthread_cond_broadcast(&engine->changed);
    }
}

struct submission {
    struct clu_engine *engine;
    struct clu_command *command;
    const struct wait_list *list;
    bool was_idle, succeeded;
};

/* Exchanges the stream's lock for the engine's, even if a foreign function has thrown. */
static void end_submission(const struct submission *submission)
{
    struct clu_engine *const engine = submission->engine;
    struct clu_command *const command = submission->command;
    struct clu_stream *const stream = command->stream;
    const bool enqueued = submission->succeeded || command->events.count > 0;
    const bool flushed = enqueued && submission->was_idle && clFlush(stream->queue) == CL_SUCCESS;
    for (size_t i = 0; i < submission->list->count; i++)
        clReleaseEvent(submission->list->events[i]);

    clu_lock(engine);
    engine->enqueuing--;
    if (enqueued)
        line_up(engine, command);
    else
        stream->load--;
    if (flushed)
        stream->flushed = stream->tickets;
    if (!flushed || engine->held_count > 0)
        clu_wake_submitter(engine);
    pthread_mutex_unlock(&stream->lock);
}

static clutil_status submit(struct clu_engine *engine, struct clu_command *command)
{
    if (!command->stream)
        command->stream = choose_stream(command);
    struct clu_stream *const stream = command->stream;
    if (!stream)
        return clutil_last_status();
    command->eventless = clu_can_go_eventless(command);
    /* An idle queue is flushed at once. On a busy one that can wait for the next poll. */
    const bool was_idle = stream->load++ == 0;
    stream->last_id = command->id;

    struct wait_list list;
    list.count = 0;
    clutil_status status = seal_streams(engine, command);
    if (status == CLUTIL_OK) {
        gather_waits(&list, engine, command);
        status = secure_waits(engine, &list);
    }
    engine->enqueuing++;
    clu_unlock(engine);

    pthread_mutex_lock(&stream->lock);
    CLU_CLEANUP(end_submission)
    struct submission submission = {engine, command, &list, was_idle, false};
    if (stream->timed)
        command->started = clu_now();
    const struct clu_waits waits = {(cl_uint)list.count, list.count ? list.events : NULL};
    if (status == CLUTIL_OK)
        status = command->type->enqueue(command, stream->queue, waits);
    submission.succeeded = status == CLUTIL_OK;
    return status;
}

/* A launch can wait only for those that are in the driver, so guarded ones go in one at a time. */
clutil_status clu_stream_submit(struct clu_engine *engine, struct clu_command *command)
{
    struct clu_device_state *const device = command->device;
    if (!clu_traits_of(command)->guard.kernel)
        return submit(engine, command);
    if (pthread_mutex_trylock(&device->guard_lock) != 0) {
        clu_unlock(engine);
        pthread_mutex_lock(&device->guard_lock);
        clu_lock(engine);
    }
    clu_grid_remember(&device->grids, &clu_traits_of(command)->guard, engine->next_id);
    const clutil_status status = submit(engine, command);
    pthread_mutex_unlock(&device->guard_lock);
    return status;
}

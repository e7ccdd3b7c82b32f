#include "submission/progress.h"

#include "base/error.h"
#include "submission/lifecycle.h"
#include "submission/stream.h"

enum {
    MAX_IN_FLIGHT = 1024,
    RESUME_IN_FLIGHT = MAX_IN_FLIGHT * 3 / 4,
    POLL_BATCH = 64,
};

#define FLUSH_DELAY CLU_MILLISECOND
#define LONGEST_FLUSH_DELAY (10 * CLU_MILLISECOND)
#define LONGEST_POLL_INTERVAL (5 * CLU_MILLISECOND)
/* A wait lets signal handlers run and cancellation act this often. */
#define WAIT_SLICE (5 * CLU_MILLISECOND)
/* A held command starts only after a poll, and its device may be idle until then. */
#define POLL_INTERVAL_WHILE_HOLDING (700 * CLU_MICROSECOND)

/* NVIDIA gives 0 for a marker or barrier that had nothing to wait for. */
static bool stamp(cl_event event, cl_profiling_info which, cl_ulong *time)
{
    return clGetEventProfilingInfo(event, which, sizeof *time, time, NULL) == CL_SUCCESS &&
           *time != 0;
}

/* The device has its own clock, which is tied to ours at the moment of the enqueue. */
static void read_times(struct clu_command *command)
{
    const cl_profiling_info begins =
        command->type->opens_with_barrier ? CL_PROFILING_COMMAND_END : CL_PROFILING_COMMAND_START;
    cl_ulong queued = 0, start = 0, end = 0;
    const bool known = stamp(command->events.list[0], CL_PROFILING_COMMAND_QUEUED, &queued) &&
                       stamp(command->events.list[0], begins, &start) &&
                       stamp(clu_last_event(&command->events), CL_PROFILING_COMMAND_END, &end);
    if (known && start > queued)
        command->started += (clu_time)(start - queued);
    command->ended = command->started + (known && end > start ? (clu_time)(end - start) : 0);
}

/* A failure that a poll finds belongs to the command, and not to the thread that polled. */
static void fail_quietly(struct clu_command *command, cl_int code)
{
    const struct clu_error_state own = clu_error_set_aside();
    clutil_fail_cl(code, "the driver ended it");
    clu_command_fail(command);
    clu_error_restore(own);
}

/* The stream's oldest commands, up to a ticket. */
static size_t take_batch(struct clu_command **batch, struct clu_stream *stream,
                         uint64_t last_ticket)
{
    size_t count = 0;
    CLU_EACH (at, &stream->enqueued) {
        if (count == POLL_BATCH || clu_command_in_line(at)->ticket > last_ticket)
            break;
        batch[count++] = clu_command_in_line(at);
    }
    return count;
}

/* Without the lock. An eventless command ends as the next one with an event does. Returns how many
 * have ended. */
static size_t query_batch(struct clu_command **batch, size_t count, cl_int *statuses)
{
    size_t ended = 0;
    for (size_t i = 0; i < count; i++) {
        if (batch[i]->events.count == 0)
            continue;
        const cl_int status = clu_events_status(&batch[i]->events);
        if (status > CL_COMPLETE)
            break;
        if (batch[i]->stream->timed)
            read_times(batch[i]);
        while (ended <= i)
            statuses[ended++] = status;
    }
    return ended;
}

/* Commands on a queue that is `broken` would never be seen to end, so they end with that code.
 * Returns whether there may be more to finish. */
static bool poll_batch(struct clu_engine *engine, struct clu_stream *stream, uint64_t last_ticket,
                       cl_int broken)
{
    struct clu_command *batch[POLL_BATCH];
    cl_int statuses[POLL_BATCH];
    const size_t count = take_batch(batch, stream, last_ticket);
    size_t asked = count;
    while (asked > 0 && batch[asked - 1]->events.count == 0)
        asked--;
    clu_unlock(engine);
    size_t ended = query_batch(batch, asked, statuses);
    clu_lock(engine);
    while (broken != CL_SUCCESS && ended < count)
        statuses[ended++] = broken;

    for (size_t i = 0; i < ended; i++) {
        if (statuses[i] != CL_COMPLETE)
            fail_quietly(batch[i], statuses[i]);
        clu_list_remove(&batch[i]->job.link);
        stream->load--;
        clu_finish(engine, batch[i]);
    }
    return ended > 0 && ended >= asked;
}

static void poll_stream(struct clu_engine *engine, struct clu_stream *stream)
{
    cl_int code = clu_stream_seal(engine, stream);
    const uint64_t last_ticket = stream->tickets;
    if (code == CL_SUCCESS && last_ticket > stream->flushed)
        code = clu_stream_flush(engine, stream);
    if (code != CL_SUCCESS) {
        clu_unlock(engine);
        clFinish(stream->queue);
        clu_lock(engine);
    }
    while (poll_batch(engine, stream, last_ticket, code))
        continue;
}

static void release_retired(struct clu_engine *engine)
{
    if (clu_list_empty(&engine->retired))
        return;
    CLU_CRITICAL_SECTION;
    struct clu_link retired;
    clu_list_init(&retired);
    clu_list_splice(&retired, &engine->retired);
    clu_unlock(engine);
    for (struct clu_link *link = NULL; (link = clu_list_pop(&retired));) {
        clu_events_release(&clu_command_in_line(link)->events);
        clu_command_release(clu_command_in_line(link));
    }
    clu_lock(engine);
}

static void poll_commands(struct clu_engine *engine)
{
    for (struct clu_link *at = engine->polled.next; at != &engine->polled;) {
        struct clu_command *const command = clu_command_in_line(at);
        clu_unlock(engine);
        const cl_int status = command->type->poll(command);
        clu_lock(engine);
        at = at->next;
        if (status > CL_COMPLETE)
            continue;
        clu_list_remove(&command->job.link);
        const struct clu_error_state own = clu_error_set_aside();
        if (clu_check_cl(status, "waiting for it") != CLUTIL_OK)
            clu_command_fail(command);
        clu_error_restore(own);
        clu_finish(engine, command);
    }
}

static bool needs_polls(const struct clu_engine *engine)
{
    return !clu_list_empty(&engine->busy_streams) || !clu_list_empty(&engine->polled);
}

/* One thread polls at a time, and only it takes commands and streams off their lists. */
void clu_poll(struct clu_engine *engine)
{
    /* A foreign function holds its stream's lock, which a poll may need. */
    if (engine->polling || clu_inside_command())
        return;
    CLU_CRITICAL_SECTION;
    engine->polling = true;
    engine->tended_at = clu_now();
    clu_start_yielding(engine);
    poll_commands(engine);
    for (struct clu_link *at = engine->busy_streams.next; at != &engine->busy_streams;) {
        struct clu_stream *const stream = CLU_OWNER(at, struct clu_stream, busy);
        poll_stream(engine, stream);
        at = at->next;
        if (clu_list_empty(&stream->enqueued))
            clu_list_remove(&stream->busy);
    }
    release_retired(engine);
    engine->polling = false;
}

static bool has_unflushed(const struct clu_engine *engine)
{
    CLU_EACH (at, &engine->busy_streams) {
        const struct clu_stream *const stream = CLU_OWNER(at, struct clu_stream, busy);
        if (stream->tickets > stream->flushed)
            return true;
    }
    return false;
}

void clu_wake_submitter(struct clu_engine *engine)
{
    if (engine->submitter_parked && engine->waiters == 0) {
        engine->submitter_parked = false;
        pthread_cond_signal(&engine->submitter_needed);
    }
}

void clu_hurry(struct clu_engine *engine)
{
    engine->hurried_at = clu_now();
    if (needs_polls(engine))
        clu_wake_submitter(engine);
}

void clu_resume(struct clu_engine *engine)
{
    if (!engine->paused ||
        (engine->paused_by != clu_thread_number() && clu_now() < engine->paused_until))
        return;
    engine->paused = false;
    pthread_cond_signal(&engine->submitter_needed);
    pthread_cond_broadcast(&engine->changed);
}

struct wait {
    clu_condition holds;
    const void *argument;
    clu_time poll_interval;
    bool cancellable;
    bool drains; /* it is exit's own, and goes on during a pause */
};

static bool is_over(struct clu_engine *engine, const struct wait *wait)
{
    if (!wait->drains)
        clu_resume(engine);
    return (wait->drains || !engine->paused) && wait->holds(engine, wait->argument);
}

static clu_time nap_of(const struct clu_engine *engine, clu_time poll_interval)
{
    /* With nothing in the driver, whoever makes progress says so. */
    if (!needs_polls(engine))
        return LONGEST_POLL_INTERVAL;
    const clu_time most =
        engine->held_count > 0 ? POLL_INTERVAL_WHILE_HOLDING : LONGEST_POLL_INTERVAL;
    const clu_time least = poll_interval < most ? poll_interval : most;
    const clu_time backoff = clu_backoff(clu_now() - engine->hurried_at);
    return backoff > least ? backoff : least;
}

/* A thread that leaves a wait by a handler's exit or by cancellation must leave nothing behind: not
 * the lock, nor its place on the condition, which would block every broadcast. So from its first
 * sleep, handlers wait for the slice's end. A wait that only spins pays nothing for that. */
static void poll_for_slice(struct clu_engine *engine, const struct wait *wait)
{
    const clu_time end = clu_now() + WAIT_SLICE;
    sigset_t mask;
    bool deferring = false;
    engine->waiters++;
    for (clu_poll(engine); !is_over(engine, wait) && clu_now() < end; clu_poll(engine)) {
        const clu_time nap = nap_of(engine, wait->poll_interval);
        if (nap > 0 && !deferring) {
            mask = clu_defer_handlers();
            deferring = true;
        }
        clu_nap(&engine->changed, &engine->lock, nap);
    }
    engine->waiters--;
    if (engine->held_count > 0 || has_unflushed(engine))
        clu_wake_submitter(engine);
    if (deferring) {
        clu_unlock(engine);
        pthread_sigmask(SIG_SETMASK, &mask, NULL);
        clu_lock(engine);
    }
}

static void poll_until(struct clu_engine *engine, const struct wait *wait)
{
    for (bool first = true; first || !is_over(engine, wait); first = false) {
        if (wait->cancellable) {
            clu_unlock(engine);
            pthread_testcancel();
            clu_lock(engine);
        }
        if (is_over(engine, wait))
            return;
        if (first)
            engine->hurried_at = clu_now();
        poll_for_slice(engine, wait);
    }
}

void clu_wait(struct clu_engine *engine, clu_condition holds, const void *argument,
              clu_time poll_interval)
{
    poll_until(engine, &(struct wait){holds, argument, .poll_interval = poll_interval});
}

void clu_wait_cancellably(struct clu_engine *engine, clu_condition holds, const void *argument,
                          clu_time poll_interval)
{
    poll_until(engine, &(struct wait){holds, argument, poll_interval, .cancellable = true});
}

static bool has_retired(const struct clu_engine *engine, const void *command)
{
    (void)engine;
    return ((const struct clu_command *)command)->state == CLU_RETIRED;
}

void clu_wait_for(struct clu_engine *engine, const struct clu_command *command)
{
    clu_wait_cancellably(engine, has_retired, command, 0);
}

static bool has_reached(const struct clu_engine *engine, const void *id)
{
    return clu_oldest_id(engine) >= *(const uint64_t *)id;
}

void clu_wait_for_all(struct clu_engine *engine)
{
    const uint64_t horizon = engine->next_id;
    clu_wait_cancellably(engine, has_reached, &horizon, 0);
}

static bool has_caught_up(const struct clu_engine *engine, const void *unused)
{
    (void)unused;
    return engine->in_flight_count <= RESUME_IN_FLIGHT;
}

void clu_throttle(struct clu_engine *engine)
{
    clu_resume(engine);
    if (engine->paused || engine->in_flight_count >= MAX_IN_FLIGHT)
        clu_wait(engine, has_caught_up, NULL, 100 * CLU_MICROSECOND);
    release_retired(engine);
}

void clu_pause(struct clu_engine *engine, clu_time until)
{
    engine->paused = true;
    engine->paused_by = clu_thread_number();
    engine->paused_until = until;
}

static bool is_still(const struct clu_engine *engine, const void *deadline)
{
    const size_t own = clu_is_worker(engine); /* a host call that exits never ends */
    return (engine->running_count <= own && engine->workers.unfinished <= own &&
            !engine->polling) ||
           clu_now() > *(const clu_time *)deadline;
}

void clu_drain(struct clu_engine *engine, clu_time deadline)
{
    poll_until(engine, &(struct wait){is_still, &deadline, .drains = true});
}

/* How long the submitter may rest before it looks at the streams, or -1 if nothing needs that. */
static clu_time submitter_nap(const struct clu_engine *engine)
{
    if (engine->waiters > 0 || engine->paused)
        return -1;
    if (!clu_list_empty(&engine->yielding))
        return FLUSH_DELAY;
    if (!needs_polls(engine))
        return -1;
    if (engine->held_count > 0)
        return clu_backoff(clu_now() - engine->hurried_at);
    return has_unflushed(engine) ? FLUSH_DELAY : -1;
}

/* Driver calls from two threads fight for its lock, which costs NVIDIA's launches a third of their
 * rate. So flushes and yielding launches wait for a gap, but commands that are held up do not. */
static bool should_give_way(const struct clu_engine *engine)
{
    return engine->enqueuing > 0 && engine->held_count == clu_list_length(&engine->yielding) &&
           clu_now() - engine->tended_at < LONGEST_FLUSH_DELAY;
}

/* Asking after events would slow a thread that is issuing, so that waits until one is needed. */
static void tend_streams(struct clu_engine *engine)
{
    if (should_give_way(engine))
        return;
    engine->tended_at = clu_now();
    if (engine->held_count > 0) {
        clu_poll(engine);
    } else if (!engine->polling) {
        engine->polling = true;
        bool flushed = true;
        CLU_EACH (at, &engine->busy_streams) {
            struct clu_stream *const stream = CLU_OWNER(at, struct clu_stream, busy);
            if (stream->tickets > stream->flushed && clu_stream_flush(engine, stream) != CL_SUCCESS)
                flushed = false;
        }
        engine->polling = false;
        if (!flushed)
            clu_poll(engine);
    }
}

void *clu_submitter_main(void *argument)
{
    struct clu_engine *const engine = argument;
    clu_lock(engine);
    while (!engine->stopping) {
        struct clu_link *const ready = engine->paused ? NULL : clu_list_pop(&engine->ready);
        if (ready) {
            clu_start(engine, clu_command_in_line(ready));
            engine->hurried_at = clu_now();
            if (clu_list_empty(&engine->ready))
                pthread_cond_broadcast(&engine->changed); /* a waiter should flush them now */
            continue;
        }
        const clu_time nap = submitter_nap(engine);
        engine->submitter_parked = nap < 0;
        if (nap < 0)
            pthread_cond_wait(&engine->submitter_needed, &engine->lock);
        else
            clu_nap(&engine->submitter_needed, &engine->lock, nap);
        engine->submitter_parked = false;
        if (nap >= 0 && !engine->paused && clu_list_empty(&engine->ready))
            tend_streams(engine);
    }
    clu_unlock(engine);
    return NULL;
}

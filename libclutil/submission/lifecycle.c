#include "submission/lifecycle.h"

#include "base/callback.h"
#include "base/critical.h"
#include "base/error.h"
#include "base/numbers.h"
#include "submission/eventless.h"
#include "submission/failure.h"
#include "submission/hazards.h"
#include "submission/progress.h"
#include "submission/stream.h"

#include <stdlib.h>

/* A smaller get ends sooner than a poll would start it. */
#define SMALLEST_STALLING_GET (8 * CLU_MIB)

/* On NVIDIA, a get that waits in the driver for a kernel also holds up the kernels after that one.
 * A get without a stream joins the kernel's, where it would come before them anyway. */
static bool would_stall(const struct clu_command *before, const struct clu_command *after)
{
    return after->bytes >= SMALLEST_STALLING_GET &&
           after->device->hardware->quirks.stalls_for_gets &&
           after->type->activity == CLU_ACTIVITY_DOWNLOAD &&
           before->type->activity == CLU_ACTIVITY_COMPUTE && after->stream &&
           after->stream != before->stream;
}

/* Whether the driver can keep `after` behind `before`. */
static bool can_follow(const struct clu_command *before, const struct clu_command *after)
{
    const bool in_driver = before->ticket != 0;
    return in_driver && !before->cause && !before->carries_taint &&
           after->route == CLU_ROUTE_DRIVER && after->device == before->device && !after->wary &&
           !would_stall(before, after);
}

static clutil_status commit_after_found(struct clu_engine *engine, struct clu_command *command)
{
    const size_t count = engine->found_count;
    command->edges =
        count <= CLU_INLINE_EDGES ? command->inline_edges : malloc(count * sizeof *command->edges);
    if (!command->edges)
        return clu_fail_memory();

    command->edge_count = command->unretired = count;
    command->blockers = 1;
    for (size_t i = 0; i < count; i++) {
        struct clu_command *const before = engine->found[i];
        struct clu_edge *const edge = &command->edges[i];
        *edge = (struct clu_edge){before, command, NULL, !can_follow(before, command)};
        *(before->dependents ? &before->last_dependent->next : &before->dependents) = edge;
        before->last_dependent = edge;
        command->blockers += edge->blocks;
    }
    for (size_t i = 0; i < command->use_count; i++) {
        command->uses[i].command = command;
        clu_track(&command->uses[i]);
    }
    command->id = engine->next_id++;
    command->state = CLU_HELD;
    clu_list_append(&engine->in_flight, &command->in_flight);
    engine->in_flight_count++;
    engine->held_count++;
    return CLUTIL_OK;
}

clutil_status clu_commit(struct clu_engine *engine, struct clu_command *command)
{
    clu_search_begin(engine);
    for (size_t i = 0; i < command->use_count; i++)
        if (!clu_search_conflicts(engine, &command->uses[i]))
            return clu_fail_memory();
    return commit_after_found(engine, command);
}

struct clu_command *clu_mark_found(struct clu_engine *engine)
{
    struct clu_command *const marker = clu_marker_create();
    if (!marker || commit_after_found(engine, marker) != CLUTIL_OK) {
        clu_command_release(marker);
        return NULL;
    }
    clu_let_go(engine, clu_command_retain(marker), false);
    return marker;
}

static void release_resources(struct clu_engine *engine, struct clu_command *command)
{
    for (size_t i = 0; i < command->use_count; i++)
        clu_untrack(&command->uses[i]);
    for (size_t i = 0; i < command->use_count; i++)
        clu_resource_release(command->uses[i].resource, engine);
    clu_resource_release(command->resource, engine);
}

void clu_discard(struct clu_engine *engine, struct clu_command *command)
{
    release_resources(engine, command);
    clu_command_release(command);
}

/* ---- Starting ---- */

static void run_on_worker(struct clu_job *job, struct clu_engine *engine, unsigned worker)
{
    struct clu_command *const command = CLU_OWNER(job, struct clu_command, job);
    command->track = worker;
    command->started = clu_now();
    const clutil_status status = command->type->run(command);
    command->ended = clu_now();
    clu_lock(engine);
    if (status != CLUTIL_OK)
        clu_command_fail(command);
    clu_finish(engine, command);
    clu_unlock(engine);
}

/* Whether a taint is real depends on the commands before this one: they may overwrite it. */
static void hold_until_dependencies_retire(struct clu_command *command)
{
    command->wary = true;
    command->blockers = command->unretired;
    for (size_t i = 0; i < command->edge_count; i++)
        command->edges[i].blocks = command->edges[i].before != NULL;
}

static bool hand_to_stager(struct clu_engine *engine, struct clu_command *command)
{
    const struct clu_error_state own = clu_error_set_aside();
    const bool staged = clu_stage(engine, command) == CLUTIL_OK;
    if (!staged)
        clu_command_fail(command);
    clu_error_restore(own);
    return staged;
}

/* Returns false if the command has ended already: skipped, failed, or only a marker. Does all but
 * enqueue, so it never drops the lock. */
static bool set_running(struct clu_engine *engine, struct clu_command *command)
{
    command->state = CLU_RUNNING;
    engine->held_count--;
    engine->running_count++;
    struct clu_cause *const taint = clu_tainted_input(engine, command);
    command->carries_taint = taint && command->implied;
    if (!command->cause && !command->carries_taint)
        command->cause = clu_cause_retain(taint);
    if (command->cause || command->route == CLU_ROUTE_NONE)
        return false;
    if (command->route == CLU_ROUTE_WORKER) {
        command->job.run = run_on_worker;
        clu_workers_post(engine, &command->job);
    }
    if (command->route == CLU_ROUTE_POLLED) {
        clu_list_append(&engine->polled, &command->job.link);
        clu_hurry(engine);
        pthread_cond_broadcast(&engine->changed);
    }
    return command->route != CLU_ROUTE_STAGED || hand_to_stager(engine, command);
}

static void set_finished(struct clu_engine *engine, struct clu_command *command,
                         struct clu_link *retiring)
{
    command->state = CLU_FINISHED;
    engine->running_count--;
    if (command->unretired == 0)
        clu_list_append(retiring, &command->job.link);
}

/* Returns whether the command is for the caller to start, rather than for the submitter. */
static bool unblock(struct clu_engine *engine, struct clu_edge *edge)
{
    struct clu_command *const command = edge->after;
    edge->blocks = false;
    if (--command->blockers > 0)
        return false;
    if (command->route != CLU_ROUTE_DRIVER && !engine->paused)
        return true;
    struct clu_link *before = command->priority > 0 ? engine->ready.next : &engine->ready;
    while (before != &engine->ready && clu_command_in_line(before)->priority >= command->priority)
        before = before->next;
    clu_list_append(before, &command->job.link);
    pthread_cond_signal(&engine->submitter_needed);
    return false;
}

static void after_submission(struct clu_engine *engine, struct clu_command *command,
                             clutil_status status, bool answer)
{
    if (status != CLUTIL_OK) {
        clu_command_fail(command);
        command->handled = command->handled || answer;
        command->refused = answer && command->events.count == 0 && !command->may_have_written;
        clu_cause_raise(command->cause);
    }
    if (command->state != CLU_ENQUEUED) {
        clu_finish(engine, command);
        return;
    }
    for (struct clu_edge *edge = command->dependents; edge; edge = edge->next)
        if (edge->blocks && can_follow(command, edge->after))
            unblock(engine, edge);
}

struct submitting {
    struct clu_engine *engine;
    struct clu_command *command; /* NULL once the submission has returned */
};

/* A foreign function's exception goes to its issuer, past the callers that would have unlocked. */
static void fail_if_thrown(const struct submitting *submitting)
{
    if (submitting->command) {
        after_submission(submitting->engine, submitting->command, CLUTIL_ERROR_USER, true);
        clu_unlock(submitting->engine);
    }
}

static clutil_status start(struct clu_engine *engine, struct clu_command *command, bool answer)
{
    CLU_CRITICAL_SECTION;
    if (command->unretired > 0 && clu_tainted_input(engine, command)) {
        hold_until_dependencies_retire(command);
        clu_hurry(engine);
        return CLUTIL_OK;
    }
    if (!set_running(engine, command)) {
        clu_finish(engine, command);
        return CLUTIL_OK;
    }
    if (command->route != CLU_ROUTE_DRIVER)
        return CLUTIL_OK;

    CLU_CLEANUP(fail_if_thrown) struct submitting submitting = {engine, command};
    const clutil_status status = clu_stream_submit(engine, command);
    submitting.command = NULL;
    after_submission(engine, command, status, answer);
    return status;
}

void clu_start(struct clu_engine *engine, struct clu_command *command)
{
    start(engine, command, false);
}

void clu_start_yielding(struct clu_engine *engine)
{
    if (clu_list_empty(&engine->yielding) || engine->paused)
        return;
    const struct clu_error_state own = clu_error_set_aside();
    for (struct clu_link *link = NULL; (link = clu_list_pop(&engine->yielding));)
        start(engine, clu_command_in_line(link), false);
    clu_error_restore(own);
}

clutil_status clu_let_go(struct clu_engine *engine, struct clu_command *command, bool answer)
{
    /* To hold a whole chain behind a launch that yields would cost more than yielding gains. */
    if (command->blockers > 1 && command->route == CLU_ROUTE_DRIVER)
        clu_start_yielding(engine);
    if (--command->blockers > 0) {
        clu_hurry(engine);
        return CLUTIL_OK;
    }
    if (!command->cause && clu_should_yield(command)) {
        clu_list_append(&engine->yielding, &command->job.link);
        clu_wake_submitter(engine);
        return CLUTIL_OK;
    }
    if (answer)
        return start(engine, command, true);
    const struct clu_error_state own = clu_error_set_aside();
    start(engine, command, false);
    clu_error_restore(own);
    return CLUTIL_OK;
}

/* ---- Retiring ---- */

static void record(struct clu_trace *trace, const struct clu_command *command)
{
    const struct clu_span span = {
        .label = command->label,
        .device = command->device ? command->device->hardware->index : CLU_TRACE_HOST,
        .track = command->track,
        .activity = command->type->activity,
        .start = command->started,
        .end = command->ended,
        .bytes = command->bytes,
        .failed = command->cause != NULL,
    };
    clu_trace_record(trace, &span);
}

static void measure(const struct clu_engine *engine, const struct clu_command *command)
{
    const struct clu_hardware *const hardware = command->device->hardware;
    const clu_time time = command->ended - command->started;
    if (clu_measures_link(command))
        clu_model_record(engine->model, hardware, clu_transfer_work(command),
                         (double)command->bytes, clu_seconds(time));
    for (const struct clu_command *group = command->group; group; group = group->group)
        if (group->device_times && command->type->activity == CLU_ACTIVITY_COMPUTE)
            group->device_times[hardware->index] += time;
}

static void count_retirement(struct clu_command *waiting, struct clu_link *retiring)
{
    if (--waiting->unretired == 0 && waiting->state == CLU_FINISHED)
        clu_list_append(retiring, &waiting->job.link);
}

/* A migration's failure reaches the commands that needed it, as taint. But what goes home is needed
 * by the program itself. */
static bool fails_its_group(const struct clu_command *command)
{
    for (size_t i = 0; command->cause && i < command->use_count; i++)
        if (command->uses[i].writes && command->uses[i].buffer_id == 0)
            return true;
    return !command->implied;
}

static void retire(struct clu_engine *engine, struct clu_command *command,
                   struct clu_link *retiring)
{
    command->state = CLU_RETIRED;
    if (command->id) {
        clu_list_remove(&command->in_flight);
        engine->in_flight_count--;
    }
    clu_settle_outcome(engine, command);
    if (engine->trace && command->ended)
        record(engine->trace, command);
    if (command->ended && command->device && !command->cause)
        measure(engine, command);
    release_resources(engine, command);

    for (struct clu_edge *edge = command->dependents; edge; edge = edge->next) {
        edge->before = NULL;
        count_retirement(edge->after, retiring);
        if (edge->blocks && unblock(engine, edge) && !set_running(engine, edge->after))
            set_finished(engine, edge->after, retiring);
    }
    struct clu_command *const group = command->group;
    if (group) {
        if (!group->cause && fails_its_group(command))
            group->cause = clu_cause_retain(command->cause);
        group->bytes_migrated += command->bytes_migrated;
        count_retirement(group, retiring);
    }
    clu_list_append(&engine->retired, &command->job.link);
}

/* One retirement leads to others. They wait in line, as a chain is too long for recursion. */
void clu_finish(struct clu_engine *engine, struct clu_command *command)
{
    struct clu_link retiring;
    clu_list_init(&retiring);
    set_finished(engine, command, &retiring);
    for (struct clu_link *link = NULL; (link = clu_list_pop(&retiring));)
        retire(engine, clu_command_in_line(link), &retiring);
    pthread_cond_broadcast(&engine->changed);
}

void clu_group_join(struct clu_command *group, struct clu_command *member)
{
    member->group = clu_command_retain(group);
    if (group)
        group->unretired++;
}

struct clu_command *clu_group_open(struct clu_caller *caller)
{
    struct clu_command *const group = clu_marker_create();
    if (group) {
        clu_group_join(caller->group, group);
        caller->group = group;
    }
    return group;
}

void clu_group_close(struct clu_engine *engine, struct clu_caller *caller)
{
    do {
        struct clu_command *const group = caller->group;
        caller->group = group->group;
        engine->running_count++;
        clu_finish(engine, group);
    } while (caller->group && caller->group->abandoned);
}

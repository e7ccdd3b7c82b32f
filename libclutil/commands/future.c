/* A future is a handle on a command, or on a group of them. */
#include "base/error.h"
#include "handles/context.h"
#include "submission/failure.h"
#include "submission/lifecycle.h"
#include "submission/progress.h"

#include <stdlib.h>

struct clutil_future {
    struct clu_owned owned;
    clutil_context *context;
    struct clu_command *command;
};

static struct clu_engine *lock_engine(const clutil_future *future)
{
    clu_lock(&future->context->engine);
    return &future->context->engine;
}

static bool is_open(const clutil_future *future)
{
    return future->command->state == CLU_NEW;
}

static bool is_done(const clutil_future *future)
{
    return future->command->state == CLU_RETIRED;
}

static clutil_status end(struct clu_engine *engine, const clutil_future *future)
{
    struct clu_caller *const caller = clu_caller(engine);
    if (!caller || caller->group != future->command)
        return clutil_fail(CLUTIL_ERROR_ARGUMENT,
                           "the future is not the last that this thread began and has not ended");
    clu_group_close(engine, caller);
    return CLUTIL_OK;
}

static void release(struct clu_owned *owned)
{
    clutil_future *const future = CLU_OWNER(owned, clutil_future, owned);
    clu_list_remove(&owned->link);
    future->command->futures--;
    clu_command_release(future->command);
    free(future);
}

static struct clu_command *last_command(struct clu_caller *caller)
{
    if (!caller->last)
        clutil_fail(CLUTIL_ERROR_ARGUMENT, "this thread has issued no command on the context");
    return caller->last;
}

static struct clu_command *open_group(struct clu_caller *caller)
{
    if (clu_refuse_inside_command("begin a future, a loop or a gemm") != CLUTIL_OK)
        return NULL;
    return clu_group_open(caller);
}

static clutil_future *create(clutil_context *context,
                             struct clu_command *(*choose)(struct clu_caller *))
{
    if (!context)
        return clu_refuse_handle("context", "future");
    clutil_future *const future = malloc(sizeof *future);
    if (!future) {
        clu_fail_memory();
        return clutil_null_handle("future");
    }
    clu_lock(&context->engine);
    struct clu_caller *const caller = clu_caller(&context->engine);
    struct clu_command *const command = caller ? choose(caller) : NULL;
    if (command) {
        command->futures++;
        *future = (clutil_future){.context = context, .command = clu_command_retain(command)};
        clu_own(context, &future->owned, release);
    }
    clu_unlock(&context->engine);
    if (command)
        return clu_handle_outcome(future, "future");
    free(future);
    return clutil_null_handle("future");
}

clutil_future *clutil_last_future(clutil_context *context)
{
    return create(context, last_command);
}

clutil_future *clutil_future_begin(clutil_context *context)
{
    return create(context, open_group);
}

clutil_status clutil_future_end(clutil_future *future)
{
    if (!future)
        return clutil_refuse_null("future");
    struct clu_engine *const engine = lock_engine(future);
    const clutil_status status = end(engine, future);
    if (status == CLUTIL_OK) {
        struct clu_caller *const caller = clu_caller(engine);
        clu_command_release(caller->last);
        caller->last = clu_command_retain(future->command);
    }
    clu_unlock(engine);
    return clu_outcome(status);
}

void clutil_future_release(clutil_future *future)
{
    if (!future)
        return;
    struct clu_engine *const engine = lock_engine(future);
    const struct clu_caller *const caller = is_open(future) ? clu_caller(engine) : NULL;
    future->command->abandoned = is_open(future);
    if (caller && caller->group == future->command)
        end(engine, future);
    release(&future->owned);
    clu_unlock(engine);
}

struct choice {
    clutil_future *const *futures;
    size_t count;
};

static size_t first_done(const struct choice *choice)
{
    size_t i = 0;
    while (i < choice->count && !(choice->futures[i] && is_done(choice->futures[i])))
        i++;
    return i;
}

static bool any_done(const struct clu_engine *engine, const void *argument)
{
    (void)engine;
    const struct choice *const choice = argument;
    return first_done(choice) < choice->count;
}

static clutil_status check_choice(const struct choice *choice, const clutil_context *context)
{
    for (size_t i = 0; i < choice->count; i++) {
        const clutil_future *const future = choice->futures[i];
        if (future && future->context != context)
            return clutil_fail(CLUTIL_ERROR_ARGUMENT, "the futures belong to different contexts");
        if (future && is_open(future))
            return clutil_fail(CLUTIL_ERROR_DEADLOCK,
                               "the future was begun, and clutil_future_end has not ended it");
    }
    return clu_refuse_inside_command("wait on a future");
}

clutil_status clutil_future_wait_any(clutil_future *const *futures, size_t count,
                                     double poll_interval, size_t *index)
{
    size_t first = 0;
    while (futures && first < count && !futures[first])
        first++;
    if (!futures || first == count || !index)
        return clutil_refuse_null(index ? "future" : "index");

    const struct choice choice = {futures, count};
    const double seconds = poll_interval > 1 ? 1 : poll_interval > 0 ? poll_interval : 0;
    struct clu_engine *const engine = lock_engine(futures[first]);
    const clutil_status status = check_choice(&choice, futures[first]->context);
    if (status == CLUTIL_OK) {
        clu_wait_cancellably(engine, any_done, &choice, (clu_time)(seconds * (double)CLU_SECOND));
        *index = first_done(&choice);
    }
    clu_unlock(engine);
    return clu_outcome(status);
}

clutil_status clutil_future_wait(clutil_future *future)
{
    size_t index = 0;
    clutil_status status = clutil_future_wait_any(&future, 1, 0, &index);
    if (!future || status != CLUTIL_OK)
        return status;
    struct clu_engine *const engine = lock_engine(future);
    clu_acknowledge(engine, future->command);
    status = clu_cause_raise(future->command->cause);
    clu_unlock(engine);
    return status;
}

bool clutil_future_done(clutil_future *future)
{
    if (!future)
        return true;
    struct clu_engine *const engine = lock_engine(future);
    clu_resume(engine);
    if (!is_done(future))
        clu_poll(engine);
    const bool done = is_done(future);
    clu_unlock(engine);
    return done;
}

void clutil_future_handle_failure(clutil_future *future)
{
    if (!future)
        return;
    struct clu_engine *const engine = lock_engine(future);
    future->command->handled = true;
    clu_unlock(engine);
}

size_t clutil_future_bytes_migrated(const clutil_future *future)
{
    if (!future)
        return 0;
    struct clu_engine *const engine = lock_engine(future);
    const size_t bytes = future->command->bytes_migrated;
    clu_unlock(engine);
    return bytes;
}

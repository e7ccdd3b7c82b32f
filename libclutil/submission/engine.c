/* The engine's life, and its records of the threads that call it. */
#include "submission/engine.h"

#include "base/error.h"
#include "submission/failure.h"
#include "submission/progress.h"

#include <stdlib.h>

static atomic_uint_fast64_t numbers_given;

static _Thread_local struct {
    uint64_t number;
    uint64_t engine_number; /* whose record `caller` is */
    struct clu_caller *caller;
    bool inside_command;
} this_thread;

static uint64_t new_number(void)
{
    return atomic_fetch_add(&numbers_given, 1) + 1;
}

uint64_t clu_thread_number(void)
{
    if (this_thread.number == 0)
        this_thread.number = new_number();
    return this_thread.number;
}

static void destroy(struct clu_engine *engine)
{
    free(engine->found);
    pthread_cond_destroy(&engine->workers.posted);
    pthread_cond_destroy(&engine->submitter_needed);
    pthread_cond_destroy(&engine->changed);
    pthread_mutex_destroy(&engine->lock);
}

clutil_status clu_engine_start(struct clu_engine *engine, clutil_model *model,
                               struct clu_trace *trace)
{
    *engine =
        (struct clu_engine){.number = new_number(), .model = model, .trace = trace, .next_id = 1};
    pthread_mutex_init(&engine->lock, NULL);
    clu_condition_init(&engine->changed);
    clu_condition_init(&engine->submitter_needed);
    clu_condition_init(&engine->workers.posted);
    clu_list_init(&engine->in_flight);
    clu_list_init(&engine->ready);
    clu_list_init(&engine->yielding);
    clu_list_init(&engine->retired);
    clu_list_init(&engine->polled);
    clu_list_init(&engine->busy_streams);
    clu_list_init(&engine->failed);
    clu_list_init(&engine->failed_writes.unacknowledged);
    clu_list_init(&engine->failed_writes.expiring);
    clu_list_init(&engine->callers);

    clutil_status status = clu_workers_start(engine);
    if (status == CLUTIL_OK) {
        status = clu_thread_start(&engine->submitter, "clutil-submit", clu_submitter_main, engine);
        if (status != CLUTIL_OK)
            clu_workers_stop(engine);
    }
    if (status != CLUTIL_OK)
        destroy(engine);
    return status;
}

static void forget(struct clu_engine *engine, struct clu_caller *caller)
{
    clu_give_up_telling(engine, caller);
    clu_command_release(caller->last);
    while (caller->group) {
        struct clu_command *const open = caller->group;
        caller->group = open->group;
        clu_command_release(open);
    }
}

void clu_engine_stop(struct clu_engine *engine)
{
    clu_workers_stop(engine);

    clu_lock(engine);
    engine->stopping = true;
    pthread_cond_signal(&engine->submitter_needed);
    clu_unlock(engine);
    pthread_join(engine->submitter, NULL);

    clu_lock(engine);
    clu_poll(engine);
    for (struct clu_link *link = NULL; (link = clu_list_pop(&engine->callers));) {
        struct clu_caller *const caller = CLU_OWNER(link, struct clu_caller, link);
        forget(engine, caller);
        free(caller);
    }
    clu_failures_clear(engine);
    clu_unlock(engine);
    destroy(engine);
}

static struct clu_caller *find_caller(struct clu_engine *engine)
{
    const pthread_t self = pthread_self();
    const uint64_t number = clu_thread_number();

    CLU_EACH (at, &engine->callers) {
        struct clu_caller *const caller = CLU_OWNER(at, struct clu_caller, link);
        if (!pthread_equal(caller->thread, self))
            continue;
        /* New threads get the ids of dead ones, which keeps the list short. */
        if (caller->thread_number != number) {
            forget(engine, caller);
            *caller = (struct clu_caller){.link = *at, .thread = self, .thread_number = number};
            clu_list_init(&caller->untold);
        }
        return caller;
    }

    struct clu_caller *const caller = malloc(sizeof *caller);
    if (!caller) {
        clu_fail_memory();
        return NULL;
    }
    *caller = (struct clu_caller){.thread = self, .thread_number = number};
    clu_list_init(&caller->untold);
    clu_list_append(&engine->callers, &caller->link);
    return caller;
}

struct clu_caller *clu_caller(struct clu_engine *engine)
{
    if (this_thread.engine_number != engine->number || !this_thread.caller) {
        this_thread.caller = find_caller(engine);
        this_thread.engine_number = engine->number;
    }
    return this_thread.caller;
}

void clu_set_inside_command(bool inside)
{
    this_thread.inside_command = inside;
}

bool clu_inside_command(void)
{
    return this_thread.inside_command;
}

clutil_status clu_refuse_inside_command(const char *what)
{
    if (!this_thread.inside_command)
        return CLUTIL_OK;
    return clutil_fail(CLUTIL_ERROR_DEADLOCK,
                       "a host call or a foreign function cannot %s: it could wait on itself",
                       what);
}

/* Waits, by the thread that issued the work and by others. */
#include "world.h"

#include <clutil-ext.h>
#include <stdlib.h>

/* ---- A wait that the step needs the outcome of ----------------------------------------------- */

struct wait {
    struct world *world;
    clutil_buffer *buffer; /* or else */
    clutil_future *future;
};

static void *wait_and_check(void *argument)
{
    const struct wait *wait = argument;
    expect_waited(wait->world, wait->buffer ? clutil_buffer_wait(wait->buffer)
                                            : clutil_future_wait(wait->future));
    return NULL;
}

void wait_for_last(struct world *world, clutil_buffer *buffer)
{
    struct wait wait = {world, one_in(world, 2) ? buffer : NULL, NULL};
    if (!wait.buffer)
        wait.future = clutil_last_future(world->context);
    /* Only the first thread to wait on a buffer, and the issuer, hear of a failed get from it. */
    const bool elsewhere =
        one_in(world, 4) && (wait.buffer ? !world->tolerant : wait.future != NULL);
    note(world, ", %s for the %s", elsewhere ? "another thread waits" : "wait",
         wait.buffer ? "buffer" : "future");
    pthread_t thread;
    if (!elsewhere)
        wait_and_check(&wait);
    else if (pthread_create(&thread, NULL, wait_and_check, &wait) || pthread_join(thread, NULL))
        abort();
    clutil_future_release(wait.future);
}

void finish_and_compare(struct world *world)
{
    note(world, "finish");
    expect_waited(world, clutil_finish(world->context));
    for (const struct place *at = world->arrays; at < world->arrays + WORLD_ARRAYS; at++)
        expect_same(world, at->name, at->host, at->model, at->size);
    compare_homes(world);
}

/* ---- A clutil_finish that runs beside later steps, and keeps its outcome to itself ----------- */

static void *finish_context(void *context)
{
    clutil_finish(context);
    return NULL;
}

void join_finisher(struct world *world)
{
    if (world->has_finisher)
        pthread_join(world->finisher, NULL);
    world->has_finisher = false;
}

static void finish_elsewhere(struct world *world)
{
    if (world->has_finisher && one_in(world, 2)) {
        note(world, "cancel the last finish, ");
        pthread_cancel(world->finisher);
    }
    join_finisher(world);
    note(world, "another thread finishes");
    if (pthread_create(&world->finisher, NULL, finish_context, world->context))
        abort();
    world->has_finisher = true;
    if (one_in(world, 3)) {
        note(world, ", and is joined");
        join_finisher(world);
    }
}

const struct operation wait_operations[] = {
    {1, finish_and_compare},
    {3, finish_elsewhere},
    {0, NULL},
};

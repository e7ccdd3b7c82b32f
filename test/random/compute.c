/* Launches, host calls and foreign commands. */
#include "mix.h"

#include <clutil-ext.h>
#include <string.h>

enum { MOST_CHAINS = 3, LONGEST_CHAIN = 40 };

static void launch(struct world *world)
{
    struct step step;
    const bool declared = one_in(world, 3);
    note(world, "launch %s", kernel_names[declared]);
    if (!draw_step(world, draw_buffer(world), &step))
        return;
    maybe_empty(world, &step);
    expect_ok(world, launch_mix(draw_queue(world), world, declared, step));
    model_mix(step);
}

/* A few runs of launches on the same bytes, taken in turn, as an iterative solver's are. */
static void launch_chains(struct world *world)
{
    struct step steps[MOST_CHAINS] = {0};
    const size_t width = 1 + draw(world, MOST_CHAINS);
    note(world, "chains");
    for (size_t i = 0; i < width; i++)
        if (!draw_step(world, draw_buffer(world), &steps[i]))
            return;
    maybe_empty(world, &steps[0]);
    clutil_queue *queue = draw_queue(world);
    const size_t length = draw_size(world, one_in(world, 8) ? LONGEST_CHAIN : 6);
    note(world, ", %zu launches", length);

    clutil_future *future = NULL;
    for (size_t i = 0, turn = 0; i < length; i++, turn = turn + 1 < width ? turn + 1 : 0) {
        steps[turn].mix.salt++;
        expect_ok(world, launch_mix(queue, world, false, steps[turn]));
        model_mix(steps[turn]);
        if (!future && one_in(world, 8)) {
            note(world, ", a future for launch %zu", i);
            future = clutil_last_future(world->context);
        }
    }
    if (future && one_in(world, 2)) {
        note(world, ", wait for it");
        expect_waited(world, clutil_future_wait(future));
    }
    clutil_future_release(future);
}

static void host_call(struct world *world)
{
    struct step step;
    note(world, "host call");
    if (!draw_step(world, one_in(world, 2) ? draw_array(world) : draw_buffer(world), &step))
        return;
    const bool botched = world->scenario->failures && one_in(world, 3);
    note(world, "%s", botched ? " botched" : "");
    expect_ok(world, (botched ? botch_mix : call_mix)(draw_queue(world), step));
    model_mix(step);
}

/* ---- A foreign copy -------------------------------------------------------------------------- */

static clutil_status enqueue_copy(const clutil_foreign_call *call, void *data)
{
    const clutil_region *regions = data;
    const cl_int code = clEnqueueCopyBuffer(
        call->queue, call->mems[1], call->mems[0], call->offsets[1] + regions[1].offset,
        call->offsets[0] + regions[0].offset, regions[0].width, 0, NULL, call->event);
    return code ? clutil_fail_cl(code, "clEnqueueCopyBuffer") : CLUTIL_OK;
}

static void foreign(struct world *world)
{
    struct place *source = draw_buffer(world);
    note(world, "foreign copy to, from");
    const struct operand to = draw_range(world, draw_buffer(world), source->size);
    const struct operand from = draw_like(world, source, to.region);
    if (!are_apart(world, to, from))
        return;

    const clutil_access uses[] = {CLUTIL_OVERWRITE(access_to(to)), CLUTIL_READ(access_to(from))};
    const clutil_region regions[] = {to.region, from.region};
    expect_ok(world, clutil_foreign(draw_queue(world), "copy", uses, 2, enqueue_copy, regions,
                                    sizeof regions));
    memcpy(model_of(to), model_of(from), to.region.width);
}

const struct operation compute_operations[] = {
    {24, launch}, {6, launch_chains}, {5, host_call}, {6, foreign}, {0, NULL},
};

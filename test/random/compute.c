/* Launches, host calls and foreign commands. */
#include "mix.h"

#include <clutil-ext.h>
#include <string.h>

enum { MOST_CHAINS = 3, LONGEST_CHAIN = 40, LARGEST_IN_PIECES = 1 << 18, ROWS_FOR_PIECES = 32 };

static void launch(struct world *world)
{
    struct step step;
    const bool declared = one_in(world, 3);
    note(world, "launch %s", kernel_names[declared]);
    if (!draw_launch(world, &step))
        return;
    maybe_empty(world, &step);
    expect_ok(world, launch_mix(draw_queue(world), world, declared, step));
    model_mix(step);
}

static void launch_on_all(struct world *world)
{
    struct step step;
    note(world, "launch on all");
    struct place *out = draw_buffer(world);
    if (!draw_rows(world, out, draw_buffer(world), &step))
        return;
    expect_ok(world, launch_mix(clutil_context_queue(world->context), world, false, step));
    model_mix(step);
}

/* From one new buffer to another, which between them exceed a tight budget. */
static void launch_in_pieces(struct world *world)
{
    const size_t size = 3 * clutil_buffer_footprint(world->scenario->largest);
    struct place out = {"large", .size = size}, in = out;
    struct step step;
    if (size > LARGEST_IN_PIECES)
        return;
    note(world, "launch in pieces");
    out.buffer = clutil_buffer_create(world->context, size);
    out.model = keep(world, size);
    in.model = keep(world, size);
    in.buffer = make_home(world, in.model, size);
    in.size = clutil_buffer_size(in.buffer);
    /* A halo that wraps around needs one allocation from the first row to the last, and one group
     * of a few rows is most of the data. */
    if (draw_rows(world, &out, &in, &step) && step.rows.form != PERIODIC_ROWS &&
        step.mix.out.rows >= ROWS_FOR_PIECES) {
        uint8_t *const found = keep(world, size);
        expect_ok(world, launch_mix(draw_queue(world), world, false, step));
        model_mix(step);
        expect_ok(world, clutil_get(draw_queue(world), out.buffer, 0, size, found));
        wait_for_last(world, out.buffer);
        expect_same(world, out.name, found, out.model, size);
    }
    clutil_buffer_release(out.buffer);
    clutil_buffer_release(in.buffer);
}

/* A few runs of launches on the same bytes, taken in turn, as an iterative solver's are. */
static void launch_chains(struct world *world)
{
    struct step steps[MOST_CHAINS] = {0};
    const size_t width = 1 + draw(world, MOST_CHAINS);
    note(world, "chains");
    for (size_t i = 0; i < width; i++)
        if (!draw_launch(world, &steps[i]))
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

/* ---- A task that launches ---------------------------------------------------------------------
 */

struct task {
    const struct world *world;
    struct step step;
    const clutil_device *shunned;
};

static bool is_not_shunned(const clutil_device *device, const void *data)
{
    return device != ((const struct task *)data)->shunned;
}

static clutil_status run_task(clutil_queue *queue, clutil_buffer *const *buffers, const void *data)
{
    (void)buffers;
    const struct task *task = data;
    return launch_mix(queue, task->world, false, task->step);
}

static void task(struct world *world)
{
    struct task task = {.world = world};
    note(world, "task");
    if (!draw_step(world, draw_buffer(world), &task.step))
        return;
    const size_t devices = clutil_device_count(world->context);
    const size_t owner = draw(world, devices + 1), shunned = 1 + draw(world, devices);
    task.shunned = shunned < devices ? clutil_device_at(world->context, shunned) : NULL;
    const clutil_task_options options = {
        sizeof options, .owner = owner < devices ? clutil_device_at(world->context, owner) : NULL,
        .priority = (int)draw(world, 4) - 1, .can_run = is_not_shunned};
    note(world, ", owner %zu, not on %zu, priority %d", owner, shunned, options.priority);

    const clutil_access uses[] = {access_to(task.step.out), CLUTIL_READ(access_to(task.step.in))};
    clutil_queue *queue =
        one_in(world, 2) ? clutil_context_queue(world->context) : draw_queue(world);
    expect_ok(world, clutil_task(queue, "mix", uses, 2, run_task, &task, sizeof task, &options));
    model_mix(task.step);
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
    {24, launch},       {10, launch_on_all}, {4, launch_in_pieces}, {4, task},
    {6, launch_chains}, {5, host_call},      {6, foreign},          {0, NULL},
};

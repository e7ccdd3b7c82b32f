/* A world's graph and its bound kernel. Each is made in one step and issued in later ones, by when
 * the world may have released the buffers that it uses. */
#include "mix.h"

#include <clutil-ext.h>
#include <string.h>

enum { MOST_NODES = 10 };

/* ---- A graph of mixes, in which placeholders stand for some of the buffers ------------------- */

enum role { ITSELF, BOUND, TEMPORARY };

struct recording {
    clutil_graph *graph;
    struct place stand_ins[WORLD_BUFFERS];
    enum role roles[WORLD_BUFFERS];
    struct step steps[MOST_NODES]; /* on the stand-ins */
    bool salted_by_name[MOST_NODES], has_salt;
    size_t count;
};

static struct place *stand_in(struct world *world, struct recording *recording, struct place *place)
{
    const ptrdiff_t index = place - world->buffers;
    struct place *copy = &recording->stand_ins[index];
    if (copy->buffer)
        return copy;
    *copy = *place;
    const clutil_shape shape = CLUTIL_SHAPE(place->size);
    if (one_in(world, 2)) {
        note(world, " (bound: %s)", place->name);
        recording->roles[index] = BOUND;
        copy->buffer = clutil_graph_input(recording->graph, place->name, CLUTIL_UNTYPED, shape);
        expect_ok(world, clutil_graph_bind(recording->graph, place->name, place->buffer));
    } else if (one_in(world, 3)) {
        note(world, " (a temporary for %s)", place->name);
        recording->roles[index] = TEMPORARY;
        copy->buffer = clutil_graph_temporary(recording->graph, CLUTIL_UNTYPED, shape);
        copy->model = keep(world, place->size);
    }
    return copy;
}

static bool draw_node(struct world *world, struct recording *recording, struct step *step)
{
    if (recording->count > 0 && one_in(world, 3)) { /* the same bytes again, as in a chain */
        const size_t earlier = draw(world, recording->count);
        note(world, " %zu again", earlier);
        *step = recording->steps[earlier];
        return true;
    }
    if (!draw_launch(world, step))
        return false;
    step->out.place = stand_in(world, recording, step->out.place);
    step->in.place = stand_in(world, recording, step->in.place);
    if (step->bins.place)
        step->bins.place = stand_in(world, recording, step->bins.place);
    return true;
}

static void record_mix(struct world *world, struct recording *recording)
{
    struct step step;
    note(world, "\n    node");
    if (!draw_node(world, recording, &step))
        return;
    const size_t node = recording->count++;
    const bool on_host = !step.empty && !step.rows.form && one_in(world, 8);
    if (!on_host)
        maybe_empty(world, &step);
    recording->steps[node] = step;
    clutil_device *device = one_in(world, 4) ? clutil_queue_device(draw_queue(world)) : NULL;
    clutil_queue *queue = device ? clutil_graph_device_queue(recording->graph, device)
                                 : clutil_graph_queue(recording->graph);
    if (on_host) {
        note(world, " as a host call");
        expect_ok(world, call_mix(queue, step));
        return;
    }
    struct mix_launch launch = launch_of(world, false, step);
    if (one_in(world, 3)) {
        recording->has_salt = recording->salted_by_name[node] = true;
        launch.args[MIX_SALT_ARG] = CLUTIL_SCALAR("salt");
    }
    expect_ok(world,
              clutil_launch_args(queue, launch.kernel, launch.grid, launch.args, launch.count));
}

static void run_graph(struct world *world, struct recording *recording)
{
    const uint8_t salt = (uint8_t)draw(world, 256);
    if (recording->has_salt)
        expect_ok(world, clutil_graph_bind(recording->graph, "salt", salt));
    expect_ok(world, clutil_graph_run(recording->graph));

    for (size_t i = 0; i < WORLD_BUFFERS; i++)
        if (recording->roles[i] == TEMPORARY)
            memset(recording->stand_ins[i].model, 0, recording->stand_ins[i].size);
    for (size_t i = 0; i < recording->count; i++) {
        if (recording->salted_by_name[i])
            recording->steps[i].mix.salt = salt;
        model_mix(recording->steps[i]);
    }
}

static void record_graph(struct world *world)
{
    if (world->recording)
        clutil_graph_release(world->recording->graph);
    struct recording *recording = world->recording = keep(world, sizeof *recording);
    recording->graph = clutil_graph_create(world->context);
    const size_t runs = 1 + draw(world, 2);
    note(world, "graph, run %zu times", runs);
    for (size_t nodes = draw(world, MOST_NODES + 1); nodes > 0; nodes--)
        record_mix(world, recording);
    for (size_t run = 0; run < runs; run++)
        run_graph(world, recording);
}

/* Binds the placeholder to part of any buffer, unless a node's operands would then overlap. */
static void rebind(struct world *world, struct recording *recording, struct place *placeholder)
{
    struct place *place = draw_buffer(world);
    if (place->size < placeholder->size)
        return;
    note(world, ", %s =", placeholder->name);
    const struct operand part = draw_like(world, place, clutil_range(0, placeholder->size));
    uint8_t *const old_model = placeholder->model;
    placeholder->model = model_of(part);
    for (size_t i = 0; i < recording->count; i++) {
        if (!step_is_apart(world, &recording->steps[i])) {
            placeholder->model = old_model;
            return;
        }
    }
    clutil_buffer *view = clutil_buffer_view(place->buffer, part.region.offset, placeholder->size);
    expect_ok(world, clutil_graph_bind(recording->graph, placeholder->name, view));
    clutil_buffer_release(view);
}

static void rerun_graph(struct world *world)
{
    struct recording *recording = world->recording;
    if (!recording) {
        record_graph(world);
        return;
    }
    note(world, "the graph again");
    for (size_t i = 0; i < WORLD_BUFFERS; i++)
        if (recording->roles[i] == BOUND && one_in(world, 2))
            rebind(world, recording, &recording->stand_ins[i]);
    run_graph(world, recording);
}

/* ---- A bound kernel -------------------------------------------------------------------------- */

struct binding {
    clutil_bound *bound;
    struct place out, in, bins; /* as they were when bound */
    struct step step;
};

static void bind_kernel(struct world *world)
{
    struct step step;
    note(world, "bind");
    if (!draw_launch(world, &step))
        return;
    maybe_empty(world, &step);
    if (world->binding)
        clutil_bound_release(world->binding->bound);
    const struct mix_launch launch = launch_of(world, false, step);
    struct binding *binding = world->binding = keep(world, sizeof *binding);
    *binding =
        (struct binding){clutil_bind_args(launch.kernel, launch.grid, launch.args, launch.count),
                         *step.out.place, *step.in.place, .step = step};
    binding->step.out.place = &binding->out;
    binding->step.in.place = &binding->in;
    if (step.bins.place) {
        binding->bins = *step.bins.place;
        binding->step.bins.place = &binding->bins;
    }
}

static void change_input(struct world *world, struct binding *binding)
{
    note(world, ", its input now");
    const struct operand in = draw_range(world, draw_buffer(world), SIZE_MAX);
    if (!are_apart(world, binding->step.out, in))
        return;
    expect_ok(world, clutil_bound_set(binding->bound, "in", access_to(in)));
    expect_ok(world, clutil_bound_set(binding->bound, "in_offset", in.region.offset));
    expect_ok(world, clutil_bound_set(binding->bound, "in_size", in.region.width));
    binding->in = *in.place;
    binding->step.in.region = binding->step.mix.in = in.region;
}

static void dispatch(struct world *world)
{
    if (!world->binding || one_in(world, 4))
        bind_kernel(world);
    struct binding *binding = world->binding;
    if (!binding)
        return;
    note(world, " dispatch");
    if (!binding->step.rows.form && one_in(world, 3))
        change_input(world, binding);
    if (one_in(world, 2)) {
        binding->step.mix.salt++;
        expect_ok(world, clutil_bound_set(binding->bound, "salt", binding->step.mix.salt));
    }
    expect_ok(world, clutil_dispatch(draw_queue(world), binding->bound));
    model_mix(binding->step);
}

void release_replays(struct world *world)
{
    if (world->recording)
        clutil_graph_release(world->recording->graph);
    if (world->binding)
        clutil_bound_release(world->binding->bound);
}

const struct operation replay_operations[] = {
    {2, record_graph},
    {3, rerun_graph},
    {6, dispatch},
    {0, NULL},
};

/* Launches, loops, host calls, graphs and foreign commands. All but the last do one thing, "mix",
 * whose result depends on the order of any two that meet. */
#include "world.h"

#include <clutil-ext.h>
#include <string.h>

/* One group size for all, because PoCL compiles anew for each. */
enum {
    GROUP = 64,
    FEW_GROUPS = 4,
    MANY_GROUPS = 20,
    LONGEST_CHAIN = 40,
    KEEP = 5,
    CHUNKS = 6,
    MOST_NODES = 10
};

const char *const kernel_names[WORLD_KERNELS] = {"mix_const", "mix_declared"};
const char *const kernel_source =
    "#define MIX(name, in_parameter, in)                                                    \\\n"
    "kernel void name(global uchar *out, ulong offset, uint width, ulong pitch, uint rows,  \\\n"
    "                 in_parameter, ulong in_offset, uint in_size, uchar keep, uchar salt)  \\\n"
    "{                                                                                      \\\n"
    "    const uint share = (width * rows - 1) / get_global_size(0) + 1;                    \\\n"
    "    const uint first = get_global_id(0) * share;                                       \\\n"
    "    for (uint i = first; i < min(first + share, width * rows); i++) {                  \\\n"
    "        global uchar *at = out + offset + i / width * pitch + i % width;               \\\n"
    "        *at = (keep ? *at * keep : 0) + in[in_offset + i % in_size] + salt;            \\\n"
    "    }                                                                                  \\\n"
    "}\n"
    "MIX(mix_const, global const uchar *in, in)\n"
    "MIX(mix_declared, global uchar *unwritten, unwritten)\n";

struct mix {
    clutil_region out, in;
    uint8_t keep, salt;
};

static clutil_status mix_on_host(void *const *pointers, void *data)
{
    const struct mix *mix = data;
    const uint8_t *in = (const uint8_t *)pointers[1] + mix->in.offset;
    size_t from = 0;
    for (size_t row = 0; row < mix->out.rows; row++) {
        uint8_t *out = (uint8_t *)pointers[0] + mix->out.offset + row * mix->out.pitch;
        for (size_t i = 0; i < mix->out.width; i++) {
            out[i] = (uint8_t)((mix->keep ? out[i] * mix->keep : 0) + in[from] + mix->salt);
            from = from + 1 == mix->in.width ? 0 : from + 1;
        }
    }
    return CLUTIL_OK;
}

struct step {
    struct operand out, in;
    struct mix mix;
};

static void model_mix(struct step step)
{
    mix_on_host((void *const[]){step.out.place->model, step.in.place->model}, &step.mix);
}

static bool are_apart(struct world *world, struct operand a, struct operand b)
{
    if (operands_overlap(a, b))
        note(world, " (left out: they overlap)");
    return !operands_overlap(a, b);
}

static bool draw_step(struct world *world, struct place *out, struct step *step)
{
    struct place *in = out->host && one_in(world, 2) ? draw_array(world) : draw_buffer(world);
    const size_t shape = draw(world, 3);
    step->out = shape == 0   ? whole(world, out)
                : shape == 1 ? draw_range(world, out, SIZE_MAX)
                             : draw_rect(world, out, SIZE_MAX);
    step->in = one_in(world, 2) ? whole(world, in) : draw_range(world, in, SIZE_MAX);
    step->mix = (struct mix){step->out.region, step->in.region, one_in(world, 4) ? 0 : KEEP, 0};
    step->mix.salt = (uint8_t)draw(world, 256);
    note(world, "%s", step->mix.keep ? "" : " overwriting");
    return are_apart(world, step->out, step->in);
}

static clutil_access access_to(struct operand operand)
{
    const struct place *place = operand.place;
    const clutil_region region = operand.region;
    if (place->host)
        return clutil_access_host(place->host, region);
    if (region.width == place->size)
        return clutil_access_buffer(place->buffer);
    return region.rows == 1 ? CLUTIL_PART(place->buffer, region.offset, region.width)
                            : CLUTIL_REGION(place->buffer, region);
}

static clutil_status launch_mix(clutil_queue *queue, const struct world *world, bool declared,
                                struct step step)
{
    const clutil_access out = access_to(step.out), in = access_to(step.in);
    const struct mix mix = step.mix;
    const size_t groups = mix.salt % 4 ? FEW_GROUPS : MANY_GROUPS;
    return clutil_launch(queue, world->kernels[declared], clutil_grid_1d(groups * GROUP, GROUP),
                         mix.keep ? out : CLUTIL_OVERWRITE(out), mix.out.offset, mix.out.width,
                         mix.out.pitch, mix.out.rows, declared ? CLUTIL_READ(in) : in,
                         mix.in.offset, mix.in.width, mix.keep, mix.salt);
}

static void launch(struct world *world)
{
    struct step step;
    const bool declared = one_in(world, 3);
    note(world, "launch %s", kernel_names[declared]);
    if (!draw_step(world, draw_buffer(world), &step))
        return;
    expect_ok(world, launch_mix(draw_queue(world), world, declared, step));
    model_mix(step);
}

/* Up to three runs of launches on the same bytes, taken in turn, as an iterative solver's are. */
static void launch_chains(struct world *world)
{
    struct step steps[3];
    const size_t width = 1 + draw(world, 3);
    note(world, "chains");
    for (size_t i = 0; i < width; i++)
        if (!draw_step(world, draw_buffer(world), &steps[i]))
            return;
    clutil_queue *queue = draw_queue(world);
    const size_t length = draw_size(world, one_in(world, 8) ? LONGEST_CHAIN : 6);
    note(world, ", %zu launches", length);

    clutil_future *future = NULL;
    for (size_t i = 0; i < length; i++) {
        steps[i % width].mix.salt++;
        expect_ok(world, launch_mix(queue, world, false, steps[i % width]));
        model_mix(steps[i % width]);
        if (!future && one_in(world, 8)) {
            note(world, ", a future for launch %zu", i);
            future = clutil_last_future(world->context);
        }
    }
    if (future && one_in(world, 2)) {
        note(world, ", wait for it");
        expect_ok(world, clutil_future_wait(future));
    }
    clutil_future_release(future);
}

static clutil_status call_mix(clutil_queue *queue, struct step step)
{
    const clutil_access out = access_to(step.out);
    const clutil_access uses[] = {step.mix.keep ? CLUTIL_READ_WRITE(out) : CLUTIL_OVERWRITE(out),
                                  CLUTIL_READ(access_to(step.in))};
    return clutil_host_call(queue, "mix", uses, 2, mix_on_host, &step.mix, sizeof step.mix);
}

static void host_call(struct world *world)
{
    struct step step;
    note(world, "host call");
    if (!draw_step(world, one_in(world, 2) ? draw_array(world) : draw_buffer(world), &step))
        return;
    expect_ok(world, call_mix(draw_queue(world), step));
    model_mix(step);
}

/* ---- A loop over the rows or bytes of the output, with one byte as input --------------------- */

struct loop {
    const struct world *world;
    struct step step;
};

static clutil_status launch_chunk(const clutil_chunk *chunk, void *user)
{
    const struct loop *loop = user;
    struct step part = loop->step;
    clutil_region *region = &part.out.region;
    if (region->rows > 1) {
        region->offset += chunk->begin * region->pitch;
        region->rows = chunk->count;
    } else {
        *region = clutil_range(region->offset + chunk->begin, chunk->count);
    }
    part.mix.out = *region;
    return launch_mix(chunk->queue, loop->world, false, part);
}

static void parallel_for(struct world *world)
{
    struct loop loop = {.world = world};
    note(world, "loop");
    if (!draw_step(world, draw_buffer(world), &loop.step))
        return;
    loop.step.in.region = loop.step.mix.in = clutil_range(loop.step.in.region.offset, 1);

    const clutil_region out = loop.step.out.region;
    const size_t count = out.rows > 1 ? out.rows : out.width;
    const clutil_loop_options options = {.size = sizeof options,
                                         .schedule = (clutil_schedule)draw(world, 3),
                                         .min_chunk = count / CHUNKS + 1};
    expect_ok(world,
              clutil_parallel_for(world->context, 0, count, 1, launch_chunk, &loop, &options));
    model_mix(loop.step);
}

/* ---- A graph of mixes, in which placeholders stand for some of the buffers ------------------- */

struct recording {
    clutil_graph *graph;
    struct place stand_ins[WORLD_BUFFERS];
    struct step steps[MOST_NODES];
    size_t count;
};

static struct place *stand_in(struct world *world, struct recording *recording, struct place *place)
{
    struct place *copy = &recording->stand_ins[place - world->buffers];
    if (copy->buffer)
        return copy;
    *copy = *place;
    if (one_in(world, 2)) {
        note(world, " (bound: %s)", place->name);
        copy->buffer = clutil_graph_input(recording->graph, place->name, CLUTIL_UNTYPED,
                                          CLUTIL_SHAPE(place->size));
        expect_ok(world, clutil_graph_bind(recording->graph, place->name, place->buffer));
    }
    return copy;
}

static void record_mix(struct world *world, struct recording *recording)
{
    struct step step;
    note(world, "\n    node");
    if (recording->count > 0 && one_in(world, 3)) { /* the same bytes again, as in a chain */
        const size_t earlier = draw(world, recording->count);
        note(world, " %zu again", earlier);
        step = recording->steps[earlier];
    } else if (!draw_step(world, draw_buffer(world), &step)) {
        return;
    }
    recording->steps[recording->count++] = step;
    step.out.place = stand_in(world, recording, step.out.place);
    step.in.place = stand_in(world, recording, step.in.place);
    clutil_queue *queue = clutil_graph_queue(recording->graph);
    if (one_in(world, 4))
        queue = clutil_graph_device_queue(recording->graph, clutil_queue_device(draw_queue(world)));
    expect_ok(world,
              one_in(world, 8) ? call_mix(queue, step) : launch_mix(queue, world, false, step));
}

static void run_graph(struct world *world)
{
    struct recording recording = {.graph = clutil_graph_create(world->context)};
    const size_t runs = 1 + draw(world, 2);
    note(world, "graph, run %zu times", runs);
    for (size_t nodes = draw(world, MOST_NODES + 1); nodes > 0; nodes--)
        record_mix(world, &recording);
    for (size_t run = 0; run < runs; run++) {
        expect_ok(world, clutil_graph_run(recording.graph));
        for (size_t i = 0; i < recording.count; i++)
            model_mix(recording.steps[i]);
    }
    clutil_graph_release(recording.graph);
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
    {24, launch},      {8, launch_chains}, {5, host_call}, {6, foreign},
    {1, parallel_for}, {3, run_graph},     {0, NULL},
};

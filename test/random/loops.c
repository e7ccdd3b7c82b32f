/* Loops: over a buffer with a callback, and over host arrays. */
#include "mix.h"

enum { CHUNKS = 6, MOST_RUNS = 3 };

static clutil_loop_options draw_options(struct world *world, size_t count)
{
    return (clutil_loop_options){.size = sizeof(clutil_loop_options),
                                 .schedule = (clutil_schedule)draw(world, 3),
                                 .min_chunk = count / CHUNKS + 1};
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
    maybe_empty(world, &loop.step);
    loop.step.in.region = loop.step.mix.in = clutil_range(loop.step.in.region.offset, 1);

    const clutil_region out = loop.step.out.region;
    const size_t count = out.rows > 1 ? out.rows : out.width;
    const clutil_loop_options options = draw_options(world, count);
    for (size_t runs = draw_size(world, MOST_RUNS); runs > 0; runs--) {
        note(world, ", run");
        expect_ok(world,
                  clutil_parallel_for(world->context, 0, count, 1, launch_chunk, &loop, &options));
        model_mix(loop.step);
        if (one_in(world, 3))
            expect_ok(world, clutil_buffer_evict(loop.step.out.place->buffer));
    }
}

/* ---- A launch over a host array, whose input is split too, or one byte that all share -------- */

static void parallel_launch(struct world *world)
{
    note(world, "parallel launch");
    struct step step = {.out = draw_range(world, draw_array(world), SIZE_MAX)};
    struct place *source = one_in(world, 3) ? draw_buffer(world) : draw_array(world);
    const size_t count = step.out.region.width;
    const bool split = source->host && source->size >= count && !one_in(world, 3);
    step.in = draw_like(world, source, clutil_range(0, split ? count : 1));
    if (!are_apart(world, step.out, step.in))
        return;
    step.mix = (struct mix){step.out.region, step.in.region, (uint8_t)draw(world, 4), 0};
    step.mix.salt = (uint8_t)draw(world, 256);

    uint8_t *out = step.out.place->host + step.out.region.offset;
    const size_t offset = step.in.region.offset;
    const clutil_arg input = !source->host ? CLUTIL_ARG(access_to(step.in))
                             : split       ? CLUTIL_SPLIT_IN(source->host + offset, 1)
                                           : CLUTIL_SHARED(source->host + offset, 1);
    const clutil_loop_options options = draw_options(world, count);
    expect_ok(world,
              clutil_parallel_launch_with(
                  world->context, &options, world->kernels[0], clutil_grid_1d(count, MIX_GROUP),
                  step.mix.keep ? CLUTIL_SPLIT_IN_OUT(out, 1) : CLUTIL_SPLIT_OUT(out, 1), 0,
                  CLUTIL_CHUNK_COUNT, 0, 1, input, source->host ? 0 : offset,
                  split ? CLUTIL_CHUNK_COUNT : CLUTIL_ARG(1), step.mix.keep, step.mix.salt));
    model_mix(step);
    expect_same(world, "the array split", out, model_of(step.out), count);
}

static void parallel_launch_by_rows(struct world *world)
{
    struct step step;
    note(world, "parallel launch");
    struct place *out = draw_array(world);
    if (!draw_rows(world, out, draw_array(world), &step))
        return;
    /* What a mapper picks from is all of its array, which no other argument may overlap. */
    if (step.rows.form == MAPPED && (step.in.place == out || step.bins.place == out))
        return;
    const struct mix_launch launch = launch_of_rows(world, step);
    const clutil_loop_options options = draw_options(world, launch.grid.size[0]);
    expect_ok(world, clutil_parallel_launch_args(world->context, &options, launch.kernel,
                                                 launch.grid, launch.args, launch.count));
    model_mix(step);
    /* Other bytes of the arrays may be under way. */
    for (size_t row = 0; row < step.rows.launched; row++) {
        const size_t at = step.mix.out.offset + row * step.mix.out.pitch;
        expect_same(world, "a row", out->host + at, out->model + at, step.mix.out.width);
    }
    if (step.bins.place)
        expect_same(world, "the bins", step.bins.place->host + step.bins.region.offset,
                    model_of(step.bins), step.bins.region.width);
}

const struct operation loop_operations[] = {
    {1, parallel_for},
    {2, parallel_launch},
    {3, parallel_launch_by_rows},
    {0, NULL},
};

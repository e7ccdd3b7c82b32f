#include "mix.h"

#include "../support/fp-modes.h"

#include <clutil-ext.h>

enum { KEEP = 5, FEW_GROUPS = 4, MANY_GROUPS = 20 };

const char *const kernel_names[WORLD_KERNELS] = {"mix_const", "mix_declared", "mix_rows",
                                                 "mix_image"};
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

void model_mix(struct step step)
{
    if (!step.empty && step.rows.form)
        model_rows(step);
    else if (!step.empty)
        mix_on_host((void *const[]){step.out.place->model, step.in.place->model}, &step.mix);
}

void maybe_empty(struct world *world, struct step *step)
{
    step->empty = one_in(world, 10);
    note(world, "%s", step->empty ? " with an empty grid" : "");
}

bool are_apart(struct world *world, struct operand a, struct operand b)
{
    if (operands_overlap(a, b))
        note(world, " (left out: they overlap)");
    return !operands_overlap(a, b);
}

bool step_is_apart(struct world *world, const struct step *step)
{
    return are_apart(world, step->out, step->in) &&
           (!step->bins.place ||
            (are_apart(world, step->bins, step->out) && are_apart(world, step->bins, step->in)));
}

struct mix draw_mix(struct world *world, clutil_region out, clutil_region in)
{
    const uint8_t keep = one_in(world, 4) ? 0 : KEEP;
    note(world, "%s", keep ? "" : " overwriting");
    return (struct mix){out, in, keep, (uint8_t)draw(world, 256)};
}

bool draw_step(struct world *world, struct place *out, struct step *step)
{
    struct place *in = out->host && one_in(world, 2) ? draw_array(world) : draw_buffer(world);
    const size_t shape = draw(world, 3);
    *step = (struct step){0};
    step->out = shape == 0   ? whole(world, out)
                : shape == 1 ? draw_range(world, out, SIZE_MAX)
                             : draw_rect(world, out, SIZE_MAX);
    step->in = one_in(world, 2) ? whole(world, in) : draw_range(world, in, SIZE_MAX);
    step->mix = draw_mix(world, step->out.region, step->in.region);
    return step_is_apart(world, step);
}

bool draw_launch(struct world *world, struct step *step)
{
    struct place *out = draw_buffer(world);
    return one_in(world, 3) ? draw_rows(world, out, draw_buffer(world), step)
                            : draw_step(world, out, step);
}

clutil_access access_to(struct operand operand)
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

struct mix_launch launch_of(const struct world *world, bool declared, struct step step)
{
    if (step.rows.form)
        return launch_of_rows(world, step);
    const clutil_access out = access_to(step.out), in = access_to(step.in);
    const struct mix mix = step.mix;
    const size_t groups = step.empty ? 0 : mix.salt % 4 ? FEW_GROUPS : MANY_GROUPS;
    return (struct mix_launch){
        world->kernels[declared],
        clutil_grid_1d(groups * MIX_GROUP, MIX_GROUP),
        {CLUTIL_ARG(mix.keep ? out : CLUTIL_OVERWRITE(out)), CLUTIL_ARG(mix.out.offset),
         CLUTIL_ARG(mix.out.width), CLUTIL_ARG(mix.out.pitch), CLUTIL_ARG(mix.out.rows),
         CLUTIL_ARG(declared ? CLUTIL_READ(in) : in), CLUTIL_ARG(mix.in.offset),
         CLUTIL_ARG(mix.in.width), CLUTIL_ARG(mix.keep), CLUTIL_ARG(mix.salt)},
        MIX_ARGS};
}

clutil_status launch_mix(clutil_queue *queue, const struct world *world, bool declared,
                         struct step step)
{
    const struct mix_launch launch = launch_of(world, declared, step);
    return clutil_launch_args(queue, launch.kernel, launch.grid, launch.args, launch.count);
}

static clutil_status call(clutil_queue *queue, clutil_host_function function, struct step step)
{
    const clutil_access out = access_to(step.out);
    const clutil_access uses[] = {step.mix.keep ? CLUTIL_READ_WRITE(out) : CLUTIL_OVERWRITE(out),
                                  CLUTIL_READ(access_to(step.in))};
    return clutil_host_call(queue, "mix", uses, 2, function, &step.mix, sizeof step.mix);
}

static clutil_status mix_in_default_mode(void *const *pointers, void *data)
{
    if (fp_mode_get() != FP_DEFAULT)
        return clutil_fail(CLUTIL_ERROR_USER, "it ran %s", fp_mode_name(fp_mode_get()));
    return mix_on_host(pointers, data);
}

clutil_status call_mix(clutil_queue *queue, struct step step)
{
    return call(queue, mix_in_default_mode, step);
}

static clutil_status botch_on_host(void *const *pointers, void *data)
{
    struct mix wrong = *(const struct mix *)data;
    wrong.salt++;
    mix_on_host(pointers, &wrong);
    return clutil_fail(CLUTIL_ERROR_USER, "botched");
}

clutil_status botch_mix(clutil_queue *queue, struct step step)
{
    return call(queue, botch_on_host, step);
}

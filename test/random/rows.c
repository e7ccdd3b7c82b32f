/* The mix by rows, which may be split: each row of the output takes in its neighbours in the input,
 * and adds to a bin. */
#include "mix.h"

#include <string.h>

enum { ROW_GROUP = 4, MOST_ROWS = 40, MOST_HALO = 5, MOST_BINS = 6 };

const char *const rows_source =
    "kernel void mix_rows(global uchar *out, ulong offset, uint width, ulong pitch, int rows,\n"
    "                     global const uchar *in, ulong in_offset, uint in_width, uchar keep,\n"
    "                     uchar salt, global uint *bins, uint first_bin, uint bin_count,\n"
    "                     int launched, int halo, int periodic, int by_group)\n"
    "{\n"
    "    const int row = by_group ? get_group_id(0) : get_global_id(0);\n"
    "    const uint step = by_group ? get_local_size(0) : 1;\n"
    "    uint sum = 0;\n"
    "    for (uint x = get_local_id(0) % step; row < launched && x < width; x += step) {\n"
    "        global uchar *at = out + offset + row * pitch + x;\n"
    "        uchar value = (keep ? *at * keep : 0) + salt;\n"
    "        for (int near = row - halo; near <= row + halo; near++)\n"
    "            if (periodic || (near >= 0 && near < rows))\n"
    "                value += in[in_offset + (near + halo * rows) % rows * in_width + x % "
    "in_width];\n"
    "        sum += *at = value;\n"
    "    }\n"
    "    if (bins)\n"
    "        atomic_add(bins + first_bin + row % bin_count, sum);\n"
    "}\n";

static uint8_t neighbours(const struct step *step, size_t row, size_t x)
{
    const size_t rows = step->mix.out.rows, halo = step->rows.halo;
    const size_t width = step->in.region.width / rows;
    uint8_t sum = 0;
    for (size_t near = row + halo * rows - halo; near <= row + halo * rows + halo; near++)
        if (step->rows.form == PERIODIC_ROWS || near / rows == halo)
            sum += model_of(step->in)[near % rows * width + x % width];
    return sum;
}

void model_rows(struct step step)
{
    const struct mix mix = step.mix;
    for (size_t row = 0; row < step.rows.launched; row++) {
        uint8_t *const out = model_of(step.out) + row * mix.out.pitch;
        uint32_t sum = 0, bin = 0;
        for (size_t x = 0; x < mix.out.width; x++)
            sum += out[x] = (uint8_t)(out[x] * mix.keep + mix.salt + neighbours(&step, row, x));
        if (!step.bins.place)
            continue;
        uint8_t *const at = model_of(step.bins) + row * sizeof bin % step.bins.region.width;
        memcpy(&bin, at, sizeof bin);
        bin += sum;
        memcpy(at, &bin, sizeof bin);
    }
}

static struct operand draw_bins(struct world *world, struct place *place)
{
    const size_t room = place->size / sizeof(uint32_t);
    const bool is_slice = place->buffer && clutil_tensor_type(place->buffer) != CLUTIL_UNTYPED;
    if (room == 0 || is_slice || one_in(world, 2))
        return (struct operand){0};
    const size_t count = 1 + draw(world, room < MOST_BINS ? room : MOST_BINS);
    const size_t first = draw(world, room - count + 1);
    note(world, " %s[%zu bins from %zu]", place->name, count, first);
    return (struct operand){place,
                            clutil_range(first * sizeof(uint32_t), count * sizeof(uint32_t))};
}

bool draw_rows(struct world *world, struct place *out, struct place *in, struct step *step)
{
    static const char *const names[] = {"", "rows", "periodic rows", "group rows", "mapped"};
    const enum form form = (enum form)(PLAIN_ROWS + draw(world, MAPPED));
    const size_t least = out->size < in->size ? out->size : in->size;
    const size_t rows = draw_size(world, least < MOST_ROWS ? least : MOST_ROWS);
    const size_t width = draw_size(world, out->size / rows);
    *step = (struct step){.rows = {form, one_in(world, 2) ? 1 : draw(world, MOST_HALO + 1),
                                   one_in(world, 4) ? draw_size(world, rows) : rows}};
    note(world, " %s, %zu of %zu, halo %zu", names[form], step->rows.launched, rows,
         step->rows.halo);

    step->out = draw_like(world, out,
                          form == MAPPED ? (clutil_region){.width = width, .rows = rows}
                                         : clutil_range(0, rows * width));
    step->in = draw_like(world, in, clutil_range(0, rows * draw_size(world, in->size / rows)));
    step->bins = draw_bins(world, out->host ? draw_array(world) : draw_buffer(world));
    const size_t pitch = form == MAPPED ? step->out.region.pitch : width;
    step->mix = draw_mix(world, (clutil_region){step->out.region.offset, width, pitch, rows},
                         step->in.region);
    step->rows.shape =
        memcpy(keep(world, sizeof step->mix.out), &step->mix.out, sizeof step->mix.out);
    return step_is_apart(world, step);
}

static clutil_region rows_of_shape(size_t begin, size_t end, void *user)
{
    const clutil_region *const shape = user;
    return (clutil_region){shape->offset + begin * shape->pitch, shape->width, shape->pitch,
                           end - begin};
}

static clutil_arg rows_of(struct operand operand, const struct step *step, size_t halo)
{
    const size_t size = operand.region.width / step->mix.out.rows;
    if (step->rows.form == PERIODIC_ROWS)
        return CLUTIL_PERIODIC_ROWS(access_to(operand), size, halo);
    return step->rows.form == GROUP_ROWS ? CLUTIL_GROUP_ROWS(access_to(operand), size, halo)
                                         : CLUTIL_ROWS(access_to(operand), size, halo);
}

struct mix_launch launch_of_rows(const struct world *world, struct step step)
{
    const struct mix mix = step.mix;
    const struct rows rows = step.rows;
    const struct operand all = {step.out.place, clutil_range(0, step.out.place->size)};
    const clutil_arg out = rows.form == MAPPED
                               ? CLUTIL_MAPPED(access_to(all), rows_of_shape, rows.shape)
                               : rows_of(step.out, &step, 0);
    const size_t items = step.empty ? 0 : rows.launched * (rows.form == GROUP_ROWS ? ROW_GROUP : 1);
    return (struct mix_launch){
        world->kernels[ROWS_KERNEL],
        clutil_grid_1d(items, ROW_GROUP),
        {mix.keep ? out : CLUTIL_OVERWRITE(out), CLUTIL_ARG(mix.out.offset),
         CLUTIL_ARG(mix.out.width), CLUTIL_ARG(mix.out.pitch), CLUTIL_ARG(mix.out.rows),
         rows_of(step.in, &step, rows.halo), CLUTIL_ARG(mix.in.offset),
         CLUTIL_ARG(mix.in.width / mix.out.rows), CLUTIL_ARG(mix.keep), CLUTIL_ARG(mix.salt),
         step.bins.place ? CLUTIL_REDUCE(access_to(step.bins), CLUTIL_SUM) : CLUTIL_NO_BUFFER,
         CLUTIL_ARG(step.bins.region.offset / sizeof(uint32_t)),
         CLUTIL_ARG(step.bins.region.width / sizeof(uint32_t)), CLUTIL_ARG(rows.launched),
         CLUTIL_ARG(rows.halo), CLUTIL_ARG(rows.form == PERIODIC_ROWS),
         CLUTIL_ARG(rows.form == GROUP_ROWS)},
        ROWS_ARGS};
}

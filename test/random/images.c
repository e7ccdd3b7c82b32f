/* Images of bytes. Every other operation takes them as buffers. */
#include "mix.h"

enum { LONGEST_SIDE = 8192 };

const char *const image_source =
    "kernel void mix_image(write_only image2d_t out, uint count, read_only image2d_t in,\n"
    "                      sampler_t sampler, uchar salt)\n"
    "{\n"
    "    const uint width = get_image_width(out), in_width = get_image_width(in);\n"
    "    for (uint i = get_global_id(0); i < count; i += get_global_size(0)) {\n"
    "        const uint from = i % (in_width * get_image_height(in));\n"
    "        const uint4 pixel = read_imageui(in, sampler, (int2)(from % in_width, from / "
    "in_width));\n"
    "        write_imageui(out, (int2)(i % width, i / width), (pixel + salt) & 255);\n"
    "    }\n"
    "}\n";

clutil_buffer *make_image(struct world *world, size_t most)
{
    const size_t least = (most - 1) / LONGEST_SIDE + 1;
    const size_t longest = most < LONGEST_SIDE ? most : LONGEST_SIDE;
    const size_t width = least + draw(world, longest - least + 1);
    note(world, " as an image of %zu x %zu", width, most / width);
    const clutil_pixel_format format = {CLUTIL_CHANNELS_R, CLUTIL_UINT8, false};
    return clutil_image_create_2d(world->context, format, width, most / width);
}

/* NULL if there is none, other than that one. */
static struct place *draw_image(struct world *world, const struct place *other)
{
    const size_t first = draw(world, WORLD_BUFFERS);
    for (size_t i = 0; i < WORLD_BUFFERS; i++) {
        struct place *const place = &world->buffers[(first + i) % WORLD_BUFFERS];
        if (clutil_image_describe(place->buffer) && (!other || place->model != other->model))
            return place;
    }
    return NULL;
}

/* It writes the first pixels. The rest must keep their values. */
static void launch_on_images(struct world *world)
{
    struct place *const out = draw_image(world, NULL), *const in = draw_image(world, out);
    if (!out || !in)
        return;
    const size_t count = draw_size(world, out->size);
    const uint8_t salt = (uint8_t)draw(world, 256);
    const bool overwrites = count == out->size && one_in(world, 2);
    note(world, "launch on images: %zu of %s%s, from %s", count, out->name,
         overwrites ? " overwriting" : "", in->name);
    const clutil_access target =
        overwrites ? CLUTIL_OVERWRITE(out->buffer) : clutil_access_buffer(out->buffer);
    expect_ok(world, clutil_launch(draw_queue(world), world->kernels[IMAGE_KERNEL],
                                   clutil_grid_1d((size_t)4 * MIX_GROUP, MIX_GROUP), target, count,
                                   in->buffer, CLUTIL_SAMPLER(CLUTIL_ADDRESS_NONE), salt));
    for (size_t i = 0; i < count; i++)
        out->model[i] = (uint8_t)(in->model[i % in->size] + salt);
}

const struct operation image_operations[] = {
    {20, launch_on_images},
    {0, NULL},
};

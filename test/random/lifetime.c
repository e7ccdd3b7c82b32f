/* Making, checking and releasing a world's buffers, views and arrays, with work in flight too. */
#include "world.h"

#include <string.h>

enum { FIRST_BUFFERS = 7 };

static size_t draw_large(struct world *world)
{
    const size_t largest = world->scenario->largest;
    return largest - draw(world, largest / 2);
}

static void replace_buffer(struct world *world, struct place *place, clutil_buffer *buffer,
                           uint8_t *model)
{
    expect_ok(world, buffer ? CLUTIL_OK : clutil_last_status());
    if (!buffer)
        return;
    clutil_buffer_release(place->buffer);
    place->buffer = buffer;
    place->model = model;
    place->size = clutil_buffer_size(buffer);
}

static void make_buffer(struct world *world, struct place *place)
{
    const size_t size = one_in(world, 6) ? draw_size(world, 100) : draw_large(world);
    note(world, "%s = buffer of %zu", place->name, size);
    uint8_t *const model = keep(world, size);
    replace_buffer(world, place,
                   one_in(world, 4)   ? make_home(world, model, size)
                   : one_in(world, 5) ? make_wrapped(world, model, size)
                   : one_in(world, 2) ? make_image(world, size)
                                      : clutil_buffer_create(world->context, size),
                   model);
}

static void make_view(struct world *world, struct place *place, struct place *parent)
{
    note(world, "%s = view of", place->name);
    const struct operand part = draw_range(world, parent, SIZE_MAX);
    replace_buffer(world, place,
                   clutil_buffer_view(parent->buffer, part.region.offset, part.region.width),
                   model_of(part));
}

/* Sees part of the parent as a matrix of bytes, and takes one of its rows, or several. */
static void make_slice(struct world *world, struct place *place, struct place *parent)
{
    note(world, "%s = slice of", place->name);
    const struct operand part = draw_rect(world, parent, SIZE_MAX);
    const size_t rows = part.region.rows, width = part.region.width;
    const size_t first = draw(world, rows), count = 1 + draw(world, rows - first);
    note(world, " packed, %zu rows from %zu", count, first);

    clutil_buffer *bytes = clutil_buffer_view(parent->buffer, part.region.offset, rows * width);
    clutil_buffer *matrix = clutil_tensor_view(bytes, CLUTIL_UINT8, CLUTIL_SHAPE(rows, width));
    replace_buffer(world, place,
                   count == 1 ? clutil_tensor_at(matrix, first)
                              : clutil_tensor_slice(matrix, first, count),
                   model_of(part) + first * width);
    clutil_buffer_release(matrix);
    clutil_buffer_release(bytes);
}

static void make_any_view(struct world *world, struct place *place, struct place *parent)
{
    (one_in(world, 3) ? make_slice : make_view)(world, place, parent);
}

static void make_array(struct world *world, struct place *place, bool pinned)
{
    const size_t size = draw_large(world);
    note(world, "%s = %s array of %zu", place->name, pinned ? "pinned" : "plain", size);
    if (place->pinned)
        clutil_host_free(world->context, place->host);

    uint8_t *host = pinned ? clutil_host_alloc(world->context, size) : NULL;
    place->pinned = pinned && expect_ok(world, host ? CLUTIL_OK : clutil_last_status());
    place->host = host ? host : keep(world, size);
    place->model = keep(world, size);
    place->size = size;
    draw_bytes(world, place->model, size);
    memcpy(place->host, place->model, size);
}

void world_populate(struct world *world, clutil_buffer *shared)
{
    for (unsigned i = 0; i < WORLD_ARRAYS; i++) {
        snprintf(world->arrays[i].name, sizeof world->arrays[i].name, "h%u", i);
        make_array(world, &world->arrays[i], i % 2);
        note(world, "\n");
    }
    for (unsigned i = 0; i < WORLD_BUFFERS && !world->failed; i++) {
        struct place *place = &world->buffers[i];
        snprintf(place->name, sizeof place->name, "b%u", i);
        if (i == 0) {
            note(world, "b0 = this world's %zu of the shared buffer", clutil_buffer_size(shared));
            replace_buffer(world, place, shared, keep(world, clutil_buffer_size(shared)));
        } else if (i < FIRST_BUFFERS && !(i == 2 && one_in(world, 2))) {
            make_buffer(world, place);
        } else {
            make_any_view(world, place, &world->buffers[draw(world, i)]);
        }
        note(world, "\n");
    }
}

void world_verify(struct world *world)
{
    uint8_t *found[WORLD_BUFFERS];
    for (size_t i = 0; i < WORLD_BUFFERS; i++) {
        const struct place *place = &world->buffers[i];
        found[i] = keep(world, place->size);
        note(world, "get %s", place->name);
        expect_ok(world, clutil_get(draw_queue(world), place->buffer, 0, place->size, found[i]));
        note(world, ", ");
    }
    finish_and_compare(world);
    for (size_t i = 0; i < WORLD_BUFFERS; i++) {
        const struct place *place = &world->buffers[i];
        expect_same(world, place->name, found[i], place->model, place->size);
    }
}

void world_release(struct world *world)
{
    release_replays(world);
    for (size_t i = 0; i < WORLD_BUFFERS; i++)
        clutil_buffer_release(world->buffers[i].buffer);
    for (size_t i = 0; i < WORLD_ARRAYS; i++)
        if (world->arrays[i].pinned)
            clutil_host_free(world->context, world->arrays[i].host);
    clutil_finish(world->context); /* a release may send bytes home */
    free_kept(world);
}

static void new_buffer(struct world *world)
{
    make_buffer(world, draw_buffer(world));
}

static void new_view(struct world *world)
{
    struct place *parent = draw_buffer(world);
    make_any_view(world, draw_buffer(world), parent);
}

static void new_array(struct world *world)
{
    struct place *place = draw_array(world);
    make_array(world, place, one_in(world, 2));
}

const struct operation lifetime_operations[] = {
    {3, new_buffer},
    {3, new_view},
    {2, new_array},
    {0, NULL},
};

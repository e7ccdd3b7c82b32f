/* Puts, gets, fills and copies, and the waits that hand host memory back. */
#include "world.h"

#include <clutil-ext.h>
#include <string.h>

enum { LARGEST_PATTERN = 128 };

static void copy_rows(struct operand to, struct operand from)
{
    for (size_t row = 0; row < to.region.rows; row++)
        memmove(model_of(to) + row * to.region.pitch, model_of(from) + row * from.region.pitch,
                to.region.width);
}

struct transfer {
    clutil_queue *queue;
    struct operand buffer, array;
    uint8_t *host;
};

static struct transfer draw_transfer(struct world *world, struct place *array, bool rectangular)
{
    struct transfer transfer;
    transfer.buffer =
        (rectangular ? draw_rect : draw_range)(world, draw_buffer(world), array->size);
    transfer.array = draw_like(world, array, transfer.buffer.region);
    transfer.host = array->host + transfer.array.region.offset;
    transfer.queue = draw_queue(world);
    return transfer;
}

static void issue_put(struct world *world, struct transfer put)
{
    clutil_buffer *buffer = put.buffer.place->buffer;
    const clutil_region region = put.buffer.region;
    expect_ok(world,
              region.rows == 1
                  ? clutil_put(put.queue, buffer, region.offset, region.width, put.host)
                  : clutil_put_rect(put.queue, buffer, region, put.host, put.array.region.pitch));
    copy_rows(put.buffer, put.array);
}

static void issue_get(struct world *world, struct transfer get)
{
    clutil_buffer *buffer = get.buffer.place->buffer;
    const clutil_region region = get.buffer.region;
    expect_ok(world,
              region.rows == 1
                  ? clutil_get(get.queue, buffer, region.offset, region.width, get.host)
                  : clutil_get_rect(get.queue, buffer, region, get.host, get.array.region.pitch));
    copy_rows(get.array, get.buffer);
}

static struct transfer any_transfer(struct world *world, const char *verb)
{
    note(world, "%s", verb);
    struct place *array = draw_array(world);
    return draw_transfer(world, array, one_in(world, 3));
}

static void put(struct world *world)
{
    issue_put(world, any_transfer(world, "put"));
}

static void get(struct world *world)
{
    issue_get(world, any_transfer(world, "get"));
}

static void get_then_put(struct world *world)
{
    struct transfer transfer = any_transfer(world, "get");
    issue_get(world, transfer);

    struct place *to = draw_buffer(world);
    if (to->size < transfer.array.region.width * transfer.array.region.rows)
        return;
    note(world, ", then put");
    transfer.buffer = draw_like(world, to, transfer.array.region);
    transfer.queue = draw_queue(world);
    issue_put(world, transfer);
}

static void get_and_look(struct world *world)
{
    const struct transfer get = any_transfer(world, "get");
    const clutil_region region = get.array.region;
    issue_get(world, get);
    wait_for_last(world, get.buffer.place->buffer);
    if (world->refused)
        return;

    for (size_t row = 0; row < region.rows && !world->failed; row++) {
        uint8_t *host = get.host + row * region.pitch;
        uint8_t *model = model_of(get.array) + row * region.pitch;
        expect_same(world, "a row just got", host, model, region.width);
        draw_bytes(world, model, region.width);
        memcpy(host, model, region.width);
    }
}

static void put_and_reuse(struct world *world)
{
    struct place fresh = {.name = "fresh", .size = draw_size(world, world->scenario->largest)};
    fresh.host = fresh.model = keep(world, fresh.size);
    draw_bytes(world, fresh.host, fresh.size);

    note(world, "put");
    const struct transfer put = draw_transfer(world, &fresh, one_in(world, 3));
    issue_put(world, put);
    wait_for_last(world, put.buffer.place->buffer);
    memset(fresh.host, 0, fresh.size);
}

static void fill(struct world *world)
{
    uint8_t pattern[LARGEST_PATTERN];
    draw_bytes(world, pattern, sizeof pattern);
    struct place *place = draw_buffer(world);
    size_t period = (size_t)LARGEST_PATTERN >> draw(world, 8);
    while (period > place->size)
        period /= 2;

    note(world, "fill by %zu", period);
    const size_t bytes = period * draw_size(world, place->size / period);
    const struct operand to = draw_like(world, place, clutil_range(0, bytes));
    expect_ok(world, clutil_fill(draw_queue(world), place->buffer, to.region.offset, bytes, pattern,
                                 period));
    for (size_t at = 0; at < bytes; at += period)
        memcpy(model_of(to) + at, pattern, period);
}

static void copy(struct world *world)
{
    struct place *source = draw_buffer(world);
    struct place *target = one_in(world, 3) ? source : draw_buffer(world);

    note(world, "copy to, from");
    const struct operand to = draw_range(world, target, source->size);
    const struct operand from = draw_like(world, source, to.region);
    expect_ok(world, clutil_copy(draw_queue(world), target->buffer, to.region.offset,
                                 source->buffer, from.region.offset, to.region.width));
    copy_rows(to, from);
}

const struct operation transfer_operations[] = {
    {12, put},          {10, get}, {4, get_then_put}, {3, get_and_look},
    {2, put_and_reuse}, {5, fill}, {8, copy},         {0, NULL},
};

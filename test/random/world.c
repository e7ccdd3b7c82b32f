#include "world.h"

#include <clutil-ext.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

enum { NUMBERED_QUEUES = 3, MOST_ROWS = 9, ALIGNED = 512 };

struct kept {
    struct kept *next;
    _Alignas(max_align_t) uint8_t bytes[];
};

static uint64_t next_bits(struct world *world)
{
    uint64_t bits = world->random += 0x9E3779B97F4A7C15;
    bits = (bits ^ (bits >> 32)) * 0xD6E8FEB86659FD93;
    bits = (bits ^ (bits >> 32)) * 0xD6E8FEB86659FD93;
    return bits ^ (bits >> 32);
}

size_t draw(struct world *world, size_t bound)
{
    return (size_t)(next_bits(world) % bound);
}

bool one_in(struct world *world, size_t odds)
{
    return draw(world, odds) == 0;
}

size_t draw_size(struct world *world, size_t most)
{
    if (one_in(world, 4))
        return most;
    return 1 + draw(world, one_in(world, 4) ? (most + 31) / 32 : most);
}

static size_t draw_offset(struct world *world, size_t most)
{
    const size_t offset = draw(world, most + 1);
    return one_in(world, 2) ? offset - offset % ALIGNED : offset;
}

void draw_bytes(struct world *world, uint8_t *bytes, size_t size)
{
    for (size_t at = 0; at < size; at += sizeof(uint64_t)) {
        const uint64_t bits = next_bits(world);
        memcpy(bytes + at, &bits, size - at < sizeof bits ? size - at : sizeof bits);
    }
}

/* The first few come up most, so that commands often meet. */
struct place *draw_buffer(struct world *world)
{
    return &world->buffers[draw(world, one_in(world, 2) ? 3 : WORLD_BUFFERS)];
}

struct place *draw_array(struct world *world)
{
    return &world->arrays[draw(world, WORLD_ARRAYS)];
}

clutil_queue *draw_queue(struct world *world)
{
    if (one_in(world, 6)) {
        note(world, " placed");
        return clutil_context_queue(world->context);
    }
    const size_t device = draw(world, clutil_device_count(world->context));
    const int index = one_in(world, 3) ? CLUTIL_AUTO : (int)draw(world, NUMBERED_QUEUES);
    if (index == CLUTIL_AUTO)
        note(world, " on %zu/auto", device);
    else
        note(world, " on %zu/%d", device, index);
    return clutil_device_queue(clutil_device_at(world->context, device), index);
}

static size_t span_of(clutil_region region)
{
    return (region.rows - 1) * region.pitch + region.width;
}

struct operand draw_like(struct world *world, struct place *place, clutil_region shape)
{
    clutil_region region = {0, shape.width, shape.width, shape.rows};
    if (region.rows > 1)
        region.pitch += draw(world, (place->size - span_of(region)) / (region.rows - 1) + 1);
    region.offset = draw_offset(world, place->size - span_of(region));

    note(world, " %s[%zu +%zu", place->name, region.offset, region.width);
    if (region.rows > 1)
        note(world, " x%zu pitch %zu", region.rows, region.pitch);
    note(world, "]");
    return (struct operand){place, region};
}

struct operand draw_range(struct world *world, struct place *place, size_t most)
{
    const size_t width = draw_size(world, most < place->size ? most : place->size);
    return draw_like(world, place, clutil_range(0, width));
}

struct operand draw_rect(struct world *world, struct place *place, size_t most)
{
    most = most < place->size ? most : place->size;
    const size_t rows = 1 + draw(world, most < MOST_ROWS ? most : MOST_ROWS);
    const size_t width = draw_size(world, most / rows);
    return draw_like(world, place, (clutil_region){.width = width, .rows = rows});
}

struct operand whole(struct world *world, struct place *place)
{
    note(world, " %s", place->name);
    return (struct operand){place, {0, place->size, place->size, 1}};
}

uint8_t *model_of(struct operand operand)
{
    return operand.place->model + operand.region.offset;
}

bool operands_overlap(struct operand a, struct operand b)
{
    const uintptr_t a_start = (uintptr_t)model_of(a), b_start = (uintptr_t)model_of(b);
    return a_start < b_start + span_of(b.region) && b_start < a_start + span_of(a.region);
}

void note(struct world *world, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vfprintf(world->notes, format, arguments); // NOLINT(*valist.Uninitialized)
    va_end(arguments);
}

static bool is_injected(const char *message)
{
    return strstr(message, "botched") || strstr(message, "CL_OUT_OF_RESOURCES") ||
           strstr(message, "CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST");
}

static bool expect(struct world *world, clutil_status status, bool *tolerated)
{
    if (status != CLUTIL_OK && world->tolerant && is_injected(clutil_last_error())) {
        note(world, " -> %s", clutil_status_name(status));
        *tolerated = true;
    } else if (status != CLUTIL_OK && !world->failed) {
        note(world, "\n  FAILED with %s: %s", clutil_status_name(status), clutil_last_error());
        world->failed = true;
    }
    return status == CLUTIL_OK;
}

bool expect_ok(struct world *world, clutil_status status)
{
    return expect(world, status, &world->refused);
}

bool expect_waited(struct world *world, clutil_status status)
{
    return expect(world, status, &world->wait_failed);
}

void expect_same(struct world *world, const char *name, const uint8_t *found, const uint8_t *model,
                 size_t size)
{
    if (world->failed || world->refused || world->wait_failed || memcmp(found, model, size) == 0)
        return;

    size_t first = 0, last = size - 1;
    while (first < last && found[first] == model[first])
        first++;
    while (last > first && found[last] == model[last])
        last--;
    note(world, "\n  WRONG BYTES in %s, from %zu (%u, not %u) to %zu", name, first, found[first],
         model[first], last);
    world->failed = true;
}

void *keep(struct world *world, size_t size)
{
    struct kept *kept = calloc(1, sizeof *kept + size);
    if (!kept)
        abort();
    kept->next = world->kept;
    world->kept = kept;
    return kept->bytes;
}

void free_kept(struct world *world)
{
    while (world->kept) {
        struct kept *next = world->kept->next;
        free(world->kept);
        world->kept = next;
    }
}

/* Buffers at home in the program's memory, and the hints. */
#include "world.h"

#include <string.h>

enum { MOST_ROWS = 12, LARGEST_GAP = 100, GAP = 0x5c };

struct home {
    struct home *next;
    uint8_t *host, *model;
    clutil_region rows;
};

static uint8_t *host_of(const struct home *home, size_t at)
{
    return home->host + at / home->rows.width * home->rows.pitch + at % home->rows.width;
}

/* How many of the bytes [at, end) are in one row. */
static size_t run_from(const struct home *home, size_t at, size_t end)
{
    const size_t run = home->rows.width - at % home->rows.width;
    return run < end - at ? run : end - at;
}

static void redraw(struct world *world, const struct home *home, size_t at, size_t end)
{
    draw_bytes(world, home->model + at, end - at);
    for (; at < end; at += run_from(home, at, end))
        memcpy(host_of(home, at), home->model + at, run_from(home, at, end));
}

static void compare(struct world *world, const struct home *home, size_t at, size_t end)
{
    for (; at < end; at += run_from(home, at, end))
        expect_same(world, "a home", host_of(home, at), home->model + at, run_from(home, at, end));
}

clutil_buffer *make_home(struct world *world, uint8_t *model, size_t most)
{
    const size_t rows =
        one_in(world, 2) ? 1 : draw_size(world, most < MOST_ROWS ? most : MOST_ROWS);
    const size_t width = most / rows, pitch = width + draw(world, LARGEST_GAP + 1);
    note(world, " at home in %zu rows of %zu, pitch %zu", rows, width, pitch);
    struct home *const home = keep(world, sizeof *home);
    home->host = memset(keep(world, rows * pitch), GAP, rows * pitch);
    home->model = model;
    home->rows = (clutil_region){0, width, pitch, rows};
    home->next = world->homes;
    world->homes = home;
    redraw(world, home, 0, rows * width);
    return rows == 1 ? clutil_buffer_from_host(world->context, home->host, width)
                     : clutil_buffer_from_host_rect(world->context, home->host, width, pitch, rows);
}

/* Those of released buffers too. */
void compare_homes(struct world *world)
{
    uint8_t gap[LARGEST_GAP];
    memset(gap, GAP, sizeof gap);
    for (const struct home *home = world->homes; home; home = home->next) {
        const clutil_region rows = home->rows;
        /* A failure is reported once, and its bytes stay wrong. */
        if (!world->scenario->failures)
            compare(world, home, 0, rows.rows * rows.width);
        for (size_t row = 0; row < rows.rows; row++)
            expect_same(world, "a gap in a home", home->host + row * rows.pitch + rows.width, gap,
                        rows.pitch - rows.width);
    }
}

static void look_at_home(struct world *world)
{
    const struct place *const place = draw_buffer(world);
    const struct home *home = world->homes;
    while (home &&
           (uintptr_t)place->model - (uintptr_t)home->model >= home->rows.rows * home->rows.width)
        home = home->next;
    if (!home)
        return;
    const bool change = one_in(world, 2);
    note(world, "%s the home of %s", change ? "change" : "look at", place->name);
    if ((change && !expect_ok(world, clutil_buffer_evict(place->buffer))) ||
        !expect_waited(world, clutil_buffer_wait(place->buffer)))
        return;
    const size_t begin = (size_t)(place->model - home->model);
    compare(world, home, begin, begin + place->size);
    if (change)
        redraw(world, home, begin, begin + place->size);
}

static void prefetch(struct world *world)
{
    const struct place *const place = draw_buffer(world);
    const size_t device = draw(world, clutil_device_count(world->context));
    note(world, "prefetch %s to %zu", place->name, device);
    expect_ok(world,
              clutil_buffer_prefetch(place->buffer, clutil_device_at(world->context, device)));
}

static void evict(struct world *world)
{
    const struct place *const place = draw_buffer(world);
    note(world, "evict %s", place->name);
    expect_ok(world, clutil_buffer_evict(place->buffer));
}

const struct operation home_operations[] = {
    {10, look_at_home},
    {3, prefetch},
    {3, evict},
    {0, NULL},
};

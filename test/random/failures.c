/* Programs in which commands fail. The models go on as if none had: a wait may return an error, but
 * where it returns success, the bytes that it covers must be the model's. */
#include "world.h"

#include <string.h>

enum { SOON = 12, PIECES = 3 };

static void arm_fault(struct world *world)
{
    const size_t nth = 1 + draw(world, SOON);
    if (!world->scenario->fail_command)
        return;
    note(world, "the driver will fail command %zu from here", nth);
    world->scenario->fail_command(nth);
}

static void probe(struct world *world, struct operand part)
{
    const size_t size = part.region.width;
    uint8_t *found = keep(world, size);
    if (!expect_ok(world, clutil_get(draw_queue(world), part.place->buffer, part.region.offset,
                                     size, found)))
        return;
    wait_for_last(world, part.place->buffer);
    expect_same(world, part.place->name, found, model_of(part), size);
}

static void probe_anywhere(struct world *world)
{
    note(world, "probe");
    probe(world, draw_range(world, draw_buffer(world), SIZE_MAX));
}

static void overwrite_buffers(struct world *world)
{
    note(world, ", overwrite every buffer");
    for (const struct place *at = world->buffers; at < world->buffers + WORLD_BUFFERS; at++) {
        const uint8_t *bytes = memcpy(keep(world, at->size), at->model, at->size);
        expect_ok(world, clutil_put(draw_queue(world), at->buffer, 0, at->size, bytes));
    }
}

/* Once a failure has been reported, host memory is the program's to put right. Buffers are left
 * with their taint as a rule, but nothing marks the bytes that a refused call did not write. */
void world_recover(struct world *world)
{
    while ((world->refused || world->wait_failed) && !world->failed) {
        const bool overwrite = world->refused || one_in(world, 4);
        note(world, "\n  recover");
        expect_waited(world, clutil_finish(world->context));
        world->refused = world->wait_failed = false;
        for (const struct place *at = world->arrays; at < world->arrays + WORLD_ARRAYS; at++)
            memcpy(at->host, at->model, at->size);
        if (overwrite)
            overwrite_buffers(world);
    }
}

void world_survey_and_mend(struct world *world)
{
    for (size_t i = 0; i < (size_t)WORLD_BUFFERS * PIECES && !world->failed; i++) {
        note(world, "probe");
        probe(world, draw_range(world, &world->buffers[i / PIECES], SIZE_MAX));
        world_recover(world);
        note(world, "\n");
    }
    if (world->scenario->fail_command)
        world->scenario->fail_command(0);
    world->refused = true;
    world_recover(world);
    world->tolerant = false;
}

const struct operation failure_operations[] = {{5, arm_fault}, {10, probe_anywhere}, {0, NULL}};

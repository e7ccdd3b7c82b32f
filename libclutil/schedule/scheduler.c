/* The context's own queue, which gives each command to the device that would finish it first. */
#include "base/callback.h"
#include "base/error.h"
#include "base/numbers.h"
#include "commands/launch.h"
#include "submission/lifecycle.h"
#include "submission/progress.h"

#include <stdlib.h>
#include <string.h>

enum {
    HISTORY_SIZE = 256,
    FIRST_SAMPLES = 3,
    SAMPLE_EVERY = 32,
    /* Commands per device. A forecast that reaches further is mostly error, but a device with
     * many compute units can run many small commands at once. */
    LEAST_LOOKAHEAD = 12,
    MOST_LOOKAHEAD = 24,
    POLLS_PER_BACKLOG = 8,
    LONGEST_SEARCH = 4 * MOST_LOOKAHEAD,
};

#define SHORTEST_NAP_SECONDS 100e-6
#define COMMAND_SECONDS 10e-6
#define UNTIMED_SECONDS 200e-6 /* on the fastest device */
#define MIGRATION_SECONDS 100e-6
#define MIGRATION_BYTES_PER_SECOND 5e9
/* A copy of an input serves many commands, but an output that moves may only have to move back. So
 * a busy device takes one from another only if that is this many times as busy. */
#define RELUCTANCE 1.5

/* How long commands of one kind and size take on a device. */
struct timing {
    uint64_t key;
    double seconds_per_unit;
    unsigned samples, placements;
};

/* Guarded by the engine's lock, as all here is. */
struct forecast {
    struct clu_link bookings;            /* oldest first */
    double backlog;                      /* seconds of placed work that has not retired */
    struct timing history[HISTORY_SIZE]; /* a newcomer replaces whatever is in its place */
};

struct placer {
    clutil_queue queue;
    size_t bookings, lookahead;
    struct forecast devices[];
};

struct footprint {
    uint64_t storage;
    clutil_region region;
};

/* One command's claim on a device, which ends when its group retires. */
struct booking {
    struct clu_resource resource;
    struct clu_link link;
    struct placer *placer;
    struct forecast *device;
    const struct clu_command *group;
    uint64_t key;
    double units, seconds;
    size_t output_count;
    struct footprint outputs[];
};

static double later(double a, double b)
{
    return a > b ? a : b;
}

/* ---- History ---- */

static double units_of(const struct clu_call *call)
{
    double units = 1;
    for (size_t d = 0; call->kernel && d < call->grid.dimensions; d++)
        units *= (double)clu_max(call->grid.size[d], 1);
    for (size_t i = 0; !call->kernel && i < call->count; i++) {
        const clutil_access *const access = &call->args[i].as.access;
        units +=
            (double)(access->partial ? clu_region_bytes(&access->region) : access->buffer->size);
    }
    return call->operations > 0 ? call->operations : units;
}

static uint64_t key_of(const struct clu_call *call, double units)
{
    const uint64_t key = clu_hash((uintptr_t)call->kernel, call->label, strlen(call->label));
    const int magnitude = units < 0x1p63 ? __builtin_clzll((uint64_t)units | 1) : 0;
    return (key + (uint64_t)magnitude) * CLU_HASH_SPREAD;
}

static struct timing *timing_of(struct forecast *device, uint64_t key)
{
    struct timing *const timing = &device->history[(key >> 32) % HISTORY_SIZE];
    if (timing->key != key)
        *timing = (struct timing){.key = key};
    return timing;
}

/* A compile or a neighbour can only make a sample longer, so the short ones count for more. */
static void learn(struct timing *timing, double seconds_per_unit)
{
    const double change = seconds_per_unit - timing->seconds_per_unit;
    if (timing->samples++ == 0 || change < 0)
        timing->seconds_per_unit = seconds_per_unit;
    else if (timing->samples > FIRST_SAMPLES)
        timing->seconds_per_unit += change / 8;
}

/* The time on a device of speed 1, going by the device that did best for its speed. */
static double typical_seconds(struct placer *placer, const struct booking *booking)
{
    const clutil_context *const context = placer->queue.context;
    double best = 0, fastest = 0;
    for (size_t i = 0; i < context->device_count; i++) {
        const struct timing *const timing = timing_of(&placer->devices[i], booking->key);
        const double speed = clu_guess_speed(&context->hardware[i].facts);
        const double seconds = timing->seconds_per_unit * booking->units * speed;
        if (timing->samples > 0 && (best == 0 || seconds < best))
            best = seconds;
        fastest = speed > fastest ? speed : fastest;
    }
    return best > 0 ? best : UNTIMED_SECONDS * fastest;
}

/* ---- Choosing ---- */

static struct footprint footprint_of(const clutil_access *access)
{
    const clutil_buffer *const buffer = access->buffer;
    clutil_region region =
        access->partial ? clu_region_tidy(access->region) : clu_row(0, buffer->size);
    region.offset += buffer->offset;
    return (struct footprint){buffer->storage->id, region};
}

static bool is_output(const struct clu_call *call, size_t i)
{
    return clu_arg_buffer(&call->args[i]) && call->args[i].as.access.mode != CLUTIL_ACCESS_READ &&
           !(call->kernel && clu_parameter_is_const(call->kernel, i));
}

static void note_outputs(struct booking *booking, const struct clu_call *call)
{
    for (size_t i = 0; i < call->count; i++) {
        if (!is_output(call, i))
            continue;
        booking->outputs[booking->output_count] = footprint_of(&call->args[i].as.access);
        booking->output_count += booking->outputs[booking->output_count].region.width != 0;
    }
}

/* Seconds until the device has written the input, or 0. */
static double written_after(const struct forecast *device, const struct footprint *input)
{
    double end = device->backlog;
    const struct clu_link *link = device->bookings.previous;
    for (size_t seen = 0; link != &device->bookings && seen < LONGEST_SEARCH; seen++) {
        const struct booking *const booking = CLU_OWNER(link, const struct booking, link);
        for (size_t i = 0; i < booking->output_count; i++)
            if (booking->outputs[i].storage == input->storage &&
                clu_regions_overlap(&booking->outputs[i].region, &input->region))
                return end;
        end -= booking->seconds;
        link = link->previous;
    }
    return 0;
}

/* An idle device is no use to a command before this, which is what keeps a chain in one place. */
static double inputs_ready_after(const struct placer *placer, const struct clu_call *call)
{
    double ready = 0;
    for (size_t i = 0; i < call->count; i++) {
        const clutil_access *const access = &call->args[i].as.access;
        if (!clu_arg_buffer(&call->args[i]) || access->mode == CLUTIL_ACCESS_OVERWRITE)
            continue;
        const struct footprint input = footprint_of(access);
        for (size_t j = 0; input.region.width && j < placer->queue.context->device_count; j++)
            ready = later(ready, written_after(&placer->devices[j], &input));
    }
    return ready;
}

static double migration_seconds(const clutil_access *access, const clutil_device *device)
{
    const clutil_buffer *const buffer = access->buffer;
    const clutil_region region = footprint_of(access).region;
    if (access->mode == CLUTIL_ACCESS_OVERWRITE || region.width == 0)
        return 0;
    bool elsewhere = false;
    for (const struct clu_replica *copy = buffer->storage->replicas; copy; copy = copy->next) {
        if (copy->device == device && clu_ranges_cover(&copy->valid, &region))
            return 0;
        elsewhere = elsewhere || (copy->device != device && clu_ranges_meet(&copy->valid, &region));
    }
    return elsewhere
               ? MIGRATION_SECONDS + (double)clu_region_bytes(&region) / MIGRATION_BYTES_PER_SECOND
               : 0;
}

/* Fills in the booking's device and time. One that cannot take the call is chosen only if none
 * can, so that its refusal says why. */
static clutil_device *choose(struct placer *placer, const struct clu_call *call,
                             struct booking *booking)
{
    const clutil_context *const context = placer->queue.context;
    const double typical = typical_seconds(placer, booking);
    const double ready = inputs_ready_after(placer, call);
    clutil_device *best = context->devices;
    double earliest = 0;
    booking->device = placer->devices;
    for (size_t i = 0; i < context->device_count; i++) {
        clutil_device *const device = &context->devices[i];
        if (!clu_call_fits(call, device) || (call->kernel && !clu_launch_suits(call, device)))
            continue;
        const struct timing *const timing = timing_of(&placer->devices[i], booking->key);
        double seconds =
            COMMAND_SECONDS + (timing->samples >= FIRST_SAMPLES
                                   ? timing->seconds_per_unit * booking->units
                                   : typical / clu_guess_speed(&device->hardware->facts));
        double backlog = placer->devices[i].backlog;
        for (size_t j = 0; j < call->count; j++) {
            const double moving = clu_arg_buffer(&call->args[j])
                                      ? migration_seconds(&call->args[j].as.access, device)
                                      : 0;
            if (moving > 0 && is_output(call, j))
                backlog = RELUCTANCE * placer->devices[i].backlog;
            seconds += moving;
        }
        const double end = later(backlog, ready) + seconds;
        if (earliest == 0 || end < earliest) {
            best = device;
            earliest = end;
            booking->device = &placer->devices[i];
            booking->seconds = seconds;
        }
    }
    return best;
}

/* A timed queue slows every launch, so only some go there. */
static clutil_queue *queue_for(clutil_device *device, const struct booking *booking)
{
    struct timing *const timing = timing_of(booking->device, booking->key);
    clutil_queue *const sampling = &device->sampling;
    const bool due = timing->placements++ % SAMPLE_EVERY == 0 || timing->samples < FIRST_SAMPLES;
    if (due && !sampling->stream)
        *sampling =
            (clutil_queue){.context = device->context,
                           .device = device,
                           .stream = clu_stream_create(&device->state, CLU_SAMPLING_STREAM, true)};
    return due && sampling->stream ? sampling : &device->automatic;
}

/* ---- Booking ---- */

static void end_booking(struct clu_resource *resource, struct clu_engine *engine)
{
    (void)engine;
    struct booking *const booking = CLU_OWNER(resource, struct booking, resource);
    const struct clu_command *const group = booking->group;
    struct forecast *const device = booking->device;
    clu_list_remove(&booking->link);
    device->backlog = clu_list_empty(&device->bookings) ? 0 : device->backlog - booking->seconds;
    booking->placer->bookings--;
    if (group->time_taken > 0 && !group->cause)
        learn(timing_of(device, booking->key),
              (double)group->time_taken / (double)CLU_SECOND / booking->units);
    free(booking);
}

static bool can_look_ahead(const struct clu_engine *engine, const void *argument)
{
    const struct placer *const placer = argument;
    /* Bookings with nothing running behind them are other callers' still, or this one's own. */
    return placer->bookings < placer->lookahead || clu_list_empty(&engine->busy_streams);
}

/* Each poll takes time from a CPU device, and none is urgent while every device has work. */
static clu_time poll_interval(const struct placer *placer)
{
    double least = placer->devices->backlog;
    for (size_t i = 1; i < placer->queue.context->device_count; i++)
        least = placer->devices[i].backlog < least ? placer->devices[i].backlog : least;
    return (clu_time)(later(least / POLLS_PER_BACKLOG, SHORTEST_NAP_SECONDS) * (double)CLU_SECOND);
}

/* Opens a group for the command. NULL on failure. */
static clutil_queue *book(struct placer *placer, const struct clu_call *call,
                          struct booking *booking)
{
    struct clu_engine *const engine = &placer->queue.context->engine;
    struct clu_caller *const caller = clu_caller(engine);
    struct clu_command *const group = caller ? clu_group_open(caller) : NULL;
    if (!group)
        return NULL;
    clu_wait(engine, can_look_ahead, placer, poll_interval(placer));

    const double units = units_of(call);
    *booking = (struct booking){.resource = {1, end_booking},
                                .placer = placer,
                                .group = group,
                                .key = key_of(call, units),
                                .units = units};
    clutil_device *const device = choose(placer, call, booking);
    note_outputs(booking, call);
    clu_list_append(&booking->device->bookings, &booking->link);
    booking->device->backlog += booking->seconds;
    placer->bookings++;
    group->resource = &booking->resource;
    return queue_for(device, booking);
}

static void close_group(struct clu_engine *const *engine)
{
    clu_lock(*engine);
    clu_group_close(*engine, clu_caller(*engine));
    clu_unlock(*engine);
}

static clutil_status place(clutil_queue *queue, const struct clu_call *call)
{
    clutil_context *const context = queue->context;
    if (context->device_count == 1 || call->activity == CLU_ACTIVITY_HOST)
        return call->issue(&context->devices->automatic, call);
    if (clu_inside_command())
        return clu_refuse_inside_command("issue a command");
    struct booking *const booking =
        malloc(sizeof *booking + call->count * sizeof *booking->outputs);
    if (!booking)
        return clu_fail_memory();

    clu_lock(&context->engine);
    clutil_queue *const chosen = book(CLU_OWNER(queue, struct placer, queue), call, booking);
    clu_unlock(&context->engine);
    if (!chosen) {
        free(booking);
        return clutil_last_status();
    }
    CLU_CLEANUP(close_group) struct clu_engine *const booked = &context->engine;
    return call->issue(chosen, call);
}

static void *create_placer(clutil_context *context)
{
    struct placer *const placer =
        calloc(1, sizeof *placer + context->device_count * sizeof *placer->devices);
    if (!placer) {
        clu_fail_memory();
        return NULL;
    }
    placer->queue = (clutil_queue){.context = context, .divert = place};
    for (size_t i = 0; i < context->device_count; i++) {
        clu_list_init(&placer->devices[i].bookings);
        placer->lookahead +=
            clu_clamp(context->hardware[i].facts.compute_units, LEAST_LOOKAHEAD, MOST_LOOKAHEAD);
    }
    return placer;
}

clutil_queue *clutil_context_queue(clutil_context *context)
{
    static const clutil_attachment type = {sizeof type, create_placer, free};
    struct placer *const placer = clutil_attached(context, &type);
    return clu_handle_outcome(placer ? &placer->queue : NULL, "queue");
}

/* A device would end a command at
 *
 *     max(its backlog, when the inputs are written) + the time to bring them + the time to run. */
#include "schedule/placement.h"

#include "base/callback.h"
#include "base/error.h"
#include "base/numbers.h"
#include "commands/launch-call.h"
#include "commands/rows.h"
#include "memory/location.h"

#include <math.h>
#include <stdlib.h>

static const double COMMAND_SECONDS = 10e-6;
/* Data that is copied takes a second device's memory, and data that moves may have to move back. So
 * a device takes work from one that has more of the data only if that is this many times as busy.
 */
static const double RELUCTANCE = 1.5;

struct output {
    uint64_t storage;
    clutil_region region;
};

struct placement {
    struct clu_booking booking;
    size_t device;
    double end; /* in that device's booked seconds */
    size_t output_count;
    struct output outputs[];
};

/* False if the argument touches no buffer. */
static bool read_access(struct clu_access *access, const struct clu_call *call, size_t index)
{
    const clutil_buffer *const buffer = clu_arg_buffer(&call->args[index]);
    if (!buffer)
        return false;
    const clutil_access given = clu_whole_access(call, index);
    return clu_access_check(access, &given, buffer->storage->context) == CLUTIL_OK &&
           access->region.width > 0;
}

/* NULL if it is not a whole command that writes there. Shared ones keep every device busy alike. */
static const struct placement *as_writer(const struct clu_link *link, const struct output *place)
{
    if (CLU_OWNER(link, const struct clu_booking, link)->ended)
        return NULL;
    const struct placement *const whole = CLU_OWNER(link, const struct placement, booking.link);
    for (size_t i = 0; i < whole->output_count; i++)
        if (whole->outputs[i].storage == place->storage &&
            clu_regions_overlap(&whole->outputs[i].region, &place->region))
            return whole;
    return NULL;
}

static double seconds_until_written(const struct clu_scheduler *scheduler,
                                    const struct clu_access *input)
{
    const struct output place = {input->buffer->storage->id, clu_in_storage(input)};
    const struct clu_link *link = scheduler->bookings.previous;
    for (size_t seen = 0; link != &scheduler->bookings && seen < scheduler->lookahead;
         seen++, link = link->previous) {
        const struct placement *const writer = as_writer(link, &place);
        if (writer)
            return writer->end - scheduler->backlogs[writer->device].retired;
    }
    return 0;
}

static bool continues_last(const struct placement *placement)
{
    const struct clu_link *const bookings = &placement->booking.scheduler->bookings;
    const struct placement *const last = clu_list_empty(bookings) || placement->output_count == 0
                                             ? NULL
                                             : as_writer(bookings->previous, placement->outputs);
    return last && last->device == placement->device;
}

struct shortfall {
    size_t bytes; /* counted once for each link that they cross */
    double seconds;
};

static struct shortfall shortfall_on(const clutil_device *device, const struct clu_call *call)
{
    clutil_model *const model = device->context->model;
    struct shortfall sum = {0};
    for (size_t i = 0; i < call->count; i++) {
        struct clu_access access;
        if (!read_access(&access, call, i) || !access.reads)
            continue;
        const clutil_region region = clu_in_storage(&access);
        const struct clu_shortfall lacking =
            clu_shortfall_of(access.buffer->storage, &region, device);
        const size_t up = lacking.on_host + lacking.elsewhere;
        sum.bytes += up + lacking.elsewhere;
        if (up > 0)
            sum.seconds += clu_model_transfer_seconds(model, device->hardware, CLU_UP, up);
        if (lacking.elsewhere > 0)
            sum.seconds +=
                clu_model_transfer_seconds(model, device->hardware, CLU_DOWN, lacking.elsewhere);
    }
    return sum;
}

/* Among those whose fraction is 1. Adds to each one's seconds. */
static size_t choose(struct clu_booking *booking, const struct clu_call *call)
{
    const struct clu_scheduler *const scheduler = booking->scheduler;
    const clutil_context *const context = scheduler->queue.context;
    double ready = 0;
    for (size_t i = 0; i < call->count; i++) {
        struct clu_access access;
        if (read_access(&access, call, i) && access.reads)
            ready = clu_greater(ready, seconds_until_written(scheduler, &access));
    }
    size_t fewest = SIZE_MAX, best = 0;
    for (size_t i = 0; i < context->device_count; i++)
        if (booking->fraction[i] > 0)
            fewest = clu_min(fewest, shortfall_on(&context->devices[i], call).bytes);
    double earliest = INFINITY;
    for (size_t i = 0; i < context->device_count; i++) {
        if (booking->fraction[i] == 0)
            continue;
        const struct shortfall lacking = shortfall_on(&context->devices[i], call);
        const double backlog =
            clu_backlog_seconds(scheduler, i) * (lacking.bytes > fewest ? RELUCTANCE : 1);
        booking->seconds[i] += COMMAND_SECONDS + lacking.seconds;
        const double end = clu_greater(backlog, ready) + booking->seconds[i];
        best = end < earliest ? i : best;
        earliest = clu_lesser(earliest, end);
    }
    return best;
}

/* Sets the fraction to 1 where the call could go. One that fits nowhere goes where it suits, to be
 * refused there. Returns whether it suits any. */
static bool find_candidates(struct clu_booking *booking, const struct clu_call *call)
{
    const clutil_context *const context = booking->scheduler->queue.context;
    const clutil_device *const owner = call->task.owner;
    if (owner && clu_call_suits(call, owner) && clu_call_fits(call, owner)) {
        booking->fraction[owner->hardware->index] = 1;
        return true;
    }
    double *suitable = NULL;
    bool fits_any = false;
    for (size_t i = 0; i < context->device_count; i++) {
        if (!clu_call_suits(call, &context->devices[i]))
            continue;
        suitable = suitable ? suitable : &booking->fraction[i];
        booking->fraction[i] = clu_call_fits(call, &context->devices[i]);
        fits_any |= booking->fraction[i] > 0;
    }
    if (suitable && !fits_any)
        *suitable = 1;
    return suitable != NULL;
}

static clutil_queue *book(struct placement *placement, const struct clu_call *call)
{
    struct clu_booking *const booking = &placement->booking;
    clutil_context *const context = booking->scheduler->queue.context;
    placement->device = choose(booking, call);
    for (size_t i = 0; i < context->device_count; i++)
        booking->fraction[i] = i == placement->device;
    for (size_t i = 0; i < call->count; i++) {
        struct clu_access access;
        if (read_access(&access, call, i) && clu_call_writes(call, i))
            placement->outputs[placement->output_count++] =
                (struct output){access.buffer->storage->id, clu_in_storage(&access)};
    }
    clutil_device *const device = &context->devices[placement->device];
    if (continues_last(placement) &&
        clu_model_has_measured(context->model, device->hardware, booking->work))
        booking->weight = CLU_CONTINUATION;
    clu_booking_confirm(booking);
    placement->end = booking->scheduler->backlogs[placement->device].booked;
    /* A timed queue slows every launch, so only some go there. */
    return clu_model_wants_sample(context->model, device->hardware, booking->work)
               ? clu_timed_queue(device)
               : &device->automatic;
}

clutil_status clu_place(struct clu_scheduler *scheduler, const struct clu_call *call)
{
    struct clu_engine *const engine = &scheduler->queue.context->engine;
    struct clu_booking *const booking = clu_booking_create(
        scheduler, call, sizeof(struct placement) + call->count * sizeof(struct output));
    if (!booking)
        return clutil_last_status();
    if (!find_candidates(booking, call)) {
        free(booking);
        /* A launch has passed its check on some device, and only needed memory to do so again. */
        if (call->kernel)
            return clu_fail_memory();
        return clutil_fail(CLUTIL_ERROR_UNSUPPORTED, "%s can run on none of the context's devices",
                           call->label);
    }
    clu_lock(engine);
    clutil_queue *const queue = clu_booking_open(booking, false)
                                    ? NULL
                                    : book(CLU_OWNER(booking, struct placement, booking), call);
    clu_unlock(engine);
    if (!queue)
        return clutil_last_status();
    CLU_CLEANUP(clu_booking_close) struct clu_engine *const booked = engine;
    return call->issue(queue, call);
}

#include "schedule/booking.h"

#include "base/error.h"
#include "base/numbers.h"
#include "commands/program.h"
#include "submission/lifecycle.h"
#include "submission/progress.h"

#include <math.h>
#include <stdlib.h>

enum { POLLS_PER_BACKLOG = 8 };

/* The factor by which devices that are alike may seem to differ, when they share cores. */
static const double NOISE = 3;
static const double SHORTEST_NAP_SECONDS = 100e-6;

double clu_units_of(const struct clu_call *call)
{
    double units = 1;
    for (size_t d = 0; call->kernel && d < call->grid.dimensions; d++)
        units *= (double)clu_max(call->grid.size[d], 1);
    for (size_t i = 0; !call->kernel && i < call->count; i++) {
        const clutil_access *const access = &call->args[i].as.access;
        units += (double)(access->partial || access->host ? clu_region_bytes(&access->region)
                                                          : access->buffer->size);
    }
    return call->task.operations > 0 ? call->task.operations : units;
}

clu_work clu_work_of(const struct clu_call *call, double units)
{
    return clu_work_sized(call->kernel ? call->kernel->work : clu_work_named(call->label), units);
}

static void end(struct clu_resource *resource, struct clu_engine *engine)
{
    struct clu_booking *const booking = CLU_OWNER(resource, struct clu_booking, resource);
    struct clu_scheduler *const scheduler = booking->scheduler;
    const clutil_context *const context = scheduler->queue.context;
    const bool succeeded = !booking->group->cause;
    clu_list_remove(&booking->link);
    scheduler->weight -= booking->weight;
    for (size_t i = 0; i < context->device_count; i++) {
        struct clu_backlog *const backlog = &scheduler->backlogs[i];
        if (booking->fraction[i] == 0)
            continue;
        backlog->retired += booking->seconds[i];
        if (--backlog->count == 0)
            *backlog = (struct clu_backlog){0};
        booking->seconds[i] = clu_seconds(booking->times[i]);
        if (succeeded && booking->times[i] > 0)
            clu_model_record(engine->model, &context->hardware[i], booking->work,
                             booking->fraction[i] * booking->units, booking->seconds[i]);
    }
    if (booking->ended)
        booking->ended(booking, succeeded ? booking->seconds : NULL);
    free(booking);
}

struct clu_booking *clu_booking_create(struct clu_scheduler *scheduler, const struct clu_call *call,
                                       size_t size)
{
    const size_t devices = scheduler->queue.context->device_count,
                 head = clu_round_up(size, sizeof(double));
    struct clu_booking *const booking =
        calloc(1, head + devices * (2 * sizeof(double) + sizeof(clu_time)));
    if (!booking) {
        clu_fail_memory();
        return NULL;
    }
    double *const arrays = (void *)((char *)booking + head);
    const double units = clu_units_of(call);
    *booking = (struct clu_booking){.resource = {1, end},
                                    .scheduler = scheduler,
                                    .work = clu_work_of(call, units),
                                    .units = units,
                                    .weight = CLU_DECISION,
                                    .seconds = arrays,
                                    .fraction = arrays + devices,
                                    .times = (void *)(arrays + 2 * devices)};
    return booking;
}

static bool can_look_ahead(const struct clu_engine *engine, const void *argument)
{
    const struct clu_scheduler *const scheduler = argument;
    /* With nothing in a driver, the bookings may be waiting for this very thread. */
    return scheduler->weight < scheduler->lookahead || clu_list_empty(&engine->busy_streams);
}

/* Each poll takes time from a CPU device, and none is urgent while every device has work. */
static clu_time poll_interval(const struct clu_scheduler *scheduler)
{
    double least = INFINITY;
    for (size_t i = 0; i < scheduler->queue.context->device_count; i++)
        least = clu_lesser(least, clu_backlog_seconds(scheduler, i));
    return (clu_time)(clu_greater(clu_lesser(least, 1) / POLLS_PER_BACKLOG, SHORTEST_NAP_SECONDS) *
                      (double)CLU_SECOND);
}

clutil_status clu_booking_open(struct clu_booking *booking, bool latency_matters)
{
    struct clu_scheduler *const scheduler = booking->scheduler;
    clutil_context *const context = scheduler->queue.context;
    struct clu_engine *const engine = &context->engine;
    struct clu_caller *const caller =
        clu_refuse_inside_command("issue a command") == CLUTIL_OK ? clu_caller(engine) : NULL;
    struct clu_command *const group = caller ? clu_group_open(caller) : NULL;
    if (!group) {
        free(booking);
        return clutil_last_status();
    }
    clu_wait(engine, can_look_ahead, scheduler, latency_matters ? 0 : poll_interval(scheduler));
    booking->group = group;
    group->resource = &booking->resource;
    group->device_times = booking->times;
    clu_model_predict(context->model, context->hardware, context->device_count, booking->work,
                      booking->units, booking->seconds);
    clu_even_out(context->hardware, context->device_count, booking->seconds, NOISE);
    return CLUTIL_OK;
}

void clu_booking_confirm(struct clu_booking *booking)
{
    struct clu_scheduler *const scheduler = booking->scheduler;
    for (size_t i = 0; i < scheduler->queue.context->device_count; i++) {
        booking->seconds[i] *= booking->fraction[i];
        scheduler->backlogs[i].booked += booking->seconds[i];
        scheduler->backlogs[i].count += booking->fraction[i] > 0;
    }
    clu_list_append(&scheduler->bookings, &booking->link);
    scheduler->weight += booking->weight;
}

void clu_booking_close(struct clu_engine *const *engine)
{
    clu_lock(*engine);
    clu_group_close(*engine, clu_caller(*engine));
    clu_unlock(*engine);
}

clutil_queue *clu_timed_queue(clutil_device *device)
{
    if (!device->sampling.stream)
        device->sampling =
            (clutil_queue){.context = device->context,
                           .device = device,
                           .stream = clu_stream_create(&device->state, CLU_SAMPLING_STREAM, true)};
    return device->sampling.stream ? &device->sampling : &device->automatic;
}

/* The partition belongs to the buffers, so that all launches on the same rows cut them alike. */
#include "schedule/sharing.h"

#include "base/callback.h"
#include "base/error.h"
#include "base/numbers.h"
#include "commands/launch-call.h"
#include "commands/pieces.h"
#include "schedule/partition.h"
#include "schedule/placement.h"

#include <math.h>
#include <stdlib.h>

/* Of a budget: the rest is for halos, and for the room that lets a cut move. */
static const double USABLE = 0.9;
/* A share that takes less gains less from sending its edges first than their launches cost. */
static const double LEAST_SECONDS_FOR_EDGES = 100e-6;

struct shared_partition {
    struct clu_resource resource;
    struct clu_partition partition;
    double bytes; /* of the rows of the largest launch */
    size_t launches;
    struct clu_part parts[];
};

struct sharing {
    struct clu_booking booking;
    struct shared_partition *shared;
    unsigned moves; /* the partition's, when it was cut */
    size_t ends[];  /* by device */
};

static void drop_partition(struct clu_resource *resource, struct clu_engine *engine)
{
    (void)engine;
    free(CLU_OWNER(resource, struct shared_partition, resource));
}

/* From the booking's predictions. NULL on failure. */
static struct shared_partition *create_partition(struct clu_booking *booking)
{
    const clutil_context *const context = booking->scheduler->queue.context;
    const size_t count = context->device_count;
    struct shared_partition *const shared =
        calloc(1, sizeof *shared + count * sizeof *shared->parts);
    if (!shared) {
        clu_fail_memory();
        return NULL;
    }
    shared->resource.drop = drop_partition;
    shared->partition = (struct clu_partition){.count = count, .parts = shared->parts};
    clu_even_out(context->hardware, count, booking->seconds, INFINITY); /* it times them itself */
    for (size_t i = 0; i < count; i++)
        shared->parts[i].speed = 1 / booking->seconds[i];
    return shared;
}

static void fit_to_memory(struct shared_partition *shared, const clutil_context *context,
                          double bytes)
{
    if (bytes <= shared->bytes)
        return;
    shared->bytes = bytes;
    shared->partition.moving_seconds = 0;
    bool overfull = shared->partition.moves == 0;
    for (size_t i = 0; i < context->device_count; i++) {
        const struct clu_hardware *const hardware = &context->hardware[i];
        shared->parts[i].capacity = USABLE * (double)hardware->budget / bytes;
        overfull |= shared->parts[i].share > shared->parts[i].capacity;
        shared->partition.moving_seconds = clu_greater(
            shared->partition.moving_seconds,
            clu_model_transfer_seconds(context->model, hardware, CLU_DOWN, (size_t)bytes) +
                clu_model_transfer_seconds(context->model, hardware, CLU_UP, (size_t)bytes));
    }
    if (overfull)
        clu_partition_share_out(&shared->partition);
}

static bool has_rows(const clutil_arg *arg)
{
    return clu_arg_splits(arg) && !clu_arg_reduces(arg);
}

/* The most used among those of the launch's buffers, which all then get it. A launch without rows
 * keeps it with a reduction. With a reference; NULL on failure. */
static struct shared_partition *find_partition(struct clu_booking *booking,
                                               const struct clu_call *call)
{
    clutil_context *const context = booking->scheduler->queue.context;
    struct clu_storage *storages[CLU_MAX_SPLIT_ARGUMENTS];
    size_t count = 0;
    double bytes = 1;
    for (const clutil_arg *arg = call->args; arg < call->args + call->count; arg++)
        if (has_rows(arg)) {
            storages[count++] = arg->as.split.buffer->storage;
            bytes += (double)clu_split_range(&arg->as.split).width;
        }
    for (const clutil_arg *arg = call->args; count == 0; arg++)
        if (clu_arg_splits(arg))
            storages[count++] = arg->as.split.buffer->storage;

    struct shared_partition *shared = NULL;
    for (size_t i = 0; i < count; i++) {
        struct shared_partition *const other = (struct shared_partition *)storages[i]->partition;
        shared = other && (!shared || other->launches > shared->launches) ? other : shared;
    }
    if (!shared && !(shared = create_partition(booking)))
        return NULL;
    shared->launches++;
    clu_resource_retain(&shared->resource);
    for (size_t i = 0; i < count; i++) {
        clu_resource_release(storages[i]->partition, &context->engine);
        storages[i]->partition = clu_resource_retain(&shared->resource);
    }
    fit_to_memory(shared, context, bytes);
    return shared;
}

static void learn(struct clu_booking *booking, const double *seconds)
{
    struct sharing *const sharing = CLU_OWNER(booking, struct sharing, booking);
    if (!sharing->shared)
        return;
    if (seconds && sharing->moves == sharing->shared->partition.moves)
        clu_partition_observe(&sharing->shared->partition, sharing->ends, seconds);
    clu_resource_release(&sharing->shared->resource, &booking->scheduler->queue.context->engine);
}

struct edge {
    size_t ids;
    bool periodic;
};

/* Notes the launch's halos, and tells from earlier ones what others will read of its results. */
static struct edge find_edge(const struct clu_call *call, size_t group)
{
    struct edge edge = {0};
    for (size_t i = 0; i < call->count; i++) {
        const clutil_arg *const arg = &call->args[i];
        if (!has_rows(arg) || arg->kind == CLUTIL_ARG_MAPPED)
            continue;
        struct clu_storage *const storage = arg->as.split.buffer->storage;
        const size_t row = arg->as.split.by.rows.size;
        const size_t halo = clu_min(arg->as.split.by.rows.halo, storage->whole.size / row);
        storage->halo = clu_max(storage->halo, halo * row);
        storage->periodic |= arg->kind == CLUTIL_ARG_PERIODIC_ROWS;
        if (!clu_call_writes(call, i))
            continue;
        const size_t rows = clu_divide_up(storage->halo, row);
        edge.ids =
            clu_max(edge.ids,
                    arg->kind == CLUTIL_ARG_GROUP_ROWS ? rows * group : clu_round_up(rows, group));
        edge.periodic |= storage->periodic;
    }
    return edge;
}

/* Returns how many shares there are; none on failure. */
static size_t book(struct sharing *sharing, const struct clu_call *call, const clutil_grid *grid,
                   const bool *able, struct clu_share *shares)
{
    struct clu_booking *const booking = &sharing->booking;
    clutil_context *const context = booking->scheduler->queue.context;
    const size_t total = grid->size[grid->dimensions - 1],
                 group = grid->group[grid->dimensions - 1];
    const size_t origin = clu_all_ids(grid).begin;
    booking->ended = learn;
    sharing->shared = find_partition(booking, call);
    if (sharing->shared) {
        sharing->moves = sharing->shared->partition.moves;
        clu_partition_cut(&sharing->shared->partition, able, total, group, sharing->ends);
    }
    const struct edge edge = find_edge(call, group);
    size_t count = 0;
    for (size_t i = 0, begin = 0; i < context->device_count; begin = sharing->ends[i++]) {
        const size_t end = sharing->ends[i];
        booking->fraction[i] = (double)(end - begin) / (double)total;
        const bool pays = edge.ids <= (end - begin) / 4 &&
                          booking->fraction[i] * booking->seconds[i] >= LEAST_SECONDS_FOR_EDGES;
        if (end > begin)
            shares[count++] =
                (struct clu_share){clu_timed_queue(&context->devices[i]),
                                   {origin + begin, origin + clu_round_up(end, group)},
                                   {pays && (begin > 0 || edge.periodic) ? edge.ids : 0,
                                    pays && (end < total || edge.periodic) ? edge.ids : 0}};
    }
    clu_booking_confirm(booking);
    return count;
}

static clutil_status issue(struct clu_scheduler *scheduler, const struct clu_call *call,
                           const clutil_grid *grid, const bool *able, struct clu_share *shares)
{
    clutil_context *const context = scheduler->queue.context;
    struct clu_booking *const booking = clu_booking_create(
        scheduler, call, sizeof(struct sharing) + context->device_count * sizeof(size_t));
    if (!booking)
        return clutil_last_status();
    clu_lock(&context->engine);
    const clutil_status opened = clu_booking_open(booking, true);
    const size_t count =
        opened ? 0 : book(CLU_OWNER(booking, struct sharing, booking), call, grid, able, shares);
    clu_unlock(&context->engine);
    if (opened != CLUTIL_OK)
        return opened;
    CLU_CLEANUP(clu_booking_close) struct clu_engine *const booked = &context->engine;
    return count > 0 ? clu_launch_shares(call, shares, count) : clutil_last_status();
}

/* Returns how many devices could take a share, and stores the grid for them. */
static size_t find_able(bool *able, clutil_grid *grid, const struct clu_call *call,
                        clutil_context *context)
{
    size_t count = 0;
    for (clutil_device *device = context->devices;
         device < context->devices + context->device_count; device++) {
        if (!clu_call_suits(call, device) || !clu_launch_divides(call, device))
            continue;
        *grid = clu_divisible_grid(call, device);
        if (grid->size[grid->dimensions - 1] <= grid->group[grid->dimensions - 1])
            return 0;
        count += able[device->hardware->index] = clu_can_run_pieces(call, device);
    }
    return count;
}

clutil_status clu_share_launch(struct clu_scheduler *scheduler, const struct clu_call *call)
{
    clutil_context *const context = scheduler->queue.context;
    struct clu_share *const shares = calloc(context->device_count, sizeof *shares + sizeof(bool));
    if (!shares)
        return clu_fail_memory();
    bool *const able = (bool *)(shares + context->device_count);
    clutil_grid grid;
    const bool shared = find_able(able, &grid, call, context) > 1;
    if (!shared)
        clutil_log(context, CLUTIL_LOG_INFO,
                   "kernel %s runs on one device: sharing needs two that can run it, more than one "
                   "row of groups, and rows or a reduction for all that it may write",
                   call->label);
    const clutil_status status =
        shared ? issue(scheduler, call, &grid, able, shares) : clu_place(scheduler, call);
    free(shares);
    return status;
}

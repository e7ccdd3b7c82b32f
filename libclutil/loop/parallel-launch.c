/* clutil_parallel_launch: a loop over host arrays, in chunks that fit the devices. */
#include "base/callback.h"
#include "base/error.h"
#include "base/numbers.h"
#include "commands/launch-call.h"
#include "loop/array-chunk.h"
#include "loop/arrays.h"

/* One slot uploads, one computes, one downloads, and one covers the dispatcher's delay. */
enum { SLOTS = CLU_MOST_SLOTS };

/* Enough for transfers at full speed. More would only lengthen the ends that nothing overlaps. */
#define CHUNK_BYTES (64 * CLU_MIB)

static size_t chunk_footprint(const struct clu_array_launch *launch, size_t indices)
{
    const size_t first = launch->call.grid.offset[launch->axis];
    return launch->whole_grid
               ? clu_homes_footprint(&launch->homes, (struct clu_ids){first, first + indices})
               : clu_arrays_chunk_footprint(launch->call.args, launch->call.count, indices);
}

/* The slots take half of what the shared data leaves of the smallest budget. */
static void fit_to_memory(struct clu_loop *loop, const struct clu_array_launch *launch)
{
    size_t budget = SIZE_MAX;
    for (size_t i = 0; i < clutil_device_count(loop->context); i++)
        if (clu_loop_uses_device(loop, i))
            budget = clu_min(budget, clutil_device_budget(clutil_device_at(loop->context, i)));
    const size_t shared = clu_arrays_shared_footprint(launch->call.args, launch->call.count);
    const size_t room = (budget - clu_min(shared, budget)) / 2;

    struct clu_chunk_limits *const limits = &loop->limits;
    const size_t whole = clu_round_up(loop->total, launch->group);
    size_t most = clu_min(limits->least, whole);
    const size_t smallest = chunk_footprint(launch, most);
    loop->slots = smallest == 0 ? SLOTS : (unsigned)clu_clamp(room / smallest, 1, SLOTS);
    while (most < whole && most <= SIZE_MAX / 2 &&
           chunk_footprint(launch, clu_min(2 * most, whole)) <= clu_min(room / SLOTS, CHUNK_BYTES))
        most *= 2;
    if (most < whole)
        limits->most = clu_min(limits->most, most);
}

/* What a kernel did to a buffer, to rows or to a reduction cannot be undone. */
static bool can_be_undone(const struct clu_call *call)
{
    for (size_t i = 0; i < call->count; i++)
        if (clu_arg_buffer(&call->args[i]) && clu_call_writes(call, i))
            return false;
    return true;
}

static clutil_status read_grid(struct clu_loop *loop, struct clu_array_launch *launch)
{
    const clutil_grid *const grid = &launch->call.grid;
    if (grid->dimensions < 1 || grid->dimensions > 3)
        return clutil_fail(CLUTIL_ERROR_ARGUMENT, "the grid has %u dimensions, and not 1, 2 or 3",
                           grid->dimensions);
    launch->axis = grid->dimensions - 1;
    launch->group = clu_max(grid->group[launch->axis], 1);
    loop->begin = grid->offset[launch->axis];
    loop->total = grid->size[launch->axis];
    if (loop->total > SIZE_MAX - loop->begin ||
        launch->group - 1 > SIZE_MAX - loop->begin - loop->total)
        return clutil_fail(CLUTIL_ERROR_ARGUMENT, "the grid's last dimension overflows");
    for (unsigned i = 0; i < launch->axis; i++)
        if (grid->size[i] == 0)
            loop->total = 0;
    return clu_loop_require_multiple(loop, launch->group);
}

static bool counts_from_chunk(const clutil_arg *arg)
{
    return arg->kind == CLUTIL_ARG_CHUNK_BEGIN || arg->kind == CLUTIL_ARG_CHUNK_COUNT ||
           (clu_array_of(arg) && arg->as.array.split);
}

static clutil_status make_homes(struct clu_loop *loop, struct clu_array_launch *launch)
{
    bool has_rows = false;
    launch->whole_grid = true;
    for (size_t i = 0; i < launch->call.count; i++) {
        const clutil_arg *const arg = &launch->call.args[i];
        has_rows |= clu_arg_splits(arg) && !clu_arg_reduces(arg);
        launch->whole_grid &= !counts_from_chunk(arg);
    }
    if (has_rows && !launch->whole_grid)
        return clutil_fail(CLUTIL_ERROR_ARGUMENT,
                           "kernel %s: with rows it sees the whole grid, so it cannot also have "
                           "split arrays, CLUTIL_CHUNK_BEGIN or CLUTIL_CHUNK_COUNT",
                           launch->call.label);
    if (clu_homes_begin(&launch->homes, loop, &launch->call) != CLUTIL_OK)
        return clutil_last_status();
    launch->call = launch->homes.call;
    if (launch->whole_grid) {
        const clutil_device *const first = launch->homes.shares->queue->device;
        launch->group = clu_divisible_grid(&launch->call, first).group[launch->axis];
    }
    return clu_loop_require_multiple(loop, launch->group);
}

static clutil_status run(struct clu_loop *loop, struct clu_array_launch *launch)
{
    const bool splits = clu_call_splits(&launch->call);
    if (splits ? make_homes(loop, launch)
               : clu_arrays_check(&launch->call, loop->begin, loop->begin + loop->total))
        return clutil_last_status();
    fit_to_memory(loop, launch);
    const size_t chosen =
        loop->options.devices ? loop->options.device_count : loop->context->device_count;
    launch->recovers = chosen > 1 && can_be_undone(&launch->call);
    loop->undo = launch->recovers ? clu_undo_array_chunk : NULL;
    if (clu_array_launch_allocate(launch) != CLUTIL_OK || clu_loop_run(loop) != CLUTIL_OK)
        return clutil_last_status();
    return splits ? clu_homes_finish(&launch->homes) : CLUTIL_OK;
}

clutil_status clutil_parallel_launch_args(clutil_context *context,
                                          const clutil_loop_options *options, clutil_kernel *kernel,
                                          clutil_grid grid, const clutil_arg *args, size_t count)
{
    CLU_CLEANUP(clu_array_launch_free) struct clu_array_launch launch = {.context = context};
    struct clu_loop loop = {
        .stride = 1, .key = (uintptr_t)kernel, .body = clu_run_array_chunk, .user = &launch};
    if (clu_loop_configure(&loop, context, options) != CLUTIL_OK)
        return clutil_last_status();
    if (!kernel)
        return clutil_refuse_null("kernel");
    if (!args && count > 0)
        return clutil_fail(CLUTIL_ERROR_ARGUMENT, "the list of arguments is NULL");
    launch.call = clu_launch_call(kernel, grid, args, count);
    if (read_grid(&loop, &launch) != CLUTIL_OK)
        return clutil_last_status();
    // NOLINTNEXTLINE(clang-analyzer-unix.Malloc): it does not see cleanups
    return clu_outcome(loop.total == 0 ? clu_loop_run(&loop) : run(&loop, &launch));
}

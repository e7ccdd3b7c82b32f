#include "commands/pieces.h"

#include "base/error.h"
#include "base/numbers.h"
#include "commands/aliasing.h"
#include "commands/grid.h"
#include "commands/launch.h"
#include "commands/partials.h"
#include "commands/row-check.h"
#include "commands/wrapped.h"
#include "memory/residency.h"

enum {
    CHOSEN_GROUP = 256,
    PIECES_IN_MEMORY = 3, /* one is uploaded and one downloaded while another runs */
};

clutil_status clu_split_launch_check(const struct clu_call *call, const clutil_device *device)
{
    clutil_grid fitted;
    if (clu_launch_outline(call, device, &fitted) != CLUTIL_OK)
        return clutil_last_status();
    const struct clu_signature *const signature = clu_signature_on(call->kernel, device);
    if (call->count > CLU_MAX_SPLIT_ARGUMENTS)
        return clutil_fail(CLUTIL_ERROR_UNSUPPORTED,
                           "kernel %s has more than the %d arguments that a split launch can have",
                           signature->name, CLU_MAX_SPLIT_ARGUMENTS);
    for (size_t i = 0; i < call->count; i++)
        if (clu_arg_splits(&call->args[i]) &&
            clu_split_check(&call->args[i], &signature->parameters[i], &call->grid, false))
            return clu_blame_parameter(signature, i);
    if (fitted.dimensions == 0)
        return CLUTIL_OK;
    return clu_check_row_count(call) ? clutil_last_status()
                                     : clu_check_split_aliasing(call, signature);
}

bool clu_launch_divides(const struct clu_call *call, const clutil_device *device)
{
    const struct clu_signature *const signature = clu_signature_on(call->kernel, device);
    for (size_t i = 0; i < call->count; i++)
        if (call->args[i].kind == CLUTIL_ARG_BUFFER &&
            clu_arg_writes(&call->args[i], &signature->parameters[i]))
            return false;
    return !clu_launches_nothing(call);
}

clutil_grid clu_divisible_grid(const struct clu_call *call, const clutil_device *device)
{
    const clutil_context *const context = device->context;
    size_t most = CHOSEN_GROUP;
    for (size_t i = 0; i < context->device_count; i++)
        most = clu_min(most, context->hardware[i].facts.max_group_size);
    clutil_grid grid;
    clu_launch_outline(call, device, &grid);
    clu_grid_choose_group(&grid, most);
    /* Rows are lowered by the size that was asked for, before it was rounded up. */
    grid.size[grid.dimensions - 1] = call->grid.size[grid.dimensions - 1];
    return grid;
}

bool clu_can_run_pieces(const struct clu_call *call, clutil_device *device)
{
    const struct clu_error_state own = clu_error_set_aside();
    const bool can = clu_wrapper_of(call->kernel, device, clu_wrapping_for(&call->grid)) != NULL;
    if (!can)
        clutil_log(device->context, CLUTIL_LOG_INFO, "%s", clutil_last_error());
    clu_error_restore(own);
    return can;
}

/* NULL on failure. */
static struct clu_command *create_piece(const struct clu_call *lowered, struct clu_share piece,
                                        struct clu_access *accesses)
{
    clutil_device *const device = piece.queue->device;
    struct clu_instance *const wrapper =
        clu_wrapper_of(lowered->kernel, device, clu_wrapping_for(&lowered->grid));
    struct clu_command *const command =
        wrapper ? clu_launch_create(lowered, device, accesses, false) : NULL;
    if (!command)
        return NULL;
    const struct clu_launch *const whole = command->payload;
    const clutil_grid grid = clu_piece_grid(&whole->grid, piece.ids.begin, piece.ids.end);
    clu_bind_shifted(command, accesses);
    clu_launch_wrap(command, wrapper, &grid, device);
    return command;
}

bool clu_add_piece(struct clu_steps *steps, const struct clu_call *lowered, struct clu_share piece)
{
    struct clu_access accesses[CLU_MAX_ACCESSES];
    struct clu_command *const command = create_piece(lowered, piece, accesses);
    return clu_steps_add(steps, (struct clu_step){piece.queue, command, accesses,
                                                  &lowered->kernel->program->resource});
}

/* ---- Cutting a share until its pieces fit ---- */

struct cutting {
    const struct clu_call *call;
    const struct clu_partials *partials;
    size_t share; /* its number */
    const clutil_queue *queue;
    struct clu_steps *steps;
    struct clu_lowered lowered; /* the piece in hand */
};

static void lower(struct cutting *cutting, struct clu_ids ids)
{
    clu_lower(&cutting->lowered, cutting->call, ids);
    clu_partials_substitute(cutting->partials, cutting->share, cutting->lowered.args);
}

/* A piece that cannot be made takes nothing: it fails again when it is added. */
static size_t footprint_of(struct cutting *cutting, struct clu_ids ids)
{
    struct clu_access accesses[CLU_MAX_ACCESSES];
    lower(cutting, ids);
    struct clu_command *const command = create_piece(
        &cutting->lowered.call, (struct clu_share){cutting->queue, .ids = ids}, accesses);
    const size_t bytes =
        command ? clu_least_footprint(accesses, command->use_count, cutting->queue->device) : 0;
    clu_command_release(command);
    return bytes;
}

static bool cut(struct cutting *cutting, struct clu_ids ids, size_t most)
{
    const clutil_grid *const grid = &cutting->call->grid;
    const struct clu_hardware *const hardware = cutting->queue->device->hardware;
    const size_t group = grid->group[grid->dimensions - 1], groups = (ids.end - ids.begin) / group;
    const size_t bytes = footprint_of(cutting, ids);
    if (bytes <= (groups > 1 ? most : hardware->budget))
        return clu_add_piece(cutting->steps, &cutting->lowered.call,
                             (struct clu_share){cutting->queue, .ids = ids});
    if (groups == 1) {
        cutting->steps->status =
            clutil_fail(CLUTIL_ERROR_DEVICE_MEMORY,
                        "kernel %s: even one work-group's rows, with the buffers that have none, "
                        "do not fit %s: "
                        "its budget is %zu bytes (see CLUTIL_MEMORY), and %zu for one allocation",
                        cutting->call->label, hardware->facts.name, hardware->budget,
                        hardware->facts.max_buffer_size);
        return false;
    }
    const size_t middle = ids.begin + groups / 2 * group;
    return cut(cutting, (struct clu_ids){ids.begin, middle}, most) &&
           cut(cutting, (struct clu_ids){middle, ids.end}, most);
}

static bool add(struct cutting *cutting, size_t begin, size_t end)
{
    const struct clu_share piece = {cutting->queue, .ids = {begin, end}};
    if (begin == end)
        return true;
    lower(cutting, piece.ids);
    return clu_add_piece(cutting->steps, &cutting->lowered.call, piece);
}

static bool add_share(struct cutting *cutting, const struct clu_share *share)
{
    const struct clu_ids ids = share->ids,
                         inner = {ids.begin + share->edges[0], ids.end - share->edges[1]};
    const clutil_grid *const grid = &cutting->call->grid;
    const size_t budget = cutting->queue->device->hardware->budget;
    if (footprint_of(cutting, ids) <= budget)
        return add(cutting, ids.begin, inner.begin) && add(cutting, inner.end, ids.end) &&
               add(cutting, inner.begin, inner.end);
    /* What the first and the last group need is mostly what every piece does. */
    const size_t group = grid->group[grid->dimensions - 1];
    const size_t fixed = clu_min(
        budget, clu_max(footprint_of(cutting, (struct clu_ids){ids.begin, ids.begin + group}),
                        footprint_of(cutting, (struct clu_ids){ids.end - group, ids.end})));
    return cut(cutting, ids, fixed + (budget - fixed) / PIECES_IN_MEMORY);
}

static clutil_status issue_pieces(const struct clu_call *call, const struct clu_share *shares,
                                  size_t count)
{
    struct clu_steps steps = {0};
    struct clu_partials partials;
    struct cutting cutting; /* the arguments are too many to clear */
    cutting.call = call;
    cutting.partials = &partials;
    cutting.steps = &steps;
    bool going = clu_partials_begin(&partials, &steps, call, shares, count);
    for (cutting.share = 0; going && cutting.share < count; cutting.share++) {
        cutting.queue = shares[cutting.share].queue;
        going = add_share(&cutting, &shares[cutting.share]);
    }
    if (going)
        clu_partials_combine(&partials, &steps);
    const clutil_status status = clu_steps_issue(&steps, shares->queue->context);
    clu_partials_end(&partials);
    return status;
}

/* As the kernel itself, with no wrapper. If its data does not fit and it divides, it is left. */
static clutil_status try_whole(const struct clu_call *call, const clutil_queue *queue, bool *left)
{
    struct clu_lowered lowered;
    struct clu_access accesses[CLU_MAX_ACCESSES];
    clu_lower(&lowered, call, clu_all_ids(&call->grid));
    struct clu_command *const command =
        clu_launch_create(&lowered.call, queue->device, accesses, false);
    if (!command)
        return clutil_last_status();
    const bool empty = clu_launch_is_empty(command->payload);
    *left = !empty && !clu_accesses_fit(accesses, command->use_count, queue->device) &&
            clu_launch_divides(call, queue->device);
    if (!empty && !*left)
        return clu_issue(
            queue->context,
            &(struct clu_step){queue, command, accesses, &call->kernel->program->resource}, 1);
    clu_command_release(command);
    return empty ? clu_issue_nothing(queue) : CLUTIL_OK;
}

clutil_status clu_launch_shares(const struct clu_call *call, const struct clu_share *shares,
                                size_t count)
{
    clutil_device *const first = shares->queue->device;
    const struct clu_ids all = clu_all_ids(&call->grid);
    for (size_t i = 0; first->context->settings.check_rows && i < count; i++)
        if (clu_check_rows(call, shares[i]) != CLUTIL_OK)
            return clutil_last_status();
    if (shares->ids.begin == all.begin && shares->ids.end == all.end) {
        bool left = false;
        const clutil_status status = try_whole(call, shares->queue, &left);
        if (!left)
            return status;
    }
    struct clu_call divisible = *call;
    divisible.grid = clu_divisible_grid(call, first);
    return issue_pieces(&divisible, shares, count);
}

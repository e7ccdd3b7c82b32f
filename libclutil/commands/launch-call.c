#include "commands/launch-call.h"

#include "base/error.h"
#include "commands/pieces.h"
#include "commands/wrapped.h"
#include "memory/extent.h"
#include "memory/residency.h"

static clutil_status rehearse_plain(const struct clu_call *call, const clutil_device *device)
{
    struct clu_access accesses[CLU_MAX_ACCESSES];
    struct clu_command *const command = clu_launch_create(call, device, accesses, true);
    const clutil_status status = command ? CLUTIL_OK : clutil_last_status();
    clu_command_release(command);
    return status;
}

static clutil_status rehearse_split(const struct clu_call *call, const clutil_device *device)
{
    if (clu_split_launch_check(call, device) != CLUTIL_OK)
        return clutil_last_status();
    struct clu_lowered lowered;
    clu_lower(&lowered, call, clu_all_ids(&call->grid));
    return rehearse_plain(&lowered.call, device);
}

static clutil_status rehearse(const struct clu_call *call, const clutil_device *device)
{
    return (clu_call_splits(call) ? rehearse_split : rehearse_plain)(call, device);
}

bool clu_call_suits(const struct clu_call *call, const clutil_device *device)
{
    if (!call->kernel)
        return !call->task.can_run || call->task.can_run(device, call->data);
    const struct clu_error_state own = clu_error_set_aside();
    const bool suits = rehearse(call, device) == CLUTIL_OK;
    clu_error_restore(own);
    return suits;
}

clutil_status clu_launch_check(const struct clu_call *call, const clutil_device *device)
{
    const clutil_context *const context = call->kernel->program->context;
    const clutil_device *best = device;
    for (size_t i = 0; !device && i < context->device_count; i++) {
        if (clu_call_suits(call, &context->devices[i]))
            return CLUTIL_OK;
        if (!best || !call->kernel->instances[best->hardware->index].signature)
            best = &context->devices[i];
    }
    return best ? rehearse(call, best) : CLUTIL_OK;
}

bool clu_call_writes(const struct clu_call *call, size_t index)
{
    const clutil_kernel *const kernel = call->kernel;
    const clutil_access_mode mode = clu_arg_mode(&call->args[index]);
    if (!kernel || mode != CLUTIL_ACCESS_DEFAULT)
        return mode != CLUTIL_ACCESS_READ;
    for (size_t i = 0; i < kernel->program->context->device_count; i++) {
        const struct clu_signature *const signature = kernel->instances[i].signature;
        if (signature && index < signature->parameter_count &&
            !signature->parameters[index].read_only)
            return true;
    }
    return false;
}

bool clu_call_fits(const struct clu_call *call, const clutil_device *device)
{
    if (call->activity != CLU_ACTIVITY_COMPUTE || clu_call_splits(call))
        return true;
    struct clu_access accesses[CLU_MAX_ACCESSES];
    size_t count = 0;
    for (size_t i = 0; i < call->count; i++)
        if (clu_arg_buffer(&call->args[i]) &&
            clu_access_check(&accesses[count], &call->args[i].as.access, device->context) ==
                CLUTIL_OK)
            accesses[count++].binding = call->kernel ? CLU_BIND_SHIFTED : CLU_BIND_OFFSET;
    return clu_accesses_fit(accesses, count, device);
}

static bool is_part(const struct clu_access *access)
{
    return access->region.width == 0
               ? access->buffer->size > 0
               : clu_region_end(&access->region) - access->region.offset < access->buffer->size;
}

bool clu_launch_wants_parts(const struct clu_access *accesses, size_t count,
                            const clutil_device *device)
{
    bool has_part = false, is_shared = false;
    for (const struct clu_access *access = accesses; access < accesses + count; access++) {
        has_part |= is_part(access);
        if (is_part(access) && device->has_evicted && !is_shared) {
            clu_lock(&device->context->engine);
            is_shared = clu_is_on_another_device(access->buffer->storage, device);
            clu_unlock(&device->context->engine);
        }
    }
    return is_shared || (has_part && !clu_accesses_fit(accesses, count, device));
}

/* A kernel that can have no wrapper is left to fit, or to be refused, as it is. */
static clutil_status hold_only_parts(struct clu_command *command, struct clu_access *accesses,
                                     clutil_kernel *kernel, clutil_device *device)
{
    const struct clu_launch *const launch = command->payload;
    struct clu_instance *const wrapper = clu_wrapper_of(kernel, device, (struct clu_wrapping){0});
    if (!wrapper)
        return clutil_last_status() == CLUTIL_ERROR_UNSUPPORTED ? CLUTIL_OK : clutil_last_status();
    clu_bind_shifted(command, accesses);
    clu_launch_wrap(command, wrapper, &launch->grid, device);
    return CLUTIL_OK;
}

static clutil_status issue_whole(clutil_queue *queue, const struct clu_call *call)
{
    struct clu_access accesses[CLU_MAX_BUFFERS];
    struct clu_command *const command = clu_launch_create(call, queue->device, accesses, false);
    if (!command)
        return clutil_last_status();
    if (clu_launch_is_empty(command->payload)) {
        clu_command_release(command);
        return clu_issue_nothing(queue);
    }
    if (clu_launch_wants_parts(accesses, command->use_count, queue->device) &&
        hold_only_parts(command, accesses, call->kernel, queue->device) != CLUTIL_OK) {
        clu_command_release(command);
        return clutil_last_status();
    }
    const struct clu_step step = {queue, command, accesses, &call->kernel->program->resource};
    return clu_issue(queue->context, &step, 1);
}

static clutil_status issue(clutil_queue *queue, const struct clu_call *call)
{
    if (clu_kernel_check_context(call->kernel, queue->context) != CLUTIL_OK)
        return clutil_last_status();
    if (queue->divert)
        return clu_launch_check(call, queue->device) ? clutil_last_status()
                                                     : queue->divert(queue, call);
    if (!clu_call_splits(call))
        return issue_whole(queue, call);
    if (clu_split_launch_check(call, queue->device) != CLUTIL_OK)
        return clutil_last_status();
    return clu_launch_shares(call, &(struct clu_share){queue, .ids = clu_all_ids(&call->grid)}, 1);
}

struct clu_call clu_launch_call(clutil_kernel *kernel, clutil_grid grid, const clutil_arg *args,
                                size_t count)
{
    return (struct clu_call){.issue = issue,
                             .label = kernel->name,
                             .activity = CLU_ACTIVITY_COMPUTE,
                             .args = args,
                             .count = count,
                             .kernel = kernel,
                             .grid = grid};
}

clutil_status clutil_launch_args(clutil_queue *queue, clutil_kernel *kernel, clutil_grid grid,
                                 const clutil_arg *args, size_t count)
{
    if (!queue || !kernel || (count && !args))
        return clutil_refuse_null(!queue ? "queue" : !kernel ? "kernel" : "list of arguments");
    const struct clu_call call = clu_launch_call(kernel, grid, args, count);
    return issue(queue, &call);
}

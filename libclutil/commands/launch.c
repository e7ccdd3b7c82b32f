#include "commands/launch.h"

#include "base/error.h"
#include "base/numbers.h"
#include "commands/argument.h"
#include "commands/grid.h"
#include "commands/scratch.h"

static cl_int set_arguments(const struct clu_launch *launch, const struct clu_use *uses)
{
    const struct clu_signature *const signature = launch->instance->signature;
    cl_int code = CL_SUCCESS;
    for (cl_uint i = 0; i < signature->parameter_count && code == CL_SUCCESS; i++) {
        const enum clu_parameter_kind kind = signature->parameters[i].kind;
        const size_t place = launch->arguments[i].place;
        const void *const value = kind == CLU_PARAMETER_BUFFER  ? (const void *)&uses[place].mem
                                  : kind == CLU_PARAMETER_VALUE ? (const char *)launch + place
                                                                : NULL;
        code = clSetKernelArg(launch->instance->kernel, i, launch->arguments[i].size, value);
    }
    return code;
}

static clutil_status enqueue_one(const struct clu_launch *launch, const struct clu_use *uses,
                                 cl_command_queue queue, struct clu_waits waits, cl_event *event)
{
    struct clu_instance *const instance = launch->instance;
    const clutil_grid *const grid = &launch->grid;
    pthread_mutex_lock(&instance->lock);
    clutil_status status = clu_check_cl(set_arguments(launch, uses), "clSetKernelArg");
    if (status == CLUTIL_OK)
        status = clu_check_cl(clEnqueueNDRangeKernel(queue, instance->kernel, grid->dimensions,
                                                     grid->offset, grid->size,
                                                     grid->group[0] ? grid->group : NULL,
                                                     waits.count, waits.events, event),
                              "clEnqueueNDRangeKernel");
    pthread_mutex_unlock(&instance->lock);
    return status;
}

/* The queue is in order, so only the first launch waits, and only the last has an event. */
static clutil_status enqueue(struct clu_command *command, cl_command_queue queue,
                             struct clu_waits waits)
{
    for (const struct clu_launch *launch = command->payload;; launch = clu_launch_after(launch)) {
        cl_event *const event =
            launch->followed || command->eventless ? NULL : clu_next_event(command);
        const clutil_status status = enqueue_one(launch, command->uses, queue, waits, event);
        if (status != CLUTIL_OK)
            return launch == command->payload ? status : clu_command_cover(command, queue, status);
        if (!launch->followed)
            break;
        waits = (struct clu_waits){0};
    }
    command->events.count += !command->eventless;
    return CLUTIL_OK;
}

const struct clu_command_type clu_launch_type = {.activity = CLU_ACTIVITY_COMPUTE,
                                                 .enqueue = enqueue};

static clutil_status check_count(const struct clu_signature *signature, size_t count)
{
    const size_t wanted = signature->parameter_count;
    if (count == wanted)
        return CLUTIL_OK;
    clutil_fail(CLUTIL_ERROR_ARGUMENT, "kernel %s takes %zu argument%s, but was given %zu",
                signature->name, wanted, wanted == 1 ? "" : "s", count);
    for (size_t i = count; i < wanted; i++)
        clutil_fail(CLUTIL_ERROR_ARGUMENT, "%s%s %s %s", clutil_last_error(),
                    i == count ? ": missing" : ",", signature->parameters[i].type_name,
                    signature->parameters[i].name);
    return CLUTIL_ERROR_ARGUMENT;
}

static clutil_status check_local_memory(const struct clu_launch *launch,
                                        const clutil_device *device)
{
    const struct clu_signature *const signature = launch->instance->signature;
    const clutil_device_facts *const facts = &device->hardware->facts;
    size_t left =
        facts->local_memory - clu_min(facts->local_memory, launch->instance->local_memory);
    for (size_t i = 0; i < signature->parameter_count; i++) {
        const bool local = signature->parameters[i].kind == CLU_PARAMETER_LOCAL;
        const size_t size = local ? launch->arguments[i].size : 0;
        if (size > left)
            return clutil_fail(CLUTIL_ERROR_ARGUMENT,
                               "kernel %s, parameter %s: %zu bytes of local memory is more than "
                               "the %zu that %s has left",
                               signature->name, signature->parameters[i].name, size, left,
                               facts->name);
        left -= size;
    }
    return CLUTIL_OK;
}

static size_t values_offset(size_t argument_count)
{
    return clu_round_up(sizeof(struct clu_launch) + argument_count * sizeof(struct clu_converted),
                        sizeof(max_align_t));
}

/* In a rehearsal, a CLUTIL_SCALAR passes for any value or local memory. */
static clutil_status convert(struct clu_launch *launch, struct clu_access *accesses,
                             const clutil_arg *args, const clutil_device *device, bool rehearsal)
{
    const struct clu_signature *const signature = launch->instance->signature;
    size_t buffers = 0, offset = values_offset(signature->parameter_count);
    for (size_t i = 0; i < signature->parameter_count; i++) {
        const struct clu_parameter *const parameter = &signature->parameters[i];
        struct clu_converted *const converted = &launch->arguments[i];
        clutil_status status = CLUTIL_OK;
        if (parameter->kind == CLU_PARAMETER_BUFFER) {
            *converted = (struct clu_converted){sizeof(cl_mem), buffers};
            status =
                clu_argument_to_access(&accesses[buffers++], &args[i], parameter, device->context);
        } else {
            *converted = (struct clu_converted){0, offset};
            if (!rehearsal || args[i].kind != CLUTIL_ARG_SCALAR)
                status = clu_argument_to_value((char *)launch + offset, &converted->size, &args[i],
                                               parameter);
            offset += clu_argument_room(&args[i]);
        }
        if (status != CLUTIL_OK)
            return clutil_fail(status, "kernel %s, parameter %s (%s, argument %zu): %s",
                               signature->name, parameter->name, parameter->type_name, i + 1,
                               clutil_last_error());
    }
    return check_local_memory(launch, device);
}

/* With its arguments not yet converted. NULL on failure. */
static struct clu_command *allocate(struct clu_instance *instance, const clutil_grid *grid,
                                    const clutil_arg *args)
{
    const struct clu_signature *const signature = instance->signature;
    size_t buffers = 0, size = values_offset(signature->parameter_count);
    for (size_t i = 0; i < signature->parameter_count; i++) {
        if (signature->parameters[i].kind == CLU_PARAMETER_BUFFER)
            buffers++;
        else
            size += clu_argument_room(&args[i]);
    }
    if (buffers > CLU_MAX_BUFFERS) {
        clutil_fail(CLUTIL_ERROR_UNSUPPORTED, "kernel %s takes more than %d buffers",
                    signature->name, CLU_MAX_BUFFERS);
        return NULL;
    }
    struct clu_command *const command =
        clu_command_create(&clu_launch_type, signature->name, buffers, size);
    if (!command)
        return NULL;
    *(struct clu_launch *)command->payload = (struct clu_launch){instance, *grid, size, false};
    command->groups = clu_grid_groups(grid);
    return command;
}

static struct clu_command *create(const struct clu_call *call, const clutil_device *device,
                                  struct clu_access *accesses, bool rehearsal)
{
    struct clu_instance *const instance = &call->kernel->instances[device->hardware->index];
    if (clu_kernel_check(call->kernel, device->hardware) != CLUTIL_OK ||
        check_count(instance->signature, call->count) != CLUTIL_OK)
        return NULL;
    clutil_grid grid = call->grid;
    const clutil_status status = clu_grid_fit(&grid, instance, device->hardware);
    if (status != CLUTIL_OK) {
        clutil_fail(status, "kernel %s: %s", call->label, clutil_last_error());
        return NULL;
    }
    struct clu_command *const command = allocate(instance, &grid, call->args);
    if (command && device->hardware->quirks.guards_grids)
        clu_guard_launch(&command->guard, instance->signature->name, &grid);
    if (command && convert(command->payload, accesses, call->args, device, rehearsal) == CLUTIL_OK)
        return command;
    clu_command_release(command);
    return NULL;
}

struct clu_command *clu_launch_create(const struct clu_call *call, const clutil_device *device,
                                      struct clu_access *accesses)
{
    return create(call, device, accesses, false);
}

static clutil_status rehearse(const struct clu_call *call, const clutil_device *device)
{
    struct clu_access accesses[CLU_MAX_BUFFERS];
    struct clu_command *const command = create(call, device, accesses, true);
    const clutil_status status = command ? CLUTIL_OK : clutil_last_status();
    clu_command_release(command);
    return status;
}

bool clu_parameter_is_const(const clutil_kernel *kernel, size_t index)
{
    for (size_t i = 0; i < kernel->program->context->device_count; i++) {
        const struct clu_signature *const signature = kernel->instances[i].signature;
        if (signature && index < signature->parameter_count &&
            !signature->parameters[index].read_only)
            return false;
    }
    return true;
}

bool clu_launch_suits(const struct clu_call *call, const clutil_device *device)
{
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
        if (clu_launch_suits(call, &context->devices[i]))
            return CLUTIL_OK;
        if (!best || !call->kernel->instances[best->hardware->index].signature)
            best = &context->devices[i];
    }
    return best ? rehearse(call, best) : CLUTIL_OK;
}

static clutil_status issue(clutil_queue *queue, const struct clu_call *call)
{
    if (call->kernel->program->context != queue->context)
        return clutil_fail(CLUTIL_ERROR_ARGUMENT, "kernel %s belongs to another context",
                           call->label);
    if (queue->divert)
        return clu_launch_check(call, queue->device) ? clutil_last_status()
                                                     : queue->divert(queue, call);

    struct clu_access accesses[CLU_MAX_BUFFERS];
    struct clu_command *const command = clu_launch_create(call, queue->device, accesses);
    if (!command)
        return clutil_last_status();
    if (clu_launch_is_empty(command->payload)) {
        clu_command_release(command);
        return clu_issue_nothing(queue);
    }
    const struct clu_step step = {command, accesses, &call->kernel->program->resource};
    return clu_issue_with_scratch(queue, step, accesses);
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

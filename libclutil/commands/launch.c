#include "commands/launch.h"

#include "base/error.h"
#include "base/numbers.h"
#include "commands/aliasing.h"
#include "commands/argument.h"
#include "commands/grid.h"

/* Under one driver lock, and so without the macro that takes it for each call. */
static cl_int set_arguments(const struct clu_launch *launch, const struct clu_use *uses)
{
    static const struct clu_use no_use;
    const struct clu_signature *const signature = launch->signature;
    cl_kernel kernel = launch->instance->kernel;
    cl_uint next_shift = (cl_uint)signature->parameter_count;
    cl_int code = CL_SUCCESS;
    for (cl_uint i = 0; i < signature->parameter_count && code == CL_SUCCESS; i++) {
        const enum clu_parameter_kind kind = signature->parameters[i].kind;
        const size_t size = launch->arguments[i].size, place = launch->arguments[i].place;
        if (kind != CLU_PARAMETER_BUFFER) {
            code =
                (clSetKernelArg)(kernel, i, size,
                                 kind == CLU_PARAMETER_LOCAL ? NULL : (const char *)launch + place);
            continue;
        }
        const struct clu_use *const use = place == CLU_NO_USE ? &no_use : &uses[place];
        const cl_long shift = (ptrdiff_t)(use->view_origin - use->mem_origin);
        code = (clSetKernelArg)(kernel, i, size, &use->mem);
        if (code == CL_SUCCESS && clu_launch_is_wrapped(launch))
            code = (clSetKernelArg)(kernel, next_shift++, sizeof shift, &shift);
    }
    return code;
}

static clutil_status enqueue_one(const struct clu_launch *launch, const struct clu_use *uses,
                                 cl_command_queue queue, struct clu_waits waits, cl_event *event)
{
    struct clu_instance *const instance = launch->instance;
    const clutil_grid *const grid = &launch->grid;
    pthread_mutex_lock(&instance->lock);
    clutil_status status = clu_check_cl(CLU_LOCKED(set_arguments(launch, uses)), "clSetKernelArg");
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

const struct clu_command_type clu_launch_type = {
    .activity = CLU_ACTIVITY_COMPUTE, .launches = true, .enqueue = enqueue};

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
    const struct clu_signature *const signature = launch->signature;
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

clutil_status clu_launch_outline(const struct clu_call *call, const clutil_device *device,
                                 clutil_grid *grid)
{
    const struct clu_instance *const instance = &call->kernel->instances[device->hardware->index];
    *grid = call->grid;
    if (clu_kernel_check(call->kernel, device->hardware) != CLUTIL_OK ||
        check_count(instance->signature, call->count) != CLUTIL_OK)
        return clutil_last_status();
    const clutil_status status = clu_grid_fit(grid, instance, device->hardware);
    return status ? clutil_fail(status, "kernel %s: %s", call->label, clutil_last_error()) : status;
}

clutil_status clu_blame_parameter(const struct clu_signature *signature, size_t index)
{
    const struct clu_parameter *const parameter = &signature->parameters[index];
    return clutil_fail(clutil_last_status(), "kernel %s, parameter %s (%s, argument %zu): %s",
                       signature->name, parameter->name, parameter->type_name, index + 1,
                       clutil_last_error());
}

static clutil_status convert(struct clu_launch *launch, struct clu_access *accesses,
                             const struct clu_call *call, const clutil_device *device,
                             bool rehearsal)
{
    size_t uses = 0, offset = values_offset(call->count);
    for (size_t i = 0; i < call->count; i++) {
        const clutil_arg *const arg = &call->args[i];
        const struct clu_parameter *const parameter = &launch->signature->parameters[i];
        struct clu_converted *const converted = &launch->arguments[i];
        clutil_status status = CLUTIL_OK;
        if (parameter->kind != CLU_PARAMETER_BUFFER) {
            *converted = (struct clu_converted){0, offset};
            if (!rehearsal || arg->kind != CLUTIL_ARG_SCALAR)
                status = clu_argument_to_value((char *)launch + offset, &converted->size, arg,
                                               parameter, device);
            offset += clu_argument_room(arg);
        } else if (arg->kind == CLUTIL_ARG_NO_BUFFER && !parameter->image_dimensions) {
            *converted = (struct clu_converted){sizeof(cl_mem), CLU_NO_USE};
        } else {
            *converted = (struct clu_converted){sizeof(cl_mem), uses};
            status = clu_argument_to_access(&accesses[uses++], arg, parameter, device);
        }
        if (status != CLUTIL_OK)
            return clu_blame_parameter(launch->signature, i);
    }
    for (size_t i = call->count; i < call->count + call->extra_count; i++)
        if (clu_access_check(&accesses[uses++], &call->args[i].as.access, device->context))
            return clutil_last_status();
    if (check_local_memory(launch, device) != CLUTIL_OK)
        return clutil_last_status();
    return clu_separate_views(accesses, uses, launch->signature->name);
}

static void set_grid(struct clu_launch *launch, const clutil_grid *grid,
                     const clutil_device *device)
{
    launch->grid = *grid;
    launch->traits = (struct clu_launch_traits){.groups = clu_grid_groups(grid)};
    if (device->hardware->quirks.guards_grids)
        clu_guard_launch(&launch->traits.guard, launch->instance->signature->name, grid);
}

/* With its arguments not yet converted. NULL on failure. */
static struct clu_command *allocate(struct clu_instance *instance, const struct clu_call *call)
{
    const struct clu_signature *const signature = instance->signature;
    size_t buffers = 0, size = values_offset(call->count);
    for (size_t i = 0; i < call->count; i++) {
        if (signature->parameters[i].kind == CLU_PARAMETER_BUFFER)
            buffers += call->args[i].kind != CLUTIL_ARG_NO_BUFFER;
        else
            size += clu_argument_room(&call->args[i]);
    }
    if (buffers > CLU_MAX_BUFFERS) {
        clutil_fail(CLUTIL_ERROR_UNSUPPORTED, "kernel %s takes more than %d buffers",
                    signature->name, CLU_MAX_BUFFERS);
        return NULL;
    }
    struct clu_command *const command =
        clu_command_create(&clu_launch_type, signature->name, buffers + call->extra_count, size);
    if (command)
        *(struct clu_launch *)command->payload =
            (struct clu_launch){.signature = signature, .instance = instance, .size = size};
    return command;
}

struct clu_command *clu_launch_create(const struct clu_call *call, const clutil_device *device,
                                      struct clu_access *accesses, bool rehearsal)
{
    clutil_grid grid;
    if (clu_launch_outline(call, device, &grid) != CLUTIL_OK)
        return NULL;
    struct clu_command *const command =
        allocate(&call->kernel->instances[device->hardware->index], call);
    if (!command)
        return NULL;
    set_grid(command->payload, &grid, device);
    if (convert(command->payload, accesses, call, device, rehearsal) == CLUTIL_OK)
        return command;
    clu_command_release(command);
    return NULL;
}

void clu_bind_shifted(const struct clu_command *command, struct clu_access *accesses)
{
    const struct clu_launch *const launch = command->payload;
    for (size_t i = 0; i < command->use_count; i++) {
        accesses[i].partial = clu_region_bytes(&accesses[i].region) < accesses[i].buffer->size;
        if (accesses[i].binding == CLU_BIND_VIEW)
            accesses[i].binding = CLU_BIND_SHIFTED;
    }
    /* Drivers limit the size of the whole cl_mem behind a pointer to constant memory. */
    for (size_t i = 0; i < launch->signature->parameter_count; i++)
        if (launch->signature->parameters[i].constant && launch->arguments[i].place != CLU_NO_USE)
            accesses[launch->arguments[i].place].binding = CLU_BIND_COPY;
}

void clu_launch_wrap(struct clu_command *command, struct clu_instance *wrapper,
                     const clutil_grid *grid, const clutil_device *device)
{
    struct clu_launch *const launch = command->payload;
    launch->instance = wrapper;
    set_grid(launch, grid, device);
}

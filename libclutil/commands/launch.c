/* clutil_launch. */
#include "base/error.h"
#include "base/numbers.h"
#include "commands/argument.h"
#include "commands/grid.h"
#include "commands/scratch.h"

enum { MAX_BUFFERS = 128 };

/* As clSetKernelArg takes it. A buffer's points into its use, which is bound later. */
struct bound_argument {
    size_t size;
    const void *value;
};

/* The values follow the arguments. */
struct launch {
    struct clu_instance *instance;
    clutil_grid grid;
    struct bound_argument arguments[];
};

static clutil_status enqueue(struct clu_command *command, cl_command_queue queue,
                             struct clu_waits waits)
{
    const struct launch *const launch = command->payload;
    struct clu_instance *const instance = launch->instance;
    const clutil_grid *const grid = &launch->grid;
    cl_int code = CL_SUCCESS;

    pthread_mutex_lock(&instance->lock);
    for (cl_uint i = 0; i < instance->signature->parameter_count && code == CL_SUCCESS; i++)
        code = clSetKernelArg(instance->kernel, i, launch->arguments[i].size,
                              launch->arguments[i].value);
    clutil_status status = clu_check_cl(code, "clSetKernelArg");
    if (status == CLUTIL_OK) {
        code = clEnqueueNDRangeKernel(queue, instance->kernel, grid->dimensions, grid->offset,
                                      grid->size, grid->group[0] ? grid->group : NULL, waits.count,
                                      waits.events, clu_next_event(command));
        status = clu_command_enqueued(command, code, "clEnqueueNDRangeKernel");
    }
    pthread_mutex_unlock(&instance->lock);
    return status;
}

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

static clutil_status check_local_memory(const struct launch *launch, const clutil_device *device)
{
    const struct clu_signature *const signature = launch->instance->signature;
    const clutil_device_facts *const facts = &device->hardware->facts;
    size_t left =
        facts->local_memory - clu_min(facts->local_memory, launch->instance->local_memory);
    for (size_t i = 0; i < signature->parameter_count; i++) {
        const size_t size = launch->arguments[i].value ? 0 : launch->arguments[i].size;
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
    return clu_round_up(sizeof(struct launch) + argument_count * sizeof(struct bound_argument),
                        sizeof(max_align_t));
}

static clutil_status bind_arguments(struct clu_command *command, struct clu_access *accesses,
                                    const clutil_arg *args, const clutil_queue *queue)
{
    struct launch *const launch = command->payload;
    const struct clu_signature *const signature = launch->instance->signature;
    unsigned char *value = (unsigned char *)launch + values_offset(signature->parameter_count);
    size_t buffers = 0;
    for (size_t i = 0; i < signature->parameter_count; i++) {
        const struct clu_parameter *const parameter = &signature->parameters[i];
        struct bound_argument *const bound = &launch->arguments[i];
        clutil_status status = CLUTIL_OK;
        if (parameter->kind == CLU_PARAMETER_BUFFER) {
            *bound = (struct bound_argument){sizeof(cl_mem), &command->uses[buffers].mem};
            status =
                clu_argument_to_access(&accesses[buffers++], &args[i], parameter, queue->context);
        } else {
            bound->value = parameter->kind == CLU_PARAMETER_LOCAL ? NULL : value;
            status = clu_argument_to_value(value, &bound->size, &args[i], parameter);
            value += clu_argument_room(&args[i]);
        }
        if (status != CLUTIL_OK)
            return clutil_fail(status, "kernel %s, parameter %s (%s, argument %zu): %s",
                               signature->name, parameter->name, parameter->type_name, i + 1,
                               clutil_last_error());
    }
    return check_local_memory(launch, queue->device);
}

/* With its arguments unbound. NULL on failure. */
static struct clu_command *create(struct clu_instance *instance, const clutil_grid *grid,
                                  const clutil_arg *args)
{
    static const struct clu_command_type type = {.activity = CLU_ACTIVITY_COMPUTE,
                                                 .enqueue = enqueue};
    const struct clu_signature *const signature = instance->signature;
    size_t buffers = 0, size = values_offset(signature->parameter_count);
    for (size_t i = 0; i < signature->parameter_count; i++) {
        if (signature->parameters[i].kind == CLU_PARAMETER_BUFFER)
            buffers++;
        else
            size += clu_argument_room(&args[i]);
    }
    if (buffers > MAX_BUFFERS) {
        clutil_fail(CLUTIL_ERROR_UNSUPPORTED, "kernel %s takes more than %d buffers",
                    signature->name, MAX_BUFFERS);
        return NULL;
    }
    struct clu_command *const command = clu_command_create(&type, signature->name, buffers, size);
    if (command)
        *(struct launch *)command->payload = (struct launch){instance, *grid};
    return command;
}

clutil_status clutil_launch_args(clutil_queue *queue, clutil_kernel *kernel, clutil_grid grid,
                                 const clutil_arg *args, size_t count)
{
    if (!queue || !kernel || (count && !args))
        return clutil_refuse_null(!queue ? "queue" : !kernel ? "kernel" : "list of arguments");
    if (kernel->program->context != queue->context)
        return clutil_fail(CLUTIL_ERROR_ARGUMENT, "kernel %s belongs to another context",
                           kernel->name);
    const struct clu_hardware *const hardware = queue->device->hardware;
    struct clu_instance *const instance = &kernel->instances[hardware->index];
    if (!instance->signature)
        return clutil_fail(CLUTIL_ERROR_ARGUMENT, "kernel %s was not built for device %zu (%s)",
                           kernel->name, hardware->index, hardware->facts.name);
    clutil_status status = check_count(instance->signature, count);
    if (status != CLUTIL_OK)
        return status;
    status = clu_grid_fit(&grid, instance, hardware);
    if (status != CLUTIL_OK)
        return clutil_fail(status, "kernel %s: %s", kernel->name, clutil_last_error());

    struct clu_command *const command = create(instance, &grid, args);
    if (!command)
        return clutil_last_status();
    struct clu_access accesses[MAX_BUFFERS];
    status = bind_arguments(command, accesses, args, queue);
    if (status != CLUTIL_OK || grid.dimensions == 0) {
        clu_command_release(command);
        return status == CLUTIL_OK ? clu_issue_nothing(queue) : status;
    }
    const struct clu_step step = {command, accesses, &kernel->program->resource};
    return clu_issue_with_scratch(queue, step, accesses);
}

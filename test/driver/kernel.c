/* Kernels. A launch runs later, so it takes a copy of the arguments and sets them again then. */
#include "layer.h"

#include <stdlib.h>
#include <string.h>

struct argument {
    bool set, is_mem, writes;
    void *value; /* NULL for local memory and for no buffer */
    size_t size;
};

struct kernel {
    cl_uint count;
    struct argument arguments[];
};

struct launch {
    cl_kernel handle;
    struct kernel *kernel;
    cl_uint dimensions;
    size_t offset[3], global[3], local[3];
    bool has_local;
};

/* Guards the real kernels' arguments. Never held with the layer's lock. */
static pthread_mutex_t arguments_lock = PTHREAD_MUTEX_INITIALIZER;

static struct kernel *kernel_new(cl_uint count)
{
    struct kernel *kernel = layer_alloc(1, sizeof *kernel + count * sizeof *kernel->arguments);
    kernel->count = count;
    return kernel;
}

void kernel_free(struct kernel *kernel)
{
    for (cl_uint i = 0; i < kernel->count; i++)
        free(kernel->arguments[i].value);
    free(kernel);
}

static void *duplicate(const void *value, size_t size)
{
    return value ? memcpy(layer_alloc(1, size), value, size) : NULL;
}

/* A parameter that the driver cannot describe gets the benefit of the doubt. */
static bool may_write(cl_kernel handle, cl_uint index)
{
    static const char promise[] = "unwritten";
    cl_kernel_arg_type_qualifier type = CL_KERNEL_ARG_TYPE_CONST;
    cl_kernel_arg_address_qualifier space = 0;
    char name[256] = "";
    real.clGetKernelArgInfo(handle, index, CL_KERNEL_ARG_TYPE_QUALIFIER, sizeof type, &type, NULL);
    real.clGetKernelArgInfo(handle, index, CL_KERNEL_ARG_ADDRESS_QUALIFIER, sizeof space, &space,
                            NULL);
    real.clGetKernelArgInfo(handle, index, CL_KERNEL_ARG_NAME, sizeof name, name, NULL);
    return space == CL_KERNEL_ARG_ADDRESS_GLOBAL && !(type & CL_KERNEL_ARG_TYPE_CONST) &&
           strncmp(name, promise, sizeof promise - 1) != 0;
}

static void add_kernel(cl_kernel handle, cl_program program)
{
    cl_uint count = 0;
    clGetKernelInfo(handle, CL_KERNEL_NUM_ARGS, sizeof count, &count, NULL);
    struct kernel *kernel = kernel_new(count);
    for (cl_uint i = 0; i < count; i++)
        kernel->arguments[i].writes = may_write(handle, i);

    layer_lock();
    const struct object *owner = object_find(program, STRICT_PROGRAM);
    object_add(handle, STRICT_KERNEL_OBJECT, owner)->as.kernel = kernel;
    layer_unlock(CL_SUCCESS);
}

cl_kernel clCreateKernel(cl_program program, const char *name, cl_int *error)
{
    cl_int code = call_begin(__func__, program, STRICT_PROGRAM);
    cl_kernel made = code ? NULL : real.clCreateKernel(program, name, &code);
    if (made)
        add_kernel(made, program);
    if (error)
        *error = code;
    return made;
}

cl_int clCreateKernelsInProgram(cl_program program, cl_uint room, cl_kernel *kernels,
                                cl_uint *count)
{
    cl_uint made = 0;
    cl_int code = call_begin(__func__, program, STRICT_PROGRAM);
    if (code == CL_SUCCESS)
        code = real.clCreateKernelsInProgram(program, room, kernels, &made);
    for (cl_uint i = 0; code == CL_SUCCESS && kernels && i < made; i++)
        add_kernel(kernels[i], program);
    if (count)
        *count = made;
    return code;
}

cl_int clGetKernelArgInfo(cl_kernel kernel, cl_uint index, cl_kernel_arg_info name, size_t room,
                          void *value, size_t *size)
{
    const cl_int code = call_begin(__func__, kernel, STRICT_KERNEL_OBJECT);
    if (code)
        return code;
    cl_program program = NULL;
    clGetKernelInfo(kernel, CL_KERNEL_PROGRAM, sizeof program, &program, NULL);
    if (!program_is_described(program))
        return CL_KERNEL_ARG_INFO_NOT_AVAILABLE;
    return real.clGetKernelArgInfo(kernel, index, name, room, value, size);
}

cl_int clSetKernelArg(cl_kernel kernel, cl_uint index, size_t size, const void *value)
{
    cl_int code = call_begin(__func__, kernel, STRICT_KERNEL_OBJECT);
    if (code)
        return code;
    pthread_mutex_lock(&arguments_lock);
    code = real.clSetKernelArg(kernel, index, size, value);
    pthread_mutex_unlock(&arguments_lock);
    if (code)
        return code;

    layer_lock();
    struct argument *argument =
        &object_find(kernel, STRICT_KERNEL_OBJECT)->as.kernel->arguments[index];
    free(argument->value);
    argument->value = duplicate(value, size);
    argument->size = size;
    argument->set = true;
    argument->is_mem = argument->value && size == sizeof(cl_mem) &&
                       object_find(*(const cl_mem *)argument->value, STRICT_MEM);
    return layer_unlock(CL_SUCCESS);
}

/* ---- Launches -------------------------------------------------------------------------------- */

void launch_free(struct launch *launch)
{
    if (!launch)
        return;
    real.clReleaseKernel(launch->handle);
    kernel_free(launch->kernel);
    free(launch);
}

static cl_int run_launch(const struct command *command, cl_command_queue queue, cl_event *event)
{
    const struct launch *launch = command->launch;
    cl_int code = CL_SUCCESS;

    pthread_mutex_lock(&arguments_lock);
    for (cl_uint i = 0; i < launch->kernel->count && code == CL_SUCCESS; i++) {
        const struct argument *argument = &launch->kernel->arguments[i];
        code = real.clSetKernelArg(launch->handle, i, argument->size, argument->value);
    }
    if (code == CL_SUCCESS)
        code = real.clEnqueueNDRangeKernel(
            queue, launch->handle, launch->dimensions, launch->offset, launch->global,
            launch->has_local ? launch->local : NULL, 0, NULL, event);
    pthread_mutex_unlock(&arguments_lock);
    return code;
}

/* A disguise hides an old PoCL from the runtime, which then lets different grids overlap. */
static cl_int run_launch_alone(const struct command *command, cl_command_queue queue,
                               cl_event *event)
{
    static pthread_mutex_t turn = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&turn);
    cl_int code = run_launch(command, queue, event);
    if (code == CL_SUCCESS)
        code = real.clWaitForEvents(1, event);
    pthread_mutex_unlock(&turn);
    return code;
}

/* The real driver sees the launch too late to refuse it. */
static cl_int check_grid(cl_kernel kernel, cl_uint dimensions, const size_t *global,
                         const size_t *local)
{
    if (dimensions < 1 || dimensions > 3)
        return CL_INVALID_WORK_DIMENSION;

    size_t limit = SIZE_MAX, items = 1;
    clGetKernelWorkGroupInfo(kernel, NULL, CL_KERNEL_WORK_GROUP_SIZE, sizeof limit, &limit, NULL);
    for (cl_uint i = 0; i < dimensions; i++) {
        if (global[i] == 0)
            return CL_INVALID_GLOBAL_WORK_SIZE;
        if (local && (local[i] == 0 || global[i] % local[i] != 0))
            return CL_INVALID_WORK_GROUP_SIZE;
        items *= local ? local[i] : 1;
    }
    return items <= limit ? CL_SUCCESS : CL_INVALID_WORK_GROUP_SIZE;
}

static cl_int check_kernel(const char *function, cl_kernel handle, cl_command_queue queue_handle)
{
    const struct object *object = object_expect(handle, STRICT_KERNEL_OBJECT, function);
    const struct object *queue = object_find(queue_handle, STRICT_QUEUE);
    if (!object)
        return CL_INVALID_KERNEL;
    if (queue && queue->context != object->context)
        return layer_violation(CL_INVALID_CONTEXT, "%s: a kernel of another context", function);
    for (cl_uint i = 0; i < object->as.kernel->count; i++)
        if (!object->as.kernel->arguments[i].set)
            return CL_INVALID_KERNEL_ARGS;
    return CL_SUCCESS;
}

static struct command *capture(const char *function, cl_kernel handle)
{
    const struct kernel *kernel = object_find(handle, STRICT_KERNEL_OBJECT)->as.kernel;
    struct command *command = command_new(function, STRICT_KERNEL, kernel->count);
    command->run = settings.nvidia || settings.amd ? run_launch_alone : run_launch;
    command->use_count = 0;
    command->launch = layer_alloc(1, sizeof *command->launch);
    command->launch->handle = handle;
    command->launch->kernel = kernel_new(kernel->count);
    real.clRetainKernel(handle);

    for (cl_uint i = 0; i < kernel->count; i++) {
        struct argument argument = kernel->arguments[i];
        if (argument.is_mem)
            command->uses[command->use_count++] =
                (struct use){.mem = *(const cl_mem *)argument.value, .writes = argument.writes};
        argument.value = duplicate(argument.value, argument.size);
        command->launch->kernel->arguments[i] = argument;
    }
    return command;
}

cl_int clEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
                              const size_t *offset, const size_t *global, const size_t *local,
                              cl_uint wait_count, const cl_event *waits, cl_event *event)
{
    layer_lock();
    cl_int code = check_kernel(__func__, kernel, queue);
    if (code == CL_SUCCESS)
        code = check_grid(kernel, dimensions, global, local);
    if (code)
        return layer_unlock(code);
    struct command *command = capture(__func__, kernel);
    layer_unlock(CL_SUCCESS);

    struct launch *launch = command->launch;
    launch->dimensions = dimensions;
    launch->has_local = local != NULL;
    for (cl_uint i = 0; i < dimensions; i++) {
        launch->offset[i] = offset ? offset[i] : 0;
        launch->global[i] = global[i];
        launch->local[i] = local ? local[i] : 0;
    }
    return command_submit(command, (struct request){queue, wait_count, waits, event, false});
}

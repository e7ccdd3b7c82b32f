/* Accepting a command, and the event that stands for it. */
#include "layer.h"

#include <stdlib.h>

struct command *command_new(const char *function, enum strict_command kind, size_t use_count)
{
    struct command *command = layer_alloc(1, sizeof *command);
    command->function = function;
    command->kind = kind;
    command->uses = layer_alloc(use_count, sizeof *command->uses);
    command->use_count = use_count;
    command->references = 1;
    command->status = CL_QUEUED;
    return command;
}

void command_release(struct command *command)
{
    if (--command->references > 0)
        return;
    if (command->real_event)
        real.clReleaseEvent(command->real_event);
    free(command->uses);
    free(command->waits);
    free(command);
}

static bool is_flushed(const struct command *command)
{
    return !command->queue || command->number <= command->queue->flushed;
}

static cl_int check_waits(struct command *command, struct request request)
{
    if ((request.wait_count == 0) != (request.waits == NULL))
        return layer_violation(CL_INVALID_EVENT_WAIT_LIST,
                               "%s: the wait list and its count disagree", command->function);

    command->waits = layer_alloc(request.wait_count, sizeof *command->waits);
    for (size_t i = 0; i < request.wait_count; i++) {
        if (!object_expect(request.waits[i], STRICT_EVENT, command->function))
            return CL_INVALID_EVENT_WAIT_LIST;
        struct command *earlier = (struct command *)request.waits[i];
        if (earlier->context != command->context)
            return layer_violation(CL_INVALID_CONTEXT, "%s waits on an event of another context",
                                   command->function);
        if (earlier->queue != command->queue && !is_flushed(earlier))
            return layer_violation(CL_INVALID_OPERATION, "%s waits on %s, of an unflushed queue",
                                   command->function, earlier->function);
        command->waits[command->wait_count++] = earlier;
    }
    return CL_SUCCESS;
}

static cl_int check_uses(struct command *command)
{
    for (size_t i = 0; i < command->use_count; i++) {
        struct use *use = &command->uses[i];
        const struct object *mem = object_expect(use->mem, STRICT_MEM, command->function);
        if (!mem)
            return CL_INVALID_MEM_OBJECT;
        if (mem->context != command->context)
            return layer_violation(CL_INVALID_CONTEXT, "%s uses a buffer of another context",
                                   command->function);
        use->extent = mem->as.extent;
    }
    return settings.allow_aliasing ? CL_SUCCESS : check_aliasing(command);
}

static cl_int check(struct command *command, const struct object *queue, struct request request)
{
    command->queue = queue->as.queue;
    command->queue_handle = queue->handle;
    command->context = queue->context;

    cl_int code = check_waits(command, request);
    if (code == CL_SUCCESS)
        code = check_uses(command);
    return code ? code : fault_of_call(command->function, queue->device);
}

static void accept_command(struct command *command, const struct object *queue, cl_event *event)
{
    for (size_t i = 0; i < command->wait_count; i++)
        command->waits[i]->references++;
    for (size_t i = 0; i < command->use_count; i++)
        real.clRetainMemObject(command->uses[i].mem);
    command->fault = fault_of_command(command->kind, command->has_event);
    command->references++;
    queue_append(command->queue, command);
    if (event) {
        command->references++;
        *event = object_add(command, STRICT_EVENT, queue)->handle;
    }
}

static cl_int await_end(const struct command *command)
{
    if (command->queue)
        queue_flush(command->queue);
    while (command->status > CL_COMPLETE)
        layer_wait(&layer_progress);
    return command->status;
}

cl_int command_submit(struct command *command, struct request request)
{
    layer_lock();
    const struct object *queue = object_expect(request.queue, STRICT_QUEUE, command->function);
    cl_int code = queue ? check(command, queue, request) : CL_INVALID_COMMAND_QUEUE;
    struct launch *refused = code ? command->launch : NULL;
    if (code == CL_SUCCESS) {
        command->has_event = request.event || request.blocking;
        accept_command(command, queue, request.event);
        if (request.blocking)
            code = await_end(command);
    }
    const bool revoke_event = code && request.event && command->number > 0;
    command_release(command);
    layer_unlock(code);

    launch_free(refused);
    if (revoke_event)
        clReleaseEvent(*request.event);
    return code;
}

/* ---- Events ---------------------------------------------------------------------------------- */

cl_int clWaitForEvents(cl_uint count, const cl_event *events)
{
    layer_lock();
    cl_int code = count > 0 ? fault_of_call(__func__, NO_DEVICE) : CL_INVALID_VALUE;
    for (cl_uint i = 0; i < count && code == CL_SUCCESS; i++) {
        const struct object *event = object_expect(events[i], STRICT_EVENT, __func__);
        if (!event)
            code = CL_INVALID_EVENT;
        else if (event->context != ((const struct command *)events[0])->context)
            code = layer_violation(CL_INVALID_CONTEXT, "%s: an event of another context", __func__);
    }
    if (code)
        return layer_unlock(code);

    for (cl_uint i = 0; i < count; i++)
        if (await_end((const struct command *)events[i]))
            code = CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST;
    return layer_unlock(code);
}

/* A copy, for reading without the lock. */
static cl_int inspect(const char *function, cl_event event, struct command *copy)
{
    layer_lock();
    if (!object_expect(event, STRICT_EVENT, function))
        return layer_unlock(CL_INVALID_EVENT);
    const struct command *command = (const struct command *)event;
    copy->status = command->queue && is_flushed(command) ? CL_SUBMITTED : command->status;
    copy->queue_handle = command->queue_handle;
    copy->context = command->context;
    copy->real_event = command->status == CL_COMPLETE ? command->real_event : NULL;
    copy->added_nanoseconds = copy->real_event ? command->added_nanoseconds : 0;
    return layer_unlock(fault_of_call(function, NO_DEVICE));
}

cl_int clGetEventInfo(cl_event event, cl_event_info name, size_t room, void *value, size_t *size)
{
    struct command seen = {0};
    const cl_int code = inspect(__func__, event, &seen);
    if (code)
        return code;

    switch (name) {
    case CL_EVENT_COMMAND_EXECUTION_STATUS:
        return answer(&seen.status, sizeof seen.status, room, value, size);
    case CL_EVENT_COMMAND_QUEUE:
        return answer(&seen.queue_handle, sizeof seen.queue_handle, room, value, size);
    case CL_EVENT_CONTEXT:
        return answer(&seen.context, sizeof seen.context, room, value, size);
    default:
        return CL_INVALID_VALUE;
    }
}

cl_int clGetEventProfilingInfo(cl_event event, cl_profiling_info name, size_t room, void *value,
                               size_t *size)
{
    struct command seen = {0};
    cl_int code = inspect(__func__, event, &seen);
    if (code)
        return code;
    if (!seen.real_event)
        return CL_PROFILING_INFO_NOT_AVAILABLE;
    code = real.clGetEventProfilingInfo(seen.real_event, name, room, value, size);
    if (code == CL_SUCCESS && value && name == CL_PROFILING_COMMAND_END)
        *(cl_ulong *)value += seen.added_nanoseconds;
    return code;
}

static cl_int forbid(const char *function)
{
    layer_lock();
    return layer_unlock(layer_violation(CL_INVALID_OPERATION, "%s is not portable", function));
}

cl_event clCreateUserEvent(cl_context context, cl_int *error)
{
    return call_made(NULL, STRICT_EVENT, context, forbid(__func__), error);
}

cl_int clSetEventCallback(cl_event event, cl_int status,
                          void(CL_CALLBACK *notify)(cl_event, cl_int, void *), void *user)
{
    (void)event, (void)status, (void)notify, (void)user;
    return forbid(__func__);
}

/* Ordering commands with the program's own OpenCL calls, by events. */
#include "base/error.h"
#include "commands/call.h"
#include "memory/replica.h"
#include "submission/progress.h"

#include <stdlib.h>

static clutil_status check_accesses(struct clu_access checked[static CLU_MAX_ACCESSES],
                                    const clutil_device *device, const clutil_access *accesses,
                                    size_t count)
{
    if (!device)
        return clutil_refuse_null("device");
    if (clu_operands_check(checked, accesses, count, NULL, 0, device->context, false))
        return clutil_last_status();
    for (size_t i = 0; i < count; i++) {
        const struct clu_replica *const home =
            checked[i].buffer ? checked[i].buffer->storage->home : NULL;
        if (checked[i].buffer && !(home && home->device))
            return clutil_fail(CLUTIL_ERROR_ARGUMENT,
                               "access %zu is to a buffer that wraps no cl_mem, so only a foreign "
                               "command can reach it",
                               i);
        checked[i].binding = CLU_BIND_HOME;
        checked[i].through_parent = true;
    }
    return CLUTIL_OK;
}

/* ---- Waiting for the program's event ---- */

struct retained {
    struct clu_resource resource;
    cl_event event;
};

static void drop(struct clu_resource *resource, struct clu_engine *engine)
{
    (void)engine;
    struct retained *const retained = CLU_OWNER(resource, struct retained, resource);
    clReleaseEvent(retained->event);
    free(retained);
}

static cl_event event_of(const struct clu_command *command)
{
    return CLU_OWNER(command->resource, struct retained, resource)->event;
}

static cl_int status_of(cl_event event)
{
    return clu_events_status(&(struct clu_events){1, {event}});
}

/* The event counts among the command's own, so that its failure is seen. */
static clutil_status wait_in_driver(struct clu_command *command, cl_command_queue queue,
                                    struct clu_waits waits)
{
    cl_event event = event_of(command);
    cl_int code = clRetainEvent(event);
    if (code == CL_SUCCESS)
        command->events = (struct clu_events){1, {event}};
    if (code == CL_SUCCESS && waits.count > 0)
        code = clEnqueueBarrierWithWaitList(queue, waits.count, waits.events, NULL);
    if (code == CL_SUCCESS)
        code = clEnqueueBarrierWithWaitList(queue, 1, &event, clu_next_event(command));
    return clu_command_enqueued(command, code, "clEnqueueBarrierWithWaitList");
}

static cl_int poll_event(const struct clu_command *command)
{
    return status_of(event_of(command));
}

/* A wait list takes no event of another context. One that failed, or a user event, can hang it. */
static cl_int choose_type(cl_event event, const clutil_device *device,
                          const struct clu_command_type **type)
{
    static const struct clu_command_type in_driver = {.activity = CLU_ACTIVITY_MEMORY,
                                                      .enqueue = wait_in_driver},
                                         on_host = {.route = CLU_ROUTE_POLLED,
                                                    .activity = CLU_ACTIVITY_HOST,
                                                    .poll = poll_event};
    cl_context context = NULL;
    cl_command_queue queue = NULL;
    cl_int code = clGetEventInfo(event, CL_EVENT_CONTEXT, sizeof(cl_context), &context, NULL);
    if (code == CL_SUCCESS)
        code =
            clGetEventInfo(event, CL_EVENT_COMMAND_QUEUE, sizeof(cl_command_queue), &queue, NULL);
    if (code != CL_SUCCESS)
        return code;
    const cl_int status = status_of(event);
    *type = queue && context == device->hardware->context && status >= CL_COMPLETE ? &in_driver
                                                                                   : &on_host;
    return queue && status > CL_COMPLETE ? clFlush(queue) : CL_SUCCESS;
}

clutil_status clutil_after_cl_event(clutil_device *device, cl_event event,
                                    const clutil_access *accesses, size_t count)
{
    struct clu_access checked[CLU_MAX_ACCESSES];
    const struct clu_command_type *type = NULL;
    if (!event)
        return clutil_refuse_null("event");
    if (check_accesses(checked, device, accesses, count) ||
        clu_check_cl(choose_type(event, device, &type), "the event"))
        return clutil_last_status();
    /* The program's command may be running, so nothing may be brought for it. */
    for (size_t i = 0; i < count; i++)
        checked[i].reads = !checked[i].writes;

    struct retained *const retained = malloc(sizeof *retained);
    if (!retained)
        return clu_fail_memory();
    if (clu_check_cl(clRetainEvent(event), "clRetainEvent")) {
        free(retained);
        return clutil_last_status();
    }
    *retained = (struct retained){{1, drop}, event};
    const struct clu_step step = {&device->automatic, clu_command_create(type, "event", count, 0),
                                  checked, &retained->resource};
    const clutil_status status = clu_issue(device->context, &step, 1);
    clu_lock(&device->context->engine);
    clu_resource_release(&retained->resource, &device->context->engine);
    clu_unlock(&device->context->engine);
    return status;
}

/* ---- Giving the program an event ---- */

/* The payload gets a reference of the program's own. */
static clutil_status enqueue_marker(struct clu_command *command, cl_command_queue queue,
                                    struct clu_waits waits)
{
    cl_int code =
        clEnqueueMarkerWithWaitList(queue, waits.count, waits.events, clu_next_event(command));
    if (clu_command_enqueued(command, code, "clEnqueueMarkerWithWaitList") ||
        clu_check_cl(clFlush(queue), "clFlush") ||
        clu_check_cl(clRetainEvent(clu_last_event(&command->events)), "clRetainEvent"))
        return clutil_last_status();
    *(cl_event *)command->payload = clu_last_event(&command->events);
    return CLUTIL_OK;
}

static bool has_left_the_host(const struct clu_engine *engine, const void *argument)
{
    (void)engine;
    const struct clu_command *const command = argument;
    return command->state == CLU_RETIRED || (command->state >= CLU_ENQUEUED && !command->cause);
}

cl_event clutil_cl_event_for(clutil_device *device, const clutil_access *accesses, size_t count)
{
    static const struct clu_command_type type = {.activity = CLU_ACTIVITY_MEMORY,
                                                 .enqueue = enqueue_marker};
    struct clu_access checked[CLU_MAX_ACCESSES];
    struct clu_command *const marker =
        check_accesses(checked, device, accesses, count)
            ? NULL
            : clu_command_create(&type, "event", count, sizeof(cl_event));
    if (!marker)
        return clutil_null_handle("event");
    cl_event *const event = marker->payload;
    *event = NULL;
    marker->handled = true; /* its failure is this call's, or the event's */
    const struct clu_step step = {&device->automatic, clu_command_retain(marker), checked, NULL};
    if (clu_issue(device->context, &step, 1) == CLUTIL_OK) {
        struct clu_engine *const engine = &device->context->engine;
        clu_lock(engine);
        clu_wait(engine, has_left_the_host, marker, 0);
        if (!*event)
            clu_cause_raise(marker->cause);
        clu_unlock(engine);
    }
    cl_event made = *event;
    clu_command_release(marker);
    return clu_handle_outcome(made, "event");
}

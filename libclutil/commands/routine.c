/* Routines and tasks: functions that issue commands, once they know the device and the buffers. */
#include "base/callback.h"
#include "base/error.h"
#include "commands/call.h"

static clutil_status issue_again(clutil_queue *queue, const struct clu_call *call)
{
    clutil_access accesses[CLU_MAX_ACCESSES];
    clu_call_accesses(call, accesses);
    return clutil_task(queue, call->label, accesses, call->count, call->function.routine,
                       call->data, call->data_size, &call->task);
}

static void restore_priority(const int *outer)
{
    clu_task_priority = *outer;
}

static clutil_status run(clutil_queue *queue, const struct clu_call *call,
                         const clutil_access *accesses, size_t count)
{
    clutil_buffer *buffers[CLU_MAX_ACCESSES];
    for (size_t i = 0; i < count; i++)
        buffers[i] = accesses[i].buffer;
    CLU_CALLBACK_SCOPE(queue->context);
    CLU_CLEANUP(restore_priority) const int outer = clu_task_priority;
    clu_task_priority = call->task.priority ? call->task.priority : outer;
    const unsigned long mark = clu_callback_begin();
    return clu_outcome(
        clu_callback_end(mark, call->function.routine(queue, buffers, call->data), call->label));
}

clutil_status clutil_task(clutil_queue *queue, const char *label, const clutil_access *accesses,
                          size_t count, clutil_routine_function function, const void *data,
                          size_t data_size, const clutil_task_options *options)
{
    if (!queue || !function)
        return clutil_refuse_null(queue ? "function" : "queue");
    struct clu_call call = {.issue = issue_again,
                            .label = label ? label : "routine",
                            .activity = CLU_ACTIVITY_COMPUTE,
                            .data = data,
                            .data_size = data_size,
                            .function.routine = function};
    struct clu_access checked[CLU_MAX_ACCESSES];
    if (clutil_read_options(&call.task, sizeof call.task, options, "clutil_task_options") ||
        clu_operands_check(checked, accesses, count, data, data_size, queue->context, true))
        return clutil_last_status();
    if (call.task.owner && call.task.owner->context != queue->context)
        return clutil_fail(CLUTIL_ERROR_ARGUMENT, "%s: its owner belongs to another context",
                           call.label);
    call.task.size = sizeof call.task;
    call.task.operations = call.task.operations > 0 ? call.task.operations : 0;
    return queue->divert ? clu_divert(queue, call, accesses, count)
                         : run(queue, &call, accesses, count);
}

clutil_status clutil_routine(clutil_queue *queue, const char *label, const clutil_access *accesses,
                             size_t count, clutil_routine_function function, const void *data,
                             size_t data_size, double operations)
{
    const clutil_task_options options = {sizeof options, .operations = operations};
    return clutil_task(queue, label, accesses, count, function, data, data_size, &options);
}

/* Routines: functions that issue commands, once they know the device and the buffers. */
#include "base/callback.h"
#include "base/error.h"
#include "commands/call.h"
#include "memory/issue.h"

static clutil_status issue_again(clutil_queue *queue, const struct clu_call *call)
{
    clutil_access accesses[CLU_MAX_ACCESSES];
    clu_call_accesses(call, accesses);
    return clutil_routine(queue, call->label, accesses, call->count, call->function.routine,
                          call->data, call->data_size, call->operations);
}

clutil_status clutil_routine(clutil_queue *queue, const char *label, const clutil_access *accesses,
                             size_t count, clutil_routine_function function, const void *data,
                             size_t data_size, double operations)
{
    if (!queue || !function)
        return clutil_refuse_null(queue ? "function" : "queue");
    struct clu_access checked[CLU_MAX_ACCESSES];
    const clutil_status status =
        clu_operands_check(checked, accesses, count, data, data_size, queue->context, true);
    if (status != CLUTIL_OK)
        return status;
    const struct clu_call call = {.issue = issue_again,
                                  .label = label ? label : "routine",
                                  .activity = CLU_ACTIVITY_COMPUTE,
                                  .data = data,
                                  .data_size = data_size,
                                  .operations = operations > 0 ? operations : 0,
                                  .function.routine = function};
    if (queue->divert)
        return clu_divert(queue, call, accesses, count);

    clutil_buffer *buffers[CLU_MAX_ACCESSES];
    for (size_t i = 0; i < count; i++)
        buffers[i] = accesses[i].buffer;
    CLU_CALLBACK_SCOPE(queue->context);
    const unsigned long mark = clu_callback_begin();
    return clu_outcome(clu_callback_end(mark, function(queue, buffers, data), call.label));
}

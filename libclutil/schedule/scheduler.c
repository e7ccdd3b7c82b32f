/* The context's own queue, which chooses the devices for each command. */
#include "base/error.h"
#include "base/numbers.h"
#include "commands/launch-call.h"
#include "schedule/placement.h"
#include "schedule/sharing.h"

#include <stdlib.h>

/* Commands booked for each device. A prediction that reaches further is mostly error, but a device
 * with many compute units can run many small commands at once. */
enum { LEAST_LOOKAHEAD = 12, MOST_LOOKAHEAD = 24 };

static bool goes_to_dominant(const struct clu_call *call, const clutil_context *context)
{
    const clutil_device *const dominant = context->dominant;
    if (context->device_count == 1)
        return call->kernel || clu_call_suits(call, dominant);
    return dominant && (!call->task.owner || call->task.owner == dominant) &&
           clu_call_suits(call, dominant) && clu_call_fits(call, dominant);
}

static clutil_status schedule(clutil_queue *queue, const struct clu_call *call)
{
    struct clu_scheduler *const scheduler = CLU_OWNER(queue, struct clu_scheduler, queue);
    if (call->activity != CLU_ACTIVITY_COMPUTE)
        return call->issue(&scheduler->transfers, call);
    if (goes_to_dominant(call, queue->context))
        return call->issue(&queue->context->dominant->automatic, call);
    return clu_call_splits(call) ? clu_share_launch(scheduler, call) : clu_place(scheduler, call);
}

static void *create_scheduler(clutil_context *context)
{
    struct clu_scheduler *const scheduler =
        calloc(1, sizeof *scheduler + context->device_count * sizeof *scheduler->backlogs);
    if (!scheduler) {
        clu_fail_memory();
        return NULL;
    }
    scheduler->queue = (clutil_queue){.context = context, .divert = schedule};
    scheduler->transfers = (clutil_queue){.context = context};
    clu_list_init(&scheduler->bookings);
    for (size_t i = 0; i < context->device_count; i++)
        scheduler->lookahead += CLU_DECISION * clu_clamp(context->hardware[i].facts.compute_units,
                                                         LEAST_LOOKAHEAD, MOST_LOOKAHEAD);
    return scheduler;
}

clutil_queue *clutil_context_queue(clutil_context *context)
{
    static const clutil_attachment type = {sizeof type, create_scheduler, free};
    struct clu_scheduler *const scheduler = clutil_attached(context, &type);
    return clu_handle_outcome(scheduler ? &scheduler->queue : NULL, "queue");
}

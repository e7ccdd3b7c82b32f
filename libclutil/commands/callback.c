/* Foreign commands and host calls: the caller's own code, in the order of its accesses. */
#include "base/callback.h"
#include "base/error.h"
#include "commands/call.h"

#include <stdalign.h>
#include <stdlib.h>
#include <string.h>

struct callback {
    clutil_foreign_function foreign;
    clutil_host_function host;
    clutil_device *device;
    size_t data_size;
    alignas(max_align_t) unsigned char data[];
};

static void *data_of(struct callback *callback)
{
    return callback->data_size ? callback->data : NULL;
}

static unsigned long enter(void)
{
    clu_set_inside_command(true);
    return clu_callback_begin();
}

static clutil_status leave(unsigned long mark, clutil_status status)
{
    clu_set_inside_command(false);
    return clu_callback_end(mark, status, "its function");
}

/* What it enqueued before it threw may still run, and has no event yet. */
static void cover_if_thrown(struct clu_command *const *unreturned)
{
    struct clu_command *const command = *unreturned;
    if (!command)
        return;
    clu_set_inside_command(false);
    clu_driver_unlock();
    command->events.count += *clu_next_event(command) != NULL;
    clu_command_cover(command, command->stream->queue,
                      clutil_fail(CLUTIL_ERROR_USER, "an exception left its function"));
}

static clutil_status enqueue_foreign(struct clu_command *command, cl_command_queue queue,
                                     struct clu_waits waits)
{
    struct callback *const callback = command->payload;
    cl_mem mems[CLU_MAX_ACCESSES];
    size_t offsets[CLU_MAX_ACCESSES];
    for (size_t i = 0; i < command->use_count; i++) {
        mems[i] = command->uses[i].mem;
        offsets[i] = mems[i] ? command->uses[i].view_origin - command->uses[i].mem_origin : 0;
    }
    clutil_status status = CLUTIL_OK;
    if (waits.count > 0 || command->stream->timed)
        status = clu_command_enqueued(
            command,
            clEnqueueBarrierWithWaitList(queue, waits.count, waits.events, clu_next_event(command)),
            "clEnqueueBarrierWithWaitList");
    if (status != CLUTIL_OK)
        return status;

    cl_event *const own_event = clu_next_event(command);
    *own_event = NULL;
    const clutil_foreign_call call = {callback->device, queue, mems, offsets, own_event};
    const unsigned long mark = enter();
    clu_driver_lock();
    CLU_CLEANUP(cover_if_thrown) struct clu_command *unreturned = command;
    status = leave(mark, callback->foreign(&call, data_of(callback)));
    unreturned = NULL;
    clu_driver_unlock();
    command->events.count += *own_event != NULL;
    if (status == CLUTIL_OK && *own_event)
        return CLUTIL_OK;

    /* Even a function that failed may have enqueued something. */
    return clu_command_cover(command, queue, status);
}

static clutil_status run_host_call(struct clu_command *command)
{
    struct callback *const callback = command->payload;
    void *pointers[CLU_MAX_ACCESSES];
    for (size_t i = 0; i < command->use_count; i++) {
        const struct clu_use *const use = &command->uses[i];
        pointers[i] = use->host ? use->host - (use->region.offset - use->view_origin) : NULL;
    }
    const unsigned long mark = enter();
    return leave(mark, callback->host(pointers, data_of(callback)));
}

static clutil_status issue_again(clutil_queue *queue, const struct clu_call *call)
{
    clutil_access accesses[CLU_MAX_ACCESSES];
    clu_call_accesses(call, accesses);
    if (call->activity == CLU_ACTIVITY_HOST)
        return clutil_host_call(queue, call->label, accesses, call->count, call->function.host,
                                call->data, call->data_size);
    return clutil_foreign(queue, call->label, accesses, call->count, call->function.foreign,
                          call->data, call->data_size);
}

static struct clu_call as_call(const struct callback *callback, const char *label, const void *data)
{
    struct clu_call call = {.issue = issue_again,
                            .label = label,
                            .activity = callback->host ? CLU_ACTIVITY_HOST : CLU_ACTIVITY_COMPUTE,
                            .data = data,
                            .data_size = callback->data_size};
    if (callback->host)
        call.function.host = callback->host;
    else
        call.function.foreign = callback->foreign;
    return call;
}

static clutil_status issue(clutil_queue *queue, const struct clu_command_type *type,
                           const char *label, const clutil_access *accesses, size_t count,
                           const struct callback *callback, const void *data)
{
    if (!queue)
        return clutil_refuse_null("queue");
    if (!callback->foreign && !callback->host)
        return clutil_refuse_null("function");
    struct clu_access checked[CLU_MAX_ACCESSES];
    const clutil_status status = clu_operands_check(
        checked, accesses, count, data, callback->data_size, queue->context, !callback->host);
    if (status != CLUTIL_OK)
        return status;
    if (queue->divert)
        return clu_divert(queue, as_call(callback, label, data), accesses, count);

    struct clu_command *const command =
        clu_command_create(type, label, count, sizeof *callback + callback->data_size);
    if (command) {
        struct callback *const copy = memcpy(command->payload, callback, sizeof *callback);
        copy->device = queue->device;
        if (data)
            memcpy(copy->data, data, callback->data_size);
    }
    return clu_issue(queue->context, &(struct clu_step){queue, command, checked, NULL}, 1);
}

clutil_status clutil_foreign(clutil_queue *queue, const char *label, const clutil_access *accesses,
                             size_t count, clutil_foreign_function function, const void *data,
                             size_t data_size)
{
    static const struct clu_command_type type = {
        .activity = CLU_ACTIVITY_COMPUTE, .opens_with_barrier = true, .enqueue = enqueue_foreign};
    const struct callback callback = {.foreign = function, .data_size = data_size};
    return issue(queue, &type, label ? label : "foreign command", accesses, count, &callback, data);
}

clutil_status clutil_host_call(clutil_queue *queue, const char *label,
                               const clutil_access *accesses, size_t count,
                               clutil_host_function function, const void *data, size_t data_size)
{
    static const struct clu_command_type type = {
        .route = CLU_ROUTE_WORKER, .activity = CLU_ACTIVITY_HOST, .run = run_host_call};
    const struct callback callback = {.host = function, .data_size = data_size};
    return issue(queue, &type, label ? label : "host call", accesses, count, &callback, data);
}

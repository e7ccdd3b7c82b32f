/* Foreign commands and host calls: the caller's own code, in the order of its accesses. */
#include "base/error.h"
#include "memory/issue.h"

#include <stdalign.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_ACCESSES = 256 };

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

static clutil_status enqueue_foreign(struct clu_command *command, cl_command_queue queue,
                                     struct clu_waits waits)
{
    struct callback *const callback = command->payload;
    cl_mem mems[MAX_ACCESSES];
    size_t offsets[MAX_ACCESSES];
    for (size_t i = 0; i < command->use_count; i++) {
        mems[i] = command->uses[i].mem;
        offsets[i] = command->uses[i].view_origin - command->uses[i].mem_origin;
    }
    clutil_status status = CLUTIL_OK;
    if (waits.count > 0 || command->lane->timed)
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
    status = leave(mark, callback->foreign(&call, data_of(callback)));
    command->event_count += *own_event != NULL;
    if (status == CLUTIL_OK && *own_event)
        return CLUTIL_OK;

    /* Even a function that failed may have enqueued something, and its memory must outlast that. */
    const cl_int code = clEnqueueMarkerWithWaitList(queue, 0, NULL, clu_next_event(command));
    command->event_count += code == CL_SUCCESS;
    if (code == CL_SUCCESS)
        return status;
    clFinish(queue);
    command->may_have_written = true;
    return status == CLUTIL_OK ? clutil_fail_cl(code, "clEnqueueMarkerWithWaitList") : status;
}

static clutil_status run_host_call(struct clu_command *command)
{
    struct callback *const callback = command->payload;
    void *pointers[MAX_ACCESSES];
    for (size_t i = 0; i < command->use_count; i++) {
        const struct clu_use *const use = &command->uses[i];
        pointers[i] = use->host ? use->host - (use->region.offset - use->view_origin) : NULL;
    }
    const unsigned long mark = enter();
    return leave(mark, callback->host(pointers, data_of(callback)));
}

static clutil_status check_accesses(struct clu_access *checked, const clutil_access *accesses,
                                    size_t count, const clutil_context *context, bool on_device)
{
    for (size_t i = 0; i < count; i++) {
        if (accesses[i].host && on_device)
            return clutil_fail(CLUTIL_ERROR_ARGUMENT,
                               "access %zu names host memory, which only a host call can", i);
        const clutil_status status = clu_access_check(&checked[i], &accesses[i], context);
        if (status != CLUTIL_OK)
            return status;
        /* Views of one buffer share its cl_mem, as they may overlap and be written. */
        for (size_t j = 0; j < i; j++)
            if (checked[i].buffer && checked[j].buffer && checked[i].buffer != checked[j].buffer &&
                checked[i].buffer->storage == checked[j].buffer->storage)
                checked[i].through_parent = checked[j].through_parent = true;
    }
    return CLUTIL_OK;
}

static clutil_status issue(clutil_queue *queue, const struct clu_command_type *type,
                           const char *label, const clutil_access *accesses, size_t count,
                           const struct callback *callback, const void *data)
{
    if (!queue)
        return clutil_refuse_null("queue");
    if (!callback->foreign && !callback->host)
        return clutil_refuse_null("function");
    if ((count && !accesses) || (callback->data_size && !data))
        return clutil_refuse_null(count && !accesses ? "list of accesses" : "data");
    if (count > MAX_ACCESSES || callback->data_size > SIZE_MAX / 4)
        return clutil_fail(CLUTIL_ERROR_ARGUMENT,
                           "too much for one command: %zu accesses (at most %d), %zu bytes of data",
                           count, MAX_ACCESSES, callback->data_size);

    struct clu_access checked[MAX_ACCESSES];
    const clutil_status status =
        check_accesses(checked, accesses, count, queue->context, callback->foreign != NULL);
    if (status != CLUTIL_OK)
        return status;

    struct clu_command *const command =
        clu_command_create(type, label, count, sizeof *callback + callback->data_size);
    if (command) {
        struct callback *const copy = memcpy(command->payload, callback, sizeof *callback);
        copy->device = queue->device;
        if (data)
            memcpy(copy->data, data, callback->data_size);
    }
    return clu_issue(queue, &(struct clu_step){command, checked, NULL}, 1);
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

#include "commands/call.h"

#include "base/error.h"
#include "base/numbers.h"
#include "commands/program.h"

#include <stdalign.h>
#include <stdlib.h>
#include <string.h>

static size_t room_for(size_t bytes)
{
    return clu_round_up(bytes, alignof(max_align_t));
}

/* What the argument points to, unless that is a buffer. */
static size_t bytes_behind(const clutil_arg *arg)
{
    if (arg->kind == CLUTIL_ARG_SCALAR)
        return strlen(arg->as.bytes.data) + 1;
    if (arg->kind == CLUTIL_ARG_CUSTOM_REDUCTION)
        return arg->as.split.identity_size;
    return arg->kind == CLUTIL_ARG_VALUE ? arg->as.bytes.size : 0;
}

static void *append(unsigned char **end, const void *bytes, size_t size)
{
    void *const copy = size ? memcpy(*end, bytes, size) : NULL;
    *end += room_for(size);
    return copy;
}

/* Arguments that shared a handle still do. */
static void hold_buffers(struct clu_stored *stored, clutil_arg *args, const clutil_arg *given)
{
    for (size_t i = 0; i < stored->call.count; i++) {
        const clutil_buffer *const buffer = clu_arg_buffer(&given[i]);
        size_t first = 0;
        while (clu_arg_buffer(&given[first]) != buffer)
            first++;
        if (buffer && first == i)
            stored->buffers[i] =
                (struct clu_stored_buffer){clu_buffer_copy(buffer), clu_hold(buffer->storage)};
        if (buffer)
            args[i].as.access.buffer = &stored->buffers[first].buffer;
    }
}

struct clu_stored *clu_store(clutil_context *context, const struct clu_call *call)
{
    const size_t count = call->count, label_size = strlen(call->label) + 1;
    const size_t head =
        room_for(sizeof(struct clu_stored) + count * sizeof(struct clu_stored_buffer));
    size_t size = head + room_for(count * sizeof *call->args) + room_for(label_size) +
                  room_for(call->data_size);
    for (size_t i = 0; i < count; i++)
        size += room_for(bytes_behind(&call->args[i]));
    struct clu_stored *const stored = calloc(1, size);
    if (!stored) {
        clu_fail_memory();
        return NULL;
    }

    unsigned char *end = (unsigned char *)stored + head;
    clutil_arg *const args = append(&end, call->args, count * sizeof *args);
    stored->context = context;
    stored->call = *call;
    stored->call.args = args;
    stored->call.label = append(&end, call->label, label_size);
    stored->call.data = append(&end, call->data, call->data_size);
    for (size_t i = 0; args && i < count; i++) {
        const void **const bytes = args[i].kind == CLUTIL_ARG_CUSTOM_REDUCTION
                                       ? &args[i].as.split.by.combiner.identity
                                       : &args[i].as.bytes.data;
        if (bytes_behind(&args[i]))
            *bytes = append(&end, *bytes, bytes_behind(&args[i]));
    }

    clu_lock(&context->engine);
    if (args)
        hold_buffers(stored, args, call->args);
    if (call->kernel)
        clu_resource_retain(&call->kernel->program->resource);
    clu_unlock(&context->engine);
    return stored;
}

void clu_stored_free(struct clu_stored *stored)
{
    if (!stored)
        return;
    for (size_t i = 0; i < stored->call.count; i++)
        clu_unhold(stored->buffers[i].held);
    if (stored->call.kernel)
        clu_resource_release(&stored->call.kernel->program->resource, &stored->context->engine);
    free(stored);
}

static clutil_status check_accesses(struct clu_access *checked, const clutil_access *accesses,
                                    size_t count, const clutil_context *context, bool on_device)
{
    for (size_t i = 0; i < count; i++) {
        if (accesses[i].host && accesses[i].partial && on_device) /* CLUTIL_STATE is not partial */
            return clutil_fail(CLUTIL_ERROR_ARGUMENT,
                               "access %zu names host memory, which only a host call can", i);
        const clutil_status status = clu_access_check(&checked[i], &accesses[i], context);
        if (status != CLUTIL_OK)
            return status;
        checked[i].binding = CLU_BIND_OFFSET;
        /* Views of one buffer share its cl_mem, as they may overlap and be written. */
        for (size_t j = 0; j < i; j++)
            if (checked[i].buffer && checked[j].buffer && checked[i].buffer != checked[j].buffer &&
                checked[i].buffer->storage == checked[j].buffer->storage)
                checked[i].through_parent = checked[j].through_parent = true;
    }
    return CLUTIL_OK;
}

clutil_status clu_operands_check(struct clu_access checked[static CLU_MAX_ACCESSES],
                                 const clutil_access *accesses, size_t count, const void *data,
                                 size_t data_size, const clutil_context *context, bool on_device)
{
    if ((count && !accesses) || (data_size && !data))
        return clutil_refuse_null(count && !accesses ? "list of accesses" : "data");
    if (count > CLU_MAX_ACCESSES || data_size > SIZE_MAX / 4)
        return clutil_fail(CLUTIL_ERROR_ARGUMENT,
                           "too much for one command: %zu accesses (at most %d), %zu bytes of data",
                           count, CLU_MAX_ACCESSES, data_size);
    return check_accesses(checked, accesses, count, context, on_device);
}

clutil_status clu_issue_nothing(const clutil_queue *queue)
{
    if (queue->divert)
        return clutil_succeed();
    return clu_issue(queue->context, &(struct clu_step){.command = clu_marker_create()}, 1);
}

clutil_status clu_divert(clutil_queue *queue, struct clu_call call, const clutil_access *accesses,
                         size_t count)
{
    clutil_arg args[CLU_MAX_ACCESSES];
    for (size_t i = 0; i < count; i++)
        args[i] = clutil_arg_access(accesses[i]);
    call.args = args;
    call.count = count;
    return queue->divert(queue, &call);
}

void clu_call_accesses(const struct clu_call *call, clutil_access accesses[CLU_MAX_ACCESSES])
{
    for (size_t i = 0; i < call->count; i++)
        accesses[i] = call->args[i].as.access;
}

clutil_status clu_range_check(const clutil_queue *queue, const clutil_buffer *buffer, size_t offset,
                              size_t bytes, const char *what)
{
    if (!queue)
        return clutil_refuse_null("queue");
    const clutil_region range = clu_row(offset, bytes);
    const clutil_status status = clu_buffer_check(buffer, queue->context);
    return status == CLUTIL_OK ? clu_region_check(&range, buffer->size, what) : status;
}

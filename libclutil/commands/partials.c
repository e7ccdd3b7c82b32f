#include "commands/partials.h"

#include "base/error.h"
#include "commands/program.h"
#include "commands/reduction.h"
#include "submission/fill.h"

#include <stdlib.h>

static clutil_buffer **partial_at(const struct clu_partials *partials, size_t share, size_t arg)
{
    return &partials->buffers[share * partials->call->count + arg];
}

static bool has_partials(const clutil_arg *arg)
{
    return clu_arg_reduces(arg) && clu_split_range(&arg->as.split).width > 0;
}

/* As large as the view, so that the kernel finds the range at the same place. */
static bool add_partial(struct clu_partials *partials, struct clu_steps *steps, size_t share,
                        size_t index, const clutil_queue *queue)
{
    const clutil_arg *const arg = &partials->call->args[index];
    clutil_buffer *const buffer = clutil_buffer_create(queue->context, arg->as.split.buffer->size);
    *partial_at(partials, share, index) = buffer;
    const struct clu_access access = {.buffer = buffer,
                                      .region = clu_split_range(&arg->as.split),
                                      .writes = true,
                                      .binding = CLU_BIND_SHIFTED,
                                      .partial = true};
    const struct clu_reducer reducer = clu_reducer_of(arg, &partials->signature->parameters[index]);
    const bool on_device =
        reducer.size <= CLU_MAX_PATTERN && (reducer.size & (reducer.size - 1)) == 0;
    uint64_t room = 0;
    struct clu_command *const fill =
        buffer ? clu_fill_create("identity", on_device, clu_identity_of(arg, &reducer, &room),
                                 reducer.size, 0, access.region.width)
               : NULL;
    return clu_steps_add(steps, (struct clu_step){queue, fill, &access, NULL});
}

bool clu_partials_begin(struct clu_partials *partials, struct clu_steps *steps,
                        const struct clu_call *call, const struct clu_share *shares, size_t count)
{
    *partials = (struct clu_partials){call, clu_signature_on(call->kernel, shares->queue->device),
                                      count, NULL};
    for (size_t i = 0; i < call->count; i++) {
        for (size_t share = 0; count > 1 && has_partials(&call->args[i]) && share < count;
             share++) {
            if (!partials->buffers)
                partials->buffers = calloc(count * call->count, sizeof(clutil_buffer *));
            if (!partials->buffers)
                steps->status = clu_fail_memory();
            if (!partials->buffers || !add_partial(partials, steps, share, i, shares[share].queue))
                return false;
        }
    }
    return true;
}

void clu_partials_substitute(const struct clu_partials *partials, size_t share, clutil_arg *args)
{
    for (size_t i = 0; partials->buffers && i < partials->call->count; i++)
        if (*partial_at(partials, share, i))
            args[i].as.access.buffer = *partial_at(partials, share, i);
}

/* One command takes as many as it can. */
static void combine(const struct clu_partials *partials, struct clu_steps *steps, size_t index)
{
    const clutil_arg *const arg = &partials->call->args[index];
    const struct clu_reducer reducer = clu_reducer_of(arg, &partials->signature->parameters[index]);
    const clutil_region range = clu_split_range(&arg->as.split);
    struct clu_access accesses[CLU_MAX_ACCESSES];
    accesses[0] =
        (struct clu_access){arg->as.split.buffer, NULL, range, .reads = true, .writes = true};
    for (size_t share = 0, count = 1; share < partials->shares; share++) {
        accesses[count++] =
            (struct clu_access){*partial_at(partials, share, index), NULL, range, .reads = true};
        if (count == CLU_MAX_ACCESSES || share + 1 == partials->shares) {
            clu_steps_add(steps, (struct clu_step){NULL, clu_combination_create(&reducer, count),
                                                   accesses, NULL});
            count = 1;
        }
    }
}

void clu_partials_combine(const struct clu_partials *partials, struct clu_steps *steps)
{
    for (size_t i = 0; partials->buffers && i < partials->call->count; i++)
        if (has_partials(&partials->call->args[i]))
            combine(partials, steps, i);
}

void clu_partials_end(struct clu_partials *partials)
{
    for (size_t i = 0; partials->buffers && i < partials->shares * partials->call->count; i++)
        clutil_buffer_release(partials->buffers[i]);
    free(partials->buffers);
}

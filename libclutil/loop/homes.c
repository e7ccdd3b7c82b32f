#include "loop/homes.h"

#include "base/critical.h"
#include "base/error.h"
#include "commands/launch-call.h"
#include "loop/arrays.h"
#include "memory/write-back.h"

#include <stdlib.h>

#define EACH_SPLIT(arg, call)                                                                      \
    for (const clutil_arg *arg = (call)->args; /* NOLINT(bugprone-macro-parentheses) */            \
         (arg) < (call)->args + (call)->count; (arg)++)                                            \
        if (clu_arg_splits(arg))

static clutil_status check(const struct clu_call *call, const clutil_device *device)
{
    clutil_grid fitted;
    if (clu_launch_outline(call, device, &fitted) != CLUTIL_OK)
        return clutil_last_status();
    const struct clu_signature *const signature = clu_signature_on(call->kernel, device);
    for (size_t i = 0; i < call->count; i++)
        if (clu_arg_splits(&call->args[i]) &&
            clu_split_check(&call->args[i], &signature->parameters[i], &call->grid, true))
            return clu_blame_parameter(signature, i);
    return CLUTIL_OK;
}

static clutil_status wrap(struct clu_homes *homes, clutil_context *context,
                          const struct clu_call *given)
{
    clutil_arg *const args = calloc(given->count, sizeof *args);
    if (!args)
        return clu_fail_memory();
    homes->call = *given;
    homes->call.args = args;
    for (size_t i = 0; i < given->count; i++) {
        args[i] = given->args[i];
        if (!clu_arg_splits(&args[i]))
            continue;
        clutil_split_access *const split = &args[i].as.split;
        split->buffer =
            clutil_buffer_from_host(context, (void *)split->host, split->offset + split->size);
        split->host = NULL;
        if (!split->buffer)
            return clutil_last_status();
    }
    return CLUTIL_OK;
}

clutil_status clu_homes_begin(struct clu_homes *homes, const struct clu_loop *loop,
                              const struct clu_call *given)
{
    clutil_context *const context = loop->context;
    if (clu_kernel_check_context(given->kernel, context) != CLUTIL_OK)
        return clutil_last_status();
    homes->shares = calloc(context->device_count, sizeof *homes->shares);
    if (!homes->shares)
        return clu_fail_memory();
    for (size_t i = 0; i < context->device_count; i++) {
        if (!clu_loop_uses_device(loop, i))
            continue;
        homes->shares[homes->share_count++].queue = &context->devices[i].automatic;
        if (check(given, &context->devices[i]) != CLUTIL_OK)
            return clutil_last_status();
    }
    if (clu_arrays_check(given, loop->begin, loop->begin + loop->total) != CLUTIL_OK ||
        wrap(homes, context, given) != CLUTIL_OK)
        return clutil_last_status();
    struct clu_steps steps = {0};
    clu_partials_begin(&homes->partials, &steps, &homes->call, homes->shares, homes->share_count);
    return clu_steps_issue(&steps, context);
}

void clu_homes_substitute(const struct clu_homes *homes, const clutil_chunk *chunk,
                          clutil_arg *args)
{
    for (size_t i = 0; i < homes->share_count; i++)
        if (homes->shares[i].queue->device == chunk->device)
            clu_partials_substitute(&homes->partials, i, args);
}

/* From the first of an access's bytes to the last. */
static clutil_region span_of(const clutil_access *access)
{
    const clutil_region region = clu_region_tidy(access->region);
    return clu_row(region.offset, clu_region_end(&region) - region.offset);
}

size_t clu_homes_footprint(const struct clu_homes *homes, struct clu_ids ids)
{
    size_t bytes = 0;
    clutil_access accesses[2];
    EACH_SPLIT (arg, &homes->call)
        for (size_t i = clu_accesses_of(arg, &homes->call.grid, ids, accesses); i-- > 0;)
            bytes += clu_arg_reduces(arg) ? 0 : span_of(&accesses[i]).width;
    return bytes;
}

static clutil_status evict(const clutil_access *access)
{
    const clutil_region span = span_of(access);
    clutil_buffer view = {
        .storage = access->buffer->storage, .offset = span.offset, .size = span.width};
    return clutil_buffer_evict(&view);
}

clutil_status clu_homes_evict(const struct clu_homes *homes, struct clu_ids ids)
{
    clutil_access accesses[2];
    EACH_SPLIT (arg, &homes->call)
        for (size_t i = clu_accesses_of(arg, &homes->call.grid, ids, accesses); i-- > 0;)
            if (!clu_arg_reduces(arg) && evict(&accesses[i]) != CLUTIL_OK)
                return clutil_last_status();
    return CLUTIL_OK;
}

static clutil_status send_reductions_home(struct clu_homes *homes, clutil_context *context)
{
    struct clu_steps steps = {0};
    clu_partials_combine(&homes->partials, &steps);
    clutil_status status = clu_steps_issue(&steps, context);
    EACH_SPLIT (arg, &homes->call)
        if (status == CLUTIL_OK && clu_arg_reduces(arg))
            status = clutil_buffer_evict(arg->as.split.buffer);
    return status;
}

clutil_status clu_homes_finish(struct clu_homes *homes)
{
    CLU_NO_CANCELLATION;
    clutil_context *const context = homes->shares->queue->context;
    clutil_future *const all = clutil_future_begin(context);
    if (!all)
        return clutil_last_status();
    const clutil_status issued = send_reductions_home(homes, context);
    clutil_future_end(all);
    clutil_future_handle_failure(all);
    const clutil_status ended = clutil_future_wait(all);
    clutil_future_release(all);
    if (issued != CLUTIL_OK || ended != CLUTIL_OK)
        return issued != CLUTIL_OK ? issued : ended;
    /* Bytes that another thread's finish or eviction sent home are in no future of the loop's. */
    EACH_SPLIT (arg, &homes->call)
        if (clutil_buffer_wait(arg->as.split.buffer) != CLUTIL_OK)
            return clutil_last_status();
    return CLUTIL_OK;
}

/* What a loop that failed has left on the devices must not reach the arrays after its return. */
void clu_homes_free(struct clu_homes *homes)
{
    CLU_NO_CANCELLATION;
    EACH_SPLIT (arg, &homes->call) {
        const struct clu_error_state own = clu_error_set_aside();
        clutil_buffer_wait(arg->as.split.buffer);
        clu_error_restore(own);
        clu_buffer_abandon(arg->as.split.buffer);
    }
    clu_partials_end(&homes->partials);
    free((void *)homes->call.args);
    free(homes->shares);
}

/* Each piece gets a copy of every buffer that it could write: the bytes that it declared, and
 * poison around them. The poison must still be there afterwards. */
#include "commands/row-check.h"

#include "base/error.h"
#include "base/numbers.h"
#include "commands/launch-call.h"
#include "memory/image.h"

#include <stdlib.h>
#include <string.h>

/* As a float or a double it is tiny, so that adding to it changes it. */
static const unsigned char POISON = 0xa5;

struct check {
    const struct clu_call *call;
    const struct clu_signature *signature;
    struct clu_share piece;
    struct clu_lowered declared, copied;
};

static bool is_copied(const struct check *check, size_t i)
{
    const clutil_buffer *const buffer = clu_arg_buffer(&check->call->args[i]);
    return buffer && buffer->size > 0 && !check->signature->parameters[i].read_only;
}

static clutil_buffer *create_like(const clutil_buffer *buffer)
{
    clutil_context *const context = clutil_buffer_context(buffer);
    const clutil_image_facts *const image = clutil_image_describe(buffer);
    return image ? clu_image_buffer_create(context, *image)
                 : clutil_buffer_create(context, buffer->size);
}

static clutil_status make_copy(struct check *check, size_t i)
{
    clutil_queue *const queue = &check->piece.queue->device->automatic;
    const clutil_access *const declared = &check->declared.args[i].as.access;
    clutil_buffer *const copy = create_like(declared->buffer);
    check->copied.args[i] = clutil_arg_buffer(copy);
    clutil_status status =
        copy ? clutil_fill(queue, copy, 0, copy->size, &POISON, 1) : clutil_last_status();
    /* What it only reads is copied whole, as a halo may wrap around. */
    const bool whole = !declared->partial || !clu_call_writes(check->call, i);
    const clutil_region region = whole ? clu_row(0, declared->buffer->size) : declared->region;
    for (size_t row = 0; row < region.rows && status == CLUTIL_OK; row++) {
        const size_t at = region.offset + row * region.pitch;
        status = clutil_copy(queue, copy, at, declared->buffer, at, region.width);
    }
    return status;
}

static clutil_status refuse(const struct check *check, size_t i, size_t at)
{
    const clutil_arg *const arg = &check->call->args[i];
    const bool has_rows = arg->kind >= CLUTIL_ARG_ROWS && arg->kind <= CLUTIL_ARG_PERIODIC_ROWS;
    clutil_fail(CLUTIL_ERROR_ARGUMENT, "work-items %zu to %zu of the last dimension wrote byte %zu",
                check->piece.ids.begin, check->piece.ids.end - 1, at);
    if (has_rows && at >= arg->as.split.offset)
        clutil_fail(CLUTIL_ERROR_ARGUMENT, "%s, in row %zu", clutil_last_error(),
                    (at - arg->as.split.offset) / arg->as.split.by.rows.size);
    clutil_fail(CLUTIL_ERROR_ARGUMENT, "%s, which is outside what the launch declared for them",
                clutil_last_error());
    return clu_blame_parameter(check->signature, i);
}

static clutil_status inspect(const struct check *check, size_t i)
{
    clutil_queue *const queue = &check->piece.queue->device->automatic;
    clutil_buffer *const copy = check->copied.args[i].as.access.buffer;
    const clutil_region declared = check->declared.args[i].as.access.region;
    unsigned char *const bytes = malloc(copy->size);
    if (!bytes)
        return clu_fail_memory();
    clutil_status status = clutil_get(queue, copy, 0, copy->size, bytes);
    if (status == CLUTIL_OK)
        status = clutil_buffer_wait(copy);
    for (size_t row = 0; row < declared.rows; row++)
        memset(bytes + declared.offset + row * declared.pitch, POISON, declared.width);
    for (size_t at = 0; at < copy->size && status == CLUTIL_OK; at++)
        if (bytes[at] != POISON)
            status = refuse(check, i, at);
    free(bytes);
    return status;
}

static clutil_status run_on_copies(struct check *check)
{
    const struct clu_call *const call = check->call;
    for (size_t i = 0; i < call->count; i++)
        if (is_copied(check, i) && make_copy(check, i) != CLUTIL_OK)
            return clutil_last_status();
    struct clu_steps steps = {0};
    clu_add_piece(&steps, &check->copied.call, check->piece);
    clutil_status status = clu_steps_issue(&steps, check->piece.queue->context);
    for (size_t i = 0; i < call->count && status == CLUTIL_OK; i++)
        if (is_copied(check, i) && clu_arg_splits(&call->args[i]) && clu_call_writes(call, i))
            status = inspect(check, i);
    return status;
}

static clutil_status try_piece(struct check *check, size_t begin, size_t end)
{
    if (begin == end)
        return CLUTIL_OK;
    check->piece.ids = (struct clu_ids){begin, end};
    clu_lower(&check->declared, check->call, check->piece.ids);
    clu_lower(&check->copied, check->call, check->piece.ids);
    if (clu_launch_check(&check->declared.call, check->piece.queue->device) != CLUTIL_OK)
        return clutil_last_status();
    const clutil_status status = run_on_copies(check);
    for (size_t i = 0; i < check->call->count; i++)
        if (clu_arg_buffer(&check->copied.args[i]) != clu_arg_buffer(&check->call->args[i]))
            clutil_buffer_release(check->copied.args[i].as.access.buffer);
    return status;
}

clutil_status clu_check_rows(const struct clu_call *call, struct clu_share share)
{
    clutil_device *const device = share.queue->device;
    if (clu_launches_nothing(call))
        return CLUTIL_OK;
    struct check *const check = malloc(sizeof *check);
    if (!check)
        return clu_fail_memory();
    struct clu_call divisible = *call;
    divisible.grid = clu_divisible_grid(call, device);
    check->call = &divisible;
    check->signature = clu_signature_on(call->kernel, device);
    check->piece = share;

    /* The first group goes alone, so that one cut is at no round number. */
    const size_t group = divisible.grid.group[call->grid.dimensions - 1];
    const size_t groups = (share.ids.end - share.ids.begin) / group;
    const size_t cuts[] = {0, 1, clu_divide_up(groups, 2), groups};
    clutil_status status = CLUTIL_OK;
    for (size_t i = 0; i + 1 < CLU_LENGTH(cuts) && status == CLUTIL_OK; i++)
        status = try_piece(check, share.ids.begin + cuts[i] * group,
                           share.ids.begin + cuts[i + 1] * group);
    free(check);
    if (status != CLUTIL_ERROR_UNSUPPORTED && status != CLUTIL_ERROR_DEVICE_MEMORY)
        return status;
    clutil_log(device->context, CLUTIL_LOG_INFO, "the rows of kernel %s are not checked: %s",
               call->label, clutil_last_error());
    return CLUTIL_OK;
}

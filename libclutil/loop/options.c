/* A loop's options, checked and turned into limits. */
#include "base/error.h"
#include "base/numbers.h"
#include "loop/loop.h"

static const struct clu_schedule *const schedules[] = {
    [CLUTIL_SCHEDULE_ADAPTIVE] = &clu_adaptive_schedule,
    [CLUTIL_SCHEDULE_FIXED] = &clu_fixed_schedule,
    [CLUTIL_SCHEDULE_GUIDED] = &clu_guided_schedule,
};

static clutil_status check_devices(const clutil_loop_options *options, size_t available)
{
    if (!options->devices && options->device_count > 0)
        return clutil_fail(CLUTIL_ERROR_ARGUMENT,
                           "the loop's device_count is %zu, but its devices is NULL",
                           options->device_count);
    if (options->devices && options->device_count == 0)
        return clutil_fail(CLUTIL_ERROR_ARGUMENT,
                           "the loop's devices is set, but its device_count is 0");
    for (size_t i = 0; i < options->device_count; i++) {
        const size_t device = options->devices[i];
        if (device >= available)
            return clutil_fail(CLUTIL_ERROR_NO_DEVICE,
                               "the loop's devices names device %zu, but the context has %zu",
                               device, available);
        for (size_t earlier = 0; earlier < i; earlier++)
            if (options->devices[earlier] == device)
                return clutil_fail(CLUTIL_ERROR_ARGUMENT,
                                   "the loop's devices names device %zu twice", device);
    }
    return CLUTIL_OK;
}

static clutil_status check_stats(const clutil_loop_options *options, size_t devices)
{
    if (!options->stats && options->stats_count > 0)
        return clutil_fail(CLUTIL_ERROR_ARGUMENT,
                           "the loop's stats_count is %zu, but its stats is NULL",
                           options->stats_count);
    if (options->stats && options->stats_count < devices)
        return clutil_fail(CLUTIL_ERROR_ARGUMENT,
                           "the loop's stats_count is %zu, but the context has %zu devices",
                           options->stats_count, devices);
    return CLUTIL_OK;
}

static clutil_status set_limits(struct clu_loop *loop, size_t wanted_multiple)
{
    const size_t multiple = clu_max(wanted_multiple, 1);
    const size_t min = loop->options.min_chunk, max = loop->options.max_chunk;
    if (max > 0 && min > max)
        return clutil_fail(CLUTIL_ERROR_ARGUMENT,
                           "the loop's min_chunk, %zu, is above its max_chunk, %zu", min, max);

    const size_t fewest = clu_divide_up(clu_max(min, 1), multiple);
    if (max > 0 && fewest > max / multiple)
        return clutil_fail(CLUTIL_ERROR_ARGUMENT,
                           "no multiple of %zu lies between the loop's min_chunk, %zu, and its "
                           "max_chunk, %zu",
                           multiple, min, max);
    loop->limits = (struct clu_chunk_limits){
        .least = fewest > SIZE_MAX / multiple ? SIZE_MAX : fewest * multiple,
        .most = max > 0 ? max - max % multiple : SIZE_MAX,
        .multiple = multiple,
        .stated = max > 0 ? max : min,
    };
    return CLUTIL_OK;
}

clutil_status clu_loop_configure(struct clu_loop *loop, clutil_context *context,
                                 const clutil_loop_options *options)
{
    if (!context)
        return clutil_refuse_null("context");
    loop->context = context;
    clutil_status status =
        clutil_read_options(&loop->options, sizeof loop->options, options, "clutil_loop_options");
    if (status != CLUTIL_OK)
        return status;

    const size_t schedule = (size_t)loop->options.schedule;
    if (schedule >= CLU_LENGTH(schedules))
        return clutil_fail(CLUTIL_ERROR_ARGUMENT, "the loop's schedule, %d, is no clutil_schedule",
                           (int)loop->options.schedule);
    loop->schedule = schedules[schedule];

    status = check_devices(&loop->options, clutil_device_count(context));
    if (status == CLUTIL_OK)
        status = check_stats(&loop->options, clutil_device_count(context));
    return status == CLUTIL_OK ? set_limits(loop, loop->options.multiple) : status;
}

static size_t common_divisor(size_t a, size_t b)
{
    return b == 0 ? a : common_divisor(b, a % b);
}

clutil_status clu_loop_require_multiple(struct clu_loop *loop, size_t multiple)
{
    const size_t factor = loop->limits.multiple / common_divisor(multiple, loop->limits.multiple);
    if (factor > SIZE_MAX / multiple)
        return clutil_fail(CLUTIL_ERROR_ARGUMENT, "no size is a multiple of both %zu and %zu",
                           loop->limits.multiple, multiple);
    return set_limits(loop, factor * multiple);
}

bool clu_loop_uses_device(const struct clu_loop *loop, size_t device)
{
    for (size_t i = 0; i < loop->options.device_count; i++)
        if (loop->options.devices[i] == device)
            return true;
    return !loop->options.devices;
}

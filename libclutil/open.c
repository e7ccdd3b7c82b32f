/* Opening and closing a context. */
#include "base/callback.h"
#include "base/critical.h"
#include "base/error.h"
#include "base/system.h"
#include "device/process-state.h"
#include "exit.h"
#include "handles/context.h"
#include "memory/replica.h"
#include "submission/progress.h"

#include <stdlib.h>
#include <unistd.h>

const char *clutil_version(void)
{
    return PACKAGE_VERSION;
}

/* Takes a context at any stage of opening, whose engine is not running. */
static void destroy(clutil_context *context)
{
    for (size_t i = 0; context->devices && i < context->device_count; i++)
        clu_device_destroy(&context->devices[i]);
    clutil_model_close(context->model);
    clu_trace_destroy(context->engine.trace);
    if (context->hardware)
        clu_hardware_close(context->hardware, context->device_count);
    clu_settings_free(&context->settings);
    free(context->host_pool);
    free(context->devices);
    free(context);
}

/* Drivers start their threads here. */
static clutil_status open_hardware(clutil_context *context, const clutil_cl_device *given)
{
    struct clu_process_state state;
    struct clu_inheritance own;
    clu_note_process_cores();
    clu_inheritance_set_aside(&own);
    clu_process_state_save(&state);
    const clutil_status status =
        given ? clu_hardware_adopt(&context->settings, given, context->device_count,
                                   &context->hardware)
              : clu_hardware_open(&context->settings, &context->hardware, &context->device_count);
    clu_process_state_restore(&state);
    clu_inheritance_restore(&own);
    return status;
}

static clutil_status start(clutil_context *context, const clutil_cl_device *given)
{
    const clutil_status status = open_hardware(context, given);
    if (status != CLUTIL_OK)
        return status;
    /* The devices' pools follow the host's. */
    struct clu_pool *const pools = calloc(1 + context->device_count, sizeof *pools);
    context->host_pool = pools;
    context->devices = pools ? calloc(context->device_count, sizeof *context->devices) : NULL;
    if (!context->devices)
        return clu_fail_memory();
    for (size_t i = 0; i < context->device_count; i++) {
        clu_pool_init(&pools[1 + i], &context->hardware[i]);
        clu_device_init(&context->devices[i], context, &context->hardware[i], &pools[1 + i]);
    }
    const size_t dominant = clu_dominant_device(context->hardware, context->device_count);
    context->dominant = dominant < context->device_count ? &context->devices[dominant] : NULL;
    clu_list_init(&context->owned);
    clu_list_init(&context->dirty);
    clu_pool_init(context->host_pool, NULL);

    context->model = clu_model_create(context->settings.cache_dir);
    if (!context->model)
        return clutil_last_status();
    struct clu_trace *const trace =
        context->settings.trace ? clu_trace_create(context->hardware, context->device_count) : NULL;
    if (context->settings.trace && !trace)
        return clutil_last_status();
    return clu_engine_start(&context->engine, context->model, trace);
}

/* Without the program's own devices, it selects some. */
static clutil_context *open_context(const clutil_open_options *options,
                                    const clutil_cl_device *devices, size_t count)
{
    CLU_NO_CANCELLATION;
    clutil_open_options given;
    struct clu_settings settings;
    if (clutil_read_options(&given, sizeof given, options, "clutil_open_options") != CLUTIL_OK)
        return NULL;
    if (devices && given.devices) {
        clutil_fail(CLUTIL_ERROR_ARGUMENT, "clutil_open_cl opens the devices that it is given, so "
                                           "its options cannot select others");
        return NULL;
    }
    if (clu_settings_read(&settings, &given) != CLUTIL_OK)
        return NULL;
    clutil_context *const context = calloc(1, sizeof *context);
    if (!context) {
        clu_settings_free(&settings);
        clu_fail_memory();
        return NULL;
    }
    context->settings = settings;
    context->host_memory = (size_t)sysconf(_SC_PHYS_PAGES) * (size_t)sysconf(_SC_PAGESIZE);
    context->device_count = count;
    if (start(context, devices) != CLUTIL_OK) {
        destroy(context);
        return NULL;
    }
    clu_attachments_init(context);
    clu_exit_watch(context);
    return context;
}

clutil_context *clutil_open_with(const clutil_open_options *options)
{
    return clu_handle_outcome(open_context(options, NULL, 0), "context");
}

clutil_context *clutil_open_cl(const clutil_cl_device *devices, size_t count,
                               const clutil_open_options *options)
{
    for (size_t i = 0; devices && i < count; i++)
        if (!devices[i].context || !devices[i].id)
            return clu_refuse_handle(devices[i].id ? "cl_context" : "cl_device_id", "context");
    if (devices && count > 0)
        return clu_handle_outcome(open_context(options, devices, count), "context");
    clutil_fail(CLUTIL_ERROR_NO_DEVICE, "clutil_open_cl was given no devices");
    return clutil_null_handle("context");
}

clutil_context *clutil_open(const char *devices)
{
    return clutil_open_with(
        &(clutil_open_options){.size = sizeof(clutil_open_options), .devices = devices});
}

static clutil_status check_can_close(clutil_context *context)
{
    if (!context)
        return clutil_refuse_null("context");
    clu_lock(&context->engine);
    const struct clu_caller *const caller = clu_caller(&context->engine);
    const bool in_group = caller && caller->group;
    clu_unlock(&context->engine);
    if (in_group || clu_inside_callback(context))
        return clutil_fail(CLUTIL_ERROR_DEADLOCK,
                           "a context cannot close inside a loop's body or a callback, or between "
                           "clutil_future_begin and clutil_future_end");
    return clu_refuse_inside_command("close a context");
}

/* The trace of a run that failed is worth having, but that failure is the one to report. */
static clutil_status finish_and_write_trace(clutil_context *context)
{
    const clutil_status status = clutil_finish(context);
    const char *const path = context->settings.trace_path;
    if (!path)
        return status;
    if (status == CLUTIL_OK)
        return clutil_trace_write(context, path);
    const struct clu_error_state failure = clu_error_set_aside();
    clutil_trace_write(context, path);
    clu_error_restore(failure);
    return status;
}

static void release_all(clutil_context *context)
{
    struct clu_engine *const engine = &context->engine;
    clu_lock(engine);
    clu_wait_for_all(engine);
    for (struct clu_link *link = NULL; (link = clu_list_pop(&context->dirty));)
        clu_unhold(CLU_OWNER(link, struct clu_storage, dirty));
    while (!clu_list_empty(&context->owned)) {
        struct clu_owned *const newest = CLU_OWNER(context->owned.previous, struct clu_owned, link);
        newest->release(newest);
    }
    for (size_t i = 0; i < context->device_count; i++)
        clu_pool_drain(engine, context->devices[i].pool);
    clu_pool_drain(engine, context->host_pool);
    clu_unlock(engine);
}

clutil_status clutil_close(clutil_context *context)
{
    clutil_status status = check_can_close(context);
    if (!context || status != CLUTIL_OK)
        return status;
    CLU_NO_CANCELLATION;
    CLU_CALLBACK_SCOPE(context); /* for the attachments' destroy functions */
    status = finish_and_write_trace(context);
    const struct clu_error_state outcome = clu_error_set_aside();
    clu_exit_unwatch(context);
    clu_attachments_destroy(context);
    release_all(context);
    for (size_t i = 0; i < context->device_count; i++)
        clu_stager_stop(&context->devices[i].state.stager);
    clu_engine_stop(&context->engine);
    destroy(context);
    clu_error_restore(outcome);
    return status;
}

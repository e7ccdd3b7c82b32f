/* The public face of the trace. */
#include "base/error.h"
#include "base/numbers.h"
#include "handles/context.h"
#include "submission/progress.h"

#include <string.h>

/* Takes in what has finished. NULL on failure. */
static struct clu_trace *current_trace(clutil_context *context)
{
    if (!context) {
        clutil_refuse_null("context");
        return NULL;
    }
    if (!context->engine.trace) {
        clutil_fail(CLUTIL_ERROR_ARGUMENT, "the context records no trace: set CLUTIL_TRACE, or "
                                           "`trace` in clutil_open_options");
        return NULL;
    }
    clu_lock(&context->engine);
    clu_poll(&context->engine);
    clu_unlock(&context->engine);
    return context->engine.trace;
}

clutil_status clutil_trace_measure(clutil_context *context, const clutil_device *device,
                                   clutil_trace_figures *figures)
{
    struct clu_trace *const trace = current_trace(context);
    if (!trace)
        return clutil_last_status();
    if (!figures)
        return clutil_refuse_null("struct for the figures");
    if (clu_check_struct_size(figures->size, "clutil_trace_figures") != CLUTIL_OK)
        return clutil_last_status();
    if (device && device->context != context)
        return clutil_fail(CLUTIL_ERROR_ARGUMENT, "the device belongs to another context");

    clutil_trace_figures all = {.size = figures->size};
    const clutil_status status = clu_trace_measure(trace, device ? device->hardware : NULL, &all);
    if (status == CLUTIL_OK)
        memcpy(figures, &all, clu_min(all.size, sizeof all));
    return clu_outcome(status);
}

clutil_status clutil_trace_write(clutil_context *context, const char *path)
{
    struct clu_trace *const trace = current_trace(context);
    if (!trace)
        return clutil_last_status();
    return path ? clu_outcome(clu_trace_write(trace, path)) : clutil_refuse_null("path");
}

clutil_status clutil_trace_clear(clutil_context *context)
{
    struct clu_trace *const trace = current_trace(context);
    if (!trace)
        return clutil_last_status();
    clu_trace_clear(trace);
    return clutil_succeed();
}

void clutil_trace_label(clutil_context *context, const char *label)
{
    if (!context)
        return;
    clu_lock(&context->engine);
    struct clu_caller *const caller = clu_caller(&context->engine);
    if (caller)
        clu_label_copy(caller->label, label ? label : "");
    clu_unlock(&context->engine);
}

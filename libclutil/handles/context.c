/* What other libraries may use of a context: its cache folder, its log and its performance model.
 */
#include "handles/context.h"

#include "base/error.h"
#include "base/log.h"

const char *clutil_cache_dir(const clutil_context *context)
{
    return context ? context->settings.cache_dir : NULL;
}

void clutil_log(const clutil_context *context, clutil_log_level level, const char *format, ...)
{
    if (!context || !format)
        return;
    va_list arguments;
    va_start(arguments, format);
    clu_vlog(&context->settings, level, format, arguments);
    va_end(arguments);
}

clutil_model *clutil_context_model(clutil_context *context)
{
    return context ? context->model : clu_refuse_handle("context", "model");
}

double clutil_model_rate(clutil_model *model, const clutil_device *device, const char *work)
{
    if (!model || !work)
        return 0;
    return clu_model_rate(model, device ? device->hardware : NULL, clu_work_named(work));
}

bool clutil_model_has_measured(clutil_model *model, const clutil_device *device, const char *work)
{
    return model && work &&
           clu_model_has_measured(model, device ? device->hardware : NULL, clu_work_named(work));
}

void clutil_model_record(clutil_model *model, const clutil_device *device, const char *work,
                         double units, double seconds)
{
    if (model && work)
        clu_model_record(model, device ? device->hardware : NULL, clu_work_named(work), units,
                         seconds);
}

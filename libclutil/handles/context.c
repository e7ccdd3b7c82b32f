/* What a context's settings give to other libraries. */
#include "handles/context.h"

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

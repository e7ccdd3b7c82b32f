#include "base/log.h"

#include "base/callback.h"
#include "base/critical.h"
#include "base/error.h"

#include <stdlib.h>

void clu_vlog(const struct clu_settings *settings, clutil_log_level level, const char *format,
              va_list arguments)
{
    if (!settings->logger || level > settings->log_level)
        return;
    CLU_NO_CANCELLATION;
    CLU_CALLBACK_SCOPE(NULL);
    char *const message = clu_vformat(format, arguments);
    if (message)
        settings->logger(level, message, settings->logger_user);
    free(message);
}

void clu_log(const struct clu_settings *settings, clutil_log_level level, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    clu_vlog(settings, level, format, arguments);
    va_end(arguments);
}

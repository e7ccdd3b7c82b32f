/* Messages for those who asked for them. */
#ifndef CLU_LOG_H
#define CLU_LOG_H

#include "base/settings.h"

#include <stdarg.h>

void clu_log(const struct clu_settings *settings, clutil_log_level level, const char *format, ...)
    CLUTIL_PRINTF(3, 4);
void clu_vlog(const struct clu_settings *settings, clutil_log_level level, const char *format,
              va_list arguments) CLUTIL_PRINTF(3, 0);

#endif

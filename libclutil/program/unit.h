/* A source made ready for one device's compiler. */
#ifndef CLU_UNIT_H
#define CLU_UNIT_H

#include "program/includes.h"

struct clu_unit {
    const struct clu_source *source;
    const struct clu_hardware *device;
    const struct clu_settings *settings;
    struct clu_flags flags;
    struct clu_includes includes;
    struct clu_bytes text, options; /* as the compiler gets them */
    struct clu_digest key;          /* of all that decides the binary, unless includes.doubt says */
};

/* Call clu_unit_free whatever the outcome. */
clutil_status clu_unit_prepare(struct clu_unit *unit, const struct clu_source *source,
                               const struct clu_hardware *device,
                               const struct clu_settings *settings);
void clu_unit_free(struct clu_unit *unit);

/* Whether the included files are still as they were when the key was made. */
bool clu_unit_is_current(const struct clu_unit *unit);

/* Logs "PROGRAM on DEVICE: ...". */
void clu_unit_log(const struct clu_unit *unit, clutil_log_level level, const char *format, ...)
    CLUTIL_PRINTF(3, 4);

#endif

/* What clutil_open_options and the environment say, read once when a context opens. */
#ifndef CLU_SETTINGS_H
#define CLU_SETTINGS_H

#include <clutil.h>

struct clu_settings {
    char *devices;              /* NULL for the default */
    const char *devices_origin; /* for messages: "CLUTIL_DEVICES" or "the device selection" */
    size_t memory_bytes;        /* each device's budget, or 0 */
    double memory_share;        /* or this share of its memory, or 0 for the default */
    char *cache_dir;            /* NULL if there is no place for one; it may not exist yet */
    bool trace;
    bool check_rows;
    char *trace_path;     /* to write at close, or NULL */
    clutil_logger logger; /* NULL for silence */
    void *logger_user;
    clutil_log_level log_level;
};

/* On failure there is nothing to free. */
clutil_status clu_settings_read(struct clu_settings *settings, const clutil_open_options *options);
void clu_settings_free(struct clu_settings *settings);

enum clu_trace_format { CLU_TRACE_UNKNOWN, CLU_TRACE_JSON, CLU_TRACE_SVG };

/* By the ending of a file's name, in any case. */
enum clu_trace_format clu_trace_format_of(const char *path);

#endif

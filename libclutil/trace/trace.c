#include "trace/trace.h"

#include "base/critical.h"
#include "base/error.h"
#include "base/numbers.h"
#include "trace/timeline.h"

#include <errno.h>
#include <locale.h>
#include <stdlib.h>
#include <string.h>

enum { FIRST_CAPACITY = 1024 };

struct clu_trace {
    pthread_mutex_t lock;
    const struct clu_hardware *devices;
    size_t device_count;
    struct clu_entry *entries;
    size_t count, capacity;
    struct clu_labels labels;
    size_t dropped[]; /* for each device, and the host */
};

static size_t dropped_size(size_t device_count)
{
    return (device_count + 1) * sizeof(size_t);
}

struct clu_trace *clu_trace_create(const struct clu_hardware *devices, size_t count)
{
    struct clu_trace *const trace = calloc(1, sizeof *trace + dropped_size(count));
    if (!trace) {
        clu_fail_memory();
        return NULL;
    }
    pthread_mutex_init(&trace->lock, NULL);
    trace->devices = devices;
    trace->device_count = count;
    return trace;
}

void clu_trace_destroy(struct clu_trace *trace)
{
    if (!trace)
        return;
    pthread_mutex_destroy(&trace->lock);
    free(trace->entries);
    free(trace);
}

/* ---- Recording ------------------------------------------------------------------------------- */

static bool make_room(struct clu_trace *trace)
{
    if (trace->count < trace->capacity)
        return true;
    if (trace->capacity == CLU_MAX_SPANS)
        return false;
    const size_t capacity = clu_clamp(2 * trace->capacity, FIRST_CAPACITY, CLU_MAX_SPANS);
    struct clu_entry *const entries = realloc(trace->entries, capacity * sizeof *entries);
    if (!entries)
        return false;
    trace->entries = entries;
    trace->capacity = capacity;
    return true;
}

void clu_trace_record(struct clu_trace *trace, const struct clu_span *span)
{
    const size_t device = clu_min(span->device, trace->device_count);
    pthread_mutex_lock(&trace->lock);
    if (make_room(trace))
        trace->entries[trace->count++] = (struct clu_entry){
            .start = span->start,
            .end = span->end > span->start ? span->end : span->start,
            .bytes = span->bytes,
            .label = clu_labels_intern(&trace->labels, span->label),
            .device = (uint32_t)device,
            .track = span->track,
            .activity = (uint8_t)span->activity,
            .failed = span->failed,
        };
    else
        trace->dropped[device]++;
    pthread_mutex_unlock(&trace->lock);
}

void clu_trace_clear(struct clu_trace *trace)
{
    pthread_mutex_lock(&trace->lock);
    trace->count = 0;
    memset(&trace->labels, 0, sizeof trace->labels);
    memset(trace->dropped, 0, dropped_size(trace->device_count));
    pthread_mutex_unlock(&trace->lock);
}

/* ---- Reading --------------------------------------------------------------------------------- */

static void free_timeline(struct clu_timeline *timeline)
{
    free(timeline->entries);
    free(timeline->dropped);
    free(timeline->figures);
    free(timeline);
}

static bool copy_trace(struct clu_timeline *timeline, const struct clu_trace *trace)
{
    timeline->devices = trace->devices;
    timeline->device_count = trace->device_count;
    timeline->count = trace->count;
    timeline->entries = calloc(trace->count + 1, sizeof *timeline->entries);
    timeline->dropped = malloc(dropped_size(trace->device_count));
    timeline->figures = calloc(trace->device_count + 1, sizeof *timeline->figures);
    if (!timeline->entries || !timeline->dropped || !timeline->figures)
        return false;
    if (trace->count > 0)
        memcpy(timeline->entries, trace->entries, trace->count * sizeof *trace->entries);
    memcpy(timeline->dropped, trace->dropped, dropped_size(trace->device_count));
    memcpy(timeline->labels.text, trace->labels.text, trace->labels.last + 1);
    return true;
}

/* NULL if there is no memory for it. */
static struct clu_timeline *measured_timeline(struct clu_trace *trace)
{
    struct clu_timeline *const timeline = calloc(1, sizeof *timeline);
    if (!timeline)
        return NULL;
    pthread_mutex_lock(&trace->lock);
    const bool copied = copy_trace(timeline, trace);
    pthread_mutex_unlock(&trace->lock);
    if (!copied) {
        free_timeline(timeline);
        return NULL;
    }
    clu_timeline_measure(timeline);
    return timeline;
}

clutil_status clu_trace_measure(struct clu_trace *trace, const struct clu_hardware *device,
                                clutil_trace_figures *figures)
{
    struct clu_timeline *const timeline = measured_timeline(trace);
    if (!timeline)
        return clu_fail_memory();
    const size_t size = figures->size;
    *figures = device ? timeline->figures[device->index] : timeline->total;
    figures->size = size;
    free_timeline(timeline);
    return CLUTIL_OK;
}

static clutil_status fail_to_write(const char *path)
{
    return clutil_fail(CLUTIL_ERROR_FILE, "cannot write the trace to %s: %s", path,
                       strerror(errno));
}

static clutil_status write_file(const struct clu_timeline *timeline, const char *path)
{
    FILE *const file = fopen(path, "we");
    if (!file)
        return fail_to_write(path);
    if (clu_trace_format_of(path) == CLU_TRACE_JSON)
        clu_write_json(file, timeline);
    else
        clu_write_svg(file, timeline);
    const bool failed = ferror(file);
    return fclose(file) != 0 || failed ? fail_to_write(path) : CLUTIL_OK;
}

/* The program's own locale may have a decimal comma. */
static clutil_status write_in_c_locale(const struct clu_timeline *timeline, const char *path)
{
    locale_t plain = newlocale(LC_ALL_MASK, "C", NULL);
    if (!plain)
        return clu_fail_memory();
    locale_t before = uselocale(plain);
    const clutil_status status = write_file(timeline, path);
    uselocale(before);
    freelocale(plain);
    return status;
}

clutil_status clu_trace_write(struct clu_trace *trace, const char *path)
{
    CLU_NO_CANCELLATION;
    if (clu_trace_format_of(path) == CLU_TRACE_UNKNOWN)
        return clutil_fail(CLUTIL_ERROR_ARGUMENT,
                           "cannot write the trace to \"%s\": the name must end in .json or .svg",
                           path ? path : "");
    struct clu_timeline *const timeline = measured_timeline(trace);
    if (!timeline)
        return clu_fail_memory();
    clu_timeline_arrange(timeline);
    const clutil_status status = write_in_c_locale(timeline, path);
    free_timeline(timeline);
    return status;
}

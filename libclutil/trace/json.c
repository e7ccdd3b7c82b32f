/* A trace in the Trace Event format, which Perfetto reads. Its ids count from 1. */
#include "base/escape.h"
#include "trace/timeline.h"

static double microseconds(clu_time duration)
{
    return (double)duration / (double)CLU_MICROSECOND;
}

static void write_process(FILE *file, const struct clu_timeline *timeline, size_t device)
{
    fprintf(file, "%s\n{\"ph\":\"M\",\"pid\":%zu,\"name\":\"process_name\",\"args\":{\"name\":\"",
            device > 0 ? "," : "", device + 1);
    if (device < timeline->device_count) {
        fprintf(file, "device %zu: ", device);
        clu_write_escaped(file, timeline->devices[device].facts.name, CLU_DIALECT_JSON);
    } else {
        fputs("host", file);
    }
    fputs("\"}}", file);
}

/* A viewer hides spans that overlap on one thread without nesting, so each row is a thread. */
static void write_threads(FILE *file, const struct clu_timeline *timeline,
                          const struct clu_track *track, size_t first_thread)
{
    const struct clu_phrase name = clu_track_name(timeline, track);
    for (unsigned row = 0; row < track->rows; row++) {
        fprintf(file,
                ",\n{\"ph\":\"M\",\"pid\":%u,\"tid\":%zu,\"name\":\"thread_name\","
                "\"args\":{\"name\":\"%s",
                track->first->device + 1, first_thread + row, name.text);
        if (row > 0)
            fprintf(file, " (row %u)", row + 1);
        fputs("\"}}", file);
    }
}

/* Leaves the event open for more fields. */
static void begin_event(FILE *file, const struct clu_timeline *timeline,
                        const struct clu_entry *entry, size_t thread, char phase)
{
    const clu_time time = phase == 'e' ? entry->end : entry->start;
    fprintf(file, ",\n{\"ph\":\"%c\",\"pid\":%u,\"tid\":%zu,\"ts\":%.3f,\"cat\":\"%s\",\"name\":\"",
            phase, entry->device + 1, thread, microseconds(time - timeline->origin),
            clu_activity_name(entry->activity));
    clu_write_escaped(file, clu_entry_name(timeline, entry), CLU_DIALECT_JSON);
    fprintf(file, "\",\"args\":{\"bytes\":%zu%s}", entry->bytes,
            entry->failed ? ",\"failed\":true" : "");
}

static void write_entry(FILE *file, const struct clu_timeline *timeline,
                        const struct clu_entry *entry, size_t thread)
{
    if (entry->row < CLU_TRACK_ROWS - 1) {
        begin_event(file, timeline, entry, thread, 'X');
        fprintf(file, ",\"dur\":%.3f}", microseconds(entry->end - entry->start));
        return;
    }
    /* Those of the last row become asynchronous pairs, which may overlap. */
    for (const char *phase = "be"; *phase; phase++) {
        begin_event(file, timeline, entry, thread, *phase);
        fprintf(file, ",\"id\":%td}", entry - timeline->entries + 1);
    }
}

static void write_figures(FILE *file, const clutil_trace_figures *figures)
{
    fprintf(file,
            "{\"commands\":%zu,\"dropped\":%zu,\"bytes_to_device\":%zu,\"bytes_from_device\":%zu,"
            "\"span_seconds\":%.9f,\"busy_seconds\":%.9f,\"compute_seconds\":%.9f,"
            "\"transfer_seconds\":%.9f,\"hidden_share\":%.6f}",
            figures->commands, figures->dropped, figures->bytes_to_device,
            figures->bytes_from_device, figures->span_seconds, figures->busy_seconds,
            figures->compute_seconds, figures->transfer_seconds, figures->hidden_share);
}

static void write_events(FILE *file, const struct clu_timeline *timeline)
{
    /* A thread whose id is also a process's would be taken for that one's main thread. */
    size_t thread = timeline->device_count + 2;
    for (size_t device = 0; device <= timeline->device_count; device++) {
        write_process(file, timeline, device);
        for (struct clu_track track = {0}; clu_next_track(timeline, device, &track);) {
            write_threads(file, timeline, &track, thread);
            for (const struct clu_entry *entry = track.first; entry < track.end; entry++)
                write_entry(file, timeline, entry, thread + entry->row);
            thread += track.rows;
        }
    }
    if (timeline->total.dropped > 0)
        fprintf(file,
                ",\n{\"ph\":\"i\",\"s\":\"g\",\"pid\":1,\"tid\":1,\"ts\":%.3f,"
                "\"name\":\"the trace was full: %zu more commands were dropped\"}",
                timeline->total.span_seconds * 1e6, timeline->total.dropped);
}

void clu_write_json(FILE *file, const struct clu_timeline *timeline)
{
    fputs("{\"displayTimeUnit\":\"ns\",\"traceEvents\":[", file);
    write_events(file, timeline);
    fputs("\n],\n\"otherData\":{\"total\":", file);
    write_figures(file, &timeline->total);
    fputs(",\"devices\":[", file);
    for (size_t device = 0; device < timeline->device_count; device++) {
        fputs(device > 0 ? ",\n" : "\n", file);
        write_figures(file, &timeline->figures[device]);
    }
    fputs("\n]}}\n", file);
}

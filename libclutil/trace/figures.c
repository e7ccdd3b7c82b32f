/* A trace's figures. Time that several commands share on a device counts once. */
#include "trace/timeline.h"

#include <stdlib.h>

/* The union of intervals that arrive in order of their start. Times count from the origin. */
struct cover {
    clu_time length, end;
};

static void extend(struct cover *cover, clu_time start, clu_time end)
{
    if (end <= cover->end)
        return;
    cover->length += end - (start > cover->end ? start : cover->end);
    cover->end = end;
}

static int by_start(const void *left, const void *right)
{
    const struct clu_entry *const a = left, *const b = right;
    return (a->start > b->start) - (a->start < b->start);
}

static double seconds(clu_time duration)
{
    return (double)duration / (double)CLU_SECOND;
}

static double share(clu_time part, clu_time whole)
{
    return whole > 0 ? (double)part / (double)whole : 0;
}

struct covers {
    struct cover busy, compute, transfer, compute_or_transfer;
};

static clu_time hidden_time(const struct covers *covers)
{
    return covers->compute.length + covers->transfer.length - covers->compute_or_transfer.length;
}

static struct covers measure_device(struct clu_timeline *timeline, size_t device)
{
    clutil_trace_figures *const figures = &timeline->figures[device];
    *figures = (clutil_trace_figures){.dropped = timeline->dropped[device]};
    struct covers covers = {0};
    clu_time first = 0;
    for (size_t i = 0; i < timeline->count; i++) {
        const struct clu_entry *const entry = &timeline->entries[i];
        if (entry->device != device)
            continue;
        const clu_time start = entry->start - timeline->origin, end = entry->end - timeline->origin;
        const bool up = entry->activity == CLU_ACTIVITY_UPLOAD;
        const bool transfer = up || entry->activity == CLU_ACTIVITY_DOWNLOAD;
        if (figures->commands++ == 0)
            first = start;
        extend(&covers.busy, start, end);
        if (transfer || entry->activity == CLU_ACTIVITY_COMPUTE) {
            extend(transfer ? &covers.transfer : &covers.compute, start, end);
            extend(&covers.compute_or_transfer, start, end);
        }
        if (transfer && !entry->failed)
            *(up ? &figures->bytes_to_device : &figures->bytes_from_device) += entry->bytes;
    }
    figures->span_seconds = seconds(covers.busy.end - first);
    figures->busy_seconds = seconds(covers.busy.length);
    figures->compute_seconds = seconds(covers.compute.length);
    figures->transfer_seconds = seconds(covers.transfer.length);
    figures->hidden_share = share(hidden_time(&covers), covers.transfer.length);
    return covers;
}

void clu_timeline_measure(struct clu_timeline *timeline)
{
    qsort(timeline->entries, timeline->count, sizeof *timeline->entries, by_start);
    timeline->origin = timeline->count > 0 ? timeline->entries[0].start : 0;

    clutil_trace_figures total = {0};
    clu_time end = 0, hidden = 0, transfer = 0;
    for (size_t device = 0; device <= timeline->device_count; device++) {
        const struct covers covers = measure_device(timeline, device);
        const clutil_trace_figures *const figures = &timeline->figures[device];
        total.commands += figures->commands;
        total.dropped += figures->dropped;
        total.bytes_to_device += figures->bytes_to_device;
        total.bytes_from_device += figures->bytes_from_device;
        if (device < timeline->device_count) /* a host call keeps no device busy */
            total.busy_seconds += figures->busy_seconds;
        total.compute_seconds += figures->compute_seconds;
        total.transfer_seconds += figures->transfer_seconds;
        transfer += covers.transfer.length;
        hidden += hidden_time(&covers);
        if (covers.busy.end > end)
            end = covers.busy.end;
    }
    total.span_seconds = seconds(end);
    total.hidden_share = share(hidden, transfer);
    timeline->total = total;
}

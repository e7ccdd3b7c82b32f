#include "trace/timeline.h"

#include <stdlib.h>

#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

static int by_track(const void *left, const void *right)
{
    const struct clu_entry *const a = left, *const b = right;
    if (a->device != b->device)
        return COMPARE(a->device, b->device);
    if (a->track != b->track)
        return COMPARE(a->track, b->track);
    return a->start != b->start ? COMPARE(a->start, b->start) : COMPARE(a->end, b->end);
}

static bool same_track(const struct clu_entry *a, const struct clu_entry *b)
{
    return a->device == b->device && a->track == b->track;
}

void clu_timeline_arrange(struct clu_timeline *timeline)
{
    qsort(timeline->entries, timeline->count, sizeof *timeline->entries, by_track);
    clu_time free_from[CLU_TRACK_ROWS] = {0};
    uint8_t rows = 0;
    for (size_t i = 0; i < timeline->count; i++) {
        struct clu_entry *const entry = &timeline->entries[i];
        if (i > 0 && !same_track(entry - 1, entry))
            rows = 0;
        uint8_t row = 0;
        while (row < rows && row < CLU_TRACK_ROWS - 1 && free_from[row] > entry->start)
            row++;
        if (row == rows)
            rows++;
        free_from[row] = entry->end;
        entry->row = row;
    }
}

bool clu_next_track(const struct clu_timeline *timeline, size_t device, struct clu_track *track)
{
    const struct clu_entry *const end = timeline->entries + timeline->count;
    const struct clu_entry *at = track->end ? track->end : timeline->entries;
    while (at < end && at->device < device)
        at++;
    if (at == end || at->device != device)
        return false;
    *track = (struct clu_track){.first = at};
    for (; at < end && same_track(track->first, at); at++)
        if (at->row >= track->rows)
            track->rows = at->row + 1u;
    track->end = at;
    return true;
}

struct clu_phrase clu_track_name(const struct clu_timeline *timeline, const struct clu_track *track)
{
    const unsigned number = track->first->track;
    struct clu_phrase name;
    if (track->first->device == timeline->device_count)
        snprintf(name.text, sizeof name.text, "thread %u", number);
    else if (number < CLUTIL_MAX_QUEUES)
        snprintf(name.text, sizeof name.text, "queue %u", number);
    else if (number >= CLU_TRACK_FIRST_AUTO)
        snprintf(name.text, sizeof name.text, "auto %u", number - CLU_TRACK_FIRST_AUTO);
    else
        snprintf(name.text, sizeof name.text, "staged %s",
                 number == CLU_TRACK_STAGED_UP ? "up" : "down");
    return name;
}

const char *clu_activity_name(enum clu_activity activity)
{
    static const char *const names[] = {
        [CLU_ACTIVITY_COMPUTE] = "compute",   [CLU_ACTIVITY_UPLOAD] = "upload",
        [CLU_ACTIVITY_DOWNLOAD] = "download", [CLU_ACTIVITY_MEMORY] = "fill or copy",
        [CLU_ACTIVITY_HOST] = "host call",
    };
    return names[activity];
}

const char *clu_entry_name(const struct clu_timeline *timeline, const struct clu_entry *entry)
{
    return entry->label ? &timeline->labels.text[entry->label] : clu_activity_name(entry->activity);
}

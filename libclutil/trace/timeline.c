#include "trace/timeline.h"

#include <stdlib.h>

#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

static int by_lane(const void *left, const void *right)
{
    const struct clu_entry *const a = left, *const b = right;
    if (a->device != b->device)
        return COMPARE(a->device, b->device);
    if (a->lane != b->lane)
        return COMPARE(a->lane, b->lane);
    return a->start != b->start ? COMPARE(a->start, b->start) : COMPARE(a->end, b->end);
}

static bool same_lane(const struct clu_entry *a, const struct clu_entry *b)
{
    return a->device == b->device && a->lane == b->lane;
}

void clu_timeline_arrange(struct clu_timeline *timeline)
{
    qsort(timeline->entries, timeline->count, sizeof *timeline->entries, by_lane);
    clu_time free_from[CLU_LANE_ROWS] = {0};
    uint8_t rows = 0;
    for (size_t i = 0; i < timeline->count; i++) {
        struct clu_entry *const entry = &timeline->entries[i];
        if (i > 0 && !same_lane(entry - 1, entry))
            rows = 0;
        uint8_t row = 0;
        while (row < rows && row < CLU_LANE_ROWS - 1 && free_from[row] > entry->start)
            row++;
        if (row == rows)
            rows++;
        free_from[row] = entry->end;
        entry->row = row;
    }
}

bool clu_next_lane(const struct clu_timeline *timeline, size_t device, struct clu_lane *lane)
{
    const struct clu_entry *const end = timeline->entries + timeline->count;
    const struct clu_entry *at = lane->end ? lane->end : timeline->entries;
    while (at < end && at->device < device)
        at++;
    if (at == end || at->device != device)
        return false;
    *lane = (struct clu_lane){.first = at};
    for (; at < end && same_lane(lane->first, at); at++)
        if (at->row >= lane->rows)
            lane->rows = at->row + 1u;
    lane->end = at;
    return true;
}

struct clu_phrase clu_lane_name(const struct clu_timeline *timeline, const struct clu_lane *lane)
{
    const unsigned number = lane->first->lane;
    struct clu_phrase name;
    if (lane->first->device == timeline->device_count)
        snprintf(name.text, sizeof name.text, "thread %u", number);
    else if (number < CLUTIL_MAX_QUEUES)
        snprintf(name.text, sizeof name.text, "queue %u", number);
    else if (number >= CLU_LANE_FIRST_AUTO)
        snprintf(name.text, sizeof name.text, "auto %u", number - CLU_LANE_FIRST_AUTO);
    else
        snprintf(name.text, sizeof name.text, "staged %s",
                 number == CLU_LANE_STAGED_UP ? "up" : "down");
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

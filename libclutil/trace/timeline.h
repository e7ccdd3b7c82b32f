/* A copy of a trace, to measure and draw while recording goes on. */
#ifndef CLU_TIMELINE_H
#define CLU_TIMELINE_H

#include "trace/labels.h"
#include "trace/trace.h"

#include <stdio.h>

/* Spans that overlap in a track go on separate rows. Only in the last may they still overlap. */
enum { CLU_TRACK_ROWS = 32 };

/* A span as it is kept. */
struct clu_entry {
    clu_time start, end;
    size_t bytes;
    clu_label label;
    uint32_t device; /* the host comes after the devices */
    unsigned track;
    uint8_t activity; /* an enum clu_activity */
    uint8_t row;
    bool failed;
};

struct clu_timeline {
    const struct clu_hardware *devices;
    size_t device_count;
    struct clu_entry *entries;
    size_t count;
    size_t *dropped; /* for each device, and the host */
    struct clu_labels labels;

    /* From clu_timeline_measure: */
    clutil_trace_figures *figures; /* for each device, and the host */
    clutil_trace_figures total;
    clu_time origin; /* the first start */
};

/* The entries of one track, in order of their start. */
struct clu_track {
    const struct clu_entry *first, *end;
    unsigned rows;
};

void clu_timeline_measure(struct clu_timeline *timeline);

/* Sorts the entries by device and track, and gives them rows. */
void clu_timeline_arrange(struct clu_timeline *timeline);

/* Steps through an arranged timeline's tracks on one device. Start with a track of zeros. */
bool clu_next_track(const struct clu_timeline *timeline, size_t device, struct clu_track *track);

/* A short text, returned by value. */
struct clu_phrase {
    char text[40];
};

struct clu_phrase clu_track_name(const struct clu_timeline *timeline,
                                 const struct clu_track *track);
const char *clu_activity_name(enum clu_activity activity);
const char *clu_entry_name(const struct clu_timeline *timeline, const struct clu_entry *entry);

/* These take a measured and arranged timeline, and the C locale. Errors stay in the stream. */
void clu_write_json(FILE *file, const struct clu_timeline *timeline);
void clu_write_svg(FILE *file, const struct clu_timeline *timeline);

#endif

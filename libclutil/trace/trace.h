/* A record of what ran where and when. It has a lock of its own, and takes no other. */
#ifndef CLU_TRACE_H
#define CLU_TRACE_H

#include "base/system.h"
#include "device/hardware.h"

enum clu_activity {
    CLU_ACTIVITY_COMPUTE,  /* a launch or a foreign command */
    CLU_ACTIVITY_UPLOAD,   /* host to device */
    CLU_ACTIVITY_DOWNLOAD, /* device to host */
    CLU_ACTIVITY_MEMORY,   /* a fill, or a copy within a device */
    CLU_ACTIVITY_HOST,     /* a host call */
};

/* Tracks below CLUTIL_MAX_QUEUES are the numbered queues. */
enum {
    CLU_TRACK_STAGED_UP = CLUTIL_MAX_QUEUES, /* transfers through the pinned ring */
    CLU_TRACK_STAGED_DOWN,
    CLU_TRACK_FIRST_AUTO, /* and on: the queues behind CLUTIL_AUTO */
};

/* The device of a host call, whose track is the thread that ran it. */
#define CLU_TRACE_HOST SIZE_MAX

/* Spans arrive in any order, and those of one track may overlap. */
struct clu_span {
    const char *label; /* copied */
    size_t device;
    unsigned track;
    enum clu_activity activity;
    clu_time start, end;
    size_t bytes;
    bool failed;
};

enum { CLU_MAX_SPANS = 1 << 18 };

struct clu_trace;

/* Borrows the devices. NULL on failure. */
struct clu_trace *clu_trace_create(const struct clu_hardware *devices, size_t count);
void clu_trace_destroy(struct clu_trace *trace); /* takes NULL */

/* Never fails: memory is bounded, and what does not fit is counted as dropped. */
void clu_trace_record(struct clu_trace *trace, const struct clu_span *span);
void clu_trace_clear(struct clu_trace *trace);

/* `device` may be NULL for all. Fills every field but the size. */
clutil_status clu_trace_measure(struct clu_trace *trace, const struct clu_hardware *device,
                                clutil_trace_figures *figures);
clutil_status clu_trace_write(struct clu_trace *trace, const char *path);

#endif

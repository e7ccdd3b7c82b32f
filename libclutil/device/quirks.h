/* What the runtime does differently for some drivers. quirks.c says which drivers, and why. */
#ifndef CLU_QUIRKS_H
#define CLU_QUIRKS_H

#include <clutil.h>

struct clu_quirks {
    bool guards_grids;      /* launches of one kernel on different grids never overlap */
    bool shuns_binaries;    /* programs are always built from source */
    bool spares_events;     /* launches go without an event where they can */
    bool shuns_sub_buffers; /* a view never gets a sub-buffer */
    bool stalls_for_gets;   /* a large get waits on the host for the kernel before it */
    bool needs_driver_lock; /* one thread at a time calls the driver */
    bool is_oclgrind;       /* buffers have no spare bytes, and transfers are not staged */
};

struct clu_quirks clu_quirks_of(const clutil_device_facts *facts);

#endif

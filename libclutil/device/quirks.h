/* What the runtime does differently for some drivers. quirks.c says which drivers, and why. */
#ifndef CLU_QUIRKS_H
#define CLU_QUIRKS_H

#include <clutil.h>

struct clu_quirks {
    /* Selecting devices. */
    bool never_default;    /* it opens only if a selection asks for it */
    bool yields_to_vendor; /* if another platform lists the same card, that one opens */

    /* Memory. */
    bool forces_host_memory; /* pinned memory needs Intel's flags */
    bool pins_for_itself;    /* memory that another device pinned is staged like any other */
    bool shuns_sub_buffers;  /* a view never gets a sub-buffer */
    bool is_oclgrind;        /* buffers have no spare bytes, and transfers are not staged */

    /* Programs and commands. */
    bool shuns_binaries;    /* programs are always built from source */
    bool names_locals;      /* a kernel is renamed so that its wrapper gets its local variables */
    bool guards_grids;      /* launches of one kernel on different grids never overlap */
    bool spares_events;     /* launches go without an event where they can */
    bool stalls_for_gets;   /* a large get waits on the host for the kernel before it */
    bool needs_driver_lock; /* one thread at a time calls the driver */
};

struct clu_quirks clu_quirks_of(const clutil_device_facts *facts, const char *extensions);

#endif

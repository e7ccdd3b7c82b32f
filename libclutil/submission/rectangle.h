/* Enqueues the copy of a rectangle: to a cl_mem, from one, or between two. */
#ifndef CLU_RECTANGLE_H
#define CLU_RECTANGLE_H

#include "submission/command.h"

/* Where its rows are: in a cl_mem, or else on the host. */
struct clu_rows_at {
    cl_mem mem;
    size_t mem_size;
    unsigned char *host;
    size_t offset, pitch;
};

struct clu_rectangle {
    struct clu_rows_at from, to;
    size_t width, rows;
};

/* Adds up to CLU_MAX_EVENTS events, even if it then fails. */
clutil_status clu_enqueue_rectangle(cl_command_queue queue, const struct clu_rectangle *rectangle,
                                    struct clu_waits waits, struct clu_events *events);

#endif

/* Every routine in buffers, on one device. */
#ifndef CLB_BUFFERS_H
#define CLB_BUFFERS_H

#include "gemm/arguments.h"

clutil_status clb_enqueue(const struct clb_arguments *arguments);

/* Issues a checked problem that changes something, as one task. `owner` may be NULL. */
clutil_status clb_enqueue_task(clutil_queue *queue, const struct clb_problem *problem,
                               const clutil_device *owner);

/* The same as plain commands on a device's queue, where alpha and k are not 0. */
clutil_status clb_enqueue_parts(clutil_queue *queue, const struct clb_problem *problem);

#endif

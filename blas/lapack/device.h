/* What only a worker on a device does. */
#ifndef CLB_DEVICE_H
#define CLB_DEVICE_H

#include "lapack/worker.h"

/* Gets a matrix into dense host memory, laid out as the view stores it. */
clutil_status clb_fetch(const struct clb_worker *worker, const struct clb_matrix *from,
                        const struct clb_view *view, void *host);

/* Gets a word that is not 0 if the work-groups of a leaf gave up waiting for each other. */
clutil_status clb_fetch_verdict(const struct clb_worker *worker, const struct clb_scratch *scratch,
                                int32_t *gave_up);

#endif

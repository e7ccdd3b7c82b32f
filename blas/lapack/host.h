/* What only a worker on the host does. */
#ifndef CLB_LAPACK_HOST_H
#define CLB_LAPACK_HOST_H

#include "lapack/worker.h"

/* All of a matrix, or the part from the diagonal down. */
void clb_store(const struct clb_worker *worker, const struct clb_view *to, struct clb_matrix from,
               bool is_lower);

#endif

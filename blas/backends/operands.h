/* Where a product's matrices lie, in the terms that the runtime and the kernels want. */
#ifndef CLB_OPERANDS_H
#define CLB_OPERANDS_H

#include "backends/tile-kernel.h"
#include "matrix/matrix.h"

/* A column-major matrix as a command sees it. */
struct clb_operand {
    clutil_access access; /* exactly its elements */
    size_t offset;        /* of the first in the access's buffer, in elements */
    size_t end;           /* just past the last */
};

/* Whether neighbours in memory are neighbours along the extent, as against along the depth. */
static inline bool clb_runs_along_extent(const struct clb_factor *factor)
{
    return (factor->side == CLB_SIDE_A) != factor->transposed;
}

struct clb_stored clb_stored_matrix(const struct clb_matrix *matrix);

struct clb_operand clb_matrix_operand(const clutil_device *device, const struct clb_matrix *matrix,
                                      clutil_access_mode mode);
struct clb_operand clb_factor_operand(const struct clb_tile_kernel *kernel,
                                      const struct clb_factor *factor);
struct clb_operand clb_result_operand(const struct clb_tile_kernel *kernel,
                                      const struct clb_product *product);

#endif

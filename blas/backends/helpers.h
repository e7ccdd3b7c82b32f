/* The kernels that stand beside the tile kernels. Each program is compiled at its first use. */
#ifndef CLB_HELPERS_H
#define CLB_HELPERS_H

#include "matrix/precision.h"

enum clb_helper {
    CLB_ELEMENTWISE,
    CLB_TRIANGULAR,
    CLB_HELPERS,
};

/* The ORDER of kernels/triangular.cl. A column then fits the 1 KiB stack of NVIDIA's threads. */
static inline size_t clb_triangular_order(enum clb_precision precision)
{
    return clb_is_complex(precision) ? 64 : 128;
}

/* Its LANES. */
size_t clb_triangular_lanes(const clutil_device *device, enum clb_precision precision);

/* Lasts until the context closes. NULL on failure. */
clutil_kernel *clb_helper_kernel(const clutil_device *device, enum clb_helper helper,
                                 enum clb_precision precision, const char *name);

#endif

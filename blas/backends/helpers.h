/* The kernels that stand beside the tile kernels. Each program is compiled at its first use. */
#ifndef CLB_HELPERS_H
#define CLB_HELPERS_H

#include "matrix/precision.h"

enum clb_helper {
    CLB_ELEMENTWISE,
    CLB_TRIANGULAR,
    CLB_SMALL_TRIANGULAR, /* whose work-groups leave room for more of them */
    CLB_MOVES,
    CLB_PANELS,
    CLB_SPINNING_PANELS, /* for NVIDIA alone */
    CLB_HELPERS,
};

/* What one work-group of kernels/triangular.cl takes. */
struct clb_triangular_shape {
    size_t order, lanes;
    size_t rows, threads; /* `rows` of a work-item; 0 on a CPU */
};

struct clb_triangular_shape clb_triangular_shape(const clutil_device *device,
                                                 enum clb_helper helper,
                                                 enum clb_precision precision);

/* The same for kernels/lapack/. */
struct clb_panel_shape {
    size_t threads, most_groups;
    size_t leaf, cholesky_leaf; /* columns */
};

struct clb_panel_shape clb_panel_shape(const clutil_device *device, enum clb_precision precision);

/* Lasts until the context closes. NULL on failure. */
clutil_kernel *clb_helper_kernel(const clutil_device *device, enum clb_helper helper,
                                 enum clb_precision precision, const char *name);

#endif

/* How a product falls into a config's work-groups. */
#ifndef CLB_SHAPE_H
#define CLB_SHAPE_H

#include "backends/packed/config.h"

/* The real product that a config makes of it. */
static inline struct clb_shape clb_real_shape(const struct clb_kernel_config *config,
                                              enum clb_precision precision, struct clb_shape shape)
{
    const size_t parts = clb_parts(precision), m = shape.m, n = shape.n, k = shape.k;
    return config->direct ? (struct clb_shape){m * parts, n * parts, k, shape.adds}
                          : (struct clb_shape){m * parts, n, k * parts, shape.adds};
}

/* A direct config is tall, so it makes a wide C as its transpose. */
bool clb_is_mirrored(const struct clb_kernel_config *config, struct clb_shape shape);
size_t clb_block_count(const struct clb_kernel_config *config, struct clb_shape shape);

struct clb_estimate {
    size_t slices; /* of k; none of them is empty */
    double cycles;
};

/* For the slices that end soonest on so many compute units. Packing is included. */
struct clb_estimate clb_estimate_product(const struct clb_kernel_config *config,
                                         enum clb_precision precision, struct clb_shape shape,
                                         size_t units);

#endif

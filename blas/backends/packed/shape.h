/* How a product falls into a config's work-groups. */
#ifndef CLB_SHAPE_H
#define CLB_SHAPE_H

#include "backends/packed/config.h"

/* Of the real product that a config makes of it. */
struct clb_shape {
    size_t m, n, k;
};

static inline struct clb_shape clb_real_shape(const struct clb_kernel_config *config,
                                              enum clb_precision precision, size_t m, size_t n,
                                              size_t k)
{
    const size_t parts = clb_parts(precision);
    return config->direct ? (struct clb_shape){m * parts, n * parts, k}
                          : (struct clb_shape){m * parts, n, k * parts};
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

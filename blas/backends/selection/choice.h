/* A context's gemm mode and registries. */
#ifndef CLB_CHOICE_H
#define CLB_CHOICE_H

#include "backends/selection/registry.h"

/* Lasts until the context closes. NULL on failure. */
struct clb_registry *clb_registry_for(clutil_device *device, enum clb_precision precision);

/* As CLUTIL_GEMM spells it; "" if it cannot be read, which clb_tile_kernel_for reports. */
const char *clb_mode_name(clutil_context *context);

/* The kernel that the context's mode picks for a multiply of m x n x k, or NULL on failure. The
 * first call for a device and precision compiles. The kernel lasts until the context closes. */
const struct clb_tile_kernel *clb_tile_kernel_for(clutil_device *device,
                                                  enum clb_precision precision, size_t m, size_t n,
                                                  size_t k);
/* The same for a product that is all on the device, where no packed factor is used twice. */
const struct clb_tile_kernel *
clb_whole_kernel_for(clutil_device *device, enum clb_precision precision, struct clb_shape shape);
/* The residue kernel that should take the place of either, working in so many bytes; or NULL. It
 * cannot fail, but may first wait for a measurement. */
const struct clb_tile_kernel *clb_residue_kernel_for(clutil_device *device,
                                                     enum clb_precision precision,
                                                     struct clb_shape shape, size_t room,
                                                     bool is_compute_bound);

#endif

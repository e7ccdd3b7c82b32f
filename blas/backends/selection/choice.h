/* A context's gemm mode and registries. */
#ifndef CLB_CHOICE_H
#define CLB_CHOICE_H

#include "backends/selection/registry.h"

/* Lasts until the context closes. NULL on failure. */
struct clb_registry *clb_registry_for(clutil_device *device, enum clb_precision precision);

/* As CLUTIL_GEMM spells it; "" if it cannot be read, which clb_tile_kernel_for reports. */
const char *clb_mode_name(clutil_context *context);

/* The kernel that the context's mode picks for a multiply, or NULL on failure. Its first use
 * compiles it, and it lasts until the context closes.
 *
 * `room` is the bytes that residues may work in. A whole product is all on the device, and uses no
 * packed factor twice. */
const struct clb_tile_kernel *clb_tile_kernel_for(clutil_device *device,
                                                  enum clb_precision precision,
                                                  struct clb_shape shape, size_t room,
                                                  bool is_whole);

#endif

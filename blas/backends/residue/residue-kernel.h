/* The tile kernel that multiplies 8-bit residues, and leaves to a packed kernel the blocks that its
 * guard refuses. docs/residues.md has the method. */
#ifndef CLB_RESIDUE_KERNEL_H
#define CLB_RESIDUE_KERNEL_H

#include "backends/packed/config.h"

/* Its configs differ only in the integer product: see kernels/gpu/residue.cl. */
struct clb_config_table clb_residue_configs(void);

/* `fallback` is a GPU's packed config. Checks nothing. NULL on failure. */
struct clb_tile_kernel *clb_residue_open(const struct clb_kernel_config *config,
                                         const struct clb_kernel_config *fallback,
                                         clutil_device *device, enum clb_precision precision);

/* The time of a product, as a multiple of what its terms would take in an endless one. `room` is
 * the bytes that it may work in. */
double clb_residue_overhead(const struct clb_kernel_config *config, enum clb_precision precision,
                            struct clb_shape shape, size_t compute_units, size_t room);

#endif

#ifndef CLB_CLBLAST_KERNEL_H
#define CLB_CLBLAST_KERNEL_H

#include "backends/tile-kernel.h"

/* CLBlast, compiled and ready. NULL on failure. */
struct clb_tile_kernel *clb_clblast_open(clutil_device *device, enum clb_precision precision);

#endif

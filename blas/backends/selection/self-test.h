/* The test that one of our own kernels must pass on a device before it is used there. */
#ifndef CLB_SELF_TEST_H
#define CLB_SELF_TEST_H

#include "backends/packed/config.h"

clutil_status clb_self_test(const struct clb_tile_kernel *kernel,
                            const struct clb_kernel_config *config);

#endif

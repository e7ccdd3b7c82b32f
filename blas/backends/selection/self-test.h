/* The tests that a kernel must pass on a device before it is used there. A kernel that is wrong, or
 * too large for the budget, fails with CLUTIL_ERROR_UNSUPPORTED. */
#ifndef CLB_SELF_TEST_H
#define CLB_SELF_TEST_H

#include "backends/packed/config.h"

/* `config` is NULL for CLBlast. */
clutil_status clb_self_test(const struct clb_tile_kernel *kernel,
                            const struct clb_kernel_config *config);

/* Of the code for large products. It passes if the budget holds no such product. */
clutil_status clb_self_test_large(const struct clb_tile_kernel *kernel);

#endif

/* The test that one of our own kernels must pass on a device before it is used there. */
#ifndef CLB_SELF_CHECK_H
#define CLB_SELF_CHECK_H

#include "tiles/recipe.h"

clutil_status clb_self_check(const struct clb_tile_kernel *kernel, const struct clb_recipe *recipe);

#endif

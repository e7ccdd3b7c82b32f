/* The kernels that suit one device and precision, in order of preference. Each is compiled and
 * checked when it is first wanted. Safe on several threads. */
#ifndef CLB_SHELF_H
#define CLB_SHELF_H

#include "tiles/traits.h"

#include <clutil-blas.h>

struct clb_shelf;

/* `ranking` is kernels' names between spaces, the fastest first, or NULL. Those that it leaves out
 * follow in their default order. NULL on failure. */
struct clb_shelf *clb_shelf_create(clutil_device *device, enum clb_precision precision,
                                   const struct clb_traits *traits, struct clb_recipes recipes,
                                   const char *ranking);
void clb_shelf_destroy(struct clb_shelf *shelf);

/* The first that the mode and the depth allow and that works. NULL on failure. */
const struct clb_tile_kernel *clb_shelf_pick(struct clb_shelf *shelf, clutil_gemm_mode mode,
                                             size_t depth);

size_t clb_shelf_count(const struct clb_shelf *shelf);
const char *clb_shelf_name(const struct clb_shelf *shelf, size_t index);
enum clb_accuracy clb_shelf_accuracy(const struct clb_shelf *shelf, size_t index);
/* NULL, with the reason, if it does not work. */
const struct clb_tile_kernel *clb_shelf_kernel(struct clb_shelf *shelf, size_t index);

#endif

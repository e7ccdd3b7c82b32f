/* The kernels that suit one device and precision, in order of preference. Each is compiled and
 * checked when it is first wanted. Safe on several threads. */
#ifndef CLB_REGISTRY_H
#define CLB_REGISTRY_H

#include "backends/selection/traits.h"

#include <clutil-blas.h>

struct clb_registry;

/* `ranking` is kernels' names between spaces, the fastest first, or NULL. Those that it leaves out
 * follow in their default order. NULL on failure. */
struct clb_registry *clb_registry_create(clutil_device *device, enum clb_precision precision,
                                         const struct clb_traits *traits,
                                         struct clb_config_table configs, const char *ranking);
void clb_registry_destroy(struct clb_registry *registry);

/* The first that the mode and the depth allow and that works. NULL on failure. */
const struct clb_tile_kernel *clb_registry_pick(struct clb_registry *registry,
                                                clutil_gemm_mode mode, size_t depth);

/* Before one of its kernels multiplies m n k = `volume` terms: tests any code that only products so
 * large reach, and switches it off if it is wrong. */
clutil_status clb_registry_ready_for(struct clb_registry *registry,
                                     const struct clb_tile_kernel *kernel, double volume);

size_t clb_registry_count(const struct clb_registry *registry);
const char *clb_registry_name(const struct clb_registry *registry, size_t index);
enum clb_accuracy clb_registry_accuracy(const struct clb_registry *registry, size_t index);
/* NULL, with the reason, if it does not work. */
const struct clb_tile_kernel *clb_registry_kernel(struct clb_registry *registry, size_t index);
/* The kernel that needs no packing, if one would end sooner and it works; else NULL. */
const struct clb_tile_kernel *clb_registry_pick_direct(struct clb_registry *registry,
                                                       clutil_gemm_mode mode,
                                                       struct clb_shape shape);

/* A residue kernel's config, and that of the kernel for what its guard refuses. */
struct clb_residue_pair {
    const struct clb_kernel_config *residues, *fallback;
};

/* Whether the mode lets residues take the place of the kernel that this depth would get. */
bool clb_registry_allows_residues(const struct clb_registry *registry, clutil_gemm_mode mode,
                                  size_t depth);
/* These two only if it does. The pair has the first choice, and the kernel is the first that works,
 * or NULL. */
struct clb_residue_pair clb_registry_residue_pair(const struct clb_registry *registry);
const struct clb_tile_kernel *clb_registry_pick_residues(struct clb_registry *registry);

#endif

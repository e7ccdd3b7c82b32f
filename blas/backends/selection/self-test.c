#include "backends/selection/self-test.h"

#include "backends/selection/known-product.h"
#include "matrix/sizes.h"

#include <float.h>

/* Deep enough that a kernel reuses its stages of local memory, and adds partial sums. */
enum { MIN_DEPTH = 256 };
enum { CHECKED_ROWS = 8 }; /* of a large product */

static double tolerance_of(const struct clb_tile_kernel *kernel,
                           const struct clb_kernel_config *config)
{
    if (config->accuracy == CLB_TF32)
        return 0x1p-9; /* both inputs cut to 11 bits */
    /* A sum of two terms, split in three, is twelve products, and a tensor core may lose an epsilon
     * as it adds each. A kernel that dropped the third piece would be out by up to 64 epsilons. */
    return 16 * (clb_is_double(kernel->precision) ? DBL_EPSILON : (double)FLT_EPSILON);
}

clutil_status clb_self_test(const struct clb_tile_kernel *kernel,
                            const struct clb_kernel_config *config)
{
    if (!config) {
        struct clb_known_product small = {CLB_KNOWN_EXACT, 69, 37, 43, .margin = 1, .row_step = 1};
        return clb_known_shrink(kernel, &small) ? clutil_last_status()
                                                : clb_known_run(kernel, &small, NULL);
    }

    /* Each edge is whole blocks and a ragged piece. */
    const struct clb_known_product shape = {
        .m = config->block_m + 5,
        .n = config->block_n + 3,
        .k = clb_max(config->block_k, MIN_DEPTH) + 37,
        .margin = 1,
        .row_step = 1,
    };
    const enum clb_known_kind last = config->has_guard ? CLB_KNOWN_DENSE : CLB_KNOWN_PRECISE;
    for (enum clb_known_kind kind = CLB_KNOWN_EXACT; kind <= last; kind++) {
        struct clb_known_product plan = shape;
        plan.kind = kind;
        plan.tolerance = kind == CLB_KNOWN_EXACT ? 0 : tolerance_of(kernel, config);
        if (clb_known_shrink(kernel, &plan) || clb_known_run(kernel, &plan, NULL))
            return clutil_last_status();
    }
    return CLUTIL_OK;
}

/* Before 1.6.3, CLBlast's indirect kernel is wrong with the parameters that its database has for
 * many GPUs: GEMMK = 1 and MWG != NWG (CLBlast pull request 543). */
clutil_status clb_self_test_large(const struct clb_tile_kernel *kernel)
{
    const size_t edge = kernel->large_edge, budget = clutil_device_budget(kernel->device);
    /* An oblong C shows rows mistaken for columns. A cube takes the least memory. */
    struct clb_known_product large = {CLB_KNOWN_EXACT, edge + kernel->granule + 5,
                                      edge + 3,        edge,
                                      .margin = 1,     .row_step = edge / CHECKED_ROWS | 1};
    if (!clb_known_fits(kernel, &large, budget))
        large.m = large.n = edge;
    return clb_known_fits(kernel, &large, budget) ? clb_known_run(kernel, &large, NULL)
                                                  : clutil_succeed();
}

#include "tiles/self-check.h"

#include "sizes.h"
#include "tiles/trial.h"

#include <float.h>

/* Enough for a pipeline of chunks to wrap round, and for a partial sum to be moved. */
enum { MIN_DEPTH = 256 };

static double tolerance_of(const struct clb_tile_kernel *kernel, const struct clb_recipe *recipe)
{
    if (recipe->accuracy == CLB_TF32)
        return 0x1p-9; /* both inputs cut to 11 bits */
    /* Split in three, two terms are twelve products, and a tensor core may lose an epsilon as it
     * adds each. Without the last piece, they are out by up to 64. */
    return 16 * (kernel->precision == CLB_SINGLE ? (double)FLT_EPSILON : DBL_EPSILON);
}

clutil_status clb_self_check(const struct clb_tile_kernel *kernel, const struct clb_recipe *recipe)
{
    /* Each edge is whole blocks and a ragged piece. */
    const struct clb_trial_plan shape = {
        .m = recipe->block_m + 5,
        .n = recipe->block_n + 3,
        .k = clb_max(recipe->block_k, MIN_DEPTH) + 37,
        .margin = 1,
        .row_step = 1,
    };
    struct clb_trial_plan exact = shape, precise = shape;
    exact.kind = CLB_TRIAL_EXACT;
    precise.kind = CLB_TRIAL_PRECISE;
    precise.tolerance = tolerance_of(kernel, recipe);

    if (clb_trial_shrink(kernel, &exact) || clb_trial_run(kernel, &exact, NULL) ||
        clb_trial_shrink(kernel, &precise))
        return clutil_last_status();
    return clb_trial_run(kernel, &precise, NULL);
}

/* Only a device's facts count here, and no measurement, since these choices decide the bits. */
#include "backends/packed/shape.h"

#include "matrix/sizes.h"

/* Time is counted in steps: what a compute unit takes to advance its groups by BLOCK_K. */
enum {
    STEPS_AROUND_SUM = 3,     /* to start a group and store its block */
    STEPS_TO_ADD_SLICES = 12, /* mostly its launch */
    SUMS_IN_A_STEP = 4096,    /* that one compute unit stores and loads again */
    MOST_SLICES = 256,
    WAVES_ENOUGH = 4,
};

/* Up to so many for each compute unit and each column of its block, a square direct config ends
 * sooner than the launches that pack would. */
static const double TERMS_FOR_EACH_COLUMN = 36e3;

bool clb_is_mirrored(const struct clb_kernel_config *config, struct clb_shape shape)
{
    return config->direct && config->block_m > config->block_n && shape.m < shape.n;
}

size_t clb_block_count(const struct clb_kernel_config *config, struct clb_shape shape)
{
    const bool mirrored = clb_is_mirrored(config, shape);
    return clb_divide_up(mirrored ? shape.n : shape.m, config->block_m) *
           clb_divide_up(mirrored ? shape.m : shape.n, config->block_n);
}

size_t clb_slice_count(const struct clb_kernel_config *config, struct clb_shape shape, size_t units)
{
    const size_t blocks = clb_block_count(config, shape), wave = units * config->groups_per_unit;
    const size_t steps = clb_divide_up(shape.k, config->block_k);
    if (blocks >= WAVES_ENOUGH * wave)
        return 1;
    const size_t most = clb_min(clb_min(WAVES_ENOUGH * wave / blocks, MOST_SLICES),
                                shape.k / clb_max(config->min_depth, config->block_k));
    size_t best = 1, least = clb_divide_up(blocks, wave) * (steps + STEPS_AROUND_SUM);
    for (size_t slices = 2; slices <= most; slices++) {
        const size_t each = clb_divide_up(steps, slices);
        const size_t time = clb_divide_up(blocks * slices, wave) * (each + STEPS_AROUND_SUM) +
                            STEPS_TO_ADD_SLICES +
                            slices * shape.m * shape.n / (units * SUMS_IN_A_STEP);
        if (time < least) {
            best = clb_divide_up(steps, each);
            least = time;
        }
    }
    return best;
}

bool clb_direct_suits(const struct clb_kernel_config *config, struct clb_shape shape, size_t units)
{
    const size_t narrow = clb_min(shape.m, shape.n), wide = clb_max(shape.m, shape.n);
    if (config->block_m > config->block_n)
        return narrow <= config->block_n && wide >= config->block_m;
    const double terms = (double)shape.m * (double)shape.n * (double)shape.k;
    return narrow <= config->block_n ||
           terms <= TERMS_FOR_EACH_COLUMN * (double)(config->block_n * units);
}

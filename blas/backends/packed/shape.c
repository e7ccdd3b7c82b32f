/* Only a device's facts count here, and no measurement, since these choices decide the bits. */
#include "backends/packed/shape.h"

#include "matrix/sizes.h"

#include <math.h>

enum { MOST_SLICES = 256, WAVES_ENOUGH = 2 };

/* Times are in cycles. Rates are the bytes that one compute unit moves in a cycle. */
struct machine {
    double launch, step_latency;
    double memory_rate, packing_rate, slice_rate;
};

static const struct machine gpu = {8700, 700, 20, 5, 31}, cpu = {40000, 0, 4, 1.5, 4};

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

/* Arithmetic, latency and memory traffic overlap, but not fully, so they add as squares do. */
static double cycles_of(const struct clb_kernel_config *config, enum clb_precision precision,
                        struct clb_shape shape, size_t units, size_t slices)
{
    const bool on_cpu = config->suits.family == CLB_ANY_CPU;
    const struct machine *const machine = on_cpu ? &cpu : &gpu;
    const size_t groups = clb_block_count(config, shape) * slices;
    const size_t steps = clb_divide_up(clb_divide_up(shape.k, config->block_k), slices);
    const double m = (double)shape.m, n = (double)shape.n, k = (double)shape.k;
    const double bytes = (double)clb_element_size(clb_real_precision(precision)) / (double)units;
    const double c_bytes = bytes * m * n / (double)(config->direct ? clb_parts(precision) : 1);

    /* A GPU's group works through its padding too. */
    const bool mirrored = clb_is_mirrored(config, shape);
    const size_t rows = on_cpu ? clb_min(config->block_m, clb_round_up(mirrored ? shape.n : shape.m,
                                                                       clb_max(config->mr, 1)))
                               : config->block_m;
    const size_t columns =
        on_cpu ? clb_min(config->block_n,
                         clb_round_up(mirrored ? shape.m : shape.n, clb_max(config->nr, 1)))
               : config->block_n;
    const size_t depth =
        on_cpu || config->groups_per_unit == 0 ? shape.k / slices : steps * config->block_k;
    const double arithmetic = (double)(clb_divide_up(groups, units) * rows * columns) *
                              (double)(depth + config->speed.extra_depth +
                                       (shape.adds ? config->speed.depth_to_add : 0)) /
                              config->speed.terms_per_cycle;
    const size_t waves =
        clb_divide_up(groups, units * (config->groups_per_unit ? config->groups_per_unit : 2));
    const double latency = (double)waves * (double)steps * machine->step_latency;
    const double traffic = (bytes * (m + n) * k + c_bytes) / machine->memory_rate;

    double cycles =
        machine->launch + sqrt(arithmetic * arithmetic + latency * latency + traffic * traffic);
    if (slices > 1)
        cycles += machine->launch + 2 * (double)slices * c_bytes / machine->slice_rate;
    if (!config->direct)
        cycles += 2 * machine->launch +
                  bytes * (double)(clb_round_up(shape.m, rows) + clb_round_up(shape.n, columns)) *
                      k / machine->packing_rate;
    return cycles;
}

struct clb_estimate clb_estimate_product(const struct clb_kernel_config *config,
                                         enum clb_precision precision, struct clb_shape shape,
                                         size_t units)
{
    const size_t blocks = clb_block_count(config, shape),
                 steps = clb_divide_up(shape.k, config->block_k);
    const size_t most = clb_min(MOST_SLICES, shape.k / clb_max(config->min_depth, config->block_k));
    struct clb_estimate best = {1, cycles_of(config, precision, shape, units, 1)};
    /* Only the most slices that give each unit so many groups are worth a look. */
    for (size_t groups = 1, slices = 1;
         groups <= WAVES_ENOUGH * config->groups_per_unit && slices < most; groups++) {
        slices = clb_min(groups * units / blocks, most);
        const double cycles =
            slices > 1 ? cycles_of(config, precision, shape, units, slices) : INFINITY;
        if (cycles < best.cycles)
            best =
                (struct clb_estimate){clb_divide_up(steps, clb_divide_up(steps, slices)), cycles};
    }
    return best;
}

#include "backends/selection/residues.h"

#include "backends/residue/residue-kernel.h"
#include "backends/selection/known-product.h"

#include <math.h>
#include <stdio.h>

#define LEAST_SPEED_UP 1.1 /* the estimate's error, and what refused data loses */
/* The updates of a factorisation have many shapes, and complex ones pack into blocks too large for
 * the pool's few sizes. */
#define LEAST_COMPLEX_UPDATE_SPEED_UP 1.25
/* A measurement lowers the guess by a power of this. So another one, should the model lose the
 * first, is likely to agree. */
#define GAIN_STEP 1.5

static double overhead_of(struct clb_residue_pair pair, const clutil_device *device,
                          enum clb_precision precision, struct clb_shape shape, size_t room)
{
    return clb_residue_overhead(pair.residues, precision, shape,
                                clutil_device_describe(device)->compute_units, room);
}

/* 0 if it fails. */
static double measure(struct clb_registry *registry, clutil_device *device,
                      enum clb_precision precision)
{
    const struct clb_shape shape = {3072, 3072, 4096, true};
    const struct clb_known_product plan = {CLB_KNOWN_EXACT,     shape.m,     shape.n, shape.k,
                                           .row_step = shape.m, .repeats = 3};
    const struct clb_tile_kernel *const residues = clb_registry_pick_residues(registry);
    if (!residues || !clb_known_fits(residues, &plan, clutil_device_budget(device)))
        return 0;
    const struct clb_tile_kernel *const plain =
        clb_registry_pick(registry, CLUTIL_GEMM_AUTO, shape.k);
    double plain_seconds = 0, seconds = 0;
    if (!plain || clb_known_run(plain, &plan, &plain_seconds) ||
        clb_known_run(residues, &plan, &seconds))
        return 0;
    return plain_seconds / seconds *
           overhead_of(clb_registry_residue_pair(registry), device, precision, shape, SIZE_MAX);
}

double clb_residue_gain(struct clb_registry *registry, clutil_device *device,
                        enum clb_precision precision)
{
    clutil_context *const context = clutil_device_context(device);
    clutil_model *const model = clutil_context_model(context);
    const struct clb_residue_pair pair = clb_registry_residue_pair(registry);
    char work[128];
    snprintf(work, sizeof work, "gemm %s %s against %s", clb_precision_name(precision),
             pair.residues->name, pair.fallback->name);
    if (clutil_model_rate(model, device, work) == 0) {
        clutil_model_record(model, device, work, measure(registry, device, precision), 1);
        clutil_model_save(model);
    }
    const double measured = clutil_model_rate(model, device, work);
    double gain = clb_guess_residue_gain(pair, precision);
    while (measured > 0 && gain > measured * sqrt(GAIN_STEP))
        gain /= GAIN_STEP;
    clutil_log(context, CLUTIL_LOG_INFO,
               "device %zu: %s: a gain of %.2f was measured, and %.2f counts",
               clutil_device_index(device), work, measured, gain);
    return gain;
}

/* As measured on Hopper, or as published for a GeForce in double. */
double clb_guess_residue_gain(struct clb_residue_pair pair, enum clb_precision precision)
{
    const bool has_fast_fp64 = pair.fallback->suits.family == CLB_NVIDIA_DATA_CENTRE;
    const double real = !clb_is_double(precision) ? 1.8 : has_fast_fp64 ? 2.0 : 26.0;
    return clb_is_complex(precision) ? 1.9 * real : real;
}

bool clb_residues_pay(struct clb_residue_pair pair, const clutil_device *device,
                      enum clb_precision precision, struct clb_shape shape, size_t room,
                      double gain)
{
    const double least =
        shape.adds && clb_is_complex(precision) ? LEAST_COMPLEX_UPDATE_SPEED_UP : LEAST_SPEED_UP;
    return gain > least * overhead_of(pair, device, precision, shape, room);
}

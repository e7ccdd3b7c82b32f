#include "backends/residue/residue-kernel.h"

#include "backends/operands.h"
#include "backends/residue/moduli.h"
#include "matrix/sizes.h"

#include <math.h>
#include <stdlib.h>

enum {
    /* In reals. A sum of bytes' products must stay under 2^31, and a longer line would be scaled
       too little for the guard. */
    MAX_DEPTH = 32768,
    ALIGNMENT = 128,
    WAVES_WANTED = 24, /* a group takes several planes if that leaves so many */
};

/* C is made a few blocks at a time, so that products of many shapes share one size of scratch. */
#define MOST_SCRATCH (512 * CLB_MIB)

/* Costs on an H200, against that of the terms. They carry over to other cards, whose INT8 rates
 * stand in much the same ratio to their memory's. */
enum {
    EXTRA_DEPTH = 1000, /* reducing and rebuilding an element, in terms of its sum */
    EXTRA_EXTENT = 700, /* judging and packing a factor, in lines of the other */
    COMPLEX_EXTRA_EXTENT = 1100,
    EXTRA_EDGE = 250, /* streaming and padding a factor that is packed already, likewise */
};
#define LAUNCH_TERMS 2e7 /* for each compute unit */

enum step { JUDGE, PACK_A, PACK_B, MULTIPLY, RECONSTRUCT, COUNT, STEPS };

struct residue_kernel {
    struct clb_tile_kernel base;
    const struct clb_kernel_config *config;
    struct clb_kernel_config fallback_config;
    struct clb_tile_kernel *fallback;
    clutil_program *program;
    clutil_kernel *kernels[STEPS];
};

static const struct residue_kernel *extended(const struct clb_tile_kernel *kernel)
{
    return (const struct residue_kernel *)kernel;
}

/* ---- Packing --------------------------------------------------------------------------------- */

/* A packed factor is the fallback's, which ends with the verdicts, and then ours. In bytes. */
struct layout {
    size_t verdicts, exponents, residues, end;
    size_t plane_bytes;
};

static struct layout layout_of(const struct residue_kernel *self, const struct clb_factor *factor)
{
    const struct clb_kernel_config *const config = self->config;
    const size_t block = factor->side == CLB_SIDE_A ? config->block_m : config->block_n;
    struct layout layout = {.exponents =
                                self->fallback->functions->packed_bytes(self->fallback, factor),
                            .plane_bytes = clb_round_up(factor->extent, block) *
                                           clb_round_up(factor->depth, config->block_k)};
    layout.verdicts = layout.exponents - clb_verdict_bytes(factor);
    layout.residues = clb_round_up(layout.exponents + factor->extent * sizeof(cl_int), ALIGNMENT);
    layout.end = layout.residues + clb_plane_count(self->base.precision) * layout.plane_bytes;
    return layout;
}

/* As PACKED_PARAMETERS. */
#define PACKED(access, factor, layout)                                                             \
    access(CLUTIL_PART((factor)->packed, (layout).verdicts, (layout).end - (layout).verdicts)),    \
        (layout).verdicts, (layout).exponents, (layout).residues

static size_t packed_bytes(const struct clb_tile_kernel *kernel, const struct clb_factor *factor)
{
    return layout_of(extended(kernel), factor).end;
}

static clutil_status read_factor(const struct residue_kernel *self, clutil_queue *queue,
                                 const struct clb_factor *factor, enum step step, size_t groups)
{
    const struct clb_operand source = clb_factor_operand(&self->base, factor);
    const struct layout layout = layout_of(self, factor);
    const bool along_extent = clb_runs_along_extent(factor);
    const size_t threads = self->config->pack_threads, ld = factor->stored.ld;
    const struct clb_scalar scale = factor->side == CLB_SIDE_A ? factor->alpha : CLB_ONE;
    const clutil_access_mode mode =
        step == JUDGE ? CLUTIL_ACCESS_OVERWRITE : CLUTIL_ACCESS_READ_WRITE;
#define WRITE(access) clutil_access_as(access, mode)
    /* Both factors are read as factor.cl presents a B: with a line's parts side by side. */
    return clutil_launch(queue, self->kernels[step], clutil_grid_1d(groups * threads, threads),
                         source.access, source.offset, along_extent ? 1 : ld, along_extent ? ld : 1,
                         factor->extent, factor->depth * clb_parts(self->base.precision), false,
                         factor->conjugated, scale.real, scale.imaginary,
                         PACKED(WRITE, factor, layout));
#undef WRITE
}

static clutil_status pack(const struct clb_tile_kernel *kernel, clutil_queue *queue,
                          const struct clb_factor *factor)
{
    const struct residue_kernel *const self = extended(kernel);
    const size_t words = layout_of(self, factor).plane_bytes / sizeof(cl_uint);
    if (self->fallback->functions->pack(self->fallback, queue, factor) ||
        read_factor(self, queue, factor, JUDGE, clb_verdict_bytes(factor)))
        return clutil_last_status();
    return read_factor(self, queue, factor, factor->side == CLB_SIDE_A ? PACK_A : PACK_B,
                       words / self->config->pack_threads);
}

/* ---- Multiplying ----------------------------------------------------------------------------- */

static size_t block_count(const struct clb_kernel_config *config, const struct clb_product *product)
{
    return clb_divide_up(product->a.extent, config->block_m) *
           clb_divide_up(product->b.extent, config->block_n);
}

static size_t block_bytes(const struct residue_kernel *self)
{
    return self->config->block_m * self->config->block_n * clb_plane_count(self->base.precision);
}

static size_t blocks_at_once(const struct residue_kernel *self, const struct clb_product *product)
{
    return clb_min(block_count(self->config, product), MOST_SCRATCH / block_bytes(self));
}

static size_t scratch_bytes(const struct clb_tile_kernel *kernel, const struct clb_product *product)
{
    const struct residue_kernel *const self = extended(kernel);
    return clb_max(blocks_at_once(self, product) * block_bytes(self),
                   self->fallback->functions->scratch_bytes(self->fallback, product));
}

/* How many groups share a block's planes. */
static size_t groups_for_block(const struct residue_kernel *self, size_t blocks)
{
    const size_t planes = clb_plane_count(self->base.precision);
    const size_t units = clutil_device_describe(self->base.device)->compute_units;
    size_t groups = 1;
    while (groups < planes && (planes % groups != 0 || groups * blocks < WAVES_WANTED * units))
        groups++;
    return groups;
}

static clutil_status multiply_blocks(const struct residue_kernel *self, clutil_queue *queue,
                                     const struct clb_product *product, size_t first, size_t count)
{
    const struct clb_kernel_config *const config = self->config;
    const struct clb_factor *const a = &product->a, *const b = &product->b;
    const struct layout in_a = layout_of(self, a), in_b = layout_of(self, b);
    const clutil_access sums = CLUTIL_PART(product->scratch, 0, count * block_bytes(self));
    if (clutil_launch(queue, self->kernels[MULTIPLY],
                      clutil_grid_2d(count * config->threads, groups_for_block(self, count),
                                     config->threads, 1),
                      a->extent, b->extent, a->depth, first, PACKED(CLUTIL_READ, a, in_a),
                      PACKED(CLUTIL_READ, b, in_b), CLUTIL_OVERWRITE(sums)))
        return clutil_last_status();

    const struct clb_operand c = clb_result_operand(&self->base, product);
    const size_t parts = clb_parts(self->base.precision);
    const size_t words = count * config->block_m * config->block_n / sizeof(cl_uint);
    /* An alpha that is not real is in the sums already, and a fallback that slices applies beta. */
    const double alpha = product->alpha.imaginary != 0 ? 1 : product->alpha.real;
    const double beta = self->fallback->functions->scratch_bytes(self->fallback, product) != 0
                            ? 1
                            : product->beta.real;
    return clutil_launch(
        queue, self->kernels[RECONSTRUCT], clutil_grid_1d(words, config->pack_threads), a->extent,
        b->extent, first, PACKED(CLUTIL_READ, a, in_a), PACKED(CLUTIL_READ, b, in_b),
        CLUTIL_READ(sums), alpha, beta, clutil_access_as(c.access, CLUTIL_ACCESS_READ_WRITE),
        c.offset * parts, product->c.ld * parts);
}

static clutil_status count_terms(const struct residue_kernel *self, clutil_queue *queue,
                                 const struct clb_product *product)
{
    const struct clb_factor *const a = &product->a, *const b = &product->b;
    const struct layout in_a = layout_of(self, a), in_b = layout_of(self, b);
    if (clb_reserve(clutil_queue_context(queue), product->residue_terms, sizeof(cl_ulong)))
        return clutil_last_status();
    return clutil_launch(queue, self->kernels[COUNT], clutil_grid_1d(1, 1), a->extent, b->extent,
                         a->depth, PACKED(CLUTIL_READ, a, in_a), PACKED(CLUTIL_READ, b, in_b),
                         *product->residue_terms);
}

static clutil_status multiply(const struct clb_tile_kernel *kernel, clutil_queue *queue,
                              const struct clb_product *product)
{
    const struct residue_kernel *const self = extended(kernel);
    if ((product->residue_terms && count_terms(self, queue, product)) ||
        self->fallback->functions->multiply(self->fallback, queue, product))
        return clutil_last_status();

    const size_t all = block_count(self->config, product);
    const size_t step = clb_divide_up(all, clb_divide_up(all, blocks_at_once(self, product)));
    for (size_t first = 0; first < all; first += step)
        if (multiply_blocks(self, queue, product, first, clb_min(step, all - first)))
            return clutil_last_status();
    return CLUTIL_OK;
}

double clb_residue_overhead(const struct clb_kernel_config *config, enum clb_precision precision,
                            struct clb_shape shape, size_t compute_units, size_t room)
{
    /* The matrices, both packed forms and the sums of a cube take about so much for each element of
     * a face. A product is cut until a few such cubes fit. */
    const size_t bytes = 5 * clb_element_size(precision) + 3 * clb_plane_count(precision);
    const size_t edge = (size_t)sqrt((double)room / 4 / (double)bytes) + 1;
    const size_t rows = clb_min(shape.m, edge), columns = clb_min(shape.n, edge);
    const double m = (double)rows, n = (double)columns, k = (double)clb_min(shape.k, edge);
    const double extent = clb_is_complex(precision) ? COMPLEX_EXTRA_EXTENT : EXTRA_EXTENT;
    const double padded = (double)clb_round_up(rows, config->block_m) *
                          (double)clb_round_up(columns, config->block_n);
    return (padded * (k + EXTRA_DEPTH) + (m + n) * k * extent +
            LAUNCH_TERMS * (double)compute_units) /
           (m * n * k);
}

/* ---- Opening --------------------------------------------------------------------------------- */

static void close_kernel(struct clb_tile_kernel *kernel)
{
    const struct residue_kernel *const self = extended(kernel);
    if (self->fallback)
        self->fallback->functions->close(self->fallback);
    clutil_program_release(self->program);
    free(kernel);
}

static const struct clb_tile_functions functions = {
    .packed_bytes = packed_bytes,
    .scratch_bytes = scratch_bytes,
    .pack = pack,
    .multiply = multiply,
    .close = close_kernel,
};

static bool build(struct residue_kernel *self)
{
    static const char *const names[STEPS] = {"judge",    "pack_a",      "pack_b",
                                             "multiply", "reconstruct", "count"};
    char *const options = clb_residue_options(self->config, self->base.precision);
    if (!options) {
        clb_fail_memory();
        return false;
    }
    struct clb_kernel_config config = *self->config;
    config.options = options;
    self->program = clb_config_build(&config, self->base.device, self->base.precision);
    free(options);
    for (enum step step = JUDGE; self->program && step < STEPS; step++)
        if (!(self->kernels[step] = clutil_program_kernel(self->program, names[step])))
            return false;
    return self->program;
}

struct clb_tile_kernel *clb_residue_open(const struct clb_kernel_config *config,
                                         const struct clb_kernel_config *fallback,
                                         clutil_device *device, enum clb_precision precision)
{
    struct residue_kernel *const self = malloc(sizeof *self);
    if (!self) {
        clb_fail_memory();
        return NULL;
    }
    *self = (struct residue_kernel){
        .base = {&functions,
                 config->name,
                 device,
                 precision,
                 clb_max(CLB_GUARD_LINES, config->block_n),
                 /* A block has a group for each plane. */
                 {config->block_m, clb_divide_up(config->block_n, clb_plane_count(precision))},
                 .any_tiling = true,
                 .max_depth = MAX_DEPTH / clb_parts(precision),
                 .extra_depth = EXTRA_DEPTH,
                 .extra_edge = EXTRA_EDGE},
        .config = config,
        .fallback_config = *fallback,
    };
    self->fallback_config.is_guarded = true;
    self->fallback = clb_packed_open(&self->fallback_config, device, precision);
    if (self->fallback && build(self))
        return &self->base;
    close_kernel(&self->base);
    return NULL;
}

/* The tile kernel that runs any config. */
#include "backends/operands.h"
#include "backends/packed/shape.h"
#include "matrix/sizes.h"

#include <stdlib.h>

enum { LEAST_GROUP = 64 };

/* How one side's factor is packed. */
struct packing {
    clutil_kernel *kernel;
    size_t block, width, chunk_bytes;
};

struct packed_kernel {
    struct clb_tile_kernel base;
    const struct clb_kernel_config *config;
    clutil_program *program;
    clutil_kernel *multiply, *add_slices;
    struct packing sides[2];
};

static const struct packed_kernel *extended(const struct clb_tile_kernel *kernel)
{
    return (const struct packed_kernel *)kernel;
}

static size_t real_bytes(const struct clb_tile_kernel *kernel)
{
    return clb_element_size(clb_real_precision(kernel->precision));
}

static size_t real_extent(const struct clb_tile_kernel *kernel, const struct clb_factor *factor)
{
    return factor->extent * (factor->side == CLB_SIDE_A ? clb_parts(kernel->precision) : 1);
}

static size_t real_depth(const struct clb_tile_kernel *kernel, const struct clb_factor *factor)
{
    return factor->depth * clb_parts(kernel->precision);
}

static size_t chunk_count(const struct packed_kernel *self, const struct clb_factor *factor)
{
    return clb_divide_up(real_extent(&self->base, factor), self->sides[factor->side].block) *
           clb_divide_up(real_depth(&self->base, factor), self->config->block_k);
}

static size_t packed_bytes(const struct clb_tile_kernel *kernel, const struct clb_factor *factor)
{
    const struct packing *const side = &extended(kernel)->sides[factor->side];
    if (extended(kernel)->config->direct)
        return 0;
    if (side->width == 0)
        return chunk_count(extended(kernel), factor) * side->chunk_bytes +
               (extended(kernel)->config->is_guarded ? clb_verdict_bytes(factor) : 0);
    return clb_round_up(real_extent(kernel, factor), side->width) * real_depth(kernel, factor) *
           real_bytes(kernel);
}

static struct clb_shape shape_of(const struct clb_tile_kernel *kernel,
                                 const struct clb_product *product)
{
    return clb_real_shape(extended(kernel)->config, kernel->precision,
                          (struct clb_shape){product->a.extent, product->b.extent, product->a.depth,
                                             product->beta.real != 0});
}

static size_t slices_of(const struct clb_tile_kernel *kernel, const struct clb_product *product)
{
    return product->may_slice
               ? clb_estimate_product(extended(kernel)->config, kernel->precision,
                                      shape_of(kernel, product),
                                      clutil_device_describe(kernel->device)->compute_units)
                     .slices
               : 1;
}

static size_t bytes_of_sums(const struct clb_tile_kernel *kernel, const struct clb_product *product,
                            size_t slices)
{
    const size_t elements = slices * product->a.extent * product->b.extent;
    return slices > 1 ? elements * clb_element_size(kernel->precision) : 0;
}

static size_t scratch_bytes(const struct clb_tile_kernel *kernel, const struct clb_product *product)
{
    return bytes_of_sums(kernel, product, slices_of(kernel, product));
}

static clutil_access packed_part(const struct clb_tile_kernel *kernel,
                                 const struct clb_factor *factor)
{
    return CLUTIL_PART(factor->packed, 0, packed_bytes(kernel, factor));
}

static clutil_status pack(const struct clb_tile_kernel *kernel, clutil_queue *queue,
                          const struct clb_factor *factor)
{
    const struct packed_kernel *const self = extended(kernel);
    const struct clb_operand source = clb_factor_operand(kernel, factor);
    const bool along_extent = clb_runs_along_extent(factor), is_a = factor->side == CLB_SIDE_A;
    const size_t threads = self->config->pack_threads, ld = factor->stored.ld;
    const struct clb_scalar scale = is_a ? factor->alpha : CLB_ONE;
    return clutil_launch(queue, self->sides[factor->side].kernel,
                         clutil_grid_1d(chunk_count(self, factor) * threads, threads),
                         source.access, source.offset, along_extent ? 1 : ld, along_extent ? ld : 1,
                         real_extent(kernel, factor), real_depth(kernel, factor), is_a,
                         factor->conjugated, scale.real, scale.imaginary,
                         CLUTIL_OVERWRITE(packed_part(kernel, factor)));
}

/* Where sums go, and their real factors. It counts reals. */
struct target {
    double alpha, beta;
    clutil_access access;
    size_t offset, ld;
};

static clutil_status sum_directly(const struct packed_kernel *self, clutil_queue *queue,
                                  const struct clb_product *product, clutil_grid grid,
                                  struct target c)
{
    const struct clb_tile_kernel *const kernel = &self->base;
    const bool mirrored = clb_is_mirrored(self->config, shape_of(kernel, product));
    const struct clb_factor *const a = mirrored ? &product->b : &product->a;
    const struct clb_factor *const b = mirrored ? &product->a : &product->b;
    const struct clb_operand x = clb_factor_operand(kernel, a), y = clb_factor_operand(kernel, b);
    const size_t parts = clb_parts(kernel->precision);
    const struct clb_scalar alpha =
        product->alpha.imaginary != 0 ? product->alpha : (struct clb_scalar){c.alpha, 0};
    return clutil_launch(queue, self->multiply, grid, x.access, x.offset * parts,
                         a->stored.ld * parts, clb_runs_along_extent(a), a->extent * parts,
                         a->conjugated ? -1 : 1, y.access, y.offset * parts, b->stored.ld * parts,
                         clb_runs_along_extent(b), b->extent * parts, b->conjugated ? -1 : 1,
                         a->depth, alpha.real, alpha.imaginary, c.beta, c.access, c.offset,
                         mirrored ? c.ld : parts, mirrored ? parts : c.ld);
}

/* It leaves some blocks as they are. */
static clutil_status sum_guarded(const struct packed_kernel *self, clutil_queue *queue,
                                 const struct clb_product *product, clutil_grid grid,
                                 struct target c)
{
    const struct clb_tile_kernel *const kernel = &self->base;
    const struct clb_shape shape = shape_of(kernel, product);
    const size_t block_k = self->config->block_k, steps = clb_divide_up(shape.k, block_k);
    const size_t each =
        product->k_block ? clb_divide_up(product->k_block * clb_parts(kernel->precision), block_k)
                         : steps;
    for (size_t first = 0; first < steps; first += each) {
        if (clutil_launch(queue, self->multiply, grid, shape.m, shape.n, shape.k, c.alpha,
                          CLUTIL_READ(packed_part(kernel, &product->a)),
                          CLUTIL_READ(packed_part(kernel, &product->b)), c.beta, c.access, c.offset,
                          c.ld, first, clb_min(each, steps - first)))
            return clutil_last_status();
        c.beta = 1;
        c.access = clutil_access_as(c.access, CLUTIL_ACCESS_READ_WRITE);
    }
    return CLUTIL_OK;
}

static clutil_status sum(const struct packed_kernel *self, clutil_queue *queue,
                         const struct clb_product *product, size_t slices, struct target c)
{
    const struct clb_tile_kernel *const kernel = &self->base;
    const struct clb_shape shape = shape_of(kernel, product);
    const size_t threads = self->config->threads;
    const clutil_grid grid =
        clutil_grid_2d(clb_block_count(self->config, shape) * threads, slices, threads, 1);
    if (self->config->direct)
        return sum_directly(self, queue, product, grid, c);
    if (self->config->is_guarded)
        return sum_guarded(self, queue, product, grid, c);
    return clutil_launch(queue, self->multiply, grid, shape.m, shape.n, shape.k, c.alpha,
                         CLUTIL_READ(packed_part(kernel, &product->a)),
                         CLUTIL_READ(packed_part(kernel, &product->b)), c.beta, c.access, c.offset,
                         c.ld);
}

static clutil_status multiply(const struct clb_tile_kernel *kernel, clutil_queue *queue,
                              const struct clb_product *product)
{
    const struct packed_kernel *const self = extended(kernel);
    const struct clb_operand result = clb_result_operand(kernel, product);
    const size_t parts = clb_parts(kernel->precision), slices = slices_of(kernel, product);
    /* An alpha that is not real is in the sums already. */
    const struct target c = {product->alpha.imaginary != 0 ? 1 : product->alpha.real,
                             product->beta.real, result.access, result.offset * parts,
                             product->c.ld * parts};
    if (slices == 1)
        return sum(self, queue, product, 1, c);

    const size_t m = product->a.extent * parts, n = product->b.extent;
    const size_t bytes = bytes_of_sums(kernel, product, slices);
    const clutil_access sums = CLUTIL_PART(product->scratch, 0, bytes);
    const bool is_guarded = self->config->is_guarded;
    if ((is_guarded &&
         clutil_fill(queue, product->scratch, 0, bytes, &(cl_uint){0}, sizeof(cl_uint))) ||
        sum(self, queue, product, slices,
            (struct target){1, 0, is_guarded ? sums : CLUTIL_OVERWRITE(sums), 0, m}))
        return clutil_last_status();
    return clutil_launch(queue, self->add_slices,
                         clutil_grid_1d(m * n, clb_max(self->config->pack_threads, LEAST_GROUP)), m,
                         n, slices, c.alpha, sums, c.beta, c.access, c.offset, c.ld);
}

static void close_kernel(struct clb_tile_kernel *kernel)
{
    clutil_program_release(extended(kernel)->program);
    free(kernel);
}

static const struct clb_tile_functions functions = {
    .packed_bytes = packed_bytes,
    .scratch_bytes = scratch_bytes,
    .pack = pack,
    .multiply = multiply,
    .close = close_kernel,
};

static size_t common_multiple(size_t a, size_t b)
{
    size_t multiple = a;
    while (multiple % b != 0)
        multiple += a;
    return multiple;
}

static size_t granule_of(const struct clb_kernel_config *config)
{
    if (config->mr != 0)
        return common_multiple(config->mr, config->nr);
    return common_multiple(common_multiple(config->block_m, config->block_n), config->block_k);
}

static bool find_kernels(struct packed_kernel *self)
{
    const struct {
        clutil_kernel **kernel;
        const char *name;
        bool wanted;
    } all[] = {{&self->sides[CLB_SIDE_A].kernel, "pack_a", !self->config->direct},
               {&self->sides[CLB_SIDE_B].kernel, "pack_b", !self->config->direct},
               {&self->multiply, "multiply", true},
               {&self->add_slices, "add_slices", self->config->groups_per_unit > 0}};
    for (size_t i = 0; i < sizeof all / sizeof *all; i++)
        if (all[i].wanted && !(*all[i].kernel = clutil_program_kernel(self->program, all[i].name)))
            return false;
    return true;
}

struct clb_tile_kernel *clb_packed_open(const struct clb_kernel_config *config,
                                        clutil_device *device, enum clb_precision precision)
{
    if (clb_require_precision(device, precision))
        return NULL;
    struct packed_kernel *const self = malloc(sizeof *self);
    if (!self) {
        clutil_fail(CLUTIL_ERROR_HOST_MEMORY, "no memory for the kernel %s", config->name);
        return NULL;
    }

    *self = (struct packed_kernel){
        .base = {&functions,
                 config->name,
                 device,
                 precision,
                 granule_of(config),
                 {config->block_m / clb_parts(precision), config->block_n},
                 .any_tiling = true},
        .config = config,
        .sides = {{NULL, config->block_m, config->mr,
                   clb_chunk_bytes(config, precision, CLB_SIDE_A)},
                  {NULL, config->block_n, config->nr,
                   clb_chunk_bytes(config, precision, CLB_SIDE_B)}},
    };
    self->program = clb_config_build(config, device, precision);
    if (self->program && find_kernels(self))
        return &self->base;
    close_kernel(&self->base);
    return NULL;
}

/* The tile kernel that runs any config. */
#include "backends/operands.h"
#include "backends/packed/config.h"
#include "matrix/sizes.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* How one side's factor is packed. */
struct packing {
    clutil_kernel *kernel;
    size_t block, width, chunk_bytes;
};

struct packed_kernel {
    struct clb_tile_kernel base;
    const struct clb_kernel_config *config;
    clutil_program *program;
    clutil_kernel *multiply;
    struct packing sides[2];
};

static const struct packed_kernel *extended(const struct clb_tile_kernel *kernel)
{
    return (const struct packed_kernel *)kernel;
}

static size_t chunk_count(const struct packed_kernel *self, const struct clb_factor *factor)
{
    return clb_divide_up(factor->extent, self->sides[factor->side].block) *
           clb_divide_up(factor->depth, self->config->block_k);
}

static size_t packed_bytes(const struct clb_tile_kernel *kernel, const struct clb_factor *factor)
{
    const struct packing *const side = &extended(kernel)->sides[factor->side];
    if (side->width == 0)
        return chunk_count(extended(kernel), factor) * side->chunk_bytes;
    return clb_round_up(factor->extent, side->width) * factor->depth *
           clb_element_size(kernel->precision);
}

static size_t scratch_bytes(const struct clb_tile_kernel *kernel, const struct clb_product *product)
{
    (void)kernel;
    (void)product;
    return 0;
}

static clutil_access packed_part(const struct clb_tile_kernel *kernel,
                                 const struct clb_factor *factor)
{
    return CLUTIL_PART(factor->packed, 0, packed_bytes(kernel, factor));
}

static clutil_grid groups_of(size_t threads, size_t count)
{
    return clutil_grid_1d(count * threads, threads);
}

static clutil_status pack(const struct clb_tile_kernel *kernel, clutil_queue *queue,
                          const struct clb_factor *factor)
{
    const struct packed_kernel *const self = extended(kernel);
    const struct clb_operand source = clb_factor_operand(kernel, factor);
    const bool along_extent = clb_runs_along_extent(factor);
    const size_t extent_stride = along_extent ? 1 : factor->stored.ld;
    const size_t depth_stride = along_extent ? factor->stored.ld : 1;

    return clutil_launch(queue, self->sides[factor->side].kernel,
                         groups_of(self->config->pack_threads, chunk_count(self, factor)),
                         source.access, source.offset, extent_stride, depth_stride, factor->extent,
                         factor->depth, CLUTIL_OVERWRITE(packed_part(kernel, factor)));
}

static clutil_status multiply(const struct clb_tile_kernel *kernel, clutil_queue *queue,
                              const struct clb_product *product)
{
    const struct clb_kernel_config *const config = extended(kernel)->config;
    const size_t m = product->a.extent, n = product->b.extent;
    const size_t blocks = clb_divide_up(m, config->block_m) * clb_divide_up(n, config->block_n);
    const struct clb_operand c = clb_result_operand(kernel, product);

    return clutil_launch(queue, extended(kernel)->multiply, groups_of(config->threads, blocks), m,
                         n, product->a.depth, product->alpha.real,
                         CLUTIL_READ(packed_part(kernel, &product->a)),
                         CLUTIL_READ(packed_part(kernel, &product->b)), product->beta.real,
                         c.access, c.offset, product->c.ld);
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

char *clb_config_source(const struct clb_kernel_config *config)
{
    size_t count = 0, length = 0;
    while (count < CLB_MAX_SOURCES && config->sources[count])
        length += strlen(config->sources[count++]);

    char *const text = calloc(length + 1, 1);
    char *end = text;
    for (size_t i = 0; text && i < count; i++)
        end = stpcpy(end, config->sources[i]);
    return text;
}

static size_t chunk_bytes_of(const struct clb_kernel_config *config, enum clb_precision precision,
                             enum clb_side side)
{
    const size_t given = side == CLB_SIDE_A ? config->a_chunk_bytes : config->b_chunk_bytes;
    const size_t block = side == CLB_SIDE_A ? config->block_m : config->block_n;
    return given ? given : block * config->block_k * clb_element_size(precision);
}

char *clb_config_options(const struct clb_kernel_config *config, enum clb_precision precision)
{
    char *options = NULL;
    const int length = asprintf(
        &options,
        "-DREAL=%s -DREAL_BYTES=%zu -DBLOCK_M=%zu -DBLOCK_N=%zu -DBLOCK_K=%zu -DTHREADS=%zu "
        "-DPACK_THREADS=%zu -DA_CHUNK_BYTES=%zu -DB_CHUNK_BYTES=%zu -DMR=%zu -DNR=%zu "
        "%s",
        clb_precision_name(precision), clb_element_size(precision), config->block_m,
        config->block_n, config->block_k, config->threads, config->pack_threads,
        chunk_bytes_of(config, precision, CLB_SIDE_A),
        chunk_bytes_of(config, precision, CLB_SIDE_B), config->mr, config->nr,
        config->options ? config->options : "");
    return length < 0 ? NULL : options;
}

static clutil_program *build(const struct packed_kernel *self)
{
    char *const source = clb_config_source(self->config);
    char *const flags = clb_config_options(self->config, self->base.precision);
    const clutil_program_options options = {
        .size = sizeof options,
        .name = self->config->name,
        .options = flags,
        .device = self->base.device,
        .filter = self->config->filter,
        .no_division_by_zero = true,
    };

    clutil_program *program = NULL;
    if (source && flags)
        program = clutil_program_build(clutil_device_context(self->base.device), source, &options);
    else
        clutil_fail(CLUTIL_ERROR_HOST_MEMORY, "no memory for the source of %s", options.name);
    free(flags);
    free(source);
    return program;
}

static bool find_kernels(struct packed_kernel *self)
{
    clutil_kernel **const kernels[] = {&self->sides[CLB_SIDE_A].kernel,
                                       &self->sides[CLB_SIDE_B].kernel, &self->multiply};
    static const char *const names[] = {"pack_a", "pack_b", "multiply"};
    for (size_t i = 0; i < sizeof names / sizeof names[0]; i++) {
        *kernels[i] = clutil_program_kernel(self->program, names[i]);
        if (!*kernels[i])
            return false;
    }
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
                 {config->block_m, config->block_n},
                 .any_tiling = true},
        .config = config,
        .sides = {{NULL, config->block_m, config->mr,
                   chunk_bytes_of(config, precision, CLB_SIDE_A)},
                  {NULL, config->block_n, config->nr,
                   chunk_bytes_of(config, precision, CLB_SIDE_B)}},
    };
    self->program = build(self);
    if (self->program && find_kernels(self))
        return &self->base;
    close_kernel(&self->base);
    return NULL;
}

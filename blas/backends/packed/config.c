/* From a config to its program. */
#include "backends/packed/config.h"

#include "embedded.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

char *clb_config_source(const struct clb_kernel_config *config)
{
    size_t count = 0, length = strlen(clb_factor_cl) + strlen(clb_product_cl);
    while (count < CLB_MAX_SOURCES && config->sources[count])
        length += strlen(config->sources[count++]);

    char *const text = calloc(length + 1, 1);
    char *end = text ? stpcpy(stpcpy(text, clb_factor_cl), clb_product_cl) : NULL;
    for (size_t i = 0; text && i < count; i++)
        end = stpcpy(end, config->sources[i]);
    return text;
}

size_t clb_chunk_bytes(const struct clb_kernel_config *config, enum clb_precision precision,
                       enum clb_side side)
{
    const size_t given = side == CLB_SIDE_A ? config->a_chunk_bytes : config->b_chunk_bytes;
    const size_t block = side == CLB_SIDE_A ? config->block_m : config->block_n;
    return given ? given
                 : block * config->block_k * clb_element_size(clb_real_precision(precision));
}

char *clb_config_options(const struct clb_kernel_config *config, enum clb_precision precision)
{
    const enum clb_precision real = clb_real_precision(precision);
    char *options = NULL;
    const int length =
        asprintf(&options,
                 "-DREAL=%s -DREAL_BYTES=%zu -DPARTS=%zu -DBLOCK_M=%zu -DBLOCK_N=%zu -DBLOCK_K=%zu "
                 "-DTHREADS=%zu "
                 "-DPACK_THREADS=%zu -DA_CHUNK_BYTES=%zu -DB_CHUNK_BYTES=%zu -DMR=%zu -DNR=%zu "
                 "-DGUARDED=%d -DGUARD_LINES=%d %s",
                 clb_precision_name(real), clb_element_size(real), clb_parts(precision),
                 config->block_m, config->block_n, config->block_k, config->threads,
                 config->pack_threads, clb_chunk_bytes(config, precision, CLB_SIDE_A),
                 clb_chunk_bytes(config, precision, CLB_SIDE_B), config->mr, config->nr,
                 config->is_guarded, CLB_GUARD_LINES, config->options ? config->options : "");
    return length < 0 ? NULL : options;
}

clutil_program *clb_config_build(const struct clb_kernel_config *config, clutil_device *device,
                                 enum clb_precision precision)
{
    char *const source = clb_config_source(config);
    char *const flags = clb_config_options(config, precision);
    const clutil_program_options options = {
        .size = sizeof options,
        .name = config->name,
        .options = flags,
        .device = device,
        .filter = config->filter,
        .no_division_by_zero = true,
    };

    clutil_program *program = NULL;
    if (source && flags)
        program = clutil_program_build(clutil_device_context(device), source, &options);
    else
        clutil_fail(CLUTIL_ERROR_HOST_MEMORY, "no memory for the source of %s", options.name);
    free(flags);
    free(source);
    return program;
}

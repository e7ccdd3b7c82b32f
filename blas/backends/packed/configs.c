/* The table of our own kernels. Untuned, a multiply gets the first row that will do. */
#include "backends/packed/config.h"

#include "backends/packed/hopper.h"
#include "embedded.h"

/* The micro-tile of C in registers is `vectors` vectors down and `columns` across. */
#define CPU_CONFIG(label, min_bytes, precision, lanes, vectors, columns, m, n, k)                  \
    {                                                                                              \
        .name = (label), .sources = {clb_cpu_cl}, .options = "-w -DLANES=" #lanes,                 \
        .precisions = (precision), .accuracy = CLB_STRICT,                                         \
        .suits = {.family = CLB_ANY_CPU, .min_vector_bytes = (min_bytes)}, .is_default = true,     \
        .block_m = (m), .block_n = (n), .block_k = (k), .threads = 1, .pack_threads = 1,           \
        .mr = (size_t)(lanes) * (vectors), .nr = (columns),                                        \
    }

#define PORTABLE(precision, edge, depth, items, flags)                                             \
    .sources = {clb_gpu_cl, clb_portable_cl}, .options = (flags), .precisions = (precision),       \
    .accuracy = CLB_STRICT, .is_default = true, .block_m = (edge), .block_n = (edge),              \
    .block_k = (depth), .threads = (items), .pack_threads = (items), .groups_per_unit = 2

#define DIRECT(precision, m, n, depth, groups)                                                     \
    {                                                                                              \
        "direct-" #m "x" #n, {clb_gpu_cl, clb_direct_cl}, "",                                      \
            .precisions = (precision), .accuracy = CLB_STRICT, .suits.family = CLB_ANY_GPU,        \
            .is_default = true, .block_m = (m), .block_n = (n), .block_k = (depth),                \
            .threads = 256, .pack_threads = 256, .groups_per_unit = (groups), .direct = true,      \
    }

#define FLOAT_TENSOR(source)                                                                       \
    .sources = {clb_gpu_cl, clb_ptx_cl, clb_split_cl, source}, .precisions = CLB_FOR_SINGLE,       \
    .block_m = 128, .block_n = 128, .block_k = 32, .threads = 256, .pack_threads = 256,            \
    .groups_per_unit = 1

/* Two such groups share a multiprocessor, so one works while the other is at its barrier. */
#define DOUBLE_TENSOR                                                                              \
    .sources = {clb_gpu_cl, clb_ptx_cl, clb_fp64_mma_cl}, .precisions = CLB_FOR_DOUBLE,            \
    .accuracy = CLB_STRICT, .is_default = true, .block_m = 128, .block_n = 64, .block_k = 16,      \
    .threads = 128, .pack_threads = 256, .groups_per_unit = 2

/* Tensor cores truncate as they add, so on short sums plain multiply-add is more accurate. */
#define SPLIT                                                                                      \
    .accuracy = CLB_ACCURATE, .min_depth = 512, .a_chunk_bytes = SPLIT_CHUNK_BYTES,                \
    .b_chunk_bytes = SPLIT_CHUNK_BYTES

enum { SPLIT_CHUNK_BYTES = 3 * 128 * 32 * 2 + 128 };

static const struct clb_kernel_config rows[] = {
    {"tf32-wgmma", FLOAT_TENSOR(clb_split_wgmma_cl), .accuracy = CLB_TF32,
     .options = "-DPIECES=1 -DTILES=16 -DSTAGES=6", .filter = clb_enable_sm_90a,
     .suits = {CLB_NVIDIA, 90, 90, 0}, .is_default = true},
    {"tf32-mma", FLOAT_TENSOR(clb_split_mma_cl), .accuracy = CLB_TF32,
     .options = "-DPIECES=1 -DTILES=8 -DSTAGES=3", .suits = {CLB_NVIDIA, 80, 0, 0},
     .is_default = true},
    {"split-wgmma", FLOAT_TENSOR(clb_split_wgmma_cl), SPLIT,
     .options = "-DPIECES=3 -DTILES=16 -DSTAGES=4", .filter = clb_enable_sm_90a,
     .suits = {CLB_NVIDIA, 90, 90, 0}, .is_default = true},
    /* A default only where tensor cores do six products faster than FP32 units do one. */
    {"split-mma", FLOAT_TENSOR(clb_split_mma_cl), SPLIT,
     .options = "-DPIECES=3 -DTILES=8 -DSTAGES=2", .suits = {CLB_NVIDIA_DATA_CENTRE, 80, 0, 0},
     .is_default = true},
    {"split-mma-trial", FLOAT_TENSOR(clb_split_mma_cl), SPLIT,
     .options = "-DPIECES=3 -DTILES=8 -DSTAGES=2", .suits = {CLB_NVIDIA_OTHER, 80, 0, 0}},

    {"fp64-wide-mma", DOUBLE_TENSOR, .options = "-DSTRIPS=4 -DTILES=4 -DSTAGES=3 -DWIDE_MMA=1",
     .suits = {CLB_NVIDIA_DATA_CENTRE, 90, 0, 0}},
    {"fp64-mma", DOUBLE_TENSOR, .options = "-DSTRIPS=4 -DTILES=4 -DSTAGES=3 -DWIDE_MMA=0",
     .suits = {CLB_NVIDIA_DATA_CENTRE, 80, 0, 0}},

    {"portable-nvidia",
     PORTABLE(CLB_FOR_SINGLE, 128, 16, 256, "-DQUADS_M=2 -DQUADS_N=2 -cl-nv-maxrregcount=128"),
     .suits.family = CLB_NVIDIA},
    {"portable-nvidia", PORTABLE(CLB_FOR_DOUBLE, 128, 8, 256, "-DQUADS_M=2 -DQUADS_N=2"),
     .suits.family = CLB_NVIDIA},
    {"portable", PORTABLE(CLB_FOR_SINGLE, 128, 8, 256, "-DQUADS_M=2 -DQUADS_N=2"),
     .suits.family = CLB_ANY_GPU},
    {"portable", PORTABLE(CLB_FOR_DOUBLE, 64, 8, 128, "-DQUADS_M=2 -DQUADS_N=1"),
     .suits.family = CLB_ANY_GPU},

    /* A whole product goes to the first of these that suits its shape, if any does. */
    DIRECT(CLB_FOR_SINGLE, 128, 4, 32, 4),
    DIRECT(CLB_FOR_DOUBLE, 128, 4, 16, 4),
    DIRECT(CLB_FOR_SINGLE, 128, 16, 32, 3),
    DIRECT(CLB_FOR_DOUBLE, 128, 16, 16, 3),
    DIRECT(CLB_FOR_SINGLE, 32, 32, 64, 1),
    DIRECT(CLB_FOR_DOUBLE, 32, 32, 32, 1),
    DIRECT(CLB_FOR_SINGLE, 64, 64, 32, 2),

    /* AVX-512 and NEON have 32 vector registers, and AVX2 has 16. */
    CPU_CONFIG("cpu-512", 64, CLB_FOR_SINGLE, 16, 3, 8, 240, 192, 256),
    CPU_CONFIG("cpu-512", 64, CLB_FOR_DOUBLE, 8, 3, 8, 120, 192, 256),
    CPU_CONFIG("cpu-256", 32, CLB_FOR_SINGLE, 8, 2, 6, 128, 192, 256),
    CPU_CONFIG("cpu-256", 32, CLB_FOR_DOUBLE, 4, 2, 6, 64, 192, 256),
    CPU_CONFIG("cpu-128", 0, CLB_FOR_SINGLE, 4, 2, 8, 128, 192, 256),
    CPU_CONFIG("cpu-128", 0, CLB_FOR_DOUBLE, 2, 4, 4, 64, 192, 256),
};

struct clb_config_table clb_built_in_configs(void)
{
    return (struct clb_config_table){rows, sizeof rows / sizeof rows[0]};
}

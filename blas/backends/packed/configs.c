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
        .groups_per_unit = 1, .speed = {(lanes)*3 / 2, 8, 0}, .mr = (size_t)(lanes) * (vectors),   \
        .nr = (columns),                                                                           \
    }

#define PORTABLE(precision, edge, depth, items, flags)                                             \
    .sources = {clb_gpu_cl, clb_portable_cl}, .options = (flags), .precisions = (precision),       \
    .accuracy = CLB_STRICT, .is_default = true, .block_m = (edge), .block_n = (edge),              \
    .block_k = (depth), .threads = (items), .pack_threads = (items), .groups_per_unit = 2

#define ANY_DIRECT(precision, m, n, depth, groups, ...)                                            \
    {                                                                                              \
        __VA_ARGS__, .precisions = (precision), .accuracy = CLB_STRICT, .is_default = true,        \
                     .direct = true, .block_m = (m), .block_n = (n), .block_k = (depth),           \
                     .pack_threads = 256, .groups_per_unit = (groups)                              \
    }

#define DIRECT(precision, m, n, depth, groups, ...)                                                \
    ANY_DIRECT(precision, m, n, depth, groups, .name = "direct-" #m "x" #n,                        \
               .sources = {clb_gpu_cl, clb_direct_cl}, .options = "", .suits.family = CLB_ANY_GPU, \
               .threads = 256, .speed = __VA_ARGS__)

#define SHALLOW(label, precision, edge, vectors, ...)                                              \
    ANY_DIRECT(precision, edge, edge, 16, 0, .name = (label),                                      \
               .sources = {clb_gpu_cl, clb_shallow_cl}, .options = "-DVECTORS=" #vectors,          \
               .suits.family = CLB_ANY_GPU, .threads = 256 / (vectors), .speed = __VA_ARGS__)

/* A warp takes `strips` x 16 rows and `tiles` x 8 columns. */
#define DIRECT_TENSOR(precision, m, n, depth, strips, tiles, groups, registers, ...)               \
    ANY_DIRECT(precision, m, n, depth, groups, .name = "direct-mma-" #m "x" #n,                    \
               .sources = {clb_gpu_cl, clb_ptx_cl, clb_fp64_cl, clb_direct_mma_cl},                \
               .options = "-DWIDE_MMA=1 -DSTAGES=3 -DSTRIPS=" #strips " -DTILES=" #tiles           \
                          " -cl-nv-maxrregcount=" #registers,                                      \
               .suits = {CLB_NVIDIA, 90, 90, 0}, .threads = (m) / (strips) * (n) / (tiles) / 4,    \
               .speed = __VA_ARGS__)

#define CPU_THIN(precision, lanes)                                                                 \
    ANY_DIRECT(precision, 64UL * (lanes), 16, 32UL * (lanes), 1, .name = "cpu-thin",               \
               .sources = {clb_thin_cl}, .options = "-w -DLANES=" #lanes,                          \
               .suits.family = CLB_ANY_CPU, .threads = 1, .speed = {(lanes) / 2, 32, 0})

#define FLOAT_TENSOR(...)                                                                          \
    .sources = {clb_gpu_cl, clb_ptx_cl, clb_split_cl, __VA_ARGS__}, .precisions = CLB_FOR_SINGLE,  \
    .block_m = 128, .block_n = 128, .block_k = 32, .threads = 256, .pack_threads = 256,            \
    .groups_per_unit = 1

/* Two such groups share a multiprocessor, so one works while the other is at its barrier. */
#define DOUBLE_TENSOR                                                                              \
    .sources = {clb_gpu_cl, clb_ptx_cl, clb_fp64_cl, clb_fp64_mma_cl},                             \
    .precisions = CLB_FOR_DOUBLE, .accuracy = CLB_STRICT, .is_default = true, .block_m = 128,      \
    .block_n = 64, .block_k = 16, .threads = 128, .pack_threads = 256, .groups_per_unit = 2

/* Tensor cores truncate as they add, so on short sums plain multiply-add is more accurate. */
#define SPLIT                                                                                      \
    .accuracy = CLB_ACCURATE, .min_depth = 512, .a_chunk_bytes = SPLIT_CHUNK_BYTES,                \
    .b_chunk_bytes = SPLIT_CHUNK_BYTES

enum { SPLIT_CHUNK_BYTES = 3 * 128 * 32 * 2 + 128 };

static const struct clb_kernel_config rows[] = {
    {"tf32-wgmma", FLOAT_TENSOR(clb_hopper_cl, clb_split_wgmma_cl), .accuracy = CLB_TF32,
     .options = "-DPIECES=1 -DTILES=16 -DSTAGES=6", .filter = clb_enable_sm_90a,
     .suits = {CLB_NVIDIA, 90, 90, 0}, .is_default = true, .speed = {520, 150, 0}},
    {"tf32-mma", FLOAT_TENSOR(clb_split_mma_cl), .speed = {300, 100, 0}, .accuracy = CLB_TF32,
     .options = "-DPIECES=1 -DTILES=8 -DSTAGES=3", .suits = {CLB_NVIDIA, 80, 0, 0},
     .is_default = true},
    {"split-wgmma", FLOAT_TENSOR(clb_hopper_cl, clb_split_wgmma_cl), SPLIT, .speed = {245, 60, 0},
     .options = "-DPIECES=3 -DTILES=16 -DSTAGES=4", .filter = clb_enable_sm_90a,
     .suits = {CLB_NVIDIA, 90, 90, 0}, .is_default = true},
    /* A default only where tensor cores do six products faster than FP32 units do one. */
    {"split-mma", FLOAT_TENSOR(clb_split_mma_cl), SPLIT, .speed = {140, 50, 0},
     .options = "-DPIECES=3 -DTILES=8 -DSTAGES=2", .suits = {CLB_NVIDIA_DATA_CENTRE, 80, 0, 0},
     .is_default = true},
    {"split-mma-trial", FLOAT_TENSOR(clb_split_mma_cl), SPLIT, .speed = {140, 50, 0},
     .options = "-DPIECES=3 -DTILES=8 -DSTAGES=2", .suits = {CLB_NVIDIA_OTHER, 80, 0, 0}},

    {"fp64-wide-mma", DOUBLE_TENSOR, .speed = {116, 45, 0},
     .options = "-DSTRIPS=4 -DTILES=4 -DSTAGES=3 -DWIDE_MMA=1",
     .suits = {CLB_NVIDIA_DATA_CENTRE, 90, 0, 0}},
    {"fp64-mma", DOUBLE_TENSOR, .speed = {58, 25, 0},
     .options = "-DSTRIPS=4 -DTILES=4 -DSTAGES=3 -DWIDE_MMA=0",
     .suits = {CLB_NVIDIA_DATA_CENTRE, 80, 0, 0}},

    {"portable-nvidia",
     PORTABLE(CLB_FOR_SINGLE, 128, 16, 256, "-DQUADS_M=2 -DQUADS_N=2 -cl-nv-maxrregcount=128"),
     .speed = {104, 45, 10}, .suits.family = CLB_NVIDIA},
    {"portable-nvidia", PORTABLE(CLB_FOR_DOUBLE, 128, 8, 256, "-DQUADS_M=2 -DQUADS_N=2"),
     .speed = {45, 25, 0}, .suits.family = CLB_NVIDIA},
    {"portable", PORTABLE(CLB_FOR_SINGLE, 128, 8, 256, "-DQUADS_M=2 -DQUADS_N=2"),
     .speed = {90, 35, 0}, .suits.family = CLB_ANY_GPU},
    {"portable", PORTABLE(CLB_FOR_DOUBLE, 64, 8, 128, "-DQUADS_M=2 -DQUADS_N=1"),
     .speed = {40, 25, 0}, .suits.family = CLB_ANY_GPU},

    /* A product in buffers goes to one of these if packing would end later. */
    ANY_DIRECT(CLB_FOR_SINGLE | CLB_FOR_DOUBLE, 32, 2, 256, 3, .name = "vector",
               .sources = {clb_gpu_cl, clb_vector_cl}, .options = "", .suits.family = CLB_ANY_GPU,
               .threads = 256, .speed = {16, 64, 0}),
    DIRECT(CLB_FOR_SINGLE, 128, 4, 32, 4, {19, 20, 0}),
    DIRECT(CLB_FOR_DOUBLE, 128, 4, 16, 4, {10, 20, 0}),
    DIRECT(CLB_FOR_SINGLE, 128, 16, 32, 3, {45, 35, 0}),
    DIRECT(CLB_FOR_DOUBLE, 128, 16, 16, 3, {15, 20, 0}),
    DIRECT(CLB_FOR_SINGLE, 32, 32, 64, 1, {51, 55, 0}),
    DIRECT(CLB_FOR_DOUBLE, 32, 32, 32, 1, {16, 20, 0}),
    DIRECT(CLB_FOR_SINGLE, 64, 64, 32, 2, {58, 30, 0}),
    SHALLOW("shallow", CLB_FOR_SINGLE, 128, 1, {63, 5, 0}),
    SHALLOW("shallow", CLB_FOR_DOUBLE, 64, 1, {33, 1, 0}),
    SHALLOW("shallow-2", CLB_FOR_DOUBLE, 64, 2, {38, 3, 0}),
    DIRECT_TENSOR(CLB_FOR_SINGLE, 128, 16, 32, 2, 2, 3, 168, {90, 32, 70}),
    DIRECT_TENSOR(CLB_FOR_SINGLE, 64, 32, 16, 2, 2, 4, 128, {117, 40, 70}),
    DIRECT_TENSOR(CLB_FOR_SINGLE, 64, 64, 32, 2, 4, 4, 128, {111, 20, 70}),
    DIRECT_TENSOR(CLB_FOR_DOUBLE, 64, 16, 32, 1, 2, 3, 168, {63, 40, 0}),
    DIRECT_TENSOR(CLB_FOR_DOUBLE, 64, 32, 16, 2, 2, 4, 128, {95, 35, 0}),
    DIRECT_TENSOR(CLB_FOR_DOUBLE, 64, 64, 16, 1, 4, 3, 80, {106, 40, 0}),
    DIRECT_TENSOR(CLB_FOR_DOUBLE, 128, 64, 16, 4, 4, 2, 255, {107, 53, 0}),
    CPU_THIN(CLB_FOR_SINGLE, 16),
    CPU_THIN(CLB_FOR_DOUBLE, 8),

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

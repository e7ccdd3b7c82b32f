/* A config that runs anywhere, with faults that an option turns on. */
#ifndef TEST_PLAIN_CONFIG_H
#define TEST_PLAIN_CONFIG_H

#include "backends/packed/config.h"

static const char plain_packing[] =
    "#define PACK(name) \\\n"
    "kernel void name(FACTOR_PARAMETERS(f), global uchar *packed) { \\\n"
    "    const uint g = get_group_id(0), steps = (f_depth + 7) / 8, i = get_local_id(0); \\\n"
    "    ((global REAL *)(packed + g * A_CHUNK_BYTES))[i] = \\\n"
    "        element(FACTOR(f), g / steps * 4 + i % 4, g % steps * 8 + i / 4); \\\n"
    "}\n"
    "PACK(pack_a) PACK(pack_b)\n";

static const char plain_multiply[] =
    "kernel void multiply(uint m, uint n, uint k, REAL alpha, global const uchar *a,\n"
    "                     global const uchar *b, REAL beta, global REAL *c, ulong c_offset,\n"
    "                     ulong ldc) {\n"
    "    const uint down = (m + 3) / 4, depth = (k + 7) / 8 * 8;\n"
    "    const uint i = get_group_id(0) % down * 4 + get_local_id(0) % 4;\n"
    "    const uint j = get_group_id(0) / down * 4 + get_local_id(0) / 4;\n"
    "    if (i >= m + (FAULT == 1) || j >= n - (FAULT == 2)) return;\n"
    "    REAL sum = 0;\n"
    "    for (uint d = 0; d < k; d++) {\n"
    "        float x = ((global const REAL *)a)[(i / 4 * depth + d) * 4 + i % 4];\n"
    "        if (FAULT == 3) x = as_float((as_uint(x) + 0x40) & ~0x7f);\n"
    "        sum += x * ((global const REAL *)b)[(j / 4 * depth + d) * 4 + j % 4];\n"
    "    }\n"
    "    c += c_offset + i + j * ldc;\n"
    "    *c = alpha * sum + (beta == 0 && FAULT != 4 ? 0 : beta * *c);\n"
    "}\n";

#define SOUND "-w -DFAULT=0"
#define WRITES_OUTSIDE "-w -DFAULT=1"
#define SKIPS_AN_EDGE "-w -DFAULT=2"
#define KEEPS_17_BITS "-w -DFAULT=3" /* as two BF16 pieces of three do */
#define ALWAYS_READS_C "-w -DFAULT=4"
#define DOES_NOT_BUILD "-w -DFAULT=undeclared_name"

static inline struct clb_kernel_config plain_config(const char *name, const char *options,
                                                    enum clb_accuracy accuracy)
{
    return (struct clb_kernel_config){
        .name = name,
        .sources = {plain_packing, plain_multiply},
        .options = options,
        .precisions = CLB_FOR_SINGLE,
        .accuracy = accuracy,
        .suits.family = CLB_ANY_GPU,
        .is_default = true,
        .block_m = 4,
        .block_n = 4,
        .block_k = 8,
        .threads = 16,
        .pack_threads = 32,
    };
}

#endif

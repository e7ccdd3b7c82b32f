/* The table of residue kernels, the best first. */
#include "backends/packed/hopper.h"
#include "backends/residue/residue-kernel.h"
#include "embedded.h"

#define RESIDUES(m, n, k, items)                                                                   \
    .precisions = CLB_FOR_SINGLE | CLB_FOR_DOUBLE, .accuracy = CLB_ACCURATE, .has_guard = true,    \
    .block_m = (m), .block_n = (n), .block_k = (k), .threads = (items), .pack_threads = 256,       \
    .a_chunk_bytes = (size_t)(m) * (k), .b_chunk_bytes = (size_t)(n) * (k)

static const struct clb_kernel_config rows[] = {
    {"residue-wgmma",
     {clb_gpu_cl, clb_ptx_cl, clb_hopper_cl, clb_residue_cl, clb_residue_wgmma_cl},
     "-DTILES=32 -DSTAGES=4",
     clb_enable_sm_90a,
     RESIDUES(192, 256, 128, 384),
     .suits = {CLB_NVIDIA, 90, 90, 0},
     .is_default = true},
    {"residue-mma",
     {clb_gpu_cl, clb_ptx_cl, clb_residue_cl, clb_residue_mma_cl},
     "-DSTRIPS=4 -DTILES=8 -DSTAGES=2",
     RESIDUES(128, 128, 64, 128),
     .suits = {CLB_NVIDIA, 80, 0, 0},
     .is_default = true},
    {"residue-portable",
     {clb_gpu_cl, clb_residue_cl, clb_residue_portable_cl},
     "-w",
     RESIDUES(64, 32, 32, 64),
     .suits.family = CLB_ANY_GPU},
};

struct clb_config_table clb_residue_configs(void)
{
    return (struct clb_config_table){rows, sizeof rows / sizeof rows[0]};
}

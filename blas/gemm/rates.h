/* The rates that the planner works with: a first guess from a device's facts, and its correction by
 * measurements. All pure, so that bench/gemm-model can run it too. */
#ifndef CLB_RATES_H
#define CLB_RATES_H

#include "gemm/plan.h"

/* Multiplications and additions of elements per second, without tensor cores. */
double clb_guess_peak(const clutil_device_facts *facts, enum clb_precision precision);

/* A large GPU on PCIe 5. Unless `pinned`, each device has a full set of copy threads. */
struct clb_rates clb_gpu_rates(bool pinned, size_t devices);

/* For so many devices like the kernel's. */
struct clb_rates clb_guess_rates(const struct clb_tile_kernel *kernel, bool packs, bool pinned,
                                 size_t devices);
/* From such a guess to that for a residue kernel. */
void clb_rates_for_residues(struct clb_rates *rates, const struct clb_tile_kernel *kernel);

/* Lowers the rates of staged transfers to what the copy threads of a host with so many cores give,
 * when it has so many GPUs. */
void clb_rates_limit_to_cores(struct clb_rates *rates, size_t cores, size_t gpus);

/* Takes each measurement that is not 0, and differs from the guess by more than noise does. */
void clb_rates_correct(struct clb_rates *rates, double flops, double link);

#endif

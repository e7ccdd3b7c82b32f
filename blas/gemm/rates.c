#include "gemm/rates.h"

#include "matrix/sizes.h"

#include <math.h>
#include <string.h>

/* The factor by which a measurement may miss. A transfer also shares the link with those the other
 * way, and the host's memory with everything. */
#define FLOPS_NOISE 1.5
#define LINK_NOISE 3.0

enum { USUAL_MHZ = 1000, USUAL_CPU_BLOCK = 128 };

/* ---- Arithmetic ------------------------------------------------------------------------------ */

struct throughput {
    double single;     /* operations in a cycle of one compute unit */
    double fp64_ratio; /* how many times slower it is in double precision */
};

/* Only the data centre's cards have many FP64 units, and those of 10.3 no longer do. */
static struct throughput nvidia_throughput(size_t capability)
{
    if (capability == 60 || capability == 70 || capability == 80)
        return (struct throughput){128, 2};
    if (capability == 90 || capability == 100)
        return (struct throughput){256, 2};
    return (struct throughput){capability == 75 ? 128 : 256, capability < 80 ? 32 : 64};
}

static struct throughput throughput_of(const clutil_device_facts *facts)
{
    if (facts->kind == CLUTIL_DEVICE_CPU)
        return (struct throughput){32, 2};
    if (facts->nvidia_capability != 0)
        return nvidia_throughput(facts->nvidia_capability);
    /* Intel counts each vector engine as a compute unit. AMD's ratios range from 1 to 64. */
    return strstr(facts->vendor, "Intel") ? (struct throughput){16, 4}
                                          : (struct throughput){128, 8};
}

double clb_guess_peak(const clutil_device_facts *facts, enum clb_precision precision)
{
    const struct throughput unit = throughput_of(facts);
    const double hertz = 1e6 * (double)(facts->clock_mhz != 0 ? facts->clock_mhz : USUAL_MHZ);
    const double single = (double)clb_max(facts->compute_units, 1) * hertz * unit.single;
    return single / (clb_is_double(precision) ? unit.fp64_ratio : 1) /
           (clb_is_complex(precision) ? 4 : 1);
}

/* The multiple of the peak that a kernel reaches. Ours pack, and on the data centre's cards from
 * Ampere on they use the tensor cores. */
static double efficiency(const clutil_device_facts *facts, bool packs)
{
    const size_t capability = facts->nvidia_capability;
    if (facts->kind == CLUTIL_DEVICE_CPU)
        return 1;
    if (!packs)
        return 0.5;
    return capability == 80 || capability == 90 || capability == 100 ? 1.8 : 0.75;
}

/* ---- Transfers ------------------------------------------------------------------------------- */

/* The runtime gives a device up to 12 copy threads, and all of them three quarters of the cores. */
enum { COPY_THREADS = 12 };
#define THREAD_RATE 7e9    /* bytes per second of one thread */
#define STAGED_RATE 48e9   /* and of twelve, one way */
#define STAGED_DUPLEX 58e9 /* both ways, on the best of hosts */
#define HOST_RATE 200e9    /* what a host's memory gives to all transfers: an assumption */

struct clb_rates clb_gpu_rates(bool pinned, size_t devices)
{
    /* With one device, assume the best duplex rate, so that the plan overlaps uploads and
     * downloads. With several, that guess could enlist devices that the host cannot feed. */
    const double staged = devices == 1 ? STAGED_DUPLEX : STAGED_RATE;
    return (struct clb_rates){.flops = 120e12,
                              .link = pinned ? 54e9 : STAGED_RATE,
                              .duplex = pinned ? 79e9 : staged,
                              .host =
                                  pinned ? HOST_RATE : fmin(staged * (double)devices, HOST_RATE),
                              .packing = 0.75e-12,
                              .command = 8e-6,
                              .compute_units = 132,
                              .block = {128, 128},
                              .packs = true};
}

/* One core copies each tile, and every command wakes a pool of threads. */
static struct clb_rates cpu_rates(const struct clb_tile_kernel *kernel, size_t devices)
{
    return (struct clb_rates){.link = 8e9,
                              .duplex = 16e9,
                              .host = 16e9 * (double)devices,
                              .command = 50e-6,
                              .copies_on_cores = true,
                              .block = {kernel->block[0] ? kernel->block[0] : USUAL_CPU_BLOCK,
                                        kernel->block[1] ? kernel->block[1] : USUAL_CPU_BLOCK}};
}

struct clb_rates clb_guess_rates(const struct clb_tile_kernel *kernel, bool packs, bool pinned,
                                 size_t devices)
{
    const clutil_device_facts *const facts = clutil_device_describe(kernel->device);
    struct clb_rates rates = facts->kind == CLUTIL_DEVICE_CPU ? cpu_rates(kernel, devices)
                                                              : clb_gpu_rates(pinned, devices);
    rates.flops = clb_guess_peak(facts, kernel->precision) * efficiency(facts, packs);
    rates.compute_units = clb_max(facts->compute_units, 1);
    rates.packs = packs;
    return rates;
}

/* As on Hopper. A card with slow FP64 gains more, but is bound by its arithmetic either way. */
void clb_rates_for_residues(struct clb_rates *rates, const struct clb_tile_kernel *kernel)
{
    rates->flops *= 1.5 * (double)clb_parts(kernel->precision);
    rates->packing *= 2.5;
    rates->extra_depth = kernel->extra_depth;
    rates->extra_edge = kernel->extra_edge;
    memcpy(rates->block, kernel->block, sizeof rates->block);
}

void clb_rates_limit_to_cores(struct clb_rates *rates, size_t cores, size_t gpus)
{
    const size_t each = clb_max(cores * 3 / 4 / gpus, 1);
    if (each >= COPY_THREADS)
        return;
    /* Up to twelve threads add their rates until the host's memory limits them. More come with a
     * larger host, whose memory is faster in proportion. */
    const double own = THREAD_RATE * (double)each, threads = (double)(each * gpus);
    rates->link = fmin(rates->link, own);
    rates->duplex = fmin(rates->duplex, own);
    rates->host = fmin(rates->host, STAGED_RATE * fmax(threads / COPY_THREADS, 1));
}

/* ---- Measurements ---------------------------------------------------------------------------- */

static bool is_significant(double measured, double guess, double noise)
{
    return measured > 0 && (measured > guess * noise || measured < guess / noise);
}

void clb_rates_correct(struct clb_rates *rates, double flops, double link)
{
    if (is_significant(flops, rates->flops, FLOPS_NOISE))
        rates->flops = flops;
    if (is_significant(link, rates->link, LINK_NOISE)) {
        rates->duplex *= link / rates->link;
        rates->link = link;
        rates->host = fmax(rates->host, rates->duplex);
    }
}

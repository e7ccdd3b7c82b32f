/* The planner: a pure function from a shape and the devices' rates to tiles, the order of each sum,
 * and the order of the work.
 *
 * C is cut into tiles, and k into split-k slices. A job is one slice of one tile's sum. A device
 * adds up a job in k-blocks, each the product of a tile of A and a tile of B, kc deep. A job's
 * tiles of one side make a panel. */
#ifndef CLB_PLAN_H
#define CLB_PLAN_H

#include "gemm/problem.h"

enum {
    CLB_USUAL_SLOTS = 8, /* jobs in flight on one device, at most, with the prologue as one */
    CLB_LARGEST_PROLOGUE = 16,
    CLB_MOST_SLOTS = CLB_USUAL_SLOTS + CLB_LARGEST_PROLOGUE - 1,
    CLB_COMPUTE_QUEUES = 2, /* at most */
    CLB_RAW_RING = 3,       /* for each side: tiles that have arrived, and wait to be packed */
};

#define CLB_STAGING_LIMIT ((size_t)256 << 20) /* pinned bytes for one device's results */

/* What one k-block takes of a budget, in bytes. */
struct clb_k_block_sizes {
    size_t raw[2], packed[2]; /* by side; packed is 0 where the kernel reads the raw tile */
    size_t c, scratch;
};

/* Good enough to rank plans. rates.h says where they come from. */
struct clb_rates {
    double flops;         /* multiplications and additions of elements, per second and device */
    double link, duplex;  /* bytes per second of one device: one way, and both ways in all */
    double host;          /* and of all transfers together */
    double packing;       /* seconds for each byte of a tile that has arrived */
    double command;       /* seconds that each costs the device */
    bool copies_on_cores; /* a transfer occupies a compute unit, as on a CPU */
    size_t compute_units, block[2]; /* each unit makes one block of C at a time */
    size_t extra_depth, extra_edge; /* see clb_tile_kernel */
    bool packs; /* if not, the kernel pays for rearranging its inputs at every k-block */
};

struct clb_plan_request {
    size_t m, n, k; /* none is 0 */
    size_t element_size;
    clutil_triangle triangle;
    bool merges;     /* beta is not 0 */
    bool any_tiling; /* see clb_tile_kernel */
    size_t devices, budget, max_allocation, granule, most_slots;
    struct clb_rates rates;
    struct clb_k_block_sizes (*measure)(size_t m, size_t n, size_t k, const void *user);
    const void *user;
};

struct clb_plan {
    size_t extent[2], tile[2], tiles[2]; /* by side: rows of C for A, and columns for B */
    size_t k, slice_depth, slices, kc;
    size_t fallback_kc; /* see clb_plan_deepen; or 0 */
    clutil_triangle triangle;
    size_t jobs;

    /* Each device has a partition: a block of at most partition[0] x partition[1] tiles, in one
     * slice. C is cut into strips of whole columns, each as wide as its share of the devices, and a
     * strip into partitions of equal height. So 7 devices may lie 3, 2, 2. */
    size_t devices, strips, partition[2];
    /* The traversal order. A partition is worked in bands of `band` panels of the kept side, which
     * stay on the device while the other side's panels stream past. */
    enum clb_side kept;
    size_t band;
    bool by_squares; /* a band starts as a growing square: the most work for each upload */
    /* The prologue: a device's first prologue[0] x prologue[1] jobs advance together, a k-block at
     * a time. Each tile that arrives then serves a row or column of jobs, while uploads are the
     * limit. */
    size_t prologue[2];

    /* With two compute queues, jobs run in pairs: the tail of one kernel overlaps the next, but the
     * last results leave later. */
    size_t queues;

    size_t slots, cached[2]; /* what a device holds: tiles of C, and by side those of A and B */
    size_t bytes;            /* all of it together */
    double seconds;          /* an estimate */
};

struct clb_job {
    size_t index[2]; /* of its tile, by side */
    size_t slice;
};

/* False if no plan fits the budget. */
bool clb_plan_make(struct clb_plan *plan, const struct clb_plan_request *request);

/* Makes the plan suit a residue kernel, which wants deep k-blocks, if it fits. Each joins several
 * of the old ones, which the kernel's fallback still adds one by one. So what the guard refuses
 * gets the bits that it would have had. Only if that cannot fit are the old ones cut. */
bool clb_plan_deepen(struct clb_plan *plan, const struct clb_plan_request *request,
                     size_t max_depth);

/* Makes the plan suit the request's new rates, if that is clearly faster. The result has the same
 * bits: slices and k-blocks stay, and so do the tiles where their size could matter. */
void clb_plan_refine(struct clb_plan *plan, const struct clb_plan_request *request);

/* Fills in all plan->jobs jobs, one partition after another. */
void clb_plan_order(const struct clb_plan *plan, struct clb_job *jobs);
size_t clb_plan_partition_begin(const struct clb_plan *plan, size_t partition);

/* How many of a slice's devices lie in earlier strips. The first strips have the most. */
size_t clb_plan_devices_before(const struct clb_plan *plan, size_t strip);

/* The side on which a block of jobs of this size gains its next row or column, within a limit. */
enum clb_side clb_plan_growing_side(const struct clb_plan *plan, const size_t size[2],
                                    const size_t limit[2]);

bool clb_plan_has_tile(const struct clb_plan *plan, size_t row, size_t column);
size_t clb_plan_tile_number(const struct clb_plan *plan, struct clb_job job);
struct clb_box clb_plan_job_box(const struct clb_plan *plan, struct clb_job job);
size_t clb_plan_k_blocks(const struct clb_plan *plan, struct clb_job job);
struct clb_box clb_plan_k_block_box(const struct clb_plan *plan, struct clb_job job,
                                    size_t k_block);

static inline size_t clb_plan_prologue_jobs(const struct clb_plan *plan)
{
    return plan->prologue[0] * plan->prologue[1];
}

static inline double clb_box_flops(struct clb_box box)
{
    return 2 * (double)box.rect.rows * (double)box.rect.columns * (double)box.depth;
}

#endif

/* The planner: a pure function from a shape and what is known of the devices to tiles, the order of
 * each sum, and the order of the work. Nothing that is measured enters it.
 *
 * C is cut into tiles, and k into parts. A job is one part of one tile's sum. A device adds up a
 * job in steps, each the product of a tile of A and a tile of B. A job's tiles of one side make a
 * panel.
 */
#ifndef CLB_PLAN_H
#define CLB_PLAN_H

#include "problem.h"

enum {
    CLB_USUAL_SLOTS = 8, /* jobs in flight on one device, at most, with the opening as one */
    CLB_LARGEST_OPENING = 16,
    CLB_MOST_SLOTS = CLB_USUAL_SLOTS + CLB_LARGEST_OPENING - 1,
    CLB_COMPUTE_QUEUES = 2, /* at most */
    CLB_RAW_RING = 3,       /* for each side: tiles that have arrived, and wait to be packed */
};

#define CLB_LANDING_LIMIT ((size_t)256 << 20) /* pinned bytes for one device's results */

/* What one step takes of a budget, in bytes. */
struct clb_step_sizes {
    size_t raw[2], packed[2]; /* by side; packed is 0 where the kernel reads the raw tile */
    size_t c, scratch;
};

/* Nominal figures, good enough to rank plans. */
struct clb_rates {
    double flops;           /* multiplications and additions of elements, per second and device */
    double link, duplex;    /* bytes per second of one device: one way, and both ways in all */
    double host;            /* and of all transfers together */
    double packing;         /* seconds for each byte of a tile that has arrived */
    double command;         /* seconds that each costs the device */
    bool copies_on_lanes;   /* a transfer takes a lane from the arithmetic, as on a CPU */
    size_t lanes, block[2]; /* a device works on `lanes` blocks of C at once, of these edges */
    bool packs;             /* if not, the kernel pays for rearranging its inputs at every step */
};

struct clb_plan_request {
    size_t m, n, k; /* none is 0 */
    size_t element_size;
    clutil_triangle triangle;
    bool merges; /* beta is not 0 */
    size_t devices, budget, max_allocation, granule, most_slots;
    struct clb_rates rates;
    struct clb_step_sizes (*measure)(size_t m, size_t n, size_t k, const void *user);
    const void *user;
};

struct clb_plan {
    size_t extent[2], tile[2], tiles[2]; /* by side: rows of C for A, and columns for B */
    size_t k, part_depth, parts, step_depth;
    clutil_triangle triangle;
    size_t jobs;

    /* Each device has a home: a block of tiles in one part, of at most home[0] x home[1]. A part is
     * cut into strips of whole columns, each as wide as its share of the devices, and a strip into
     * homes of equal height. So 7 devices may lie 3, 2, 2. */
    size_t devices, strips, home[2];
    /* A home is worked in bands. The panels of a band stay, while those of the other side pass. */
    enum clb_side kept;
    size_t band;
    bool shells; /* a band starts as a growing square, which gives the most work for each upload */
    /* A device's first jobs, so many by side, take their steps in turns. Each tile that arrives is
     * then used by a whole line of them, at a time when uploads are what holds the device up. */
    size_t opening[2];

    /* With two compute queues, jobs run in pairs: the tail of one kernel overlaps the next, but the
     * last results leave later. */
    size_t queues;

    size_t slots, cached[2]; /* what a device holds: tiles of C, and by side those of A and B */
    size_t bytes;            /* all of it together */
    double seconds;          /* an estimate */
};

struct clb_job {
    size_t index[2]; /* of its tile, by side */
    size_t part;
};

/* False if no plan fits the budget. */
bool clb_plan_make(struct clb_plan *plan, const struct clb_plan_request *request);

/* Fills in all plan->jobs jobs. Home h has those from clb_plan_home_begin(h) to that of h + 1. */
void clb_plan_order(const struct clb_plan *plan, struct clb_job *jobs);
size_t clb_plan_home_begin(const struct clb_plan *plan, size_t home);

/* How many of a part's devices lie in the strips before this one. The first strips have the most.
 */
size_t clb_plan_devices_before(const struct clb_plan *plan, size_t strip);

/* The side on which a block of jobs of this size gains its next line, within a limit. */
enum clb_side clb_plan_growing_side(const struct clb_plan *plan, const size_t size[2],
                                    const size_t limit[2]);

bool clb_plan_has_tile(const struct clb_plan *plan, size_t row, size_t column);
size_t clb_plan_tile_number(const struct clb_plan *plan, struct clb_job job);
struct clb_box clb_plan_job_box(const struct clb_plan *plan, struct clb_job job);
size_t clb_plan_steps(const struct clb_plan *plan, struct clb_job job);
struct clb_box clb_plan_step_box(const struct clb_plan *plan, struct clb_job job, size_t step);

static inline size_t clb_plan_opening_jobs(const struct clb_plan *plan)
{
    return plan->opening[0] * plan->opening[1];
}

static inline double clb_box_flops(struct clb_box box)
{
    return 2 * (double)box.rect.rows * (double)box.rect.columns * (double)box.depth;
}

#endif

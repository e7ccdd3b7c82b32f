/* The search for the best plan: tries grids of devices and sizes of tiles against an estimate. */
#include "gemm/plan.h"
#include "gemm/estimate.h"
#include "matrix/sizes.h"

#include <math.h>

enum { LOOKAHEAD = 4 }; /* tiles held of a side that has no reuse, so that uploads run ahead */

enum { LEAST_CUT_DEPTH = 512 }; /* of a k-block that is cut so that residues fit */

#define PROLOGUE_GAIN 1.25 /* a prologue speeds a plan up by no more than this */

#define REFINED_SHARE 0.85 /* of the time: a smaller gain is within the estimate's error */

/* On one device, or a quarter of the matrices if that is more. */
#define MOST_PADDING (32 * CLB_MIB)

struct search {
    const struct clb_plan_request *request;
    size_t slices, partitions, strips; /* partitions in each slice */
    const struct clb_plan *original;   /* a plan whose results must not change; or NULL */
    bool is_deepening;                 /* then only its k-blocks count, and any tiles will do */
    struct clb_plan best;
};

static size_t sum_of_products(size_t a, size_t b, size_t c, size_t d)
{
    return clb_add(clb_multiply(a, b), clb_multiply(c, d));
}

/* Sets the cache's sizes. Returns whether they fit beside `fixed` bytes. */
static bool try_cache(struct clb_plan *plan, const size_t held[2], size_t fixed, size_t budget,
                      size_t kept_tiles, size_t streamed_tiles)
{
    plan->cached[plan->kept] = kept_tiles;
    plan->cached[!plan->kept] = streamed_tiles;
    plan->bytes =
        clb_add(fixed, sum_of_products(plan->cached[0], held[0], plan->cached[1], held[1]));
    return plan->bytes <= budget;
}

/* Takes the traversal order with the most reuse that fits: growing squares; then bands, as tall as
 * fit; then one panel at a time. `held` is the size of a cached tile, by side. */
static bool choose_order(struct clb_plan *plan, const size_t held[2], size_t fixed, size_t budget)
{
    const enum clb_side kept = plan->kept, streamed = !kept;
    const size_t k_blocks = clb_divide_up(plan->slice_depth, plan->kc);
    const size_t panels = plan->partition[kept], others = plan->partition[streamed];
    const size_t all_kept = clb_multiply(panels, k_blocks);
    const size_t kept_lookahead = clb_min(all_kept, LOOKAHEAD);
    const size_t streamed_lookahead = clb_min(clb_multiply(others, k_blocks), LOOKAHEAD);

    const size_t square = clb_divide_up(panels * plan->tile[kept], plan->tile[streamed]);
    const size_t square_tiles = clb_multiply(clb_min(others, square + 2), k_blocks);
    if (try_cache(plan, held, fixed, budget, others > 1 ? all_kept : kept_lookahead,
                  panels > 1 ? square_tiles : streamed_lookahead))
        return true;

    if (clb_plan_prologue_jobs(plan) > 1)
        return false;
    plan->by_squares = false;
    if (try_cache(plan, held, fixed, budget, clb_multiply(2, k_blocks),
                  clb_multiply(2, k_blocks))) {
        const size_t tallest = 2 + (budget - plan->bytes) / (k_blocks * held[kept]);
        plan->band = clb_divide_up(panels, clb_divide_up(panels, tallest));
        return try_cache(plan, held, fixed, budget, plan->band * k_blocks, 2 * k_blocks);
    }
    plan->band = 1;
    return try_cache(plan, held, fixed, budget, clb_max(k_blocks, kept_lookahead),
                     streamed_lookahead) ||
           try_cache(plan, held, fixed, budget, kept_lookahead, streamed_lookahead) ||
           try_cache(plan, held, fixed, budget, clb_min(kept_lookahead, 2),
                     clb_min(streamed_lookahead, 2));
}

/* Packing pads a thin tile to whole blocks: 4 rows may become 128. Short k-blocks bound the waste.
 * Twice the raw size counts as ordinary, or as much as packing makes of a tile that is not thin. */
static bool pads_too_much(const struct clb_plan *plan, const struct clb_plan_request *request,
                          const struct clb_k_block_sizes *sizes)
{
    const struct clb_k_block_sizes wide = request->measure(1024, 1024, 1024, request->user);
    size_t padding = 0;
    for (size_t side = 0; side < 2; side++) {
        const size_t growth = clb_max(2, clb_divide_up(wide.packed[side], wide.raw[side]));
        const size_t ordinary =
            clb_min(clb_multiply(growth, sizes->raw[side]), sizes->packed[side]);
        padding =
            clb_add(padding, clb_multiply(plan->cached[side], sizes->packed[side] - ordinary));
    }
    const size_t elements =
        sum_of_products(request->m, request->n, request->m + request->n, request->k);
    return padding > clb_max(MOST_PADDING, clb_multiply(elements, request->element_size) / 4);
}

static bool fit_memory(struct clb_plan *plan, const struct clb_plan_request *request)
{
    const size_t c_bytes = clb_multiply(plan->tile[0] * request->element_size, plan->tile[1]);
    const size_t deepest = clb_multiply(clb_max(plan->tile[0], plan->tile[1]), plan->kc);
    const size_t limit = clb_min(request->budget, request->max_allocation);
    if (c_bytes > limit || clb_multiply(deepest, request->element_size) > limit)
        return false;

    const struct clb_k_block_sizes sizes =
        request->measure(plan->tile[0], plan->tile[1], plan->kc, request->user);
    if (clb_max(sizes.scratch, clb_max(sizes.packed[0], sizes.packed[1])) > limit)
        return false;

    const size_t jobs = clb_divide_up(plan->jobs, plan->devices);
    const size_t prologue = clb_plan_prologue_jobs(plan);
    plan->slots =
        clb_min(request->most_slots + prologue - 1, clb_max(request->budget / 4 / sizes.c, 2));
    if (clb_plan_merges(plan, request))
        plan->slots = clb_min(plan->slots, CLB_STAGING_LIMIT / c_bytes);
    plan->slots = clb_min(plan->slots, jobs);
    /* Jobs after the prologue need slots of their own, or their uploads cannot overlap it. */
    if (plan->slots < clb_min(jobs, prologue + clb_min(prologue, request->most_slots - 1)))
        return false;

    const size_t k_blocks = clb_multiply(plan->jobs, clb_divide_up(plan->slice_depth, plan->kc));
    size_t held[2], fixed = sum_of_products(plan->slots, sizes.c, plan->queues, sizes.scratch);
    for (size_t side = 0; side < 2; side++) {
        held[side] = sizes.packed[side] != 0 ? sizes.packed[side] : sizes.raw[side];
        if (sizes.packed[side] != 0)
            fixed = clb_add(fixed, clb_multiply(clb_min(k_blocks, CLB_RAW_RING), sizes.raw[side]));
    }
    return choose_order(plan, held, fixed, request->budget) &&
           !pads_too_much(plan, request, &sizes);
}

/* A plan with these tiles, ordered as if memory had no limit. */
static struct clb_plan initial_plan(const struct search *search, size_t rows, size_t columns)
{
    const struct clb_plan_request *const request = search->request;
    struct clb_plan plan = {
        .extent = {request->m, request->n},
        .tile = {rows, columns},
        .k = request->k,
        .slice_depth = search->original
                           ? search->original->slice_depth
                           : clb_piece_length(request->k, search->slices, request->granule),
        .triangle = request->triangle,
        .by_squares = true,
        .prologue = {1, 1},
    };
    plan.slices = clb_divide_up(plan.k, plan.slice_depth);
    plan.devices = plan.slices * search->partitions;
    plan.strips = search->strips;
    for (size_t side = 0; side < 2; side++)
        plan.tiles[side] = clb_divide_up(plan.extent[side], plan.tile[side]);
    plan.partition[0] = clb_divide_up(plan.tiles[0], search->partitions / plan.strips);
    plan.partition[1] =
        clb_divide_up(plan.tiles[1] * clb_plan_devices_before(&plan, 1), search->partitions);
    size_t tiles = plan.tiles[0] * plan.tiles[1];
    if (plan.triangle != CLB_WHOLE)
        tiles = (tiles + plan.tiles[0]) / 2;
    plan.jobs = clb_multiply(tiles, plan.slices);
    plan.kept = plan.partition[0] * rows <= plan.partition[1] * columns ? CLB_SIDE_A : CLB_SIDE_B;
    plan.band = plan.partition[plan.kept];
    return plan;
}

static bool found(const struct search *search)
{
    return search->best.jobs != 0;
}

/* Returns the estimate for memory without limit. */
static double try_plan(struct search *search, struct clb_plan plan)
{
    /* The estimate without a limit on memory is a lower bound, and cheaper than fit_memory. */
    const double ideal = clb_plan_estimate(&plan, search->request);
    if (ideal >= search->best.seconds || !fit_memory(&plan, search->request))
        return ideal;
    plan.seconds = clb_plan_estimate(&plan, search->request);
    if (plan.seconds < search->best.seconds)
        search->best = plan;
    return ideal;
}

static void try_prologues(struct search *search, struct clb_plan plan)
{
    const bool hopeless = try_plan(search, plan) > PROLOGUE_GAIN * search->best.seconds;
    if (hopeless || plan.kc == plan.slice_depth || plan.triangle != CLB_WHOLE ||
        search->request->rates.copies_on_cores)
        return;
    while (clb_plan_prologue_jobs(&plan) < plan.partition[0] * plan.partition[1]) {
        plan.prologue[clb_plan_growing_side(&plan, plan.prologue, plan.partition)]++;
        if (clb_plan_prologue_jobs(&plan) > CLB_LARGEST_PROLOGUE)
            return;
        try_plan(search, plan);
    }
}

static void try_queues(struct search *search, struct clb_plan plan)
{
    const size_t most = plan.jobs > plan.devices ? CLB_COMPUTE_QUEUES : 1;
    for (plan.queues = 1; plan.queues <= most; plan.queues++)
        try_prologues(search, plan);
}

static bool is_aligned(const struct clb_plan *plan, size_t granule)
{
    return (plan->tiles[0] == 1 || plan->tile[0] % granule == 0) &&
           (plan->tiles[1] == 1 || plan->tile[1] % granule == 0);
}

static bool may_retile(const struct search *search)
{
    return search->is_deepening ||
           (search->request->any_tiling && is_aligned(search->original, search->request->granule));
}

/* False if smaller tiles cannot win either. */
static bool try_tile(struct search *search, size_t rows, size_t columns)
{
    const struct clb_plan_request *const request = search->request;
    const struct clb_plan initial = initial_plan(search, rows, columns);
    if (initial.jobs < initial.devices)
        return true;
    struct clb_plan plan = initial;
    if (search->original) {
        plan.kc = search->original->kc;
        plan.fallback_kc = search->original->fallback_kc;
        if (clb_plan_least_seconds(&plan, request) >= search->best.seconds)
            return false;
        if (!may_retile(search) || is_aligned(&plan, request->granule))
            try_queues(search, plan);
        return true;
    }
    for (size_t k_blocks = 1;; k_blocks *= 2) {
        plan.kc = clb_piece_length(plan.slice_depth, k_blocks, request->granule);
        if (clb_plan_least_seconds(&plan, request) >= search->best.seconds)
            return k_blocks > 1;
        try_queues(search, plan);
        if (plan.kc <= (found(search) ? request->granule : 1))
            return true;
    }
}

/* The fewest tiles along a side that give every partition the same number. */
static size_t even_count(const struct search *search, size_t side)
{
    const size_t stacked = search->partitions / search->strips;
    if (search->partitions % search->strips == 0)
        return side == CLB_SIDE_A ? stacked : search->strips;
    return side == CLB_SIDE_A ? stacked * (stacked + 1) : search->partitions;
}

/* A tile edge of about `target` that gives every partition the same number of tiles. */
static size_t even_edge(const struct search *search, size_t side, size_t target)
{
    const size_t extent = side == CLB_SIDE_A ? search->request->m : search->request->n;
    const size_t count = clb_round_up(clb_divide_up(extent, target), even_count(search, side));
    return clb_piece_length(extent, count, search->request->granule);
}

static void try_grid(struct search *search)
{
    const struct clb_plan_request *const request = search->request;
    if (search->original && !may_retile(search)) {
        try_tile(search, search->original->tile[0], search->original->tile[1]);
        return;
    }
    const size_t longest = clb_max(clb_divide_up(request->m, even_count(search, CLB_SIDE_A)),
                                   clb_divide_up(request->n, even_count(search, CLB_SIDE_B)));
    for (size_t count = 1;; count += clb_max(count / 3, 1)) {
        const size_t target = clb_piece_length(longest, count, 1);
        const size_t rows = even_edge(search, CLB_SIDE_A, target);
        const bool square = request->triangle != CLB_WHOLE;
        const size_t columns = square ? rows : even_edge(search, CLB_SIDE_B, target);
        /* Taller tiles have longer runs in host memory. */
        const size_t taller = square ? rows : even_edge(search, CLB_SIDE_A, 2 * target);
        if (!try_tile(search, taller, columns))
            return;
        if (taller != rows)
            try_tile(search, rows, columns);
        if (target <= (found(search) ? request->granule : 1))
            return;
    }
}

/* Unequal strips pay only where they make the partitions nearly square. */
static bool is_worth_trying(const struct search *search)
{
    return search->partitions % search->strips == 0 ||
           (search->slices == 1 && search->request->triangle == CLB_WHOLE &&
            search->strips * search->strips <= 2 * search->partitions);
}

/* Fewer devices may be faster: each costs commands, and uploads that share the host's bandwidth. */
static void try_layouts(struct search *search)
{
    for (search->partitions = search->request->devices / search->slices; search->partitions > 0;
         search->partitions--)
        for (search->strips = search->partitions; search->strips > 0; search->strips--)
            if (is_worth_trying(search))
                try_grid(search);
}

bool clb_plan_make(struct clb_plan *plan, const struct clb_plan_request *request)
{
    struct search search = {.request = request, .best.seconds = INFINITY};
    for (search.slices = 1; search.slices <= clb_min(request->devices, request->k); search.slices++)
        try_layouts(&search);
    *plan = search.best;
    return found(&search);
}

bool clb_plan_deepen(struct clb_plan *plan, const struct clb_plan_request *request,
                     size_t max_depth)
{
    struct clb_plan deeper = *plan;
    struct search search = {.request = request,
                            .slices = plan->slices,
                            .original = &deeper,
                            .is_deepening = true,
                            .best.seconds = INFINITY};
    size_t pieces = clb_divide_up(plan->kc, max_depth);
    do {
        deeper.fallback_kc = clb_piece_length(plan->kc, pieces, request->granule);
        for (size_t joined = deeper.fallback_kc; joined / 2 < plan->slice_depth; joined *= 2) {
            deeper.kc = clb_min(joined, plan->slice_depth);
            if (deeper.kc <= max_depth)
                try_layouts(&search);
        }
        pieces *= 2;
    } while (!found(&search) && plan->kc / pieces >= LEAST_CUT_DEPTH);
    if (found(&search))
        *plan = search.best;
    return found(&search);
}

void clb_plan_refine(struct clb_plan *plan, const struct clb_plan_request *request)
{
    plan->seconds = clb_plan_estimate(plan, request);
    struct search search = {
        .request = request, .slices = plan->slices, .original = plan, .best = *plan};
    search.best.seconds *= REFINED_SHARE;
    const double target = search.best.seconds;
    try_layouts(&search);
    if (search.best.seconds < target)
        *plan = search.best;
}

#include "gemm/device-set.h"

#include "backends/selection/choice.h"
#include "gemm/rates.h"
#include "matrix/sizes.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* A device with half the best one's rate gets a partition. One with a tenth may help with a long
 * multiply. A slower one would cost more in compiling and in host bandwidth than it would add. */
#define PARTITION_SHARE 0.5
#define HELPER_SHARE 0.1
#define HELPER_SECONDS 0.05

/* A plan is compute-bound if its arithmetic alone would take this share of its time. */
#define COMPUTE_BOUND_SHARE 0.7

enum { MOST_ALLOCATION_FAILURES = 3, CPU_SLOTS = 3 };

clutil_status clb_device_set_init(struct clb_device_set *set, clutil_context *context,
                                  const struct clb_problem *problem, bool counts_residues)
{
    const size_t count = clutil_device_count(context);
    *set = (struct clb_device_set){.context = context,
                                   .precision = problem->precision,
                                   .m = problem->m,
                                   .n = problem->n,
                                   .k = problem->k,
                                   .work = clb_work_of(context, problem->precision),
                                   .devices = calloc(count, sizeof *set->devices),
                                   .chosen = calloc(count, sizeof *set->chosen)};
    if (!set->devices || !set->chosen)
        return clb_fail_memory();
    set->count = count;
    for (size_t i = 0; i < count; i++) {
        clutil_device *const device = clutil_device_at(context, i);
        const size_t budget = clutil_device_budget(device);
        const double measured = clb_measured_flops(device, &set->work);
        set->devices[i] = (struct clb_device_state){
            .device = device,
            .measured_flops = measured,
            .counts_residues = counts_residues,
            .flops = measured > 0
                         ? measured
                         : clb_guess_peak(clutil_device_describe(device), problem->precision),
            .budget = budget - budget / 16, /* the rest is for the kernels' own small buffers */
        };
    }
    return CLUTIL_OK;
}

void clb_device_set_drop_counters(struct clb_device_set *set)
{
    for (size_t i = 0; i < set->count; i++) {
        clb_release(&set->devices[i].residue_terms, 1);
        set->devices[i].residue_terms = NULL;
    }
}

void clb_device_set_destroy(struct clb_device_set *set)
{
    clb_device_set_drop_counters(set);
    free(set->devices);
    free(set->chosen);
    free(set->message);
}

static void drop_out(struct clb_device_set *set, struct clb_device_state *state,
                     clutil_status status)
{
    state->stats.failure = status;
    clutil_log(set->context, CLUTIL_LOG_INFO, "gemm: device %zu (%s) drops out: %s",
               clutil_device_index(state->device), clutil_device_describe(state->device)->name,
               clutil_last_error());
    if (set->status == CLUTIL_OK) {
        set->status = status;
        set->message = strdup(clutil_last_error());
    }
}

static void drop_for_budget(struct clb_device_set *set, struct clb_device_state *state)
{
    drop_out(
        set, state,
        clutil_fail(
            CLUTIL_ERROR_DEVICE_MEMORY,
            "a budget of %zu bytes on device %zu is too small for this multiply: see CLUTIL_MEMORY",
            state->budget, clutil_device_index(state->device)));
}

void clb_device_set_recover(struct clb_device_set *set, struct clb_device_state *state,
                            size_t bytes, clutil_status status)
{
    clb_device_set_drop_counters(set);
    const bool out_of_memory =
        status == CLUTIL_ERROR_DEVICE_MEMORY || status == CLUTIL_ERROR_HOST_MEMORY;
    if (!out_of_memory || ++state->allocation_failures > MOST_ALLOCATION_FAILURES) {
        drop_out(set, state, status);
        return;
    }
    state->budget = bytes / 2;
    clutil_log(set->context, CLUTIL_LOG_INFO, "gemm: device %zu tries again within %zu bytes: %s",
               clutil_device_index(state->device), state->budget, clutil_last_error());
}

clutil_status clb_device_set_fail(const struct clb_device_set *set)
{
    return clutil_fail(set->status, "%s",
                       set->message ? set->message : clutil_status_text(set->status));
}

/* Fills `chosen`, and returns how many of them should have partitions. */
static size_t choose(struct clb_device_set *set, const struct clb_problem *problem)
{
    size_t count = 0;
    for (size_t i = 0; i < set->count; i++) {
        struct clb_device_state *const state = &set->devices[i];
        if (state->stats.failure != CLUTIL_OK)
            continue;
        size_t place = count++;
        for (; place > 0 && set->chosen[place - 1]->flops < state->flops; place--)
            set->chosen[place] = set->chosen[place - 1];
        set->chosen[place] = state;
    }

    const double flops = clb_problem_flops(problem);
    size_t partitions = 0;
    set->chosen_count = 0;
    for (size_t i = 0; i < count; i++) {
        const double best = set->chosen[0]->flops;
        const double share = set->chosen[i]->flops / best;
        partitions += share >= PARTITION_SHARE;
        set->chosen_count +=
            share >= (flops / best > HELPER_SECONDS ? HELPER_SHARE : PARTITION_SHARE);
    }
    return partitions;
}

/* False if one of the chosen drops out. */
static bool ready_kernels(struct clb_device_set *set, const struct clb_problem *problem)
{
    for (size_t i = 0; i < set->chosen_count; i++) {
        struct clb_device_state *const state = set->chosen[i];
        /* Check the budget first, since compiling is slow. */
        if (state->budget < 3 * clutil_buffer_footprint(1) ||
            clb_problem_needs_more_than(problem, clutil_device_budget(state->device))) {
            drop_for_budget(set, state);
            return false;
        }
        if (!state->kernel)
            state->kernel =
                clb_tile_kernel_for(state->device, set->precision, set->m, set->n, set->k);
        if (!state->kernel) {
            drop_out(set, state, clutil_last_status());
            return false;
        }
    }
    return true;
}

size_t clb_device_set_choose(struct clb_device_set *set, const struct clb_problem *problem)
{
    size_t partitions = choose(set, problem);
    while (!ready_kernels(set, problem))
        partitions = choose(set, problem);
    return partitions;
}

struct sizing {
    const struct clb_device_set *set;
    const struct clb_problem *problem;
};

static struct clb_product corner_product(const struct clb_problem *problem, size_t m, size_t n,
                                         size_t k)
{
    const struct clb_problem part = clb_problem_part(problem, (struct clb_box){{0, 0, m, n}, 0, k});
    return clb_problem_product(&part);
}

static void make_room(size_t *room, size_t bytes)
{
    if (bytes != 0)
        *room = clb_max(*room, clutil_buffer_footprint(bytes));
}

/* The most that a k-block takes on any of the chosen. */
static struct clb_k_block_sizes measure_k_block(size_t m, size_t n, size_t k, const void *user)
{
    const struct sizing *const sizing = user;
    const struct clb_problem *const problem = sizing->problem;
    const size_t size = problem->c.element_size;
    const struct clb_product whole = corner_product(problem, m, n, k);

    struct clb_k_block_sizes sizes = {0};
    make_room(&sizes.raw[CLB_SIDE_A], m * k * size);
    make_room(&sizes.raw[CLB_SIDE_B], n * k * size);
    make_room(&sizes.c, m * n * size);
    for (size_t i = 0; i < sizing->set->chosen_count; i++) {
        const struct clb_tile_kernel *const kernel = sizing->set->chosen[i]->planned;
        make_room(&sizes.packed[CLB_SIDE_A], kernel->functions->packed_bytes(kernel, &whole.a));
        make_room(&sizes.packed[CLB_SIDE_B], kernel->functions->packed_bytes(kernel, &whole.b));
        make_room(&sizes.scratch, kernel->functions->scratch_bytes(kernel, &whole));
    }
    return sizes;
}

static bool is_pinned(clutil_context *context, const struct clb_matrix *matrix)
{
    return clutil_host_is_pinned(context, matrix->data, matrix->element_size);
}

static size_t count_gpus(clutil_context *context)
{
    size_t count = 0;
    for (size_t i = 0; i < clutil_device_count(context); i++)
        count += !clutil_device_describe(clutil_device_at(context, i))->shares_host_memory;
    return count;
}

static bool is_compute_bound(const struct clb_plan *plan, const struct clb_rates *rates)
{
    const double flops =
        (double)plan->jobs * clb_box_flops(clb_plan_job_box(plan, (struct clb_job){0}));
    return flops / (double)plan->devices / rates->flops >= COMPUTE_BOUND_SHARE * plan->seconds;
}

static void plan_without_residues(const struct clb_device_set *set)
{
    for (size_t i = 0; i < set->chosen_count; i++)
        set->chosen[i]->planned = set->chosen[i]->kernel;
}

/* Changes the plan and the request for residue kernels, if any device should use one. */
static void consider_residues(const struct clb_device_set *set, const struct clb_problem *problem,
                              struct clb_plan_request *request, struct clb_plan *plan)
{
    const struct clb_shape shape = {problem->m, problem->n, problem->k, false};
    const struct clb_tile_kernel *residues = NULL;
    for (size_t i = 0; i < set->chosen_count; i++) {
        const struct clb_tile_kernel *const kernel =
            clb_residue_kernel_for(set->chosen[i]->device, set->precision, shape, request->budget,
                                   is_compute_bound(plan, &request->rates));
        if (kernel)
            set->chosen[i]->planned = residues = kernel;
    }
    if (!residues)
        return;
    struct clb_plan_request changed = *request;
    changed.granule = residues->granule;
    clb_rates_for_residues(&changed.rates, residues);
    if (clb_plan_deepen(plan, &changed, residues->max_depth))
        *request = changed;
    else
        plan_without_residues(set);
}

/* The order of each sum comes from the first guess alone, so that neither timing nor what earlier
 * processes measured can change a bit of the result. Measurements may change the rest. */
static bool make_plan(struct clb_device_set *set, struct clb_plan_request *request,
                      const struct clb_problem *problem, struct clb_plan *plan)
{
    const struct clb_device_state *const lead = set->chosen[0];
    const struct clb_product product = corner_product(problem, 1, 1, 1);
    const bool packs = lead->kernel->functions->packed_bytes(lead->kernel, &product.a) != 0;
    const bool pinned = is_pinned(set->context, &problem->operands[CLB_SIDE_A].matrix) &&
                        is_pinned(set->context, &problem->operands[CLB_SIDE_B].matrix);
    request->rates = clb_guess_rates(lead->kernel, packs, pinned, request->devices);
    plan_without_residues(set);
    if (!clb_plan_make(plan, request))
        return false;
    consider_residues(set, problem, request, plan);

    const struct clb_rates guess = request->rates;
    struct clb_rates *const rates = &request->rates;
    if (!pinned && !clutil_device_describe(lead->device)->shares_host_memory)
        clb_rates_limit_to_cores(rates, (size_t)sysconf(_SC_NPROCESSORS_ONLN),
                                 count_gpus(set->context));
    clb_rates_correct(rates, lead->measured_flops, clb_measured_link(lead->device, pinned));
    if (rates->flops != guess.flops || rates->link != guess.link || rates->host != guess.host)
        clb_plan_refine(plan, request);
    set->compute_bound = is_compute_bound(plan, rates);
    return true;
}

/* False if the device with the least memory drops out instead. */
static bool plan_for_chosen(struct clb_device_set *set, const struct clb_problem *problem,
                            size_t partitions, struct clb_plan *plan)
{
    const struct clb_device_state *const lead = set->chosen[0];
    const bool on_cpu = clutil_device_describe(lead->device)->kind == CLUTIL_DEVICE_CPU;
    const struct sizing sizing = {set, problem};
    struct clb_plan_request request = {
        .m = problem->m,
        .n = problem->n,
        .k = problem->k,
        .element_size = problem->c.element_size,
        .triangle = problem->triangle,
        .merges = !clb_scalar_is(problem->beta, 0),
        .any_tiling = lead->kernel->any_tiling,
        .devices = partitions,
        .max_allocation = SIZE_MAX,
        .granule = lead->kernel->granule,
        .most_slots = on_cpu ? CPU_SLOTS : CLB_USUAL_SLOTS,

        .measure = measure_k_block,
        .user = &sizing,
    };
    struct clb_device_state *smallest = set->chosen[0];
    for (size_t i = 0; i < set->chosen_count; i++) {
        struct clb_device_state *const state = set->chosen[i];
        const size_t largest = clutil_device_describe(state->device)->max_buffer_size;
        request.max_allocation = clb_min(request.max_allocation, largest);
        if (state->budget < smallest->budget)
            smallest = state;
    }
    request.budget = smallest->budget;
    if (make_plan(set, &request, problem, plan)) {
        if (plan->devices < partitions) /* the planner found that more would not help */
            set->chosen_count = plan->devices;
        return true;
    }
    drop_for_budget(set, smallest);
    return false;
}

bool clb_device_set_plan(struct clb_device_set *set, const struct clb_problem *problem,
                         struct clb_plan *plan)
{
    for (size_t partitions = clb_device_set_choose(set, problem); partitions > 0;
         partitions = clb_device_set_choose(set, problem)) {
        if (!plan_for_chosen(set, problem, partitions, plan))
            continue;
        clutil_log(set->context, CLUTIL_LOG_DEBUG,
                   "gemm: %zu x %zu x %zu in %zu jobs of %zu x %zu x %zu, kc %zu, bands of "
                   "%zu, a prologue of %zu, on %zu devices with %zu slots and %zu bytes each",
                   problem->m, problem->n, problem->k, plan->jobs, plan->tile[0], plan->tile[1],
                   plan->slice_depth, plan->kc, plan->band, clb_plan_prologue_jobs(plan),
                   plan->devices, plan->slots, plan->bytes);
        return true;
    }
    return false;
}

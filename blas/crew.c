#include "crew.h"

#include "estimate.h"
#include "sizes.h"
#include "station.h"

#include <stdlib.h>
#include <string.h>

/* A device with half the best one's rate gets a home. One with a tenth may help with a long
 * multiply. A slower one would cost more in compiling and in host bandwidth than it could add. */
#define HOME_SHARE 0.5
#define HELPER_SHARE 0.1
#define HELPER_SECONDS 0.05

enum { MOST_SHORTAGES = 3, CPU_SLOTS = 3 };

/* Single-precision operations in a cycle of one compute unit. */
static double flops_per_cycle(const clutil_device_facts *facts)
{
    if (facts->kind == CLUTIL_DEVICE_CPU)
        return 32;
    if (strstr(facts->vendor, "NVIDIA"))
        return 256;
    return strstr(facts->vendor, "Intel") ? 16 : 128;
}

static double nominal_flops(const clutil_device_facts *facts, enum clb_precision precision)
{
    const double hertz = 1e6 * (double)(facts->clock_mhz != 0 ? facts->clock_mhz : 1000);
    const double single = (double)clb_max(facts->compute_units, 1) * hertz * flops_per_cycle(facts);
    return single / (clb_is_double(precision) ? 2 : 1) / (clb_is_complex(precision) ? 4 : 1);
}

clutil_status clb_crew_init(struct clb_crew *crew, clutil_context *context,
                            const struct clb_problem *problem)
{
    const size_t count = clutil_device_count(context);
    *crew = (struct clb_crew){.context = context,
                              .precision = problem->precision,
                              .depth = problem->k,
                              .members = calloc(count, sizeof *crew->members),
                              .chosen = calloc(count, sizeof *crew->chosen)};
    if (!crew->members || !crew->chosen)
        return clb_fail_memory();
    crew->count = count;
    for (size_t i = 0; i < count; i++) {
        clutil_device *const device = clutil_device_at(context, i);
        const size_t budget = clutil_device_budget(device);
        crew->members[i] = (struct clb_member){
            .device = device,
            .nominal_flops = nominal_flops(clutil_device_describe(device), problem->precision),
            .budget = budget - budget / 16, /* the rest is for the kernels' own small buffers */
        };
    }
    return CLUTIL_OK;
}

void clb_crew_destroy(struct clb_crew *crew)
{
    free(crew->members);
    free(crew->chosen);
    free(crew->message);
}

static void drop_out(struct clb_crew *crew, struct clb_member *member, clutil_status status)
{
    member->stats.failure = status;
    clutil_log(crew->context, CLUTIL_LOG_INFO, "gemm: device %zu (%s) drops out: %s",
               clutil_device_index(member->device), clutil_device_describe(member->device)->name,
               clutil_last_error());
    if (crew->status == CLUTIL_OK) {
        crew->status = status;
        crew->message = strdup(clutil_last_error());
    }
}

static void drop_for_budget(struct clb_crew *crew, struct clb_member *member)
{
    drop_out(crew, member,
             clutil_fail(CLUTIL_ERROR_DEVICE_MEMORY,
                         "a budget of %zu bytes on device %zu holds no tiles of this multiply: see "
                         "CLUTIL_MEMORY",
                         member->budget, clutil_device_index(member->device)));
}

void clb_crew_setback(struct clb_crew *crew, struct clb_member *member, const struct clb_plan *plan,
                      clutil_status status)
{
    const bool shortage =
        status == CLUTIL_ERROR_DEVICE_MEMORY || status == CLUTIL_ERROR_HOST_MEMORY;
    if (!shortage || ++member->shortages > MOST_SHORTAGES) {
        drop_out(crew, member, status);
        return;
    }
    member->budget = plan->bytes / 2;
    clutil_log(crew->context, CLUTIL_LOG_INFO, "gemm: device %zu tries again within %zu bytes: %s",
               clutil_device_index(member->device), member->budget, clutil_last_error());
}

clutil_status clb_crew_fail(const struct clb_crew *crew)
{
    return clutil_fail(crew->status, "%s",
                       crew->message ? crew->message : clutil_status_text(crew->status));
}

/* Fills `chosen`, and returns how many of them should have homes. */
static size_t choose(struct clb_crew *crew, const struct clb_problem *problem)
{
    size_t count = 0;
    for (size_t i = 0; i < crew->count; i++) {
        struct clb_member *const member = &crew->members[i];
        if (member->stats.failure != CLUTIL_OK)
            continue;
        size_t place = count++;
        for (; place > 0 && crew->chosen[place - 1]->nominal_flops < member->nominal_flops; place--)
            crew->chosen[place] = crew->chosen[place - 1];
        crew->chosen[place] = member;
    }

    const double flops = 2 * (double)problem->m * (double)problem->n * (double)problem->k;
    size_t homes = 0;
    crew->chosen_count = 0;
    for (size_t i = 0; i < count; i++) {
        const double best = crew->chosen[0]->nominal_flops;
        const double share = crew->chosen[i]->nominal_flops / best;
        homes += share >= HOME_SHARE;
        crew->chosen_count += share >= (flops / best > HELPER_SECONDS ? HELPER_SHARE : HOME_SHARE);
    }
    return homes;
}

/* False if one of the chosen drops out. */
static bool ready_kernels(struct clb_crew *crew)
{
    for (size_t i = 0; i < crew->chosen_count; i++) {
        struct clb_member *const member = crew->chosen[i];
        /* Do not compile for a budget that cannot hold an element of each matrix. */
        if (member->budget < 3 * clutil_buffer_footprint(1)) {
            drop_for_budget(crew, member);
            return false;
        }
        if (!member->kernel)
            member->kernel = clb_tile_kernel_for(member->device, crew->precision, crew->depth);
        if (!member->kernel) {
            drop_out(crew, member, clutil_last_status());
            return false;
        }
    }
    return true;
}

struct gauge {
    const struct clb_crew *crew;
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

/* The most that a step takes on any of the chosen. */
static struct clb_step_sizes measure_step(size_t m, size_t n, size_t k, const void *user)
{
    const struct gauge *const gauge = user;
    const struct clb_problem *const problem = gauge->problem;
    const size_t size = problem->c.element_size;
    const struct clb_product whole = corner_product(problem, m, n, k);

    struct clb_step_sizes sizes = {0};
    make_room(&sizes.raw[CLB_SIDE_A], m * k * size);
    make_room(&sizes.raw[CLB_SIDE_B], n * k * size);
    make_room(&sizes.c, m * n * size);
    for (size_t i = 0; i < gauge->crew->chosen_count; i++) {
        const struct clb_tile_kernel *const kernel = gauge->crew->chosen[i]->kernel;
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

enum { USUAL_CPU_BLOCK = 128 };

static struct clb_rates rates_of(const struct clb_crew *crew, const struct clb_problem *problem,
                                 size_t devices)
{
    const struct clb_member *const lead = crew->chosen[0];
    const clutil_device_facts *const facts = clutil_device_describe(lead->device);
    const struct clb_product product = corner_product(problem, 1, 1, 1);
    struct clb_rates rates;
    if (facts->kind == CLUTIL_DEVICE_CPU) {
        /* One core copies each tile, and every command wakes a pool of threads. */
        rates = (struct clb_rates){.link = 8e9,
                                   .duplex = 16e9,
                                   .host = 16e9 * (double)devices,
                                   .command = 50e-6,
                                   .copies_on_lanes = true,
                                   .block = {USUAL_CPU_BLOCK, USUAL_CPU_BLOCK}};
        for (size_t side = 0; side < 2 && lead->kernel->block[side]; side++)
            rates.block[side] = lead->kernel->block[side];
    } else {
        rates = clb_gpu_rates(is_pinned(crew->context, &problem->operands[CLB_SIDE_A].matrix) &&
                                  is_pinned(crew->context, &problem->operands[CLB_SIDE_B].matrix),
                              devices);
    }
    rates.lanes = clb_max(facts->compute_units, 1);
    rates.packs = lead->kernel->functions->packed_bytes(lead->kernel, &product.a) != 0;
    /* A GPU's kernels that pack reach for the tensor cores; CLBlast gets half the plain peak. */
    rates.flops = lead->nominal_flops * (rates.copies_on_lanes ? 1 : rates.packs ? 1.8 : 0.5);
    return rates;
}

/* False if the member with the least memory drops out instead. */
static bool plan_for_chosen(struct clb_crew *crew, const struct clb_problem *problem, size_t homes,
                            struct clb_plan *plan)
{
    const struct clb_member *const lead = crew->chosen[0];
    const bool on_cpu = clutil_device_describe(lead->device)->kind == CLUTIL_DEVICE_CPU;
    const struct gauge gauge = {crew, problem};
    struct clb_plan_request request = {
        .m = problem->m,
        .n = problem->n,
        .k = problem->k,
        .element_size = problem->c.element_size,
        .triangle = problem->triangle,
        .merges = !clb_scalar_is(problem->beta, 0),
        .devices = homes,
        .max_allocation = SIZE_MAX,
        .granule = lead->kernel->granule,
        .most_slots = on_cpu ? CPU_SLOTS : CLB_USUAL_SLOTS,
        .rates = rates_of(crew, problem, homes),
        .measure = measure_step,
        .user = &gauge,
    };
    struct clb_member *poorest = crew->chosen[0];
    for (size_t i = 0; i < crew->chosen_count; i++) {
        struct clb_member *const member = crew->chosen[i];
        const size_t largest = clutil_device_describe(member->device)->max_buffer_size;
        request.max_allocation = clb_min(request.max_allocation, largest);
        if (member->budget < poorest->budget)
            poorest = member;
    }
    request.budget = poorest->budget;
    if (clb_plan_make(plan, &request)) {
        if (plan->devices < homes) /* the planner found that more would not help */
            crew->chosen_count = plan->devices;
        return true;
    }
    drop_for_budget(crew, poorest);
    return false;
}

bool clb_crew_plan(struct clb_crew *crew, const struct clb_problem *problem, struct clb_plan *plan)
{
    for (size_t homes = choose(crew, problem); homes > 0; homes = choose(crew, problem)) {
        if (!ready_kernels(crew) || !plan_for_chosen(crew, problem, homes, plan))
            continue;
        clutil_log(crew->context, CLUTIL_LOG_DEBUG,
                   "gemm: %zu x %zu x %zu in %zu jobs of %zu x %zu x %zu, steps of %zu, bands of "
                   "%zu, opening with %zu, on %zu devices with %zu slots and %zu bytes each",
                   problem->m, problem->n, problem->k, plan->jobs, plan->tile[0], plan->tile[1],
                   plan->part_depth, plan->step_depth, plan->band, clb_plan_opening_jobs(plan),
                   plan->devices, plan->slots, plan->bytes);
        return true;
    }
    return false;
}

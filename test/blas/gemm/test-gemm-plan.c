/* The planner, the scheduler and the tile cache: all pure, so no device is touched. */
#include "support/support.h"

#include "gemm/estimate.h"
#include "gemm/lru.h"
#include "gemm/rates.h"
#include "gemm/scheduler.h"
#include "matrix/sizes.h"

#include <stdlib.h>

#define GIB ((size_t)1 << 30)

static struct clb_k_block_sizes measure(size_t m, size_t n, size_t k, const void *user)
{
    (void)user;
    return (struct clb_k_block_sizes){
        .raw = {4 * m * k, 4 * n * k}, .packed = {6 * m * k, 6 * n * k}, .c = 4 * m * n};
}

static struct clb_plan_request request_for(size_t m, size_t n, size_t k, size_t devices,
                                           size_t budget)
{
    return (struct clb_plan_request){.m = m,
                                     .n = n,
                                     .k = k,
                                     .element_size = 4,
                                     .devices = devices,
                                     .budget = budget,
                                     .max_allocation = budget / 4,
                                     .granule = 128,
                                     .most_slots = CLB_USUAL_SLOTS,
                                     .rates = {.flops = 1e14,
                                               .link = 5e10,
                                               .duplex = 8e10,
                                               .host = 1e12,
                                               .command = 8e-6,
                                               .compute_units = 132,
                                               .block = {128, 128},
                                               .packs = true},
                                     .measure = measure};
}

static struct clb_plan plan_for(struct clb_plan_request request)
{
    struct clb_plan plan;
    ck_assert_msg(clb_plan_make(&plan, &request), "no plan for %zu x %zu x %zu in %zu bytes",
                  request.m, request.n, request.k, request.budget);
    return plan;
}

static size_t random_below(uint64_t *state, size_t limit)
{
    *state = *state * 6364136223846793005U + 1442695040888963407U;
    return (size_t)(*state >> 33) % limit;
}

static void check_memory(const struct clb_plan *plan, const struct clb_plan_request *request)
{
    const struct clb_k_block_sizes sizes = measure(plan->tile[0], plan->tile[1], plan->kc, NULL);
    ck_assert_uint_le(plan->slots * sizes.c + plan->cached[0] * sizes.packed[0] +
                          plan->cached[1] * sizes.packed[1] + sizes.raw[0] + sizes.raw[1],
                      plan->bytes);
    ck_assert_uint_le(plan->bytes, request->budget);
    ck_assert_uint_le(clb_max(sizes.c, clb_max(sizes.packed[0], sizes.packed[1])),
                      request->max_allocation);
    ck_assert(plan->slots >= 1 && plan->cached[0] >= 1 && plan->cached[1] >= 1);
    if (clb_plan_merges(plan, request))
        ck_assert_uint_le(plan->slots * sizes.c, CLB_STAGING_LIMIT);
}

/* Deals all jobs, with the device that is due first finishing one at a time. Each tile's stretches
 * of k must follow each other from 0 to k. Returns when the last job ends. */
static double schedule_all(const struct clb_plan *plan, const double *speeds, size_t count,
                           size_t *taken)
{
    struct clb_scheduler scheduler;
    size_t *const reached = calloc(plan->tiles[0] * plan->tiles[1], sizeof *reached);
    ck_assert(clb_scheduler_init(&scheduler, plan, count) && reached);
    double due[8] = {0}, now = 0;
    for (size_t i = 0; i < count; i++)
        scheduler.workers[i].speed = speeds[i];
    for (size_t done = 0; done < plan->jobs; done++) {
        size_t first = count;
        for (size_t i = 0; i < count; i++) {
            struct clb_worker_queue *const worker = &scheduler.workers[i];
            for (struct clb_job job; worker->backlog < (double)plan->slots &&
                                     clb_scheduler_next_job(&scheduler, i, &job);
                 taken[i]++) {
                size_t *const k = &reached[clb_plan_tile_number(plan, job)];
                for (size_t k_block = 0; k_block < clb_plan_k_blocks(plan, job); k_block++) {
                    const struct clb_box box = clb_plan_k_block_box(plan, job, k_block);
                    if (box.k_begin != *k || box.depth == 0 || box.rect.rows == 0 ||
                        box.rect.columns == 0)
                        ck_abort_msg("a step of %zu begins at %zu, after %zu", box.depth,
                                     box.k_begin, *k);
                    *k += box.depth;
                }
                if (worker->backlog++ == 0)
                    due[i] = now + 1 / speeds[i];
            }
            if (worker->backlog > 0 && (first == count || due[i] < due[first]))
                first = i;
        }
        if (first == count)
            ck_abort_msg("no device takes a job after %zu of %zu", done, plan->jobs);
        now = due[first];
        due[first] += 1 / speeds[first];
        scheduler.workers[first].backlog--;
    }
    for (size_t tile = 0; tile < plan->tiles[0] * plan->tiles[1]; tile++)
        if (reached[tile] !=
            (clb_plan_has_tile(plan, tile % plan->tiles[0], tile / plan->tiles[0]) ? plan->k : 0))
            ck_abort_msg("tile %zu is summed to %zu of %zu", tile, reached[tile], plan->k);
    free(reached);
    clb_scheduler_destroy(&scheduler);
    return now;
}

START_TEST(any_plan_fits_and_covers_the_product_once)
{
    uint64_t state = 1;
    for (int round = 0; round < 400; round++) {
        size_t edges[3], taken[8] = {0};
        for (size_t i = 0; i < 3; i++)
            edges[i] = 1 + random_below(&state, (size_t)4 << random_below(&state, 14));
        const size_t devices = 1 + random_below(&state, 8);
        struct clb_plan_request request = request_for(edges[0], edges[1], edges[2], devices,
                                                      4 * CLB_MIB << random_below(&state, 14));
        request.merges = round % 2 == 0;
        if (round % 3 == 0) {
            request.triangle = round % 2 ? CLUTIL_UPPER : CLUTIL_LOWER;
            request.n = request.m;
        }
        const struct clb_plan plan = plan_for(request);
        check_memory(&plan, &request);
        ck_assert_uint_le(plan.devices, devices);
        ck_assert_uint_eq(plan.tiles[0], clb_divide_up(request.m, plan.tile[0]));
        ck_assert_uint_eq(plan.tiles[1], clb_divide_up(request.n, plan.tile[1]));
        double speeds[8];
        for (size_t i = 0; i < 8; i++)
            speeds[i] = round % 4 == 0 ? 1 : 1 + (double)random_below(&state, 30);
        schedule_all(&plan, speeds, devices, taken);
    }
}

static const size_t huge[][3] = {{2048, 2048, 2048},
                                 {65536, 65536, 65536},
                                 {(size_t)1 << 33, 1, 1},
                                 {1, 1, (size_t)1 << 60},
                                 {(size_t)1 << 30, (size_t)1 << 30, (size_t)1 << 30}};

START_TEST(huge_shapes_do_not_overflow)
{
    const struct clb_plan_request request =
        request_for(huge[_i][0], huge[_i][1], huge[_i][2], 2, GIB);
    const struct clb_plan plan = plan_for(request);
    check_memory(&plan, &request);
    const struct clb_job last = {{plan.tiles[0] - 1, plan.tiles[1] - 1}, plan.slices - 1};
    const struct clb_box box =
        clb_plan_k_block_box(&plan, last, clb_plan_k_blocks(&plan, last) - 1);
    ck_assert_uint_eq(box.rect.row + box.rect.rows, request.m);
    ck_assert_uint_eq(box.rect.column + box.rect.columns, request.n);
    ck_assert_uint_eq(box.k_begin + box.depth, request.k);
}

START_TEST(a_budget_that_holds_nothing_gives_no_plan)
{
    const struct clb_plan_request request = request_for(100, 100, 100, 1, 16);
    struct clb_plan plan;
    ck_assert(!clb_plan_make(&plan, &request));
}

static const size_t lopsided[][3] = {
    {1 << 20, 512, 512}, {512, 1 << 20, 512}, {512, 512, 1 << 20}, {32768, 32768, 32768}};

START_TEST(like_devices_share_any_shape_evenly)
{
    const struct clb_plan plan =
        plan_for(request_for(lopsided[_i][0], lopsided[_i][1], lopsided[_i][2], 4, 64 * GIB));
    size_t taken[4] = {0};
    schedule_all(&plan, (double[]){1, 1, 1, 1}, 4, taken);
    for (size_t i = 0; i < 4; i++)
        ck_assert(taken[i] >= 1 && taken[i] >= plan.jobs / 4 &&
                  taken[i] <= clb_divide_up(plan.jobs, 4));
}

START_TEST(a_slow_device_never_holds_up_the_end)
{
    static const double shares[] = {0.001, 0.02, 0.1, 0.4};
    for (size_t partitions = 1; partitions <= 2; partitions++) {
        const struct clb_plan plan =
            plan_for(request_for(16384, 16384, 16384, partitions, 64 * GIB));
        size_t taken[2] = {0};
        const double seconds = schedule_all(&plan, (double[]){1, shares[_i]}, 2, taken);
        ck_assert_double_le(seconds, (double)plan.jobs);
        if (shares[_i] >= 0.1)
            ck_assert_double_le(seconds, 1.1 * (double)plan.jobs / (1 + shares[_i]));
    }
}

START_TEST(tiles_cross_once_while_they_fit)
{
    const size_t m = lopsided[_i][0], n = lopsided[_i][1], k = lopsided[_i][2];
    const struct clb_plan plan = plan_for(request_for(m, n, k, 1, 64 * GIB));
    struct clb_scheduler scheduler;
    ck_assert(clb_scheduler_init(&scheduler, &plan, 1));
    for (size_t side = 0; side < 2; side++) {
        struct clb_lru cache = {.lines = calloc(plan.cached[side], sizeof *cache.lines),
                                .count = plan.cached[side]};
        size_t uploaded = 0, line = 0;
        for (const struct clb_job *job = scheduler.jobs; job < scheduler.jobs + plan.jobs; job++)
            for (size_t k_block = 0; k_block < clb_plan_k_blocks(&plan, *job); k_block++) {
                const struct clb_box box = clb_plan_k_block_box(&plan, *job, k_block);
                if (!clb_lru_find(&cache, job->index[side], box.k_begin, &line))
                    uploaded += box.depth * (side == CLB_SIDE_A ? box.rect.rows : box.rect.columns);
            }
        free(cache.lines);
        ck_assert_uint_eq(uploaded, k * (side == CLB_SIDE_A ? m : n));
    }
    clb_scheduler_destroy(&scheduler);
}

/* Seven in a row would each take all of one matrix: 8 in all. */
START_TEST(seven_devices_get_nearly_square_partitions)
{
    struct clb_plan_request request = request_for(65536, 65536, 65536, 7, 64 * GIB);
    request.rates = clb_gpu_rates(true, 7);
    const struct clb_plan plan = plan_for(request);
    struct clb_scheduler scheduler;
    ck_assert(plan.devices == 7 && clb_scheduler_init(&scheduler, &plan, 7));
    double matrices = 0;
    for (const struct clb_worker_queue *worker = scheduler.workers; worker < scheduler.workers + 7;
         worker++)
        for (size_t side = 0; side < 2; side++) {
            size_t first = SIZE_MAX, last = 0;
            for (size_t job = worker->next; job < worker->end; job++) {
                first = clb_min(first, scheduler.jobs[job].index[side]);
                last = clb_max(last, scheduler.jobs[job].index[side]);
            }
            matrices += (double)(last + 1 - first) / (double)plan.tiles[side];
        }
    ck_assert_double_le(matrices, 5.6);
    clb_scheduler_destroy(&scheduler);
}

START_TEST(devices_that_the_host_cannot_feed_are_left_out)
{
    struct clb_plan_request request = request_for(16384, 16384, 16384, 8, 64 * GIB);
    ck_assert_uint_eq(plan_for(request).devices, 8);
    request.rates = clb_gpu_rates(true, 8);
    ck_assert_uint_eq(plan_for(request).devices, 4);
}

START_TEST(the_prologue_interleaves_its_jobs_k_blocks)
{
    const struct clb_plan plan = plan_for(request_for(16384, 16384, 16384, 1, 64 * GIB));
    const size_t prologue = clb_plan_prologue_jobs(&plan);
    const size_t k_blocks = clb_plan_k_blocks(&plan, (struct clb_job){0});
    ck_assert(prologue > 1 && k_blocks > 1 && prologue < plan.slots);
    struct clb_scheduler scheduler;
    struct clb_assignment next;
    ck_assert(clb_scheduler_init(&scheduler, &plan, 1));
    for (size_t i = 0; i < plan.jobs * k_blocks; i++) {
        const bool early = i < prologue * k_blocks;
        const size_t job = early ? i % prologue : i / k_blocks,
                     k_block = early ? i / prologue : i % k_blocks;
        ck_assert(clb_scheduler_next_k_block(&scheduler, 0, k_block == 0, &next));
        ck_assert_mem_eq(&next.job, &scheduler.jobs[job], sizeof next.job);
        ck_assert_uint_eq(next.k_block, k_block);
        ck_assert_uint_eq(next.position, early ? job : 0);
    }
    ck_assert(!clb_scheduler_next_k_block(&scheduler, 0, true, &next));
    clb_scheduler_destroy(&scheduler);
}

START_TEST(new_rates_keep_the_order_of_every_sum)
{
    uint64_t state = 2;
    size_t retiled = 0;
    for (int round = 0; round < 300; round++) {
        size_t edges[3], taken[8] = {0};
        for (size_t i = 0; i < 3; i++)
            edges[i] = 1 + random_below(&state, (size_t)64 << random_below(&state, 10));
        struct clb_plan_request request =
            request_for(edges[0], edges[1], edges[2], 1 + random_below(&state, 8), GIB);
        request.any_tiling = round % 2;
        const struct clb_plan first = plan_for(request);
        struct clb_plan plan = first;
        clb_rates_correct(&request.rates, 1e11 * (double)(1U << random_below(&state, 14)),
                          1e9 * (double)(1U << random_below(&state, 8)));
        clb_plan_refine(&plan, &request);

        ck_assert(plan.slice_depth == first.slice_depth && plan.kc == first.kc);
        for (size_t side = 0; side < 2; side++)
            if (plan.tile[side] != first.tile[side]) {
                ck_assert(request.any_tiling &&
                          (plan.tiles[side] == 1 || plan.tile[side] % 128 == 0) &&
                          (first.tiles[side] == 1 || first.tile[side] % 128 == 0));
                retiled++;
            }
        check_memory(&plan, &request);
        schedule_all(&plan, (double[]){1, 1, 1, 1, 1, 1, 1, 1}, request.devices, taken);
    }
    ck_assert_uint_gt(retiled, 0);
}

START_TEST(a_deeper_plan_joins_whole_k_blocks)
{
    static const size_t shapes[][3] = {
        {16384, 16384, 16384}, {9000, 7000, 50000}, {300, 300, 200000}};
    struct clb_plan_request request =
        request_for(shapes[_i][0], shapes[_i][1], shapes[_i][2], 2, 64 * GIB);
    const struct clb_plan plain = plan_for(request);
    struct clb_plan plan = plain;
    request.rates.extra_depth = 1000;
    request.granule = 256;
    ck_assert(clb_plan_deepen(&plan, &request, 32768));
    ck_assert(plan.fallback_kc == plain.kc && plan.slice_depth == plain.slice_depth);
    ck_assert(plan.kc <= 32768 && (plan.kc % plain.kc == 0 || plan.kc == plan.slice_depth));
    ck_assert(_i > 0 || plan.kc > plain.kc);
    check_memory(&plan, &request);

    plan = plain;
    ck_assert(clb_plan_deepen(&plan, &request, 512) && plan.kc <= 512);
    request.budget = 100;
    ck_assert(!clb_plan_deepen(&plan, &request, 32768));
}

START_TEST(noise_changes_no_rate)
{
    const struct clb_rates guess = clb_gpu_rates(false, 1);
    struct clb_rates rates = guess;
    clb_rates_correct(&rates, 0, 0);
    clb_rates_correct(&rates, 0.75 * guess.flops, 0.4 * guess.link);
    clb_rates_limit_to_cores(&rates, 16, 1);
    ck_assert(rates.flops == guess.flops && rates.link == guess.link && rates.host == guess.host);
    clb_rates_correct(&rates, 1e12, 6e9);
    ck_assert(rates.flops == 1e12 && rates.link == 6e9 && rates.duplex < 12e9);
}

START_TEST(copy_threads_feed_more_devices_as_far_as_the_cores_allow)
{
    struct clb_plan_request request = request_for(16384, 16384, 16384, 4, 64 * GIB);
    request.any_tiling = true;
    request.rates = clb_gpu_rates(false, 4);
    struct clb_plan plan = plan_for(request);
    ck_assert_uint_eq(plan.devices, 4);
    const double seconds = plan.seconds;
    clb_rates_limit_to_cores(&request.rates, 16, 4);
    clb_plan_refine(&plan, &request);
    ck_assert_double_gt(plan.seconds, 2 * seconds);
}

struct packing {
    size_t element_bytes, edges[2];
};

static struct clb_k_block_sizes measure_padded(size_t m, size_t n, size_t k, const void *user)
{
    const struct packing *const packing = user;
    struct clb_k_block_sizes sizes = measure(m, n, k, NULL);
    const size_t row_bytes = packing->element_bytes * clb_round_up(k, 32);
    sizes.packed[0] = clb_round_up(m, packing->edges[0]) * row_bytes;
    sizes.packed[1] = clb_round_up(n, packing->edges[1]) * row_bytes;
    return sizes;
}

START_TEST(padding_of_thin_matrices_is_bounded)
{
    static const size_t thin[][3] = {
        {4, 4, 4000000}, {4, 4, 40000000}, {1, 3000, 500000}, {9000000, 1, 2}};
    static const struct packing tensor_cores = {6, {128, 128}}, cpu = {4, {16, 6}};
    const size_t m = thin[_i][0], n = thin[_i][1], k = thin[_i][2];
    for (size_t devices = 1; devices <= 2; devices++) {
        struct clb_plan_request request = request_for(m, n, k, devices, 64 * GIB);
        request.measure = measure_padded;
        request.user = devices == 1 ? &tensor_cores : &cpu;
        const struct clb_plan plan = plan_for(request);
        ck_assert_uint_le(plan.devices * plan.bytes, 3 * sizeof(float) * (m * k + n * k + m * n));
    }
}

static struct clb_k_block_sizes measure_split_complex(size_t m, size_t n, size_t k,
                                                      const void *user)
{
    (void)user;
    return (struct clb_k_block_sizes){
        .raw = {8 * m * k, 8 * n * k}, .packed = {25 * m * k, 13 * n * k}, .c = 8 * m * n};
}

START_TEST(a_packed_complex_factor_does_not_count_as_padding)
{
    struct clb_plan_request request = request_for(16384, 16384, 16384, 1, 64 * GIB);
    request.element_size = 8;
    request.measure = measure_split_complex;
    request.triangle = _i ? CLUTIL_LOWER : 0;
    const struct clb_plan plan = plan_for(request);
    ck_assert_uint_ge(plan.kc, 512);
}

Suite *test_suite(void)
{
    Suite *const suite = suite_create("gemm-plan");
    TCase *const plans = test_case(suite, "plans");
    tcase_add_test(plans, any_plan_fits_and_covers_the_product_once);
    tcase_add_loop_test(plans, huge_shapes_do_not_overflow, 0, sizeof huge / sizeof *huge);
    tcase_add_test(plans, a_budget_that_holds_nothing_gives_no_plan);
    tcase_add_loop_test(plans, like_devices_share_any_shape_evenly, 0, 4);
    tcase_add_loop_test(plans, a_slow_device_never_holds_up_the_end, 0, 4);
    tcase_add_loop_test(plans, tiles_cross_once_while_they_fit, 0, 4);
    tcase_add_test(plans, seven_devices_get_nearly_square_partitions);
    tcase_add_test(plans, devices_that_the_host_cannot_feed_are_left_out);
    tcase_add_test(plans, the_prologue_interleaves_its_jobs_k_blocks);
    tcase_add_test(plans, new_rates_keep_the_order_of_every_sum);
    tcase_add_loop_test(plans, a_deeper_plan_joins_whole_k_blocks, 0, 3);
    tcase_add_test(plans, noise_changes_no_rate);
    tcase_add_test(plans, copy_threads_feed_more_devices_as_far_as_the_cores_allow);
    tcase_add_loop_test(plans, padding_of_thin_matrices_is_bounded, 0, 4);
    tcase_add_loop_test(plans, a_packed_complex_factor_does_not_count_as_padding, 0, 2);
    return suite;
}

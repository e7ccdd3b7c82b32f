/* Multiplies on several devices under the strict driver, with delays, failures and lost devices. */
#include "driver/strict.h"
#include "support/products.h"

#include <stdlib.h>

static const struct product_case cases[] = {
    {.m = 330, .n = 300, .k = 130, .alpha = {1}},
    {.layout = CLUTIL_ROW_MAJOR,
     .trans_a = CLUTIL_TRANS,
     .m = 330,
     .n = 300,
     .k = 130,
     .alpha = {1},
     .beta = {2}},
    {.m = 20, .n = 24, .k = 30000, .alpha = {1}, .beta = {2}},
    {.triangle = CLUTIL_LOWER, .m = 400, .n = 400, .k = 100, .alpha = {1}, .beta = {2}},
    {.triangle = CLUTIL_UPPER, .m = 400, .n = 400, .k = 100, .alpha = {1}},
};
enum { CASES = sizeof cases / sizeof *cases };

static clutil_gemm_stats stats[2];
static const clutil_gemm_options watched = {
    .size = sizeof watched, .stats = stats, .stats_count = 2};
static char last_drop[512];

static void note_drops(clutil_log_level level, const char *message, void *user)
{
    (void)level;
    (void)user;
    if (strstr(message, "drops out"))
        strncpy(last_drop, message, sizeof last_drop - 1);
}

/* The machine's first device, twice, with its kernels ready. */
static clutil_context *open_twins(void)
{
    const clutil_open_options options = {
        .size = sizeof options, .devices = "0,0", .memory = "400K", .logger = note_drops};
    clutil_context *const context = clutil_open_with(&options);
    ASSERT_HANDLE(context);
    for (size_t i = 0; i < 2; i++)
        ASSERT_HANDLE(clutil_gemm_prepare(clutil_device_at(context, i), CLUTIL_FLOAT));
    return context;
}

static void run(clutil_context *context, struct product_case wanted,
                const clutil_gemm_options *options)
{
    struct product *const product = product_create(wanted);
    ASSERT_OK(clutil_gemm(context, &product->problem, options));
    product_check(product);
}

/* The multiply has dealt with its failures, so none is left to report. */
static void close_clean(clutil_context *context)
{
    ASSERT_OK(clutil_finish(context));
    strict_heal();
    ASSERT_OK(clutil_close(context));
    ck_assert_str_eq(strict_leaks(), "");
}

START_TEST(both_devices_take_part_under_delays)
{
    strict_look_discrete(_i ? STRICT_ALL_DEVICES : 0);
    clutil_context *const context = open_twins();
    strict_delay(1, 300);
    for (size_t i = 0; i < CASES; i++) {
        run(context, cases[i], &watched);
        ck_assert_msg(stats[0].tiles > 0 && stats[1].tiles > 0, "case %zu leaves a device idle", i);
    }
    close_clean(context);
}

START_TEST(the_other_device_finishes_a_lost_ones_share)
{
    const size_t lost = (size_t)_i % 2;
    clutil_context *const context = open_twins();
    strict_lose_device(lost, 4 + (size_t)_i);
    run(context, cases[_i], &watched);
    ck_assert(stats[lost].failure != CLUTIL_OK && stats[!lost].failure == CLUTIL_OK);
    ck_assert_double_eq_tol(stats[0].share + stats[1].share, 1, 1e-9);
    ck_assert_ptr_nonnull(strstr(last_drop, lost ? "device 1" : "device 0"));
    run(context, cases[_i], &watched);
    ck_assert_uint_eq(stats[lost].tiles, 0);
    close_clean(context);
}

/* Whichever read fails, and whatever had been merged by then, beta is applied once. */
START_TEST(any_one_result_may_be_lost)
{
    clutil_context *const context = open_twins();
    size_t nth = 0;
    do {
        strict_fail_command(STRICT_READ, nth = 2 * nth + 1);
        run(context, cases[_i], NULL);
    } while (strict_heal());
    ck_assert_uint_gt(nth, 1);
    close_clean(context);
}

static clutil_status count_and_multiply(const clutil_gemm_problem *part, void *terms)
{
    *(size_t *)terms += part->m * part->n * part->k;
    return product_reference(part, NULL);
}

static clutil_context *open_one(void)
{
    clutil_context *const context = product_context("0", "400K");
    ASSERT_HANDLE(clutil_gemm_prepare(clutil_device_at(context, 0), CLUTIL_FLOAT));
    return context;
}

static void lose_after_a_tile(size_t done, size_t total, void *user)
{
    (void)total;
    (void)user;
    if (done == 1)
        strict_lose_device(0, 0);
}

START_TEST(the_fallback_gets_exactly_what_is_left)
{
    const struct product_case wanted = cases[_i < 2 ? _i : _i + 1];
    clutil_context *const context = open_one();
    size_t terms = 0;
    clutil_gemm_options options = watched;
    options.progress = lose_after_a_tile;
    options.fallback = count_and_multiply;
    options.fallback_user = &terms;
    run(context, wanted, &options);
    ck_assert(stats[0].failure != CLUTIL_OK && stats[0].tiles > 0 && terms > 0);
    if (!wanted.triangle)
        ck_assert_double_eq_tol(
            stats[0].share + (double)terms / (double)(wanted.m * wanted.n * wanted.k), 1, 1e-9);

    /* The next call finds the device gone from the start. */
    run(context,
        (struct product_case){.type = CLUTIL_COMPLEX_DOUBLE,
                              .layout = CLUTIL_ROW_MAJOR,
                              .trans_b = CLUTIL_CONJ_TRANS,
                              .m = 5,
                              .n = 6,
                              .k = 7,
                              .alpha = {1, 2},
                              .beta = {3, 4}},
        &options);
    close_clean(context);
}

START_TEST(with_no_device_and_no_fallback_the_cause_is_returned)
{
    clutil_context *const context = open_one();
    struct product *const product = product_create(cases[0]);
    strict_fail_command(STRICT_KERNEL, 2);
    ck_assert(clutil_gemm(context, &product->problem, &watched) != CLUTIL_OK);
    ck_assert_ptr_nonnull(strstr(clutil_last_error(), "CL_OUT_OF_RESOURCES"));
    ck_assert(stats[0].failure == clutil_last_status());
    ASSERT_OK(clutil_gemm(context, &product->problem, NULL));
    product_check(product);
    close_clean(context);
}

START_TEST(a_device_that_runs_out_of_memory_tries_again_with_less)
{
    clutil_context *const context = product_context("0", "2M");
    ASSERT_HANDLE(clutil_gemm_prepare(clutil_device_at(context, 0), CLUTIL_FLOAT));
    strict_fail_call("clEnqueueNDRangeKernel", 2, CL_MEM_OBJECT_ALLOCATION_FAILURE);
    run(context, cases[1], &watched);
    ck_assert(strict_heal() && stats[0].failure == CLUTIL_OK);
    close_clean(context);
}

/* The first device passes for a GPU, and so for several times faster than the second. */
START_TEST(a_slow_device_steps_in_when_the_fast_one_is_lost)
{
    if (!test_use_two_pocl_devices())
        SKIP("it needs PoCL as the first platform");
    strict_look_like_gpu(1);
    clutil_context *const context = product_context("0,1", NULL);
    strict_lose_device(0, 0);
    run(context, cases[1], &watched);
    ck_assert(stats[1].share == 1);
    close_clean(context);
}

/* The counter of residues' terms is no part of the result, and must not carry a failure on. */
START_TEST(residues_try_again_after_any_launch_lacks_memory)
{
    clutil_context *const context = product_context("0", NULL);
    ASSERT_OK(clutil_gemm_set_mode(context, CLUTIL_GEMM_RESIDUE));
    const struct product_case wanted = {.m = 70, .n = 40, .k = 600, .alpha = {1}, .beta = {2}};
    run(context, wanted, NULL);
    for (size_t nth = 1; nth <= 10; nth++) {
        strict_fail_call("clEnqueueNDRangeKernel", nth, CL_MEM_OBJECT_ALLOCATION_FAILURE);
        run(context, wanted, &watched);
        ck_assert(strict_heal() && stats[0].failure == CLUTIL_OK);
    }
    close_clean(context);
}

Suite *test_suite(void)
{
    Suite *const suite = suite_create("gemm-loss");
    TCase *const loss = test_case(suite, "loss");
    tcase_add_loop_test(loss, both_devices_take_part_under_delays, 0, 2);
    tcase_add_loop_test(loss, the_other_device_finishes_a_lost_ones_share, 0, CASES);
    tcase_add_loop_test(loss, any_one_result_may_be_lost, 0, CASES);
    tcase_add_loop_test(loss, the_fallback_gets_exactly_what_is_left, 0, CASES - 1);
    tcase_add_test(loss, with_no_device_and_no_fallback_the_cause_is_returned);
    tcase_add_test(loss, a_device_that_runs_out_of_memory_tries_again_with_less);
    tcase_add_test(loss, residues_try_again_after_any_launch_lacks_memory);
    tcase_add_test(loss, a_slow_device_steps_in_when_the_fast_one_is_lost);
    return suite;
}

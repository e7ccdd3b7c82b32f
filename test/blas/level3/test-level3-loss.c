/* Problems of many tiles under the strict driver, with delays, failures and lost devices. */
#include "cases.h"
#include "driver/strict.h"

/* A result that is applied twice shows, since neither alpha nor beta is 0 or 1. */
static const struct level3_case cases[] = {
    {CLUTIL_LEVEL3_TRSM, CLUTIL_FLOAT, 1, 271, 150, .alpha = 2},
    {CLUTIL_LEVEL3_TRMM, CLUTIL_COMPLEX_FLOAT, 22, 151, 90, .alpha = 2 + I},
    {CLUTIL_LEVEL3_HEMM, CLUTIL_COMPLEX_FLOAT, 2, 151, 90, 2 + I, .beta = 0.7 - I},
    {CLUTIL_LEVEL3_HER2K, CLUTIL_COMPLEX_FLOAT, 2, 151, 90, 2 + I, .beta = 3},
    {CLUTIL_LEVEL3_TRMM, CLUTIL_FLOAT, 1, 271, 150, .alpha = 2},
    {CLUTIL_LEVEL3_TRSM, CLUTIL_COMPLEX_FLOAT, 35, 151, 90, .alpha = 2 + I},
    {CLUTIL_LEVEL3_HERK, CLUTIL_COMPLEX_FLOAT, 7, 301, 40, 2, .beta = 3},
    {CLUTIL_LEVEL3_SYR2K, CLUTIL_FLOAT, 1, 201, 90, 2, .beta = 3},
};
/* The first few have one of each loop over tiles. */
enum { CASES = sizeof cases / sizeof *cases, FIRST_FEW = 4 };

static clutil_gemm_stats stats[2];
static const clutil_gemm_options watched = {
    .size = sizeof watched, .stats = stats, .stats_count = 2};

static clutil_context *context;
static struct level3_data *data;

static bool loss_spreads;

/* The driver loses one device at a time, so the first goes once the second has dropped out. */
static void lose_the_first_too(clutil_log_level level, const char *message, void *user)
{
    (void)level, (void)user;
    if (loss_spreads && strstr(message, "drops out"))
        strict_lose_device(0, 5);
}

/* Runs the problem once, so that its kernels are ready. */
static void begin(const char *devices, const char *memory, struct level3_case wanted)
{
    const clutil_open_options options = {
        .size = sizeof options, .devices = devices, .memory = memory, .logger = lose_the_first_too};
    context = clutil_open_with(&options);
    ASSERT_HANDLE(context);
    data = level3_create(wanted);
    ASSERT_OK(clutil_level3(context, &data->problem, NULL));
    level3_check(data);
}

static void run(const clutil_gemm_options *options)
{
    ASSERT_OK(clutil_level3(context, &data->problem, options));
    level3_check(data);
}

/* The call has dealt with its failures, so none is left to report. */
static void end(void)
{
    level3_free(data);
    ASSERT_OK(clutil_finish(context));
    strict_heal();
    ASSERT_OK(clutil_close(context));
    ck_assert_str_eq(strict_leaks(), "");
}

START_TEST(delays_change_nothing)
{
    strict_look_discrete(STRICT_ALL_DEVICES);
    strict_delay(1, 300);
    context = product_context("0,0", "400K");
    for (size_t i = 0; i < CASES; i++)
        level3_run(context, cases[i], NULL);
    ASSERT_OK(clutil_close(context));
}

START_TEST(the_other_device_finishes_a_lost_ones_share)
{
    begin("0,0", "400K", cases[_i]);
    size_t losses = 0;
    for (size_t after = 0;; after += after / 2 + 2) {
        const size_t lost = losses % 2;
        strict_lose_device(lost, after);
        run(&watched);
        if (!strict_heal())
            break;
        losses += stats[lost].failure != CLUTIL_OK;
        ck_assert(stats[!lost].failure == CLUTIL_OK);
        ck_assert_double_eq_tol(stats[0].share + stats[1].share, 1, 1e-9);
    }
    ck_assert_uint_gt(losses, 2);
    end();
}

/* Unlike a lost device's, the commands around the failed one go on. */
START_TEST(any_one_command_may_fail)
{
    static const enum strict_command kinds[] = {STRICT_WRITE, STRICT_KERNEL, STRICT_READ};
    strict_look_discrete(STRICT_ALL_DEVICES);
    begin("0,0", "400K", cases[_i]);
    for (size_t i = 0; i < sizeof kinds / sizeof *kinds; i++) {
        size_t nth = 0;
        do {
            strict_fail_command(kinds[i], nth = 3 * nth + 1);
            run(NULL);
        } while (strict_heal());
        ck_assert_uint_gt(nth, 1);
    }
    end();
}

static clutil_status count_and_solve(const clutil_level3_problem *part, void *parts)
{
    ck_assert(part->routine == data->problem.routine || part->routine == CLUTIL_LEVEL3_GEMM);
    ck_assert(part->layout == CLUTIL_COL_MAJOR && part->m > 0 && part->n > 0 && part->k > 0);
    ++*(size_t *)parts;
    return level3_reference(part, NULL);
}

static void lose_after_tile(size_t done, size_t total, void *tile)
{
    (void)total;
    if (done == *(const size_t *)tile)
        strict_lose_device(clutil_device_count(context) - 1, 0);
}

START_TEST(the_fallback_finishes_what_no_device_can)
{
    begin(_i % 2 ? "0,0" : "0", "200K", cases[_i]);
    loss_spreads = _i % 2;
    size_t shared = 0;
    for (size_t tile = 0, parts = 1; parts > 0; tile = 4 * tile + 1) {
        clutil_gemm_options options = watched;
        options.progress = lose_after_tile;
        options.progress_user = &tile;
        options.level3_fallback = count_and_solve;
        options.fallback_user = &parts;
        parts = 0;
        lose_after_tile(0, 0, &tile);
        run(&options);
        shared += parts > 0 && stats[0].tiles + stats[1].tiles > 0;
        strict_heal();
    }
    ck_assert_uint_gt(shared, 0);
    end();
}

static clutil_status refuse(const clutil_level3_problem *part, void *user)
{
    (void)part, (void)user;
    return clutil_fail(CLUTIL_ERROR_USER, "the fallback is busy");
}

START_TEST(with_nothing_left_to_finish_it_the_cause_is_returned)
{
    begin("0", "400K", cases[0]);
    strict_fail_command(STRICT_KERNEL, 2);
    ck_assert(clutil_level3(context, &data->problem, &watched) != CLUTIL_OK);
    ck_assert_ptr_nonnull(strstr(clutil_last_error(), "CL_OUT_OF_RESOURCES"));
    ck_assert(stats[0].failure == clutil_last_status());

    strict_fail_command(STRICT_KERNEL, 2);
    const clutil_gemm_options options = {sizeof options, .level3_fallback = refuse};
    ASSERT_FAILS(clutil_level3(context, &data->problem, &options), CLUTIL_ERROR_USER, "is busy");

    memcpy(data->array, data->before, data->bytes);
    run(NULL);
    end();
}

START_TEST(a_device_that_runs_out_of_memory_tries_again_with_less)
{
    begin("0", "1M", cases[_i]);
    size_t nth = 0;
    do {
        strict_fail_call("clEnqueueNDRangeKernel", nth = 4 * nth + 1,
                         CL_MEM_OBJECT_ALLOCATION_FAILURE);
        run(&watched);
        ck_assert(stats[0].failure == CLUTIL_OK);
    } while (strict_heal());
    ck_assert_uint_gt(nth, 1);
    end();
}

Suite *test_suite(void)
{
    Suite *const suite = suite_create("level3-loss");
    TCase *const loss = test_case(suite, "loss");
    tcase_add_test(loss, delays_change_nothing);
    tcase_add_loop_test(loss, the_other_device_finishes_a_lost_ones_share, 0, 2);
    tcase_add_loop_test(loss, the_fallback_finishes_what_no_device_can, 0, 2);
    tcase_add_test(loss, with_nothing_left_to_finish_it_the_cause_is_returned);
    TCase *const sweeps = test_sweep(test_case(suite, "sweeps"));
    tcase_add_loop_test(sweeps, the_other_device_finishes_a_lost_ones_share, 2, CASES);
    tcase_add_loop_test(sweeps, the_fallback_finishes_what_no_device_can, 2, CASES);
    tcase_add_loop_test(sweeps, any_one_command_may_fail, 0, FIRST_FEW);
    tcase_add_loop_test(sweeps, a_device_that_runs_out_of_memory_tries_again_with_less, 0,
                        FIRST_FEW);
    return suite;
}

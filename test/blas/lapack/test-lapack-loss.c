/* Problems of many blocks under the strict driver, with delays, failures and lost devices. The
 * routines work in place, so a step that is lost or taken twice shows in the residual. */
#include "cases.h"
#include "driver/strict.h"

enum { ORDER = 61, NARROW = 13, NARROWEST = 5 };

/* One for each kind of sweep. */
static const struct lapack_case cases[] = {
    {ROUTINE(GESV), CLUTIL_FLOAT, 0, ORDER, .other = 14},
    {ROUTINE(GETRI), CLUTIL_COMPLEX_FLOAT, .form = 0, .order = ORDER},
    {ROUTINE(POSV), CLUTIL_COMPLEX_FLOAT, 2, ORDER, .other = 14},
    {ROUTINE(POTRI), CLUTIL_FLOAT, .form = 0, .order = ORDER},
    {ROUTINE(GELS), CLUTIL_COMPLEX_FLOAT, 2, ORDER, .other = 14},
    {ROUTINE(ORGQR), CLUTIL_FLOAT, .form = 1, .order = ORDER},
    {ROUTINE(GESV), CLUTIL_FLOAT, 1, ORDER, .other = 40, .preserves_a = true},
};
/* A test takes each with room for its factors, and then each without. */
enum { KINDS = sizeof cases / sizeof *cases, CASES = 2 * KINDS };

static clutil_gemm_stats stats[2];
static size_t host_parts;

static clutil_status on_the_host(const clutil_level3_problem *part, void *user)
{
    ck_assert(part->routine == CLUTIL_LEVEL3_GEMM || part->routine == CLUTIL_LEVEL3_TRSM);
    ck_assert(part->layout == CLUTIL_COL_MAJOR && part->m > 0 && part->n > 0 && part->k > 0);
    host_parts++;
    return level3_reference(part, user);
}

static const clutil_gemm_options watched = {sizeof watched, .stats = stats, .stats_count = 2};
static const clutil_gemm_options with_host = {sizeof with_host, .stats = stats, .stats_count = 2,
                                              .level3_fallback = on_the_host};

static clutil_context *context;
static struct lapack_data *data;
static size_t commands; /* that the problem takes */

/* Runs the problem once, so that its kernels are ready. */
static void begin(const char *devices, int index)
{
    const struct lapack_case wanted = cases[index % KINDS];
    strict_look_discrete(STRICT_ALL_DEVICES);
    context = lapack_context(devices, wanted.type, ORDER, index < KINDS ? NARROW : NARROWEST);
    data = lapack_create(context, wanted);
    const size_t earlier = strict_commands(STRICT_ANY_COMMAND);
    lapack_check(context, data, NULL);
    commands = strict_commands(STRICT_ANY_COMMAND) - earlier;
}

/* The call has dealt with its failures, so none is left to report. */
static void end(void)
{
    lapack_free(data);
    ASSERT_OK(clutil_finish(context));
    strict_heal();
    ASSERT_OK(clutil_close(context));
    ck_assert_str_eq(strict_leaks(), "");
}

/* A sweep strikes at about this many points of a run, or at all of them if it is large. */
static size_t stride(size_t count)
{
    return count / test_setting("LAPACK_POINTS", 6) + 1;
}

START_TEST(delays_change_nothing)
{
    strict_delay((uint64_t)_i, 200);
    begin("0,0", _i);
    end();
}

START_TEST(the_other_device_finishes_a_lost_ones_share)
{
    begin("0,0", _i);
    size_t losses = 0;
    for (size_t after = 0; after < commands / 2; after += stride(commands / 2)) {
        const size_t lost = losses % 2;
        strict_lose_device(lost, after);
        lapack_check(context, data, &watched);
        strict_heal();
        losses += stats[lost].failure != CLUTIL_OK;
        ck_assert(stats[!lost].failure == CLUTIL_OK);
    }
    ck_assert_uint_gt(losses, 1);
    end();
}

static void lose_the_device(size_t done, size_t total, void *user)
{
    (void)done, (void)total, (void)user;
    strict_lose_device(0, 0);
}

START_TEST(the_host_finishes_what_no_device_can)
{
    begin("0", _i);
    for (size_t after = 0; after < commands; after += stride(commands)) {
        strict_lose_device(0, after);
        lapack_check(context, data, &with_host);
        strict_heal();
    }
    /* Those points may all have come before the first block was stored. */
    clutil_gemm_options options = with_host;
    options.progress = lose_the_device;
    host_parts = 0;
    lapack_check(context, data, &options);
    ck_assert(stats[0].tiles > 0 && host_parts > 0);
    end();
}

/* Unlike a lost device's, the commands around the failed one go on. */
START_TEST(any_one_command_may_fail)
{
    begin("0,0", _i);
    size_t struck = 0;
    for (size_t nth = 1; nth <= commands; nth += stride(commands)) {
        strict_fail_command(STRICT_ANY_COMMAND, nth);
        lapack_check(context, data, &watched);
        struck += strict_heal();
    }
    ck_assert_uint_gt(struck, 1);
    end();
}

/* For want of memory, a device tries again with less before it drops out. */
START_TEST(any_one_call_may_fail)
{
    begin("0,0", _i);
    const size_t earlier = strict_calls(NULL);
    lapack_check(context, data, NULL);
    const size_t calls = strict_calls(NULL) - earlier;
    size_t struck = 0;
    for (size_t nth = 1; nth <= calls; nth += stride(calls)) {
        strict_fail_call(NULL, nth,
                         struck % 2 ? CL_MEM_OBJECT_ALLOCATION_FAILURE : CL_OUT_OF_RESOURCES);
        lapack_check(context, data, &watched);
        struck += strict_heal();
    }
    ck_assert_uint_gt(struck, 1);
    end();
}

START_TEST(the_host_alone_is_right_in_every_form)
{
    begin("0", 0);
    lapack_free(data);
    for (EACH_LAPACK(routine))
        for (size_t form = 0; form < lapack_forms(routine); form++) {
            data = lapack_create(context,
                                 (struct lapack_case){routine, lapack_types[_i], form, .order = 9});
            strict_lose_device(0, 0);
            lapack_check(context, data, &with_host);
            ck_assert(strict_heal() && stats[0].tiles == 0);
            lapack_free(data);
        }
    data = lapack_create(context, cases[0]);
    end();
}

static clutil_status refuse(const clutil_level3_problem *part, void *user)
{
    (void)part, (void)user;
    return clutil_fail(CLUTIL_ERROR_USER, "the fallback is busy");
}

START_TEST(with_nothing_left_to_finish_it_the_cause_is_returned)
{
    begin("0", 0);
    strict_lose_device(0, 2);
    ck_assert(clutil_lapack(context, &data->problem, &watched) != CLUTIL_OK);
    ck_assert_ptr_nonnull(strstr(clutil_last_error(), "CL_OUT_OF_RESOURCES"));
    ck_assert(stats[0].failure == clutil_last_status());

    const clutil_gemm_options options = {sizeof options, .level3_fallback = refuse};
    ASSERT_FAILS(clutil_lapack(context, &data->problem, &options), CLUTIL_ERROR_USER, "is busy");

    strict_heal();
    lapack_restore(data);
    lapack_check(context, data, NULL);
    end();
}

Suite *test_suite(void)
{
    Suite *const suite = suite_create("lapack-loss");
    tcase_add_test(test_case(suite, "loss"), the_other_device_finishes_a_lost_ones_share);
    TCase *const sweeps = test_sweep(test_case(suite, "sweeps"));
    tcase_add_loop_test(sweeps, delays_change_nothing, 0, CASES);
    tcase_add_loop_test(sweeps, the_other_device_finishes_a_lost_ones_share, 1, CASES);
    tcase_add_loop_test(sweeps, the_host_finishes_what_no_device_can, 0, CASES);
    tcase_add_loop_test(sweeps, any_one_command_may_fail, 0, CASES);
    tcase_add_loop_test(sweeps, any_one_call_may_fail, 0, CASES);
    tcase_add_loop_test(sweeps, the_host_alone_is_right_in_every_form, 0, 2);
    tcase_add_test(sweeps, with_nothing_left_to_finish_it_the_cause_is_returned);
    return suite;
}

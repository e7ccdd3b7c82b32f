/* Random programs on the strict driver, whose delays make a missing wait show. */
#include "driver/strict.h"
#include "random/random.h"
#include "support/support.h"

#include <stdlib.h>

enum { SMALL = 6000, LARGE = 12 << 20, DELAY_MICROSECONDS = 400, SECOND_DEVICE = 1 << 1 };

static void delay(uint64_t seed)
{
    strict_delay(seed, (unsigned)test_setting("STRICT_DELAY_US", DELAY_MICROSECONDS));
}

static void fail_command(size_t nth)
{
    strict_fail_command(STRICT_ANY_COMMAND, nth);
}

#define USUAL .steps = 60, .largest = SMALL

static const struct {
    struct scenario scenario;
    uint32_t discrete;
    bool nvidia;
} trials[] = {
    {{"small", .programs = 20, USUAL}, .discrete = 0},
    {{"discrete", .programs = 20, USUAL}, .discrete = STRICT_ALL_DEVICES},
    {{"tight", .programs = 15, USUAL, .tight = true}, .discrete = SECOND_DEVICE},
    {{"threads", .programs = 6, USUAL, .threads = 4}, .discrete = SECOND_DEVICE},
    {{"tight-threads", .programs = 5, USUAL, .threads = 3, .tight = true},
     .discrete = STRICT_ALL_DEVICES},
    {{"large", .programs = 2, .steps = 30, .largest = LARGE, .tight = true},
     .discrete = STRICT_ALL_DEVICES},
    {{"gemms", .programs = 6, .steps = 40, .largest = SMALL, .gemms = gemm_operations},
     .discrete = SECOND_DEVICE},
    {{"failures", .programs = 15, USUAL, .failures = true}, .discrete = SECOND_DEVICE},
    {{"tight-failures", .programs = 8, USUAL, .tight = true, .failures = true},
     .discrete = STRICT_ALL_DEVICES},
    {{"gemm-failures", .programs = 6, USUAL, .failures = true, .gemms = gemm_operations},
     .discrete = SECOND_DEVICE},
    {{"nvidia", .programs = 20, USUAL}, STRICT_ALL_DEVICES, .nvidia = true},
    {{"nvidia-threads", .programs = 5, USUAL, .threads = 3, .tight = true},
     STRICT_ALL_DEVICES,
     .nvidia = true},
    {{"nvidia-failures", .programs = 10, USUAL, .failures = true},
     STRICT_ALL_DEVICES,
     .nvidia = true},
};

START_TEST(programs_equal_their_serial_model)
{
    struct scenario scenario = trials[_i].scenario;
    scenario.before_program = delay;
    scenario.fail_command = fail_command;
    strict_look_discrete(trials[_i].discrete);
    strict_look_like_nvidia(trials[_i].nvidia);
    random_expect(&scenario);
    ck_assert_int_eq(strict_heal(), scenario.failures);
    if (trials[_i].nvidia)
        ck_assert_uint_gt(strict_eventless_launches(), strict_commands(STRICT_KERNEL) / 20);

    /* CLBlast keeps its programs, and through them their contexts. */
    if (!scenario.gemms)
        ck_assert_str_eq(strict_leaks(), "");
}
END_TEST

START_TEST(programs_go_wrong_without_wait_lists)
{
    const struct scenario scenario = {"no-waits", .programs = 200, .steps = 60, .largest = SMALL,
                                      .before_program = delay};
    char *report = NULL;
    unsetenv("RANDOM_PROGRAMS");
    strict_drop_waits(true);
    ck_assert(!random_run(&scenario, &report));
    ck_assert_ptr_nonnull(strstr(report, "RANDOM_SEED="));
    ck_assert_ptr_nonnull(strstr(report, "WRONG BYTES"));
    free(report);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("random-strict");
    for (int i = 0; i < (int)(sizeof trials / sizeof *trials); i++) {
        TCase *tests = test_case(suite, trials[i].scenario.name);
        tcase_set_timeout(tests, 0); /* each program has its own */
        tcase_add_loop_test(tests, programs_equal_their_serial_model, i, i + 1);
    }
    tcase_add_test(test_case(suite, "no-waits"), programs_go_wrong_without_wait_lists);
    return suite;
}

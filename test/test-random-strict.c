/* Random programs on the strict driver, whose delays make a missing wait show. */
#include "driver/strict.h"
#include "random/random.h"
#include "support/support.h"

#include <stdlib.h>

enum { SMALL = 6000, LARGE = 12 << 20, DELAY_MICROSECONDS = 400, SECOND_DEVICE = 1 << 1 };

static void delay(uint64_t seed)
{
    strict_delay(seed, DELAY_MICROSECONDS);
}

static const struct {
    uint32_t discrete;
    struct scenario scenario;
    bool nvidia;
} trials[] = {
    {0, {"small", .programs = 25, .steps = 60, .largest = SMALL}, false},
    {STRICT_ALL_DEVICES, {"discrete", .programs = 25, .steps = 60, .largest = SMALL}, false},
    {SECOND_DEVICE, {"tight", .programs = 20, .steps = 60, .largest = SMALL, .tight = true}, false},
    {SECOND_DEVICE, {"threads", .programs = 8, .steps = 60, .largest = SMALL, .threads = 4}, false},
    {STRICT_ALL_DEVICES,
     {"tight-threads", .programs = 6, .steps = 60, .largest = SMALL, .threads = 3, .tight = true},
     false},
    {STRICT_ALL_DEVICES,
     {"large", .programs = 2, .steps = 30, .largest = LARGE, .tight = true},
     false},
    {SECOND_DEVICE, {"gemms", .programs = 6, .steps = 40, .largest = SMALL, .gemms = true}, false},
    {STRICT_ALL_DEVICES, {"nvidia", .programs = 25, .steps = 60, .largest = SMALL}, true},
    {STRICT_ALL_DEVICES,
     {"nvidia-threads", .programs = 6, .steps = 60, .largest = SMALL, .threads = 3, .tight = true},
     true},
};

START_TEST(programs_equal_their_serial_model)
{
    struct scenario scenario = trials[_i].scenario;
    scenario.before_program = delay;
    strict_look_discrete(trials[_i].discrete);
    strict_look_like_nvidia(trials[_i].nvidia);
    random_expect(&scenario);
    if (trials[_i].nvidia)
        ck_assert_uint_gt(strict_bare_launches(), strict_commands(STRICT_KERNEL) / 20);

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

/* Random programs, straight on the machine's drivers. */
#include "random/random.h"
#include "support/support.h"

enum { SMALL = 6000, LARGE = 12 << 20 };

static const struct scenario scenarios[] = {
    {"small", .programs = 60, .steps = 60, .largest = SMALL},
    {"tight", .programs = 40, .steps = 60, .largest = SMALL, .tight = true},
    {"threads", .programs = 15, .steps = 60, .largest = SMALL, .threads = 4},
    {"tight-threads", .programs = 10, .steps = 60, .largest = SMALL, .threads = 3, .tight = true},
    {"large", .programs = 1, .steps = 30, .largest = LARGE},
    {"failures", .programs = 20, .steps = 60, .largest = SMALL, .failures = true},
    {"gemms", .programs = 8, .steps = 40, .largest = SMALL, .gemms = gemm_operations},
};

START_TEST(programs_equal_their_serial_model)
{
    random_expect(&scenarios[_i]);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("random");
    for (int i = 0; i < (int)(sizeof scenarios / sizeof *scenarios); i++) {
        TCase *tests = test_case(suite, scenarios[i].name);
        tcase_set_timeout(tests, 0); /* each program has its own */
        tcase_add_loop_test(tests, programs_equal_their_serial_model, i, i + 1);
    }
    return suite;
}

/* Other vendors' drivers, as the strict driver imitates them. */
#include "driver/strict.h"
#include "support/runtime.h"

static const clutil_device *open_first(void)
{
    test_context = clutil_open("0");
    ASSERT_HANDLE(test_context);
    return clutil_device_at(test_context, 0);
}

static void close_context(void)
{
    ASSERT_OK(clutil_close(test_context));
    ck_assert_str_eq(strict_leaks(), "");
}

START_TEST(nvidia_has_a_compute_capability)
{
    strict_look_like_nvidia(true);
    strict_nvidia_capability(103);
    const clutil_device *const device = open_first();
    ck_assert_uint_eq(clutil_device_describe(device)->nvidia_capability, 103);
    ck_assert(!clutil_device_aborts_on_overlapping_grids(device));
}
END_TEST

START_TEST(pocl_aborts_on_overlapping_grids_before_version_6)
{
    strict_driver_version(_i == 0 ? "5.0+debian" : "6.0");
    const clutil_device *const device = open_first();
    if (!test_is_pocl(clutil_device_describe(device)))
        SKIP("it needs PoCL");
    ck_assert(clutil_device_aborts_on_overlapping_grids(device) == (_i == 0));
    ck_assert_uint_eq(clutil_device_describe(device)->nvidia_capability, 0);
}
END_TEST

Suite *test_suite(void)
{
    Suite *const suite = suite_create("quirks");
    TCase *const tests = test_case(suite, "disguises");
    tcase_add_checked_fixture(tests, NULL, close_context);
    tcase_add_test(tests, nvidia_has_a_compute_capability);
    tcase_add_loop_test(tests, pocl_aborts_on_overlapping_grids_before_version_6, 0, 2);
    return suite;
}

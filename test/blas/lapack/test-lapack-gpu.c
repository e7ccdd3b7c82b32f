/* The GPU's forms of the panel kernels, on a CPU that the strict driver disguises. */
#include "cases.h"
#include "driver/strict.h"

#include <stdlib.h>

/* Above 2048 rows, several work-groups share a panel, and each column is a launch. */
enum { SHORT = 70, TALL = 2100, FEW = 5 };

static size_t retries;

static void count_retries(clutil_log_level level, const char *message, void *user)
{
    (void)level, (void)user;
    retries += strstr(message, "trying again with the portable panel") != NULL;
}

static clutil_context *open_disguised(void)
{
    setenv("CLUTIL_GEMM", "strict", 1);
    strict_look_like_gpu(STRICT_ALL_DEVICES);
    clutil_context *const context = clutil_open_with(&(clutil_open_options){
        sizeof(clutil_open_options), .devices = "0", .logger = count_retries});
    ASSERT_HANDLE(context);
    return context;
}

/* Returns the number of launches. */
static size_t run(clutil_context *context, clutil_lapack_routine routine, size_t order,
                  size_t shorter)
{
    const size_t earlier = strict_commands(STRICT_KERNEL);
    lapack_run(context, (struct lapack_case){routine, CLUTIL_FLOAT, 0, order, .shorter = shorter},
               NULL);
    return strict_commands(STRICT_KERNEL) - earlier;
}

START_TEST(work_groups_share_a_panel)
{
    if (!test_use_two_pocl_devices())
        SKIP("device 0 is not PoCL's");
    clutil_context *const context = open_disguised();
    run(context, ROUTINE(GESV), SHORT, 0);
    run(context, ROUTINE(POSV), SHORT, 0);
    run(context, ROUTINE(GELS), SHORT, 0);
    ck_assert_uint_gt(run(context, ROUTINE(GETRF), TALL, FEW), FEW);
    ck_assert_uint_gt(run(context, ROUTINE(GEQRF), TALL, FEW), FEW);
    ck_assert_uint_eq(retries, 0);
    ASSERT_OK(clutil_close(context));
}

START_TEST(the_portable_panel_replaces_one_that_does_not_compile)
{
    if (!test_use_two_pocl_devices())
        SKIP("device 0 is not PoCL's");
    strict_look_like_nvidia(true);
    clutil_context *const context = open_disguised();
    run(context, ROUTINE(GETRF), TALL, FEW);
    ck_assert_uint_eq(retries, 1);
    ASSERT_OK(clutil_close(context));
}

Suite *test_suite(void)
{
    Suite *const suite = suite_create("lapack-gpu");
    TCase *const disguised = test_case(suite, "disguised");
    tcase_add_test(disguised, work_groups_share_a_panel);
    tcase_add_test(disguised, the_portable_panel_replaces_one_that_does_not_compile);
    return suite;
}

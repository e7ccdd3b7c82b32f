/* The guards against PoCL before 6, which aborts if a kernel's launches on different grids overlap.
 */
#include "backends/clblast/clblast-kernel.h"
#include "driver/strict.h"
#include "support/runtime.h"

#include <stdlib.h>

enum { SLOW_TURNS = 100000000, SLOW_DEPTH = 1 << 20, RUNNERS = 3 };

static const char *const faulty_versions[] = {"1.8", "3.1+debian", "5.0"};

/* NULL leaves the driver as it is. Returns whether it is PoCL. */
static bool open_twice(const char *version)
{
    /* PoCL 3 aborts only when three launches run at once, however few the cores are. */
    setenv("POCL_MAX_PTHREAD_COUNT", "4", 1);
    strict_driver_version(version);
    test_context = clutil_open("0,0");
    ASSERT_HANDLE(test_context);
    return test_is_pocl(clutil_device_describe(clutil_device_at(test_context, 0)));
}

static clutil_kernel *build_spinner(void)
{
    static const char source[] = "kernel void k(global int *x, int n)"
                                 "{ int v = *x; while (n--) v = v * v + n; *x = v; }";
    return clutil_program_kernel(clutil_program_from_source(test_context, source, NULL), "k");
}

static clutil_future *spin(clutil_queue *queue, clutil_kernel *spinner, size_t width, int turns)
{
    ASSERT_OK(clutil_launch(queue, spinner, clutil_grid_1d(width, 1),
                            clutil_buffer_create(test_context, sizeof(int)), turns));
    return clutil_last_future(test_context);
}

/* A row of ones times a matrix of ones, as 1 x depth by depth x width. */
static clutil_future *multiply(const struct clb_tile_kernel *kernel, size_t width, size_t depth)
{
    clutil_queue *const queue = clutil_device_queue(kernel->device, 0);
    const float one = 1;
    const size_t bytes = width * depth * sizeof one;
    clutil_buffer *const ones = clutil_buffer_create(test_context, bytes);
    const struct clb_product product = {
        .a = {CLB_SIDE_A, 1, depth, .stored = {ones, 0, 1}},
        .b = {CLB_SIDE_B, width, depth, .stored = {ones, 0, depth}},
        .alpha.real = 1,
        .c = {clutil_buffer_create(test_context, width * sizeof one), 0, 1},
    };
    ASSERT_OK(clutil_fill(queue, ones, 0, bytes, &one, sizeof one));
    ASSERT_OK(kernel->functions->multiply(kernel, queue, &product));
    return clutil_last_future(test_context);
}

static void open_clblast(struct clb_tile_kernel *kernels[2])
{
    for (size_t i = 0; i < 2; i++) {
        kernels[i] = clb_clblast_open(clutil_device_at(test_context, i), CLB_SINGLE);
        ASSERT_HANDLE(kernels[i]);
    }
}

static void close_clblast(struct clb_tile_kernel *kernels[2])
{
    ASSERT_OK(clutil_finish(test_context));
    for (size_t i = 0; i < 2; i++)
        kernels[i]->functions->close(kernels[i]);
    ASSERT_OK(clutil_close(test_context));
    ck_assert_str_eq(strict_leaks(), "");
}

START_TEST(a_launch_follows_its_kernels_other_grids)
{
    if (!open_twice(faulty_versions[_i]))
        SKIP("it needs PoCL");
    clutil_kernel *const spinner = build_spinner();
    clutil_future *const narrow = spin(queue_of(0, 0), spinner, 1, SLOW_TURNS);
    clutil_future *const wide[] = {spin(queue_of(0, 1), spinner, 2, 0),
                                   spin(queue_of(0, 2), spinner, 2, 0)};
    size_t first = 0;
    ASSERT_OK(clutil_future_wait_any(wide, 2, 0, &first));
    ASSERT_OK(clutil_future_wait(wide[first]));
    ck_assert(clutil_future_done(narrow));
    ASSERT_OK(clutil_close(test_context));
}
END_TEST

/* Unguarded, this aborts. The wider grid comes from the same device, or from the other. Last, the
 * guard falls to the strict driver, whose disguise hides PoCL from the runtime. */
START_TEST(the_driver_survives_a_wider_grid_beside_running_launches)
{
    strict_look_like_nvidia(_i == 2);
    open_twice(NULL);
    clutil_kernel *const spinner = build_spinner();
    for (size_t width = 2; width < 6; width++) {
        for (int queue = 0; queue < RUNNERS; queue++)
            spin(queue_of(0, queue), spinner, 1, SLOW_TURNS / 2);
        ASSERT_OK(clutil_future_wait(spin(queue_of(0, RUNNERS), spinner, 1, 0)));
        spin(queue_of((size_t)_i, RUNNERS), spinner, width, 0);
        ASSERT_OK(clutil_finish(test_context));
    }
    ASSERT_OK(clutil_close(test_context));
}
END_TEST

START_TEST(a_product_of_a_new_shape_runs_alone)
{
    if (!open_twice(faulty_versions[2]))
        SKIP("it needs PoCL");
    struct clb_tile_kernel *kernels[2];
    open_clblast(kernels);
    ASSERT_OK(clutil_future_wait(multiply(kernels[1], 1, 1)));

    clutil_future *const new_and_slow = multiply(kernels[0], 1, SLOW_DEPTH);
    ASSERT_OK(clutil_future_wait(multiply(kernels[1], 1, 1)));
    ck_assert(clutil_future_done(new_and_slow));

    clutil_future *const known_and_slow = multiply(kernels[0], 1, SLOW_DEPTH);
    ASSERT_OK(clutil_future_wait(multiply(kernels[1], 100, 1)));
    ck_assert(clutil_future_done(known_and_slow));
    close_clblast(kernels);
}
END_TEST

/* A needless wait would hang, as the driver is paused. */
START_TEST(known_shapes_and_calls_on_one_queue_do_not_wait)
{
    open_twice(faulty_versions[2]);
    struct clb_tile_kernel *kernels[2];
    open_clblast(kernels);
    strict_pause(true);
    multiply(kernels[0], 1, 1);
    ck_assert(!clutil_future_done(multiply(kernels[0], 2, 1)));
    strict_pause(false);
    ASSERT_OK(clutil_finish(test_context));

    strict_pause(true);
    multiply(kernels[0], 1, 1);
    ck_assert(!clutil_future_done(multiply(kernels[1], 2, 1)));
    strict_pause(false);
    close_clblast(kernels);
}
END_TEST

Suite *test_suite(void)
{
    Suite *const suite = suite_create("old-pocl");
    TCase *const launches = test_case(suite, "launches");
    tcase_add_loop_test(launches, a_launch_follows_its_kernels_other_grids, 0,
                        sizeof faulty_versions / sizeof *faulty_versions);
    tcase_add_loop_test(launches, the_driver_survives_a_wider_grid_beside_running_launches, 0, 3);
    TCase *const products = test_case(suite, "products");
    tcase_add_test(products, a_product_of_a_new_shape_runs_alone);
    tcase_add_test(products, known_shapes_and_calls_on_one_queue_do_not_wait);
    return suite;
}

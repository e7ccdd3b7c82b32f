/* A kernel may run on what a failed command left. Its result is then tainted, but it must keep to
 * its buffers. */
#include "backends/helpers.h"
#include "driver/strict.h"
#include "support/support.h"

enum { MARGIN = 64, ROWS = 8, LENGTH = MARGIN + ROWS + MARGIN };

START_TEST(pivots_out_of_range_touch_nothing_outside)
{
    if (!test_use_two_pocl_devices())
        SKIP("device 0 is not PoCL's");
    strict_look_like_gpu(_i ? STRICT_ALL_DEVICES : 0);
    clutil_context *const context = clutil_open("0");
    ASSERT_HANDLE(context);
    const clutil_device *const device = clutil_device_at(context, 0);
    clutil_queue *const queue = clutil_context_queue(context);

    const int pivots[] = {0, -MARGIN / 2, ROWS + 1, ROWS + MARGIN};
    float column[LENGTH];
    for (size_t i = 0; i < LENGTH; i++)
        column[i] = (float)i;
    clutil_buffer *const a = clutil_buffer_create(context, sizeof column);
    clutil_buffer *const p = clutil_buffer_create(context, sizeof pivots);
    ASSERT_OK(clutil_put(queue, a, 0, sizeof column, column));
    ASSERT_OK(clutil_put(queue, p, 0, sizeof pivots, pivots));
    const size_t threads = clb_panel_shape(device, CLB_SINGLE).threads;
    ASSERT_OK(clutil_launch(queue, clb_helper_kernel(device, CLB_MOVES, CLB_SINGLE, "swap_rows"),
                            clutil_grid_1d(threads, threads), a, MARGIN, ROWS, ROWS, 1, p, 0, 0,
                            sizeof pivots / sizeof *pivots, 0));
    ASSERT_OK(clutil_get(queue, a, 0, sizeof column, column));
    ASSERT_OK(clutil_close(context));

    for (size_t i = 0; i < LENGTH; i++)
        if (i < MARGIN || i >= MARGIN + ROWS)
            ck_assert_float_eq(column[i], (float)i);
}
END_TEST

Suite *test_suite(void)
{
    Suite *const suite = suite_create("lapack-garbage");
    tcase_add_loop_test(test_case(suite, "pivots"), pivots_out_of_range_touch_nothing_outside, 0,
                        2);
    return suite;
}

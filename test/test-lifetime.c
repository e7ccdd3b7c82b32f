/* What is left behind: OpenCL objects while a context works, after it closes, and after any one
 * call or command of the driver has failed. */
#include "driver/strict.h"
#include "support/runtime.h"

#include <stdio.h>

enum { READS = 100000, MOST_EVENTS = 10000 };

START_TEST(live_events_stay_bounded_under_endless_reads)
{
    clutil_buffer *buffer = buffer_of(1);
    clutil_kernel *look = kernel_named("look");
    size_t most = 0, failures = 0;
    for (size_t i = 0; i < READS; i++) {
        failures += clutil_launch(test_queue, look, clutil_grid_1d(GROUP, GROUP), buffer) != 0;
        const size_t live = strict_live(STRICT_EVENT);
        most = live > most ? live : most;
    }
    ck_assert_uint_eq(failures, 0);
    ck_assert_uint_le(most, MOST_EVENTS);
}
END_TEST

START_TEST(released_memory_is_reused)
{
    const size_t before = strict_calls("clCreateBuffer");
    for (int i = 0; i < 50; i++) {
        clutil_buffer *buffer = buffer_of(i);
        ASSERT_OK(clutil_buffer_wait(buffer));
        clutil_buffer_release(buffer);
    }
    ck_assert_uint_le(strict_calls("clCreateBuffer") - before, 5);
}
END_TEST

/* A little of everything, which releases nothing. Leaves 13 in each of `result`. */
static clutil_status work(int result[INTS])
{
    static const int zeros[INTS];
    const int one = 1;
    clutil_buffer *x = clutil_buffer_create(test_context, BYTES);
    clutil_buffer *y = clutil_buffer_create(test_context, BYTES);
    clutil_buffer *head = clutil_buffer_view(x, 0, sizeof(int));
    clutil_buffer *tail = clutil_buffer_view(x, sizeof(int), BYTES - sizeof(int));
    int *pinned = clutil_host_alloc(test_context, BYTES);

    const bool failed =
        !pinned || clutil_put(queue_of(0, 0), x, 0, BYTES, zeros) ||
        add_to(queue_of(0, 1), head, 3) || add_to(queue_of(1, 0), tail, 3) ||
        clutil_fill(queue_of(1, 1), y, 0, BYTES, &one, sizeof one) ||
        clutil_copy(queue_of(0, CLUTIL_AUTO), y, 0, x, 0, BYTES) ||
        clutil_get(queue_of(0, 0), y, 0, BYTES, pinned) ||
        clutil_put(queue_of(1, 0), x, 0, BYTES, pinned) || add_to(queue_of(1, 1), x, 10) ||
        clutil_get(queue_of(1, 0), x, 0, BYTES, result) || !clutil_last_future(test_context);
    return failed ? clutil_last_status() : clutil_finish(test_context);
}

/* Returns whether the work succeeded. */
static bool open_work_and_close(void)
{
    static int result[INTS];
    memset(result, 0, sizeof result);
    test_context = clutil_open(NULL);
    const clutil_status status = test_context ? work(result) : clutil_last_status();
    if (status == CLUTIL_OK)
        ck_assert_uint_eq(leading(result, INTS, 13), INTS);
    else
        ck_assert_str_ne(clutil_last_error(), "");
    clutil_close(test_context);
    ck_assert_str_eq(strict_leaks(), "");
    return status == CLUTIL_OK;
}

START_TEST(close_releases_every_object)
{
    ck_assert(open_work_and_close());
    strict_look_discrete(STRICT_ALL_DEVICES);
    ck_assert(open_work_and_close());
}
END_TEST

static void fail_call(size_t nth)
{
    strict_fail_call(NULL, nth, CL_OUT_OF_RESOURCES);
}

static void fail_command(size_t nth)
{
    strict_fail_command(STRICT_ANY_COMMAND, nth);
}

static void lose_device(size_t nth)
{
    strict_lose_device(0, nth - 1);
}

/* Every run ends in the right result or in an error, with nothing leaked. */
static void sweep(void (*arm)(size_t nth), size_t stride)
{
    size_t errors = 0;
    strict_look_discrete(1);
    ck_assert(open_work_and_close());
    for (size_t nth = 1;; nth += stride) {
        printf("fault %zu\n", nth);
        fflush(stdout);
        arm(nth);
        errors += !open_work_and_close();
        if (!strict_heal())
            break;
    }
    ck_assert_uint_gt(errors, 0);
}

START_TEST(any_call_may_fail)
{
    sweep(fail_call, test_setting("SWEEP_STRIDE", 5));
}
END_TEST

START_TEST(any_command_may_fail)
{
    sweep(fail_command, 1);
}
END_TEST

START_TEST(a_device_may_be_lost_at_any_point)
{
    sweep(lose_device, 1);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("lifetime");
    TCase *tests = test_case_with_context(suite, "lifetime");
    tcase_add_test(tests, live_events_stay_bounded_under_endless_reads);
    tcase_add_test(tests, released_memory_is_reused);

    tests = test_case(suite, "own-context");
    tcase_add_test(tests, close_releases_every_object);
    tcase_add_test(tests, any_call_may_fail);
    tcase_add_test(tests, any_command_may_fail);
    tcase_add_test(tests, a_device_may_be_lost_at_any_point);
    return suite;
}

/* What is left behind: OpenCL objects while a context works, and memory after a device is lost. */
#include "driver/strict.h"
#include "support/runtime.h"

enum { READS = 100000, MOST_EVENTS = 10000, VIEWS = 6000, VIEW_PITCH = 1024 };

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

static clutil_buffer *small_view(clutil_buffer *buffer, size_t index)
{
    return clutil_buffer_view(buffer, index * VIEW_PITCH, GROUP * sizeof(int));
}

START_TEST(live_views_keep_their_sub_buffers)
{
    clutil_buffer *buffer = clutil_buffer_create(test_context, (size_t)VIEWS * VIEW_PITCH);
    static clutil_buffer *views[VIEWS];
    for (size_t i = 0; i < VIEWS; i++)
        views[i] = small_view(buffer, i);
    for (size_t i = 0; i < 2 * (size_t)VIEWS; i++)
        ASSERT_OK(fill_with(test_queue, views[i % VIEWS], (int)i));
    ASSERT_HOLDS(views[1], VIEWS + 1);
    ck_assert_uint_le(strict_calls("clCreateSubBuffer"), VIEWS);
}
END_TEST

START_TEST(released_views_give_up_their_sub_buffers)
{
    clutil_buffer *buffer = clutil_buffer_create(test_context, (size_t)VIEWS * VIEW_PITCH);
    size_t most = 0;
    for (size_t i = 0; i < VIEWS; i++) {
        clutil_buffer *view = small_view(buffer, i);
        ASSERT_OK(fill_with(test_queue, view, (int)i));
        clutil_buffer_release(view);
        const size_t live = strict_live(STRICT_MEM);
        most = live > most ? live : most;
    }
    ck_assert_uint_le(most, VIEWS / 3);
    for (size_t i = 0; i < VIEWS; i += VIEWS / 10)
        ASSERT_HOLDS(small_view(buffer, i), (int)i);
}
END_TEST

/* The strict driver aborts on a fill that would hang NVIDIA's. This one starts between two patterns
 * too. */
START_TEST(a_fill_of_over_two_gibibytes_goes_in_pieces)
{
    const size_t gibibyte = (size_t)1 << 30, bytes = 2 * gibibyte + 8;
    strict_look_like_nvidia(true);
    test_context = clutil_open(NULL);
    clutil_buffer *buffer = clutil_buffer_create(test_context, 1 + bytes);
    ASSERT_OK(clutil_fill(queue_of(0, 0), buffer, 1, bytes, "abcd", 4));
    const size_t seams[] = {1, 1 + gibibyte, 1 + 2 * gibibyte};
    char found[3][9] = {""};
    for (size_t i = 0; i < 3; i++)
        ASSERT_OK(clutil_get(queue_of(0, 0), buffer, seams[i], 8, found[i]));
    ASSERT_OK(clutil_close(test_context));
    for (size_t i = 0; i < 3; i++)
        ck_assert_str_eq(found[i], "abcdabcd");
}
END_TEST

/* Device 1 has memory of its own, or shares the host's. */
START_TEST(host_memory_outlives_the_device_that_pins)
{
    strict_look_discrete(_i == 0 ? STRICT_ALL_DEVICES : 1);
    test_context = clutil_open(NULL);
    ASSERT_HANDLE(test_context);
    strict_lose_device(0, 0);
    int *ints = clutil_host_alloc(test_context, BYTES);
    if (clutil_device_count(test_context) == 1) {
        ck_assert(!ints && strstr(clutil_last_error(), "CL_OUT_OF_RESOURCES"));
    } else {
        ASSERT_HANDLE(ints);
        clutil_buffer *buffer = clutil_buffer_create(test_context, BYTES);
        ASSERT_OK(fill_with(queue_of(1, 0), buffer, 7));
        ASSERT_OK(clutil_get(queue_of(1, 0), buffer, 0, BYTES, ints));
        ASSERT_OK(clutil_finish(test_context));
        ck_assert_uint_eq(leading(ints, INTS, 7), INTS);
    }
    ASSERT_OK(clutil_close(test_context));
    ck_assert_str_eq(strict_leaks(), "");
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("lifetime");
    TCase *tests = test_case_with_context(suite, "lifetime");
    tcase_add_test(tests, live_events_stay_bounded_under_endless_reads);
    tcase_add_test(tests, released_memory_is_reused);
    tcase_add_test(tests, live_views_keep_their_sub_buffers);
    tcase_add_test(tests, released_views_give_up_their_sub_buffers);

    tests = test_case(suite, "own-context");
    tcase_add_test(tests, a_fill_of_over_two_gibibytes_goes_in_pieces);
    tcase_add_loop_test(tests, host_memory_outlives_the_device_that_pins, 0, 2);
    return suite;
}

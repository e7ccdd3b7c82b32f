/* What is left behind: OpenCL objects while a context works, and memory after a device is lost. */
#include "driver/strict.h"
#include "support/runtime.h"

#include <unistd.h>

enum { READS = 100000, MOST_EVENTS = 10000, VIEWS = 6000, VIEW_PITCH = 1024, MOST_QUEUES = 32 };
enum { LARGE_GET = 8 << 20 };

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

/* The suite's timeout ends it if no flush comes. */
static clutil_status stay_until_a_flush(const clutil_foreign_call *call, void *flushes)
{
    (void)call;
    while (strict_calls("clFlush") == *(const size_t *)flushes)
        usleep(1000);
    return CLUTIL_OK;
}

START_TEST(a_queue_is_flushed_though_a_thread_stays_in_the_driver)
{
    clutil_buffer *buffer = buffer_of(0);
    clutil_queue *const busy = queue_of(0, 0), *const other = queue_of(0, 1);
    ASSERT_OK(add_to(busy, buffer, 1));
    ASSERT_OK(clutil_finish(test_context));
    ASSERT_OK(add_to(busy, buffer, 1));
    const size_t flushes = strict_calls("clFlush");
    ASSERT_OK(add_to(busy, buffer, 1));
    ASSERT_OK(clutil_foreign(other, "stay", NULL, 0, stay_until_a_flush, &flushes, sizeof flushes));
    ASSERT_HOLDS(buffer, 3);
}
END_TEST

/* Kernels use a queue for each compute unit, and a migration may open one more. */
START_TEST(a_migration_does_not_queue_behind_other_kernels)
{
    test_context = clutil_open("0,0");
    ASSERT_HANDLE(test_context);
    clutil_buffer *moving = buffer_of(0), *others[MOST_QUEUES];
    ASSERT_OK(add_to(queue_of(0, CLUTIL_AUTO), moving, 1));
    for (size_t i = 0; i < MOST_QUEUES; i++)
        others[i] = buffer_of(0);
    clutil_queue *const elsewhere = queue_of(1, 0);
    ASSERT_OK(clutil_finish(test_context));

    strict_pause(true);
    for (size_t i = 0; i < MOST_QUEUES; i++)
        ASSERT_OK(add_to(queue_of(0, CLUTIL_AUTO), others[i], 1));
    const size_t busy = strict_live(STRICT_QUEUE);
    ASSERT_OK(add_to(elsewhere, moving, 1));
    const size_t added = strict_live(STRICT_QUEUE) - busy;
    strict_pause(false);
    const size_t units = clutil_device_describe(clutil_device_at(test_context, 0))->compute_units;
    ck_assert_uint_ge(added, units < MOST_QUEUES);
    ASSERT_HOLDS(moving, 2);
    ASSERT_OK(clutil_close(test_context));
}
END_TEST

START_TEST(on_nvidia_only_a_small_get_waits_in_the_driver_for_a_kernel)
{
    const size_t bytes = _i == 0 ? BYTES : LARGE_GET;
    strict_look_like_nvidia(true);
    strict_look_discrete(STRICT_ALL_DEVICES);
    test_context = clutil_open("0");
    ASSERT_HANDLE(test_context);
    clutil_buffer *buffer = clutil_buffer_create(test_context, bytes);
    int *const ints = clutil_host_alloc(test_context, bytes);
    ASSERT_OK(fill_with(queue_of(0, 0), buffer, 1));

    strict_pause(true);
    ASSERT_OK(add_to(queue_of(0, 0), buffer, 2));
    ASSERT_OK(clutil_get(queue_of(0, 1), buffer, 0, bytes, ints));
    const size_t reads = strict_calls("clEnqueueReadBuffer");
    strict_pause(false);
    ck_assert_uint_eq(reads, bytes == BYTES);
    ASSERT_OK(clutil_finish(test_context));
    ck_assert_uint_eq(leading(ints, bytes / sizeof *ints, 3), bytes / sizeof *ints);
    ASSERT_OK(clutil_close(test_context));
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
    tcase_add_test(tests, a_queue_is_flushed_though_a_thread_stays_in_the_driver);
    tcase_add_test(tests, live_views_keep_their_sub_buffers);
    tcase_add_test(tests, released_views_give_up_their_sub_buffers);

    tests = test_case(suite, "own-context");
    tcase_add_test(tests, a_migration_does_not_queue_behind_other_kernels);
    tcase_add_loop_test(tests, on_nvidia_only_a_small_get_waits_in_the_driver_for_a_kernel, 0, 2);
    tcase_add_test(tests, a_fill_of_over_two_gibibytes_goes_in_pieces);
    tcase_add_loop_test(tests, host_memory_outlives_the_device_that_pins, 0, 2);
    return suite;
}

/* When commands reach the driver, and on which of its queues. */
#include "driver/strict.h"
#include "support/runtime.h"

#include <unistd.h>

enum { MOST_QUEUES = 32, LARGE_GET = 8 << 20 };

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

Suite *test_suite(void)
{
    Suite *suite = suite_create("submission");
    TCase *tests = test_case_with_context(suite, "flushes");
    tcase_add_test(tests, a_queue_is_flushed_though_a_thread_stays_in_the_driver);

    tests = test_case(suite, "own-context");
    tcase_add_test(tests, a_migration_does_not_queue_behind_other_kernels);
    tcase_add_loop_test(tests, on_nvidia_only_a_small_get_waits_in_the_driver_for_a_kernel, 0, 2);
    return suite;
}

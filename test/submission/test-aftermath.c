/* What a failure must leave alone, and corners where an outcome is easy to lose. */
#include "driver/strict.h"
#include "support/runtime.h"

#include <pthread.h>

enum { MANY_VIEWS = 5000 };

static void *finish_elsewhere(void *status)
{
    *(clutil_status *)status = clutil_finish(test_context);
    return NULL;
}

START_TEST(a_failed_get_is_told_to_its_issuer_after_another_threads_finish)
{
    clutil_buffer *buffer = buffer_of(1);
    int ints[INTS];
    ASSERT_OK(clutil_finish(test_context));
    strict_fail_command(STRICT_READ, 1);
    ASSERT_OK(clutil_get(test_queue, buffer, 0, BYTES, ints));

    clutil_status elsewhere = CLUTIL_OK;
    pthread_t thread;
    ck_assert_int_eq(pthread_create(&thread, NULL, finish_elsewhere, &elsewhere), 0);
    ck_assert_int_eq(pthread_join(thread, NULL), 0);
    ck_assert_int_eq(elsewhere, CLUTIL_ERROR_DRIVER);
    ASSERT_FAILS(clutil_buffer_wait(buffer), CLUTIL_ERROR_DRIVER, "get");
    ASSERT_FAILS(clutil_finish(test_context), CLUTIL_ERROR_DRIVER, "get");
}
END_TEST

static clutil_status put_and_wait(const int *ints)
{
    clutil_buffer *target = clutil_buffer_create(test_context, BYTES);
    ASSERT_OK(clutil_put(test_queue, target, 0, BYTES, ints));
    return clutil_buffer_wait(target);
}

static void *finish_and_put(void *ints)
{
    ASSERT_FAILS(clutil_finish(test_context), CLUTIL_ERROR_USER, "spilt");
    ASSERT_OK(put_and_wait(ints));
    return NULL;
}

START_TEST(a_failed_get_taints_its_issuers_commands_until_that_thread_is_told)
{
    static int ints[INTS];
    clutil_buffer *buffer = buffer_of(1);
    spoil(buffer, "spilt");
    ASSERT_OK(clutil_get(test_queue, buffer, 0, BYTES, ints));
    clutil_future *get = clutil_last_future(test_context);
    pthread_t thread;
    ck_assert_int_eq(pthread_create(&thread, NULL, finish_and_put, ints), 0);
    ck_assert_int_eq(pthread_join(thread, NULL), 0);

    ASSERT_FAILS(put_and_wait(ints), CLUTIL_ERROR_USER, "spilt");
    ASSERT_FAILS(_i == 0   ? clutil_future_wait(get)
                 : _i == 1 ? clutil_buffer_wait(buffer)
                           : clutil_finish(test_context),
                 CLUTIL_ERROR_USER, "spilt");
    ASSERT_OK(put_and_wait(ints));
    clutil_finish(test_context);
}
END_TEST

START_TEST(many_failures_reach_a_late_thread_unless_all_are_handled)
{
    enum { FAILURES = 300 };
    clutil_future *futures[FAILURES];
    for (size_t i = 0; i < FAILURES; i++) {
        spoil(buffer_of(1), "handled");
        futures[i] = clutil_last_future(test_context);
        ASSERT_FAILS(clutil_future_wait(futures[i]), CLUTIL_ERROR_USER, "handled");
    }
    for (size_t i = 0; i < FAILURES; i++)
        clutil_future_handle_failure(futures[i]);
    ASSERT_OK(clutil_finish(test_context));

    for (size_t i = 0; i < FAILURES; i++) {
        clutil_buffer *buffer = buffer_of(1);
        spoil(buffer, i == 0 ? "the first" : "a later one");
        ck_assert_int_eq(clutil_buffer_wait(buffer), CLUTIL_ERROR_USER);
    }
    ASSERT_FAILS(clutil_finish(test_context), CLUTIL_ERROR_USER, "the first\nand");
    for (size_t i = 0; i < FAILURES; i++) {
        clutil_future *future = clutil_future_begin(test_context);
        spoil(buffer_of(1), "handled");
        ASSERT_OK(clutil_future_end(future));
        ASSERT_FAILS(clutil_future_wait(future), CLUTIL_ERROR_USER, "handled");
        clutil_future_handle_failure(future);
    }
    ASSERT_OK(clutil_finish(test_context));
    clutil_status elsewhere = CLUTIL_OK;
    pthread_t thread;
    ck_assert_int_eq(pthread_create(&thread, NULL, finish_elsewhere, &elsewhere), 0);
    ck_assert_int_eq(pthread_join(thread, NULL), 0);
    ck_assert_int_eq(elsewhere, CLUTIL_ERROR_USER);
}
END_TEST

START_TEST(a_failed_migration_leaves_the_good_copy_usable)
{
    clutil_context *twice = clutil_open("0,0");
    clutil_queue *home = clutil_device_queue(clutil_device_at(twice, 0), 0);
    clutil_queue *away = clutil_device_queue(clutil_device_at(twice, 1), 0);
    clutil_buffer *data = clutil_buffer_create(twice, sizeof(int));
    clutil_buffer *copy = clutil_buffer_create(twice, sizeof(int));
    const int seven = 7;
    int found = 0;
    ASSERT_OK(clutil_fill(home, data, 0, sizeof seven, &seven, sizeof seven));
    strict_fail_command(STRICT_WRITE, 1);
    ASSERT_OK(clutil_buffer_prefetch(data, clutil_queue_device(away)));
    ASSERT_FAILS(clutil_finish(twice), CLUTIL_ERROR_DRIVER, "migrate");

    ASSERT_OK(clutil_buffer_wait(data));
    ASSERT_OK(clutil_copy(away, copy, 0, data, 0, sizeof seven));
    ASSERT_OK(clutil_get(away, copy, 0, sizeof found, &found));
    ASSERT_OK(clutil_close(twice));
    ck_assert_int_eq(found, 7);
}
END_TEST

START_TEST(evicting_a_tainted_buffer_fails_nothing_else)
{
    const clutil_open_options options = {.size = sizeof options, .memory = "4K"};
    clutil_context *tight = clutil_open_with(&options);
    clutil_queue *queue = clutil_device_queue(clutil_device_at(tight, 0), 0);
    clutil_buffer *bad = clutil_buffer_create(tight, BYTES);
    strict_fail_command(STRICT_FILL, 1);
    ASSERT_OK(fill_with(queue, bad, 1));
    ASSERT_FAILS(clutil_finish(tight), CLUTIL_ERROR_DRIVER, "fill");

    clutil_future *span = clutil_future_begin(tight);
    ASSERT_OK(fill_with(queue, clutil_buffer_create(tight, BYTES), 2));
    ASSERT_OK(clutil_future_end(span));
    ASSERT_OK(clutil_future_wait(span));
    ASSERT_OK(clutil_finish(tight));
    ASSERT_FAILS(clutil_buffer_wait(bad), CLUTIL_ERROR_DRIVER, "fill");
    ASSERT_OK(clutil_close(tight));
}
END_TEST

START_TEST(spans_released_out_of_order_still_end)
{
    clutil_context *context = clutil_open(NULL);
    clutil_future *outer = clutil_future_begin(context), *inner = clutil_future_begin(context);
    clutil_future_release(outer);
    clutil_future_release(inner);
    ASSERT_OK(clutil_close(context));
}
END_TEST

START_TEST(a_buffer_keeps_its_data_through_thousands_of_views)
{
    const size_t step = clutil_device_describe(clutil_device_at(test_context, 0))->alignment;
    clutil_buffer *buffer = clutil_buffer_create(test_context, MANY_VIEWS * step);
    for (int i = 0; i < MANY_VIEWS; i++) {
        clutil_buffer *view = clutil_buffer_view(buffer, (size_t)i * step, sizeof i);
        if (fill_with(queue_of(0, 0), view, i) != CLUTIL_OK)
            ck_abort_msg("%s", clutil_last_error());
        clutil_buffer_release(view);
    }
    static int firsts[MANY_VIEWS];
    const clutil_region column = {.width = sizeof(int), .pitch = step, .rows = MANY_VIEWS};
    ASSERT_OK(clutil_get_rect(queue_of(0, 0), buffer, column, firsts, sizeof(int)));
    ASSERT_OK(clutil_finish(test_context));
    int right = 0;
    while (right < MANY_VIEWS && firsts[right] == right)
        right++;
    ck_assert_int_eq(right, MANY_VIEWS);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("aftermath");
    TCase *tests = test_case_with_context(suite, "aftermath");
    tcase_add_test(tests, a_failed_get_is_told_to_its_issuer_after_another_threads_finish);
    tcase_add_loop_test(tests, a_failed_get_taints_its_issuers_commands_until_that_thread_is_told,
                        0, 3);
    tcase_add_test(tests, many_failures_reach_a_late_thread_unless_all_are_handled);
    tcase_add_test(tests, a_failed_migration_leaves_the_good_copy_usable);
    tcase_add_test(tests, evicting_a_tainted_buffer_fails_nothing_else);
    tcase_add_test(tests, spans_released_out_of_order_still_end);
    tcase_add_test(tests, a_buffer_keeps_its_data_through_thousands_of_views);
    return suite;
}

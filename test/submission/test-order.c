/* What waits for what, and futures. A test that hangs has found a wait that should not be there. */
#include "support/runtime.h"

#include <pthread.h>

enum { SLOW_TURNS = 20000, THREADS = 4, ADDS = 200 };

static clutil_future *last_future(void)
{
    clutil_future *future = clutil_last_future(test_context);
    ASSERT_HANDLE(future);
    return future;
}

static clutil_status wait_for_last(void)
{
    clutil_future *future = last_future();
    const clutil_status status = clutil_future_wait(future);
    clutil_future_release(future);
    return status;
}

START_TEST(an_increment_waits_for_a_slow_write_on_another_queue)
{
    clutil_buffer *buffer = buffer_of(0);
    ASSERT_OK(clutil_launch(queue_of(0, 0), kernel_named("slow_one"), clutil_grid_1d(INTS, GROUP),
                            CLUTIL_OVERWRITE(buffer), SLOW_TURNS));
    ASSERT_OK(add_to(queue_of(0, 1), buffer, 1));
    ASSERT_HOLDS(buffer, 2);
}
END_TEST

START_TEST(a_write_waits_for_readers)
{
    clutil_buffer *source = buffer_of(1), *target = buffer_of(0);
    close_gate(CLUTIL_READ_WRITE(target));
    ASSERT_OK(assign(queue_of(0, 0), target, source));
    ASSERT_OK(fill_with(queue_of(1, 1), source, 2));
    open_gate();
    ASSERT_HOLDS(target, 1);
    ASSERT_HOLDS(source, 2);
}
END_TEST

START_TEST(a_held_command_holds_only_what_depends_on_it)
{
    clutil_buffer *busy = buffer_of(1), *other = buffer_of(1);
    close_gate(CLUTIL_READ_WRITE(busy));
    ASSERT_OK(add_to(queue_of(0, 0), busy, 1));
    ASSERT_OK(add_to(queue_of(0, 0), other, 5));
    ASSERT_HOLDS(other, 6);
    open_gate();
    ASSERT_HOLDS(busy, 2);
}
END_TEST

START_TEST(readers_run_together)
{
    clutil_buffer *source = buffer_of(3), *target = buffer_of(0);
    close_gate(CLUTIL_READ(source));
    ASSERT_OK(assign(queue_of(1, 0), target, source));
    ASSERT_HOLDS(target, 3);
    open_gate();
}
END_TEST

START_TEST(disjoint_parts_run_together)
{
    clutil_buffer *buffer = buffer_of(1);
    clutil_buffer *low = clutil_buffer_view(buffer, 0, HALF);
    close_gate(CLUTIL_READ_WRITE(CLUTIL_PART(buffer, HALF, HALF)));
    ASSERT_OK(clutil_launch(queue_of(1, 0), kernel_named("add"), clutil_grid_1d(INTS, GROUP),
                            CLUTIL_PART(buffer, 0, HALF), 1, INTS / 2));
    ASSERT_OK(add_to(queue_of(0, 1), low, 1));
    ASSERT_HOLDS(low, 3);
    open_gate();
}
END_TEST

START_TEST(interleaved_tiles_run_together)
{
    const clutil_region left = {0, 64, 128, 32}, right = {64, 64, 128, 32};
    static int tile[INTS / 2];
    clutil_buffer *buffer = buffer_of(1);
    close_gate(CLUTIL_READ_WRITE(CLUTIL_REGION(buffer, left)));
    ASSERT_OK(clutil_get_rect(test_queue, buffer, right, tile, right.width));
    ASSERT_OK(wait_for_last());
    ck_assert_uint_eq(leading(tile, INTS / 2, 1), INTS / 2);
    open_gate();
}
END_TEST

static void *add_many_times(void *buffer)
{
    for (size_t i = 0; i < ADDS; i++)
        if (add_to(queue_of(i / 50, (int)(i % 3) - 1), buffer, 1))
            return NULL;
    return buffer;
}

START_TEST(threads_share_a_buffer_and_a_kernel)
{
    clutil_buffer *buffer = buffer_of(0);
    pthread_t threads[THREADS];
    for (size_t i = 0; i < THREADS; i++)
        ck_assert_int_eq(pthread_create(&threads[i], NULL, add_many_times, buffer), 0);
    for (size_t i = 0; i < THREADS; i++) {
        void *result = NULL;
        pthread_join(threads[i], &result);
        ck_assert_ptr_nonnull(result);
    }
    ASSERT_HOLDS(buffer, THREADS * ADDS);
}
END_TEST

START_TEST(a_future_is_done_when_its_command_is)
{
    clutil_buffer *buffer = buffer_of(1);
    int value = 0;
    close_gate(CLUTIL_READ_WRITE(buffer));
    ASSERT_OK(clutil_get(test_queue, buffer, 0, sizeof value, &value));
    clutil_future *future = last_future();
    ck_assert(!clutil_future_done(future));
    open_gate();
    while (!clutil_future_done(future))
        sched_yield();
    ck_assert_int_eq(value, 1);
    ASSERT_OK(clutil_future_wait(future));
    ASSERT_OK(clutil_future_wait(future));
    clutil_future_release(future);
}
END_TEST

static void *issue_a_free_command(void *buffer)
{
    return fill_with(test_queue, buffer, 1) || wait_for_last() ? NULL : buffer;
}

START_TEST(the_last_future_is_the_threads_own)
{
    clutil_buffer *other = buffer_of(0);
    pthread_t thread;
    void *result = NULL;
    close_gate(CLUTIL_READ_WRITE(buffer_of(0)));
    ck_assert_int_eq(pthread_create(&thread, NULL, issue_a_free_command, other), 0);
    pthread_join(thread, &result);
    ck_assert_ptr_nonnull(result);
    ck_assert(!clutil_future_done(last_future()));
    open_gate();
}
END_TEST

START_TEST(futures_cover_spans_that_nest)
{
    clutil_buffer *busy = buffer_of(0), *other = buffer_of(0);
    clutil_future *outer = clutil_future_begin(test_context);
    close_gate(CLUTIL_READ_WRITE(busy));
    clutil_future *inner = clutil_future_begin(test_context);
    ASSERT_OK(add_to(test_queue, other, 1));
    ASSERT_OK(clutil_future_end(inner));
    ASSERT_OK(clutil_future_end(outer));

    size_t index = 0;
    ASSERT_OK(clutil_future_wait_any((clutil_future *[]){outer, NULL, inner}, 3, 1e-3, &index));
    ck_assert_uint_eq(index, 2);
    ck_assert(!clutil_future_done(outer));
    open_gate();
    ASSERT_OK(clutil_future_wait(outer));
    clutil_future_release(inner);
    clutil_future_release(outer);
}
END_TEST

START_TEST(an_empty_span_is_done_at_once)
{
    clutil_future *future = clutil_future_begin(test_context);
    ASSERT_OK(clutil_future_end(future));
    ck_assert(clutil_future_done(future));
    ck_assert_int_eq(clutil_future_end(future), CLUTIL_ERROR_ARGUMENT);
    clutil_future_release(future);
}
END_TEST

START_TEST(data_crosses_to_a_device_once)
{
    clutil_buffer *buffer = buffer_of(1);
    const size_t expected[] = {clutil_device_count(test_context) > 1 ? BYTES : 0, 0};
    for (size_t i = 0; i < 2; i++) {
        clutil_future *future = clutil_future_begin(test_context);
        ASSERT_OK(clutil_launch(queue_of(1, 0), kernel_named("look"), clutil_grid_1d(GROUP, GROUP),
                                buffer));
        ASSERT_OK(clutil_future_end(future));
        ASSERT_OK(clutil_future_wait(future));
        ck_assert_uint_eq(clutil_future_bytes_migrated(future), expected[i]);
        clutil_future_release(future);
    }
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("order");
    TCase *tests = test_case_with_context(suite, "order");
    tcase_add_test(tests, an_increment_waits_for_a_slow_write_on_another_queue);
    tcase_add_test(tests, a_write_waits_for_readers);
    tcase_add_test(tests, a_held_command_holds_only_what_depends_on_it);
    tcase_add_test(tests, readers_run_together);
    tcase_add_test(tests, disjoint_parts_run_together);
    tcase_add_test(tests, interleaved_tiles_run_together);
    tcase_add_test(tests, threads_share_a_buffer_and_a_kernel);
    tcase_add_test(tests, a_future_is_done_when_its_command_is);
    tcase_add_test(tests, the_last_future_is_the_threads_own);
    tcase_add_test(tests, futures_cover_spans_that_nest);
    tcase_add_test(tests, an_empty_span_is_done_at_once);
    tcase_add_test(tests, data_crosses_to_a_device_once);
    return suite;
}

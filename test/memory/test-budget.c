/* The memory budget, and eviction. */
#include "support/runtime.h"

#include <stdio.h>

enum { BUFFERS = 12 };

static clutil_device *open_with_room_for(size_t buffers)
{
    char budget[32];
    snprintf(budget, sizeof budget, "%zu", buffers * clutil_buffer_footprint(BYTES));
    test_context =
        clutil_open_with(&(clutil_open_options){sizeof(clutil_open_options), .memory = budget});
    test_queue = queue_of(0, CLUTIL_AUTO);
    ASSERT_HANDLE(test_queue);
    return clutil_queue_device(test_queue);
}

START_TEST(memory_in_use_follows_the_live_buffers)
{
    clutil_device *device = open_with_room_for(4);
    const size_t footprint = clutil_buffer_footprint(BYTES);
    ck_assert_uint_ge(footprint, BYTES);
    ck_assert_uint_eq(clutil_device_budget(device), 4 * footprint);

    clutil_buffer *first = buffer_of(1), *second = buffer_of(2);
    ASSERT_OK(clutil_finish(test_context));
    ck_assert_uint_eq(clutil_device_memory_in_use(device), 2 * footprint);
    clutil_buffer_release(first);
    clutil_buffer_release(second);
    ASSERT_OK(clutil_finish(test_context));
    ck_assert_uint_eq(clutil_device_memory_in_use(device), 0);
    ASSERT_OK(clutil_close(test_context));
}
END_TEST

START_TEST(evicted_buffers_come_back_whole)
{
    clutil_device *device = open_with_room_for(3);
    clutil_buffer *buffers[BUFFERS];
    for (int i = 0; i < BUFFERS; i++)
        buffers[i] = buffer_of(i);
    for (int round = 0; round < 3; round++)
        for (int i = 0; i < BUFFERS; i++) {
            ASSERT_OK(add_to(queue_of(round == 1, i % 2), buffers[i], 100));
            ck_assert_uint_le(clutil_device_memory_in_use(device), clutil_device_budget(device));
        }
    for (int i = 0; i < BUFFERS; i++)
        ASSERT_HOLDS(buffers[i], 300 + i);
    ASSERT_OK(clutil_close(test_context));
}
END_TEST

static size_t bytes_to_look_at(clutil_buffer *buffer)
{
    clutil_future *future = clutil_future_begin(test_context);
    ASSERT_OK(
        clutil_launch(test_queue, kernel_named("look"), clutil_grid_1d(GROUP, GROUP), buffer));
    ASSERT_OK(clutil_future_end(future));
    ASSERT_OK(clutil_future_wait(future));
    const size_t bytes = clutil_future_bytes_migrated(future);
    clutil_future_release(future);
    return bytes;
}

START_TEST(the_least_recently_used_buffer_goes_first)
{
    open_with_room_for(2);
    clutil_buffer *hot = buffer_of(1), *cold = buffer_of(2);
    ck_assert_uint_eq(bytes_to_look_at(hot), 0);
    ASSERT_OK(clutil_finish(test_context));
    ASSERT_OK(clutil_buffer_wait(buffer_of(3)));
    ck_assert_uint_eq(bytes_to_look_at(hot), 0);
    ck_assert_uint_eq(bytes_to_look_at(cold), BYTES);
    ASSERT_OK(clutil_close(test_context));
}
END_TEST

START_TEST(a_command_that_cannot_fit_is_refused)
{
    open_with_room_for(1);
    clutil_buffer *from = buffer_of(1), *to = buffer_of(2);
    ASSERT_FAILS(assign(test_queue, to, from), CLUTIL_ERROR_DEVICE_MEMORY, "budget");
    clutil_buffer *large = clutil_buffer_create(test_context, 4 * clutil_buffer_footprint(BYTES));
    ASSERT_FAILS(add_to(test_queue, large, 1), CLUTIL_ERROR_DEVICE_MEMORY, "budget");
    ASSERT_HOLDS(from, 1);
    ASSERT_HOLDS(to, 2);
    ASSERT_OK(clutil_close(test_context));
}
END_TEST

START_TEST(a_caller_that_outruns_the_budget_waits)
{
    open_with_room_for(3);
    clutil_buffer *latest = buffer_of(0);
    for (int i = 0; i < 200; i++) {
        clutil_buffer *next = clutil_buffer_create(test_context, BYTES);
        ASSERT_OK(assign(test_queue, next, latest));
        ASSERT_OK(add_to(test_queue, next, 1));
        clutil_buffer_release(latest);
        latest = next;
    }
    ASSERT_HOLDS(latest, 200);
    ASSERT_OK(clutil_close(test_context));
}
END_TEST

START_TEST(taint_survives_eviction)
{
    open_with_room_for(1);
    clutil_buffer *buffer = buffer_of(1);
    spoil(clutil_buffer_view(buffer, HALF, HALF), "spilt");
    /* At another offset, a launch might need room for a copy. */
    clutil_buffer *rest = clutil_buffer_view(buffer, 0, HALF);
    ASSERT_OK(add_to(test_queue, rest, 1));
    ASSERT_HOLDS(buffer_of(5), 5);
    ASSERT_HOLDS(rest, 2);
    ASSERT_FAILS(clutil_buffer_wait(buffer), CLUTIL_ERROR_USER, "spilt");
    ASSERT_FAILS(clutil_close(test_context), CLUTIL_ERROR_USER, "spilt");
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("budget");
    TCase *tests = test_case(suite, "own-context");
    tcase_add_test(tests, memory_in_use_follows_the_live_buffers);
    tcase_add_test(tests, evicted_buffers_come_back_whole);
    tcase_add_test(tests, the_least_recently_used_buffer_goes_first);
    tcase_add_test(tests, a_command_that_cannot_fit_is_refused);
    tcase_add_test(tests, a_caller_that_outruns_the_budget_waits);
    tcase_add_test(tests, taint_survives_eviction);
    return suite;
}

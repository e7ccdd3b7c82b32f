/* Buffers at home in the program's memory, and the hints. */
#include "driver/strict.h"
#include "support/twins.h"

#include <pthread.h>

static int home[INTS];

static clutil_buffer *at_home(int value)
{
    for (size_t i = 0; i < INTS; i++)
        home[i] = value;
    return clutil_buffer_from_host(test_context, home, BYTES);
}

static size_t in_use(size_t device)
{
    return clutil_device_memory_in_use(clutil_device_at(test_context, device));
}

#define ASSERT_MOVED(bytes_up, bytes_down)                                                         \
    do {                                                                                           \
        const struct activity activity = take_activity();                                          \
        ck_assert_uint_eq(activity.up, bytes_up);                                                  \
        ck_assert_uint_eq(activity.down, bytes_down);                                              \
    } while (0)

START_TEST(bytes_go_up_when_needed_and_home_when_written)
{
    clutil_buffer *x = at_home(5), *y = clutil_buffer_create(test_context, BYTES);
    ASSERT_MOVED(0, 0);
    ASSERT_OK(assign(queue_of(0, 0), y, x));
    ASSERT_OK(clutil_buffer_evict(x));
    ASSERT_MOVED(BYTES, 0);
    ck_assert_uint_eq(in_use(0), BYTES);

    clutil_buffer *tail = clutil_buffer_view(x, HALF, HALF);
    ASSERT_OK(add_to(queue_of(0, 0), tail, 1));
    ASSERT_OK(add_to(queue_of(0, 1), tail, 1));
    ASSERT_MOVED(HALF, HALF);
    ck_assert_uint_eq(leading(home, INTS, 5), INTS / 2);
    ck_assert_uint_eq(leading(home + INTS / 2, INTS / 2, 7), INTS / 2);

    ASSERT_OK(add_to(queue_of(0, 0), tail, 1)); /* the device still has its copy */
    ASSERT_MOVED(0, HALF);
}
END_TEST

START_TEST(every_way_to_end_brings_the_bytes_home)
{
    clutil_buffer *x = at_home(1), *view = clutil_buffer_view(x, 0, BYTES);
    if (_i == 0)
        clutil_buffer_release(x);
    ASSERT_OK(add_to(test_queue, view, 1));
    if (_i < 2)
        clutil_buffer_release(view);
    if (_i == 1)
        clutil_buffer_release(x);
    ASSERT_OK(_i < 2    ? clutil_finish(test_context)
              : _i == 2 ? clutil_buffer_wait(x)
                        : clutil_close(test_context));
    ck_assert_uint_eq(leading(home, INTS, 2), INTS);
    if (_i == 3)
        test_context = NULL;
}
END_TEST

START_TEST(the_program_may_change_its_memory_after_an_eviction)
{
    clutil_buffer *x = at_home(1);
    ASSERT_OK(add_to(queue_of(1, 0), x, 1));
    ASSERT_OK(clutil_buffer_evict(x));
    ASSERT_OK(clutil_buffer_wait(x));
    for (size_t i = 0; i < INTS; i++)
        home[i] *= 10;
    ASSERT_OK(add_to(queue_of(1, 0), x, 1));
    ASSERT_HOLDS(x, 21);
}
END_TEST

START_TEST(a_tile_of_a_matrix_is_a_buffer_without_gaps)
{
    enum { EDGE = 32, TILE = 8, LINE = EDGE * sizeof(int), CORNER = 3 * EDGE + 5 };
    memset(home, 0, sizeof home);
    clutil_buffer *tile =
        clutil_buffer_from_host_rect(test_context, home + CORNER, TILE * sizeof(int), LINE, TILE);
    ck_assert_uint_eq(clutil_buffer_size(tile), sizeof(int[TILE][TILE]));
    ASSERT_OK(add_to(queue_of(0, 0), tile, 1));
    ASSERT_OK(add_to(queue_of(1, 0), tile, 1));
    ASSERT_OK(clutil_buffer_wait(tile));
    for (size_t i = 0; i < INTS; i++)
        if (home[i] != ((i - CORNER) % EDGE < TILE && (i - CORNER) / EDGE < TILE ? 2 : 0))
            ck_abort_msg("element %zu is %d", i, home[i]);
}
END_TEST

START_TEST(a_home_follows_the_gets_into_its_memory)
{
    clutil_buffer *source = buffer_of(9), *x = at_home(1);
    close_gate(CLUTIL_READ_WRITE(source));
    ASSERT_OK(clutil_get(test_queue, source, 0, BYTES, home));
    ASSERT_OK(add_to(queue_of(1, 0), x, 1));
    open_gate();
    ASSERT_HOLDS(x, 10);
}
END_TEST

START_TEST(a_failure_reaches_the_wait_for_home)
{
    clutil_buffer *x = at_home(1);
    spoil(x, "spilt");
    ASSERT_FAILS(clutil_finish(test_context), CLUTIL_ERROR_USER, "spilt");
    ASSERT_FAILS(clutil_buffer_wait(x), CLUTIL_ERROR_USER, "spilt");
    ASSERT_OK(fill_with(queue_of(0, 0), x, 3));
    ASSERT_OK(clutil_buffer_wait(x));
    ck_assert_uint_eq(leading(home, INTS, 3), INTS);
}
END_TEST

START_TEST(a_future_fails_if_its_bytes_do_not_get_home)
{
    clutil_buffer *x = at_home(1);
    ASSERT_OK(add_to(queue_of(0, 0), x, 1));
    strict_fail_command(STRICT_READ, 1);
    clutil_future *future = clutil_future_begin(test_context);
    ASSERT_OK(clutil_buffer_evict(x));
    ASSERT_OK(clutil_future_end(future));
    clutil_future_handle_failure(future);
    ASSERT_FAILS(clutil_future_wait(future), CLUTIL_ERROR_DRIVER, "CL_OUT_OF_RESOURCES");
}
END_TEST

static void *finish(void *context)
{
    clutil_finish(context);
    return NULL;
}

/* While the device's copy is being written, it cannot stand in for the bad one at home. */
START_TEST(a_wait_does_not_pass_over_another_threads_failed_write_back)
{
    clutil_buffer *x = at_home(1);
    ASSERT_OK(add_to(queue_of(0, 0), x, 1));
    strict_fail_command(STRICT_READ, 1);
    pthread_t thread;
    ck_assert(!pthread_create(&thread, NULL, finish, test_context) && !pthread_join(thread, NULL));
    ASSERT_OK(clutil_launch(queue_of(0, 0), kernel_named("slow_one"), clutil_grid_1d(1, 1),
                            CLUTIL_PART(x, 0, sizeof(int)), 1 << 24));
    ck_assert(clutil_buffer_wait(x) != CLUTIL_OK || leading(home + 1, INTS - 1, 2) == INTS - 1);
    ck_assert_int_ne(clutil_finish(test_context), CLUTIL_OK);
}
END_TEST

START_TEST(hints_move_a_buffer_and_change_nothing)
{
    clutil_buffer *x = buffer_of(4);
    ASSERT_OK(clutil_buffer_prefetch(x, clutil_device_at(test_context, 1)));
    ASSERT_MOVED(BYTES, BYTES);
    ASSERT_OK(add_to(queue_of(1, 0), x, 1));
    ASSERT_MOVED(0, 0);
    ASSERT_OK(clutil_buffer_evict(x));
    ASSERT_MOVED(0, BYTES);
    ck_assert_uint_eq(in_use(0) + in_use(1), 0);
    ASSERT_HOLDS(x, 5);
}
END_TEST

START_TEST(mistakes_are_refused_by_name)
{
    const clutil_status refused = CLUTIL_ERROR_ARGUMENT;
    ASSERT_NO_HANDLE(clutil_buffer_from_host(test_context, NULL, 4), refused, "host pointer");
    ASSERT_NO_HANDLE(clutil_buffer_from_host(test_context, home, SIZE_MAX), refused, "outside");
    ASSERT_NO_HANDLE(clutil_buffer_from_host_rect(test_context, home, 8, 4, 2), refused, "pitch");
    ASSERT_FAILS(clutil_buffer_prefetch(at_home(1), NULL), refused, "device");
    clutil_buffer *placeholder =
        clutil_graph_temporary(clutil_graph_create(test_context), CLUTIL_INT32, CLUTIL_SHAPE(4));
    ASSERT_FAILS(clutil_buffer_evict(placeholder), refused, "placeholder");

    clutil_buffer *empty = clutil_buffer_from_host_rect(test_context, home, 8, 8, 0);
    ASSERT_OK(clutil_buffer_evict(empty));
    ASSERT_OK(clutil_buffer_wait(empty));
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("homes");
    TCase *tests = test_case_with_twins(suite, "twins");
    tcase_add_test(tests, bytes_go_up_when_needed_and_home_when_written);
    tcase_add_loop_test(tests, every_way_to_end_brings_the_bytes_home, 0, 4);
    tcase_add_test(tests, the_program_may_change_its_memory_after_an_eviction);
    tcase_add_test(tests, a_tile_of_a_matrix_is_a_buffer_without_gaps);
    tcase_add_test(tests, a_home_follows_the_gets_into_its_memory);
    tcase_add_test(tests, a_failure_reaches_the_wait_for_home);
    tcase_add_test(tests, a_future_fails_if_its_bytes_do_not_get_home);
    tcase_add_test(tests, a_wait_does_not_pass_over_another_threads_failed_write_back);
    tcase_add_test(tests, hints_move_a_buffer_and_change_nothing);
    tcase_add_test(tests, mistakes_are_refused_by_name);
    return suite;
}

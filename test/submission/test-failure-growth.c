/* After failures, work stays linear and what is kept stays bounded. */
#include "support/growth.h"
#include "support/runtime.h"

#include <malloc.h>
#include <pthread.h>
#include <stdlib.h>

enum { STEPS = 400, KEPT_STEPS = 4000, MOST_KEPT_BYTES = 256 << 10 };

static clutil_buffer *spoilt, *good;
static int *results;

static clutil_future *failed_get(size_t i, int *to)
{
    ASSERT_OK(clutil_get(test_queue, spoilt, i * sizeof(int), sizeof(int), to));
    return clutil_last_future(test_context);
}

static void put_and_get(size_t i)
{
    static const int zero;
    ASSERT_OK(clutil_put(test_queue, good, 0, sizeof zero, &zero));
    ASSERT_OK(clutil_buffer_wait(good));
    failed_get(i, &results[i]);
}

static void get_to_one_place(size_t i)
{
    failed_get(i, results);
    ASSERT_OK(clutil_put(test_queue, good, 0, sizeof(int), results));
}

static void handle_each(size_t i)
{
    clutil_future_handle_failure(failed_get(i, &results[i]));
    failed_get(i, &results[i]);
}

static void wait_for_every_other(size_t i)
{
    clutil_future *group = clutil_future_begin(test_context);
    failed_get(i, &results[i]);
    ASSERT_OK(clutil_future_end(group));
    if (i % 4 == 1)
        ck_assert(clutil_future_wait(group) != CLUTIL_OK);
    if (i % 4 == 3)
        ck_assert(clutil_buffer_wait(clutil_buffer_view(spoilt, i * sizeof(int), sizeof(int))));
}

static void *finish(void *unused)
{
    ck_assert(clutil_finish(test_context) != CLUTIL_OK);
    return unused;
}

static void finish_elsewhere(size_t i)
{
    clutil_future_release(failed_get(i, &results[i]));
    pthread_t thread;
    ck_assert_int_eq(pthread_create(&thread, NULL, finish, NULL), 0);
    ck_assert_int_eq(pthread_join(thread, NULL), 0);
}

static const struct pattern {
    const char *name;
    void (*step)(size_t i);
} patterns[] = {
    {"puts and gets", put_and_get},
    {"gets to one place", get_to_one_place},
    {"handled gets", handle_each},
    {"waits for some", wait_for_every_other},
    {"finishes on other threads", finish_elsewhere},
};

static void begin(size_t n)
{
    test_context = clutil_open("0");
    test_queue = queue_of(0, CLUTIL_AUTO);
    results = calloc(n, sizeof *results);
    good = buffer_of(0);
    spoilt = clutil_buffer_create(test_context, n * sizeof(int));
    spoil(spoilt, "spilt");
    ASSERT_FAILS(clutil_finish(test_context), CLUTIL_ERROR_USER, "spilt");
}

static void take_steps(size_t n, const void *pattern)
{
    begin(n);
    end_phase(NULL);
    for (size_t i = 0; i < n; i++)
        ((const struct pattern *)pattern)->step(i);
    ASSERT_FAILS(clutil_close(test_context), CLUTIL_ERROR_USER, "spilt");
    end_phase("steps");
    free(results);
}

START_TEST(work_after_a_failure_is_linear)
{
    assert_linear(patterns[_i].name, take_steps, &patterns[_i], STEPS);
}
END_TEST

/* Each failure has a cause of its own, and is reported by a finish or by a wait on the buffer. */
static size_t heap_after_failures(size_t count, bool finishes)
{
    for (size_t i = 0; i < count; i++) {
        ASSERT_OK(fill_with(test_queue, good, 0));
        spoil(good, "again");
        ASSERT_OK(clutil_get(test_queue, good, 0, sizeof(int), results));
        ASSERT_FAILS(finishes ? clutil_finish(test_context) : clutil_buffer_wait(good),
                     CLUTIL_ERROR_USER, "again");
    }
    return mallinfo2().uordblks;
}

START_TEST(reported_failures_are_not_kept)
{
    begin(1);
    const size_t early = heap_after_failures(KEPT_STEPS / 10, _i);
    ck_assert_uint_lt(heap_after_failures(KEPT_STEPS, _i), early + MOST_KEPT_BYTES);
    clutil_close(test_context);
    free(results);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("failure-growth");
    TCase *tests = test_case(suite, "failures");
    tcase_add_loop_test(tests, work_after_a_failure_is_linear, 0,
                        sizeof patterns / sizeof *patterns);
    tcase_add_loop_test(tests, reported_failures_are_not_kept, 0, 2);
    return suite;
}

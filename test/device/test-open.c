/* Opening this machine's real devices. */
#include "support/support.h"

#include <clutil-ext.h>
#include <pthread.h>
#include <stdlib.h>

enum { THREADS = 8, REOPENINGS = 20 };

static pthread_barrier_t start;

static void *count_devices(void *count)
{
    pthread_barrier_wait(&start);
    clutil_context *const context = clutil_open(NULL);
    ASSERT_HANDLE(context);
    *(size_t *)count = clutil_device_count(context);
    ASSERT_OK(clutil_close(context));
    return NULL;
}

START_TEST(first_opens_may_race)
{
    pthread_t threads[THREADS];
    size_t counts[THREADS] = {0};
    ck_assert_int_eq(pthread_barrier_init(&start, NULL, THREADS), 0);
    for (size_t i = 0; i < THREADS; i++)
        ck_assert_int_eq(pthread_create(&threads[i], NULL, count_devices, &counts[i]), 0);
    for (size_t i = 0; i < THREADS; i++) {
        ck_assert_int_eq(pthread_join(threads[i], NULL), 0);
        ck_assert(counts[i] > 0 && counts[i] == counts[0]);
    }
    pthread_barrier_destroy(&start);
}
END_TEST

START_TEST(refusals_reach_the_caller)
{
    ASSERT_NO_HANDLE(clutil_open("abacus"), CLUTIL_ERROR_NO_DEVICE, "The devices are:\n  0: ");
    ck_assert_int_eq(setenv("CLUTIL_MEMORY", "plenty", 1), 0);
    ASSERT_NO_HANDLE(clutil_open(NULL), CLUTIL_ERROR_SETTING, "CLUTIL_MEMORY is \"plenty\"");
}
END_TEST

START_TEST(a_device_opened_twice_has_two_contexts)
{
    clutil_context *const context = clutil_open("0,0");
    ASSERT_HANDLE(context);
    ck_assert_uint_eq(clutil_device_count(context), 2);
    const clutil_device *const a = clutil_device_at(context, 0);
    const clutil_device *const b = clutil_device_at(context, 1);
    ck_assert_ptr_eq(clutil_device_cl_id(a), clutil_device_cl_id(b));
    ck_assert_ptr_ne(clutil_device_cl_context(a), clutil_device_cl_context(b));
    ASSERT_OK(clutil_close(context));
}
END_TEST

/* Runs a kernel on each selected device, and returns the compute units of the last. */
static size_t count_on(const char *selection)
{
    clutil_context *const context = clutil_open(selection);
    ASSERT_HANDLE(context);
    clutil_kernel *const add = clutil_program_kernel(
        clutil_program_from_source(context, "kernel void add(global uint *n) { ++*n; }", NULL),
        "add");
    uint32_t total = 0;
    clutil_buffer *const counter = clutil_buffer_create(context, sizeof total);
    clutil_queue *queue = NULL;
    for (size_t i = 0; i < clutil_device_count(context); i++) {
        queue = clutil_device_queue(clutil_device_at(context, i), 0);
        ASSERT_OK(clutil_launch(queue, add, clutil_grid_1d(1, 0), counter));
    }
    ASSERT_OK(clutil_get(queue, counter, 0, sizeof total, &total));
    ASSERT_OK(clutil_finish(context));
    ck_assert_uint_eq(total, clutil_device_count(context));
    const size_t units = clutil_device_describe(clutil_queue_device(queue))->compute_units;
    ASSERT_OK(clutil_close(context));
    return units;
}

START_TEST(sub_devices_reopen)
{
    const size_t units = count_on("cpu");
    if (units < 2)
        SKIP("the CPU has one compute unit");
    for (int i = 0; i < REOPENINGS; i++)
        ck_assert_uint_eq(count_on(i % 2 ? "cpu/2:0" : "cpu/2"), units / 2);
}
END_TEST

Suite *test_suite(void)
{
    Suite *const suite = suite_create("open");
    TCase *const tests = test_case(suite, "devices");
    tcase_add_loop_test(tests, first_opens_may_race, 0, 3);
    tcase_add_test(tests, refusals_reach_the_caller);
    tcase_add_test(tests, a_device_opened_twice_has_two_contexts);
    tcase_add_test(tests, sub_devices_reopen);
    return suite;
}

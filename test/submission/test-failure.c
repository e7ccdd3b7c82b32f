/* Commands that fail after their call has returned: taint, and who gets told. */
#include "driver/strict.h"
#include "support/runtime.h"

#include <pthread.h>
#include <stdio.h>

#define ASSERT_SPOILT(call, words) ASSERT_FAILS(call, CLUTIL_ERROR_USER, words)
#define ASSERT_BROKEN(call)                                                                        \
    do {                                                                                           \
        ck_assert_int_ne(call, CLUTIL_OK);                                                         \
        ASSERT_FAILS(clutil_last_status(), clutil_last_status(), "CL_OUT_OF_RESOURCES");           \
    } while (0)

START_TEST(taint_spreads_to_what_reads_it)
{
    clutil_buffer *source = buffer_of(1), *target = buffer_of(2), *bystander = buffer_of(3);
    int value = -1;
    close_gate(CLUTIL_READ_WRITE(source));
    spoil(source, "spilt");
    ASSERT_OK(assign(queue_of(1, 0), target, source));
    ASSERT_OK(clutil_get(test_queue, target, 0, sizeof value, &value));
    clutil_future *get = clutil_last_future(test_context);
    open_gate();

    ASSERT_SPOILT(clutil_future_wait(get), "spilt");
    ASSERT_SPOILT(clutil_buffer_wait(target), "spilt");
    ASSERT_SPOILT(clutil_buffer_wait(target), "spilt");
    ck_assert_int_eq(value, -1);
    ASSERT_HOLDS(bystander, 3);
    ASSERT_SPOILT(clutil_finish(test_context), "spilt");
}
END_TEST

START_TEST(taint_covers_only_the_bytes_written_until_they_are_overwritten)
{
    clutil_buffer *buffer = buffer_of(1);
    clutil_buffer *low = clutil_buffer_view(buffer, 0, HALF);
    spoil(low, "spilt");
    ASSERT_SPOILT(clutil_finish(test_context), "spilt");
    ASSERT_HOLDS(clutil_buffer_view(buffer, HALF, HALF), 1);

    ASSERT_OK(fill_with(test_queue, clutil_buffer_view(low, 0, HALF - sizeof(int)), 1));
    ASSERT_SPOILT(clutil_buffer_wait(buffer), "spilt");
    ASSERT_OK(
        fill_with(queue_of(1, 0), clutil_buffer_view(low, HALF - sizeof(int), sizeof(int)), 1));
    ASSERT_HOLDS(buffer, 1);
}
END_TEST

START_TEST(an_overwrite_behind_a_failure_runs)
{
    clutil_buffer *buffer = buffer_of(1), *source = buffer_of(7);
    close_gate(CLUTIL_READ_WRITE(buffer));
    spoil(buffer, "spilt");
    ASSERT_OK(assign(test_queue, buffer, source));
    open_gate();
    ASSERT_HOLDS(buffer, 7);
    ASSERT_SPOILT(clutil_finish(test_context), "spilt");
}
END_TEST

START_TEST(the_first_cause_is_the_one_kept)
{
    clutil_buffer *buffer = buffer_of(1);
    close_gate(CLUTIL_READ_WRITE(buffer));
    spoil(buffer, "first");
    spoil(buffer, "second");
    open_gate();
    ASSERT_SPOILT(clutil_buffer_wait(buffer), "first");
    ASSERT_SPOILT(clutil_finish(test_context), "first");
    ASSERT_OK(clutil_finish(test_context));
}
END_TEST

START_TEST(taint_travels_through_host_memory)
{
    static int host[INTS];
    clutil_buffer *source = buffer_of(1), *target = buffer_of(2);
    close_gate(CLUTIL_READ_WRITE(source));
    spoil(source, "spilt");
    ASSERT_OK(clutil_get(test_queue, source, 0, BYTES, host));
    ASSERT_OK(clutil_put(test_queue, target, 0, BYTES, host));
    open_gate();
    ASSERT_SPOILT(clutil_buffer_wait(target), "spilt");
    ASSERT_SPOILT(clutil_finish(test_context), "spilt");

    /* The memory is the program's again, to fill as it likes. */
    ASSERT_OK(clutil_put(test_queue, target, 0, BYTES, host));
    ASSERT_HOLDS(target, 0);
}
END_TEST

START_TEST(a_get_of_bytes_spoilt_long_ago_is_not_a_success)
{
    clutil_buffer *buffer = buffer_of(1);
    int value = 0;
    spoil(buffer, "spilt");
    ASSERT_SPOILT(clutil_finish(test_context), "spilt");
    const clutil_status issued = clutil_get(test_queue, buffer, 0, sizeof value, &value);
    ASSERT_SPOILT(issued ? issued : clutil_finish(test_context), "spilt");
}
END_TEST

static void *finish_twice(void *outcomes)
{
    ((clutil_status *)outcomes)[0] = clutil_finish(test_context);
    ((clutil_status *)outcomes)[1] = clutil_finish(test_context);
    return NULL;
}

START_TEST(finish_reports_a_failure_once_to_each_thread)
{
    spoil(buffer_of(1), "spilt");
    ASSERT_SPOILT(clutil_finish(test_context), "spilt");
    ASSERT_OK(clutil_finish(test_context));

    for (int i = 0; i < 2; i++) {
        clutil_status outcomes[2];
        pthread_t thread;
        ck_assert_int_eq(pthread_create(&thread, NULL, finish_twice, outcomes), 0);
        pthread_join(thread, NULL);
        ck_assert_int_eq(outcomes[0], CLUTIL_ERROR_USER);
        ck_assert_int_eq(outcomes[1], CLUTIL_OK);
    }
    spoil(buffer_of(1), "again");
    ASSERT_SPOILT(clutil_finish(test_context), "again");
}
END_TEST

START_TEST(a_handled_failure_is_not_reported_but_still_taints)
{
    clutil_buffer *buffer = buffer_of(1);
    close_gate(CLUTIL_READ_WRITE(buffer));
    clutil_future *future = clutil_future_begin(test_context);
    spoil(buffer, "spilt");
    ASSERT_OK(clutil_future_end(future));
    clutil_future_handle_failure(future);
    open_gate();
    ASSERT_OK(clutil_finish(test_context));
    ASSERT_SPOILT(clutil_future_wait(future), "spilt");
    ASSERT_SPOILT(clutil_buffer_wait(buffer), "spilt");
}
END_TEST

static clutil_status give_up(const clutil_foreign_call *call, void *data)
{
    (void)call, (void)data;
    return CLUTIL_ERROR_USER;
}

START_TEST(a_foreign_failure_is_reported_once_under_its_label)
{
    clutil_buffer *buffer = buffer_of(1);
    const clutil_access access = CLUTIL_READ_WRITE(buffer);
    const clutil_status issued =
        clutil_foreign(test_queue, "quitter", &access, 1, give_up, NULL, 0);
    ASSERT_SPOILT(issued ? issued : clutil_finish(test_context), "quitter");
    ASSERT_OK(clutil_finish(test_context));
}
END_TEST

START_TEST(a_kernel_that_fails_on_the_device_taints_its_chain)
{
    clutil_buffer *buffer = buffer_of(1), *target = buffer_of(0);
    ASSERT_OK(clutil_finish(test_context));
    strict_pause(true);
    strict_fail_command(STRICT_KERNEL, 1);
    ASSERT_OK(add_to(queue_of(0, 0), buffer, 1));
    ASSERT_OK(add_to(queue_of(0, 0), buffer, 1));
    ASSERT_OK(assign(queue_of(0, 1), target, buffer));
    strict_pause(false);

    ASSERT_BROKEN(clutil_buffer_wait(target));
    ck_assert_ptr_nonnull(strstr(clutil_last_error(), "add"));
    ASSERT_BROKEN(clutil_buffer_wait(buffer));
    ASSERT_BROKEN(clutil_finish(test_context));
    ASSERT_OK(clutil_finish(test_context));
    ASSERT_OK(fill_with(queue_of(0, 2), buffer, 5));
    ASSERT_HOLDS(buffer, 5);
}
END_TEST

START_TEST(a_failed_reader_spares_what_it_read)
{
    clutil_buffer *source = buffer_of(1), *target = buffer_of(0);
    strict_fail_command(STRICT_KERNEL, 1);
    ASSERT_OK(assign(queue_of(0, 0), target, source));
    ASSERT_BROKEN(clutil_finish(test_context));
    ASSERT_OK(add_to(queue_of(0, 1), source, 1));
    ASSERT_HOLDS(source, 2);
}
END_TEST

START_TEST(a_launch_that_the_driver_refuses_changes_nothing)
{
    clutil_buffer *buffer = buffer_of(1);
    ASSERT_OK(clutil_finish(test_context));
    strict_fail_call("clEnqueueNDRangeKernel", 1, CL_OUT_OF_RESOURCES);
    ASSERT_BROKEN(add_to(test_queue, buffer, 1));
    ASSERT_HOLDS(buffer, 1);
}
END_TEST

START_TEST(zeros_that_are_not_written_are_a_failure)
{
    clutil_buffer *fresh = clutil_buffer_create(test_context, BYTES);
    strict_fail_command(STRICT_FILL, 1);
    ASSERT_OK(add_to(test_queue, fresh, 1));
    ASSERT_FAILS(clutil_finish(test_context), CLUTIL_ERROR_DRIVER, "zero");
}
END_TEST

START_TEST(evicting_tainted_bytes_fails_nothing_else)
{
    char budget[32];
    snprintf(budget, sizeof budget, "%zu", clutil_buffer_footprint(BYTES));
    test_context = clutil_open_with(
        &(clutil_open_options){.size = sizeof(clutil_open_options), .memory = budget});
    clutil_buffer *tainted = buffer_of(1);
    strict_fail_command(STRICT_KERNEL, 1);
    ASSERT_OK(add_to(queue_of(0, 0), tainted, 1));
    ASSERT_BROKEN(clutil_finish(test_context));

    clutil_buffer *mended = clutil_buffer_view(tainted, 0, HALF);
    ASSERT_OK(fill_with(queue_of(0, 0), mended, 3));

    clutil_future *future = clutil_future_begin(test_context);
    clutil_buffer *newcomer = buffer_of(2);
    ASSERT_OK(clutil_future_end(future));
    ASSERT_OK(clutil_future_wait(future));
    ASSERT_HOLDS(newcomer, 2);
    ASSERT_HOLDS(mended, 3);
    ASSERT_BROKEN(clutil_buffer_wait(tainted));
    ASSERT_OK(clutil_close(test_context));
}
END_TEST

START_TEST(the_other_devices_outlive_a_lost_one)
{
    const size_t last = clutil_device_count(test_context) - 1;
    clutil_buffer *doomed = buffer_of(1), *safe = buffer_of(2);
    ASSERT_OK(add_to(queue_of(last, 0), doomed, 1));
    ASSERT_OK(clutil_finish(test_context));

    strict_lose_device(last, 0);
    ck_assert(!holds(doomed, 2));
    ASSERT_BROKEN(clutil_last_status());
    ck_assert_int_eq(holds(safe, 2), last > 0);
    clutil_finish(test_context);
}
END_TEST

static void disguise(void)
{
    strict_look_like_nvidia(true);
}

static void unmask(void)
{
    strict_look_like_nvidia(false);
}

static void add_tests(TCase *tests)
{
    tcase_add_test(tests, taint_spreads_to_what_reads_it);
    tcase_add_test(tests, taint_covers_only_the_bytes_written_until_they_are_overwritten);
    tcase_add_test(tests, an_overwrite_behind_a_failure_runs);
    tcase_add_test(tests, the_first_cause_is_the_one_kept);
    tcase_add_test(tests, taint_travels_through_host_memory);
    tcase_add_test(tests, a_get_of_bytes_spoilt_long_ago_is_not_a_success);
    tcase_add_test(tests, finish_reports_a_failure_once_to_each_thread);
    tcase_add_test(tests, a_handled_failure_is_not_reported_but_still_taints);
    tcase_add_test(tests, a_foreign_failure_is_reported_once_under_its_label);
    tcase_add_test(tests, a_kernel_that_fails_on_the_device_taints_its_chain);
    tcase_add_test(tests, a_failed_reader_spares_what_it_read);
    tcase_add_test(tests, a_launch_that_the_driver_refuses_changes_nothing);
    tcase_add_test(tests, zeros_that_are_not_written_are_a_failure);
    tcase_add_test(tests, the_other_devices_outlive_a_lost_one);
}

Suite *test_suite(void)
{
    Suite *suite = suite_create("failure");
    add_tests(test_case_with_context(suite, "failure"));
    tcase_add_test(test_case(suite, "eviction"), evicting_tainted_bytes_fails_nothing_else);

    TCase *without_events = test_case_with_context(suite, "nvidia");
    tcase_add_unchecked_fixture(without_events, disguise, unmask);
    add_tests(without_events);
    return suite;
}

/* Errors, NULL handles, devices and queues. */
#include "support/runtime.h"

#include <pthread.h>
#include <stdlib.h>

START_TEST(a_null_handle_brings_back_its_first_cause)
{
    int value = 0;
    clutil_buffer *view = clutil_buffer_view(buffer_of(0), BYTES, 4);
    char *cause = strdup(clutil_last_error());
    ck_assert_ptr_null(view);
    clutil_fail(CLUTIL_ERROR_USER, "something else");

    ASSERT_FAILS(clutil_get(test_queue, view, 0, sizeof value, &value), CLUTIL_ERROR_ARGUMENT,
                 cause);
    ASSERT_FAILS(clutil_buffer_wait(clutil_buffer_view(view, 0, 1)), CLUTIL_ERROR_ARGUMENT, cause);
    free(cause);
}
END_TEST

START_TEST(a_missing_kernel_is_named_at_the_launch)
{
    clutil_kernel *kernel = kernel_named("no_such_kernel");
    const clutil_status cause = clutil_last_status();
    ck_assert_int_ne(cause, CLUTIL_OK);
    ASSERT_FAILS(clutil_launch(test_queue, kernel, clutil_grid_1d(1, 0)), cause, "no_such_kernel");
}
END_TEST

static void *fail_here(void *unused)
{
    clutil_fail(CLUTIL_ERROR_USER, "on another thread");
    return unused;
}

START_TEST(status_and_message_belong_to_the_thread)
{
    pthread_t thread;
    clutil_fail(CLUTIL_ERROR_FILE, "mine");
    clutil_fail(CLUTIL_ERROR_FILE, "still %s", clutil_last_error());
    ck_assert_int_eq(pthread_create(&thread, NULL, fail_here, NULL), 0);
    pthread_join(thread, NULL);
    ASSERT_FAILS(clutil_last_status(), CLUTIL_ERROR_FILE, "still mine");

    ASSERT_OK(clutil_finish(test_context));
    ASSERT_OK(clutil_last_status());
    ck_assert_str_eq(clutil_last_error(), "still mine");
}
END_TEST

START_TEST(devices_know_their_place)
{
    const size_t count = clutil_device_count(test_context);
    for (size_t i = 0; i < count; i++) {
        clutil_device *device = clutil_device_at(test_context, i);
        ck_assert_uint_eq(clutil_device_index(device), i);
        ck_assert_ptr_eq(clutil_device_context(device), test_context);
        ck_assert_uint_le(clutil_device_budget(device), clutil_device_describe(device)->memory);
        if (i > 0)
            ck_assert_ptr_ne(clutil_device_cl_context(device),
                             clutil_device_cl_context(clutil_device_at(test_context, 0)));
    }
    ck_assert_ptr_null(clutil_device_at(test_context, count));
    ck_assert_ptr_nonnull(strstr(clutil_last_error(), "device"));
}
END_TEST

START_TEST(queues_are_made_once_and_within_bounds)
{
    clutil_device *device = clutil_device_at(test_context, 0);
    clutil_queue *last = clutil_device_queue(device, CLUTIL_MAX_QUEUES - 1);
    ASSERT_HANDLE(last);
    ck_assert_ptr_eq(clutil_device_queue(device, CLUTIL_MAX_QUEUES - 1), last);
    ck_assert_ptr_ne(clutil_device_queue(device, 0), last);
    ck_assert_ptr_eq(clutil_queue_device(last), device);
    ck_assert_ptr_eq(clutil_queue_context(last), test_context);
    ASSERT_NO_HANDLE(clutil_device_queue(device, CLUTIL_MAX_QUEUES), CLUTIL_ERROR_ARGUMENT,
                     "queue");
    ASSERT_NO_HANDLE(clutil_device_queue(device, -2), CLUTIL_ERROR_ARGUMENT, "queue");
}
END_TEST

START_TEST(handles_of_another_context_are_refused)
{
    clutil_context *other = clutil_open(NULL);
    clutil_buffer *theirs = clutil_buffer_create(other, BYTES), *ours = buffer_of(1);
    clutil_queue *their_queue = clutil_device_queue(clutil_device_at(other, 0), 0);

    ASSERT_FAILS(fill_with(test_queue, theirs, 1), CLUTIL_ERROR_ARGUMENT, "context");
    ASSERT_FAILS(clutil_copy(test_queue, ours, 0, theirs, 0, 4), CLUTIL_ERROR_ARGUMENT, "context");
    ASSERT_FAILS(add_to(test_queue, theirs, 1), CLUTIL_ERROR_ARGUMENT, "context");
    ASSERT_FAILS(add_to(their_queue, theirs, 1), CLUTIL_ERROR_ARGUMENT, "context");
    ASSERT_OK(clutil_close(other));
    ASSERT_HOLDS(ours, 1);
}
END_TEST

static int states_destroyed;

static void *create_state(clutil_context *context)
{
    return clutil_buffer_create(context, BYTES);
}

static void destroy_state(void *buffer)
{
    states_destroyed += clutil_buffer_size(buffer) == BYTES;
    clutil_buffer_release(buffer);
}

START_TEST(attached_state_is_made_once_and_destroyed_at_close)
{
    static const clutil_attachment type = {sizeof type, create_state, destroy_state};
    clutil_context *other = clutil_open(NULL);
    void *state = clutil_attached(other, &type);
    ASSERT_HANDLE(state);
    ck_assert_ptr_eq(clutil_attached(other, &type), state);
    ck_assert_ptr_ne(clutil_attached(test_context, &type), state);
    ASSERT_OK(clutil_close(other));
    ck_assert_int_eq(states_destroyed, 1);
}
END_TEST

#define ASSERT_REFUSED(call) ASSERT_FAILS(call, CLUTIL_ERROR_ARGUMENT, "NULL")
#define ASSERT_NOT_MADE(call) ASSERT_NO_HANDLE(call, CLUTIL_ERROR_ARGUMENT, "NULL")

START_TEST(every_call_survives_null)
{
    int value = 0;
    size_t index = 0;
    const clutil_region region = clutil_range(0, sizeof value);

    ASSERT_REFUSED(clutil_finish(NULL));
    ASSERT_REFUSED(clutil_close(NULL));
    ASSERT_REFUSED(clutil_buffer_wait(NULL));
    ASSERT_REFUSED(clutil_put(NULL, NULL, 0, sizeof value, &value));
    ASSERT_REFUSED(clutil_get(NULL, NULL, 0, sizeof value, &value));
    ASSERT_REFUSED(clutil_put_rect(NULL, NULL, region, &value, sizeof value));
    ASSERT_REFUSED(clutil_get_rect(NULL, NULL, region, &value, sizeof value));
    ASSERT_REFUSED(clutil_fill(NULL, NULL, 0, sizeof value, &value, sizeof value));
    ASSERT_REFUSED(clutil_copy(NULL, NULL, 0, NULL, 0, 1));
    ASSERT_REFUSED(clutil_launch(NULL, NULL, clutil_grid_1d(1, 0)));
    ASSERT_REFUSED(clutil_foreign(NULL, "none", NULL, 0, NULL, NULL, 0));
    ASSERT_REFUSED(clutil_host_call(NULL, "none", NULL, 0, NULL, NULL, 0));
    ASSERT_REFUSED(clutil_future_wait(NULL));
    ASSERT_REFUSED(clutil_future_end(NULL));
    ck_assert_int_eq(clutil_future_wait_any(NULL, 0, 0, &index), CLUTIL_ERROR_ARGUMENT);

    ASSERT_NOT_MADE(clutil_device_at(NULL, 0));
    ASSERT_NOT_MADE(clutil_device_queue(NULL, 0));
    ASSERT_NOT_MADE(clutil_queue_device(NULL));
    ASSERT_NOT_MADE(clutil_queue_context(NULL));
    ASSERT_NOT_MADE(clutil_device_context(NULL));
    ASSERT_NOT_MADE(clutil_buffer_create(NULL, 1));
    ASSERT_NOT_MADE(clutil_buffer_view(NULL, 0, 1));
    ASSERT_NOT_MADE(clutil_host_alloc(NULL, 1));
    ASSERT_NOT_MADE(clutil_program_from_source(NULL, "", NULL));
    ASSERT_NOT_MADE(clutil_program_kernel(NULL, "add"));
    ASSERT_NOT_MADE(clutil_last_future(NULL));
    ASSERT_NOT_MADE(clutil_future_begin(NULL));

    ck_assert_uint_eq(clutil_device_count(NULL), 0);
    ck_assert_uint_eq(clutil_device_index(NULL), SIZE_MAX);
    ck_assert_uint_eq(clutil_buffer_size(NULL), 0);
    ck_assert_ptr_null(clutil_device_describe(NULL));
    clutil_buffer_release(NULL);
    clutil_program_release(NULL);
    clutil_future_release(NULL);
    clutil_future_handle_failure(NULL);
    clutil_host_free(NULL, NULL);
}
END_TEST

START_TEST(one_check_ends_a_chain_of_calls)
{
    const int value = 0;
    clutil_context *context = clutil_open("no such device");
    clutil_queue *queue = clutil_device_queue(clutil_device_at(context, 0), CLUTIL_AUTO);
    clutil_buffer *buffer = clutil_buffer_create(context, sizeof value);
    ASSERT_FAILS(clutil_put(queue, buffer, 0, sizeof value, &value), CLUTIL_ERROR_NO_DEVICE,
                 "no such device");
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("handles");
    TCase *tests = test_case_with_context(suite, "handles");
    tcase_add_test(tests, a_null_handle_brings_back_its_first_cause);
    tcase_add_test(tests, a_missing_kernel_is_named_at_the_launch);
    tcase_add_test(tests, status_and_message_belong_to_the_thread);
    tcase_add_test(tests, devices_know_their_place);
    tcase_add_test(tests, queues_are_made_once_and_within_bounds);
    tcase_add_test(tests, handles_of_another_context_are_refused);
    tcase_add_test(tests, attached_state_is_made_once_and_destroyed_at_close);

    tests = test_case(suite, "own-context");
    tcase_add_test(tests, every_call_survives_null);
    tcase_add_test(tests, one_check_ends_a_chain_of_calls);
    return suite;
}

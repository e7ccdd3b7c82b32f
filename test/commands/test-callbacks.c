/* Foreign commands and host calls. */
#include "support/runtime.h"

#include <stdatomic.h>
#include <unistd.h>

static clutil_status fill_one_int(const clutil_foreign_call *call, void *value)
{
    const cl_int code = clEnqueueFillBuffer(call->queue, call->mems[0], value, sizeof(int),
                                            call->offsets[0], sizeof(int), 0, NULL, NULL);
    return code ? clutil_fail_cl(code, "clEnqueueFillBuffer") : CLUTIL_OK;
}

static clutil_status add_on_host(void *const *pointers, void *data)
{
    (void)data;
    for (size_t i = 0; i < INTS; i++)
        ((int *)pointers[0])[i] += ((const int *)pointers[1])[i];
    return CLUTIL_OK;
}

START_TEST(a_foreign_command_is_ordered_and_keeps_its_data)
{
    clutil_buffer *buffer = buffer_of(1);
    clutil_buffer *one = clutil_buffer_view(buffer, 3 * sizeof(int), sizeof(int));
    const clutil_access access = CLUTIL_OVERWRITE(one);
    int value = 40;
    close_gate(CLUTIL_READ_WRITE(buffer));
    ASSERT_OK(
        clutil_foreign(queue_of(1, 0), "fill", &access, 1, fill_one_int, &value, sizeof value));
    value = 0;
    ASSERT_OK(add_to(queue_of(0, 1), buffer, 2));
    open_gate();
    ASSERT_HOLDS(one, 42);
    ASSERT_HOLDS(clutil_buffer_view(buffer, 0, 3 * sizeof(int)), 3);
}
END_TEST

START_TEST(a_host_call_sits_between_device_commands)
{
    static int host[INTS];
    clutil_buffer *sum = buffer_of(1);
    const clutil_access uses[] = {CLUTIL_READ_WRITE(sum), CLUTIL_READ(CLUTIL_HOST(host, BYTES))};
    ASSERT_OK(clutil_get(queue_of(1, 0), buffer_of(10), 0, BYTES, host));
    ASSERT_OK(clutil_host_call(test_queue, "add", uses, 2, add_on_host, NULL, 0));
    ASSERT_OK(clutil_get(queue_of(1, 0), buffer_of(1000), 0, BYTES, host));
    ASSERT_OK(add_to(queue_of(1, 1), sum, 100));
    ASSERT_HOLDS(sum, 111);
}
END_TEST

static clutil_status open_the_gate(void *const *pointers, void *data)
{
    (void)pointers, (void)data;
    open_gate();
    return CLUTIL_OK;
}

START_TEST(host_calls_run_beside_each_other)
{
    close_gate(CLUTIL_READ_WRITE(buffer_of(0)));
    ASSERT_OK(clutil_host_call(test_queue, "open", NULL, 0, open_the_gate, NULL, 0));
    ASSERT_OK(clutil_finish(test_context));
}
END_TEST

static atomic_bool called;

static clutil_status note_the_call(void *const *pointers, void *data)
{
    (void)pointers, (void)data;
    called = true;
    return CLUTIL_OK;
}

START_TEST(work_goes_on_while_nobody_waits)
{
    clutil_buffer *buffer = buffer_of(0);
    const clutil_access access = CLUTIL_READ(buffer);
    ASSERT_OK(add_to(queue_of(1, 0), buffer, 1));
    ASSERT_OK(add_to(queue_of(0, 0), buffer, 1));
    ASSERT_OK(clutil_host_call(test_queue, "note", &access, 1, note_the_call, NULL, 0));
    while (!called)
        usleep(1000);
    ASSERT_HOLDS(buffer, 2);
}
END_TEST

START_TEST(bad_callbacks_are_refused)
{
    int value = 0;
    const clutil_access host = CLUTIL_READ(CLUTIL_HOST(&value, sizeof value));
    const clutil_access outside = CLUTIL_PART(buffer_of(0), BYTES, 1);
    ASSERT_FAILS(clutil_foreign(test_queue, "f", &host, 1, fill_one_int, &value, sizeof value),
                 CLUTIL_ERROR_ARGUMENT, "host");
    ASSERT_FAILS(clutil_foreign(test_queue, "f", NULL, 0, NULL, NULL, 0), CLUTIL_ERROR_ARGUMENT,
                 "NULL");
    ASSERT_FAILS(clutil_host_call(test_queue, "h", NULL, 1, note_the_call, NULL, 0),
                 CLUTIL_ERROR_ARGUMENT, "NULL");
    ASSERT_FAILS(clutil_host_call(test_queue, "h", NULL, 0, note_the_call, NULL, 4),
                 CLUTIL_ERROR_ARGUMENT, "NULL");
    ASSERT_FAILS(clutil_host_call(test_queue, "h", &outside, 1, note_the_call, NULL, 0),
                 CLUTIL_ERROR_ARGUMENT, "4096");
}
END_TEST

enum { ATTEMPTS = 6 };

static struct {
    clutil_buffer *buffer;
    clutil_future *future;
    clutil_status outcomes[ATTEMPTS];
} inside;

static clutil_status try_to_wait(void)
{
    size_t index;
    inside.outcomes[0] = clutil_finish(test_context);
    inside.outcomes[1] = clutil_buffer_wait(inside.buffer);
    inside.outcomes[2] = clutil_future_wait(inside.future);
    inside.outcomes[3] = clutil_future_wait_any(&inside.future, 1, 0, &index);
    inside.outcomes[4] = fill_with(test_queue, inside.buffer, 9);
    inside.outcomes[5] = clutil_close(test_context);
    return CLUTIL_OK;
}

static clutil_status wait_in_host_call(void *const *pointers, void *data)
{
    (void)pointers, (void)data;
    return try_to_wait();
}

static clutil_status wait_in_foreign_call(const clutil_foreign_call *call, void *data)
{
    (void)call, (void)data;
    return try_to_wait();
}

static void expect_all_refused(void)
{
    ASSERT_OK(clutil_finish(test_context));
    for (size_t i = 0; i < ATTEMPTS; i++)
        ck_assert_msg(inside.outcomes[i] == CLUTIL_ERROR_DEADLOCK, "attempt %zu gave %s", i,
                      clutil_status_name(inside.outcomes[i]));
    memset(inside.outcomes, 0, sizeof inside.outcomes);
}

START_TEST(callbacks_cannot_wait_or_issue)
{
    inside.buffer = buffer_of(1);
    inside.future = clutil_last_future(test_context);
    const clutil_access access = CLUTIL_READ_WRITE(inside.buffer);

    ASSERT_OK(clutil_foreign(test_queue, "wait", &access, 1, wait_in_foreign_call, NULL, 0));
    expect_all_refused();
    ASSERT_OK(clutil_host_call(test_queue, "wait", &access, 1, wait_in_host_call, NULL, 0));
    expect_all_refused();

    close_gate(access);
    ASSERT_OK(clutil_foreign(test_queue, "wait", &access, 1, wait_in_foreign_call, NULL, 0));
    open_gate();
    expect_all_refused();
    ASSERT_HOLDS(inside.buffer, 1);
}
END_TEST

static clutil_status release_in_host_call(void *const *pointers, void *buffer)
{
    (void)pointers;
    clutil_buffer_release(*(clutil_buffer **)buffer);
    return CLUTIL_OK;
}

START_TEST(a_callback_may_release_a_buffer)
{
    clutil_buffer *buffer = buffer_of(1);
    const clutil_access access = CLUTIL_READ(buffer);
    ASSERT_OK(clutil_host_call(test_queue, "release", &access, 1, release_in_host_call, &buffer,
                               sizeof buffer));
    ASSERT_OK(clutil_finish(test_context));
    ck_assert_uint_eq(clutil_device_memory_in_use(clutil_device_at(test_context, 0)), 0);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("callbacks");
    TCase *tests = test_case_with_context(suite, "callbacks");
    tcase_add_test(tests, a_foreign_command_is_ordered_and_keeps_its_data);
    tcase_add_test(tests, a_host_call_sits_between_device_commands);
    tcase_add_test(tests, host_calls_run_beside_each_other);
    tcase_add_test(tests, work_goes_on_while_nobody_waits);
    tcase_add_test(tests, bad_callbacks_are_refused);
    tcase_add_test(tests, callbacks_cannot_wait_or_issue);
    tcase_add_test(tests, a_callback_may_release_a_buffer);
    return suite;
}

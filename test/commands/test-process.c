/* Tests that need a process, or a set of drivers, of their own. */
#include "support/runtime.h"

#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static void exit_with_work_in_flight(void)
{
    static int host[INTS];
    test_context = clutil_open(NULL);
    clutil_buffer *buffer = clutil_buffer_create(test_context, BYTES);
    bool failed = !buffer;
    for (size_t i = 0; i < 20 && !failed; i++)
        failed = add_to(queue_of(i / 10, (int)(i % 2)), buffer, 1) ||
                 clutil_get(queue_of(0, 0), buffer, 0, BYTES, host);
    exit(failed ? EXIT_FAILURE : EXIT_SUCCESS);
}

START_TEST(a_process_may_exit_without_closing)
{
    for (size_t run = test_setting("EXIT_RUNS", 25); run > 0; run--) {
        int status = -1;
        const pid_t child = fork();
        ck_assert_int_ge(child, 0);
        if (child == 0)
            exit_with_work_in_flight();
        ck_assert_int_eq(waitpid(child, &status, 0), child);
        ck_assert_int_eq(status, 0);
    }
}
END_TEST

/* PoCL's "basic" driver runs commands inside the calls that enqueue them. */
START_TEST(a_buffer_goes_between_unlike_drivers)
{
    setenv("POCL_DEVICES", "pthread basic", 1);
    test_context = clutil_open("all");
    ASSERT_HANDLE(test_context);
    if (clutil_device_count(test_context) < 2)
        SKIP("it needs PoCL, or two devices");
    clutil_buffer *buffer = clutil_buffer_create(test_context, BYTES);
    for (size_t device = 1; device <= 3; device++)
        ASSERT_OK(add_to(queue_of(device % 2, 0), buffer, 1));
    ASSERT_HOLDS(buffer, 3);
    ASSERT_OK(clutil_close(test_context));
}
END_TEST

START_TEST(a_device_may_be_opened_twice)
{
    test_context = clutil_open("0,0");
    ck_assert_uint_eq(clutil_device_count(test_context), 2);
    clutil_buffer *buffer = buffer_of(0);
    ASSERT_OK(add_to(queue_of(0, 0), clutil_buffer_view(buffer, 0, HALF), 1));
    ASSERT_OK(add_to(queue_of(1, 0), clutil_buffer_view(buffer, HALF, HALF), 1));
    ASSERT_HOLDS(buffer, 1);
    ASSERT_OK(clutil_close(test_context));
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("process");
    TCase *tests = test_case(suite, "own-context");
    tcase_add_test(tests, a_process_may_exit_without_closing);
    tcase_add_test(tests, a_buffer_goes_between_unlike_drivers);
    tcase_add_test(tests, a_device_may_be_opened_twice);
    return suite;
}

/* What every suite shares: its `main`, and assertions that show the library's message. */
#ifndef TEST_SUPPORT_H
#define TEST_SUPPORT_H

#include <check.h>
#include <clutil.h>
#include <string.h>

/* Each suite defines this. It must not touch OpenCL: every test runs in a child process, and PoCL
 * hangs in the child of a process that has used it. */
Suite *test_suite(void);

/* Adds an empty case to the suite. */
TCase *test_case(Suite *suite, const char *name);

/* The same, where each test starts with `test_context` open on the default devices and `test_queue`
 * as the first one's AUTO queue, and ends with a close that must succeed. */
TCase *test_case_with_context(Suite *suite, const char *name);
/* Marks a case that only varies the inputs of others. CI leaves it out under ThreadSanitizer. */
TCase *test_sweep(TCase *added);
extern clutil_context *test_context;
extern clutil_queue *test_queue;

/* An empty folder that is removed when the suite ends. Each call makes another. */
const char *test_scratch_dir(void);

/* The variable's value as a number, or `fallback` if it is not set. */
size_t test_setting(const char *variable, size_t fallback);

bool test_is_pocl(const clutil_device_facts *facts);

/* Asks PoCL for two devices, which works only before the first OpenCL call. Returns whether they
 * are the machine's devices 0 and 1. */
bool test_use_two_pocl_devices(void);

/* Runs a program, which must succeed. The list ends with NULL. */
void test_run(const char *const *command);

/* Compiles a locale, such as "de_DE" in "ISO-8859-1", and makes it the process's. */
void test_set_locale(const char *name, const char *charset);

/* Ends the test here, and has it counted as skipped. For the test's own function, since it returns.
 * The reason is a printf format and its arguments: SKIP("%s has no double precision", name). */
#define SKIP(...)                                                                                  \
    do {                                                                                           \
        test_report_skip(_i, __VA_ARGS__);                                                         \
        return;                                                                                    \
    } while (0)

void test_report_skip(int iteration, const char *format, ...) CLUTIL_PRINTF(2, 3);

#define ASSERT_OK(...)                                                                             \
    do {                                                                                           \
        const clutil_status outcome_ = (__VA_ARGS__);                                              \
        ck_assert_msg(outcome_ == CLUTIL_OK, "%.200s gave %s: %s", #__VA_ARGS__,                   \
                      clutil_status_name(outcome_), clutil_last_error());                          \
    } while (0)

/* The call returns `status`, with `words` somewhere in its message. */
#define ASSERT_FAILS(call, status, words)                                                          \
    do {                                                                                           \
        const clutil_status outcome_ = (call);                                                     \
        ck_assert_msg(outcome_ == (status) && strstr(clutil_last_error(), (words)) != NULL,        \
                      "%.200s gave %s \"%s\", not %s with \"%s\"", #call,                          \
                      clutil_status_name(outcome_), clutil_last_error(),                           \
                      clutil_status_name(status), (words));                                        \
    } while (0)

/* The same two, for calls that return a handle. */
#define ASSERT_HANDLE(handle)                                                                      \
    ck_assert_msg((handle) != NULL, "%s is NULL: %s", #handle, clutil_last_error())

#define ASSERT_NO_HANDLE(call, status, words)                                                      \
    ASSERT_FAILS((call) == NULL ? clutil_last_status() : CLUTIL_OK, status, words)

#endif

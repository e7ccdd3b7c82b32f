#include "support.h"

clutil_context *test_context;
clutil_queue *test_queue;

static void open_context(void)
{
    test_context = clutil_open(NULL);
    test_queue = clutil_device_queue(clutil_device_at(test_context, 0), CLUTIL_AUTO);
    ASSERT_HANDLE(test_queue);
}

static void close_context(void)
{
    ASSERT_OK(clutil_close(test_context));
}

TCase *test_case_with_context(Suite *suite, const char *name)
{
    TCase *added = test_case(suite, name);
    tcase_add_checked_fixture(added, open_context, close_context);
    return added;
}

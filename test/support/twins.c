#include "twins.h"

#include <stdio.h>

void open_twins(size_t budget)
{
    char memory[32];
    snprintf(memory, sizeof memory, "%zu", budget);
    test_context = clutil_open_with(&(clutil_open_options){
        sizeof(clutil_open_options), "0,0", .memory = budget ? memory : NULL, .trace = true});
    test_queue = clutil_context_queue(test_context);
    ASSERT_HANDLE(test_queue);
}

static void open_roomy_twins(void)
{
    open_twins(0);
}

static void close_twins(void)
{
    if (test_context)
        ASSERT_OK(clutil_close(test_context));
}

TCase *test_case_that_opens(Suite *suite, const char *name)
{
    TCase *added = test_case(suite, name);
    tcase_add_checked_fixture(added, NULL, close_twins);
    return added;
}

TCase *test_case_with_twins(Suite *suite, const char *name)
{
    TCase *added = test_case(suite, name);
    tcase_add_checked_fixture(added, open_roomy_twins, close_twins);
    return added;
}

clutil_kernel *kernel_from(const char *source, const char *name)
{
    clutil_kernel *kernel =
        clutil_program_kernel(clutil_program_from_source(test_context, source, NULL), name);
    ASSERT_HANDLE(kernel);
    return kernel;
}

clutil_buffer *buffer_from(const void *host, size_t bytes)
{
    clutil_buffer *buffer = clutil_buffer_create(test_context, bytes);
    ASSERT_OK(clutil_put(test_queue, buffer, 0, bytes, host));
    ASSERT_OK(clutil_buffer_wait(buffer));
    return buffer;
}

void read_buffer(clutil_buffer *buffer, void *host)
{
    ASSERT_OK(clutil_get(test_queue, buffer, 0, clutil_buffer_size(buffer), host));
    ASSERT_OK(clutil_buffer_wait(buffer));
}

struct activity take_activity(void)
{
    struct activity activity = {0};
    ASSERT_OK(clutil_finish(test_context));
    for (size_t i = 0; i < clutil_device_count(test_context); i++) {
        clutil_trace_figures figures = {.size = sizeof figures};
        ASSERT_OK(clutil_trace_measure(test_context, clutil_device_at(test_context, i), &figures));
        activity.up += figures.bytes_to_device;
        activity.down += figures.bytes_from_device;
        activity.computed |= (unsigned)(figures.compute_seconds > 0) << i;
    }
    ASSERT_OK(clutil_trace_clear(test_context));
    return activity;
}

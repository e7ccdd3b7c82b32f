/* The trace of real commands, through the public calls. */
#include "support/support.h"

#include <clutil-ext.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

enum { COUNT = 1 << 18, BYTES = COUNT * sizeof(int) };

static char path[PATH_MAX];

static const char *scratch_file(const char *name)
{
    snprintf(path, sizeof path, "%s/%s", test_scratch_dir(), name);
    return path;
}

static bool file_holds(const char *words)
{
    FILE *const file = fopen(path, "r");
    char *text = NULL;
    size_t room = 0;
    ck_assert(file && getdelim(&text, &room, '\0', file) > 0);
    const bool found = strstr(text, words) != NULL;
    free(text);
    fclose(file);
    return found;
}

static clutil_context *open_traced(void)
{
    const clutil_open_options options = {.size = sizeof options, .trace = true};
    clutil_context *const context = clutil_open_with(&options);
    ASSERT_HANDLE(context);
    return context;
}

/* A put, a launch and a get of half as much. */
static void run_work(clutil_context *context)
{
    static const char source[] = "kernel void triple(global int *x) { x[get_global_id(0)] *= 3; }";
    static int data[COUNT];
    clutil_kernel *const triple =
        clutil_program_kernel(clutil_program_from_source(context, source, NULL), "triple");
    clutil_queue *const queue = clutil_device_queue(clutil_device_at(context, 0), 3);
    clutil_buffer *const x = clutil_buffer_create(context, BYTES);
    data[0] = 7;
    ASSERT_OK(clutil_put(queue, x, 0, BYTES, data));
    ASSERT_OK(clutil_launch(queue, triple, clutil_grid_1d(COUNT, 0), x));
    ASSERT_OK(clutil_get(queue, x, 0, BYTES / 2, data));
    ASSERT_OK(clutil_finish(context));
    ck_assert_int_eq(data[0], 21);
}

static clutil_trace_figures measure(clutil_context *context, const clutil_device *device)
{
    clutil_trace_figures figures = {.size = sizeof figures};
    ASSERT_OK(clutil_trace_measure(context, device, &figures));
    return figures;
}

START_TEST(figures_follow_the_work)
{
    clutil_context *const context = open_traced();
    run_work(context);
    const clutil_trace_figures figures = measure(context, clutil_device_at(context, 0));
    ck_assert_uint_ge(figures.commands, 3);
    ck_assert_uint_eq(figures.bytes_to_device, BYTES);
    ck_assert_uint_eq(figures.bytes_from_device, BYTES / 2);
    ck_assert(figures.compute_seconds > 0 && figures.transfer_seconds > 0);
    ck_assert(figures.compute_seconds < figures.busy_seconds);
    ck_assert(figures.busy_seconds <= figures.span_seconds);
    ck_assert_uint_eq(measure(context, NULL).commands, figures.commands);

    ASSERT_OK(clutil_trace_clear(context));
    ck_assert_uint_eq(measure(context, NULL).commands, 0);
    ASSERT_OK(clutil_close(context));
}
END_TEST

START_TEST(labels_name_commands)
{
    clutil_context *const context = open_traced();
    clutil_trace_label(context, "stage <1>");
    run_work(context);
    ASSERT_OK(clutil_trace_write(context, scratch_file("labelled.svg")));
    ck_assert(file_holds("stage &lt;1&gt;") && !file_holds("triple"));

    clutil_trace_label(context, NULL);
    run_work(context);
    ASSERT_OK(clutil_trace_write(context, path));
    ck_assert(file_holds("triple"));
    ASSERT_OK(clutil_close(context));
}
END_TEST

START_TEST(the_variable_writes_at_close)
{
    ck_assert_int_eq(setenv("CLUTIL_TRACE", scratch_file(_i ? "run.json" : "run.svg"), 1), 0);
    clutil_context *const context = clutil_open(NULL);
    ASSERT_HANDLE(context);
    run_work(context);
    ASSERT_OK(clutil_close(context));
    ck_assert(file_holds(_i ? "traceEvents" : "</svg>"));
    ck_assert(file_holds("triple") && file_holds("queue 3"));
}
END_TEST

START_TEST(close_reports_a_file_it_cannot_write)
{
    ck_assert_int_eq(setenv("CLUTIL_TRACE", scratch_file("missing/run.svg"), 1), 0);
    clutil_context *const context = clutil_open(NULL);
    ASSERT_HANDLE(context);
    ASSERT_FAILS(clutil_close(context), CLUTIL_ERROR_FILE, path);
}
END_TEST

START_TEST(a_context_without_a_trace_says_how_to_get_one)
{
    ck_assert_int_eq(unsetenv("CLUTIL_TRACE"), 0);
    clutil_context *const context = clutil_open(NULL);
    ASSERT_HANDLE(context);
    ASSERT_FAILS(clutil_trace_write(context, scratch_file("run.svg")), CLUTIL_ERROR_ARGUMENT,
                 "CLUTIL_TRACE");
    ASSERT_OK(clutil_close(context));
}
END_TEST

Suite *test_suite(void)
{
    Suite *const suite = suite_create("trace");
    TCase *const tests = test_case(suite, "real commands");
    tcase_add_test(tests, figures_follow_the_work);
    tcase_add_test(tests, labels_name_commands);
    tcase_add_loop_test(tests, the_variable_writes_at_close, 0, 2);
    tcase_add_test(tests, close_reports_a_file_it_cannot_write);
    tcase_add_test(tests, a_context_without_a_trace_says_how_to_get_one);
    return suite;
}

// Every kind of callback: the context cannot close inside it, and an exception may leave it.
#include <clutil-blas.h>
#include <clutil-ext.h>

extern "C" {
#include "driver/strict.h"
#include "support/runtime.h"
}

#include <iterator>
#include <vector>

namespace
{

void (*inside)(); // what the callback does

clutil_status add_chunk(const clutil_chunk *chunk, void *)
{
    return add_to(chunk->queue, buffer_of(0), 1);
}

void on_progress(size_t, size_t, void *)
{
    inside();
}

void loop_body()
{
    const auto body = [](const clutil_chunk *chunk, void *) {
        const clutil_status status = add_chunk(chunk, nullptr);
        inside();
        return status;
    };
    clutil_parallel_for(test_context, 0, 8, 1, body, nullptr, nullptr);
}

clutil_loop_options loop_options()
{
    clutil_loop_options options{};
    options.size = sizeof options;
    return options;
}

void chunk_ended()
{
    clutil_loop_options options = loop_options();
    options.chunk_ended = [](const clutil_chunk *, clutil_status, void *) { inside(); };
    clutil_parallel_for(test_context, 0, 8, 1, add_chunk, nullptr, &options);
}

void launch_progress()
{
    std::vector<int> values(INTS);
    clutil_loop_options options = loop_options();
    options.progress = on_progress;
    clutil_parallel_launch_with(test_context, &options, kernel_named("add"),
                                clutil_grid_1d(INTS, GROUP), CLUTIL_SPLIT_IN_OUT(values.data(), 1),
                                1, 0);
}

clutil_status routine(clutil_queue *, clutil_buffer *const *, const void *)
{
    inside();
    return CLUTIL_OK;
}

void routine_on_the_contexts_queue()
{
    clutil_routine(clutil_context_queue(test_context), "r", nullptr, 0, routine, nullptr, 0, 0);
}

void routine_on_a_devices_queue()
{
    clutil_routine(queue_of(0, 0), "r", nullptr, 0, routine, nullptr, 0, 0);
}

void routine_in_a_graph()
{
    static clutil_graph *graph;
    if (!graph) {
        graph = clutil_graph_create(test_context);
        clutil_buffer *temporary = clutil_graph_temporary(graph, CLUTIL_INT32, CLUTIL_SHAPE(INTS));
        const clutil_access use = CLUTIL_READ(temporary);
        ASSERT_OK(clutil_routine(clutil_graph_queue(graph), "r", &use, 1, routine, nullptr, 0, 0));
    }
    clutil_graph_run(graph);
}

clutil_status foreign(const clutil_foreign_call *, void *)
{
    inside();
    return CLUTIL_OK;
}

void foreign_function()
{
    const clutil_access use = CLUTIL_READ(buffer_of(0));
    ASSERT_OK(clutil_finish(test_context)); // so that the function runs on this thread
    clutil_foreign(queue_of(0, 0), "f", &use, 1, foreign, nullptr, 0);
}

void attachment()
{
    const auto create = [](clutil_context *context) -> void * {
        inside();
        return context;
    };
    static const clutil_attachment type = {sizeof type, create, nullptr};
    clutil_attached(test_context, &type);
}

void multiply(const clutil_gemm_options &options)
{
    const size_t n = 96;
    const float one = 1;
    std::vector<float> a(n * n, 1), c(n * n, 1);
    clutil_gemm_problem problem{};
    problem.size = sizeof problem;
    problem.type = CLUTIL_FLOAT;
    problem.layout = CLUTIL_COL_MAJOR;
    problem.trans_a = problem.trans_b = CLUTIL_NO_TRANS;
    problem.m = problem.n = problem.k = problem.lda = problem.ldb = problem.ldc = n;
    problem.alpha = problem.beta = &one;
    problem.a = problem.b = a.data();
    problem.c = c.data();
    clutil_gemm(test_context, &problem, &options);
}

void gemm_progress()
{
    clutil_gemm_options options{};
    options.size = sizeof options;
    options.progress = on_progress;
    multiply(options);
}

void gemm_fallback()
{
    clutil_gemm_options options{};
    options.size = sizeof options;
    options.fallback = [](const clutil_gemm_problem *, void *) {
        strict_heal();
        inside();
        return CLUTIL_OK;
    };
    ASSERT_OK(clutil_close(test_context));
    test_context = clutil_open("0");
    strict_lose_device(0, 0);
    multiply(options);
}

void (*const calls[])() = {
    loop_body,
    chunk_ended,
    launch_progress,
    routine_on_the_contexts_queue,
    routine_on_a_devices_queue,
    routine_in_a_graph,
    foreign_function,
    attachment,
    gemm_progress,
    gemm_fallback,
};

size_t times_inside;

START_TEST(close_is_refused_inside_a_callback)
{
    inside = [] {
        times_inside++;
        ASSERT_FAILS(clutil_close(test_context), CLUTIL_ERROR_DEADLOCK, "close");
    };
    calls[_i]();
    ck_assert_uint_gt(times_inside, 0);
}
END_TEST

START_TEST(another_context_may_close_inside_a_callback)
{
    inside = [] {
        times_inside++;
        ASSERT_OK(clutil_close(clutil_open(nullptr)));
    };
    routine_on_a_devices_queue();
    ck_assert_uint_eq(times_inside, 1);
}
END_TEST

START_TEST(an_exception_leaves_the_context_usable)
{
    inside = [] { throw 42; };
    int caught = 0;
    try {
        calls[_i]();
    } catch (const int thrown) {
        caught = thrown;
    }
    ck_assert_int_eq(caught, 42);

    inside = [] { times_inside++; };
    calls[_i]();
    ASSERT_OK(clutil_last_status());
    ck_assert_uint_gt(times_inside, 0);
    clutil_buffer *counter = buffer_of(0);
    ASSERT_OK(add_to(queue_of(0, 0), counter, 1));
    ASSERT_HOLDS(counter, 1);
}
END_TEST

START_TEST(a_foreign_function_that_throws_taints_what_it_writes)
{
    const clutil_access use = CLUTIL_OVERWRITE(clutil_buffer_create(test_context, BYTES));
    inside = [] { throw 42; };
    try {
        clutil_foreign(queue_of(0, 0), "f", &use, 1, foreign, nullptr, 0);
    } catch (int) {
    }
    ASSERT_FAILS(clutil_buffer_wait(use.buffer), CLUTIL_ERROR_USER, "an exception left");
}
END_TEST

} // namespace

Suite *test_suite(void)
{
    Suite *suite = suite_create("unwinding");
    TCase *tests = test_case_with_context(suite, "callbacks");
    const int kinds = std::size(calls);
    tcase_add_loop_test(tests, close_is_refused_inside_a_callback, 0, kinds);
    tcase_add_test(tests, another_context_may_close_inside_a_callback);
    tcase_add_loop_test(tests, an_exception_leaves_the_context_usable, 0, kinds);
    tcase_add_test(tests, a_foreign_function_that_throws_taints_what_it_writes);
    return suite;
}

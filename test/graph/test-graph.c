/* What a graph computes, and what it refuses. */
#include "support/graphs.h"

#include <stdatomic.h>

static clutil_status add_scalar(clutil_buffer *buffer, const char *name)
{
    return clutil_launch(recorder, kernel_named("add"), clutil_grid_1d(INTS, GROUP), buffer,
                         CLUTIL_SCALAR(name), INTS);
}

/* y = x + amount, by way of a temporary. */
static void record_sum(void)
{
    clutil_buffer *sum = temporary();
    ASSERT_OK(assign(recorder, sum, input("x")));
    ASSERT_OK(add_scalar(sum, "amount"));
    ASSERT_OK(assign(recorder, output("y"), sum));
}

START_TEST(each_run_keeps_the_bindings_that_it_had)
{
    enum { RUNS = 5 };
    clutil_buffer *results[RUNS];
    record_sum();
    for (int run = 0; run < RUNS; run++) {
        clutil_buffer *x = bind_new("x", 100 * run);
        close_gate(CLUTIL_READ_WRITE(x));
        clutil_buffer_release(x);
        results[run] = bind_new("y", -1);
        ASSERT_OK(clutil_graph_bind(graph, "amount", run));
        ASSERT_OK(clutil_graph_run(graph));
    }
    clutil_graph_release(graph);
    open_gate();
    for (int run = 0; run < RUNS; run++)
        ASSERT_HOLDS(results[run], 101 * run);
}
END_TEST

START_TEST(a_run_overtakes_one_that_waits)
{
    record_sum();
    ASSERT_OK(clutil_graph_bind(graph, "amount", 1));
    close_gate(CLUTIL_READ_WRITE(bind_new("x", 10)));
    clutil_buffer *slow = bind_new("y", 0);
    ASSERT_OK(clutil_graph_run(graph));
    clutil_future *first = clutil_last_future(test_context);

    bind_new("x", 20);
    clutil_buffer *fast = bind_new("y", 0);
    ASSERT_OK(clutil_graph_run(graph));
    ASSERT_HOLDS(fast, 21);
    ck_assert(!clutil_future_done(first));
    open_gate();
    ASSERT_OK(clutil_future_wait(first));
    ASSERT_HOLDS(slow, 11);
}
END_TEST

static atomic_int calls;

static clutil_status triple(void *const *pointers, void *data)
{
    int *ints = pointers[0];
    for (size_t i = 0; i < *(const size_t *)data; i++)
        ints[i] *= 3;
    calls++;
    return CLUTIL_OK;
}

static clutil_status record_triple(clutil_buffer *buffer)
{
    const clutil_access access = CLUTIL_READ_WRITE(buffer);
    const size_t count = INTS;
    return clutil_host_call(recorder, "triple", &access, 1, triple, &count, sizeof count);
}

static clutil_status copy_raw(const clutil_foreign_call *call, void *data)
{
    (void)data;
    const cl_int code =
        clEnqueueCopyBuffer(call->queue, call->mems[1], call->mems[0], call->offsets[1],
                            call->offsets[0], HALF, 0, NULL, call->event);
    return code ? clutil_fail_cl(code, "clEnqueueCopyBuffer") : CLUTIL_OK;
}

START_TEST(records_every_kind_of_command)
{
    static int from_host[INTS / 2], to_host[INTS];
    clutil_buffer *a = temporary(), *b = temporary(), *y = output("y");
    clutil_buffer *second_half = clutil_tensor_slice(a, INTS / 2, INTS / 2);
    const clutil_access halves[] = {CLUTIL_OVERWRITE(second_half),
                                    CLUTIL_READ(CLUTIL_PART(a, 0, HALF))};
    ASSERT_OK(clutil_put(recorder, a, 0, HALF, from_host));
    ASSERT_OK(clutil_foreign(recorder, "double up", halves, 2, copy_raw, NULL, 0));
    ASSERT_OK(record_triple(a));
    ASSERT_OK(clutil_copy(recorder, b, 0, a, 0, BYTES));
    ASSERT_OK(clutil_dispatch(
        recorder, clutil_bind(kernel_named("add"), clutil_grid_1d(INTS, GROUP), b, 1, INTS)));
    ASSERT_OK(clutil_tensor_get(recorder, b, to_host));
    ASSERT_OK(fill_with(recorder, y, 7));
    ASSERT_OK(clutil_launch(recorder, kernel_named("add"), clutil_grid_1d(0, 0), y, 1, INTS));
    ASSERT_OK(clutil_finish(test_context));
    ck_assert_int_eq(calls, 0);

    for (int run = 1; run <= 2; run++) {
        for (size_t i = 0; i < INTS / 2; i++)
            from_host[i] = run;
        clutil_buffer *filled = bind_new("y", 0);
        ASSERT_OK(clutil_graph_run(graph));
        ASSERT_OK(clutil_future_wait(clutil_last_future(test_context)));
        ck_assert_uint_eq(leading(to_host, INTS, 3 * run + 1), INTS);
        ASSERT_HOLDS(filled, 7);
    }
}
END_TEST

START_TEST(temporaries_start_as_zeros_and_other_buffers_persist)
{
    clutil_buffer *scratch = temporary(), *total = buffer_of(0);
    ASSERT_OK(add_to(recorder, scratch, 5));
    ASSERT_OK(assign(recorder, output("y"), scratch));
    ASSERT_OK(add_to(recorder, total, 5));
    clutil_buffer *y = bind_new("y", 0);
    for (int run = 0; run < 3; run++) {
        ASSERT_OK(clutil_graph_run(graph));
        ASSERT_HOLDS(y, 5);
    }
    ASSERT_HOLDS(total, 15);

    ASSERT_OK(add_to(recorder, total, 100));
    ASSERT_OK(clutil_graph_run(graph));
    ASSERT_HOLDS(total, 120);
}
END_TEST

START_TEST(views_of_a_placeholder_follow_the_binding)
{
    enum { SKIPPED = 3 }; /* so that no view is aligned */
    clutil_buffer *x = input("x");
    ASSERT_OK(add_to(recorder, x, 1));
    ASSERT_OK(add_to(recorder, clutil_tensor_slice(x, SKIPPED, INTS - SKIPPED), 10));
    ASSERT_OK(add_to(recorder, x, 100));
    clutil_buffer *all = clutil_tensor_create(test_context, CLUTIL_INT32, CLUTIL_SHAPE(INTS + 1));
    ASSERT_OK(clutil_graph_bind(graph, "x", clutil_tensor_slice(all, 1, INTS)));
    ASSERT_OK(clutil_graph_run(graph));
    ASSERT_HOLDS(clutil_tensor_at(all, 0), 0);
    ASSERT_HOLDS(clutil_tensor_slice(all, 1, SKIPPED), 101);
    ASSERT_HOLDS(clutil_tensor_slice(all, 1 + SKIPPED, INTS - SKIPPED), 111);
}
END_TEST

START_TEST(bindings_that_overlap_keep_the_recorded_order)
{
    clutil_buffer *saved = temporary();
    ASSERT_OK(assign(recorder, saved, input("x")));
    ASSERT_OK(fill_with(recorder, output("y"), 2));
    ASSERT_OK(assign(recorder, output("z"), saved));
    clutil_buffer *x = bind_new("x", 1), *z = bind_new("z", 0);
    bind_new("y", 0);
    ASSERT_OK(clutil_graph_run(graph));
    ASSERT_OK(clutil_graph_bind(graph, "y", x));
    ASSERT_OK(clutil_graph_run(graph));
    ASSERT_HOLDS(z, 1);
    ASSERT_HOLDS(x, 2);
}
END_TEST

START_TEST(leaves_out_what_no_wanted_output_needs)
{
    clutil_buffer *near = output("near"), *far = output("far"), *side = temporary();
    ASSERT_OK(assign(recorder, near, input("x")));
    ASSERT_OK(assign(recorder, far, near));
    ASSERT_OK(record_triple(far));
    ASSERT_OK(assign(recorder, side, input("unused")));
    ASSERT_OK(add_scalar(side, "unused too"));

    bind_new("x", 2);
    clutil_buffer *near_result = bind_new("near", 0);
    ASSERT_OK(clutil_graph_want(graph, "far", false));
    ASSERT_OK(clutil_graph_run(graph));
    ASSERT_HOLDS(near_result, 2);
    ASSERT_OK(clutil_finish(test_context));
    ck_assert_int_eq(calls, 0);
    ck_assert_ptr_nonnull(strstr(drawing(), "\"2: triple\", fillcolor=gray"));

    bind_new("x", 5);
    clutil_buffer *far_result = bind_new("far", 0);
    ASSERT_OK(clutil_graph_want(graph, "far", true));
    ASSERT_OK(clutil_graph_want(graph, "near", false));
    ASSERT_OK(clutil_graph_run(graph));
    ASSERT_HOLDS(far_result, 15);
    ASSERT_HOLDS(near_result, 2);
}
END_TEST

START_TEST(a_launch_of_size_0_overwrites_nothing)
{
    clutil_buffer *kept = temporary();
    const clutil_grid grids[] = {clutil_grid_1d(0, GROUP), clutil_grid_3d(4, 4, 0, 0, 0, 0)};
    ASSERT_OK(fill_with(recorder, kept, 7));
    ASSERT_OK(clutil_launch(recorder, kernel_named("assign"), grids[_i], CLUTIL_OVERWRITE(kept),
                            input("unbound"), INTS));
    ASSERT_OK(assign(recorder, output("y"), kept));
    clutil_buffer *y = bind_new("y", 0);
    ASSERT_OK(clutil_graph_run(graph));
    ASSERT_HOLDS(y, 7);
}
END_TEST

static clutil_status must_not_run(clutil_queue *queue, clutil_buffer *const *buffers,
                                  const void *data)
{
    (void)queue, (void)buffers, (void)data;
    return CLUTIL_ERROR_USER;
}

/* The first reader summarises the writers of the parts, and is itself left out. */
START_TEST(many_parts_reach_a_later_reader_and_wait_for_earlier_ones)
{
    enum { PARTS = 256, READERS = 200, PART = BYTES / PARTS };
    clutil_buffer *parts = temporary(), *unwanted = temporary(), *copies[READERS];
    for (size_t i = 0; i < PARTS; i++)
        ASSERT_OK(clutil_fill(recorder, parts, i * PART, PART, &(int){7}, sizeof(int)));
    const clutil_access uses[] = {CLUTIL_READ(parts), CLUTIL_READ(input("unbound")),
                                  CLUTIL_OVERWRITE(unwanted)};
    ASSERT_OK(clutil_routine(recorder, "left out", uses, 3, must_not_run, NULL, 0, 0));
    for (size_t i = 0; i < READERS; i++)
        ASSERT_OK(assign(recorder, copies[i] = buffer_of(0), parts));
    for (size_t i = 0; i < PARTS; i++)
        ASSERT_OK(clutil_fill(recorder, parts, i * PART, PART, &(int){8}, sizeof(int)));
    ASSERT_OK(assign(recorder, output("y"), parts));
    clutil_buffer *y = bind_new("y", 0);
    ASSERT_OK(clutil_graph_run(graph));
    for (size_t i = 0; i < READERS; i++)
        ASSERT_HOLDS(copies[i], 7);
    ASSERT_HOLDS(y, 8);
}
END_TEST

START_TEST(a_failure_reaches_the_outputs_of_its_run_alone)
{
    record_sum();
    ASSERT_OK(clutil_graph_bind(graph, "amount", 1));
    spoil(bind_new("x", 0), "a bad batch");
    clutil_buffer *spoilt = bind_new("y", 0);
    ASSERT_OK(clutil_graph_run(graph));
    ASSERT_FAILS(clutil_buffer_wait(spoilt), CLUTIL_ERROR_USER, "a bad batch");
    bind_new("x", 1);
    clutil_buffer *sound = bind_new("y", 0);
    ASSERT_OK(clutil_graph_run(graph));
    ASSERT_HOLDS(sound, 2);
    ASSERT_FAILS(clutil_finish(test_context), CLUTIL_ERROR_USER, "a bad batch");
}
END_TEST

/* ---- Misuse ---------------------------------------------------------------------------------- */

#define ASSERT_REFUSED(call, words) ASSERT_FAILS(call, CLUTIL_ERROR_ARGUMENT, words)

START_TEST(issues_nothing_while_a_name_is_unbound)
{
    clutil_buffer *runs = buffer_of(0);
    ASSERT_OK(add_to(recorder, runs, 1));
    record_sum();
    clutil_buffer *y = bind_new("y", 0);
    ASSERT_REFUSED(clutil_graph_run(graph), "scalar \"amount\" is not bound");
    ASSERT_OK(clutil_graph_bind(graph, "amount", 1));
    ASSERT_REFUSED(clutil_graph_run(graph), "input \"x\" is not bound");
    bind_new("x", 1);
    ASSERT_OK(clutil_graph_run(graph));
    ASSERT_HOLDS(runs, 1);
    ASSERT_HOLDS(y, 2);
}
END_TEST

START_TEST(refuses_bindings_that_do_not_fit)
{
    clutil_context *cl = test_context;
    record_sum();
    bind_new("x", 1);
    clutil_buffer *y = bind_new("y", 0);
    ASSERT_OK(clutil_graph_bind(graph, "amount", 1));

    ASSERT_REFUSED(clutil_graph_bind(graph, "x", clutil_buffer_create(cl, 8)),
                   "input \"x\": it is int[1024], but was given 8 bytes");
    ASSERT_REFUSED(
        clutil_graph_bind(graph, "x", clutil_tensor_view(y, CLUTIL_FLOAT, CLUTIL_SHAPE(INTS))),
        "given float[1024]");
    ASSERT_REFUSED(clutil_graph_bind(
                       graph, "x", clutil_tensor_view(y, CLUTIL_INT32, CLUTIL_SHAPE(2, INTS / 2))),
                   "given int[2][512]");
    ASSERT_REFUSED(clutil_graph_bind(graph, "x", 3), "takes a buffer");
    ASSERT_REFUSED(clutil_graph_bind(graph, "x", temporary()), "placeholder");
    ASSERT_REFUSED(clutil_graph_bind(graph, "amount", y), "takes an integer");
    ASSERT_REFUSED(clutil_graph_bind(graph, "amount", INT64_MAX), "does not fit");
    ASSERT_REFUSED(clutil_graph_bind(graph, "z", y), "nothing named \"z\"; it has output \"y\"");
    ASSERT_REFUSED(clutil_graph_want(graph, "x", false), "not an output");
    ASSERT_OK(clutil_graph_run(graph));
    ASSERT_HOLDS(y, 2);
}
END_TEST

static clutil_status run_again(clutil_queue *queue, clutil_buffer *const *buffers, const void *data)
{
    (void)queue, (void)buffers, (void)data;
    return clutil_graph_run(graph);
}

START_TEST(refuses_bad_nodes)
{
    clutil_buffer *x = input("x");
    ASSERT_NO_HANDLE(output("x"), CLUTIL_ERROR_ARGUMENT, "already names the graph's input");
    ASSERT_NO_HANDLE(input(NULL), CLUTIL_ERROR_ARGUMENT, "NULL or empty");
    ASSERT_REFUSED(add_scalar(x, "x"), "already names");
    ASSERT_REFUSED(
        add_to(recorder, clutil_graph_temporary(graph, CLUTIL_FLOAT, CLUTIL_SHAPE(4)), 1),
        "tensor of float");
    ASSERT_REFUSED(clutil_copy(recorder, x, 1, temporary(), 0, BYTES), "destination");
    ASSERT_REFUSED(add_to(test_queue, x, 1), "only on that graph's queues");
    ASSERT_REFUSED(add_to(clutil_graph_queue(clutil_graph_create(test_context)), x, 1),
                   "another graph");
    ASSERT_REFUSED(clutil_launch(test_queue, kernel_named("add"), clutil_grid_1d(1, 0),
                                 buffer_of(0), CLUTIL_SCALAR("s"), 1),
                   "CLUTIL_SCALAR");
    ASSERT_FAILS(
        add_to(clutil_graph_device_queue(graph, clutil_device_at(test_context, 999)), x, 1),
        CLUTIL_ERROR_NO_DEVICE, "999");
    ASSERT_FAILS(clutil_graph_write(graph, test_scratch_dir()), CLUTIL_ERROR_FILE, "cannot write");
    ASSERT_OK(clutil_graph_run(graph)); /* none of those became a node that needs x */

    ASSERT_OK(clutil_routine(recorder, "again", NULL, 0, run_again, NULL, 0, 0));
    ASSERT_FAILS(clutil_graph_run(graph), CLUTIL_ERROR_DEADLOCK, "the graph that runs it");
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("graph");
    TCase *runs = test_case_with_graph(suite, "runs");
    tcase_add_test(runs, each_run_keeps_the_bindings_that_it_had);
    tcase_add_test(runs, a_run_overtakes_one_that_waits);
    tcase_add_test(runs, records_every_kind_of_command);
    tcase_add_test(runs, temporaries_start_as_zeros_and_other_buffers_persist);
    tcase_add_test(runs, views_of_a_placeholder_follow_the_binding);
    tcase_add_test(runs, bindings_that_overlap_keep_the_recorded_order);
    tcase_add_test(runs, leaves_out_what_no_wanted_output_needs);
    tcase_add_loop_test(runs, a_launch_of_size_0_overwrites_nothing, 0, 2);
    tcase_add_test(runs, many_parts_reach_a_later_reader_and_wait_for_earlier_ones);
    tcase_add_test(runs, a_failure_reaches_the_outputs_of_its_run_alone);
    TCase *misuse = test_case_with_graph(suite, "misuse");
    tcase_add_test(misuse, issues_nothing_while_a_name_is_unbound);
    tcase_add_test(misuse, refuses_bindings_that_do_not_fit);
    tcase_add_test(misuse, refuses_bad_nodes);
    return suite;
}

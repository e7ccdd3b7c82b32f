/* How a graph runs: on which devices, and in how many commands. */
#include "driver/strict.h"
#include "support/graphs.h"

#include <limits.h>
#include <unistd.h>

static clutil_queue *pinned_to(size_t device)
{
    return clutil_graph_device_queue(graph, clutil_device_at(test_context, device));
}

/* The first device, twice, so that every machine has two that are alike. */
static void reopen(const char *memory)
{
    const clutil_open_options options = {
        .size = sizeof options, .devices = "0,0", .memory = memory};
    ASSERT_OK(clutil_close(test_context));
    test_context = clutil_open_with(&options);
    test_queue = queue_of(0, CLUTIL_AUTO);
    new_graph();
}

/* Returns the bytes that migrated. */
static size_t run_and_wait(void)
{
    ASSERT_OK(clutil_graph_run(graph));
    clutil_future *future = clutil_last_future(test_context);
    ASSERT_OK(clutil_future_wait(future));
    return clutil_future_bytes_migrated(future);
}

static size_t count_in(const char *text, const char *words)
{
    size_t count = 0;
    for (; (text = strstr(text, words)); text++)
        count++;
    return count;
}

static size_t nodes_on_second_device(void)
{
    const char *cluster = strstr(drawing(), "cluster_1");
    return cluster ? count_in(cluster, ": add\"") : 0;
}

/* ---- Partitions ------------------------------------------------------------------------------ */

START_TEST(a_chain_is_cut_where_it_is_thin)
{
    reopen(NULL);
    clutil_buffer *first = temporary(), *second = output("y");
    for (size_t i = 0; i < 8; i++) {
        if (i == 4)
            ASSERT_OK(assign(recorder, clutil_tensor_slice(second, 0, 1), first));
        ASSERT_OK(add_to(recorder, i < 4 ? first : second, 1));
    }
    clutil_buffer *y = bind_new("y", 0);
    ck_assert_uint_eq(nodes_on_second_device(), 4);
    ck_assert_uint_eq(count_in(drawing(), "\" 4 bytes\""), 1);
    run_and_wait();
    ASSERT_HOLDS(clutil_buffer_view(y, 0, sizeof(int)), 8);
    ASSERT_HOLDS(clutil_buffer_view(y, HALF, HALF), 4);
}
END_TEST

START_TEST(branches_get_a_device_each_however_they_were_recorded)
{
    reopen(NULL);
    static int results[2][INTS];
    clutil_buffer *branches[] = {temporary(), temporary()};
    for (int i = 0; i < 2; i++)
        ASSERT_OK(fill_with(recorder, branches[i], 100 * i));
    for (size_t i = 0; i < 10; i++)
        ASSERT_OK(add_to(recorder, branches[i % 2], 1));
    for (size_t i = 0; i < 2; i++)
        ASSERT_OK(clutil_tensor_get(recorder, branches[i], results[i]));
    ck_assert_uint_eq(nodes_on_second_device(), 5);
    ck_assert_uint_eq(run_and_wait(), 0);
    ck_assert_uint_eq(leading(results[0], INTS, 5) + leading(results[1], INTS, 105),
                      2 * (size_t)INTS);
}
END_TEST

START_TEST(pinned_nodes_stay_and_crossing_edges_migrate)
{
    reopen(NULL);
    clutil_buffer *x = temporary();
    ASSERT_OK(fill_with(recorder, x, 10));
    ASSERT_OK(add_to(pinned_to(1), x, 1));
    ASSERT_OK(assign(pinned_to(0), output("y"), x));
    clutil_buffer *y = bind_new("y", 0);
    ck_assert_uint_eq(nodes_on_second_device(), 1);
    ck_assert_uint_eq(run_and_wait(), BYTES);
    ASSERT_HOLDS(y, 11);
}
END_TEST

START_TEST(a_kernel_goes_where_it_was_built)
{
    reopen(NULL);
    const clutil_program_options options = {.size = sizeof options,
                                            .device = clutil_device_at(test_context, 1)};
    clutil_kernel *kernel = clutil_program_kernel(
        clutil_program_build(test_context,
                             "kernel void add(global int *x) { x[get_global_id(0)]++; }", &options),
        "add");
    clutil_buffer *x = buffer_of(0);
    const clutil_grid grid = clutil_grid_1d(INTS, GROUP);
    ASSERT_FAILS(clutil_launch(pinned_to(0), kernel, grid, x), CLUTIL_ERROR_ARGUMENT, "not built");
    for (size_t i = 0; i < 6; i++)
        ASSERT_OK(clutil_launch(recorder, kernel, grid, x));
    run_and_wait();
    ASSERT_HOLDS(x, 6);
}
END_TEST

START_TEST(any_name_can_be_drawn)
{
    ASSERT_OK(add_to(recorder, input("a \"b\" \\ \xff"), 1));
    ck_assert_ptr_nonnull(strstr(drawing(), "\"a \\\"b\\\" \\\\ \xEF\xBF\xBD\\nint[1024]\""));
}
END_TEST

static clutil_status do_nothing(void *const *pointers, void *data)
{
    (void)pointers, (void)data;
    return CLUTIL_OK;
}

START_TEST(graphviz_reads_any_name)
{
    static const char check[] =
        "import subprocess, xml.dom.minidom as dom\n"
        "run = subprocess.run(['dot', '-Tsvg', 'a \"b\".dot'], capture_output=True, check=True)\n"
        "assert not run.stderr, run.stderr\n"
        "texts = dom.parseString(run.stdout).getElementsByTagName('text')\n"
        "assert '<\"\\xe9\"> &lt; \\\\N {a|b} \\\\' in [t.firstChild.data for t in texts]\n";
    ASSERT_OK(add_to(recorder, input("<\"\xc3\xa9\"> &lt; \\N {a|b} \\"), 1));
    for (int c = 1; c <= UCHAR_MAX; c++) {
        const char name[] = {(char)c, '"', (char)c, '\0'};
        const clutil_access access = CLUTIL_READ_WRITE(output(name));
        ASSERT_OK(clutil_host_call(recorder, name, &access, 1, do_nothing, NULL, 0));
    }
    ck_assert_int_eq(chdir(test_scratch_dir()), 0);
    ASSERT_OK(clutil_graph_write(graph, "a \"b\".dot"));
    test_run((const char *[]){"python3", "-c", check, NULL});
}
END_TEST

/* ---- Chains ---------------------------------------------------------------------------------- */

/* While the device is paused, so that none is released. */
static size_t events_of_a_run(void)
{
    ASSERT_OK(clutil_finish(test_context));
    strict_pause(true);
    const size_t before = strict_live(STRICT_EVENT);
    ASSERT_OK(clutil_graph_run(graph));
    const size_t events = strict_live(STRICT_EVENT) - before;
    strict_pause(false);
    return events;
}

START_TEST(dependent_launches_share_an_event)
{
    clutil_buffer *counters[] = {buffer_of(0), buffer_of(0)};
    for (size_t i = 0; i < 200; i++)
        ASSERT_OK(add_to(pinned_to(0), counters[i % 2], 1));
    ck_assert_uint_le(events_of_a_run(), 4);
    ASSERT_HOLDS(counters[0], 100);
    ASSERT_HOLDS(counters[1], 100);
}
END_TEST

START_TEST(so_do_more_independent_ones_than_there_are_queues)
{
    enum { LAUNCHES = 128 };
    clutil_buffer *counters[LAUNCHES];
    for (size_t i = 0; i < LAUNCHES; i++)
        ASSERT_OK(add_to(pinned_to(0), counters[i] = buffer_of(0), 1));
    ck_assert_uint_eq(events_of_a_run(), 32);
    for (size_t i = 0; i < LAUNCHES; i++)
        ASSERT_HOLDS(counters[i], 1);
}
END_TEST

START_TEST(a_launch_does_not_wait_for_a_later_one)
{
    clutil_program *program =
        clutil_program_from_source(test_context,
                                   "kernel void sum(global int *y, global const int *x)\n"
                                   "{ y[get_global_id(0)] += x[get_global_id(0)]; }",
                                   NULL);
    clutil_buffer *early = buffer_of(1), *late = buffer_of(10);
    ASSERT_OK(add_to(pinned_to(0), early, 1));
    ASSERT_OK(clutil_launch(pinned_to(0), clutil_program_kernel(program, "sum"),
                            clutil_grid_1d(INTS, GROUP), late, early));
    clutil_program_release(program);
    close_gate(CLUTIL_READ_WRITE(late));
    if (_i) /* so that it waits for a command on the device, and not for a migration */
        ASSERT_OK(add_to(test_queue, late, 0));
    ASSERT_OK(clutil_graph_run(graph));

    int values[INTS];
    ASSERT_OK(clutil_tensor_get(test_queue, early, values));
    ASSERT_OK(clutil_future_wait(clutil_last_future(test_context)));
    ck_assert_uint_eq(leading(values, INTS, 2), INTS);
    open_gate();
    ASSERT_HOLDS(late, 12);

    ck_assert_uint_eq(events_of_a_run(), 1);
    clutil_graph_release(graph);
    ASSERT_HOLDS(late, 15);
}
END_TEST

START_TEST(a_long_chain_fits_a_small_budget)
{
    reopen("64K");
    clutil_buffer *x = input("x");
    for (size_t i = 0; i < 40; i++) {
        clutil_buffer *next = i < 39 ? temporary() : output("y");
        ASSERT_OK(assign(pinned_to(0), next, x));
        ASSERT_OK(add_to(pinned_to(0), x = next, 1));
    }
    bind_new("x", 2);
    clutil_buffer *y = bind_new("y", 0);
    ck_assert_uint_eq(run_and_wait(), 0);
    ASSERT_HOLDS(y, 42);
    ck_assert_uint_eq(clutil_device_memory_in_use(clutil_queue_device(test_queue)),
                      2 * (size_t)BYTES);
}
END_TEST

START_TEST(nothing_is_issued_if_a_node_exceeds_the_budget)
{
    reopen("64K");
    clutil_buffer *runs = buffer_of(0);
    clutil_buffer *huge = clutil_buffer_create(test_context, 32 * (size_t)BYTES);
    ASSERT_OK(add_to(recorder, runs, 1));
    ASSERT_OK(add_to(recorder, huge, 1));
    ASSERT_FAILS(clutil_graph_run(graph), CLUTIL_ERROR_DEVICE_MEMORY, "node 1 (add) needs more");
    ASSERT_HOLDS(runs, 0);
}
END_TEST

START_TEST(a_chain_that_fails_halfway_taints_what_it_writes)
{
    clutil_buffer *x = buffer_of(0);
    for (size_t i = 0; i < 5; i++)
        ASSERT_OK(add_to(pinned_to(0), x, 1));
    run_and_wait();
    if (_i) {
        strict_fail_command(STRICT_KERNEL, 3);
        ASSERT_OK(clutil_graph_run(graph));
    } else {
        strict_fail_call("clEnqueueNDRangeKernel", 3, CL_INVALID_OPERATION);
        ASSERT_FAILS(clutil_graph_run(graph), CLUTIL_ERROR_DRIVER, "add and the 4 after it");
    }
    ck_assert_int_ne(clutil_buffer_wait(x), CLUTIL_OK);
    ck_assert_int_eq(clutil_finish(test_context) != CLUTIL_OK, _i);

    ASSERT_OK(fill_with(test_queue, x, 10));
    run_and_wait();
    ASSERT_HOLDS(x, 15);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("graph-plan");
    TCase *partitions = test_case_with_graph(suite, "partitions");
    tcase_add_test(partitions, a_chain_is_cut_where_it_is_thin);
    tcase_add_test(partitions, branches_get_a_device_each_however_they_were_recorded);
    tcase_add_test(partitions, pinned_nodes_stay_and_crossing_edges_migrate);
    tcase_add_test(partitions, a_kernel_goes_where_it_was_built);
    tcase_add_test(partitions, any_name_can_be_drawn);
    tcase_add_test(partitions, graphviz_reads_any_name);
    TCase *chains = test_case_with_graph(suite, "chains");
    tcase_add_test(chains, dependent_launches_share_an_event);
    tcase_add_test(chains, so_do_more_independent_ones_than_there_are_queues);
    tcase_add_loop_test(chains, a_launch_does_not_wait_for_a_later_one, 0, 2);
    tcase_add_test(chains, a_long_chain_fits_a_small_budget);
    tcase_add_test(chains, nothing_is_issued_if_a_node_exceeds_the_budget);
    tcase_add_loop_test(chains, a_chain_that_fails_halfway_taints_what_it_writes, 0, 2);
    return suite;
}

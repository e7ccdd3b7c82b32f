/* The context's queue, which picks the device. */
#include "support/runtime.h"

#include <clutil-blas.h>
#include <stdio.h>
#include <stdlib.h>

enum { DEVICES = 3, MANY = 30 };

/* Opens the machine's first device several times over, and returns the placing queue. The cache is
 * empty, because rates that other suites have measured would change the placement. */
static clutil_queue *open_alike(size_t room_for_buffers)
{
    char budget[32] = "64M";
    if (room_for_buffers)
        snprintf(budget, sizeof budget, "%zu", room_for_buffers * clutil_buffer_footprint(BYTES));
    test_context = clutil_open_with(
        &(clutil_open_options){sizeof(clutil_open_options), .devices = "0,0,0", .memory = budget,
                               .cache_dir = test_scratch_dir(), .trace = true});
    clutil_queue *const queue = clutil_context_queue(test_context);
    ASSERT_HANDLE(queue);
    return queue;
}

static clutil_trace_figures figures_of(size_t device)
{
    clutil_trace_figures figures = {.size = sizeof figures};
    ASSERT_OK(clutil_finish(test_context));
    ASSERT_OK(clutil_trace_measure(test_context, clutil_device_at(test_context, device), &figures));
    return figures;
}

static clutil_status copy_first_int(const clutil_foreign_call *call, void *data)
{
    (void)data;
    const cl_int code =
        clEnqueueCopyBuffer(call->queue, call->mems[0], call->mems[1], call->offsets[0],
                            call->offsets[1], sizeof(int), 0, NULL, call->event);
    return code == CL_SUCCESS ? CLUTIL_OK : clutil_fail_cl(code, "copy");
}

static clutil_status double_ints(void *const *pointers, void *data)
{
    (void)data;
    int *const ints = pointers[0];
    for (size_t i = 0; i < INTS; i++)
        ints[i] *= 2;
    return CLUTIL_OK;
}

static void try_every_kind(clutil_queue *queue)
{
    clutil_buffer *x = clutil_buffer_create(test_context, BYTES);
    clutil_buffer *y = clutil_buffer_create(test_context, BYTES);
    int given[INTS], got[INTS] = {0};
    for (int i = 0; i < INTS; i++)
        given[i] = i;
    ASSERT_OK(clutil_put(queue, x, 0, BYTES, given));
    ASSERT_OK(fill_with(queue, y, 7));
    ASSERT_OK(add_to(queue, x, 1));
    ASSERT_OK(clutil_copy(queue, y, HALF, x, HALF, HALF));
    const clutil_access uses[] = {CLUTIL_READ(x), CLUTIL_READ_WRITE(y)};
    ASSERT_OK(clutil_foreign(queue, "first", uses, 2, copy_first_int, NULL, 0));
    ASSERT_OK(clutil_host_call(queue, "double", &uses[1], 1, double_ints, NULL, 0));
    ASSERT_OK(clutil_launch(queue, kernel_named("look"), clutil_grid_1d(0, 0), y));
    ASSERT_OK(clutil_get(queue, y, 0, BYTES, got));
    clutil_future *const future = clutil_last_future(test_context);
    ASSERT_OK(clutil_future_wait(future));
    clutil_future_release(future);
    for (int i = 0; i < INTS; i++)
        ck_assert_int_eq(got[i], i == 0 || i >= INTS / 2 ? 2 * (i + 1) : 14);
}

START_TEST(every_kind_of_command_works_on_the_default_devices)
{
    clutil_queue *const queue = clutil_context_queue(test_context);
    ck_assert_ptr_eq(clutil_queue_context(queue), test_context);
    ck_assert_ptr_null(clutil_queue_device(queue));
    try_every_kind(queue);
}
END_TEST

START_TEST(every_kind_of_command_works_on_several)
{
    clutil_queue *const queue = open_alike(0);
    for (int round = 0; round < 5; round++)
        try_every_kind(queue);
    ASSERT_OK(clutil_close(test_context));
}
END_TEST

START_TEST(gemm_is_placed_as_one_command)
{
    clutil_queue *const queue = open_alike(0);
    enum { N = 32 };
    float values[N * N];
    for (int i = 0; i < N * N; i++)
        values[i] = 1;
    clutil_buffer *ones = clutil_buffer_create(test_context, sizeof values);
    clutil_buffer *c = clutil_buffer_create(test_context, sizeof values);
    ASSERT_OK(clutil_put(queue, ones, 0, sizeof values, values));
    for (int round = 0; round < 3; round++)
        ASSERT_OK(clutil_enqueue_sgemm(queue, CLUTIL_ROW_MAJOR, CLUTIL_NO_TRANS, CLUTIL_NO_TRANS, N,
                                       N, N, 1, ones, N, ones, N, 1, c, N));
    ASSERT_OK(clutil_get(queue, c, 0, sizeof values, values));
    ASSERT_OK(clutil_close(test_context));
    for (int i = 0; i < N * N; i++)
        ck_assert_float_eq(values[i], 3 * N);
}
END_TEST

/* With buffers of their own, and with views of one. The gate keeps the devices' backlogs still. */
START_TEST(independent_work_reaches_every_device)
{
    clutil_queue *const queue = open_alike(0);
    clutil_buffer *whole = clutil_buffer_create(test_context, (size_t)MANY * BYTES);
    clutil_buffer *input = buffer_of(5), *outputs[MANY];
    close_gate(CLUTIL_READ_WRITE(input));
    for (size_t i = 0; i < MANY; i++) {
        outputs[i] = _i ? clutil_buffer_view(whole, i * BYTES, BYTES)
                        : clutil_buffer_create(test_context, BYTES);
        ASSERT_OK(assign(queue, outputs[i], input));
    }
    open_gate();
    for (size_t device = 0; device < DEVICES; device++)
        ck_assert_uint_ge(figures_of(device).commands, MANY / DEVICES - 1);
    for (size_t i = 0; i < MANY; i++)
        ASSERT_HOLDS(outputs[i], 5);
    ASSERT_OK(clutil_close(test_context));
}
END_TEST

/* Running freely, and with a backlog that makes the other devices look idle. */
START_TEST(a_chain_stays_where_its_data_is)
{
    clutil_queue *const queue = open_alike(0);
    clutil_buffer *buffer = clutil_buffer_create(test_context, BYTES), *held = buffer_of(1);
    ASSERT_OK(clutil_finish(test_context));
    ASSERT_OK(clutil_trace_clear(test_context));
    if (_i)
        close_gate(CLUTIL_READ_WRITE(held));
    ASSERT_OK(assign(queue_of(1, CLUTIL_AUTO), buffer, held));
    for (int i = 0; i < MANY; i++)
        ASSERT_OK(add_to(queue, buffer, 1));
    open_gate();
    ck_assert_uint_gt(figures_of(1).commands, MANY);
    ck_assert_uint_eq(figures_of(1).bytes_from_device, 0);
    ASSERT_HOLDS(buffer, MANY + 1);
    ASSERT_OK(clutil_close(test_context));
}
END_TEST

START_TEST(a_kernel_goes_where_it_is_built)
{
    clutil_queue *const queue = open_alike(0);
    const clutil_program_options options = {sizeof options,
                                            .device = clutil_device_at(test_context, 2)};
    clutil_program *const program = clutil_program_build(
        test_context, "kernel void mark(global int *x) { x[get_global_id(0)] = CLUTIL_DEVICE_ID; }",
        &options);
    clutil_buffer *buffer = buffer_of(9);
    ASSERT_OK(clutil_launch(queue, clutil_program_kernel(program, "mark"),
                            clutil_grid_1d(INTS, GROUP), buffer));
    ASSERT_HOLDS(buffer, 2);
    ASSERT_OK(clutil_close(test_context));
}
END_TEST

static clutil_status spin(clutil_queue *queue, clutil_buffer *const *buffers, const void *turns)
{
    return clutil_launch(queue, kernel_named("slow_one"), clutil_grid_1d(GROUP, GROUP), buffers[0],
                         *(const int *)turns);
}

static void issue_spin(const clutil_device *owner, int turns)
{
    const clutil_access access =
        CLUTIL_OVERWRITE(clutil_buffer_create(test_context, GROUP * sizeof(int)));
    ASSERT_OK(clutil_task(clutil_context_queue(test_context), "spin", &access, 1, spin, &turns,
                          sizeof turns,
                          &(clutil_task_options){sizeof(clutil_task_options), .owner = owner}));
}

START_TEST(one_slow_sample_does_not_shut_a_device_out_of_later_runs)
{
    const clutil_open_options options = {sizeof options, "0,0", .cache_dir = test_scratch_dir(),
                                         .trace = true};
    test_context = clutil_open_with(&options);
    for (int i = 0; i < 3; i++)
        issue_spin(clutil_device_at(test_context, 0), 1000);
    issue_spin(clutil_device_at(test_context, 1), 10000000);
    ASSERT_OK(clutil_close(test_context));

    test_context = clutil_open_with(&options);
    for (int i = 0; i < 4; i++)
        issue_spin(NULL, 1000000);
    ck_assert_uint_gt(figures_of(1).commands, 0);
    ASSERT_OK(clutil_close(test_context));
}
END_TEST

/* A device's default budget is divided among its repeats, but not with its neighbours. */
START_TEST(a_large_buffer_goes_where_it_fits)
{
    setenv("POCL_MEMORY_LIMIT", "1", 1);
    if (!test_use_two_pocl_devices())
        SKIP("it needs PoCL as the first platform");
    test_context = clutil_open("0,0,0,0,0,0,0,0,1");
    ASSERT_HANDLE(test_context);
    const size_t last = clutil_device_count(test_context) - 1;
    const size_t bytes = clutil_device_budget(clutil_device_at(test_context, 0)) + 1;
    clutil_device *const roomy = clutil_device_at(test_context, last);
    clutil_buffer *large = clutil_buffer_create(test_context, bytes);
    clutil_buffer *start = clutil_buffer_view(large, 0, BYTES);
    ASSERT_OK(clutil_launch(clutil_context_queue(test_context), kernel_named("add"),
                            clutil_grid_1d(INTS, GROUP), large, 3, INTS));
    ASSERT_OK(clutil_finish(test_context));
    ck_assert_uint_ge(clutil_device_memory_in_use(roomy), bytes);
    ASSERT_HOLDS(start, 3);
    ASSERT_OK(clutil_close(test_context));
}
END_TEST

START_TEST(a_working_set_may_be_several_budgets)
{
    clutil_queue *const queue = open_alike(2);
    clutil_buffer *buffers[MANY];
    for (int i = 0; i < MANY; i++)
        ASSERT_OK(fill_with(queue, buffers[i] = clutil_buffer_create(test_context, BYTES), i));
    for (int i = 0; i < 3 * MANY; i++)
        ASSERT_OK(add_to(queue, buffers[i % MANY], 100));
    for (int i = 1; i < MANY; i += 2)
        ASSERT_OK(assign(queue, buffers[i], buffers[MANY - 1 - i]));
    for (int i = 0; i < MANY; i++)
        ASSERT_HOLDS(buffers[i], 300 + (i % 2 ? MANY - 1 - i : i));
    ASSERT_OK(clutil_close(test_context));
}
END_TEST

START_TEST(refusals_and_failures_name_their_cause)
{
    clutil_queue *const queue = open_alike(1);
    clutil_buffer *from = buffer_of(1), *to = buffer_of(2);
    ASSERT_FAILS(assign(queue, to, from), CLUTIL_ERROR_DEVICE_MEMORY, "budget");
    ASSERT_OK(clutil_finish(test_context));
    ASSERT_HOLDS(to, 2);
    spoil(from, "spilt");
    ASSERT_OK(add_to(queue, from, 1));
    ASSERT_FAILS(clutil_future_wait(clutil_last_future(test_context)), CLUTIL_ERROR_USER, "spilt");
    ASSERT_FAILS(clutil_close(test_context), CLUTIL_ERROR_USER, "spilt");
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("placement");
    tcase_add_test(test_case_with_context(suite, "default"),
                   every_kind_of_command_works_on_the_default_devices);
    TCase *tests = test_case(suite, "own-context");
    tcase_add_test(tests, every_kind_of_command_works_on_several);
    tcase_add_test(tests, gemm_is_placed_as_one_command);
    tcase_add_loop_test(tests, independent_work_reaches_every_device, 0, 2);
    tcase_add_loop_test(tests, a_chain_stays_where_its_data_is, 0, 2);
    tcase_add_test(tests, a_kernel_goes_where_it_is_built);
    tcase_add_test(tests, a_large_buffer_goes_where_it_fits);
    tcase_add_test(tests, one_slow_sample_does_not_shut_a_device_out_of_later_runs);
    tcase_add_test(tests, a_working_set_may_be_several_budgets);
    tcase_add_test(tests, refusals_and_failures_name_their_cause);
    return suite;
}

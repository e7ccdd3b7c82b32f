/* A program that has a cl_context, cl_mems, queues and events of its own. */
#include "support/runtime.h"

#include <stdatomic.h>
#include <unistd.h>

enum { MOST_DEVICES = 2 };

/* One cl_context, for the first devices of the platform that the library would choose. */
static struct {
    cl_context context;
    cl_device_id ids[MOST_DEVICES];
    cl_command_queue queue;
    clutil_device *device; /* the queue's */
} own;

static void open_own(void)
{
    clutil_context *const usual = clutil_open(NULL);
    ASSERT_HANDLE(usual);
    cl_platform_id platform = NULL;
    clGetDeviceInfo(clutil_device_cl_id(clutil_device_at(usual, 0)), CL_DEVICE_PLATFORM,
                    sizeof(cl_platform_id), &platform, NULL);
    ASSERT_OK(clutil_close(usual));

    cl_uint count = 0;
    clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, MOST_DEVICES, own.ids, &count);
    count = count < MOST_DEVICES ? count : MOST_DEVICES;
    own.context = clCreateContext(NULL, count, own.ids, NULL, NULL, NULL);
    own.queue = clCreateCommandQueue(own.context, own.ids[0], 0, NULL);
    const clutil_cl_device devices[] = {{own.context, own.ids[0]}, {own.context, own.ids[1]}};
    test_context = clutil_open_cl(devices, count, NULL);
    ASSERT_HANDLE(test_context);
    own.device = clutil_device_at(test_context, 0);
    test_queue = queue_of(0, CLUTIL_AUTO);
}

static void close_own(void)
{
    clReleaseCommandQueue(own.queue);
    clReleaseContext(own.context);
    ASSERT_OK(clutil_close(test_context));
}

static cl_mem mem_of(int value)
{
    int ints[INTS];
    for (size_t i = 0; i < INTS; i++)
        ints[i] = value;
    return clCreateBuffer(own.context, CL_MEM_COPY_HOST_PTR, BYTES, ints, NULL);
}

/* After the event, if there is one. Releases both. */
static void expect_in_mem(cl_mem mem, cl_event ready, int value)
{
    int ints[INTS];
    ck_assert_int_eq(clEnqueueReadBuffer(own.queue, mem, CL_TRUE, 0, BYTES, ints, ready != NULL,
                                         ready ? &ready : NULL, NULL),
                     CL_SUCCESS);
    ck_assert_uint_eq(leading(ints, INTS, value), INTS);
    clReleaseMemObject(mem);
    if (ready)
        clReleaseEvent(ready);
}

static clutil_buffer *wrap_and_release(cl_mem mem)
{
    clutil_buffer *const buffer = clutil_buffer_from_cl_mem(own.device, mem);
    clReleaseMemObject(mem);
    return buffer;
}

START_TEST(the_device_works_in_the_cl_mem)
{
    ck_assert_ptr_eq(clutil_device_cl_context(own.device), own.context);
    ck_assert_ptr_eq(clutil_device_cl_id(own.device), own.ids[0]);
    cl_mem mem = mem_of(1);
    clutil_buffer *buffer = clutil_buffer_from_cl_mem(own.device, mem);
    ASSERT_OK(add_to(test_queue, buffer, 10));
    ASSERT_OK(clutil_buffer_wait(buffer));
    ck_assert_uint_eq(clutil_device_memory_in_use(own.device), 0);
    expect_in_mem(mem, NULL, 11);
    ASSERT_OK(add_to(test_queue, buffer, 100));
    ASSERT_HOLDS(buffer, 111);
}
END_TEST

START_TEST(what_another_device_writes_comes_back)
{
    cl_mem mem = mem_of(1);
    clutil_buffer *buffer = clutil_buffer_from_cl_mem(own.device, mem);
    ASSERT_OK(add_to(queue_of(1, 0), buffer, 10));
    clutil_buffer_release(buffer);
    ASSERT_OK(clutil_finish(test_context));
    expect_in_mem(mem, NULL, 11);
}
END_TEST

START_TEST(a_cl_mem_may_be_wrapped_for_each_call)
{
    cl_mem mem = mem_of(0);
    for (int i = 0; i < 20; i++) {
        clutil_buffer *buffer = clutil_buffer_from_cl_mem(own.device, mem);
        ASSERT_OK(add_to(queue_of((size_t)i / 3, i % 3), buffer, 1));
        clutil_buffer_release(buffer);
    }
    ASSERT_OK(clutil_finish(test_context));
    expect_in_mem(mem, NULL, 20);
}
END_TEST

START_TEST(buffers_of_one_cl_mem_see_each_other)
{
    cl_mem mem = mem_of(0);
    clutil_buffer *first = clutil_buffer_from_cl_mem(own.device, mem);
    clutil_buffer *second = wrap_and_release(mem);
    ASSERT_OK(add_to(queue_of(1, 0), first, 1));
    ASSERT_OK(add_to(test_queue, second, 10));
    ASSERT_HOLDS(first, 11);
    clutil_buffer_release(first);
    ASSERT_HOLDS(second, 11);
}
END_TEST

/* Its last holder is a view, or a bound kernel. */
START_TEST(no_copy_outlives_the_buffer)
{
    cl_mem mem = mem_of(0);
    clutil_buffer *whole = clutil_buffer_from_cl_mem(own.device, mem);
    clutil_buffer *half = clutil_buffer_view(whole, 0, HALF);
    clutil_bound *bound = _i ? clutil_bind(kernel_named("look"), clutil_grid_1d(1, 1), half) : NULL;
    clutil_buffer_release(whole);
    ASSERT_OK(add_to(queue_of(1, 0), half, 1));
    ASSERT_OK(clutil_buffer_wait(half));
    clutil_buffer_release(half);
    clutil_bound_release(bound);

    clEnqueueFillBuffer(own.queue, mem, &(int){50}, sizeof(int), 0, BYTES, 0, NULL, NULL);
    clFinish(own.queue);
    whole = wrap_and_release(mem);
    ASSERT_OK(add_to(queue_of(1, 0), whole, 1));
    ASSERT_HOLDS(whole, 51);
}
END_TEST

START_TEST(a_cl_mem_is_outside_the_budget)
{
    ASSERT_OK(clutil_close(test_context));
    const clutil_open_options options = {sizeof options, .memory = "1K"};
    test_context = clutil_open_cl(&(clutil_cl_device){own.context, own.ids[0]}, 1, &options);
    own.device = clutil_device_at(test_context, 0);
    clutil_buffer *buffer = wrap_and_release(mem_of(0));
    clutil_graph *graph = clutil_graph_create(test_context);
    ASSERT_OK(add_to(clutil_graph_queue(graph), buffer, 1));
    ASSERT_OK(clutil_graph_run(graph));
    ASSERT_OK(add_to(clutil_context_queue(test_context), buffer, 10));
    ASSERT_HOLDS(buffer, 11);
}
END_TEST

START_TEST(events_order_commands_both_ways)
{
    cl_mem mem = mem_of(0);
    clutil_buffer *buffer = clutil_buffer_from_cl_mem(own.device, mem);
    const clutil_access writes = CLUTIL_OVERWRITE(buffer), reads = CLUTIL_READ(buffer);
    const int value = 5;
    cl_event gate = clCreateUserEvent(own.context, NULL), filled = NULL;
    clEnqueueFillBuffer(own.queue, mem, &value, sizeof value, 0, BYTES, 1, &gate, &filled);
    ASSERT_OK(clutil_after_cl_event(own.device, filled, &writes, 1));
    clReleaseEvent(filled);
    ASSERT_OK(add_to(test_queue, buffer, 10));
    ASSERT_OK(add_to(queue_of(1, 0), buffer, 100));
    usleep(20000);
    clSetUserEventStatus(gate, CL_COMPLETE);
    clReleaseEvent(gate);

    cl_event ready = clutil_cl_event_for(own.device, &reads, 1);
    ASSERT_HANDLE(ready);
    expect_in_mem(mem, ready, 115);
}
END_TEST

START_TEST(a_user_event_holds_back_only_what_conflicts)
{
    static int host[INTS];
    const clutil_access writes = CLUTIL_OVERWRITE(CLUTIL_HOST(host, BYTES));
    cl_event filled = clCreateUserEvent(own.context, NULL);
    clutil_buffer *buffer = buffer_of(0);
    ASSERT_OK(clutil_after_cl_event(own.device, filled, &writes, 1));
    ASSERT_OK(clutil_put(test_queue, buffer, 0, BYTES, host));
    ASSERT_HOLDS(buffer_of(2), 2);
    for (size_t i = 0; i < INTS; i++)
        host[i] = 3;
    clSetUserEventStatus(filled, CL_COMPLETE);
    clReleaseEvent(filled);
    ASSERT_HOLDS(buffer, 3);
}
END_TEST

static clutil_status do_nothing(void *const *pointers, void *data)
{
    (void)pointers, (void)data;
    return CLUTIL_OK;
}

START_TEST(pending_events_take_no_threads)
{
    cl_event pending = clCreateUserEvent(own.context, NULL);
    for (int i = 0; i < 100; i++)
        ASSERT_OK(clutil_after_cl_event(own.device, pending, NULL, 0));
    ASSERT_OK(clutil_host_call(test_queue, "nothing", NULL, 0, do_nothing, NULL, 0));
    ASSERT_OK(clutil_future_wait(clutil_last_future(test_context)));
    clSetUserEventStatus(pending, CL_COMPLETE);
    clReleaseEvent(pending);
}
END_TEST

static clutil_status note_the_call(void *const *pointers, void *data)
{
    (void)data;
    atomic_store((atomic_bool *)pointers[0], true);
    return CLUTIL_OK;
}

START_TEST(an_event_is_seen_while_nobody_waits)
{
    static atomic_bool called;
    const clutil_access access = CLUTIL_HOST(&called, sizeof called);
    cl_event pending = clCreateUserEvent(own.context, NULL);
    ASSERT_OK(clutil_after_cl_event(own.device, pending, &access, 1));
    usleep(5000);
    ASSERT_OK(clutil_host_call(test_queue, "note", &access, 1, note_the_call, NULL, 0));
    usleep(5000);
    ck_assert(!called);
    clSetUserEventStatus(pending, CL_COMPLETE);
    clReleaseEvent(pending);
    while (!called)
        usleep(200);
}
END_TEST

START_TEST(failures_cross_both_ways)
{
    clutil_buffer *buffer = wrap_and_release(mem_of(0));
    const clutil_access access = CLUTIL_READ_WRITE(buffer);
    cl_event failed = clCreateUserEvent(own.context, NULL);
    ASSERT_OK(clutil_after_cl_event(own.device, failed, &access, 1));
    clSetUserEventStatus(failed, CL_INVALID_VALUE);
    clReleaseEvent(failed);
    ASSERT_NO_HANDLE(clutil_cl_event_for(own.device, &access, 1), CLUTIL_ERROR_DRIVER,
                     "CL_INVALID_VALUE");
    clutil_finish(test_context);
    ASSERT_OK(fill_with(test_queue, buffer, 1));
    ASSERT_HOLDS(buffer, 1);
}
END_TEST

START_TEST(a_kernel_can_be_launched_by_hand)
{
    const char *const source = "kernel __attribute__((reqd_work_group_size(8, 1, 1)))\n"
                               "void twice(global int *x) { x[get_global_id(0)] *= 2; }";
    clutil_kernel *twice =
        clutil_program_kernel(clutil_program_from_source(test_context, source, NULL), "twice");
    clutil_kernel_facts facts = {.size = sizeof facts};
    ASSERT_OK(clutil_kernel_describe(twice, own.device, &facts));
    ck_assert(facts.required_group[0] == 8 && facts.required_group[2] == 1);
    ck_assert(facts.max_group_size >= 8 && facts.preferred_multiple >= 1);

    cl_kernel raw = clutil_kernel_create_cl_kernel(twice, own.device);
    ASSERT_HANDLE(raw);
    cl_mem mem = mem_of(3);
    clSetKernelArg(raw, 0, sizeof(cl_mem), &mem);
    clutil_buffer *other = buffer_of(5);
    ASSERT_OK(clutil_launch(test_queue, twice, clutil_grid_1d(INTS, 8), other));
    ASSERT_HOLDS(other, 10);
    clEnqueueNDRangeKernel(own.queue, raw, 1, NULL, &(size_t){INTS}, facts.required_group, 0, NULL,
                           NULL);
    expect_in_mem(mem, NULL, 6);
    clReleaseKernel(raw);

    facts.size = 0;
    ASSERT_FAILS(clutil_kernel_describe(twice, own.device, &facts), CLUTIL_ERROR_ARGUMENT, "size");
}
END_TEST

START_TEST(objects_that_do_not_fit_are_refused)
{
    ASSERT_FAILS(clutil_after_cl_event(own.device, NULL, NULL, 0), CLUTIL_ERROR_ARGUMENT, "event");
    cl_context other = clCreateContext(NULL, 1, own.ids, NULL, NULL, NULL);
    cl_mem stranger = clCreateBuffer(other, 0, BYTES, NULL, NULL);
    ASSERT_NO_HANDLE(wrap_and_release(stranger), CLUTIL_ERROR_ARGUMENT, "cl_context");
    if (own.ids[1])
        ASSERT_NO_HANDLE(clutil_open_cl(&(clutil_cl_device){other, own.ids[1]}, 1, NULL),
                         CLUTIL_ERROR_ARGUMENT, "not in the cl_context");
    clReleaseContext(other);

    cl_mem mem = mem_of(0);
    ASSERT_NO_HANDLE(wrap_and_release(clCreateSubBuffer(mem, 0, CL_BUFFER_CREATE_TYPE_REGION,
                                                        &(cl_buffer_region){0, HALF}, NULL)),
                     CLUTIL_ERROR_ARGUMENT, "sub-buffer");
    clReleaseMemObject(mem);

    ASSERT_NO_HANDLE(
        wrap_and_release(clCreateBuffer(own.context, CL_MEM_HOST_NO_ACCESS, BYTES, NULL, NULL)),
        CLUTIL_ERROR_UNSUPPORTED, "CL_MEM_HOST_");

    const clutil_access plain = CLUTIL_READ(buffer_of(0));
    ASSERT_NO_HANDLE(clutil_cl_event_for(own.device, &plain, 1), CLUTIL_ERROR_ARGUMENT,
                     "wraps no cl_mem");
    ASSERT_NO_HANDLE(clutil_open_cl(NULL, 0, NULL), CLUTIL_ERROR_NO_DEVICE, "no devices");
    const clutil_open_options options = {sizeof options, .devices = "cpu"};
    ASSERT_NO_HANDLE(clutil_open_cl(&(clutil_cl_device){own.context, own.ids[0]}, 1, &options),
                     CLUTIL_ERROR_ARGUMENT, "cannot select");
}
END_TEST

/* As an FFT does with its plan's scratch memory. */
static clutil_status copy_through(const clutil_foreign_call *call, void *data)
{
    cl_mem scratch = *(cl_mem *)data;
    cl_int code = clEnqueueCopyBuffer(call->queue, call->mems[1], scratch, call->offsets[1], 0,
                                      BYTES, 0, NULL, NULL);
    if (code == CL_SUCCESS)
        code = clEnqueueCopyBuffer(call->queue, scratch, call->mems[0], 0, call->offsets[0], BYTES,
                                   0, NULL, call->event);
    return code ? clutil_fail_cl(code, "clEnqueueCopyBuffer") : CLUTIL_OK;
}

/* The first call is held back, and the others could all pass it. */
START_TEST(calls_that_share_state_run_in_turn)
{
    enum { CALLS = 8 };
    cl_mem scratch = mem_of(0);
    clutil_graph *graph = _i ? clutil_graph_create(test_context) : NULL;
    clutil_queue *queue = graph ? clutil_graph_device_queue(graph, own.device) : test_queue;
    clutil_buffer *to[CALLS], *from[CALLS];
    for (int i = 0; i < CALLS; i++)
        to[i] = buffer_of(-1), from[i] = buffer_of(i);
    close_gate(CLUTIL_READ_WRITE(from[0]));
    for (int i = 0; i < CALLS; i++) {
        const clutil_access uses[] = {CLUTIL_OVERWRITE(to[i]), CLUTIL_READ(from[i]),
                                      CLUTIL_STATE(&scratch)};
        ASSERT_OK(clutil_foreign(queue, "copy", uses, 3, copy_through, &scratch, sizeof(cl_mem)));
    }
    if (graph)
        ASSERT_OK(clutil_graph_run(graph));
    usleep(20000);
    open_gate();
    ASSERT_OK(clutil_finish(test_context));
    for (int i = 0; i < CALLS; i++)
        ASSERT_HOLDS(to[i], i);
    expect_in_mem(scratch, NULL, CALLS - 1);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("interop");
    TCase *tests = test_case(suite, "interop");
    tcase_add_checked_fixture(tests, open_own, close_own);
    tcase_add_test(tests, the_device_works_in_the_cl_mem);
    tcase_add_test(tests, what_another_device_writes_comes_back);
    tcase_add_test(tests, a_cl_mem_may_be_wrapped_for_each_call);
    tcase_add_test(tests, buffers_of_one_cl_mem_see_each_other);
    tcase_add_loop_test(tests, no_copy_outlives_the_buffer, 0, 2);
    tcase_add_test(tests, a_cl_mem_is_outside_the_budget);
    tcase_add_test(tests, events_order_commands_both_ways);
    tcase_add_test(tests, a_user_event_holds_back_only_what_conflicts);
    tcase_add_test(tests, pending_events_take_no_threads);
    tcase_add_test(tests, an_event_is_seen_while_nobody_waits);
    tcase_add_test(tests, failures_cross_both_ways);
    tcase_add_test(tests, a_kernel_can_be_launched_by_hand);
    tcase_add_test(tests, objects_that_do_not_fit_are_refused);
    tcase_add_loop_test(tests, calls_that_share_state_run_in_turn, 0, 2);
    return suite;
}

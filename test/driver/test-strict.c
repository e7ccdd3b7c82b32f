/* The strict driver itself, under plain OpenCL. */
#include "driver/strict.h"
#include "support/support.h"

#include <unistd.h>

enum { BYTES = 8192, HALF = BYTES / 2, SETTLE_MICROSECONDS = 20000 };

#define ASSERT_CL(call) ck_assert_int_eq(call, CL_SUCCESS)
#define ASSERT_VIOLATION(call, words)                                                              \
    do {                                                                                           \
        ck_assert_int_ne(call, CL_SUCCESS);                                                        \
        ck_assert_ptr_nonnull(strstr(strict_last_violation(), words));                             \
    } while (0)

static cl_device_id device;
static cl_context context;
static cl_command_queue queues[2];
static cl_mem buffer;

static void set_up(void)
{
    cl_platform_id platform;
    ASSERT_CL(clGetPlatformIDs(1, &platform, NULL));
    ASSERT_CL(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL));
    context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    queues[0] = clCreateCommandQueue(context, device, 0, NULL);
    queues[1] = clCreateCommandQueue(context, device, 0, NULL);
    buffer = clCreateBuffer(context, CL_MEM_READ_WRITE, BYTES, NULL, NULL);
    ck_assert_ptr_nonnull(buffer);
    strict_tolerate_violations();
}

static cl_int fill(cl_command_queue queue, cl_mem mem, int value, cl_event after, cl_event *event)
{
    return clEnqueueFillBuffer(queue, mem, &value, sizeof value, 0, sizeof value, after ? 1 : 0,
                               after ? &after : NULL, event);
}

static int first_int(void)
{
    int value = 0;
    ASSERT_CL(
        clEnqueueReadBuffer(queues[0], buffer, CL_TRUE, 0, sizeof value, &value, 0, NULL, NULL));
    return value;
}

static cl_int status_of(cl_event event)
{
    cl_int status;
    ASSERT_CL(
        clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, NULL));
    return status;
}

static cl_mem sub_buffer(size_t offset, size_t size)
{
    const cl_buffer_region region = {offset, size};
    return clCreateSubBuffer(buffer, 0, CL_BUFFER_CREATE_TYPE_REGION, &region, NULL);
}

START_TEST(nothing_runs_before_a_flush)
{
    cl_event event;
    ASSERT_CL(fill(queues[0], buffer, 7, NULL, &event));
    usleep(SETTLE_MICROSECONDS);
    ck_assert_int_eq(status_of(event), CL_QUEUED);
    ck_assert_int_eq(first_int(), 7);
    ck_assert_int_eq(status_of(event), CL_COMPLETE);
}
END_TEST

START_TEST(a_launch_keeps_the_arguments_it_was_given)
{
    const char *source = "kernel void append(global int *x, int digit) { *x = *x * 10 + digit; }";
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
    ASSERT_CL(clBuildProgram(program, 0, NULL, NULL, NULL, NULL));
    cl_kernel kernel = clCreateKernel(program, "append", NULL);
    ASSERT_CL(fill(queues[0], buffer, 0, NULL, NULL));
    ASSERT_CL(clSetKernelArg(kernel, 0, sizeof buffer, &buffer));
    for (int digit = 1; digit <= 3; digit++) {
        ASSERT_CL(clSetKernelArg(kernel, 1, sizeof digit, &digit));
        ASSERT_CL(
            clEnqueueNDRangeKernel(queues[0], kernel, 1, NULL, &(size_t){1}, NULL, 0, NULL, NULL));
    }
    ASSERT_CL(clReleaseKernel(kernel));
    ck_assert_int_eq(first_int(), 123);
}
END_TEST

START_TEST(a_wait_on_an_unflushed_queue_is_rejected)
{
    cl_event event;
    ASSERT_CL(fill(queues[0], buffer, 1, NULL, &event));
    ASSERT_VIOLATION(fill(queues[1], buffer, 2, event, NULL), "unflushed");
    ASSERT_CL(clFlush(queues[0]));
    ASSERT_CL(fill(queues[1], buffer, 2, event, NULL));
}
END_TEST

START_TEST(objects_of_another_context_are_rejected)
{
    cl_context other = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    cl_command_queue queue = clCreateCommandQueue(other, device, 0, NULL);
    cl_event event;
    ASSERT_CL(clEnqueueMarkerWithWaitList(queue, 0, NULL, &event));
    ASSERT_CL(clFinish(queue));
    ASSERT_VIOLATION(fill(queues[0], buffer, 1, event, NULL), "event of another context");
    ASSERT_VIOLATION(fill(queue, buffer, 1, NULL, NULL), "buffer of another context");
}
END_TEST

START_TEST(aliases_need_an_order)
{
    cl_mem low = sub_buffer(0, HALF), high = sub_buffer(HALF, HALF), both = sub_buffer(0, BYTES);
    cl_event event;
    strict_pause(true);
    ASSERT_CL(fill(queues[0], low, 1, NULL, &event));
    ASSERT_CL(clFlush(queues[0]));
    ASSERT_CL(fill(queues[1], high, 2, NULL, NULL));
    ASSERT_VIOLATION(fill(queues[1], buffer, 3, NULL, NULL), "alias");
    ASSERT_VIOLATION(fill(queues[1], both, 3, NULL, NULL), "alias");
    ASSERT_CL(clEnqueueBarrierWithWaitList(queues[1], 1, &event, NULL));
    ASSERT_CL(fill(queues[1], buffer, 3, NULL, NULL));
}
END_TEST

START_TEST(objects_are_counted)
{
    ck_assert_str_eq(strict_leaks(), "1 context, 2 queue, 1 mem");
    ASSERT_CL(clRetainMemObject(buffer));
    ASSERT_CL(clReleaseMemObject(buffer));
    ck_assert_uint_eq(strict_live(STRICT_MEM), 1);
    ASSERT_CL(clReleaseMemObject(buffer));
    ASSERT_VIOLATION(clReleaseMemObject(buffer), "not a live mem");
    ASSERT_CL(clReleaseCommandQueue(queues[0]));
    ASSERT_CL(clReleaseCommandQueue(queues[1]));
    ASSERT_CL(clReleaseContext(context));
    ck_assert_str_eq(strict_leaks(), "");
}
END_TEST

START_TEST(a_chosen_call_fails)
{
    strict_fail_call("clEnqueueFillBuffer", 2, CL_OUT_OF_HOST_MEMORY);
    ASSERT_CL(fill(queues[0], buffer, 1, NULL, NULL));
    ck_assert_int_eq(fill(queues[0], buffer, 2, NULL, NULL), CL_OUT_OF_HOST_MEMORY);
    ck_assert_int_eq(first_int(), 1);
    ck_assert(strict_heal());
    ck_assert(!strict_heal());
}
END_TEST

START_TEST(a_chosen_command_fails_with_those_that_wait_for_it)
{
    cl_event failed, dependent;
    strict_fail_command(STRICT_FILL, 2);
    ASSERT_CL(fill(queues[0], buffer, 1, NULL, NULL));
    ASSERT_CL(fill(queues[0], buffer, 2, NULL, &failed));
    ASSERT_CL(fill(queues[0], buffer, 3, failed, &dependent));
    ck_assert_int_eq(first_int(), 1);
    ck_assert_int_eq(status_of(failed), CL_OUT_OF_RESOURCES);
    ck_assert_int_lt(status_of(dependent), 0);
}
END_TEST

START_TEST(a_lost_device_fails_everything)
{
    cl_event events[2];
    strict_lose_device(0, 1);
    ASSERT_CL(fill(queues[0], buffer, 1, NULL, &events[0]));
    ASSERT_CL(fill(queues[0], buffer, 2, NULL, &events[1]));
    ck_assert_int_ne(clWaitForEvents(2, events), CL_SUCCESS);
    ck_assert_int_eq(status_of(events[0]), CL_COMPLETE);
    ck_assert_int_lt(status_of(events[1]), 0);
    ck_assert_int_ne(fill(queues[1], buffer, 3, NULL, NULL), CL_SUCCESS);
    ck_assert_ptr_null(clCreateBuffer(context, CL_MEM_READ_WRITE, BYTES, NULL, NULL));
}
END_TEST

START_TEST(a_rectangle_must_lie_on_whole_rows)
{
    enum { PITCH = 1000, ROWS = BYTES / PITCH };
    static char host[BYTES];
    const size_t start[3] = {0}, region[3] = {10, 2, 1};
    const size_t origins[][3] = {{PITCH - 10, ROWS - 2}, {PITCH - 9, 0}, {0, ROWS - 1}};
    const size_t *at = origins[_i];
    const cl_int expected = _i == 0 ? CL_SUCCESS : CL_INVALID_VALUE;
    cl_mem other = clCreateBuffer(context, CL_MEM_READ_WRITE, BYTES, NULL, NULL);
    const cl_int codes[] = {
        clEnqueueWriteBufferRect(queues[0], buffer, CL_TRUE, at, start, region, PITCH, 0, 0, 0,
                                 host, 0, NULL, NULL),
        clEnqueueReadBufferRect(queues[0], buffer, CL_TRUE, at, start, region, PITCH, 0, 0, 0, host,
                                0, NULL, NULL),
        clEnqueueCopyBufferRect(queues[0], buffer, other, at, start, region, PITCH, 0, 0, 0, 0,
                                NULL, NULL),
        clEnqueueCopyBufferRect(queues[0], other, buffer, start, at, region, 0, 0, PITCH, 0, 0,
                                NULL, NULL),
    };
    for (size_t i = 0; i < sizeof codes / sizeof *codes; i++)
        ck_assert_int_eq(codes[i], expected);
    ASSERT_CL(clFinish(queues[0]));
}
END_TEST

START_TEST(devices_can_be_disguised)
{
    cl_bool unified;
    cl_device_type type;
    char version[8];
    strict_look_like_gpu(1);
    strict_driver_version("99.1");
    ASSERT_CL(
        clGetDeviceInfo(device, CL_DEVICE_HOST_UNIFIED_MEMORY, sizeof unified, &unified, NULL));
    ASSERT_CL(clGetDeviceInfo(device, CL_DEVICE_TYPE, sizeof type, &type, NULL));
    ASSERT_CL(clGetDeviceInfo(device, CL_DRIVER_VERSION, sizeof version, version, NULL));
    ck_assert(!unified);
    ck_assert_uint_eq(type, CL_DEVICE_TYPE_GPU);
    ck_assert_str_eq(version, "99.1");
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("strict");
    TCase *tests = test_case(suite, "driver");
    tcase_add_checked_fixture(tests, set_up, NULL);
    tcase_add_test(tests, nothing_runs_before_a_flush);
    tcase_add_test(tests, a_launch_keeps_the_arguments_it_was_given);
    tcase_add_test(tests, a_wait_on_an_unflushed_queue_is_rejected);
    tcase_add_test(tests, objects_of_another_context_are_rejected);
    tcase_add_test(tests, aliases_need_an_order);
    tcase_add_test(tests, objects_are_counted);
    tcase_add_test(tests, a_chosen_call_fails);
    tcase_add_test(tests, a_chosen_command_fails_with_those_that_wait_for_it);
    tcase_add_test(tests, a_lost_device_fails_everything);
    tcase_add_loop_test(tests, a_rectangle_must_lie_on_whole_rows, 0, 3);
    tcase_add_test(tests, devices_can_be_disguised);
    return suite;
}

/* An OpenCL program that keeps its own context, queue and memory, and hands one step to clutil. */
#include <clutil-ext.h>
#include <stdio.h>
#include <stdlib.h>

enum { N = 100000 };

static const char source[] = "kernel void square(global float *x)\n"
                             "{\n"
                             "    x[get_global_id(0)] *= x[get_global_id(0)];\n"
                             "}\n";

/* Takes and gives an event, as the clEnqueueNDRangeKernel that it replaces did. NULL on failure. */
static cl_event square(clutil_context *cl, cl_mem mem, cl_event written)
{
    clutil_device *const device = clutil_device_at(cl, 0);
    clutil_program *const program = clutil_program_from_source(cl, source, NULL);
    clutil_buffer *const x = clutil_buffer_from_cl_mem(device, mem);
    const clutil_access write = CLUTIL_OVERWRITE(x), read = CLUTIL_READ(x);

    const bool failed =
        clutil_after_cl_event(device, written, &write, 1) ||
        clutil_launch(clutil_context_queue(cl), clutil_program_kernel(program, "square"),
                      clutil_grid_1d(N, 0), x);
    cl_event squared = failed ? NULL : clutil_cl_event_for(device, &read, 1);
    if (!squared)
        fprintf(stderr, "existing-program: %s\n", clutil_last_error());
    clutil_buffer_release(x);
    clutil_program_release(program);
    return squared;
}

int main(void)
{
    static float x[N];
    for (size_t i = 0; i < N; i++)
        x[i] = (float)(i % 1000);

    cl_platform_id platform = NULL;
    cl_device_id id = NULL;
    clGetPlatformIDs(1, &platform, NULL);
    clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &id, NULL);
    cl_context context = clCreateContext(NULL, 1, &id, NULL, NULL, NULL);
    cl_command_queue queue = clCreateCommandQueue(context, id, 0, NULL);
    cl_mem mem = clCreateBuffer(context, CL_MEM_READ_WRITE, sizeof x, NULL, NULL);

    clutil_context *const cl = clutil_open_cl(&(clutil_cl_device){context, id}, 1, NULL);

    cl_event written = NULL;
    clEnqueueWriteBuffer(queue, mem, CL_FALSE, 0, sizeof x, x, 0, NULL, &written);
    cl_event squared = square(cl, mem, written);
    clEnqueueReadBuffer(queue, mem, CL_TRUE, 0, sizeof x, x, 1, &squared, NULL);

    clutil_close(cl);
    clReleaseEvent(squared);
    clReleaseEvent(written);
    clReleaseMemObject(mem);
    clReleaseCommandQueue(queue);
    clReleaseContext(context);

    size_t right = 0;
    for (size_t i = 0; i < N; i++)
        right += x[i] == (float)(i % 1000 * (i % 1000));
    printf("%zu of %d elements are right\n", right, N);
    return right == N ? EXIT_SUCCESS : EXIT_FAILURE;
}

#include "raw.h"

void bench_check_cl(cl_int code, const char *what)
{
    if (code != CL_SUCCESS)
        bench_check(clutil_fail_cl(code, what));
}

clutil_device *bench_main_device(clutil_context *context)
{
    for (size_t i = 0; i < clutil_device_count(context); i++)
        if (clutil_device_describe(clutil_device_at(context, i))->kind == CLUTIL_DEVICE_GPU)
            return clutil_device_at(context, i);
    return bench_need(clutil_device_at(context, 0));
}

cl_command_queue bench_raw_queue(const clutil_device *device)
{
    cl_int code = CL_SUCCESS;
    cl_command_queue queue = clCreateCommandQueue(clutil_device_cl_context(device),
                                                  clutil_device_cl_id(device), 0, &code);
    bench_check_cl(code, "clCreateCommandQueue");
    return queue;
}

/* In pieces, as NVIDIA's driver is known to hang on a fill of 2 GiB or more. */
static void fill_with_zeros(cl_command_queue queue, cl_mem buffer, size_t bytes)
{
    const cl_uint zero = 0;
    const size_t pattern = bytes % sizeof zero == 0 ? sizeof zero : 1, piece = 1024 * BENCH_MIB;
    for (size_t at = 0; at < bytes; at += piece)
        BENCH_CL(clEnqueueFillBuffer(queue, buffer, &zero, pattern, at,
                                     bytes - at < piece ? bytes - at : piece, 0, NULL, NULL));
}

cl_mem bench_raw_buffer(const clutil_device *device, size_t bytes)
{
    cl_int code = CL_SUCCESS;
    cl_mem buffer =
        clCreateBuffer(clutil_device_cl_context(device), CL_MEM_READ_WRITE, bytes, NULL, &code);
    bench_check_cl(code, "clCreateBuffer");
    cl_command_queue queue = bench_raw_queue(device);
    fill_with_zeros(queue, buffer, bytes);
    BENCH_CL(clFinish(queue));
    BENCH_CL(clReleaseCommandQueue(queue));
    return buffer;
}

cl_kernel bench_raw_kernel(const clutil_device *device, const char *source, const char *name)
{
    cl_int code = CL_SUCCESS;
    cl_device_id id = clutil_device_cl_id(device);
    cl_program program =
        clCreateProgramWithSource(clutil_device_cl_context(device), 1, &source, NULL, &code);
    bench_check_cl(code, "clCreateProgramWithSource");
    BENCH_CL(clBuildProgram(program, 1, &id, NULL, NULL, NULL));
    cl_kernel kernel = clCreateKernel(program, name, &code);
    bench_check_cl(code, "clCreateKernel");
    BENCH_CL(clReleaseProgram(program));
    return kernel;
}

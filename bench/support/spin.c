#include "spin.h"

#include <math.h>

static const char source[] =
    BENCH_ADVANCE_SOURCE "kernel void spin(global uint *x, uint steps)\n"
                         "{\n"
                         "    x[get_global_id(0)] = advance(x[get_global_id(0)], steps);\n"
                         "}\n";

uint32_t bench_advance(uint32_t x, uint64_t steps)
{
    for (uint32_t factor = 1664525, addend = 1013904223; steps > 0; steps /= 2) {
        if (steps % 2)
            x = x * factor + addend;
        addend *= factor + 1;
        factor *= factor;
    }
    return x;
}

bench_spinner bench_spinner_open(void)
{
    clutil_context *const context = bench_need(clutil_open(NULL));
    bench_print_devices(context);
    clutil_device *const device = bench_main_device(context);
    clutil_program *const program = clutil_program_from_source(context, source, NULL);
    return (bench_spinner){
        .context = context,
        .device = device,
        .kernel = bench_need(clutil_program_kernel(program, "spin")),
        .raw_kernel = bench_raw_kernel(device, source, "spin"),
        .raw_queue = bench_raw_queue(device),
        .steps = 1,
    };
}

void bench_spinner_close(bench_spinner *spinner)
{
    BENCH_CL(clReleaseKernel(spinner->raw_kernel));
    BENCH_CL(clReleaseCommandQueue(spinner->raw_queue));
    bench_check(clutil_close(spinner->context));
}

void bench_spinner_tune(bench_spinner *spinner, double seconds)
{
    cl_mem counters = bench_raw_buffer(spinner->device, BENCH_SPIN_BYTES);
    double steps = 10000;
    for (int round = 0; round < 8; round++) {
        spinner->steps = (uint32_t)steps;
        const double start = bench_now();
        bench_spin_raw(spinner, spinner->raw_queue, counters, NULL);
        BENCH_CL(clFinish(spinner->raw_queue));
        steps = fmin(fmax(steps * seconds / (bench_now() - start), 1000), UINT32_MAX);
    }
    BENCH_CL(clReleaseMemObject(counters));
}

void bench_spin(const bench_spinner *spinner, clutil_queue *queue, clutil_buffer *counters)
{
    const clutil_grid grid = clutil_grid_1d(BENCH_SPIN_ITEMS, BENCH_SPIN_ITEMS);
    bench_check(clutil_launch(queue, spinner->kernel, grid, counters, spinner->steps));
}

void bench_spin_raw(const bench_spinner *spinner, cl_command_queue queue, cl_mem counters,
                    cl_event *event)
{
    const size_t items = BENCH_SPIN_ITEMS;
    cl_kernel kernel = spinner->raw_kernel;
    BENCH_CL(clSetKernelArg(kernel, 0, sizeof counters, &counters));
    BENCH_CL(clSetKernelArg(kernel, 1, sizeof spinner->steps, &spinner->steps));
    BENCH_CL(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &items, &items, 0, NULL, event));
}

void bench_spin_check(const bench_spinner *spinner, const uint32_t *counters, size_t launches)
{
    const uint32_t expected = bench_advance(0, (uint64_t)launches * spinner->steps);
    for (size_t i = 0; i < BENCH_SPIN_ITEMS; i++)
        if (counters[i] != expected)
            bench_die("counter %zu is wrong after %zu launches", i, launches);
}

void bench_spin_retire(const bench_spinner *spinner, clutil_buffer *counters, size_t launches)
{
    uint32_t values[BENCH_SPIN_ITEMS] = {0};
    clutil_queue *const queue = clutil_device_queue(spinner->device, 0);
    bench_check(clutil_get(queue, counters, 0, sizeof values, values));
    bench_check(clutil_buffer_wait(counters));
    bench_spin_check(spinner, values, launches);
    clutil_buffer_release(counters);
}

void bench_spin_retire_raw(const bench_spinner *spinner, cl_mem counters, size_t launches)
{
    uint32_t values[BENCH_SPIN_ITEMS] = {0};
    BENCH_CL(clEnqueueReadBuffer(spinner->raw_queue, counters, CL_TRUE, 0, sizeof values, values, 0,
                                 NULL, NULL));
    bench_spin_check(spinner, values, launches);
    BENCH_CL(clReleaseMemObject(counters));
}

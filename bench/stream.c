/* A streaming kernel over malloc memory by clutil_parallel_launch, in 1 GiB of each device unless
 * CLUTIL_MEMORY says otherwise, against copy, launch, copy in raw OpenCL.
 *
 *   stream [BYTES_EACH_WAY [REPEATS]] */
#include "support/raw.h"

#include <stdlib.h>

enum { GROUP = 256 };

static const char source[] = "kernel void triple(global const float *in, global float *out)\n"
                             "{\n"
                             "    out[get_global_id(0)] = 3 * in[get_global_id(0)];\n"
                             "}\n"
                             "kernel void negate(global float *x)\n"
                             "{\n"
                             "    x[get_global_id(0)] = -x[get_global_id(0)];\n"
                             "}\n";

struct stream {
    clutil_context *context;
    clutil_program *program;
    size_t count;
    float *in, *out;
    float factor; /* what `out` should be of `in` */
    size_t peak_memory;
};

static void watch_memory(const clutil_chunk *chunk, clutil_status outcome, void *user)
{
    (void)outcome;
    struct stream *const stream = user;
    const size_t used = clutil_device_memory_in_use(chunk->device);
    stream->peak_memory = used > stream->peak_memory ? used : stream->peak_memory;
}

static void in_and_out(void *user)
{
    struct stream *const stream = user;
    const clutil_loop_options options = {
        .size = sizeof options, .chunk_ended = watch_memory, .chunk_ended_user = stream};
    bench_check(clutil_parallel_launch_with(
        stream->context, &options, clutil_program_kernel(stream->program, "triple"),
        clutil_grid_1d(stream->count, GROUP), CLUTIL_SPLIT_IN(stream->in, 1),
        CLUTIL_SPLIT_OUT(stream->out, 1)));
    stream->factor = 3;
}

static void in_place(void *user)
{
    struct stream *const stream = user;
    bench_check(clutil_parallel_launch(
        stream->context, clutil_program_kernel(stream->program, "negate"),
        clutil_grid_1d(stream->count, GROUP), CLUTIL_SPLIT_IN_OUT(stream->out, 1)));
    stream->factor = -stream->factor;
}

struct raw {
    struct stream *stream;
    size_t piece; /* elements: all of them, if one allocation can hold that */
    cl_command_queue queue;
    cl_kernel kernel;
    cl_mem in, out;
};

static void copy_launch_copy(void *user)
{
    const struct raw *const raw = user;
    struct stream *const stream = raw->stream;
    for (size_t first = 0; first < stream->count; first += raw->piece) {
        const size_t rest = stream->count - first, items = rest < raw->piece ? rest : raw->piece;
        const size_t bytes = items * sizeof(float), group = GROUP;
        BENCH_CL(clEnqueueWriteBuffer(raw->queue, raw->in, CL_FALSE, 0, bytes, stream->in + first,
                                      0, NULL, NULL));
        BENCH_CL(clEnqueueNDRangeKernel(raw->queue, raw->kernel, 1, NULL, &items, &group, 0, NULL,
                                        NULL));
        BENCH_CL(clEnqueueReadBuffer(raw->queue, raw->out, CL_TRUE, 0, bytes, stream->out + first,
                                     0, NULL, NULL));
    }
    stream->factor = 3;
}

static bench_timing time_raw(struct stream *stream)
{
    const clutil_device *const device = bench_main_device(stream->context);
    const size_t most = clutil_device_describe(device)->max_buffer_size / sizeof(float);
    const size_t piece = stream->count < most ? stream->count : most - most % GROUP;
    struct raw raw = {
        .stream = stream,
        .piece = piece,
        .queue = bench_raw_queue(device),
        .kernel = bench_raw_kernel(device, source, "triple"),
        .in = bench_raw_buffer(device, piece * sizeof(float)),
        .out = bench_raw_buffer(device, piece * sizeof(float)),
    };
    BENCH_CL(clSetKernelArg(raw.kernel, 0, sizeof raw.in, &raw.in));
    BENCH_CL(clSetKernelArg(raw.kernel, 1, sizeof raw.out, &raw.out));
    const bench_timing timing = bench_time(copy_launch_copy, &raw, 1);
    BENCH_CL(clReleaseMemObject(raw.in));
    BENCH_CL(clReleaseMemObject(raw.out));
    BENCH_CL(clReleaseKernel(raw.kernel));
    BENCH_CL(clReleaseCommandQueue(raw.queue));
    return timing;
}

static void check_span(size_t begin, size_t end, void *user)
{
    const struct stream *const stream = user;
    for (size_t i = begin; i < end; i++)
        if (stream->out[i] != stream->factor * stream->in[i])
            bench_die("element %zu is wrong", i);
}

int main(int argc, char **argv)
{
    const size_t groups = bench_argument(argc, argv, 1, 8192 * BENCH_MIB) / sizeof(float) / GROUP;
    const size_t repeats = bench_argument(argc, argv, 2, 2);
    const size_t count = groups * GROUP, bytes = count * sizeof(float);
    if (count == 0)
        bench_die("sizes start at 1K");
    setenv("CLUTIL_MEMORY", "1G", 0);
    struct stream stream = {.context = bench_need(clutil_open(NULL)),
                            .count = count,
                            .in = bench_alloc(bytes),
                            .out = bench_alloc(bytes)};
    bench_print_devices(stream.context);
    stream.program = clutil_program_from_source(stream.context, source, NULL);

    bench_random_floats(stream.in, count, 1);
    const bench_timing raw = time_raw(&stream);
    bench_on_all_cores(count, check_span, &stream);
    bench_random_floats(stream.in, count, 2);
    const bench_timing apart = bench_time(in_and_out, &stream, repeats);
    bench_on_all_cores(count, check_span, &stream);
    const bench_timing together = bench_time(in_place, &stream, repeats);
    bench_on_all_cores(count, check_span, &stream);

    const double moved = 2e-9 * (double)bytes;
    bench_heading("both ways together", "clutil", "raw OpenCL");
    bench_row(moved / apart.warm, moved / raw.warm, "GB/s", "%zu MiB in and as much out",
              bytes / BENCH_MIB);
    bench_row(moved / apart.first, moved / raw.first, "GB/s", "the first call");
    bench_row(moved / together.warm, moved / raw.warm, "GB/s", "in place");
    bench_row((double)stream.peak_memory / BENCH_MIB, 0, "MiB", "the most memory on a device");
    bench_check(clutil_close(stream.context));
    free(stream.in);
    free(stream.out);
    return 0;
}

/* Puts and gets against raw OpenCL: their rate, and how long the calls hold the caller.
 *
 *   transfer [LARGEST [SMALLEST [REPEATS]]]      sizes in bytes, going up by 16 times */
#include "support/raw.h"

#include <stdlib.h>
#include <string.h>

enum { WIDTH = 16384, GAP = 1024 }; /* of a rectangle's rows on the host, in bytes */
enum { PUT, GET, BOTH, DIRECTIONS };

/* A get reads buffer 0, which a put alone writes. A put beside a get writes buffer 1. */
struct link {
    clutil_context *context;
    clutil_queue *queues[2];
    clutil_buffer *buffers[2];
    cl_command_queue raw_queues[2];
    cl_mem raw_buffers[2];
};

struct trial {
    const struct link *link;
    bool raw, rectangular;
    size_t rows;
    char *source, *landing;
    int direction;
    double held; /* seconds, in the latest run */
};

static size_t pitch_of(const struct trial *trial)
{
    return trial->rectangular ? WIDTH + GAP : WIDTH;
}

static void transfer_raw(const struct trial *trial, bool put, size_t buffer)
{
    cl_command_queue queue = trial->link->raw_queues[put];
    cl_mem mem = trial->link->raw_buffers[buffer];
    const size_t zero[3] = {0}, shape[3] = {WIDTH, trial->rows, 1}, bytes = WIDTH * trial->rows;
    if (trial->rectangular && put)
        BENCH_CL(clEnqueueWriteBufferRect(queue, mem, CL_FALSE, zero, zero, shape, WIDTH, 0,
                                          pitch_of(trial), 0, trial->source, 0, NULL, NULL));
    else if (trial->rectangular)
        BENCH_CL(clEnqueueReadBufferRect(queue, mem, CL_FALSE, zero, zero, shape, WIDTH, 0,
                                         pitch_of(trial), 0, trial->landing, 0, NULL, NULL));
    else if (put)
        BENCH_CL(
            clEnqueueWriteBuffer(queue, mem, CL_FALSE, 0, bytes, trial->source, 0, NULL, NULL));
    else
        BENCH_CL(
            clEnqueueReadBuffer(queue, mem, CL_FALSE, 0, bytes, trial->landing, 0, NULL, NULL));
    BENCH_CL(clFlush(queue));
}

static void transfer(const struct trial *trial, bool put, size_t index)
{
    clutil_queue *const queue = trial->link->queues[put];
    clutil_buffer *const buffer = trial->link->buffers[index];
    const clutil_region region = {.width = WIDTH, .pitch = WIDTH, .rows = trial->rows};
    if (trial->raw)
        transfer_raw(trial, put, index);
    else if (trial->rectangular && put)
        bench_check(clutil_put_rect(queue, buffer, region, trial->source, pitch_of(trial)));
    else if (trial->rectangular)
        bench_check(clutil_get_rect(queue, buffer, region, trial->landing, pitch_of(trial)));
    else if (put)
        bench_check(clutil_put(queue, buffer, 0, WIDTH * trial->rows, trial->source));
    else
        bench_check(clutil_get(queue, buffer, 0, WIDTH * trial->rows, trial->landing));
}

static void finish(const struct trial *trial)
{
    if (trial->raw) {
        BENCH_CL(clFinish(trial->link->raw_queues[0]));
        BENCH_CL(clFinish(trial->link->raw_queues[1]));
    } else {
        bench_check(clutil_finish(trial->link->context));
    }
}

static void run(void *user)
{
    struct trial *const trial = user;
    const double start = bench_now();
    if (trial->direction != GET)
        transfer(trial, true, trial->direction == BOTH);
    if (trial->direction != PUT)
        transfer(trial, false, 0);
    trial->held = bench_now() - start;
    finish(trial);
}

static void check_and_clear(size_t begin, size_t end, void *user)
{
    const struct trial *const trial = user;
    for (size_t row = begin; row < end; row++) {
        const size_t at = row * pitch_of(trial);
        if (memcmp(trial->landing + at, trial->source + at, WIDTH) != 0)
            bench_die("row %zu came back changed", row);
        memset(trial->landing + at, 0, WIDTH);
    }
}

struct result {
    bench_timing timing[DIRECTIONS];
    double held[DIRECTIONS];
};

static struct result measure(struct trial trial, size_t repeats)
{
    static uint64_t seed;
    bench_random_floats((void *)trial.source, trial.rows * pitch_of(&trial) / sizeof(float),
                        ++seed);
    struct result result;
    for (trial.direction = PUT; trial.direction < DIRECTIONS; trial.direction++) {
        result.timing[trial.direction] = bench_time(run, &trial, repeats);
        result.held[trial.direction] = trial.held;
        if (trial.direction != PUT)
            bench_on_all_cores(trial.rows, check_and_clear, &trial);
    }
    transfer(&trial, false, 1);
    finish(&trial);
    bench_on_all_cores(trial.rows, check_and_clear, &trial);
    return result;
}

static void compare(struct trial trial, size_t repeats, bool in_detail)
{
    static const char *const names[] = {"put", "get", "both at once"};
    const struct result ours = measure(trial, repeats);
    trial.raw = true;
    const struct result raw = measure(trial, repeats);

    const size_t bytes = trial.rows * WIDTH;
    for (int d = PUT; d < DIRECTIONS; d++) {
        const double moved = (double)bytes * (d == BOTH ? 2e-9 : 1e-9);
        bench_row(moved / ours.timing[d].warm, moved / raw.timing[d].warm, "GB/s",
                  "%4zu MiB, %s, %s", bytes / BENCH_MIB,
                  trial.rectangular ? "rectangular" : "contiguous", names[d]);
        if (in_detail && d != BOTH) {
            bench_row(moved / ours.timing[d].first, moved / raw.timing[d].first, "GB/s",
                      "          the first call");
            bench_row(ours.held[d] * 1e3, raw.held[d] * 1e3, "ms", "          holds the caller");
        }
    }
}

static void sweep(struct trial trial, size_t smallest, size_t largest, size_t repeats)
{
    for (size_t bytes = smallest;; bytes *= 16) {
        const bool last = bytes >= largest;
        trial.rows = (last ? largest : bytes) / WIDTH;
        trial.rectangular = false;
        compare(trial, last ? repeats : 3 * repeats, last);
        trial.rectangular = true;
        compare(trial, last ? repeats : 3 * repeats, false);
        if (last)
            return;
    }
}

int main(int argc, char **argv)
{
    const size_t largest = bench_argument(argc, argv, 1, 1024 * BENCH_MIB);
    const size_t smallest = bench_argument(argc, argv, 2, 4 * BENCH_MIB);
    const size_t repeats = bench_argument(argc, argv, 3, 3);
    if (smallest < BENCH_MIB || largest < BENCH_MIB)
        bench_die("sizes start at 1M");
    struct link link = {.context = bench_need(clutil_open(NULL))};
    bench_print_devices(link.context);
    clutil_device *const device = bench_main_device(link.context);
    for (int i = 0; i < 2; i++) {
        link.queues[i] = clutil_device_queue(device, i);
        link.buffers[i] = bench_need(clutil_buffer_create(link.context, largest));
        link.raw_queues[i] = bench_raw_queue(device);
        link.raw_buffers[i] = bench_raw_buffer(device, largest);
    }

    const size_t room = largest / WIDTH * (WIDTH + GAP);
    struct trial trial = {.link = &link, .source = bench_alloc(room), .landing = bench_alloc(room)};
    bench_heading("malloc memory", "clutil", "raw OpenCL");
    sweep(trial, smallest, largest, repeats);
    free(trial.source);
    free(trial.landing);

    trial.source = bench_need(clutil_host_alloc(link.context, room));
    trial.landing = bench_need(clutil_host_alloc(link.context, room));
    bench_heading("pinned memory", "clutil", "raw OpenCL");
    sweep(trial, smallest, largest, repeats);

    for (int i = 0; i < 2; i++) {
        BENCH_CL(clReleaseMemObject(link.raw_buffers[i]));
        BENCH_CL(clReleaseCommandQueue(link.raw_queues[i]));
    }
    bench_check(clutil_close(link.context));
    return 0;
}

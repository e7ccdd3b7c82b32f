/* A histogram as a launch with a reduction, against a plain launch on one device.
 *
 *   histogram DEVICES BASELINE [BYTES [LAUNCHES]]      such as: histogram cpu/2 cpu/2:0 */
#include "support/bench.h"

#include <stdlib.h>

enum { BINS = 256, GROUP = 64, ITEM_BYTES = 1024, REPEATS = 9 };

static const char source[] =
    "kernel void count(global const uchar *data, global uint *bins)\n"
    "{\n"
    "    local uint own[256];\n"
    "    const size_t lane = get_local_id(0), first = get_group_id(0) * 64 * 1024;\n"
    "    for (size_t i = lane; i < 256; i += 64)\n"
    "        own[i] = 0;\n"
    "    barrier(CLK_LOCAL_MEM_FENCE);\n"
    "    for (size_t i = lane; i < 64 * 1024; i += 64)\n"
    "        atomic_inc(&own[data[first + i]]);\n"
    "    barrier(CLK_LOCAL_MEM_FENCE);\n"
    "    for (size_t i = lane; i < 256; i += 64)\n"
    "        atomic_add(&bins[i], own[i]);\n"
    "}\n";

static size_t bytes, launches;

struct side {
    bool split;
    clutil_context *context;
    clutil_kernel *kernel;
    clutil_buffer *data, *bins;
    uint32_t counts[BINS];
};

static void open_side(struct side *side, const char *devices, uint8_t *data)
{
    clutil_context *const context = side->context = bench_need(clutil_open(devices));
    side->kernel =
        clutil_program_kernel(clutil_program_from_source(context, source, NULL), "count");
    side->data = clutil_buffer_from_host(context, data, bytes);
    side->bins = clutil_buffer_from_host(context, side->counts, sizeof side->counts);
}

static void run(void *user)
{
    const struct side *const side = user;
    clutil_queue *const queue = clutil_context_queue(side->context);
    const clutil_grid grid = clutil_grid_1d(bytes / ITEM_BYTES, GROUP);
    for (size_t i = 0; i < launches; i++)
        bench_check(side->split ? clutil_launch(
                                      queue, side->kernel, grid,
                                      CLUTIL_GROUP_ROWS(side->data, (size_t)GROUP * ITEM_BYTES, 0),
                                      CLUTIL_REDUCE(side->bins, CLUTIL_SUM))
                                : clutil_launch(queue, side->kernel, grid, side->data, side->bins));
    bench_check(clutil_finish(side->context));
}

int main(int argc, char **argv)
{
    if (argc < 3)
        bench_die("usage: histogram DEVICES BASELINE [BYTES [LAUNCHES]]");
    bytes = (bench_argument(argc, argv, 3, 32 * BENCH_MIB) + BENCH_MIB - 1) / BENCH_MIB * BENCH_MIB;
    launches = bench_argument(argc, argv, 4, 4);
    uint8_t *const data = bench_alloc(bytes);
    uint32_t expected[BINS] = {0};
    for (size_t i = 0; i < bytes; i++)
        expected[data[i] = (uint8_t)(128 + 128 * bench_random_at(1, i))] +=
            (uint32_t)((REPEATS + 1) * launches);

    struct side sides[] = {{.split = true}, {.split = false}};
    bench_entry entries[2];
    for (size_t i = 0; i < 2; i++) {
        open_side(&sides[i], argv[1 + i], data);
        entries[i] = (bench_entry){.job = run, .user = &sides[i]};
    }
    bench_print_devices(sides->context);
    bench_time_in_turns(entries, 2, REPEATS);
    for (size_t i = 0; i < 2; i++) {
        bench_check(clutil_close(sides[i].context));
        for (size_t bin = 0; bin < BINS; bin++)
            if (sides[i].counts[bin] != expected[bin])
                bench_die("%s: bin %zu is wrong", argv[1 + i], bin);
    }
    const double gigabytes = (double)(bytes * launches) * 1e-9;
    bench_heading("a histogram of bytes", argv[1], argv[2]);
    bench_row(gigabytes / entries[0].timing.warm, gigabytes / entries[1].timing.warm, "GB/s",
              "warm");
    free(data);
    return 0;
}

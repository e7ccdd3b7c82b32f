/* An uneven loop on one selection of devices against another, and the second against one launch.
 *
 *   loop DEVICES BASELINE [MILLISECONDS [ITEMS [REPEATS]]]      such as: loop cpu/8 cpu/8:0
 *
 * The work is scaled so that one launch on the baseline takes about that long. */
#include "support/spin.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { ROW = 1024, GROUP = 128 }; /* an index of the loop is a row of work-items */

static const char source[] =
    BENCH_ADVANCE_SOURCE "kernel void uneven(global uint *out, global const uint *row_steps)\n"
                         "{\n"
                         "    const size_t i = get_global_id(0);\n"
                         "    out[i] = advance(i, row_steps[i / 1024]);\n"
                         "}\n";

struct side {
    size_t rows;
    clutil_context *context;
    clutil_kernel *kernel;
    clutil_buffer *out, *row_steps;
    uint32_t *host_out, *host_row_steps;
    clutil_loop_stats *stats;
};

static struct side open_side(const char *devices, size_t rows)
{
    clutil_context *const context = bench_need(clutil_open(devices));
    clutil_program *const program = clutil_program_from_source(context, source, NULL);
    return (struct side){
        .rows = rows,
        .context = context,
        .kernel = bench_need(clutil_program_kernel(program, "uneven")),
        .out = clutil_buffer_create(context, rows * ROW * sizeof(uint32_t)),
        .row_steps = clutil_buffer_create(context, rows * sizeof(uint32_t)),
        .host_out = bench_alloc(rows * ROW * sizeof(uint32_t)),
        .host_row_steps = bench_alloc(rows * sizeof(uint32_t)),
        .stats = bench_alloc(clutil_device_count(context) * sizeof(clutil_loop_stats)),
    };
}

static void close_side(struct side *side)
{
    bench_check(clutil_close(side->context));
    free(side->host_out);
    free(side->host_row_steps);
    free(side->stats);
}

/* A hump two thirds of the way along, a hundred times as high as the plain. */
static void set_cost(struct side *side, double peak)
{
    for (size_t row = 0; row < side->rows; row++) {
        const double distance = ((double)row / (double)side->rows - 2.0 / 3) / 0.15;
        side->host_row_steps[row] = (uint32_t)(1 + peak * (0.01 + exp(-distance * distance)));
    }
    clutil_queue *const queue = clutil_device_queue(bench_main_device(side->context), 0);
    bench_check(
        clutil_put(queue, side->row_steps, 0, side->rows * sizeof(uint32_t), side->host_row_steps));
    bench_check(clutil_finish(side->context));
}

static clutil_status run_rows(const clutil_chunk *chunk, void *user)
{
    const struct side *const side = user;
    const size_t first = chunk->begin * ROW, items = chunk->count * ROW;
    const size_t offset = first * sizeof(uint32_t), bytes = items * sizeof(uint32_t);
    const clutil_grid grid = clutil_grid_offset(clutil_grid_1d(items, GROUP), first, 0, 0);
    bench_check(clutil_launch(chunk->queue, side->kernel, grid,
                              CLUTIL_OVERWRITE(CLUTIL_PART(side->out, offset, bytes)),
                              side->row_steps));
    return clutil_get(chunk->queue, side->out, offset, bytes, side->host_out + first);
}

static void as_loop(void *user)
{
    struct side *const side = user;
    const clutil_loop_options options = {.size = sizeof options,
                                         .stats = side->stats,
                                         .stats_count = clutil_device_count(side->context)};
    bench_check(clutil_parallel_for(side->context, 0, side->rows, 1, run_rows, side, &options));
}

static void as_one_launch(void *user)
{
    struct side *const side = user;
    const clutil_chunk whole = {.count = side->rows,
                                .queue = clutil_device_queue(bench_main_device(side->context), 0)};
    bench_check(run_rows(&whole, side));
    bench_check(clutil_finish(side->context));
}

static double find_peak(struct side *side, double seconds)
{
    double peak = 16;
    for (int round = 0; round < 5; round++) {
        set_cost(side, peak);
        const double start = bench_now();
        as_one_launch(side);
        peak = fmin(fmax(peak * seconds / (bench_now() - start), 16), 1e9);
    }
    return peak;
}

static void check_items(size_t begin, size_t end, void *user)
{
    const struct side *const side = user;
    for (size_t i = begin; i < end; i++)
        if (side->host_out[i] != bench_advance((uint32_t)i, side->host_row_steps[i / ROW]))
            bench_die("item %zu is wrong", i);
}

static void print_shares(const struct side *side)
{
    for (size_t i = 0; i < clutil_device_count(side->context); i++)
        printf("device %zu: %5.1f%% of the rows in %3zu chunks, busy %.1f ms: %s\n", i,
               100.0 * (double)side->stats[i].indices / (double)side->rows, side->stats[i].chunks,
               side->stats[i].busy_seconds * 1e3,
               clutil_device_describe(clutil_device_at(side->context, i))->name);
}

int main(int argc, char **argv)
{
    if (argc < 3)
        bench_die("usage: loop DEVICES BASELINE [MILLISECONDS [ITEMS [REPEATS]]]");
    const double seconds = (double)bench_argument(argc, argv, 3, 400) * 1e-3;
    const size_t rows = (bench_argument(argc, argv, 4, 4 * BENCH_MIB) + ROW - 1) / ROW;
    const size_t repeats = bench_argument(argc, argv, 5, 5);

    struct side chosen = open_side(argv[1], rows), baseline = open_side(argv[2], rows);
    struct side whole = baseline;
    whole.host_out = bench_alloc(rows * ROW * sizeof(uint32_t));
    const double peak = find_peak(&whole, seconds);
    set_cost(&chosen, peak);
    set_cost(&baseline, peak);

    enum { CHOSEN, BASELINE, WHOLE, WAYS };
    bench_entry ways[WAYS] = {
        [CHOSEN] = {.job = as_loop, .user = &chosen},
        [BASELINE] = {.job = as_loop, .user = &baseline},
        [WHOLE] = {.job = as_one_launch, .user = &whole},
    };
    bench_time_in_turns(ways, WAYS, repeats);
    for (size_t i = 0; i < WAYS; i++)
        bench_on_all_cores(rows * ROW, check_items, ways[i].user);

    print_shares(&chosen);
    bench_heading("an uneven loop", argv[1], argv[2]);
    bench_row(1 / ways[CHOSEN].timing.warm, 1 / ways[BASELINE].timing.warm, "loops/s", "warm");
    bench_row(1 / ways[CHOSEN].timing.first, 1 / ways[BASELINE].timing.first, "loops/s",
              "the first call");
    bench_heading("on the baseline's devices", "the loop", "one launch");
    bench_row(1 / ways[BASELINE].timing.warm, 1 / ways[WHOLE].timing.warm, "loops/s", "warm");
    free(whole.host_out);
    close_side(&baseline);
    close_side(&chosen);
    return 0;
}

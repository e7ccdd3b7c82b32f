/* A five-point stencil left to the library, against splits by hand and against one device.
 *
 *   stencil DEVICES BASELINE [EDGE [TURNS [STEPS]]]      such as: stencil cpu/2 cpu/2:0 4096
 *
 * Each point takes so many turns of arithmetic: 1 is bound by memory, and 64 by compute. */
#include "support/spin.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { GROUP = 64, REPEATS = 9, MOST_DEVICES = 64 };

/* The buffers start at row `base`. */
static const char source[] = BENCH_ADVANCE_SOURCE
    "kernel void relax(global const uint *in, global uint *out, int n, int base, uint turns)\n"
    "{\n"
    "    const int x = get_global_id(0), y = get_global_id(1), i = (y - base) * n + x;\n"
    "    if (x == 0 || y == 0 || x == n - 1 || y == n - 1)\n"
    "        out[i] = 1;\n"
    "    else {\n"
    "        const uint sum = in[i] + in[i - 1] + in[i + 1] + in[i - n] + in[i + n];\n"
    "        out[i] = TURNS == 1 ? advance(sum, 1) : advance(sum, turns);\n"
    "    }\n"
    "}\n";

static size_t edge, row_bytes, turns, steps;

/* Rows [begin, end) of the grid, in buffers that start a halo before them. */
struct slab {
    size_t begin, end, base;
    clutil_queue *queue;
    clutil_buffer *grids[2];
};

struct way {
    const char *name;
    void (*step)(struct way *way); /* from grids[now] to the other */
    bool by_hand, on_baseline;

    clutil_context *context;
    clutil_kernel *kernel;
    clutil_graph *graph;
    struct slab slabs[MOST_DEVICES];
    size_t slab_count, now, runs;
    double migrated[REPEATS + 1];
};

static clutil_access rows_of(const struct slab *slab, size_t grid, size_t begin, size_t end)
{
    return CLUTIL_PART(slab->grids[grid], (begin - slab->base) * row_bytes,
                       (end - begin) * row_bytes);
}

static clutil_status launch_part(const struct way *way, const struct slab *slab,
                                 clutil_queue *queue, size_t begin, size_t end)
{
    const clutil_grid grid = clutil_grid_2d(edge, end - begin, GROUP, 1);
    return clutil_launch(queue, way->kernel, clutil_grid_offset(grid, 0, begin, 0),
                         rows_of(slab, way->now, begin - (begin > 0), end + (end < edge)),
                         CLUTIL_OVERWRITE(rows_of(slab, !way->now, begin, end)), edge, slab->base,
                         turns);
}

/* ---- By the library -------------------------------------------------------------------------- */

static void launch_rows(const struct way *way, clutil_queue *queue, size_t from)
{
    clutil_buffer *const *const grids = way->slabs->grids;
    bench_check(clutil_launch(queue, way->kernel, clutil_grid_2d(edge, edge, GROUP, 1),
                              CLUTIL_ROWS(grids[from], row_bytes, 1),
                              CLUTIL_OVERWRITE(CLUTIL_ROWS(grids[!from], row_bytes, 0)), edge, 0,
                              turns));
}

static void with_rows(struct way *way)
{
    launch_rows(way, clutil_context_queue(way->context), way->now);
}

static void as_graph(struct way *way)
{
    if (!way->graph) {
        way->graph = bench_need(clutil_graph_create(way->context));
        launch_rows(way, clutil_graph_queue(way->graph), 0);
        launch_rows(way, clutil_graph_queue(way->graph), 1);
    }
    if (way->now == 0)
        bench_check(clutil_graph_run(way->graph));
}

static clutil_status launch_chunk(const clutil_chunk *chunk, void *user)
{
    const struct way *const way = user;
    return launch_part(way, way->slabs, chunk->queue, chunk->begin, chunk->begin + chunk->count);
}

static void as_loop(struct way *way)
{
    bench_check(clutil_parallel_for(way->context, 0, edge, 1, launch_chunk, way, NULL));
}

static void without_rows(struct way *way)
{
    const struct slab *const all = way->slabs;
    bench_check(clutil_launch(all->queue, way->kernel, clutil_grid_2d(edge, edge, GROUP, 1),
                              all->grids[way->now], CLUTIL_OVERWRITE(all->grids[!way->now]), edge,
                              0, turns));
}

/* ---- By hand --------------------------------------------------------------------------------- */

static void copy_row(const struct slab *to, const struct slab *from, size_t grid, size_t row)
{
    bench_check(clutil_copy(to->queue, to->grids[grid], (row - to->base) * row_bytes,
                            from->grids[grid], (row - from->base) * row_bytes, row_bytes));
}

static void exchange_halos(const struct way *way)
{
    for (const struct slab *lower = way->slabs + 1; lower < way->slabs + way->slab_count; lower++) {
        copy_row(lower, lower - 1, !way->now, lower->begin - 1);
        copy_row(lower - 1, lower, !way->now, lower->begin);
    }
}

static void in_slabs(struct way *way)
{
    for (const struct slab *slab = way->slabs; slab < way->slabs + way->slab_count; slab++)
        bench_check(launch_part(way, slab, slab->queue, slab->begin, slab->end));
    exchange_halos(way);
}

static void edges_first(struct way *way)
{
    for (const struct slab *slab = way->slabs; slab < way->slabs + way->slab_count; slab++) {
        bench_check(launch_part(way, slab, slab->queue, slab->begin, slab->begin + 1));
        bench_check(launch_part(way, slab, slab->queue, slab->end - 1, slab->end));
    }
    exchange_halos(way);
    for (const struct slab *slab = way->slabs; slab < way->slabs + way->slab_count; slab++)
        bench_check(launch_part(way, slab, slab->queue, slab->begin + 1, slab->end - 1));
}

/* ---- Running and checking -------------------------------------------------------------------- */

static void prepare(struct way *way, const char *devices, const uint32_t *start)
{
    char options[32];
    snprintf(options, sizeof options, "-D TURNS=%zu", turns);
    clutil_context *const context = way->context = bench_need(clutil_open(devices));
    way->kernel = bench_need(
        clutil_program_kernel(clutil_program_from_source(context, source, options), "relax"));
    way->slab_count = way->by_hand ? clutil_device_count(context) : 1;
    if (way->slab_count > MOST_DEVICES)
        bench_die("there are more than %d devices", MOST_DEVICES);
    for (size_t i = 0; i < way->slab_count; i++) {
        const size_t begin = edge * i / way->slab_count, end = edge * (i + 1) / way->slab_count;
        const size_t base = begin - (begin > 0), bytes = (end + (end < edge) - base) * row_bytes;
        clutil_queue *const queue = clutil_device_queue(clutil_device_at(context, i), CLUTIL_AUTO);
        way->slabs[i] = (struct slab){
            begin,
            end,
            base,
            queue,
            {clutil_buffer_create(context, bytes), clutil_buffer_create(context, bytes)}};
        bench_check(clutil_put(way->by_hand ? queue : clutil_context_queue(context),
                               way->slabs[i].grids[0], 0, bytes, start + base * edge));
    }
    bench_check(clutil_finish(context));
}

static void run(void *user)
{
    struct way *const way = user;
    clutil_future *const all = bench_need(clutil_future_begin(way->context));
    for (size_t i = 0; i < steps; i++, way->now = !way->now)
        way->step(way);
    bench_check(clutil_future_end(all));
    bench_check(clutil_future_wait(all));
    way->migrated[way->runs++] = (double)clutil_future_bytes_migrated(all) / (double)steps;
    clutil_future_release(all);
}

static void relax_on_host(size_t begin, size_t end, void *user)
{
    uint32_t *const *const grids = user;
    const uint32_t *const in = grids[0];
    const uint32_t add = bench_advance(0, turns), multiply = bench_advance(1, turns) - add;
    for (size_t y = begin; y < end; y++) {
        uint32_t *const out = grids[1] + y * edge;
        const bool rim = y == 0 || y == edge - 1;
        for (size_t x = 1, i = y * edge + 1; x < edge - 1; x++, i++)
            out[x] =
                rim ? 1
                    : (in[i] + in[i - 1] + in[i + 1] + in[i - edge] + in[i + edge]) * multiply +
                          add;
        out[0] = out[edge - 1] = 1;
    }
}

static void check_and_close(const struct way *way, const uint32_t *expected, uint32_t *found)
{
    memset(found, 0, edge * row_bytes);
    for (const struct slab *slab = way->slabs; slab < way->slabs + way->slab_count; slab++)
        bench_check(clutil_get(slab->queue, slab->grids[0], (slab->begin - slab->base) * row_bytes,
                               (slab->end - slab->begin) * row_bytes, found + slab->begin * edge));
    bench_check(clutil_close(way->context));
    if (memcmp(found, expected, edge * row_bytes) != 0)
        bench_die("%s: the grid is wrong", way->name);
}

enum { ROWS, GRAPH, LOOP, SLABS, EDGES_FIRST, BASELINE_ROWS, BASELINE, WAYS };

static struct way ways[WAYS] = {
    [ROWS] = {"launches with rows", with_rows},
    [GRAPH] = {"a graph of them", as_graph},
    [LOOP] = {"clutil_parallel_for", as_loop},
    [SLABS] = {"by hand, in slabs", in_slabs, .by_hand = true},
    [EDGES_FIRST] = {"by hand, the edges first", edges_first, .by_hand = true},
    [BASELINE_ROWS] = {"launches with rows, on the baseline", with_rows, .on_baseline = true},
    [BASELINE] = {"plain launches", without_rows, .on_baseline = true},
};

static void report(const bench_entry *entries, const char *baseline)
{
    double rates[WAYS];
    for (size_t i = 0; i < WAYS; i++)
        rates[i] = (double)steps / entries[i].timing.warm;
    bench_heading("against plain launches on", "", baseline);
    for (size_t i = 0; i < BASELINE; i++)
        bench_row(rates[i], rates[BASELINE], "steps/s", "%s", ways[i].name);
    const size_t best = rates[SLABS] > rates[EDGES_FIRST] ? SLABS : EDGES_FIRST;
    bench_heading("against the better split", "", "by hand");
    for (size_t i = 0; i < SLABS; i++)
        bench_row(rates[i], rates[best], "steps/s", "%s", ways[i].name);
    bench_heading("between devices in a step, in the median run", "", "the halos");
    for (size_t i = 0; i < SLABS; i++)
        bench_row(bench_median(ways[i].migrated + 1, REPEATS) / 1024,
                  (double)(2 * (ways[SLABS].slab_count - 1) * row_bytes) / 1024, "KiB", "%s",
                  ways[i].name);
}

int main(int argc, char **argv)
{
    if (argc < 3)
        bench_die("usage: stencil DEVICES BASELINE [EDGE [TURNS [STEPS]]]");
    edge = (bench_argument(argc, argv, 3, 4096) + GROUP - 1) / GROUP * GROUP;
    row_bytes = edge * sizeof(uint32_t);
    turns = bench_argument(argc, argv, 4, 1);
    steps = (bench_argument(argc, argv, 5, 20) + 1) / 2 * 2;

    uint32_t *grids[] = {bench_alloc(edge * row_bytes), bench_alloc(edge * row_bytes)};
    for (size_t i = 0; i < edge * edge; i++)
        grids[0][i] = (uint32_t)(i * i);
    bench_entry entries[WAYS];
    for (size_t i = 0; i < WAYS; i++) {
        prepare(&ways[i], argv[1 + ways[i].on_baseline], grids[0]);
        entries[i] = (bench_entry){.job = run, .user = &ways[i]};
    }
    bench_print_devices(ways->context);
    bench_time_in_turns(entries, WAYS, REPEATS);

    for (size_t i = 0; i < (REPEATS + 1) * steps; i++)
        bench_on_all_cores(edge, relax_on_host, (uint32_t *[]){grids[i % 2], grids[1 - i % 2]});
    for (size_t i = 0; i < WAYS; i++)
        check_and_close(&ways[i], grids[0], grids[1]);
    report(entries, argv[2]);
    free(grids[0]);
    free(grids[1]);
    return 0;
}

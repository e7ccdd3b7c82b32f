/* The bytes that cross two devices' links, against the least that must.
 *
 *   traffic [DEVICES]      such as: traffic cpu/2 */
#include "support/bench.h"

#include <clutil-blas.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { BUDGET_MIB = 32, WIDTH = 1024, ROW = WIDTH * sizeof(uint32_t), STEPS = 6, COPIED = 4096 };

/* Every row takes the one before it, and adds 1. */
static const char source[] = "kernel void shift(global const uint *in, global uint *out)\n"
                             "{\n"
                             "    const size_t i = get_global_id(1) * 1024 + get_global_id(0);\n"
                             "    out[i] = i < 1024 ? 0 : in[i - 1024] + 1;\n"
                             "}\n";

static const char *devices;

static clutil_context *open_two(const char *memory)
{
    const clutil_open_options options = {sizeof options, .devices = devices, .memory = memory,
                                         .trace = true};
    clutil_context *const context = bench_need(clutil_open_with(&options));
    if (clutil_device_count(context) != 2)
        bench_die("\"%s\" is not two devices", devices);
    return context;
}

static clutil_queue *queue_on(clutil_context *context, size_t device)
{
    return clutil_device_queue(clutil_device_at(context, device), CLUTIL_AUTO);
}

struct kibibytes {
    double up, down;
};

/* Since the last call. */
static struct kibibytes moved(clutil_context *context)
{
    clutil_trace_figures figures = {.size = sizeof figures};
    bench_check(clutil_finish(context));
    bench_check(clutil_trace_measure(context, NULL, &figures));
    bench_check(clutil_trace_clear(context));
    return (struct kibibytes){(double)figures.bytes_to_device / 1024,
                              (double)figures.bytes_from_device / 1024};
}

static void stencil(double budgets)
{
    clutil_context *const cl = open_two("32M");
    clutil_kernel *const shift =
        clutil_program_kernel(clutil_program_from_source(cl, source, NULL), "shift");
    const size_t rows = (size_t)(budgets * BUDGET_MIB * (double)BENCH_MIB / 2 / ROW);
    clutil_buffer *const grids[] = {clutil_buffer_create(cl, rows * ROW),
                                    clutil_buffer_create(cl, rows * ROW)};
    struct kibibytes step = {0};
    for (size_t i = 0; i < STEPS; i++) {
        bench_check(clutil_launch(clutil_context_queue(cl), shift,
                                  clutil_grid_2d(WIDTH, rows, 64, 1),
                                  CLUTIL_ROWS(grids[i % 2], ROW, 1),
                                  CLUTIL_OVERWRITE(CLUTIL_ROWS(grids[1 - i % 2], ROW, 0))));
        step = moved(cl);
    }
    bench_row(step.up, 2.0 * ROW / 1024, "KiB", "up in a stencil's step, at %g budgets", budgets);

    uint32_t *const found = bench_alloc(rows * ROW);
    bench_check(clutil_get(queue_on(cl, 0), grids[0], 0, rows * ROW, found));
    const struct kibibytes get = moved(cl);
    if (budgets < 2)
        bench_row(get.up + get.down, (double)(rows * ROW) / 1024, "KiB", "in one get of its grid");
    for (size_t i = 0; i < rows * WIDTH; i++)
        if (found[i] != (i / WIDTH < STEPS ? i / WIDTH : STEPS))
            bench_die("point %zu is wrong", i);
    bench_check(clutil_close(cl));
    free(found);
}

static void copy_between_slabs(void)
{
    clutil_context *const cl = open_two("32M");
    clutil_buffer *slabs[2];
    for (uint8_t i = 0; i < 2; i++) {
        slabs[i] = clutil_buffer_create(cl, BUDGET_MIB * BENCH_MIB);
        bench_check(clutil_fill(queue_on(cl, i), slabs[i], 0, BUDGET_MIB * BENCH_MIB, &i, 1));
    }
    moved(cl);
    bench_check(clutil_copy(queue_on(cl, 0), slabs[0], 0, slabs[1], 0, COPIED));
    const struct kibibytes copy = moved(cl);
    bench_row(fmax(copy.up, copy.down), COPIED / 1024.0, "KiB",
              "each way, in a copy between full devices");
    char found[COPIED + 1];
    bench_check(clutil_get(queue_on(cl, 0), slabs[0], 0, sizeof found, found));
    bench_check(clutil_close(cl));
    if (memchr(found, 0, sizeof found) != found + COPIED)
        bench_die("the copy is wrong");
}

/* ---- sgemm as plain loops over tiles --------------------------------------------------------- */

enum { N = 2048, ELEMENTS = N * N, REPEATS = 5 };

/* One buffer for each tile, at home in the matrix; or with `put`, views of one buffer. */
static clutil_buffer **tiles_of(clutil_context *cl, float *matrix, size_t tile, clutil_buffer *put)
{
    const size_t side = N / tile, width = tile * sizeof(float), pitch = N * sizeof(float);
    clutil_buffer **const tiles = bench_alloc(side * side * sizeof(clutil_buffer *));
    for (size_t i = 0; i < side * side; i++) {
        const size_t corner = (i / side * N + i % side) * tile;
        tiles[i] = put ? clutil_buffer_view(put, corner * sizeof(float), (tile - 1) * pitch + width)
                       : clutil_buffer_from_host_rect(cl, matrix + corner, width, pitch, tile);
    }
    return tiles;
}

enum { A, B, C, MATRICES };

static void tile_loops(clutil_context *cl, size_t tile, bool views, float *matrices)
{
    const size_t side = N / tile, ld = views ? N : tile, bytes = ELEMENTS * sizeof(float);
    clutil_queue *const queue = clutil_context_queue(cl);
    clutil_buffer *wholes[MATRICES], **tiles[MATRICES];
    for (size_t m = 0; m < MATRICES; m++) {
        wholes[m] = views ? clutil_buffer_create(cl, bytes) : NULL;
        tiles[m] = tiles_of(cl, matrices + m * ELEMENTS, tile, wholes[m]);
        if (views && m != C)
            bench_check(clutil_put(queue, wholes[m], 0, bytes, matrices + m * ELEMENTS));
    }
    for (size_t i = 0; i < side; i++)
        for (size_t j = 0; j < side; j++)
            for (size_t k = 0; k < side; k++)
                bench_check(clutil_enqueue_sgemm(queue, CLUTIL_ROW_MAJOR, CLUTIL_NO_TRANS,
                                                 CLUTIL_NO_TRANS, tile, tile, tile, 1,
                                                 tiles[A][i * side + k], ld, tiles[B][k * side + j],
                                                 ld, k > 0 ? 1 : 0, tiles[C][i * side + j], ld));
    if (views)
        bench_check(clutil_get(queue, wholes[C], 0, bytes, matrices + (size_t)C * ELEMENTS));
    for (size_t m = 0; m < MATRICES; m++) {
        for (size_t i = 0; i < side * side; i++)
            clutil_buffer_release(tiles[m][i]);
        clutil_buffer_release(wholes[m]);
        free(tiles[m]);
    }
}

static void check(const float *c, const float *expected)
{
    for (size_t i = 0; i < ELEMENTS; i++)
        if (!(fabsf(c[i] - expected[i]) < 1e-3F))
            bench_die("element %zu is wrong", i);
}

static void sgemm(void)
{
    float *const a = bench_alloc(sizeof *a * (MATRICES + 1) * ELEMENTS);
    float *const b = a + ELEMENTS, *const c = b + ELEMENTS, *const expected = c + ELEMENTS;
    bench_random_floats(a, (size_t)2 * ELEMENTS, 1);
    clutil_context *const cl = open_two(NULL);
    struct kibibytes own = {0};
    for (int warm = 0; warm < 2; warm++) {
        bench_check(clutil_sgemm(cl, CLUTIL_ROW_MAJOR, CLUTIL_NO_TRANS, CLUTIL_NO_TRANS, N, N, N, 1,
                                 a, N, b, N, 0, expected, N));
        own = moved(cl);
    }
    bench_heading("sgemm at n = 2048, on the context's queue", "tile loops", "clutil_sgemm");
    for (size_t tile = 1024; tile >= 256; tile /= 2) {
        for (int views = 0; views < 2; views++) {
            double up[REPEATS], down[REPEATS];
            for (size_t run = 0; run < REPEATS; run++) {
                memset(c, 0, ELEMENTS * sizeof *c);
                tile_loops(cl, tile, views, a);
                const struct kibibytes all = moved(cl);
                up[run] = all.up, down[run] = all.down;
                check(c, expected);
            }
            bench_row(bench_median(up, REPEATS) / 1024, own.up / 1024, "MiB", "up, in %s of %zu",
                      views ? "views" : "buffers", tile);
            bench_row(bench_median(down, REPEATS) / 1024, own.down / 1024, "MiB", "down");
        }
    }
    bench_check(clutil_close(cl));
    free(a);
}

int main(int argc, char **argv)
{
    devices = argc > 1 ? argv[1] : "cpu/2";
    bench_heading("with 32 MiB of each device", "moved", "the least");
    stencil(1.6);
    stencil(5);
    copy_between_slabs();
    sgemm();
    return 0;
}

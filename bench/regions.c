/* What regions cost the host, against ranges of as many bytes, and as their number grows.
 *
 *   regions [DEVICES]      such as: regions cpu/2 */
#include "support/bench.h"

#include <stdlib.h>

enum { REPEATS = 5, TILE = 8, COLUMNS = 64 };

static const char source[] = "kernel void add(global uint *x, ulong pitch)\n"
                             "{ x[get_global_id(1) * pitch + get_global_id(0)]++; }\n";

static clutil_context *context;
static clutil_kernel *add;

/* A matrix of counters, in tiles that go to two devices as on a chessboard. */
struct board {
    size_t width, height, tile_width, tile_height;
    clutil_buffer *buffer;
};

static clutil_queue *queue_on(size_t device)
{
    return clutil_device_queue(clutil_device_at(context, device % 2), CLUTIL_AUTO);
}

static void add_to_tile(const struct board *board, size_t x, size_t y)
{
    const size_t left = x * board->tile_width, top = y * board->tile_height;
    const clutil_grid grid = clutil_grid_2d(board->tile_width, board->tile_height, TILE, TILE);
    const clutil_region region = {(top * board->width + left) * sizeof(uint32_t),
                                  board->tile_width * sizeof(uint32_t),
                                  board->width * sizeof(uint32_t), board->tile_height};
    bench_check(clutil_launch(queue_on(x + y), add, clutil_grid_offset(grid, left, top, 0),
                              CLUTIL_REGION(board->buffer, region), board->width));
}

/* Microseconds for each tile: to issue it, or if `finished`, to run it too. */
static double cost(struct board board, bool finished)
{
    const size_t count = board.width * board.height, across = board.width / board.tile_width,
                 tiles = across * (board.height / board.tile_height);
    board.buffer = clutil_buffer_create(context, count * sizeof(uint32_t));
    double seconds[REPEATS];
    for (size_t run = 0; run < REPEATS; run++) {
        const double start = bench_now();
        for (size_t i = 0; i < tiles; i++)
            add_to_tile(&board, i % across, i / across);
        const double issued = bench_now();
        bench_check(clutil_finish(context));
        seconds[run] = (finished ? bench_now() : issued) - start;
    }
    uint32_t *const found = bench_alloc(count * sizeof *found);
    bench_check(clutil_get(queue_on(0), board.buffer, 0, count * sizeof *found, found));
    bench_check(clutil_finish(context));
    for (size_t i = 0; i < count; i++)
        if (found[i] != REPEATS)
            bench_die("counter %zu is wrong", i);
    free(found);
    clutil_buffer_release(board.buffer);
    return 1e6 * bench_median(seconds, REPEATS) / (double)tiles;
}

/* Milliseconds to put `width` bytes in every 16 of a new buffer, and to get all of it. */
static double put_and_get(size_t rows, size_t width)
{
    uint8_t *const in = bench_alloc(rows * width), *const out = bench_alloc(rows * 16);
    for (size_t i = 0; i < rows * width; i++)
        in[i] = (uint8_t)(1 + i % 251);
    double seconds[REPEATS];
    for (size_t run = 0; run < REPEATS; run++) {
        clutil_buffer *const buffer = clutil_buffer_create(context, rows * 16);
        const double start = bench_now();
        bench_check(
            clutil_put_rect(queue_on(0), buffer, (clutil_region){0, width, 16, rows}, in, width));
        bench_check(clutil_get(queue_on(0), buffer, 0, rows * 16, out));
        bench_check(clutil_finish(context));
        seconds[run] = bench_now() - start;
        clutil_buffer_release(buffer);
    }
    for (size_t i = 0; i < rows * 16; i++)
        if (out[i] != (i % 16 < width ? in[i / 16 * width + i % 16] : 0))
            bench_die("byte %zu is wrong", i);
    free(in), free(out);
    return 1e3 * bench_median(seconds, REPEATS);
}

static struct board square_of(size_t tiles)
{
    return (struct board){tiles * TILE, tiles * TILE, .tile_width = TILE, .tile_height = TILE};
}

int main(int argc, char **argv)
{
    context = bench_need(clutil_open(argc > 1 ? argv[1] : "cpu/2"));
    add =
        bench_need(clutil_program_kernel(clutil_program_from_source(context, source, NULL), "add"));
    bench_print_devices(context);

    bench_heading("", "regions", "ranges");
    for (size_t rows = 100000; rows <= 1000000; rows *= 10)
        bench_row(put_and_get(rows, 12), put_and_get(rows, 16), "ms",
                  "a put of 12 bytes in 16 and a get, %zu rows", rows);
    for (size_t rows = 1024; rows <= 16384; rows *= 16)
        bench_row(cost((struct board){COLUMNS, rows, .tile_width = COLUMNS / 2, rows}, false),
                  cost((struct board){COLUMNS, rows, .tile_width = COLUMNS, rows / 2}, false), "us",
                  "issuing half the columns, or half of %zu rows", rows);
    bench_heading("tiles of one buffer on two devices", "10,000", "1,024");
    bench_row(cost(square_of(100), true), cost(square_of(32), true), "us", "for each tile");
    bench_check(clutil_close(context));
    return 0;
}

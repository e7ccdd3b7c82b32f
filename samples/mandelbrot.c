/* The Mandelbrot set, row by row on all devices. Rows differ a hundredfold in cost, and the loop
 * evens that out.
 *
 *   mandelbrot [IMAGE.ppm] */
#include <clutil.h>
#include <stdio.h>
#include <stdlib.h>

enum { WIDTH = 1280, HEIGHT = 1024, LIMIT = 500 };

static const float LEFT = -2.25F, TOP = -1.25F, PIXEL = 2.5F / HEIGHT;

static const char source[] =
    "kernel void escape(global ushort *steps, float left, float top, float pixel, int limit)\n"
    "{\n"
    "    const size_t column = get_global_id(0), row = get_global_id(1);\n"
    "    const float2 c = (float2)(left + column * pixel, top + row * pixel);\n"
    "    int n = 1;\n"
    "    for (float2 z = c; n < limit && z.x * z.x + z.y * z.y <= 4; n++)\n"
    "        z = (float2)(z.x * z.x - z.y * z.y, 2 * z.x * z.y) + c;\n"
    "    steps[row * get_global_size(0) + column] = n;\n"
    "}\n";

static uint16_t steps[HEIGHT][WIDTH];

struct picture {
    clutil_kernel *escape;
    clutil_buffer *steps;
};

/* Each chunk names the part of the buffer that it writes, so the chunks run side by side. */
static clutil_status draw_rows(const clutil_chunk *chunk, void *user)
{
    const struct picture *const picture = user;
    const size_t offset = chunk->begin * sizeof *steps, bytes = chunk->count * sizeof *steps;
    const clutil_grid rows =
        clutil_grid_offset(clutil_grid_2d(WIDTH, chunk->count, 64, 1), 0, chunk->begin, 0);
    const clutil_status status = clutil_launch(
        chunk->queue, picture->escape, rows,
        CLUTIL_OVERWRITE(CLUTIL_PART(picture->steps, offset, bytes)), LEFT, TOP, PIXEL, LIMIT);
    if (status != CLUTIL_OK)
        return status;
    return clutil_get(chunk->queue, picture->steps, offset, bytes, steps[chunk->begin]);
}

static bool draw(void)
{
    clutil_context *const cl = clutil_open(NULL);
    struct picture picture = {
        .escape = clutil_program_kernel(clutil_program_from_source(cl, source, NULL), "escape"),
        .steps = clutil_buffer_create(cl, sizeof steps),
    };
    const clutil_status status = clutil_parallel_for(cl, 0, HEIGHT, 1, draw_rows, &picture, NULL);
    if (status != CLUTIL_OK)
        fprintf(stderr, "mandelbrot: %s\n", clutil_last_error());
    clutil_close(cl);
    return status == CLUTIL_OK;
}

static int steps_on_host(int column, int row)
{
    const float cx = LEFT + (float)column * PIXEL, cy = TOP + (float)row * PIXEL;
    float x = cx, y = cy;
    int n = 1;
    for (; n < LIMIT && x * x + y * y <= 4; n++) {
        const float next_x = x * x - y * y + cx;
        y = 2 * x * y + cy;
        x = next_x;
    }
    return n;
}

/* On the set's edge one rounding changes the count, so a few pixels of a row may differ. */
static bool is_right(void)
{
    for (int row = 0; row < HEIGHT; row++) {
        int different = 0;
        for (int column = 0; column < WIDTH; column += 8)
            different += steps[row][column] != steps_on_host(column, row);
        if (different > WIDTH / 8 / 10) {
            fprintf(stderr, "mandelbrot: row %d is wrong\n", row);
            return false;
        }
    }
    return true;
}

static bool save(const char *path)
{
    FILE *const file = fopen(path, "wb");
    if (!file)
        return false;
    fprintf(file, "P6\n%d %d\n255\n", WIDTH, HEIGHT);
    for (int row = 0; row < HEIGHT; row++) {
        for (int column = 0; column < WIDTH; column++) {
            const int n = steps[row][column] % LIMIT; /* the set itself is black */
            fputc(255 * n * n / (n * n + 600), file);
            fputc(255 * n / (n + 30), file);
            fputc(200 * n / (n + 6), file);
        }
    }
    const bool written = !ferror(file);
    return fclose(file) == 0 && written;
}

int main(int argc, char **argv)
{
    const char *const path = argc > 1 ? argv[1] : "mandelbrot.ppm";
    if (!draw() || !is_right())
        return EXIT_FAILURE;
    if (!save(path)) {
        perror(path);
        return EXIT_FAILURE;
    }
    printf("wrote %s\n", path);
    return EXIT_SUCCESS;
}

/* Heat spreads over a plate. It is written as for one device, and runs on all of them: each holds a
 * band of the plate, and only the rows at the bands' edges move. */
#include <clutil.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { WIDTH = 512, HEIGHT = 512, STEPS = 200 };

static const char source[] =
    "kernel void diffuse(global const float *in, global float *out)\n"
    "{\n"
    "    const int w = get_global_size(0), h = get_global_size(1);\n"
    "    const int x = get_global_id(0), y = get_global_id(1), i = y * w + x;\n"
    "    const bool rim = x == 0 || y == 0 || x == w - 1 || y == h - 1;\n"
    "    out[i] = rim ? 0 : (4 * in[i] + in[i - 1] + in[i + 1] + in[i - w] + in[i + w]) / 8;\n"
    "}\n";

static float plate[HEIGHT][WIDTH];

static bool simulate(clutil_context *cl)
{
    clutil_queue *const queue = clutil_context_queue(cl);
    clutil_program *const program = clutil_program_from_source(cl, source, NULL);
    clutil_kernel *const diffuse = clutil_program_kernel(program, "diffuse");
    clutil_buffer *const plates[] = {clutil_buffer_from_host(cl, plate, sizeof plate),
                                     clutil_buffer_create(cl, sizeof plate)};

    for (int step = 0; step < STEPS; step++)
        if (clutil_launch(queue, diffuse, clutil_grid_2d(WIDTH, HEIGHT, 64, 1),
                          CLUTIL_ROWS(plates[step % 2], sizeof *plate, 1),
                          CLUTIL_OVERWRITE(CLUTIL_ROWS(plates[1 - step % 2], sizeof *plate, 0))))
            return false;
    return clutil_finish(cl) == CLUTIL_OK; /* an even number of steps ends in `plate` */
}

/* A product of sines keeps its shape, and shrinks by the same factor in each step. */
static double temperature(int x, int y, int steps)
{
    const double pi = acos(-1), across = 9 * pi / (WIDTH - 1), down = 14 * pi / (HEIGHT - 1);
    return sin(across * x) * sin(down * y) * pow((2 + cos(across) + cos(down)) / 4, steps);
}

int main(void)
{
    for (int y = 0; y < HEIGHT; y++)
        for (int x = 0; x < WIDTH; x++)
            plate[y][x] = (float)temperature(x, y, 0);

    clutil_context *const cl = clutil_open(NULL);
    const bool ran = simulate(cl);
    if (!ran)
        fprintf(stderr, "heat: %s\n", clutil_last_error());
    clutil_close(cl);

    int right = 0;
    for (int y = 0; y < HEIGHT; y++)
        for (int x = 0; x < WIDTH; x++)
            right += fabs((double)plate[y][x] - temperature(x, y, STEPS)) < 1e-5;
    printf("%d of %d points are right after %d steps\n", right, WIDTH * HEIGHT, STEPS);
    return ran && right == WIDTH * HEIGHT ? EXIT_SUCCESS : EXIT_FAILURE;
}

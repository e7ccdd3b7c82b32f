/* Sharpens a batch of images on all devices, in one call. The batch may be far larger than the
 * devices' memory: the library cuts it into chunks, and overlaps their transfers with the work. */
#include <clutil.h>
#include <stdio.h>
#include <stdlib.h>

enum { IMAGES = 100, WIDTH = 320, HEIGHT = 200, PIXELS = WIDTH * HEIGHT };

static const char source[] =
    "kernel void filter(global const uchar *in, global uchar *out, constant int *weights)\n"
    "{\n"
    "    const int x = get_global_id(0), width = get_global_size(0);\n"
    "    const int y = get_global_id(1), height = get_global_size(1);\n"
    "    const size_t image = get_global_id(2) * width * height;\n"
    "    int sum = 0;\n"
    "    for (int i = 0; i < 9; i++) {\n"
    "        const int column = clamp(x + i % 3 - 1, 0, width - 1);\n"
    "        const int row = clamp(y + i / 3 - 1, 0, height - 1);\n"
    "        sum += weights[i] * in[image + row * width + column];\n"
    "    }\n"
    "    out[image + y * width + x] = clamp(sum, 0, 255);\n"
    "}\n";

static const int32_t sharpen[9] = {0, -1, 0, -1, 5, -1, 0, -1, 0};

static uint8_t in[IMAGES][HEIGHT][WIDTH], out[IMAGES][HEIGHT][WIDTH];

static int clamp(int value, int high)
{
    return value < 0 ? 0 : value > high ? high : value;
}

static bool is_right(int image)
{
    for (int p = 0; p < PIXELS; p++) {
        const int x = p % WIDTH, y = p / WIDTH;
        int sum = 0;
        for (int i = 0; i < 9; i++)
            sum += sharpen[i] *
                   in[image][clamp(y + i / 3 - 1, HEIGHT - 1)][clamp(x + i % 3 - 1, WIDTH - 1)];
        if (out[image][y][x] != clamp(sum, 255))
            return false;
    }
    return true;
}

int main(void)
{
    for (int image = 0; image < IMAGES; image++)
        for (int p = 0; p < PIXELS; p++)
            in[image][p / WIDTH][p % WIDTH] = (uint8_t)((p % WIDTH ^ p / WIDTH) + image);

    clutil_context *const cl = clutil_open(NULL);
    clutil_program *const program = clutil_program_from_source(cl, source, NULL);

    /* The grid's last dimension is split, and one element of `in` or `out` is a whole image. */
    const clutil_status status = clutil_parallel_launch(
        cl, clutil_program_kernel(program, "filter"),
        clutil_grid_3d(WIDTH, HEIGHT, IMAGES, 32, 4, 1), CLUTIL_SPLIT_IN(in, 1),
        CLUTIL_SPLIT_OUT(out, 1), CLUTIL_SHARED(sharpen, 9));
    if (status != CLUTIL_OK)
        fprintf(stderr, "filter: %s\n", clutil_last_error());
    clutil_close(cl);

    int right = 0;
    for (int image = 0; image < IMAGES; image++)
        right += is_right(image);
    printf("%d of %d images are right\n", right, IMAGES);
    return status == CLUTIL_OK && right == IMAGES ? EXIT_SUCCESS : EXIT_FAILURE;
}

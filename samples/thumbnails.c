/* Halves a picture again and again. A sampler's linear filter averages each 2 x 2 block. */
#include <clutil.h>
#include <stdio.h>
#include <stdlib.h>

enum { SIDE = 512, CHANNELS = 4 };

static const char source[] =
    "kernel void halve(read_only image2d_t from, sampler_t sampler, write_only image2d_t to)\n"
    "{\n"
    "    const int2 at = (int2)(get_global_id(0), get_global_id(1));\n"
    "    write_imagef(to, at, read_imagef(from, sampler, convert_float2(2 * at + 1)));\n"
    "}\n";

static float picture[SIDE][SIDE][CHANNELS];

int main(void)
{
    for (size_t y = 0; y < SIDE; y++)
        for (size_t x = 0; x < SIDE; x++)
            picture[y][x][0] = (float)(x + 2 * y);

    const clutil_pixel_format format = {CLUTIL_CHANNELS_RGBA, CLUTIL_FLOAT, false};
    clutil_context *const cl = clutil_open(NULL);
    clutil_queue *const queue = clutil_context_queue(cl);
    clutil_kernel *const halve =
        clutil_program_kernel(clutil_program_from_source(cl, source, NULL), "halve");

    clutil_buffer *image = clutil_image_create_2d(cl, format, SIDE, SIDE);
    bool failed = clutil_put(queue, image, 0, sizeof picture, picture);
    for (size_t side = SIDE / 2; side > 0 && !failed; side /= 2) {
        clutil_buffer *const smaller = clutil_image_create_2d(cl, format, side, side);
        failed = clutil_launch(queue, halve, clutil_grid_2d(side, side, 1, 1), image,
                               CLUTIL_SAMPLER(CLUTIL_FILTER_LINEAR), CLUTIL_OVERWRITE(smaller));
        clutil_buffer_release(image);
        image = smaller;
    }
    float mean[CHANNELS] = {0};
    failed = failed || clutil_get(queue, image, 0, sizeof mean, mean) || clutil_finish(cl);
    if (failed)
        fprintf(stderr, "thumbnails: %s\n", clutil_last_error());
    clutil_close(cl);

    const float expected = 1.5F * (SIDE - 1);
    printf("the last pixel is %g, and the picture's mean is %g\n", (double)mean[0],
           (double)expected);
    return !failed && mean[0] > expected - 0.01F && mean[0] < expected + 0.01F ? EXIT_SUCCESS
                                                                               : EXIT_FAILURE;
}

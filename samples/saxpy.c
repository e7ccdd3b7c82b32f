/* y = a x + y on one device: put, launch, get. No events, and one wait at the end. */
#include <clutil.h>
#include <stdio.h>
#include <stdlib.h>

enum { N = 100000 };

static const char source[] = "kernel void saxpy(float a, global const float *x, global float *y)\n"
                             "{\n"
                             "    const size_t i = get_global_id(0);\n"
                             "    y[i] = a * x[i] + y[i];\n"
                             "}\n";

static float x[N], y[N];

int main(void)
{
    for (size_t i = 0; i < N; i++) {
        x[i] = (float)i;
        y[i] = 1;
    }

    /* A handle that is NULL carries its error to the call that uses it, so one check is enough. */
    clutil_context *const cl = clutil_open(NULL);
    clutil_queue *const queue = clutil_device_queue(clutil_device_at(cl, 0), CLUTIL_AUTO);
    clutil_program *const program = clutil_program_from_source(cl, source, NULL);
    clutil_kernel *const saxpy = clutil_program_kernel(program, "saxpy");
    clutil_buffer *const device_x = clutil_buffer_create(cl, sizeof x);
    clutil_buffer *const device_y = clutil_buffer_create(cl, sizeof y);

    const bool failed =
        clutil_put(queue, device_x, 0, sizeof x, x) ||
        clutil_put(queue, device_y, 0, sizeof y, y) ||
        clutil_launch(queue, saxpy, clutil_grid_1d(N, 0), 2.0F, device_x, device_y) ||
        clutil_get(queue, device_y, 0, sizeof y, y) || clutil_finish(cl);
    if (failed)
        fprintf(stderr, "saxpy: %s\n", clutil_last_error());
    clutil_close(cl);

    size_t right = 0;
    for (size_t i = 0; i < N; i++)
        right += y[i] == 2 * x[i] + 1;
    printf("%zu of %d elements are right\n", right, N);
    return !failed && right == N ? EXIT_SUCCESS : EXIT_FAILURE;
}

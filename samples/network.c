/* A small neural network's forward pass: recorded once as a graph, and run for each of many
 * batches. With two devices each gets half of the layers, and they work on successive batches at
 * once.
 *
 *   network [FILE.dot]     also draws the graph */
#include <clutil-blas.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { BATCHES = 24, BATCH = 32, WIDTH = 128, LAYERS = 4, ROWS = BATCHES * BATCH };

static const char source[] =
    "kernel void activate(global float *x, global const float *bias, float leak)\n"
    "{\n"
    "    const size_t i = get_global_id(1) * get_global_size(0) + get_global_id(0);\n"
    "    const float sum = x[i] + bias[get_global_id(0)];\n"
    "    x[i] = sum > 0 ? sum : leak * sum;\n"
    "}\n";

static const float leak = 0.125F;
static float weights[LAYERS][WIDTH][WIDTH], biases[LAYERS][WIDTH];
static float samples[ROWS][WIDTH], scores[ROWS][WIDTH];

static clutil_status record(clutil_graph *graph, clutil_context *cl, clutil_queue *queue)
{
    clutil_program *const program = clutil_program_from_source(cl, source, NULL);
    clutil_kernel *const activate = clutil_program_kernel(program, "activate");
    clutil_queue *const recorder = clutil_graph_queue(graph);
    const clutil_shape shape = CLUTIL_SHAPE(BATCH, WIDTH);

    clutil_buffer *x = clutil_graph_input(graph, "samples", CLUTIL_FLOAT, shape);
    for (size_t layer = 0; layer < LAYERS; layer++) {
        clutil_buffer *const w = clutil_tensor_create(cl, CLUTIL_FLOAT, CLUTIL_SHAPE(WIDTH, WIDTH));
        clutil_buffer *const bias = clutil_tensor_create(cl, CLUTIL_FLOAT, CLUTIL_SHAPE(WIDTH));
        clutil_buffer *const y = layer + 1 < LAYERS
                                     ? clutil_graph_temporary(graph, CLUTIL_FLOAT, shape)
                                     : clutil_graph_output(graph, "scores", CLUTIL_FLOAT, shape);
        /* The puts happen now, once. What goes to the recorder happens in every run. */
        if (clutil_tensor_put(queue, w, weights[layer]) ||
            clutil_tensor_put(queue, bias, biases[layer]) || clutil_matmul(recorder, x, w, y) ||
            clutil_launch(recorder, activate, clutil_grid_2d(WIDTH, BATCH, 32, 1), y, bias,
                          CLUTIL_SCALAR("leak")))
            return clutil_last_status();
        x = y;
    }
    return clutil_graph_bind(graph, "leak", leak);
}

/* Nothing here waits, so batches overlap. */
static clutil_status run(clutil_graph *graph, clutil_context *cl, clutil_queue *queue)
{
    for (size_t row = 0; row < ROWS; row += BATCH) {
        clutil_buffer *const in =
            clutil_tensor_create(cl, CLUTIL_FLOAT, CLUTIL_SHAPE(BATCH, WIDTH));
        clutil_buffer *const out =
            clutil_tensor_create(cl, CLUTIL_FLOAT, CLUTIL_SHAPE(BATCH, WIDTH));
        if (clutil_tensor_put(queue, in, samples[row]) || clutil_graph_bind(graph, "samples", in) ||
            clutil_graph_bind(graph, "scores", out) || clutil_graph_run(graph) ||
            clutil_tensor_get(queue, out, scores[row]))
            return clutil_last_status();
        clutil_buffer_release(in);
        clutil_buffer_release(out);
    }
    return CLUTIL_OK;
}

static float next_random(void)
{
    static uint32_t state = 1;
    state = state * 1664525 + 1013904223;
    return (float)(state >> 8) / (1 << 23) - 1;
}

static void make_up_data(void)
{
    for (size_t i = 0; i < WIDTH; i++) {
        for (size_t layer = 0; layer < LAYERS; layer++) {
            biases[layer][i] = next_random() / 4;
            for (size_t j = 0; j < WIDTH; j++)
                weights[layer][i][j] = next_random() / 5;
        }
        for (size_t row = 0; row < ROWS; row++)
            samples[row][i] = next_random();
    }
}

static bool is_right(size_t row)
{
    double x[LAYERS + 1][WIDTH];
    for (size_t j = 0; j < WIDTH; j++)
        x[0][j] = samples[row][j];
    for (size_t layer = 0; layer < LAYERS; layer++)
        for (size_t j = 0; j < WIDTH; j++) {
            double sum = biases[layer][j];
            for (size_t i = 0; i < WIDTH; i++)
                sum += x[layer][i] * weights[layer][i][j];
            x[layer + 1][j] = sum > 0 ? sum : leak * sum;
        }
    size_t right = 0;
    for (size_t j = 0; j < WIDTH; j++)
        right += fabs(scores[row][j] - x[LAYERS][j]) <= 1e-4;
    return right == WIDTH;
}

int main(int argc, char **argv)
{
    make_up_data();
    clutil_context *const cl = clutil_open(NULL);
    clutil_queue *const queue = clutil_device_queue(clutil_device_at(cl, 0), CLUTIL_AUTO);
    clutil_graph *const graph = clutil_graph_create(cl);
    const bool failed = record(graph, cl, queue) ||
                        (argc > 1 && clutil_graph_write(graph, argv[1])) || run(graph, cl, queue) ||
                        clutil_finish(cl);
    if (failed)
        fprintf(stderr, "network: %s\n", clutil_last_error());
    clutil_close(cl);

    size_t right = 0;
    for (size_t row = 0; row < ROWS; row++)
        right += is_right(row);
    printf("%zu of %d samples have the right scores\n", right, ROWS);
    return !failed && right == ROWS ? EXIT_SUCCESS : EXIT_FAILURE;
}

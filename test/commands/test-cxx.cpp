// The public headers as a C++17 program sees them, under -pedantic-errors.
#include <clutil-blas.h>
#include <clutil-ext.h>
#include <clutil-lapack.h>
#include <clutil.h>

#include <cstdio>
#include <memory>
#include <vector>

namespace
{

const char source[] = "typedef struct { int scale, shift; } line;\n"
                      "kernel void map(global int *y, global const int *x, line l, uint step,\n"
                      "                float extra, local int *scratch)\n"
                      "{\n"
                      "    const size_t i = get_global_id(0);\n"
                      "    y[i] = x[i] * l.scale + l.shift + step + (int)extra;\n"
                      "}\n"
                      "kernel void nothing(void) { }\n";

struct Line {
    int scale, shift;
};

enum class Step : unsigned char { hundred = 100 };

bool maps_a_vector(clutil_context *context)
{
    std::vector<int> values(64, 3);
    const size_t bytes = values.size() * sizeof(int);
    clutil_queue *queue = clutil_device_queue(clutil_device_at(context, 0), CLUTIL_AUTO);
    clutil_program *program = clutil_program_from_source(context, source, nullptr);
    clutil_kernel *map = clutil_program_kernel(program, "map");
    clutil_buffer *x = clutil_buffer_create(context, bytes);
    clutil_buffer *y = clutil_buffer_create(context, bytes);
    const clutil_grid grid = clutil_grid_1d(values.size(), 32);

    const bool failed =
        clutil_put(queue, x, 0, bytes, values.data()) ||
        clutil_launch(queue, map, grid, CLUTIL_OVERWRITE(CLUTIL_PART(y, 0, bytes)), x,
                      CLUTIL_VALUE(Line{2, 10}), Step::hundred, 1000.0, CLUTIL_LOCAL(4)) ||
        clutil_launch(queue, clutil_program_kernel(program, "nothing"), grid) ||
        clutil_get(queue, y, 0, bytes, values.data()) || clutil_finish(context);
    if (failed || values != std::vector<int>(64, 1116))
        return false;

    return clutil_launch(queue, map, grid, values.data(), x, CLUTIL_VALUE(Line{}), 0, 0,
                         CLUTIL_LOCAL(4)) == CLUTIL_ERROR_ARGUMENT;
}

bool runs_a_graph(clutil_context *context)
{
    const int rows = 2;
    std::vector<int> values(64, 3);
    const clutil_shape shape = CLUTIL_SHAPE(rows, values.size() / rows);
    const clutil_grid grid = clutil_grid_1d(values.size(), 32);
    clutil_queue *queue = clutil_device_queue(clutil_device_at(context, 0), CLUTIL_AUTO);
    clutil_template *generic = clutil_template_from_source(context, source, nullptr);
    clutil_kernel *map = clutil_template_kernel(generic, "map", CLUTIL_INT32, 0);
    clutil_buffer *x = clutil_tensor_create(context, CLUTIL_INT32, shape);
    clutil_buffer *y = clutil_tensor_create(context, CLUTIL_INT32, shape);

    clutil_graph *graph = clutil_graph_create(context);
    clutil_bound *bound = clutil_bind(map, grid, x, y, CLUTIL_VALUE(Line{}), 0, 0, CLUTIL_LOCAL(4));
    const bool failed =
        clutil_launch(clutil_graph_queue(graph), map, grid,
                      clutil_graph_output(graph, "y", CLUTIL_INT32, shape), x,
                      CLUTIL_SCALAR("line"), CLUTIL_SCALAR("step"), 0, CLUTIL_SCALAR("scratch")) ||
        clutil_graph_bind(graph, "y", y) || clutil_graph_bind(graph, "step", Step::hundred) ||
        clutil_graph_bind(graph, "line", CLUTIL_VALUE(Line{2, 10})) ||
        clutil_graph_bind(graph, "scratch", CLUTIL_LOCAL(4)) ||
        clutil_bound_set(bound, "l", CLUTIL_VALUE(Line{-1, 0})) ||
        clutil_tensor_put(queue, x, values.data()) || clutil_graph_run(graph) ||
        clutil_dispatch(queue, bound) || clutil_tensor_get(queue, x, values.data()) ||
        clutil_finish(context);
    return !failed && values == std::vector<int>(64, -116) && CLUTIL_SHAPE().rank == 0;
}

} // namespace

int main()
{
    const std::unique_ptr<clutil_context, decltype(&clutil_close)> context(clutil_open(nullptr),
                                                                           clutil_close);
    if (maps_a_vector(context.get()) && runs_a_graph(context.get()))
        return 0;
    std::fprintf(stderr, "wrong result; the last error was \"%s\"\n", clutil_last_error());
    return 1;
}

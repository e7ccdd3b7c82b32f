/* Commands that are described once and issued many times. Part of <clutil.h>.
 *
 * Bound kernels and graphs keep the buffers and kernels that they were given alive, so you may
 * release yours.
 *
 * SPDX-License-Identifier: MIT */
#include "clutil.h"

#ifndef CLUTIL_GRAPH_H
#define CLUTIL_GRAPH_H

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Bound kernels --------------------------------------------------------------------------- */

typedef struct clutil_bound clutil_bound;

/* clutil_bound *clutil_bind(kernel, grid, arguments...)
 *     Checks and keeps what clutil_launch would be given.
 *
 * clutil_status clutil_bound_set(bound, "parameter", argument)
 *     Changes one argument, for the dispatches that follow. */
CLUTIL_API clutil_bound *clutil_bind_args(clutil_kernel *kernel, clutil_grid grid,
                                          const clutil_arg *args, size_t count);
CLUTIL_API clutil_status clutil_bound_set_arg(clutil_bound *bound, const char *parameter,
                                              clutil_arg arg);
/* The same, for languages that cannot pass a union by value. */
CLUTIL_API clutil_status clutil_bound_set_arg_ptr(clutil_bound *bound, const char *parameter,
                                                  const clutil_arg *arg);
/* Launches it, on any queue. */
CLUTIL_API clutil_status clutil_dispatch(clutil_queue *queue, clutil_bound *bound);
/* Safe with work in flight. */
CLUTIL_API void clutil_bound_release(clutil_bound *bound);

/* ---- Graphs -------------------------------------------------------------------------------------
 *
 *   clutil_graph *graph = clutil_graph_create(cl);
 *   clutil_buffer *x = clutil_graph_input(graph, "x", CLUTIL_FLOAT, CLUTIL_SHAPE(n));
 *   clutil_buffer *y = clutil_graph_output(graph, "y", CLUTIL_FLOAT, CLUTIL_SHAPE(n));
 *   clutil_launch(clutil_graph_queue(graph), scale, grid, x, CLUTIL_SCALAR("factor"), y);
 *
 *   clutil_graph_bind(graph, "x", samples);
 *   clutil_graph_bind(graph, "y", results);
 *   clutil_graph_bind(graph, "factor", 2.5);
 *   clutil_graph_run(graph); */

typedef struct clutil_graph clutil_graph;

CLUTIL_API clutil_graph *clutil_graph_create(clutil_context *context);
/* Safe with work in flight. */
CLUTIL_API void clutil_graph_release(clutil_graph *graph);

/* A command given to one of these queues is checked, and becomes the graph's next node instead of
 * running. The first leaves its device to the graph. The queues belong to the graph. */
CLUTIL_API clutil_queue *clutil_graph_queue(clutil_graph *graph);
CLUTIL_API clutil_queue *clutil_graph_device_queue(clutil_graph *graph, clutil_device *device);

/* Placeholders: tensors without memory, for use on the graph's queues, whole or through views. They
 * belong to the graph. For plain bytes, use CLUTIL_UNTYPED and CLUTIL_SHAPE(bytes).
 *
 * An input or output stands for what is bound to its name. A temporary starts each run as zeros.
 * Any other buffer in a node, and host memory, stands for itself in every run. */
CLUTIL_API clutil_buffer *clutil_graph_input(clutil_graph *graph, const char *name,
                                             clutil_type type, clutil_shape shape);
CLUTIL_API clutil_buffer *clutil_graph_output(clutil_graph *graph, const char *name,
                                              clutil_type type, clutil_shape shape);
CLUTIL_API clutil_buffer *clutil_graph_temporary(clutil_graph *graph, clutil_type type,
                                                 clutil_shape shape);

/* A launch's argument that stands for the number, CLUTIL_VALUE or CLUTIL_LOCAL bound to a name. */
#define CLUTIL_SCALAR(name) clutil_arg_scalar(name)

/* clutil_status clutil_graph_bind(graph, "name", buffer_or_scalar)
 *     For the runs that follow. A buffer must have the placeholder's size, and its type and shape
 *     too if both have a type. */
CLUTIL_API clutil_status clutil_graph_bind_arg(clutil_graph *graph, const char *name,
                                               clutil_arg arg);
CLUTIL_API clutil_status clutil_graph_bind_arg_ptr(clutil_graph *graph, const char *name,
                                                   const clutil_arg *arg);
/* Every output is wanted at first. One that is not becomes a temporary, and needs no binding. */
CLUTIL_API clutil_status clutil_graph_want(clutil_graph *graph, const char *output, bool wanted);

/* Equals issuing the nodes in the order recorded, less those that write only temporaries that no
 * other node of the run reads. Returns at once, and counts as one command for clutil_last_future.
 * If a name that the run needs is unbound, nothing is issued. */
CLUTIL_API clutil_status clutil_graph_run(clutil_graph *graph);

/* Draws what the next run would do, in Graphviz's DOT language. */
CLUTIL_API clutil_status clutil_graph_write(clutil_graph *graph, const char *path);

#ifdef __cplusplus
}

extern "C++" template <typename... Args>
clutil_bound *clutil_bind(clutil_kernel *kernel, clutil_grid grid, const Args &...args)
{
    const clutil_arg tagged[] = {clutil_to_arg_(args)..., clutil_arg_local(0)};
    return clutil_bind_args(kernel, grid, tagged, sizeof...(args));
}

#else

#define clutil_bind(kernel, ...)                                                                   \
    CLUTIL_CALL_(clutil_bind_args, (kernel), CLUTIL_COUNT_(__VA_ARGS__), __VA_ARGS__, 0)

#endif

#define clutil_bound_set(bound, parameter, ...)                                                    \
    clutil_bound_set_arg(bound, parameter, CLUTIL_ARG((__VA_ARGS__)))
#define clutil_graph_bind(graph, name, ...)                                                        \
    clutil_graph_bind_arg(graph, name, CLUTIL_ARG((__VA_ARGS__)))

#endif

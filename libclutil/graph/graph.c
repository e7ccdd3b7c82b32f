/* A graph's life, its lock and its queues. */
#include "graph/graph.h"

#include "base/error.h"

#include <stdlib.h>

static void release(struct clu_owned *owned)
{
    clutil_graph *const graph = CLU_OWNER(owned, clutil_graph, owned);
    clu_list_remove(&owned->link);
    for (size_t i = 0; i < graph->node_count; i++)
        clu_node_free(graph->nodes[i]);
    clu_slots_free(graph, NULL);
    pthread_mutex_destroy(&graph->lock);
    free(graph->nodes);
    free(graph->order);
    free(graph);
}

clutil_graph *clutil_graph_create(clutil_context *context)
{
    if (!context)
        return clu_refuse_handle("context", "graph");
    const size_t devices = context->device_count;
    clutil_graph *const graph = calloc(1, sizeof *graph + (devices + 1) * sizeof *graph->queues);
    if (!graph) {
        clu_fail_memory();
        return clutil_null_handle("graph");
    }
    graph->context = context;
    for (size_t i = 0; i <= devices; i++)
        graph->queues[i] = (struct clu_graph_queue){
            .queue = {.context = context,
                      .device = i < devices ? &context->devices[i] : NULL,
                      .divert = clu_graph_record},
            .graph = graph,
        };

    pthread_mutexattr_t attributes;
    pthread_mutexattr_init(&attributes);
    pthread_mutexattr_settype(&attributes, PTHREAD_MUTEX_ERRORCHECK);
    pthread_mutex_init(&graph->lock, &attributes);
    pthread_mutexattr_destroy(&attributes);

    clu_lock(&context->engine);
    clu_own(context, &graph->owned, release);
    clu_unlock(&context->engine);
    return clu_handle_outcome(graph, "graph");
}

void clutil_graph_release(clutil_graph *graph)
{
    if (graph)
        clu_disown(graph->context, &graph->owned);
}

clutil_queue *clutil_graph_queue(clutil_graph *graph)
{
    if (!graph)
        return clu_refuse_handle("graph", "queue");
    return clu_handle_outcome(&graph->queues[graph->context->device_count].queue, "queue");
}

clutil_queue *clutil_graph_device_queue(clutil_graph *graph, clutil_device *device)
{
    if (!graph || !device)
        return clu_refuse_handle(graph ? "device" : "graph", "queue");
    if (device->context != graph->context) {
        clutil_fail(CLUTIL_ERROR_ARGUMENT, "the device belongs to another context");
        return clutil_null_handle("queue");
    }
    return clu_handle_outcome(&graph->queues[device->hardware->index].queue, "queue");
}

clutil_status clu_graph_enter(clutil_graph *graph)
{
    if (!graph)
        return clutil_refuse_null("graph");
    if (clu_inside_command())
        return clu_refuse_inside_command("use a graph");
    if (pthread_mutex_lock(&graph->lock) != 0)
        return clutil_fail(CLUTIL_ERROR_DEADLOCK, "a routine cannot use the graph that runs it");
    return CLUTIL_OK;
}

clutil_status clu_graph_leave(clutil_graph *graph, clutil_status status)
{
    pthread_mutex_unlock(&graph->lock);
    return clu_outcome(status);
}

/* Cuts the plan's order into one stretch for each device. Branches lie side by side in that order,
 * so a cut between them is free, and a cut within a chain makes a pipeline.
 *
 * Work is counted in bytes touched. The figures are rough: only their ratios matter. */
#include "base/error.h"
#include "base/numbers.h"
#include "commands/launch.h"
#include "graph/graph.h"

#include <stdlib.h>

enum {
    OPERATIONS_PER_BYTE = 8,
    WORK_PER_CROSSING_BYTE = 2, /* down, then up */
};

/* A place where the order could be cut: just before the node with the same index. */
struct cut {
    double work;                       /* of all the nodes before it that are free to move */
    double crossing;                   /* bytes */
    size_t farthest_reader, most_read; /* of what that node writes */
};

struct share {
    double speed;
    double pinned_work;
};

static bool computes(const struct clu_node *node)
{
    return clu_node_call(node)->activity == CLU_ACTIVITY_COMPUTE;
}

static double work_of(struct clu_node *node)
{
    if (!computes(node))
        return 0;
    const struct clu_call *const call = clu_node_call(node);
    double work = 1;
    for (unsigned d = 0; d < call->grid.dimensions; d++)
        work *= (double)call->grid.size[d];
    CLU_EACH_OPERAND (operand, node)
        work += (double)clu_region_bytes(&operand->region) * (operand->reads + operand->writes);
    return work + call->operations / OPERATIONS_PER_BYTE;
}

static struct share share_of(const clutil_graph *graph, const clutil_device *device)
{
    struct share share = {.speed = clu_guess_speed(&device->hardware->facts)};
    for (size_t i = 0; i < graph->live_count; i++)
        if (graph->order[i]->pinned == device)
            share.pinned_work += work_of(graph->order[i]);
    return share;
}

static void measure_cuts(const clutil_graph *graph, struct cut *cuts)
{
    for (size_t i = 0; i < graph->live_count; i++) {
        struct clu_node *const node = graph->order[i];
        cuts[i + 1].work = cuts[i].work + (node->pinned ? 0 : work_of(node));
        CLU_EACH_EDGE (edge, node)
            if (edge->bytes > 0) {
                struct cut *const source = &cuts[edge->from->place];
                source->farthest_reader = i;
                source->most_read = clu_max(source->most_read, edge->bytes);
            }
    }
    /* A node's output crosses each cut up to its farthest reader, once however many read it. That
     * is a running sum, to which it is added after the node and from which it is taken there. */
    for (size_t i = 0; i < graph->live_count; i++) {
        cuts[i + 1].crossing += cuts[i].crossing + (double)cuts[i].most_read;
        cuts[cuts[i].farthest_reader + 1].crossing -= (double)cuts[i].most_read;
    }
}

/* Where one device's stretch should end, so that it and the rest finish together. */
static size_t best_cut(const struct cut *cuts, size_t begin, size_t end, struct share own,
                       struct share rest)
{
    const double slower = own.speed < rest.speed ? own.speed : rest.speed;
    size_t best = begin;
    double best_time = 0;
    for (size_t at = begin; at <= end; at++) {
        const double here = (own.pinned_work + cuts[at].work - cuts[begin].work) / own.speed;
        const double there = (rest.pinned_work + cuts[end].work - cuts[at].work) / rest.speed;
        const double moving = at > begin ? WORK_PER_CROSSING_BYTE * cuts[at].crossing / slower : 0;
        const double time = (here > there ? here : there) + moving;
        if (at == begin || time <= best_time) {
            best = at;
            best_time = time;
        }
    }
    return best;
}

/* A kernel may have been built for some devices only. */
static clutil_device *able_device(const struct clu_node *node, clutil_device *preferred)
{
    clutil_context *const context = preferred->context;
    const struct clu_call *const call = clu_node_call(node);
    if (!call->kernel || context->device_count == 1 || clu_launch_suits(call, preferred))
        return preferred;
    for (size_t i = 0; i < context->device_count; i++)
        if (clu_launch_suits(call, &context->devices[i]))
            return &context->devices[i];
    return preferred;
}

static void cut_into_stretches(clutil_graph *graph, const struct cut *cuts)
{
    clutil_device *const devices = graph->context->devices;
    const size_t device_count = graph->context->device_count;
    size_t at = 0;
    for (size_t d = 0; d < device_count; d++) {
        struct share rest = {0, 0};
        for (size_t later = d + 1; later < device_count; later++) {
            const struct share share = share_of(graph, &devices[later]);
            rest = (struct share){rest.speed + share.speed, rest.pinned_work + share.pinned_work};
        }
        size_t end = graph->live_count;
        if (d + 1 < device_count)
            end = best_cut(cuts, at, end, share_of(graph, &devices[d]), rest);
        for (; at < end; at++) {
            struct clu_node *const node = graph->order[at];
            node->device = node->pinned ? node->pinned : able_device(node, &devices[d]);
            clu_node_unconvert(node);
        }
    }
}

static bool only_moves_data(const struct clu_node *node)
{
    return !node->pinned && !computes(node) && clu_node_call(node)->activity != CLU_ACTIVITY_HOST;
}

/* A put, get, fill or copy goes where its data is first read, or else where it was made. */
static void move_transfers(clutil_graph *graph)
{
    for (size_t i = 0; i < graph->live_count; i++)
        CLU_EACH_EDGE (edge, graph->order[i])
            if (edge->bytes > 0 && only_moves_data(graph->order[i]))
                graph->order[i]->device = edge->from->device;
    for (size_t i = graph->live_count; i-- > 0;)
        CLU_EACH_EDGE (edge, graph->order[i])
            if (edge->bytes > 0 && only_moves_data(edge->from) &&
                clu_node_call(edge->from)->activity != CLU_ACTIVITY_DOWNLOAD &&
                clu_node_call(graph->order[i])->activity != CLU_ACTIVITY_HOST)
                edge->from->device = graph->order[i]->device;
}

clutil_status clu_graph_partition(clutil_graph *graph)
{
    struct cut *const cuts = calloc(graph->live_count + 1, sizeof *cuts);
    if (!cuts)
        return clu_fail_memory();
    measure_cuts(graph, cuts);
    cut_into_stretches(graph, cuts);
    move_transfers(graph);
    free(cuts);
    return CLUTIL_OK;
}

/* Cuts the plan's order into one stretch for each device. Branches lie side by side in that order,
 * so a cut between them is free, and a cut within a chain makes a pipeline.
 *
 * Work is counted in bytes touched. The figures are rough: only their ratios matter. */
#include "base/error.h"
#include "base/numbers.h"
#include "commands/launch-call.h"
#include "graph/graph.h"
#include "schedule/booking.h"

#include <math.h>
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

static bool is_shared(const struct clu_node *node)
{
    return !node->pinned && clu_call_splits(clu_node_call(node));
}

static double work_of(struct clu_node *node)
{
    if (!computes(node) || is_shared(node))
        return 0;
    const struct clu_call *const call = clu_node_call(node);
    double work = 1;
    for (unsigned d = 0; d < call->grid.dimensions; d++)
        work *= (double)call->grid.size[d];
    CLU_EACH_OPERAND (operand, node)
        work += (double)clu_region_bytes(&operand->region) * (operand->reads + operand->writes);
    return work + call->task.operations / OPERATIONS_PER_BYTE;
}

/* Speeds are the model's for the heaviest node. `seconds` is room for each device's. */
static void find_shares(const clutil_graph *graph, struct share *shares, double *seconds)
{
    const clutil_context *const context = graph->context;
    struct clu_node *heaviest = NULL;
    for (size_t i = 0; i < graph->live_count; i++) {
        struct clu_node *const node = graph->order[i];
        if (work_of(node) > (heaviest ? work_of(heaviest) : 0))
            heaviest = node;
        if (node->pinned)
            shares[node->pinned->hardware->index].pinned_work += work_of(node);
    }
    const double units = heaviest ? clu_units_of(clu_node_call(heaviest)) : 1;
    const clu_work work = heaviest ? clu_work_of(clu_node_call(heaviest), units) : 0;
    clu_model_predict(context->model, context->hardware, context->device_count, work, units,
                      seconds);
    clu_even_out(context->hardware, context->device_count, seconds, INFINITY);
    for (size_t i = 0; i < context->device_count; i++)
        shares[i].speed = seconds[0] / seconds[i];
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

/* NULL for the context's queue. A kernel may have been built for some devices only, and a task may
 * have an owner and a test. */
static clutil_device *device_for(const struct clu_node *node, clutil_device *preferred)
{
    clutil_context *const context = preferred->context;
    const struct clu_call *const call = clu_node_call(node);
    if (node->pinned)
        return node->pinned;
    if (is_shared(node))
        return context->dominant && clu_call_suits(call, context->dominant) ? context->dominant
                                                                            : NULL;
    if (call->task.owner && clu_call_suits(call, call->task.owner))
        return &context->devices[call->task.owner->hardware->index];
    if ((call->kernel && context->device_count == 1) || clu_call_suits(call, preferred))
        return preferred;
    for (size_t i = 0; i < context->device_count; i++)
        if (clu_call_suits(call, &context->devices[i]))
            return &context->devices[i];
    return NULL;
}

static void cut_into_stretches(clutil_graph *graph, const struct cut *cuts,
                               const struct share *shares)
{
    const size_t device_count = graph->context->device_count;
    size_t at = 0;
    for (size_t d = 0; d < device_count; d++) {
        struct share rest = {0, 0};
        for (const struct share *later = shares + d + 1; later < shares + device_count; later++)
            rest = (struct share){rest.speed + later->speed, rest.pinned_work + later->pinned_work};
        size_t end = graph->live_count;
        if (d + 1 < device_count)
            end = best_cut(cuts, at, end, shares[d], rest);
        for (; at < end; at++) {
            graph->order[at]->device = device_for(graph->order[at], &graph->context->devices[d]);
            clu_node_unconvert(graph->order[at]);
        }
    }
}

static bool only_moves_data(const struct clu_node *node)
{
    return !node->pinned && clu_call_only_moves_data(clu_node_call(node));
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
    const size_t devices = graph->context->device_count;
    struct cut *const cuts = calloc(graph->live_count + 1, sizeof *cuts);
    struct share *const shares = calloc(devices, sizeof *shares + sizeof(double));
    if (cuts && shares) {
        measure_cuts(graph, cuts);
        find_shares(graph, shares, (double *)(shares + devices));
        cut_into_stretches(graph, cuts, shares);
        move_transfers(graph);
    }
    const clutil_status status = cuts && shares ? CLUTIL_OK : clu_fail_memory();
    free(cuts);
    free(shares);
    return status;
}

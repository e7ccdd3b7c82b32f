/* What a run issues, in what order, and which launches may share a command. */
#include "base/error.h"
#include "base/numbers.h"
#include "graph/graph.h"

#include <stdlib.h>

static void append(clutil_graph *graph, struct clu_node *node)
{
    if (node->live) {
        node->place = graph->live_count;
        graph->order[graph->live_count++] = node;
    }
}

struct visit {
    struct clu_node *child; /* that the walk came from */
    size_t edges_walked;
    bool met;
};

/* Depth first, so each chain is in one piece however it was recorded. It goes through dead nodes
 * too: where one stands between two live nodes, those have no edge of their own. */
static void append_with_ancestors(clutil_graph *graph, struct clu_node *node, struct visit *visits)
{
    while (node) {
        struct visit *const visit = &visits[node->number];
        if (visit->edges_walked == node->edge_count) {
            append(graph, node);
            node = visit->child;
            continue;
        }
        struct clu_node *const parent = node->edges[visit->edges_walked++].from;
        if (!visits[parent->number].met) {
            visits[parent->number] = (struct visit){.child = node, .met = true};
            node = parent;
        }
    }
}

static clutil_status order_by_chains(clutil_graph *graph)
{
    struct visit *const visits = calloc(graph->node_count + 1, sizeof *visits);
    if (!visits)
        return clu_fail_memory();
    graph->live_count = 0;
    for (size_t i = 0; i < graph->node_count; i++)
        if (!graph->nodes[i]->follower)
            append_with_ancestors(graph, graph->nodes[i], visits);
    free(visits);
    return CLUTIL_OK;
}

static void order_as_recorded(clutil_graph *graph)
{
    graph->live_count = 0;
    for (size_t i = 0; i < graph->node_count; i++)
        append(graph, graph->nodes[i]);
}

static void find_uses(clutil_graph *graph)
{
    CLU_EACH_SLOT (slot, graph)
        slot->used = slot->written = false;
    for (size_t i = 0; i < graph->live_count; i++)
        CLU_EACH_OPERAND (operand, graph->order[i])
            if (operand->slot) {
                operand->slot->used = true;
                operand->slot->written |= operand->writes;
                operand->slot->last_use = i;
            }
}

/* A trace shows each launch, so it has no chains. */
static bool could_join(const clutil_graph *graph, size_t place)
{
    if (place == 0 || graph->context->engine.trace)
        return false;
    const struct clu_node *const node = graph->order[place], *const before =
                                                                 graph->order[place - 1];
    return clu_node_call(node)->kernel && clu_node_call(before)->kernel && node->device &&
           node->device == before->device;
}

static bool follows_any(const struct clu_node *node, size_t begin, size_t end)
{
    CLU_EACH_EDGE (edge, node)
        if (edge->from->live && edge->from->place >= begin && edge->from->place < end)
            return true;
    return false;
}

/* A chain ends wherever a node outside it is waiting, or that node would wait for the rest too. */
static void find_chains(clutil_graph *graph)
{
    size_t start = 0;
    for (size_t i = 0; i < graph->live_count; i++) {
        struct clu_node *const node = graph->order[i];
        node->joins = could_join(graph, i) && follows_any(node, i - 1, i);
        if (!node->joins)
            start = i;
        CLU_EACH_EDGE (edge, node)
            if (edge->from->live && edge->from->place < start)
                graph->order[edge->from->place + 1]->joins = false;
    }
}

/* Where independent chains outnumber a device's queues, they would run in turn anyway. */
static void fold_chains(clutil_graph *graph)
{
    for (size_t begin = 0, end = 0; begin < graph->live_count; begin = end) {
        size_t chains = 1;
        for (end = begin + 1; end < graph->live_count && could_join(graph, end); end++) {
            if (!graph->order[end]->joins && follows_any(graph->order[end], begin, end))
                break;
            chains += !graph->order[end]->joins;
        }
        const size_t folded = clu_divide_up(chains, CLU_MAX_AUTO_STREAMS);
        for (size_t i = begin, chain = 0; i < end; i++)
            if (!graph->order[i]->joins)
                graph->order[i]->joins = chain++ % folded != 0;
    }
}

static bool is_shared(const struct clu_graph_slot *slot)
{
    return slot->used && slot->target.storage && !clu_slot_is_private(slot);
}

static int compare_targets(const void *first, const void *second)
{
    const clutil_buffer *const a = &(*(const struct clu_graph_slot *const *)first)->target;
    const clutil_buffer *const b = &(*(const struct clu_graph_slot *const *)second)->target;
    if (a->storage != b->storage)
        return a->storage->id < b->storage->id ? -1 : 1;
    return (a->offset > b->offset) - (a->offset < b->offset);
}

/* The slots are in order of storage, then of offset. */
static bool any_conflict(const struct clu_graph_slot *const *slots, size_t count)
{
    size_t used_until = 0, written_until = 0;
    for (size_t i = 0; i < count; i++) {
        const clutil_buffer *const target = &slots[i]->target;
        if (i > 0 && target->storage != slots[i - 1]->target.storage)
            used_until = written_until = 0;
        if (target->offset < (slots[i]->written ? used_until : written_until))
            return true;
        used_until = clu_max(used_until, target->offset + target->size);
        if (slots[i]->written)
            written_until = target->offset + target->size;
    }
    return false;
}

/* Edges know nothing of bindings that overlap, so only the recorded order is safe for those. It is
 * safe for any, which makes it the answer when there is no memory to find out. */
static bool is_aliased(const clutil_graph *graph)
{
    if (!graph->slots)
        return false;
    const struct clu_graph_slot **const shared =
        malloc((graph->slots->number + 1) * sizeof *shared);
    if (!shared)
        return true;
    size_t count = 0;
    CLU_EACH_SLOT (slot, graph)
        if (is_shared(slot))
            shared[count++] = slot;
    qsort(shared, count, sizeof *shared, compare_targets);
    const bool aliased = any_conflict(shared, count);
    free(shared);
    return aliased;
}

clutil_status clu_graph_plan(clutil_graph *graph)
{
    if (graph->planned && graph->rebound)
        graph->planned = graph->aliased == is_aliased(graph);
    graph->rebound = false;
    if (graph->planned)
        return CLUTIL_OK;
    if (clu_graph_find_edges(graph) != CLUTIL_OK || order_by_chains(graph) != CLUTIL_OK ||
        clu_graph_partition(graph) != CLUTIL_OK)
        return clutil_last_status();
    find_uses(graph);
    graph->aliased = is_aliased(graph);
    if (graph->aliased) {
        order_as_recorded(graph);
        find_uses(graph);
    }
    find_chains(graph);
    fold_chains(graph);
    graph->planned = true;
    return CLUTIL_OK;
}

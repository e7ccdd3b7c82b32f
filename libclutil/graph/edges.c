/* Which nodes must come before which, from what they touch, and which nodes a run needs.
 *
 * Each slot has two trees of open accesses, reads and writes: those not yet overwritten. N writers
 * of parts and N readers of the whole would make N * N edges. So a node that meets many accesses
 * follows them all and leaves one summary in their place, which later nodes follow instead. */
#include "base/error.h"
#include "base/numbers.h"
#include "graph/graph.h"

#include <stdlib.h>

enum { MOST_MET = 64, ACCESSES_PER_OPERAND = 3 /* its own, and a summary in each tree */ };

struct clu_open_access {
    struct clu_interval interval;
    clutil_region region;
    struct clu_node *node;
    bool is_summary;
    struct clu_link members, as_member;
};

static struct clu_open_access *access_at(struct clu_interval *interval)
{
    return CLU_OWNER(interval, struct clu_open_access, interval);
}

#define EACH_MET(at, tree, region)                                                                 \
    CLU_EACH_OVERLAP (at, tree, (region)->offset, clu_region_end(region))

static bool add_edge(struct clu_node *node, struct clu_dependency edge)
{
    struct clu_node *const from = edge.from;
    const size_t count = node->edge_count;
    if (from->follower == node && !edge.summary) {
        node->edges[from->follower_edge].bytes += edge.bytes;
        return true;
    }
    if ((count & (count - 1)) == 0) { /* the room is a power of two */
        struct clu_dependency *const grown =
            realloc(node->edges, clu_max(1, 2 * count) * sizeof *grown);
        if (!grown)
            return false;
        node->edges = grown;
    }
    from->follower = node;
    from->follower_edge = count;
    node->edges[node->edge_count++] = edge;
    return true;
}

/* Of two regions that overlap. It may err on the large side if they have gaps. */
static size_t shared_bytes(const clutil_region *a, const clutil_region *b)
{
    const size_t span =
        clu_min(clu_region_end(a), clu_region_end(b)) - clu_max(a->offset, b->offset);
    return clu_min(span, clu_min(clu_region_bytes(a), clu_region_bytes(b)));
}

static bool follow(const struct clu_operand *operand, bool writes)
{
    EACH_MET (at, &operand->slot->open[writes], &operand->region) {
        struct clu_open_access *const open = access_at(at);
        if (!clu_regions_overlap(&open->region, &operand->region))
            continue;
        struct clu_dependency edge = {.from = open->node};
        if (writes && operand->reads && open->is_summary)
            edge.summary = open;
        else if (writes && operand->reads)
            edge.bytes = shared_bytes(&open->region, &operand->region);
        if (!add_edge(operand->node, edge))
            return false;
    }
    return true;
}

static void open_access(struct clu_tree *tree, struct clu_open_access *access, clutil_region region)
{
    access->region = region;
    access->interval =
        (struct clu_interval){.begin = region.offset, .end = clu_region_end(&region)};
    clu_tree_insert(tree, &access->interval);
}

static bool summarise(struct clu_tree *tree, const struct clu_operand *operand,
                      struct clu_open_access *summary)
{
    *summary = (struct clu_open_access){.node = operand->node, .is_summary = true};
    clu_list_init(&summary->members);
    size_t begin = SIZE_MAX, end = 0;
    EACH_MET (at, tree, &operand->region) {
        struct clu_open_access *const member = access_at(at);
        if (member->node != operand->node &&
            !add_edge(operand->node, (struct clu_dependency){.from = member->node}))
            return false;
        begin = clu_min(begin, at->begin);
        end = clu_max(end, at->end);
        clu_tree_remove(tree, at);
        clu_list_append(&summary->members, &member->as_member);
    }
    open_access(tree, summary, clu_row(begin, end - begin));
    return true;
}

/* Closes what the operand overwrites, and summarises the rest of what it meets if that is much. */
static bool prune(struct clu_tree *tree, const struct clu_operand *operand,
                  struct clu_open_access **unused)
{
    size_t left = 0;
    EACH_MET (at, tree, &operand->region)
        if (operand->writes && clu_region_contains(&operand->region, &access_at(at)->region))
            clu_tree_remove(tree, at);
        else
            left++;
    return left <= MOST_MET || summarise(tree, operand, (*unused)++);
}

static bool open_operand(const struct clu_operand *operand, struct clu_open_access **unused)
{
    struct clu_tree *const open = operand->slot->open;
    if (!prune(&open[true], operand, unused) ||
        (operand->writes && !prune(&open[false], operand, unused)))
        return false;
    struct clu_open_access *const access = (*unused)++;
    *access = (struct clu_open_access){.node = operand->node};
    open_access(&open[operand->writes], access, operand->region);
    return true;
}

static bool connect(struct clu_node *node, struct clu_open_access **unused)
{
    node->edge_count = 0;
    node->follower = NULL;
    CLU_EACH_OPERAND (operand, node) {
        if ((operand->reads || operand->writes) && !follow(operand, true))
            return false;
        if (operand->writes && !follow(operand, false))
            return false;
    }
    CLU_EACH_OPERAND (operand, node)
        if ((operand->reads || operand->writes) && !open_operand(operand, unused))
            return false;
    return true;
}

/* A node that writes nothing at all can only be there for what else it does. */
static bool is_seen_outside(struct clu_node *node)
{
    bool writes = false;
    CLU_EACH_OPERAND (operand, node) {
        if (operand->writes && !clu_slot_is_private(operand->slot))
            return true;
        writes = writes || operand->writes;
    }
    return !writes && !clu_launches_nothing(clu_node_call(node));
}

/* It empties the summary, so that each member is visited once. */
static void keep_members(struct clu_open_access *summary)
{
    for (struct clu_link *link = NULL; (link = clu_list_pop(&summary->members));) {
        struct clu_open_access *const member = CLU_OWNER(link, struct clu_open_access, as_member);
        if (member->is_summary)
            clu_list_splice(&summary->members, &member->members);
        else
            member->node->live = true;
    }
}

static void find_live_nodes(clutil_graph *graph)
{
    for (size_t i = 0; i < graph->node_count; i++)
        graph->nodes[i]->live = is_seen_outside(graph->nodes[i]);
    for (size_t i = graph->node_count; i-- > 0;) {
        if (!graph->nodes[i]->live)
            continue;
        CLU_EACH_EDGE (edge, graph->nodes[i]) {
            edge->from->live |= edge->bytes > 0;
            if (edge->summary)
                keep_members(edge->summary);
        }
    }
}

clutil_status clu_graph_find_edges(clutil_graph *graph)
{
    size_t operands = 1;
    for (size_t i = 0; i < graph->node_count; i++)
        CLU_EACH_OPERAND (operand, graph->nodes[i])
            operands += operand->reads || operand->writes;
    CLU_EACH_SLOT (slot, graph)
        slot->open[false] = slot->open[true] = (struct clu_tree){0};

    struct clu_open_access *const accesses =
        malloc(operands * ACCESSES_PER_OPERAND * sizeof *accesses);
    struct clu_open_access *unused = accesses;
    bool connected = accesses != NULL;
    for (size_t i = 0; connected && i < graph->node_count; i++)
        connected = connect(graph->nodes[i], &unused);
    if (connected)
        find_live_nodes(graph);
    free(accesses);
    return connected ? CLUTIL_OK : clu_fail_memory();
}

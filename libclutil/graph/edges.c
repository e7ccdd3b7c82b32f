/* Which nodes must come before which, from what they touch. */
#include "base/error.h"
#include "base/numbers.h"
#include "graph/graph.h"

#include <stdlib.h>

static bool add_edge(struct clu_node *node, struct clu_node *from, size_t bytes)
{
    from->needed = true;
    const size_t count = node->edge_count;
    for (size_t i = 0; i < count; i++)
        if (node->edges[i].from == from) {
            node->edges[i].bytes += bytes;
            return true;
        }
    if ((count & (count - 1)) == 0) { /* the room is a power of two */
        struct clu_dependency *const grown =
            realloc(node->edges, clu_max(1, 2 * count) * sizeof *grown);
        if (!grown)
            return false;
        node->edges = grown;
    }
    node->edges[node->edge_count++] = (struct clu_dependency){from, bytes};
    return true;
}

/* Of two regions that overlap. It may err on the large side if they have gaps. */
static size_t shared_bytes(const clutil_region *a, const clutil_region *b)
{
    const size_t span =
        clu_min(clu_region_end(a), clu_region_end(b)) - clu_max(a->offset, b->offset);
    return clu_min(span, clu_min(clu_region_bytes(a), clu_region_bytes(b)));
}

static bool follow(const struct clu_operand *operand, const struct clu_operand *open)
{
    for (; open; open = open->next_open) {
        if (!clu_regions_overlap(&open->region, &operand->region))
            continue;
        const bool flows = open->writes && operand->reads;
        if (!add_edge(operand->node, open->node,
                      flows ? shared_bytes(&open->region, &operand->region) : 0))
            return false;
    }
    return true;
}

static void close_overwritten(struct clu_operand **list, const struct clu_operand *write)
{
    while (*list)
        if (clu_region_contains(&write->region, &(*list)->region))
            *list = (*list)->next_open;
        else
            list = &(*list)->next_open;
}

static void open_operand(struct clu_operand *operand)
{
    struct clu_operand **const open = operand->slot->open;
    if (operand->writes) {
        close_overwritten(&open[false], operand);
        close_overwritten(&open[true], operand);
    }
    operand->next_open = open[operand->writes];
    open[operand->writes] = operand;
}

static bool connect(struct clu_node *node)
{
    node->edge_count = 0;
    node->needed = false;
    CLU_EACH_OPERAND (operand, node) {
        if ((operand->reads || operand->writes) && !follow(operand, operand->slot->open[true]))
            return false;
        if (operand->writes && !follow(operand, operand->slot->open[false]))
            return false;
    }
    CLU_EACH_OPERAND (operand, node)
        if (operand->reads || operand->writes)
            open_operand(operand);
    return true;
}

clutil_status clu_graph_find_edges(clutil_graph *graph)
{
    CLU_EACH_SLOT (slot, graph)
        slot->open[false] = slot->open[true] = NULL;
    for (size_t i = 0; i < graph->node_count; i++)
        if (!connect(graph->nodes[i]))
            return clu_fail_memory();
    return CLUTIL_OK;
}

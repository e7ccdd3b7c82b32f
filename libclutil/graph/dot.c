/* The plan, drawn for Graphviz. */
#include "base/critical.h"
#include "base/error.h"
#include "base/escape.h"
#include "graph/graph.h"
#include "tensor/shape.h"

#include <errno.h>
#include <string.h>

#define GREYED "color=gray70, fontcolor=gray55"

/* A device's index, or one of these. */
#define ON_HOST (SIZE_MAX - 1)
#define ON_EVERY_DEVICE SIZE_MAX

static size_t location(const struct clu_node *node)
{
    if (clu_node_call(node)->activity == CLU_ACTIVITY_HOST)
        return ON_HOST;
    return node->device ? node->device->hardware->index : ON_EVERY_DEVICE;
}

static void write_node(FILE *file, const struct clu_node *node)
{
    fprintf(file, "    n%zu [label=\"%zu: ", node->number, node->number);
    clu_write_escaped(file, clu_node_call(node)->label, CLU_DIALECT_DOT);
    fprintf(file, "\"%s];\n", node->live ? "" : ", fillcolor=gray95, " GREYED);
}

static void open_cluster(FILE *file, const clutil_context *context, size_t place)
{
    if (place == ON_HOST) {
        fputs("  subgraph cluster_host {\n    label=\"host", file);
    } else if (place == ON_EVERY_DEVICE) {
        fputs("  subgraph cluster_all {\n    label=\"every device", file);
    } else {
        fprintf(file, "  subgraph cluster_%zu {\n    label=\"device %zu\\n", place, place);
        clu_write_escaped(file, context->hardware[place].facts.name, CLU_DIALECT_DOT);
    }
    fputs("\";\n    style=filled; color=lightsteelblue; fillcolor=aliceblue;\n", file);
}

static void write_cluster(FILE *file, const clutil_graph *graph, size_t place)
{
    size_t written = 0;
    for (size_t i = 0; i < graph->live_count; i++) {
        if (location(graph->order[i]) != place)
            continue;
        if (written++ == 0)
            open_cluster(file, graph->context, place);
        write_node(file, graph->order[i]);
    }
    if (written)
        fputs("  }\n", file);
}

static bool is_drawn(const struct clu_graph_slot *slot)
{
    return slot && slot->name;
}

static void write_slot(FILE *file, const struct clu_graph_slot *slot)
{
    fprintf(file, "  s%zu [shape=ellipse, label=\"", slot->number);
    clu_write_escaped(file, slot->name, CLU_DIALECT_DOT);
    if (slot->storage)
        fprintf(file, "\\n%s", clu_spell_tensor(&slot->storage->whole).text);
    fprintf(file, "\"%s];\n", slot->used && !slot->unwanted ? "" : ", " GREYED);
}

static void write_edge(FILE *file, const struct clu_dependency *edge, const struct clu_node *to)
{
    fprintf(file, "  n%zu -> n%zu", edge->from->number, to->number);
    if (!to->live || !edge->from->live)
        fputs(" [" GREYED "]", file);
    else if (edge->bytes == 0)
        fputs(" [style=dotted]", file);
    else if (location(edge->from) != location(to))
        fprintf(file, " [label=\" %zu bytes\", color=firebrick, fontcolor=firebrick, penwidth=2]",
                edge->bytes);
    fputs(";\n", file);
}

static void write_edges(FILE *file, struct clu_node *node)
{
    CLU_EACH_EDGE (edge, node)
        write_edge(file, edge, node);
    CLU_EACH_OPERAND (operand, node) {
        const struct clu_graph_slot *const slot = operand->slot;
        if (!is_drawn(slot) || (slot->role == CLU_ROLE_OUTPUT && !operand->writes))
            continue;
        const char *const style = node->live && !slot->unwanted ? "" : " [" GREYED "]";
        if (slot->role == CLU_ROLE_OUTPUT)
            fprintf(file, "  n%zu -> s%zu%s;\n", node->number, slot->number, style);
        else
            fprintf(file, "  s%zu -> n%zu%s;\n", slot->number, node->number, style);
    }
}

static void write_dot(FILE *file, const clutil_graph *graph)
{
    fputs("strict digraph clutil {\n"
          "  graph [fontname=sans, fontsize=10, labeljust=l];\n"
          "  node [fontname=sans, fontsize=12, shape=box, style=filled, fillcolor=white];\n"
          "  edge [fontname=sans, fontsize=11];\n",
          file);
    for (size_t i = 0; i < graph->context->device_count; i++)
        write_cluster(file, graph, i);
    write_cluster(file, graph, ON_EVERY_DEVICE);
    write_cluster(file, graph, ON_HOST);
    for (size_t i = 0; i < graph->node_count; i++)
        if (!graph->nodes[i]->live)
            write_node(file, graph->nodes[i]);
    CLU_EACH_SLOT (slot, graph)
        if (is_drawn(slot))
            write_slot(file, slot);
    for (size_t i = 0; i < graph->node_count; i++)
        write_edges(file, graph->nodes[i]);
    fputs("}\n", file);
}

static clutil_status write_file(clutil_graph *graph, const char *path)
{
    if (!path)
        return clutil_refuse_null("path");
    if (clu_graph_plan(graph) != CLUTIL_OK)
        return clutil_last_status();
    FILE *const file = fopen(path, "we");
    if (file) {
        write_dot(file, graph);
        const bool failed = ferror(file);
        if (fclose(file) == 0 && !failed)
            return CLUTIL_OK;
    }
    return clutil_fail(CLUTIL_ERROR_FILE, "cannot write the graph to %s: %s", path,
                       strerror(errno));
}

clutil_status clutil_graph_write(clutil_graph *graph, const char *path)
{
    CLU_NO_CANCELLATION;
    const clutil_status status = clu_graph_enter(graph);
    return status == CLUTIL_OK ? clu_graph_leave(graph, write_file(graph, path)) : status;
}

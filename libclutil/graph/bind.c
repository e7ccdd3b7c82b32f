/* What a graph's names stand for, and which outputs are wanted. */
#include "base/error.h"
#include "commands/launch-call.h"
#include "graph/graph.h"
#include "tensor/shape.h"

#include <stdlib.h>
#include <string.h>

enum { NAMES_IN_A_MESSAGE = 32 };

/* NULL on failure. */
static struct clu_graph_slot *find(const clutil_graph *graph, const char *name)
{
    struct clu_graph_slot *const found = name ? clu_slot_named(graph, name) : NULL;
    if (found)
        return found;
    clutil_fail(CLUTIL_ERROR_ARGUMENT, "the graph has nothing named \"%s\"", name ? name : "");
    size_t listed = 0;
    CLU_EACH_SLOT (slot, graph) {
        if (!slot->name)
            continue;
        if (listed == NAMES_IN_A_MESSAGE) {
            clutil_fail(CLUTIL_ERROR_ARGUMENT, "%s, and more", clutil_last_error());
            break;
        }
        clutil_fail(CLUTIL_ERROR_ARGUMENT, "%s%s %s \"%s\"", clutil_last_error(),
                    listed++ ? "," : "; it has", clu_role_name(slot->role), slot->name);
    }
    return NULL;
}

static bool fits(const clutil_buffer *given, const clutil_buffer *wanted)
{
    if (!given->type || !wanted->type)
        return given->size == wanted->size;
    return given->type == wanted->type && clu_shapes_equal(&given->shape, &wanted->shape);
}

static clutil_status bind_buffer(clutil_graph *graph, struct clu_graph_slot *slot,
                                 const clutil_arg *arg)
{
    const clutil_access *const access = &arg->as.access;
    if (arg->kind != CLUTIL_ARG_BUFFER || access->host || access->partial)
        return clutil_fail(CLUTIL_ERROR_ARGUMENT, "it takes a buffer, a view or a tensor");
    const clutil_buffer *const given = access->buffer, *const wanted = &slot->storage->whole;
    if (clu_buffer_check(given, graph->context) != CLUTIL_OK)
        return clutil_last_status();
    if (given->storage->placeholder)
        return clutil_fail(CLUTIL_ERROR_ARGUMENT,
                           "it was given a placeholder, which has no memory");
    if (!fits(given, wanted))
        return clutil_fail(CLUTIL_ERROR_ARGUMENT, "it is %s, but was given %s",
                           clu_spell_tensor(wanted).text, clu_spell_tensor(given).text);

    clu_lock(&graph->context->engine);
    clu_hold(given->storage);
    clu_unhold(slot->target.storage);
    clu_unlock(&graph->context->engine);
    slot->target = clu_buffer_copy(given);
    graph->rebound = true;
    return CLUTIL_OK;
}

/* Checks the launch with this value for the scalar. */
static clutil_status try_scalar(struct clu_node *node, const struct clu_graph_slot *slot,
                                const clutil_arg *value)
{
    struct clu_call call = *clu_node_call(node);
    clutil_arg *const args = malloc(call.count * sizeof *args);
    if (!args)
        return clu_fail_memory();
    for (size_t i = 0; i < call.count; i++)
        args[i] = node->operands[i].slot == slot ? *value : call.args[i];
    call.args = args;
    clu_node_unconvert(node);
    const clutil_status status = clu_launch_check(&call, node->pinned);
    free(args);
    return status;
}

static clutil_status bind_scalar(struct clu_graph_slot *slot, clutil_arg value)
{
    if (value.kind == CLUTIL_ARG_SCALAR)
        return clutil_fail(CLUTIL_ERROR_ARGUMENT, "it takes a value, not another name");
    for (const struct clu_operand *operand = slot->operands; operand; operand = operand->next)
        if (try_scalar(operand->node, slot, &value) != CLUTIL_OK)
            return clutil_last_status();

    if (value.kind == CLUTIL_ARG_VALUE) {
        void *const copy = malloc(value.as.bytes.size);
        if (!copy)
            return clu_fail_memory();
        value.as.bytes.data = memcpy(copy, value.as.bytes.data, value.as.bytes.size);
    }
    if (slot->value.kind == CLUTIL_ARG_VALUE)
        free((void *)slot->value.as.bytes.data);
    slot->value = value;
    return CLUTIL_OK;
}

static clutil_status bind_name(clutil_graph *graph, const char *name, const clutil_arg *arg)
{
    struct clu_graph_slot *const slot = find(graph, name);
    if (!slot)
        return CLUTIL_ERROR_ARGUMENT;
    const clutil_status status =
        slot->role == CLU_ROLE_SCALAR ? bind_scalar(slot, *arg) : bind_buffer(graph, slot, arg);
    if (status != CLUTIL_OK)
        return clutil_fail(status, "the graph's %s \"%s\": %s", clu_role_name(slot->role), name,
                           clutil_last_error());
    slot->bound = true;
    return CLUTIL_OK;
}

clutil_status clutil_graph_bind_arg(clutil_graph *graph, const char *name, clutil_arg arg)
{
    const clutil_status status = clu_graph_enter(graph);
    return status == CLUTIL_OK ? clu_graph_leave(graph, bind_name(graph, name, &arg)) : status;
}

clutil_status clutil_graph_bind_arg_ptr(clutil_graph *graph, const char *name,
                                        const clutil_arg *arg)
{
    return arg ? clutil_graph_bind_arg(graph, name, *arg) : clutil_refuse_null("argument");
}

static clutil_status want(clutil_graph *graph, const char *name, bool wanted)
{
    struct clu_graph_slot *const slot = find(graph, name);
    if (!slot)
        return CLUTIL_ERROR_ARGUMENT;
    if (slot->role != CLU_ROLE_OUTPUT)
        return clutil_fail(CLUTIL_ERROR_ARGUMENT, "\"%s\" is the graph's %s, and not an output",
                           name, clu_role_name(slot->role));
    if (slot->unwanted == wanted)
        graph->planned = false;
    slot->unwanted = !wanted;
    return CLUTIL_OK;
}

clutil_status clutil_graph_want(clutil_graph *graph, const char *output, bool wanted)
{
    const clutil_status status = clu_graph_enter(graph);
    return status == CLUTIL_OK ? clu_graph_leave(graph, want(graph, output, wanted)) : status;
}

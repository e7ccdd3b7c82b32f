/* From a call on a graph's queue to a node. */
#include "base/error.h"
#include "base/numbers.h"
#include "commands/launch-call.h"
#include "commands/rows.h"
#include "graph/graph.h"

#include <stdlib.h>

/* NULL on failure. */
static struct clu_graph_slot *scalar_slot(clutil_graph *graph, const char *name)
{
    struct clu_graph_slot *const slot = clu_slot_named(graph, name);
    return slot && slot->role == CLU_ROLE_SCALAR ? slot
                                                 : clu_slot_add(graph, CLU_ROLE_SCALAR, name, NULL);
}

/* The host's has no storage. NULL on failure. */
static struct clu_graph_slot *memory_slot(clutil_graph *graph, struct clu_storage *storage)
{
    struct clu_graph_slot *const slot = clu_slot_of(graph, storage);
    if (slot)
        return slot;
    if (storage && storage->placeholder) {
        clutil_fail(CLUTIL_ERROR_ARGUMENT, "the buffer is a placeholder of another graph");
        return NULL;
    }
    return clu_slot_add(graph, storage ? CLU_ROLE_BUFFER : CLU_ROLE_HOST, NULL, storage);
}

static clutil_status describe(struct clu_operand *operand, clutil_graph *graph,
                              const struct clu_call *call, size_t index)
{
    const clutil_arg *const arg = &call->args[index];
    if (arg->kind == CLUTIL_ARG_SCALAR) {
        operand->slot = scalar_slot(graph, arg->as.bytes.data);
        return operand->slot ? CLUTIL_OK : clutil_last_status();
    }
    if (arg->kind != CLUTIL_ARG_BUFFER && !clu_arg_splits(arg))
        return CLUTIL_OK;

    const clutil_access given = clu_whole_access(call, index);
    struct clu_access access;
    if (clu_access_check(&access, &given, graph->context) != CLUTIL_OK)
        return clutil_last_status();
    access.writes = clu_call_writes(call, index);
    operand->slot = memory_slot(graph, access.buffer ? access.buffer->storage : NULL);
    operand->view_offset = access.buffer ? access.buffer->offset : (uintptr_t)access.host;
    operand->region = access.region;
    operand->region.offset += operand->view_offset;
    const bool touches = access.region.width > 0 && !clu_launches_nothing(call);
    operand->reads = access.reads && touches;
    operand->writes = access.writes && touches;
    return operand->slot ? CLUTIL_OK : clutil_last_status();
}

static bool grow(struct clu_node ***array, size_t capacity)
{
    struct clu_node **const grown = realloc(*array, capacity * sizeof *grown);
    if (grown)
        *array = grown;
    return grown != NULL;
}

static bool make_room(clutil_graph *graph)
{
    if (graph->node_count < graph->node_capacity)
        return true;
    const size_t capacity = clu_max(16, 2 * graph->node_capacity);
    if (!grow(&graph->nodes, capacity) || !grow(&graph->order, capacity))
        return false;
    graph->node_capacity = capacity;
    return true;
}

static clutil_status add_node(clutil_graph *graph, const struct clu_call *call,
                              clutil_device *pinned)
{
    const size_t per_argument = sizeof(struct clu_operand) + sizeof(struct clu_access);
    struct clu_node *const node =
        make_room(graph) ? calloc(1, sizeof *node + call->count * per_argument) : NULL;
    if (!node)
        return clu_fail_memory();
    node->number = graph->node_count;
    node->pinned = pinned;
    node->accesses = (void *)(node->operands + call->count);

    clutil_status status = CLUTIL_OK;
    for (size_t i = 0; i < call->count && status == CLUTIL_OK; i++) {
        node->operands[i].node = node;
        status = describe(&node->operands[i], graph, call, i);
    }
    node->stored = status == CLUTIL_OK ? clu_store(graph->context, call) : NULL;
    if (!node->stored) {
        free(node);
        return clutil_fail(clutil_last_status(), "%s: %s", call->label, clutil_last_error());
    }
    CLU_EACH_OPERAND (operand, node)
        if (operand->slot && operand->slot->role == CLU_ROLE_SCALAR) {
            operand->next = operand->slot->operands;
            operand->slot->operands = operand;
        }
    graph->nodes[graph->node_count++] = node;
    graph->planned = false;
    return CLUTIL_OK;
}

clutil_status clu_graph_record(clutil_queue *queue, const struct clu_call *call)
{
    clutil_graph *const graph = CLU_OWNER(queue, struct clu_graph_queue, queue)->graph;
    if (clu_graph_enter(graph) != CLUTIL_OK)
        return clutil_last_status();
    const struct clu_graph_slot *const newest = graph->slots;
    const clutil_status status = add_node(graph, call, queue->device);
    if (status != CLUTIL_OK) {
        clu_lock(&graph->context->engine);
        clu_slots_free(graph, newest);
        clu_unlock(&graph->context->engine);
    }
    return clu_graph_leave(graph, status);
}

void clu_node_unconvert(struct clu_node *node)
{
    clu_command_release(node->converted);
    node->converted = NULL;
}

void clu_node_free(struct clu_node *node)
{
    clu_node_unconvert(node);
    clu_stored_free(node->stored);
    free(node->edges);
    free(node);
}

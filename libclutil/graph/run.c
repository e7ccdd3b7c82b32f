/* One run: check, point the nodes at this run's memory, and issue them. */
#include "base/callback.h"
#include "base/error.h"
#include "commands/chain.h"
#include "commands/launch-call.h"
#include "commands/rows.h"
#include "graph/graph.h"
#include "memory/residency.h"

#include <stdlib.h>

static clutil_status check_bindings(const clutil_graph *graph)
{
    CLU_EACH_SLOT (slot, graph)
        if (slot->used && slot->name && !slot->bound && !slot->unwanted)
            return clutil_fail(CLUTIL_ERROR_ARGUMENT,
                               "the graph's %s \"%s\" is not bound: call clutil_graph_bind%s",
                               clu_role_name(slot->role), slot->name,
                               slot->role == CLU_ROLE_OUTPUT ? ", or clutil_graph_want" : "");
    return CLUTIL_OK;
}

/* With the values that its scalars have now. The caller frees its arguments, which are NULL on
 * failure. */
static struct clu_call with_scalars(const struct clu_node *node)
{
    struct clu_call call = *clu_node_call(node);
    clutil_arg *const args = malloc((call.count + 1) * sizeof *args);
    if (!args)
        clu_fail_memory();
    for (size_t i = 0; args && i < call.count; i++)
        args[i] =
            call.args[i].kind == CLUTIL_ARG_SCALAR ? node->operands[i].slot->value : call.args[i];
    call.args = args;
    return call;
}

static clutil_status convert(struct clu_node *node)
{
    const struct clu_call call = with_scalars(node);
    if (!call.args)
        return clutil_last_status();
    struct clu_lowered lowered;
    const struct clu_call *whole = &call;
    if (clu_call_splits(&call)) {
        clu_lower(&lowered, &call, clu_all_ids(&call.grid));
        whole = &lowered.call;
    }
    const bool has_room = whole->extra_count == 0; /* for its accesses */
    node->converted =
        has_room ? clu_launch_create(whole, node->device, node->accesses, false) : NULL;
    free((void *)call.args);
    return node->converted || !has_room ? CLUTIL_OK : clutil_last_status();
}

static clutil_status prepare(clutil_graph *graph)
{
    if (clu_graph_plan(graph) != CLUTIL_OK || check_bindings(graph) != CLUTIL_OK)
        return clutil_last_status();
    for (size_t i = 0; i < graph->live_count; i++) {
        struct clu_node *const node = graph->order[i];
        if (clu_node_call(node)->kernel && node->device && !node->converted &&
            convert(node) != CLUTIL_OK)
            return clutil_last_status();
    }
    /* A buffer takes memory from the pool only when a command first uses it. */
    CLU_EACH_SLOT (slot, graph)
        if (slot->used && clu_slot_is_private(slot)) {
            slot->temporary = clutil_buffer_create(graph->context, slot->storage->whole.size);
            if (!slot->temporary)
                return clutil_last_status();
        }
    return CLUTIL_OK;
}

/* At this run's memory, or back at the placeholders. */
static void point_buffers(const clutil_graph *graph, bool for_run)
{
    for (size_t i = 0; i < graph->live_count; i++) {
        const struct clu_node *const node = graph->order[i];
        for (size_t j = 0; j < clu_node_call(node)->count; j++) {
            struct clu_stored_buffer *const stored = &node->stored->buffers[j];
            const struct clu_graph_slot *const slot = node->operands[j].slot;
            if (!stored->held)
                continue;
            const clutil_buffer *const memory = !for_run          ? &stored->held->whole
                                                : slot->temporary ? slot->temporary
                                                                  : &slot->target;
            stored->buffer.storage = memory->storage;
            stored->buffer.offset = memory->offset + node->operands[j].view_offset;
        }
    }
}

static clutil_status check_room(const clutil_graph *graph)
{
    for (size_t i = 0; i < graph->live_count; i++) {
        const struct clu_node *const node = graph->order[i];
        const struct clu_call *const call = clu_node_call(node);
        const struct clu_hardware *const hardware = node->device ? node->device->hardware : NULL;
        if (hardware && !clu_call_fits(call, node->device))
            return clutil_fail(CLUTIL_ERROR_DEVICE_MEMORY,
                               "the graph's node %zu (%s) needs more than %s can hold at once: its "
                               "budget is %zu bytes (see CLUTIL_MEMORY), and %zu for one buffer",
                               node->number, call->label, hardware->facts.name, hardware->budget,
                               hardware->facts.max_buffer_size);
    }
    return CLUTIL_OK;
}

static void release_temporary(struct clu_graph_slot *slot)
{
    clutil_buffer_release(slot->temporary);
    slot->temporary = NULL;
}

/* Whether its converted form serves in this run. Else it needs pieces, a wrapper or a check. */
static bool goes_as_converted(const clutil_graph *graph, const struct clu_node *node)
{
    if (!node->converted)
        return false;
    if (!clu_call_splits(clu_node_call(node)))
        return !clu_launch_wants_parts(node->accesses, node->converted->use_count, node->device);
    return !graph->aliased && !graph->context->settings.check_rows &&
           clu_accesses_fit(node->accesses, node->converted->use_count, node->device);
}

static clutil_status issue_as_recorded(clutil_queue *queue, const struct clu_node *node)
{
    if (!clu_node_call(node)->kernel)
        return clu_node_call(node)->issue(queue, clu_node_call(node));
    const struct clu_call call = with_scalars(node);
    const clutil_status status = call.args ? call.issue(queue, &call) : clutil_last_status();
    free((void *)call.args);
    return status;
}

/* Issues the node at this place, and perhaps some that follow. Stores how many. */
static clutil_status issue_from(const clutil_graph *graph, size_t place, size_t *issued)
{
    const struct clu_node *const first = graph->order[place];
    clutil_queue *const queue =
        first->device ? &first->device->automatic : clutil_context_queue(graph->context);
    *issued = 1;
    if (!queue || !goes_as_converted(graph, first))
        return queue ? issue_as_recorded(queue, first) : clutil_last_status();

    struct clu_converted_launch launches[CLU_MAX_CHAIN];
    size_t count = 0;
    for (; count < CLU_MAX_CHAIN && place + count < graph->live_count; count++) {
        const struct clu_node *const node = graph->order[place + count];
        if (count > 0 && (!node->joins || !goes_as_converted(graph, node)))
            break;
        launches[count] = (struct clu_converted_launch){node->converted, node->accesses,
                                                        clu_node_call(node)->kernel->program};
    }
    return clu_chain_issue(queue, launches, count, issued);
}

static clutil_status issue_nodes(const clutil_graph *graph)
{
    for (size_t place = 0, issued = 0; place < graph->live_count;) {
        const clutil_status status = issue_from(graph, place, &issued);
        if (status != CLUTIL_OK)
            return clutil_fail(status, "the graph's node %zu: %s", graph->order[place]->number,
                               clutil_last_error());
        for (; issued > 0; issued--, place++)
            CLU_EACH_OPERAND (operand, graph->order[place])
                if (operand->slot && operand->slot->last_use == place)
                    release_temporary(operand->slot);
    }
    return CLUTIL_OK;
}

static void release_future(clutil_future *const *future)
{
    clutil_future_release(*future);
}

static clutil_status issue_as_one(const clutil_graph *graph)
{
    CLU_CLEANUP(release_future) clutil_future *const future = clutil_future_begin(graph->context);
    const clutil_status status = future ? issue_nodes(graph) : clutil_last_status();
    return status == CLUTIL_OK ? clutil_future_end(future) : status;
}

/* A routine or a foreign function may throw. */
static void end_run(clutil_graph *const *graph)
{
    if ((*graph)->planned)
        point_buffers(*graph, false);
    CLU_EACH_SLOT (slot, *graph)
        release_temporary(slot);
    pthread_mutex_unlock(&(*graph)->lock);
}

static clutil_status run(clutil_graph *graph)
{
    CLU_CLEANUP(end_run) clutil_graph *const running = graph;
    if (prepare(graph) != CLUTIL_OK)
        return clutil_last_status();
    point_buffers(graph, true);
    return check_room(graph) == CLUTIL_OK ? issue_as_one(graph) : clutil_last_status();
}

clutil_status clutil_graph_run(clutil_graph *graph)
{
    return clu_graph_enter(graph) == CLUTIL_OK ? clu_outcome(run(graph)) : clutil_last_status();
}

/* Slots, and the placeholders that stand for some of them. */
#include "base/error.h"
#include "graph/graph.h"
#include "tensor/shape.h"

#include <stdlib.h>
#include <string.h>

const char *clu_role_name(enum clu_role role)
{
    static const char *const names[] = {
        [CLU_ROLE_INPUT] = "input",         [CLU_ROLE_OUTPUT] = "output",
        [CLU_ROLE_TEMPORARY] = "temporary", [CLU_ROLE_BUFFER] = "buffer",
        [CLU_ROLE_HOST] = "host memory",    [CLU_ROLE_SCALAR] = "scalar",
    };
    return names[role];
}

struct clu_graph_slot *clu_slot_named(const clutil_graph *graph, const char *name)
{
    CLU_EACH_SLOT (slot, graph)
        if (slot->name && strcmp(slot->name, name) == 0)
            return slot;
    return NULL;
}

static clutil_status check_name(const clutil_graph *graph, const char *name)
{
    if (!name[0])
        return clutil_fail(CLUTIL_ERROR_ARGUMENT, "a name in a graph cannot be NULL or empty");
    const struct clu_graph_slot *const slot = clu_slot_named(graph, name);
    if (slot)
        return clutil_fail(CLUTIL_ERROR_ARGUMENT, "\"%s\" already names the graph's %s", name,
                           clu_role_name(slot->role));
    return CLUTIL_OK;
}

struct clu_graph_slot *clu_slot_add(clutil_graph *graph, enum clu_role role, const char *name,
                                    struct clu_storage *storage)
{
    if (name && check_name(graph, name) != CLUTIL_OK)
        return NULL;
    struct clu_graph_slot *const slot = malloc(sizeof *slot);
    char *const copy = name ? strdup(name) : NULL;
    if (!slot || (name && !copy)) {
        free(slot);
        free(copy);
        clu_fail_memory();
        return NULL;
    }
    *slot = (struct clu_graph_slot){.next = graph->slots,
                                    .number = graph->slots ? graph->slots->number + 1 : 0,
                                    .role = role,
                                    .name = copy,
                                    .storage = storage};
    if (role == CLU_ROLE_BUFFER)
        slot->target = clu_buffer_copy(&storage->whole);
    return graph->slots = slot;
}

/* The program may have released its handle already, or the context that is closing. */
static void free_placeholder(struct clu_storage *storage)
{
    struct clu_owned *const handle = &storage->whole.owned;
    if (!clu_list_empty(&handle->link))
        handle->release(handle);
    clu_unhold(storage);
}

void clu_slots_free(clutil_graph *graph, const struct clu_graph_slot *kept)
{
    while (graph->slots != kept) {
        struct clu_graph_slot *const slot = graph->slots;
        graph->slots = slot->next;
        if (slot->role <= CLU_ROLE_TEMPORARY) {
            free_placeholder(slot->storage);
            clu_unhold(slot->target.storage);
        }
        if (slot->value.kind == CLUTIL_ARG_VALUE)
            free((void *)slot->value.as.bytes.data);
        free(slot->name);
        free(slot);
    }
}

static clutil_buffer *add_placeholder(clutil_graph *graph, enum clu_role role, const char *name,
                                      clutil_type type, clutil_shape shape)
{
    size_t bytes = 0;
    if (clu_tensor_bytes(type, &shape, &bytes) != CLUTIL_OK)
        return NULL;
    clutil_buffer *const buffer = clutil_buffer_create(graph->context, bytes);
    if (!buffer || !clu_slot_add(graph, role, name, buffer->storage)) {
        clutil_buffer_release(buffer);
        return NULL;
    }
    buffer->type = type;
    buffer->shape = shape;
    clu_lock(&graph->context->engine);
    clu_hold(buffer->storage)->placeholder = true;
    clu_unlock(&graph->context->engine);
    return buffer;
}

static clutil_buffer *placeholder(clutil_graph *graph, enum clu_role role, const char *name,
                                  clutil_type type, clutil_shape shape)
{
    if (clu_graph_enter(graph) != CLUTIL_OK)
        return clutil_null_handle("buffer");
    clutil_buffer *const buffer = add_placeholder(graph, role, name, type, shape);
    clu_graph_leave(graph, CLUTIL_OK);
    return clu_handle_outcome(buffer, "buffer");
}

clutil_buffer *clutil_graph_input(clutil_graph *graph, const char *name, clutil_type type,
                                  clutil_shape shape)
{
    return placeholder(graph, CLU_ROLE_INPUT, name ? name : "", type, shape);
}

clutil_buffer *clutil_graph_output(clutil_graph *graph, const char *name, clutil_type type,
                                   clutil_shape shape)
{
    return placeholder(graph, CLU_ROLE_OUTPUT, name ? name : "", type, shape);
}

clutil_buffer *clutil_graph_temporary(clutil_graph *graph, clutil_type type, clutil_shape shape)
{
    return placeholder(graph, CLU_ROLE_TEMPORARY, NULL, type, shape);
}

/* Slots, and the placeholders that stand for some of them. */
#include "base/error.h"
#include "base/numbers.h"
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

/* An index is a tree of intervals of length 1. */
static struct clu_interval key_of(uint64_t number)
{
    const size_t begin = number % SIZE_MAX;
    return (struct clu_interval){.begin = begin, .end = begin + 1};
}

static struct clu_interval name_key(const char *name)
{
    return key_of(clu_hash(0, name, strlen(name)));
}

struct clu_graph_slot *clu_slot_named(const clutil_graph *graph, const char *name)
{
    const struct clu_interval key = name_key(name);
    CLU_EACH_OVERLAP (at, &graph->slots_by_name, key.begin, key.end) {
        struct clu_graph_slot *const slot = CLU_OWNER(at, struct clu_graph_slot, by_name);
        if (strcmp(slot->name, name) == 0)
            return slot;
    }
    return NULL;
}

struct clu_graph_slot *clu_slot_of(const clutil_graph *graph, const struct clu_storage *storage)
{
    const struct clu_interval key = key_of((uintptr_t)storage);
    struct clu_interval *const at =
        clu_tree_next(&graph->slots_by_storage, NULL, key.begin, key.end);
    return at ? CLU_OWNER(at, struct clu_graph_slot, by_storage) : NULL;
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
    if (name) {
        slot->by_name = name_key(name);
        clu_tree_insert(&graph->slots_by_name, &slot->by_name);
    }
    if (role != CLU_ROLE_SCALAR) {
        slot->by_storage = key_of((uintptr_t)storage);
        clu_tree_insert(&graph->slots_by_storage, &slot->by_storage);
    }
    return graph->slots = slot;
}

/* Its handle may be gone already: released by the program, or by a context that is closing. */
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
        if (slot->name)
            clu_tree_remove(&graph->slots_by_name, &slot->by_name);
        if (slot->role != CLU_ROLE_SCALAR)
            clu_tree_remove(&graph->slots_by_storage, &slot->by_storage);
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

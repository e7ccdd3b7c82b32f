/* A graph: nodes, which are stored calls, and slots, which are the memory and scalars they use.
 *
 * Its lock is held throughout each public call, and is taken before the engine's. */
#ifndef CLU_GRAPH_H
#define CLU_GRAPH_H

#include "commands/call.h"

enum clu_role {
    CLU_ROLE_INPUT,
    CLU_ROLE_OUTPUT,
    CLU_ROLE_TEMPORARY,
    CLU_ROLE_BUFFER, /* one of the program's own, with its views */
    CLU_ROLE_HOST,   /* all of the program's memory */
    CLU_ROLE_SCALAR,
};

struct clu_graph_slot {
    struct clu_graph_slot *next;             /* an older one */
    struct clu_interval by_name, by_storage; /* its keys in the graph's two indices */
    size_t number;
    enum clu_role role;
    char *name;                  /* NULL unless it can be bound */
    struct clu_storage *storage; /* as nodes were given it; NULL for the host and for scalars */
    bool unwanted;

    bool bound;
    clutil_buffer target; /* held, unless it is the program's own: nodes hold that */
    clutil_arg value;     /* a scalar's; it owns the bytes of a CLUTIL_VALUE */

    struct clu_operand *operands; /* that name a scalar, newest first */

    struct clu_tree open[2];  /* [writes]: see edges.c */
    bool used, written;       /* by live nodes */
    size_t last_use;          /* a place in the plan's order */
    clutil_buffer *temporary; /* during a run */
};

/* Whether each run gives it memory of its own. Other memory is seen outside the graph. */
static inline bool clu_slot_is_private(const struct clu_graph_slot *slot)
{
    return slot->role == CLU_ROLE_TEMPORARY || slot->unwanted;
}

/* One of a node's arguments. */
struct clu_operand {
    struct clu_node *node;
    struct clu_graph_slot *slot; /* NULL for a constant */
    size_t view_offset;          /* in the slot, as is the region */
    clutil_region region;
    bool reads, writes;
    struct clu_operand *next; /* among its scalar's */
};

/* The node that has this edge must come after `from`. */
struct clu_dependency {
    struct clu_node *from;
    size_t bytes;                    /* that it takes from there; 0 if only the order matters */
    struct clu_open_access *summary; /* that it reads, or NULL; valid only within edges.c */
};

struct clu_node {
    struct clu_stored *stored;
    size_t number;
    clutil_device *pinned; /* or NULL */

    struct clu_dependency *edges;
    size_t edge_count;
    struct clu_node *follower; /* the latest with an edge from it, live or not; or NULL */
    size_t follower_edge;      /* that edge's index */
    bool live;                 /* a run issues it */
    size_t place;              /* in the plan's order */
    clutil_device *device; /* NULL if it is for the context's queue: a shared launch, or its data */
    bool joins;            /* it may share a command with the node before it */

    struct clu_command *converted; /* a launch for its device and scalars, or NULL */
    struct clu_access *accesses;   /* that launch's */
    struct clu_operand operands[]; /* by argument */
};

static inline const struct clu_call *clu_node_call(const struct clu_node *node)
{
    return &node->stored->call;
}

/* NOLINTBEGIN(bugprone-macro-parentheses): `at` is a name to declare. */
#define CLU_EACH_OPERAND(at, node)                                                                 \
    for (struct clu_operand *at = (node)->operands;                                                \
         at < (node)->operands + clu_node_call(node)->count; at++)

#define CLU_EACH_EDGE(at, node)                                                                    \
    for (const struct clu_dependency *at = (node)->edges;                                          \
         at && at < (node)->edges + (node)->edge_count; at++)

#define CLU_EACH_SLOT(at, graph) for (struct clu_graph_slot *at = (graph)->slots; at; at = at->next)
/* NOLINTEND(bugprone-macro-parentheses) */

struct clu_graph_queue {
    clutil_queue queue;
    clutil_graph *graph;
};

struct clutil_graph {
    struct clu_owned owned;
    clutil_context *context;
    pthread_mutex_t lock;
    struct clu_graph_slot *slots; /* newest first */
    struct clu_tree slots_by_name, slots_by_storage;
    struct clu_node **nodes; /* as recorded */
    size_t node_count, node_capacity;

    /* The plan. */
    bool planned;
    bool rebound;            /* since it was last checked */
    bool aliased;            /* when it was made, slots shared memory that a node writes */
    struct clu_node **order; /* the live nodes, as they are issued; with room for all */
    size_t live_count;

    struct clu_graph_queue queues[]; /* by device, then the one that leaves the choice open */
};

/* graph.c */
/* Takes the graph's lock, unless it refuses: NULL, or a call from inside a command or a run. */
clutil_status clu_graph_enter(clutil_graph *graph);
clutil_status clu_graph_leave(clutil_graph *graph, clutil_status status);

/* slots.c */
struct clu_graph_slot *clu_slot_add(clutil_graph *graph, enum clu_role role, const char *name,
                                    struct clu_storage *storage); /* NULL on failure */
struct clu_graph_slot *clu_slot_named(const clutil_graph *graph, const char *name); /* or NULL */
/* The host's has NULL for its storage. Returns NULL if there is none. */
struct clu_graph_slot *clu_slot_of(const clutil_graph *graph, const struct clu_storage *storage);
const char *clu_role_name(enum clu_role role);
/* Frees those that are newer than `kept`, which may be NULL. Needs the engine's lock. */
void clu_slots_free(clutil_graph *graph, const struct clu_graph_slot *kept);

/* record.c */
clutil_status clu_graph_record(clutil_queue *queue, const struct clu_call *call);
void clu_node_unconvert(struct clu_node *node);
void clu_node_free(struct clu_node *node); /* needs the engine's lock */

/* edges.c: also marks the live nodes. */
clutil_status clu_graph_find_edges(clutil_graph *graph);

/* plan.c: brings the plan up to date. */
clutil_status clu_graph_plan(clutil_graph *graph);

/* partition.c: gives each live node a device. */
clutil_status clu_graph_partition(clutil_graph *graph);

#endif

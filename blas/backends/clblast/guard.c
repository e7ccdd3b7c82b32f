#include "backends/clblast/guard.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

/* PoCL unloads all but the last 128 kernels that it used, and a shape loads up to five. */
enum { KNOWN_SHAPES = 16 };

/* All that decides which kernels CLBlast launches, and on what grids. */
struct shape {
    size_t precision, layout, m, n, k;
    struct {
        size_t transpose, ld, has_offset;
    } matrices[3];
};

/* A call that may still be running. */
struct pending {
    struct pending *next;
    cl_command_queue queue;
    cl_event event;
    bool exclusive;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct shape known[KNOWN_SHAPES];
static size_t shapes_seen;
static struct pending *pending_calls;

static struct shape shape_of(enum clb_precision precision, const struct clb_clblast_arguments *x)
{
    return (struct shape){precision,
                          x->layout,
                          x->m,
                          x->n,
                          x->k,
                          {{x->a.transpose, x->a.ld, x->a.offset != 0},
                           {x->b.transpose, x->b.ld, x->b.offset != 0},
                           {x->c.transpose, x->c.ld, x->c.offset != 0}}};
}

static bool is_known(const struct shape *shape)
{
    for (size_t i = 0; i < KNOWN_SHAPES; i++)
        if (memcmp(&known[i], shape, sizeof *shape) == 0)
            return true;
    return false;
}

static bool has_ended(const struct pending *pending)
{
    cl_int state = CL_COMPLETE; /* if the query fails: else the entry would stay for ever */
    clGetEventInfo(pending->event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof state, &state, NULL);
    return state <= CL_COMPLETE;
}

/* Whether a wait for the later call makes one for the earlier needless. */
static bool supersedes(const struct pending *later, const struct pending *earlier)
{
    return later->exclusive || (later->queue == earlier->queue && !earlier->exclusive);
}

/* Drops those that have ended, and those that `latest` supersedes unless it is NULL. */
static void drop_pending(const struct pending *latest)
{
    for (struct pending **at = &pending_calls, *pending = NULL; (pending = *at);) {
        if ((latest && supersedes(latest, pending)) || has_ended(pending)) {
            *at = pending->next;
            clReleaseEvent(pending->event);
            free(pending);
        } else {
            at = &pending->next;
        }
    }
}

static clutil_status add_pending(cl_command_queue queue, cl_event event, bool exclusive)
{
    struct pending *const pending = malloc(sizeof *pending);
    if (!pending)
        return clutil_fail(CLUTIL_ERROR_HOST_MEMORY, "no memory to keep track of CLBlast's gemm");
    cl_int code = clFlush(queue);
    if (code == CL_SUCCESS)
        code = clRetainEvent(event);
    if (code != CL_SUCCESS) {
        free(pending);
        return clutil_fail_cl(code, "keeping track of CLBlast's gemm");
    }
    *pending = (struct pending){.queue = queue, .event = event, .exclusive = exclusive};
    drop_pending(pending);
    pending->next = pending_calls;
    pending_calls = pending;
    return CLUTIL_OK;
}

clutil_status clb_guard_call(clb_clblast_call call, enum clb_precision precision,
                             const struct clb_clblast_arguments *arguments, cl_command_queue queue,
                             cl_event *event)
{
    const struct shape shape = shape_of(precision, arguments);
    pthread_mutex_lock(&lock);
    const bool exclusive = !is_known(&shape);
    /* A call that failed has ended too, and its own issuer reports the failure. */
    for (const struct pending *pending = pending_calls; pending; pending = pending->next)
        if (pending->queue != queue && (exclusive || pending->exclusive))
            clWaitForEvents(1, &pending->event);

    clutil_status status = call(precision, arguments, queue, event);
    if (status == CLUTIL_OK)
        status = add_pending(queue, *event, exclusive);
    if (status == CLUTIL_OK && exclusive)
        known[shapes_seen++ % KNOWN_SHAPES] = shape;
    pthread_mutex_unlock(&lock);
    return status;
}

void clb_guard_tidy(void)
{
    pthread_mutex_lock(&lock);
    drop_pending(NULL);
    pthread_mutex_unlock(&lock);
}

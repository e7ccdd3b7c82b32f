#include "backends/clblast/guard.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

enum { /* PoCL unloads all but the last 128 kernels that it used, and a shape loads up to five. */
       KNOWN_SHAPES = 16,
};

/* All that decides which kernels CLBlast launches, and on what grids. */
struct shape {
    size_t precision, layout, m, n, k;
    struct {
        size_t transpose, ld, has_offset;
    } matrices[3];
};

/* A call that may still be running. */
struct flight {
    struct flight *next;
    cl_command_queue queue;
    cl_event event;
    bool alone;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct shape known[KNOWN_SHAPES];
static size_t shapes_seen;
static struct flight *flights;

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

static bool has_ended(const struct flight *flight)
{
    cl_int state = CL_COMPLETE; /* if the driver will not say, as it would be kept for ever */
    clGetEventInfo(flight->event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof state, &state, NULL);
    return state <= CL_COMPLETE;
}

static bool stands_for(const struct flight *later, const struct flight *earlier)
{
    return later->alone || (later->queue == earlier->queue && !earlier->alone);
}

/* Drops those that have ended, and those that `latest` stands for unless it is NULL. */
static void drop_flights(const struct flight *latest)
{
    for (struct flight **at = &flights, *flight = NULL; (flight = *at);) {
        if ((latest && stands_for(latest, flight)) || has_ended(flight)) {
            *at = flight->next;
            clReleaseEvent(flight->event);
            free(flight);
        } else {
            at = &flight->next;
        }
    }
}

static clutil_status add_flight(cl_command_queue queue, cl_event event, bool alone)
{
    struct flight *const flight = malloc(sizeof *flight);
    if (!flight)
        return clutil_fail(CLUTIL_ERROR_HOST_MEMORY, "no memory to keep track of CLBlast's gemm");
    cl_int code = clFlush(queue);
    if (code == CL_SUCCESS)
        code = clRetainEvent(event);
    if (code != CL_SUCCESS) {
        free(flight);
        return clutil_fail_cl(code, "keeping track of CLBlast's gemm");
    }
    *flight = (struct flight){.queue = queue, .event = event, .alone = alone};
    drop_flights(flight);
    flight->next = flights;
    flights = flight;
    return CLUTIL_OK;
}

clutil_status clb_guard_call(clb_clblast_call call, enum clb_precision precision,
                             const struct clb_clblast_arguments *arguments, cl_command_queue queue,
                             cl_event *event)
{
    const struct shape shape = shape_of(precision, arguments);
    pthread_mutex_lock(&lock);
    const bool alone = !is_known(&shape);
    /* A call that failed has ended too, and its failure is for its own issuer to hear. */
    for (const struct flight *flight = flights; flight; flight = flight->next)
        if (flight->queue != queue && (alone || flight->alone))
            clWaitForEvents(1, &flight->event);

    clutil_status status = call(precision, arguments, queue, event);
    if (status == CLUTIL_OK)
        status = add_flight(queue, *event, alone);
    if (status == CLUTIL_OK && alone)
        known[shapes_seen++ % KNOWN_SHAPES] = shape;
    pthread_mutex_unlock(&lock);
    return status;
}

void clb_guard_tidy(void)
{
    pthread_mutex_lock(&lock);
    drop_flights(NULL);
    pthread_mutex_unlock(&lock);
}

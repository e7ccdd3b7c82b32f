#include "lapack/worker-set.h"

#include "matrix/parallel.h"
#include "matrix/sizes.h"

#include <stdio.h>
#include <stdlib.h>

enum {
    PANELS_WANTED = 16,
    BLOCKS_IN_BUDGET = 15, /* so that padded columns still fit a power of two */
    SPARE_BLOCKS = 4,      /* for panels in passing, packed factors and results on their way */
    HOST_WIDTH = 256,
    HOST_BAND = 8,
    /* Any narrower, and more of them, would take a command for every few elements. */
    NARROW_WIDTH = 8,
    MOST_NARROW_PANELS = 64,
};

#define LARGEST_BLOCK (260 * CLB_MIB) /* two are staged in pinned memory */
#define LINK_RATE 21e9                /* bytes per second each way, from ordinary memory */

static size_t column_bytes(const struct clb_worker_set *set)
{
    return clb_leading_dimension(&set->factors) * clb_element_size(set->factors.precision);
}

/* Wide panels make efficient products, and narrow ones a short wait at the start and the end. */
size_t clb_panel_width(const struct clb_worker_set *set, const clutil_device_facts *facts,
                       size_t budget)
{
    const bool on_cpu = facts->kind == CLUTIL_DEVICE_CPU;
    const size_t granule = on_cpu ? 192 : 256, least = on_cpu ? 192 : 512,
                 most = on_cpu ? 384 : 2048;
    const size_t wanted =
        clb_min(clb_max(clb_round_up(set->factors.count / PANELS_WANTED, granule), least), most);
    const size_t bytes =
        clb_min(clb_min(budget / BLOCKS_IN_BUDGET, facts->max_buffer_size), LARGEST_BLOCK);
    const size_t fitting = bytes / column_bytes(set), unit = fitting >= 256  ? 128
                                                             : fitting >= 32 ? 32
                                                                             : 1;
    return clb_min(clb_min(wanted, fitting - fitting % unit), set->widest);
}

/* A panel goes down to the host and up to the next device before that can factor its own. That
 * pays if the arithmetic takes longer than those transfers. Both times are for one element. */
bool clb_repays_passing_panels(const struct clb_worker_set *set, double flops)
{
    /* Operations over n^3. QR has 4/3, but more of its time is in the panels, one after another. */
    static const double shares[] = {[CLB_LU] = 2. / 3, [CLB_CHOLESKY] = 1. / 3, [CLB_QR] = 1};
    const struct clb_factors *const factors = &set->factors;
    if (set->factorisation == CLB_NO_FACTORISATION)
        return true;
    const double parts = (double)clb_parts(factors->precision);
    const double operations = shares[set->factorisation] * (double)factors->count +
                              2 * (double)(set->columns - factors->count);
    return parts * parts * operations / flops >
           (double)clb_element_size(factors->precision) / LINK_RATE;
}

/* False if a device drops out instead. */
static bool choose_sizes(struct clb_worker_set *set)
{
    struct clb_device_set *const devices = &set->call->set;
    struct clb_factors *const factors = &set->factors;
    size_t width = SIZE_MAX, budget = SIZE_MAX;
    for (size_t i = 0; i < set->size; i++) {
        struct clb_device_state *const state = devices->chosen[i];
        const size_t own =
            clb_panel_width(set, clutil_device_describe(state->device), state->budget);
        if (own == 0 || (own < NARROW_WIDTH && set->widest / own > MOST_NARROW_PANELS)) {
            clb_device_set_recover(devices, state, 0,
                                   clutil_fail(CLUTIL_ERROR_UNSUPPORTED,
                                               "columns of %zu bytes are too long for a budget of "
                                               "%zu bytes on device %zu: see CLUTIL_MEMORY",
                                               column_bytes(set), state->budget,
                                               clutil_device_index(state->device)));
            return false;
        }
        width = clb_min(width, own);
        budget = clb_min(budget, state->budget);
    }
    if (set->columns_done == 0)
        factors->width = width;
    const size_t blocks = clb_max(budget / (column_bytes(set) * factors->width), SPARE_BLOCKS + 2);
    const size_t panels = (blocks - SPARE_BLOCKS) / (set->has_reflectors ? 2 : 1);
    set->keeps = clb_panel_count(factors) <= panels;
    if (set->keeps && !clb_repays_passing_panels(set, devices->chosen[0]->flops))
        set->size = 1;
    set->band = set->keeps ? 1 : panels * set->size;
    return true;
}

static struct clb_worker worker_for(const struct clb_worker_set *set,
                                    struct clb_device_state *state)
{
    struct clb_worker worker = {state ? &clb_on_device : &clb_on_host, set->type,
                                set->factors.precision, set->call, .state = state};
    if (state) {
        worker.queue = clutil_device_queue(state->device, set->in_order ? 0 : CLUTIL_AUTO);
        worker.spins =
            clutil_device_describe(state->device)->nvidia_capability >= 70 && !set->avoids_spinning;
    }
    return worker;
}

clutil_status clb_worker_set_choose(struct clb_worker_set *set)
{
    struct clb_device_set *const devices = &set->call->set;
    const struct clb_problem like = {.m = devices->m, .n = devices->n, .k = devices->k};
    /* Each block waits for the one before it, so a much slower device would only hold the others
     * up. */
    do
        set->size = clb_device_set_choose(devices, &like);
    while (set->size > 0 && !choose_sizes(set));

    const bool on_host = set->size == 0;
    if (on_host && !set->call->options.level3_fallback)
        return clb_device_set_fail(devices);
    if (on_host) {
        clutil_log(devices->context, CLUTIL_LOG_INFO, "the host takes the last %zu columns",
                   set->columns - set->columns_done);
        set->size = 1;
        set->keeps = false;
        set->band = HOST_BAND;
        if (set->columns_done == 0)
            set->factors.width = clb_min(HOST_WIDTH, set->widest);
    }
    set->in_order = set->size > 1 &&
                    clutil_device_describe(devices->chosen[0]->device)->kind == CLUTIL_DEVICE_CPU;
    set->workers = calloc(set->size, sizeof *set->workers);
    set->held = calloc((set->size + 1) * clb_panel_count(&set->factors) + 1, sizeof *set->held);
    if (!set->workers || !set->held)
        return clb_fail_memory();
    for (size_t i = 0; i < set->size; i++)
        set->workers[i] = worker_for(set, on_host ? NULL : devices->chosen[i]);
    return CLUTIL_OK;
}

void clb_worker_set_clear(struct clb_worker_set *set)
{
    for (size_t i = 0; set->held && i < (set->size + 1) * clb_panel_count(&set->factors); i++)
        clb_held_release(&set->held[i]);
    free(set->held);
    free(set->workers);
    set->held = NULL;
    set->workers = NULL;
}

static clutil_status probe(const struct clb_worker *worker)
{
    clutil_context *const context = clutil_queue_context(worker->queue);
    clutil_future *const future = clutil_future_begin(context);
    if (!future)
        return CLUTIL_OK;
    clutil_buffer *const word = clutil_buffer_create(context, sizeof(int));
    clutil_status status = clutil_fill(worker->queue, word, 0, sizeof(int), &(int){1}, sizeof(int));
    clutil_future_end(future);
    clutil_future_handle_failure(future);
    status = status ? status : clutil_future_wait(future);
    clutil_future_release(future);
    clb_release(&word, 1);
    return status;
}

clutil_status clb_worker_set_recover(struct clb_worker_set *set, struct clb_worker *worker,
                                     clutil_status status)
{
    if (!worker->state)
        return status;
    /* A worker also fails when it needs a panel from a device that is lost. */
    char cause[256];
    snprintf(cause, sizeof cause, "%s", clutil_last_error());
    for (struct clb_worker *other = set->workers; other < set->workers + set->size; other++)
        if (other != worker && probe(other) == CLUTIL_ERROR_DRIVER) {
            worker = other;
            status = CLUTIL_ERROR_DRIVER;
            break;
        }
    clutil_fail(status, "%s", cause);
    if (worker->spins && status != CLUTIL_ERROR_DEVICE_MEMORY) {
        clutil_log(set->call->set.context, CLUTIL_LOG_INFO,
                   "trying again with the portable panel: %s", cause);
        set->avoids_spinning = true;
        clb_device_set_drop_counters(&set->call->set);
    } else {
        const size_t blocks = BLOCKS_IN_BUDGET + clb_panel_count(&set->factors);
        clb_device_set_recover(
            &set->call->set, worker->state,
            clb_min(worker->state->budget, blocks * column_bytes(set) * set->factors.width),
            status);
    }
    clb_worker_set_clear(set);
    clb_swap_stored(set->call->set.context, &set->factors, 0, CLB_ALL_THREADS);
    return CLUTIL_OK;
}

struct clb_worker *clb_worker_set_next(struct clb_worker_set *set)
{
    struct clb_worker *next = set->workers;
    for (struct clb_worker *other = next + 1; other < set->workers + set->size; other++)
        if ((double)(other->blocks + 1) / other->state->flops <
            (double)(next->blocks + 1) / next->state->flops)
            next = other;
    next->blocks++;
    return next;
}

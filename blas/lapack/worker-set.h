/* The workers of one call, and the panels that they keep from sweep to sweep. */
#ifndef CLB_WORKER_SET_H
#define CLB_WORKER_SET_H

#include "lapack/panels.h"
#include "matrix/sizes.h"

struct clb_worker_set {
    struct clb_call *call;
    clutil_type type;
    struct clb_factors factors;
    size_t widest;                        /* of the targets */
    bool has_reflectors;                  /* which double a panel's memory */
    size_t columns_done, columns;         /* of all the sweeps */
    enum clb_factorisation factorisation; /* of the first sweep */
    bool avoids_spinning;
    bool needs_copy; /* a sweep gave up, as the factors could not stay with the workers */
    /* If it has data, A may not be written: the factors stay with the workers, and only their
     * diagonal comes here. Its ld is 0, so it takes one column. */
    struct clb_matrix diagonal;

    struct clb_worker *workers; /* NULL until they are chosen */
    size_t size;
    bool keeps;  /* all the panels fit */
    size_t band; /* else, the blocks that share each load of a panel */
    /* One queue for each worker. A CPU takes kernels from several in turn, so each small one of a
     * panel would wait for an update, and the other devices for them all. */
    bool in_order;
    /* By panel: first those that were factored here, and then those that each worker loaded. */
    struct clb_held *held;
};

static inline size_t clb_panel_count(const struct clb_factors *factors)
{
    return clb_divide_up(factors->count, factors->width);
}

/* The width that suits one device; 0 if no column fits. */
size_t clb_panel_width(const struct clb_worker_set *set, const clutil_device_facts *facts,
                       size_t budget);

/* Whether several workers, each at this rate, would end sooner than one of them. */
bool clb_repays_passing_panels(const struct clb_worker_set *set, double flops);

/* Takes the devices that are left, or else the host if there is a fallback. Once a column is done,
 * the panels keep their width. */
clutil_status clb_worker_set_choose(struct clb_worker_set *set);
void clb_worker_set_clear(struct clb_worker_set *set);

/* Deals with this thread's latest failure, which showed on this worker, and clears the set. Fails
 * if that was the host. */
clutil_status clb_worker_set_recover(struct clb_worker_set *set, struct clb_worker *worker,
                                     clutil_status status);

/* The worker that should take the next block. */
struct clb_worker *clb_worker_set_next(struct clb_worker_set *set);

#endif

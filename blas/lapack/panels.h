/* The factors, cut into panels, and those of them that the workers have. */
#ifndef CLB_PANELS_H
#define CLB_PANELS_H

#include "lapack/steps.h"

/* A panel or a block of the target, with the memory that it owns. */
struct clb_held {
    struct clb_panel panel;
    struct clb_worker *worker; /* NULL while it is empty */
    size_t top, bottom;        /* the rows that it has */
    bool has_scalars, has_reflectors;
};

struct clb_factors {
    enum clb_precision precision;
    struct clb_view a;
    size_t count;              /* of the columns that make up panels */
    struct clb_matrix scalars; /* a row of pivots or of tau; no data for a triangle */
    size_t width;              /* of a panel */
    size_t swapped;            /* of the pivots: see clb_swap_stored */
};

/* Gives it room for some columns of a matrix that is as high as the factors. */
void clb_held_create(struct clb_held *held, struct clb_worker *worker,
                     const struct clb_factors *factors, size_t first, size_t columns);
/* Adds room for what a step makes of a panel. */
void clb_held_equip(struct clb_held *held, const struct clb_factors *factors, struct clb_step step);
void clb_held_release(struct clb_held *held);

/* Loads or forms whatever it lacks for a step on the rows from `top` down. */
struct clb_panel clb_held_ready(struct clb_held *held, const struct clb_factors *factors,
                                struct clb_step step, size_t top);

void clb_scratch_create(struct clb_scratch *scratch, struct clb_worker *worker,
                        const struct clb_factors *factors);
void clb_scratch_release(struct clb_scratch *scratch);

/* A panel of L is stored before the later ones choose their pivots, and its steps need it so. This
 * brings the stored panels to the order of rows after `end` pivots, or with 0 back again. */
void clb_swap_stored(clutil_context *context, struct clb_factors *factors, size_t end,
                     size_t threads);

/* Of the panels, and of the blocks that are as high. */
size_t clb_leading_dimension(const struct clb_factors *factors);

#endif

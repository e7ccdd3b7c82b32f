/* The mathematics: what one panel does to a block of columns, and how a panel is factored. */
#ifndef CLB_STEPS_H
#define CLB_STEPS_H

#include "lapack/worker.h"

enum clb_step_kind {
    CLB_NO_STEP,
    CLB_SWAP,      /* B = P' B */
    CLB_SOLVE,     /* B = op(T)^-1 B, as far as the panel's columns of the triangle go */
    CLB_ELIMINATE, /* both, for L */
    CLB_DOWNDATE,  /* B = B - L L', from B's diagonal down */
    CLB_REFLECT,   /* B = op(Q) B */
};

struct clb_step {
    enum clb_step_kind kind;
    clutil_transpose trans; /* if any, a swap is undone */
    clutil_triangle triangle;
    bool unit;
};

/* What a factored panel does to the columns on its right. */
struct clb_step clb_update_of(enum clb_factorisation kind);

/* Whether it takes the panels from the last to the first. */
bool clb_goes_backward(struct clb_step step);

void clb_apply(struct clb_worker *worker, struct clb_step step, const struct clb_panel *panel,
               const struct clb_panel *target, const struct clb_scratch *scratch);

/* Fills in `v` and `inverse_t`. */
void clb_form_reflectors(struct clb_worker *worker, const struct clb_panel *panel);

/* Some of its columns. */
struct clb_panel clb_part_of_panel(const struct clb_panel *panel, size_t begin, size_t end);

/* The panel has had all its updates. Cholesky spoils the triangle above the diagonal. */
void clb_factor_panel(struct clb_worker *worker, enum clb_factorisation kind,
                      const struct clb_panel *panel, struct clb_scratch *scratch);

#endif

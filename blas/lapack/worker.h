/* Where a block of columns is worked on: a device, or the host once no device is left. The
 * factorisations are written once, in these few operations. */
#ifndef CLB_WORKER_H
#define CLB_WORKER_H

#include "gemm/call.h"

/* The caller's matrix, as the algorithm sees it. */
struct clb_view {
    struct clb_matrix stored;
    bool transposed, conjugated;
};

enum clb_factorisation { CLB_NO_FACTORISATION, CLB_LU, CLB_CHOLESKY, CLB_QR };

/* Columns `first` and on of a matrix, with all of its rows, in a worker's memory. */
struct clb_panel {
    size_t first;
    struct clb_matrix a;
    struct clb_matrix scalars; /* a row of their pivots, or of tau */
    /* The reflectors written out, and the inverse of the T that makes their product I - V T V'. */
    struct clb_matrix v, inverse_t;
};

/* What a worker needs as it works on a panel. */
struct clb_scratch {
    struct clb_matrix product;          /* V' A */
    clutil_buffer *meeting, *positions; /* see kernels/lapack/panels.cl */
    size_t arrivals;
};

enum clb_rewrite_kind {
    CLB_COPY,
    CLB_COPY_LOWER, /* of the target */
    CLB_COPY_UPPER,
    CLB_IDENTITY,    /* with its ones `shift` rows down */
    CLB_REFLECTORS,  /* a unit lower trapezoid, with a column of zeros for each tau of 0 */
    CLB_INVERSE_TAU, /* on the diagonal alone; 1 for a tau of 0 */
};

struct clb_rewrite {
    enum clb_rewrite_kind kind;
    struct clb_view from;
    struct clb_matrix tau;
    size_t shift;
};

struct clb_worker {
    const struct clb_worker_functions *functions;
    clutil_type type;
    enum clb_precision precision;
    struct clb_call *call; /* on the host */
    clutil_queue *queue;   /* on a device */
    struct clb_device_state *state;
    size_t blocks, fetched, stored; /* so far */
    bool spins;                     /* its work-groups wait for each other */
    clutil_status status;           /* after a failure, it does nothing */
};

/* No matrix is empty. */
struct clb_worker_functions {
    /* Gives memory to a matrix that has only a shape. */
    clutil_status (*allocate)(const struct clb_worker *worker, struct clb_matrix *matrix);
    clutil_status (*load)(const struct clb_worker *worker, const struct clb_matrix *to,
                          const struct clb_view *from);
    clutil_status (*rewrite)(const struct clb_worker *worker, const struct clb_matrix *to,
                             const struct clb_rewrite *how);
    /* gemm or trsm. */
    clutil_status (*level3)(const struct clb_worker *worker, const struct clb_problem *problem);
    /* By the panel's pivots. Backward, it undoes them. */
    clutil_status (*swap_rows)(const struct clb_worker *worker, const struct clb_matrix *a,
                               const struct clb_panel *panel, bool backward);
    /* Factors at most leaf_width columns, from the diagonal down. LU leaves its rows unswapped, and
     * Cholesky does only the square. */
    clutil_status (*factor_leaf)(const struct clb_worker *worker, enum clb_factorisation kind,
                                 const struct clb_panel *leaf, struct clb_scratch *scratch);
    size_t (*leaf_width)(const struct clb_worker *worker, enum clb_factorisation kind);
};

extern const struct clb_worker_functions clb_on_device, clb_on_host;

/* Calls one of the functions, unless an earlier one has failed. */
#define CLB_DO(worker, function, ...)                                                              \
    ((worker)->status =                                                                            \
         (worker)->status ? (worker)->status : (worker)->functions->function(worker, __VA_ARGS__))

static inline struct clb_rect clb_shape_of(const struct clb_view *view)
{
    const struct clb_rect rect = {0, 0, view->stored.rect.rows, view->stored.rect.columns};
    return view->transposed ? clb_transposed(rect) : rect;
}

static inline struct clb_view clb_subview(struct clb_view view, struct clb_rect rect)
{
    view.stored = clb_submatrix(&view.stored, view.transposed ? clb_transposed(rect) : rect);
    return view;
}

static inline struct clb_matrix clb_rows(struct clb_matrix matrix, size_t begin, size_t end)
{
    return clb_submatrix(&matrix, (struct clb_rect){begin, 0, end - begin, matrix.rect.columns});
}

static inline struct clb_matrix clb_columns(struct clb_matrix matrix, size_t begin, size_t end)
{
    return clb_submatrix(&matrix, (struct clb_rect){0, begin, matrix.rect.rows, end - begin});
}

#endif

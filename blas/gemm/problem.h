/* A multiply as the rest of the library sees it: checked, column-major, and of any precision. */
#ifndef CLB_PROBLEM_H
#define CLB_PROBLEM_H

#include "backends/tile-kernel.h"
#include "matrix/matrix.h"

#include <clutil-blas.h>

#define CLB_WHOLE ((clutil_triangle)0)

struct clb_input {
    struct clb_matrix matrix; /* as stored: before op() */
    bool transposed, conjugated;
};

struct clb_problem {
    clutil_type type;
    enum clb_precision precision;
    size_t m, n, k;
    struct clb_scalar alpha, beta;
    struct clb_input operands[2]; /* by side */
    struct clb_matrix c;
    clutil_triangle triangle;
};

/* A block of C, and a range of k. */
struct clb_box {
    struct clb_rect rect;
    size_t k_begin, depth;
};

/* How messages name a call and its arguments. */
struct clb_names {
    const char *function, *trans_a, *m;
};

/* What the caller calls the operand that ends up on this side. */
static inline char clb_side_name(enum clb_side side, clutil_layout layout)
{
    return (side == CLB_SIDE_A) == (layout == CLUTIL_COL_MAJOR) ? 'a' : 'b';
}

/* Checks all but the matrices' addresses. A row-major problem comes out as the product of the
 * transposes, so its A and B change sides. */
clutil_status clb_problem_read(struct clb_problem *problem, const clutil_gemm_problem *given,
                               const struct clb_names *names);

/* Whether A and B play no part: C = beta C. */
bool clb_problem_only_scales(const struct clb_problem *problem);
bool clb_problem_changes_nothing(const struct clb_problem *problem);

/* Whether so few bytes would cut the multiply into unreasonably many pieces. */
bool clb_problem_needs_more_than(const struct clb_problem *problem, size_t bytes);

/* The part that a box covers. Only the part that starts at k = 0 applies beta. A box of a triangle
 * is a square on the diagonal, or else lies wholly inside. */
struct clb_problem clb_problem_part(const struct clb_problem *problem, struct clb_box box);

/* The rows of C that the problem touches in a column: from *first, as many as it returns. */
size_t clb_problem_rows_in(const struct clb_problem *problem, size_t column, size_t *first);

/* Whether a plain operand at one address shares a byte with what is touched of C at another. */
bool clb_problem_overlaps(const struct clb_problem *problem, enum clb_side side, uintptr_t operand,
                          uintptr_t c);

/* The problem for a tile kernel, with dense matrices at offset 0. The caller sets the buffers. */
struct clb_product clb_problem_product(const struct clb_problem *problem);

#endif

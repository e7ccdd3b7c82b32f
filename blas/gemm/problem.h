/* A call as the rest of the library sees it: checked, column-major, and of any precision. Every
 * routine is C = alpha op(A) op(B) + beta C, with some structure:
 *
 *   symm, hemm, trmm, trsm   one factor is square, and only a triangle of it is stored
 *   trmm, trsm               the other factor is C itself, and beta is 0
 *   trsm                     the square factor stands for its inverse
 *   syrk ... her2k           only a triangle of C is made
 *   syr2k, her2k             the product's transpose is added too */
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

struct clb_square {
    enum clb_side side;
    clutil_triangle stored; /* before op(); CLB_WHOLE if the routine has no such factor */
    bool unit;
};

struct clb_problem {
    clutil_level3_routine routine;
    clutil_type type;
    enum clb_precision precision;
    size_t m, n, k;
    struct clb_scalar alpha, beta;
    struct clb_input operands[2]; /* by side */
    struct clb_matrix c;
    clutil_triangle triangle; /* of C */
    struct clb_square square;
    clutil_buffer **residue_terms; /* see clb_product */
};

/* A block of C, and a range of k. */
struct clb_box {
    struct clb_rect rect;
    size_t k_begin, depth;
};

static inline bool clb_is_hermitian(clutil_level3_routine routine)
{
    return routine == CLUTIL_LEVEL3_HEMM || routine == CLUTIL_LEVEL3_HERK ||
           routine == CLUTIL_LEVEL3_HER2K;
}

static inline bool clb_is_rank_k(clutil_level3_routine routine)
{
    return routine == CLUTIL_LEVEL3_SYRK || routine == CLUTIL_LEVEL3_HERK;
}

static inline bool clb_is_rank_2k(clutil_level3_routine routine)
{
    return routine == CLUTIL_LEVEL3_SYR2K || routine == CLUTIL_LEVEL3_HER2K;
}

static inline bool clb_is_in_place(clutil_level3_routine routine)
{
    return routine == CLUTIL_LEVEL3_TRMM || routine == CLUTIL_LEVEL3_TRSM;
}

static inline bool clb_has_square(clutil_level3_routine routine)
{
    return routine == CLUTIL_LEVEL3_SYMM || routine == CLUTIL_LEVEL3_HEMM ||
           clb_is_in_place(routine);
}

static inline enum clb_side clb_other_side(enum clb_side side)
{
    return side == CLB_SIDE_A ? CLB_SIDE_B : CLB_SIDE_A;
}

/* Whether A and B play no part: C = beta C. */
bool clb_problem_only_scales(const struct clb_problem *problem);
bool clb_problem_changes_nothing(const struct clb_problem *problem);
/* Whether this side's matrix is read, and is not C. */
bool clb_problem_has_input(const struct clb_problem *problem, enum clb_side side);
/* How C is used. In a buffer, the other half of a triangle must come through too. */
clutil_access_mode clb_problem_c_mode(const struct clb_problem *problem);
/* To C, and then to each input. Returns their number. */
size_t clb_problem_accesses(const struct clb_problem *problem, clutil_access accesses[3]);

/* Multiplications and additions of elements. */
double clb_problem_flops(const struct clb_problem *problem);
/* Whether so few bytes would cut the multiply into unreasonably many pieces. */
bool clb_problem_needs_more_than(const struct clb_problem *problem, size_t bytes);

/* The part that a box covers. Only the part that starts at k = 0 applies beta. A box of a triangle
 * is a square on the diagonal, or else lies wholly inside and is a gemm. */
struct clb_problem clb_problem_part(const struct clb_problem *problem, struct clb_box box);

/* The rows of C that the problem touches in a column: from *first, as many as it returns. */
size_t clb_problem_rows_in(const struct clb_problem *problem, size_t column, size_t *first);

/* Whether a plain operand at one address shares a byte with what is touched of C at another. */
bool clb_problem_overlaps(const struct clb_problem *problem, enum clb_side side, uintptr_t operand,
                          uintptr_t c);

/* The problem for a tile kernel, with dense matrices at offset 0. The caller sets the buffers. */
struct clb_product clb_problem_product(const struct clb_problem *problem);

#endif

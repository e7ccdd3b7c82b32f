/* Every level 3 routine, in either layout, as one equation in structured matrices:
 *
 *     C = alpha A B + beta C
 *
 * One with A on the right is transposed whole. In trmm and trsm B is C and beta is 0, and trsm has
 * the inverse of A. A rank-2k update has a second term, the transpose of the first. */
#ifndef CLB_EQUATION_H
#define CLB_EQUATION_H

#include "number.h"

#include <clutil-blas.h>

enum clb_structure { CLB_GENERAL, CLB_SYMMETRIC, CLB_HERMITIAN, CLB_TRIANGULAR, CLB_UNIT };

/* A matrix as it enters the equation: rows x columns, after any transpose. */
struct clb_view {
    clutil_type type;
    const void *data;
    size_t rows, columns, ld;
    bool by_rows, conjugate;
    enum clb_structure structure;
    clutil_triangle triangle; /* the one that is stored; 0 for a general matrix */
};

struct clb_equation {
    const clutil_level3_problem *problem;
    struct clb_view a, b, c;
    size_t terms;
};

/* Follows none of the problem's pointers, so the problem need not be valid. */
struct clb_equation clb_equation_of(const clutil_level3_problem *problem);

struct clb_number clb_alpha(const clutil_level3_problem *problem);
struct clb_number clb_beta(const clutil_level3_problem *problem);

static inline bool clb_is_in_place(const clutil_level3_problem *problem)
{
    return problem->routine == CLUTIL_LEVEL3_TRMM || problem->routine == CLUTIL_LEVEL3_TRSM;
}

/* If not, A and B may be anywhere. */
bool clb_reads_inputs(const struct clb_equation *equation);

struct clb_view clb_view_transposed(struct clb_view x);

struct clb_span {
    size_t begin, end;
};

/* The columns of a row that are stored. A triangle's include the diagonal only if asked. */
struct clb_span clb_stored_columns(const struct clb_view *x, size_t row, bool diagonal);

static inline size_t clb_index(const struct clb_view *x, size_t row, size_t column)
{
    return x->by_rows ? row * x->ld + column : row + column * x->ld;
}

/* An element as the structure defines it. Not for the zeros of a triangular matrix. */
static inline struct clb_number clb_element(const struct clb_view *x, size_t row, size_t column)
{
    if (x->structure == CLB_UNIT && row == column)
        return (struct clb_number){1, 0};
    const bool hermitian = x->structure == CLB_HERMITIAN;
    const bool mirrored = x->triangle == (row < column ? CLUTIL_LOWER : CLUTIL_UPPER);
    const struct clb_number value = clb_load(
        x->type, x->data, mirrored ? clb_index(x, column, row) : clb_index(x, row, column));
    if (hermitian && row == column)
        return (struct clb_number){value.re, 0};
    return x->conjugate != (hermitian && mirrored) ? clb_conjugate(value) : value;
}

#endif

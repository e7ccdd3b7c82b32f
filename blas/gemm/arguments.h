/* Between a caller's arguments and a problem, in both directions. */
#ifndef CLB_ARGUMENTS_H
#define CLB_ARGUMENTS_H

#include "gemm/problem.h"

/* A call as it was made. */
struct clb_arguments {
    const char *function;
    clutil_level3_problem given;
    bool is_struct;      /* so messages name its fields, and not the routine's parameters */
    clutil_queue *queue; /* NULL if the matrices are in host memory */
    clutil_buffer *a, *b, *c;
};

clutil_level3_problem clb_gemm_as_level3(const clutil_gemm_problem *gemm);
clutil_gemm_problem clb_level3_as_gemm(const clutil_level3_problem *gemm);

/* Checks everything. A row-major problem comes out as the product of the transposes, so its factors
 * change sides. */
clutil_status clb_problem_read(struct clb_problem *problem, const struct clb_arguments *arguments);

/* Checks the matrices alone, once more: a graph binds other buffers. */
clutil_status clb_check_places(const struct clb_problem *problem, clutil_queue *queue);

union clb_any_scalar {
    float floats[2];
    double doubles[2];
};

/* Each of the problem's matrices is one piece. The result points at `scalars`. */
clutil_level3_problem clb_problem_write(const struct clb_problem *problem,
                                        union clb_any_scalar scalars[2]);

clutil_status clb_check_transpose(const char *name, clutil_transpose trans);
clutil_status clb_check_side(clutil_side side);
clutil_status clb_check_triangle(clutil_triangle triangle);
clutil_status clb_check_diagonal(clutil_diagonal diagonal);

#endif

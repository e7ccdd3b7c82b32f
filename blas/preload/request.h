/* A valid call of BLAS or of LAPACK, in libclutil-blas's terms. */
#ifndef CLB_REQUEST_H
#define CLB_REQUEST_H

#include "number.h"

#include <clutil-lapack.h>

/* A routine in any type: a clutil_level3_routine, or CLB_LAPACK plus a clutil_lapack_routine. */
typedef unsigned clb_routine_id;

enum { CLB_LAPACK = CLUTIL_LEVEL3_TRSM + 1, CLB_ROUTINE_IDS = CLB_LAPACK + CLUTIL_LAPACK_GELS + 1 };

static inline bool clb_is_lapack(clb_routine_id routine)
{
    return routine >= CLB_LAPACK;
}

/* A LAPACK problem has m, n, k and nrhs even if its routine does not: m is then n, k the lesser of
 * the two, and nrhs the vectors that ormqr reflects, or 0. Its pivots have the host's width. */
struct clb_request {
    clb_routine_id routine;
    clutil_type type;
    union {
        clutil_level3_problem level3;
        clutil_lapack_problem lapack;
    };
};

static inline size_t clb_rows_of_a(const clutil_lapack_problem *p)
{
    return p->side == CLUTIL_RIGHT ? p->n : p->m;
}

/* The routine that is measured for this one. Solves and factorisations are chains of dependent
 * steps, and so have peaks of their own. The rest run on gemm's kernel. */
static inline clb_routine_id clb_benchmark(clb_routine_id routine)
{
    if (routine == CLUTIL_LEVEL3_TRSM || routine == CLB_LAPACK + CLUTIL_LAPACK_TRTRS)
        return CLUTIL_LEVEL3_TRSM;
    if (!clb_is_lapack(routine))
        return CLUTIL_LEVEL3_GEMM;
    const clutil_lapack_routine own = routine - CLB_LAPACK; /* each follows its factorisation */
    return CLB_LAPACK + (own >= CLUTIL_LAPACK_GEQRF   ? CLUTIL_LAPACK_GEQRF
                         : own >= CLUTIL_LAPACK_POTRF ? CLUTIL_LAPACK_POTRF
                                                      : CLUTIL_LAPACK_GETRF);
}

/* A family is the routines of one type that share a benchmark. */
enum { CLB_FAMILIES = CLB_TYPES * CLB_ROUTINE_IDS };

static inline size_t clb_rate_family(clutil_type type, clb_routine_id routine)
{
    return clb_type_index(type) * CLB_ROUTINE_IDS + clb_benchmark(routine);
}

#endif

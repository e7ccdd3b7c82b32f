/* Conjugate gradients, written as for one device. */
#ifndef CG_SOLVER_H
#define CG_SOLVER_H

#include "sparse.h"

#include <clutil.h>

enum { CG_GROUP = 256 };

extern const char cg_source[];

struct cg {
    const struct sparse *a;
    clutil_queue *queue;
    clutil_kernel *start, *multiply, *descend, *turn;
    clutil_buffer *starts, *columns, *values, *b, *x, *r, *p, *q;
    clutil_buffer *rr, *next_rr, *pq; /* dot products, which never leave the library */
};

/* The context frees what this makes, and a failure shows in cg_solve. */
struct cg cg_prepare(clutil_context *cl, const struct sparse *a, float *b, float *x);
/* Issues so many iterations from x = 0. clutil_finish brings x home. */
clutil_status cg_solve(struct cg *cg, int iterations);

#endif

/* Solves a sparse system on every device. cg-solver.c has the method. */
#include "cg-solver.h"

#include <stdio.h>
#include <stdlib.h>

enum { EDGE = 300, N = EDGE * EDGE, ITERATIONS = 60 };

static float b[N], x[N];

int main(void)
{
    for (size_t i = 0; i < N; i++)
        b[i] = (float)(i * i % 101) - 50;
    struct sparse a;
    if (!sparse_heat(&a, EDGE)) {
        perror("conjugate-gradients");
        sparse_free(&a);
        return EXIT_FAILURE;
    }

    clutil_context *const cl = clutil_open(NULL);
    struct cg cg = cg_prepare(cl, &a, b, x);
    const bool failed = cg_solve(&cg, ITERATIONS) || clutil_finish(cl);
    if (failed)
        fprintf(stderr, "conjugate-gradients: %s\n", clutil_last_error());
    clutil_close(cl);

    const double residual = sparse_residual(&a, x, b);
    printf("the residual is %.1e of b after %d iterations\n", residual, ITERATIONS);
    sparse_free(&a);
    return !failed && residual < 1e-5 ? EXIT_SUCCESS : EXIT_FAILURE;
}

/* A tiny BLAS that counts its calls, built once for each width of integer. It also plays the module
 * that calls it, as a Python extension calls the BLAS that it was linked with. */
#ifndef TEST_HOST_H
#define TEST_HOST_H

#include <stdatomic.h>
#include <stdbool.h>

/* On column-major n x n matrices, through the exported BLAS names. */
struct test_host {
    void (*gemm)(int n, const double *a, const double *b, double beta, double *c);
    void (*syrk)(int n, const double *a, double beta, double *c); /* the lower triangle */
    atomic_int calls;                                             /* that reached the routines */
    bool idle;                                                    /* they only count */
    double flops; /* per second: if it is set, dgemm sleeps as long as that rate takes */
};

#endif

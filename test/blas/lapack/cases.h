/* LAPACK problems of random numbers, and the checks of their results. */
#ifndef TEST_LAPACK_CASES_H
#define TEST_LAPACK_CASES_H

#include "blas/level3/cases.h"
#include "dense.h"

#include <clutil-lapack.h>

#define ROUTINE(name) CLUTIL_LAPACK_##name
/* The clauses of a for loop. */
#define EACH_LAPACK(routine)                                                                       \
    clutil_lapack_routine routine = ROUTINE(GETRF);                                                \
    (routine) <= ROUTINE(GELS);                                                                    \
    (routine)++

static const clutil_type lapack_types[] = {CLUTIL_FLOAT, CLUTIL_COMPLEX_FLOAT, CLUTIL_DOUBLE,
                                           CLUTIL_COMPLEX_DOUBLE};

struct lapack_case {
    clutil_lapack_routine routine;
    clutil_type type;
    size_t form;      /* picks the flags and A's shape, modulo lapack_forms */
    size_t order;     /* A's longer side */
    size_t shorter;   /* its other side, if it need not be square; by default two thirds */
    size_t other;     /* B's columns; by default 3 */
    double condition; /* 0 for a matrix of random elements */
    int exponent;     /* for geqrf and gels, A and B are stored times 2 to this power */
    bool preserves_a;
};

/* How many combinations of layout, triangle, side, diagonal, shape and transpose a routine has.
 * They change in that order, the first fastest. */
size_t lapack_forms(clutil_lapack_routine routine);

/* One array holds A, B and the pivots or tau, with gaps around them and between their lines. All
 * that must not count is NaN. */
struct lapack_data {
    struct lapack_case wanted;
    clutil_lapack_problem problem;
    size_t info;
    dense a, b;     /* what the problem means: not its factors, unless it is orgqr */
    dense solution; /* that gels must find, if it is the one of least norm */
    char *array, *before;
    size_t bytes;
};

/* A routine that takes factors gets the context's. There is one problem at a time. */
struct lapack_data *lapack_create(clutil_context *context, struct lapack_case wanted);
void lapack_free(struct lapack_data *data);

/* Changes an element of A, as the problem starts with it. */
void lapack_set(struct lapack_data *data, size_t i, size_t j, double complex value);
/* What A, B and tau hold now. */
dense lapack_a(const struct lapack_data *data);
dense lapack_b(const struct lapack_data *data);
dense lapack_tau(const struct lapack_data *data);

/* Asserts that the residuals are within the threshold of LAPACK's testers. */
void lapack_judge(const struct lapack_data *data);
/* Asserts that only results were written, and puts the array back as it was before. */
void lapack_restore(struct lapack_data *data);
/* Calls, judges and restores. */
void lapack_check(clutil_context *context, struct lapack_data *data,
                  const clutil_gemm_options *options);
/* Creates, checks and frees. */
void lapack_run(clutil_context *context, struct lapack_case wanted,
                const clutil_gemm_options *options);

/* Through the function of the problem's routine and type, such as clutil_zungqr. */
clutil_status lapack_call(clutil_context *context, const clutil_lapack_problem *x);

/* A context whose budget makes panels that wide, if they are under 32, at that order. Ten of them
 * fit, or five of QR. */
clutil_context *lapack_context(const char *devices, clutil_type type, size_t order, size_t width);

static inline bool is_lu(clutil_lapack_routine routine)
{
    return routine <= ROUTINE(GETRI);
}

static inline bool is_cholesky(clutil_lapack_routine routine)
{
    return routine >= ROUTINE(POTRF) && routine <= ROUTINE(POTRI);
}

#endif

/* Level 3 problems of random numbers, with their expected results. */
#ifndef TEST_LEVEL3_CASES_H
#define TEST_LEVEL3_CASES_H

#include "reference.h"
#include "support/products.h"

/* The clauses of a for loop over all but gemm. */
#define EACH_ROUTINE(routine)                                                                      \
    clutil_level3_routine routine = CLUTIL_LEVEL3_SYMM;                                            \
    (routine) <= CLUTIL_LEVEL3_TRSM;                                                               \
    (routine)++

/* For a test's own function, as SKIP is. */
#define SKIP_WITHOUT(type, device)                                                                 \
    if (is_double(type) && !clutil_device_describe(device)->has_double)                            \
    SKIP("the device has no double precision")

struct level3_case {
    clutil_level3_routine routine;
    clutil_type type;
    size_t form;  /* picks the flags, modulo level3_forms */
    size_t order; /* of the square matrix: A, or an update's C */
    size_t other; /* the remaining size */
    double complex alpha, beta;
    bool interleaved; /* the matrices are blocks of one, and share its leading dimension */
};

/* How many combinations of triangle, side, transpose, diagonal and layout a routine has. They
 * change in that order, the first fastest. */
unsigned level3_forms(clutil_level3_routine routine);
/* Whether BLAS has the routine in that type. */
bool level3_exists(clutil_level3_routine routine, clutil_type type);

/* One array holds A, B and C, with gaps around them and between their lines. All that the routine
 * must not read is a signalling NaN, whose bits any arithmetic changes. */
struct level3_data {
    clutil_level3_problem problem;
    char *array, *before, *expected;
    size_t bytes;
    size_t offsets[3]; /* of A, B and C, in bytes */
    double tolerance;
    double scalars[2][2];
};

struct level3_data *level3_create(struct level3_case wanted);
/* Asserts that all of the array is as expected, and puts it back as it was before. */
void level3_check(struct level3_data *data);
void level3_free(struct level3_data *data);

/* Creates, calls clutil_level3, checks and frees. */
void level3_run(clutil_context *context, struct level3_case wanted,
                const clutil_gemm_options *options);

/* Through the function of the problem's routine and type, such as clutil_zherk. */
clutil_status level3_call(clutil_context *context, const clutil_level3_problem *x);
clutil_status level3_enqueue(clutil_queue *queue, const clutil_level3_problem *x,
                             clutil_buffer *const matrices[3]);

#endif

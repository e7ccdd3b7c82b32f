/* The level 3 routines by their definitions, for every type, in long double. */
#ifndef TEST_LEVEL3_REFERENCE_H
#define TEST_LEVEL3_REFERENCE_H

#include <clutil-blas.h>
#include <complex.h>
#include <float.h>

typedef long double complex number;

static inline bool is_complex(clutil_type type)
{
    return type == CLUTIL_COMPLEX_FLOAT || type == CLUTIL_COMPLEX_DOUBLE;
}

static inline bool is_double(clutil_type type)
{
    return type == CLUTIL_DOUBLE || type == CLUTIL_COMPLEX_DOUBLE;
}

static inline clutil_type real_type(clutil_type type)
{
    return is_double(type) ? CLUTIL_DOUBLE : CLUTIL_FLOAT;
}

static inline double epsilon_of(clutil_type type)
{
    return is_double(type) ? DBL_EPSILON : FLT_EPSILON;
}

static inline bool is_hermitian(clutil_level3_routine routine)
{
    return routine == CLUTIL_LEVEL3_HEMM || routine == CLUTIL_LEVEL3_HERK ||
           routine == CLUTIL_LEVEL3_HER2K;
}

static inline bool is_rank_k(clutil_level3_routine routine)
{
    return routine == CLUTIL_LEVEL3_SYRK || routine == CLUTIL_LEVEL3_HERK;
}

static inline bool is_update(clutil_level3_routine routine)
{
    return routine >= CLUTIL_LEVEL3_SYRK && routine <= CLUTIL_LEVEL3_HER2K;
}

static inline bool is_in_place(clutil_level3_routine routine)
{
    return routine == CLUTIL_LEVEL3_TRMM || routine == CLUTIL_LEVEL3_TRSM;
}

/* For a `triangle` of 0, every element is. */
static inline bool is_in_triangle(clutil_triangle triangle, size_t i, size_t j)
{
    return i == j || triangle != (i < j ? CLUTIL_LOWER : CLUTIL_UPPER);
}

static inline size_t index_of(clutil_layout layout, size_t ld, size_t i, size_t j)
{
    return layout == CLUTIL_ROW_MAJOR ? i * ld + j : j * ld + i;
}

number number_load(clutil_type type, const void *array, size_t index);
/* A real type takes the real part. */
void number_store(clutil_type type, void *array, size_t index, number value);
number number_dot(const number *x, const number *y, size_t count);
/* Each part is uniform in (-1, 1). The sequence is the same in every run. */
number number_random(clutil_type type);

/* Sets those of m, n and k that the routine lacks, as for the gemm of that size. */
clutil_level3_problem level3_completed(clutil_level3_problem problem);
/* It suits clutil_gemm_options.level3_fallback. */
clutil_status level3_reference(const clutil_level3_problem *problem, void *user);

#endif

/* A BLAS call as its caller made it, whichever name it came by. */
#ifndef CLB_CALL_H
#define CLB_CALL_H

#include <clutil-blas.h>
#include <stdatomic.h>

/* An integer argument fills a register or a stack slot whatever its width. Carried as a whole word,
 * it passes through unharmed to a BLAS of either width. */
typedef intptr_t clb_word;

enum clb_routine { CLB_GEMM, CLB_SYRK };
enum clb_language { CLB_FORTRAN, CLB_C };

/* One exported name. */
struct clb_symbol {
    const char *name;
    const char *gemm_name, *xerbla_name; /* its relatives, under the same naming scheme */
    const char *label;                   /* what xerbla is told */
    enum clb_routine routine;
    enum clb_language language;
    clutil_type type;
    bool wide;     /* the name promises 64-bit integers */
    bool standard; /* no prefix or suffix, and so no promise either way */
    struct clb_route *_Atomic routes;
};

/* Flags are letters from Fortran and enum values from C. They stay as given, because the host may
 * accept more of them than the standard does. A syrk has no trans_b, m, b or ldb. */
struct clb_call {
    int layout, uplo, trans_a, trans_b;
    clb_word m, n, k, lda, ldb, ldc;
    const void *alpha, *beta, *a, *b;
    void *c;
};

/* Returns the position of the first bad argument, counted from 1; or 0, with `problem` filled. */
int clb_call_to_problem(const struct clb_symbol *symbol, const struct clb_call *call,
                        clutil_gemm_problem *problem);

/* A gemm call, or a syrk call if the problem has a triangle. Fortran needs it column-major. */
struct clb_call clb_call_from_problem(enum clb_language language,
                                      const clutil_gemm_problem *problem);

enum { CLB_TYPES = 4 };

static inline size_t clb_type_index(clutil_type type)
{
    return (size_t)type - CLUTIL_FLOAT;
}

static inline bool clb_is_complex(clutil_type type)
{
    return type == CLUTIL_COMPLEX_FLOAT || type == CLUTIL_COMPLEX_DOUBLE;
}

static inline bool clb_is_double(clutil_type type)
{
    return type == CLUTIL_DOUBLE || type == CLUTIL_COMPLEX_DOUBLE;
}

/* As clutil_type_size, which lives in a library that may never be loaded. */
static inline size_t clb_element_size(clutil_type type)
{
    return (clb_is_double(type) ? sizeof(double) : sizeof(float)) * (clb_is_complex(type) ? 2 : 1);
}

#endif

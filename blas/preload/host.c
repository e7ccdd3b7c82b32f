#include "host.h"

#include "loader.h"

#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

/* A Fortran integer of either width. */
union integer {
    int32_t narrow;
    int64_t wide;
};

static union integer integer(clb_word value, bool wide)
{
    return wide ? (union integer){.wide = value} : (union integer){.narrow = (int32_t)value};
}

static void call_fortran(clb_function function, enum clb_routine routine, bool wide,
                         const struct clb_call *x)
{
    const char uplo = (char)x->uplo, trans_a = (char)x->trans_a, trans_b = (char)x->trans_b;
    const union integer m = integer(x->m, wide), n = integer(x->n, wide), k = integer(x->k, wide),
                        lda = integer(x->lda, wide), ldb = integer(x->ldb, wide),
                        ldc = integer(x->ldc, wide);
    if (routine == CLB_GEMM)
        ((clb_fortran_gemm *)function)(&trans_a, &trans_b, &m, &n, &k, x->alpha, x->a, &lda, x->b,
                                       &ldb, x->beta, x->c, &ldc, 1, 1);
    else
        ((clb_fortran_syrk *)function)(&uplo, &trans_a, &n, &k, x->alpha, x->a, &lda, x->beta, x->c,
                                       &ldc, 1, 1);
}

#define CALL_C_GEMM(scalar, alpha, beta)                                                           \
    ((void (*)(int, int, int, clb_word, clb_word, clb_word, scalar, clb_in, clb_word, clb_in,      \
               clb_word, scalar, void *, clb_word))function)(                                      \
        x->layout, x->trans_a, x->trans_b, x->m, x->n, x->k, alpha, x->a, x->lda, x->b, x->ldb,    \
        beta, x->c, x->ldc)

#define CALL_C_SYRK(scalar, alpha, beta)                                                           \
    ((void (*)(int, int, int, clb_word, clb_word, scalar, clb_in, clb_word, scalar, void *,        \
               clb_word))function)(x->layout, x->uplo, x->trans_a, x->n, x->k, alpha, x->a,        \
                                   x->lda, beta, x->c, x->ldc)

static void call_c(clb_function function, enum clb_routine routine, clutil_type type,
                   const struct clb_call *x)
{
    if (clb_is_complex(type))
        CALL_C_GEMM(clb_in, x->alpha, x->beta);
    else if (routine == CLB_GEMM && type == CLUTIL_FLOAT)
        CALL_C_GEMM(float, *(const float *)x->alpha, *(const float *)x->beta);
    else if (routine == CLB_GEMM)
        CALL_C_GEMM(double, *(const double *)x->alpha, *(const double *)x->beta);
    else if (type == CLUTIL_FLOAT)
        CALL_C_SYRK(float, *(const float *)x->alpha, *(const float *)x->beta);
    else
        CALL_C_SYRK(double, *(const double *)x->alpha, *(const double *)x->beta);
}

static void invoke(const struct clb_host *host, clb_function function, enum clb_routine routine,
                   const struct clb_call *call)
{
    if (host->symbol->language == CLB_FORTRAN)
        call_fortran(function, routine, host->wide, call);
    else
        call_c(function, routine, host->symbol->type, call);
}

void clb_host_forward(const struct clb_host *host, const struct clb_call *call)
{
    invoke(host, host->routine, host->symbol->routine, call);
}

/* The same memory read the other way: C' = op(B)' op(A)'. */
static clutil_gemm_problem column_major(const clutil_gemm_problem *problem)
{
    clutil_gemm_problem turned = *problem;
    if (problem->layout == CLUTIL_COL_MAJOR)
        return turned;
    turned.layout = CLUTIL_COL_MAJOR;
    turned.m = problem->n, turned.n = problem->m;
    turned.a = problem->b, turned.lda = problem->ldb, turned.trans_a = problem->trans_b;
    turned.b = problem->a, turned.ldb = problem->lda, turned.trans_b = problem->trans_a;
    if (problem->triangle)
        turned.triangle = problem->triangle == CLUTIL_UPPER ? CLUTIL_LOWER : CLUTIL_UPPER;
    return turned;
}

void clb_host_solve(const struct clb_host *host, const clutil_gemm_problem *problem)
{
    const clutil_gemm_problem part = column_major(problem);
    const clb_function function = part.triangle ? host->routine : host->gemm;
    if (!function) {
        clb_plain_gemm(&part);
        return;
    }
    const struct clb_call call = clb_call_from_problem(host->symbol->language, &part);
    invoke(host, function, part.triangle ? CLB_SYRK : CLB_GEMM, &call);
}

void clb_host_complain(const struct clb_host *host, int position)
{
    const struct clb_symbol *const symbol = host->symbol;
    const clb_function xerbla = clb_loader_function(RTLD_DEFAULT, symbol->xerbla_name);
    const union integer info = integer(position, host->wide);
    if (!xerbla)
        fprintf(stderr, "clutil: argument %d of %s has an illegal value\n", position, symbol->name);
    else if (symbol->language == CLB_FORTRAN)
        ((void (*)(clb_in, clb_in, size_t))xerbla)(symbol->label, &info, strlen(symbol->label));
    else
        ((void (*)(clb_word, clb_in, clb_in, ...))xerbla)(position, symbol->label, "");
}

#include "call.h"

/* Where each argument stands in the Fortran routine. C puts the layout in front of them. */
static const struct positions {
    int uplo, trans_a, trans_b, m, n, k, lda, ldb, ldc;
} positions[] = {
    [CLB_GEMM] =
        {.trans_a = 1, .trans_b = 2, .m = 3, .n = 4, .k = 5, .lda = 8, .ldb = 10, .ldc = 13},
    [CLB_SYRK] = {.uplo = 1, .trans_a = 2, .m = 3, .n = 3, .k = 4, .lda = 7, .ldb = 7, .ldc = 10},
};

/* CBLAS's value for a flag; 0 for a letter that has none. */
static int flag_value(enum clb_language language, int flag)
{
    static const unsigned char by_letter[256] = {
        ['N'] = CLUTIL_NO_TRANS, ['T'] = CLUTIL_TRANS, ['C'] = CLUTIL_CONJ_TRANS,
        ['n'] = CLUTIL_NO_TRANS, ['t'] = CLUTIL_TRANS, ['c'] = CLUTIL_CONJ_TRANS,
        ['U'] = CLUTIL_UPPER,    ['L'] = CLUTIL_LOWER, ['u'] = CLUTIL_UPPER,
        ['l'] = CLUTIL_LOWER,
    };
    return language == CLB_C ? flag : by_letter[(unsigned char)flag];
}

static bool is_transpose(int value)
{
    return value >= CLUTIL_NO_TRANS && value <= CLUTIL_CONJ_TRANS;
}

/* Whether `ld` suits a matrix that is rows x columns once `trans` is applied. */
static bool ld_fits(clb_word ld, clutil_layout layout, clutil_transpose trans, size_t rows,
                    size_t columns)
{
    const bool columns_contiguous = (layout == CLUTIL_COL_MAJOR) == (trans == CLUTIL_NO_TRANS);
    return ld > 0 && (size_t)ld >= (columns_contiguous ? rows : columns);
}

static int first_fault(enum clb_routine routine, const clutil_gemm_problem *p)
{
    const struct positions *const at = &positions[routine];
    if (routine == CLB_SYRK && p->triangle != CLUTIL_UPPER && p->triangle != CLUTIL_LOWER)
        return at->uplo;
    if (!is_transpose((int)p->trans_a))
        return at->trans_a;
    if (!is_transpose((int)p->trans_b))
        return at->trans_b;
    if ((clb_word)p->m < 0)
        return at->m;
    if ((clb_word)p->n < 0)
        return at->n;
    if ((clb_word)p->k < 0)
        return at->k;
    if (!ld_fits((clb_word)p->lda, p->layout, p->trans_a, p->m, p->k))
        return at->lda;
    if (!ld_fits((clb_word)p->ldb, p->layout, p->trans_b, p->k, p->n))
        return at->ldb;
    if (!ld_fits((clb_word)p->ldc, p->layout, CLUTIL_NO_TRANS, p->m, p->n))
        return at->ldc;
    return 0;
}

int clb_call_to_problem(const struct clb_symbol *symbol, const struct clb_call *call,
                        clutil_gemm_problem *problem)
{
    if (call->layout != CLUTIL_ROW_MAJOR && call->layout != CLUTIL_COL_MAJOR)
        return 1;

    *problem = (clutil_gemm_problem){
        .size = sizeof *problem,
        .type = symbol->type,
        .layout = (clutil_layout)call->layout,
        .trans_a = (clutil_transpose)flag_value(symbol->language, call->trans_a),
        .trans_b = (clutil_transpose)flag_value(symbol->language, call->trans_b),
        .m = (size_t)call->m,
        .n = (size_t)call->n,
        .k = (size_t)call->k,
        .alpha = call->alpha,
        .beta = call->beta,
        .a = call->a,
        .b = call->b,
        .c = call->c,
        .lda = (size_t)call->lda,
        .ldb = (size_t)call->ldb,
        .ldc = (size_t)call->ldc,
    };
    if (symbol->routine == CLB_SYRK) {
        problem->triangle = (clutil_triangle)flag_value(symbol->language, call->uplo);
        problem->trans_b = problem->trans_a == CLUTIL_NO_TRANS ? CLUTIL_TRANS : CLUTIL_NO_TRANS;
        problem->m = problem->n;
        problem->b = problem->a;
        problem->ldb = problem->lda;
    }
    const int fault = first_fault(symbol->routine, problem);
    return fault && symbol->language == CLB_C ? fault + 1 : fault;
}

struct clb_call clb_call_from_problem(enum clb_language language,
                                      const clutil_gemm_problem *problem)
{
    struct clb_call call = {
        .layout = (int)problem->layout,
        .uplo = (int)problem->triangle,
        .trans_a = (int)problem->trans_a,
        .trans_b = (int)problem->trans_b,
        .m = (clb_word)problem->m,
        .n = (clb_word)problem->n,
        .k = (clb_word)problem->k,
        .lda = (clb_word)problem->lda,
        .ldb = (clb_word)problem->ldb,
        .ldc = (clb_word)problem->ldc,
        .alpha = problem->alpha,
        .beta = problem->beta,
        .a = problem->a,
        .b = problem->b,
        .c = problem->c,
    };
    if (language == CLB_FORTRAN) {
        static const unsigned char letters[] = "NTC";
        call.uplo = problem->triangle == CLUTIL_UPPER ? 'U' : 'L';
        call.trans_a = letters[problem->trans_a - CLUTIL_NO_TRANS];
        call.trans_b = letters[problem->trans_b - CLUTIL_NO_TRANS];
    }
    return call;
}

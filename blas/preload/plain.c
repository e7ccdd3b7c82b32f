#include "host.h"
#include "number.h"

static struct clb_number add_product(clutil_type type, struct clb_number sum, struct clb_number x,
                                     struct clb_number y)
{
    if (!clb_is_complex(type))
        return (struct clb_number){sum.re + x.re * y.re, 0};
    return (struct clb_number){sum.re + x.re * y.re - x.im * y.im,
                               sum.im + x.re * y.im + x.im * y.re};
}

static struct clb_number entry(clutil_type type, const void *matrix, size_t ld,
                               clutil_transpose trans, size_t row, size_t column)
{
    struct clb_number value =
        clb_load(type, matrix, trans == CLUTIL_NO_TRANS ? row + column * ld : column + row * ld);
    if (trans == CLUTIL_CONJ_TRANS)
        value.im = -value.im;
    return value;
}

static struct clb_number dot(const clutil_gemm_problem *p, size_t row, size_t column)
{
    struct clb_number sum = {0, 0};
    for (size_t i = 0; i < p->k; i++)
        sum = add_product(p->type, sum, entry(p->type, p->a, p->lda, p->trans_a, row, i),
                          entry(p->type, p->b, p->ldb, p->trans_b, i, column));
    return sum;
}

void clb_plain_gemm(const clutil_gemm_problem *problem)
{
    const clutil_type type = problem->type;
    const struct clb_number alpha = clb_load(type, problem->alpha, 0),
                            beta = clb_load(type, problem->beta, 0);
    for (size_t column = 0; column < problem->n; column++) {
        const size_t begin = problem->triangle == CLUTIL_LOWER ? column : 0;
        const size_t end = problem->triangle == CLUTIL_UPPER ? column + 1 : problem->m;
        for (size_t row = begin; row < end; row++) {
            const size_t index = row + column * problem->ldc;
            struct clb_number result = {0, 0};
            if (!clb_is_zero(beta))
                result = add_product(type, result, beta, clb_load(type, problem->c, index));
            if (!clb_is_zero(alpha) && problem->k > 0)
                result = add_product(type, result, alpha, dot(problem, row, column));
            clb_store(type, problem->c, index, result);
        }
    }
}

#include "lapack.h"

#include <float.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    QUERY = -1,        /* as lwork */
    NO_RESULT = -1010, /* as info: LAPACKE's for a lack of memory, and no argument's position */
    WORK_COLUMNS = 64, /* enough for geqrf's usual blocks */
};

static clutil_lapack_problem problem_of(const struct clb_routine *routine, const clb_word *values,
                                        const struct clb_call *call)
{
    const clb_word n = values[CLB_N], m = call->at[CLB_M] ? values[CLB_M] : n;
    const clb_word reflected = values[CLB_SIDE] == CLUTIL_LEFT ? n : m;
    return (clutil_lapack_problem){
        .size = sizeof(clutil_lapack_problem),
        .routine = routine->id - CLB_LAPACK,
        .type = routine->type,
        .layout = CLUTIL_COL_MAJOR,
        .side = (clutil_side)values[CLB_SIDE],
        .triangle = (clutil_triangle)values[CLB_UPLO],
        .trans = (clutil_transpose)values[CLB_TRANS_A],
        .diagonal = (clutil_diagonal)values[CLB_DIAG],
        .m = (size_t)m,
        .n = (size_t)n,
        .k = (size_t)(call->at[CLB_K] ? values[CLB_K] : clb_least(m, n)),
        .nrhs = (size_t)(call->at[CLB_SIDE] ? reflected : values[CLB_NRHS]),
        .a = (void *)call->at[CLB_A],
        .b = (void *)call->at[CLB_B],
        .tau = (void *)call->at[CLB_TAU],
        .lda = (size_t)values[CLB_LDA],
        .ldb = (size_t)values[CLB_LDB],
        .pivots = (int *)call->at[CLB_PIVOTS],
    };
}

/* ---- Checks ---- */

static size_t greater(size_t x, size_t y)
{
    return x > y ? x : y;
}

static size_t least_workspace(const clutil_lapack_problem *p)
{
    if (p->routine == CLUTIL_LAPACK_GELS)
        return greater(p->k + greater(p->k, p->nrhs), 1);
    return greater(p->routine == CLUTIL_LAPACK_ORMQR ? p->nrhs : p->n, 1);
}

/* Q has only the one transpose that inverts it. */
static bool suits_q(const clutil_lapack_problem *p)
{
    return p->routine < CLUTIL_LAPACK_GEQRF ||
           p->trans != (clb_is_complex(p->type) ? CLUTIL_TRANS : CLUTIL_CONJ_TRANS);
}

/* Given that the arguments before it are. */
static bool is_legal(enum clb_argument argument, clb_word value, const clutil_lapack_problem *p)
{
    const bool is_ormqr = p->routine == CLUTIL_LAPACK_ORMQR;
    switch (argument) {
    case CLB_SIDE:
    case CLB_UPLO:
    case CLB_DIAG:
        return value != 0;
    case CLB_TRANS_A:
        return value != 0 && suits_q(p);
    case CLB_N:
        return value >= 0 && (p->routine != CLUTIL_LAPACK_ORGQR || p->n <= p->m);
    case CLB_K:
        return p->k <= (is_ormqr ? clb_rows_of_a(p) : p->n);
    case CLB_LDA:
        return value > 0 && p->lda >= clb_rows_of_a(p);
    case CLB_LDB:
        return value > 0 && p->ldb >= (is_ormqr ? p->m : greater(p->m, p->n));
    case CLB_LWORK:
        return value == QUERY || (value > 0 && (size_t)value >= least_workspace(p));
    default:
        return value >= 0;
    }
}

/* ---- Answers ---- */

static void set_info(const struct clb_host *host, const struct clb_call *call, clb_word info)
{
    if (host->wide)
        *(int64_t *)call->at[CLB_INFO] = info;
    else
        *(int32_t *)call->at[CLB_INFO] = (int32_t)info;
}

/* The devices need no workspace, but the next call may be the host's. */
static void query_workspace(const struct clb_host *host, struct clb_call call,
                            const clutil_lapack_problem *problem)
{
    const int64_t query = QUERY; /* in either width */
    call.at[CLB_LWORK] = &query;
    if (host->routine) {
        clb_host_forward(host, &call);
        return;
    }
    const size_t least = least_workspace(problem);
    const size_t rounded_up = least + (least >> (FLT_MANT_DIG - 1)); /* even in a float */
    clb_store(problem->type, (void *)call.at[CLB_WORK], 0,
              (struct clb_number){(double)rounded_up, 0});
}

void clb_lapack_conclude(const struct clb_host *host, const struct clb_call *call,
                         const clutil_lapack_problem *problem, size_t info)
{
    if (call->at[CLB_LWORK])
        query_workspace(host, *call, problem);
    set_info(host, call, (clb_word)info);
}

void clb_lapack_give_up(const struct clb_host *host, const struct clb_call *call, const char *cause)
{
    fprintf(stderr, "clutil: %s failed: %s\n",
            clb_name_like(host->symbol, host->symbol->routine->name).text, cause);
    set_info(host, call, NO_RESULT);
}

bool clb_lapack_accept(const struct clb_host *host, const struct clb_call *call,
                       clutil_lapack_problem *problem)
{
    const struct clb_routine *const routine = host->symbol->routine;
    clb_word values[CLB_ARGUMENTS] = {0};
    clb_call_values(CLB_FORTRAN, host->wide, call, values);
    *problem = problem_of(routine, values, call);

    int fault = 0;
    for (int i = 0; !fault && routine->arguments[i]; i++)
        if (!is_legal(routine->arguments[i], values[routine->arguments[i]], problem))
            fault = i + 1;
    if (!fault && values[CLB_LWORK] != QUERY)
        return true;

    if (host->routine) {
        clb_host_forward(host, call);
    } else if (fault) {
        set_info(host, call, -fault);
        clb_host_complain(host, fault);
    } else {
        clb_lapack_conclude(host, call, problem, 0);
    }
    return false;
}

/* ---- Measuring ---- */

bool clb_lapack_factor_on_host(const struct clb_host *host, const clutil_lapack_problem *problem)
{
    const clutil_lapack_problem *const p = problem;
    const size_t values[CLB_ALPHA] = {[CLB_UPLO] = p->triangle,
                                      [CLB_M] = p->m,
                                      [CLB_N] = p->n,
                                      [CLB_LDA] = p->lda,
                                      [CLB_LWORK] = WORK_COLUMNS * p->n};
    void *const work = calloc(values[CLB_LWORK], clb_element_size(p->type));
    const bool possible = work && host->benchmark;
    int64_t info;
    if (possible)
        clb_call_with_values(host->benchmark, clb_routine_for(p->type, CLB_LAPACK + p->routine),
                             CLB_FORTRAN, host->wide, values,
                             (struct clb_call){.at = {[CLB_A] = p->a,
                                                      [CLB_PIVOTS] = p->pivots,
                                                      [CLB_TAU] = p->tau,
                                                      [CLB_WORK] = work,
                                                      [CLB_INFO] = &info}});
    free(work);
    return possible;
}

#include "call.h"

#include "equation.h"

#include <stdio.h>

struct clb_name clb_name_like(const struct clb_symbol *symbol, const char *routine)
{
    struct clb_name name;
    snprintf(name.text, sizeof name.text,
             symbol->language == CLB_CBLAS ? "%scblas_%s%s" : "%s%s_%s", symbol->prefix, routine,
             symbol->suffix);
    return name;
}

/* CBLAS numbers a flag's values from `first`, in the order of Fortran's letters. */
static const struct {
    int first;
    char letters[4];
} flags[CLB_M] = {
    [CLB_LAYOUT] = {CLUTIL_ROW_MAJOR, "RC"},  [CLB_SIDE] = {CLUTIL_LEFT, "LR"},
    [CLB_UPLO] = {CLUTIL_UPPER, "UL"},        [CLB_TRANS_A] = {CLUTIL_NO_TRANS, "NTC"},
    [CLB_TRANS_B] = {CLUTIL_NO_TRANS, "NTC"}, [CLB_DIAG] = {CLUTIL_NON_UNIT, "NU"},
};

int clb_flag_at(enum clb_language language, enum clb_argument flag, clb_in address)
{
    enum { LOWER_CASE = 'a' - 'A' };
    for (int i = 0; flags[flag].letters[i]; i++)
        if (language == CLB_CBLAS
                ? *(const int *)address == flags[flag].first + i
                : (*(const char *)address & ~LOWER_CASE) == flags[flag].letters[i])
            return flags[flag].first + i;
    return 0;
}

void clb_call_values(enum clb_language language, bool wide, const struct clb_call *call,
                     clb_word values[CLB_ARGUMENTS])
{
    for (enum clb_argument i = CLB_LAYOUT; i < CLB_ALPHA; i++)
        if (call->at[i])
            values[i] = i < CLB_M ? clb_flag_at(language, i, call->at[i])
                                  : clb_integer_at(language, wide, call->at[i]);
}

/* ---- From a call to a problem ---- */

/* The update of a complex C admits only the transpose that keeps C symmetric, or Hermitian. */
static bool suits_c(clutil_type type, const struct clb_view *c, clutil_transpose trans)
{
    return !clb_is_complex(type) || !c->triangle ||
           trans != (c->structure == CLB_HERMITIAN ? CLUTIL_TRANS : CLUTIL_CONJ_TRANS);
}

static bool ld_fits(const struct clb_view *x)
{
    return (clb_word)x->ld > 0 && x->ld >= (x->by_rows ? x->columns : x->rows);
}

static bool is_legal(enum clb_argument argument, clb_word value,
                     const struct clb_equation *equation)
{
    switch (argument) {
    case CLB_SIDE:
    case CLB_UPLO:
    case CLB_TRANS_B:
    case CLB_DIAG:
        return value != 0;
    case CLB_TRANS_A:
        return value != 0 && suits_c(equation->c.type, &equation->c, (clutil_transpose)value);
    case CLB_LDA:
        return ld_fits(&equation->a);
    case CLB_LDB:
        return ld_fits(&equation->b);
    case CLB_LDC:
        return ld_fits(&equation->c);
    default:
        return value >= 0;
    }
}

static clutil_level3_problem problem_of(const struct clb_routine *routine, const clb_word *values,
                                        const struct clb_call *call)
{
    return (clutil_level3_problem){
        .size = sizeof(clutil_level3_problem),
        .routine = routine->id,
        .type = routine->type,
        .layout = (clutil_layout)values[CLB_LAYOUT],
        .side = (clutil_side)values[CLB_SIDE],
        .triangle = (clutil_triangle)values[CLB_UPLO],
        .trans_a = (clutil_transpose)values[CLB_TRANS_A],
        .trans_b = (clutil_transpose)values[CLB_TRANS_B],
        .diagonal = (clutil_diagonal)values[CLB_DIAG],
        .m = (size_t)values[CLB_M],
        .n = (size_t)values[CLB_N],
        .k = (size_t)values[CLB_K],
        .alpha = call->at[CLB_ALPHA],
        .beta = call->at[CLB_BETA],
        .a = call->at[CLB_A],
        .b = call->at[CLB_B],
        .c = (void *)call->at[CLB_C],
        .lda = (size_t)values[CLB_LDA],
        .ldb = (size_t)values[CLB_LDB],
        .ldc = (size_t)values[CLB_LDC],
    };
}

int clb_call_to_problem(const struct clb_symbol *symbol, bool wide, const struct clb_call *call,
                        clutil_level3_problem *problem)
{
    clb_word values[CLB_ARGUMENTS] = {[CLB_LAYOUT] = CLUTIL_COL_MAJOR};
    clb_call_values(symbol->language, wide, call, values);
    if (!values[CLB_LAYOUT])
        return 1;

    *problem = problem_of(symbol->routine, values, call);
    const struct clb_equation equation = clb_equation_of(problem);
    const unsigned char *const arguments = symbol->routine->arguments;
    for (int i = 0; arguments[i]; i++)
        if (!is_legal(arguments[i], values[arguments[i]], &equation))
            return i + (symbol->language == CLB_CBLAS ? 2 : 1);
    return 0;
}

/* ---- And back ---- */

union value {
    char letter;
    int flag;
    int32_t narrow;
    int64_t wide;
    clb_word word;
};

static union value encode(enum clb_language language, bool wide, enum clb_argument argument,
                          clb_word value)
{
    if (language == CLB_CBLAS)
        return argument < CLB_M ? (union value){.flag = (int)value} : (union value){.word = value};
    if (argument < CLB_M)
        return (union value){.letter = flags[argument].letters[value - flags[argument].first]};
    return wide ? (union value){.wide = value} : (union value){.narrow = (int32_t)value};
}

void clb_call_with_values(clb_function function, const struct clb_routine *routine,
                          enum clb_language language, bool wide, const size_t values[CLB_ALPHA],
                          struct clb_call call)
{
    union value encoded[CLB_ALPHA];
    for (const unsigned char *argument = routine->arguments; *argument; argument++)
        if (*argument < CLB_ALPHA) {
            encoded[*argument] = encode(language, wide, *argument, (clb_word)values[*argument]);
            call.at[*argument] = &encoded[*argument];
        }
    routine->invoke[language](function, &call);
}

void clb_call_with_problem(clb_function function, const struct clb_routine *routine,
                           enum clb_language language, bool wide,
                           const clutil_level3_problem *problem)
{
    const clutil_level3_problem *const p = problem;
    const size_t values[CLB_ALPHA] = {
        [CLB_SIDE] = p->side,
        [CLB_UPLO] = p->triangle,
        [CLB_TRANS_A] = p->trans_a,
        [CLB_TRANS_B] = p->trans_b,
        [CLB_DIAG] = p->diagonal,
        [CLB_M] = p->m,
        [CLB_N] = p->n,
        [CLB_K] = p->k,
        [CLB_LDA] = p->lda,
        [CLB_LDB] = p->ldb,
        [CLB_LDC] = p->ldc,
    };
    const struct clb_call call = {.at = {[CLB_LAYOUT] = &(int){(int)p->layout},
                                         [CLB_ALPHA] = p->alpha,
                                         [CLB_BETA] = p->beta,
                                         [CLB_A] = p->a,
                                         [CLB_B] = p->b,
                                         [CLB_C] = p->c}};
    clb_call_with_values(function, routine, language, wide, values, call);
}

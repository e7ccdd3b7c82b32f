/* A BLAS call as its caller made it, whichever name it came by. */
#ifndef CLB_CALL_H
#define CLB_CALL_H

#include <clutil-blas.h>
#include <stdatomic.h>

/* An integer argument fills a register or a stack slot whatever its width. Carried as a whole word,
 * it passes through unharmed to a BLAS of either width. */
typedef intptr_t clb_word;
typedef const void *clb_in;
typedef void (*clb_function)(void);

enum clb_language { CLB_FORTRAN, CLB_CBLAS, CLB_LANGUAGES };

enum clb_argument {
    CLB_NO_ARGUMENT,
    /* flags */
    CLB_LAYOUT,
    CLB_SIDE,
    CLB_UPLO,
    CLB_TRANS_A,
    CLB_TRANS_B,
    CLB_DIAG,
    /* integers */
    CLB_M,
    CLB_N,
    CLB_K,
    CLB_LDA,
    CLB_LDB,
    CLB_LDC,
    /* numbers */
    CLB_ALPHA,
    CLB_BETA,
    CLB_A,
    CLB_B,
    CLB_C,
    CLB_ARGUMENTS,
};

/* The address of each argument, as Fortran passes them all; NULL where the routine has none. They
 * stay as given, because the host may accept more flags than the standard does. */
struct clb_call {
    clb_in at[CLB_ARGUMENTS];
};

/* A row of the table in routines.h. */
struct clb_routine {
    const char *name;
    clutil_level3_routine id;
    clutil_type type;
    unsigned char arguments[CLB_ARGUMENTS]; /* in Fortran's order, up to CLB_NO_ARGUMENT */
    void (*invoke[CLB_LANGUAGES])(clb_function function, const struct clb_call *call);
    const struct clb_routine *gemm; /* of the same type */
};

/* One exported name. */
struct clb_symbol {
    const struct clb_routine *routine;
    enum clb_language language;
    const char *prefix;
    const char *suffix; /* any suffix promises 64-bit integers */
    struct clb_route *_Atomic routes;
};

struct clb_name {
    char text[32];
};

/* What a routine, or xerbla, is called in the symbol's language and scheme. */
struct clb_name clb_name_like(const struct clb_symbol *symbol, const char *routine);

/* Below, `wide` says that the caller's integers have 64 bits. */
static inline clb_word clb_integer_at(enum clb_language language, bool wide, clb_in address)
{
    if (language == CLB_FORTRAN)
        return wide ? (clb_word)(*(const int64_t *)address) : *(const int32_t *)address;
    const clb_word word = *(const clb_word *)address;
    return wide ? word : (int32_t)word;
}

/* CBLAS's value for a flag; 0 if it is none of the standard's. */
int clb_flag_at(enum clb_language language, enum clb_argument flag, clb_in address);

/* Returns the position of the first bad argument, counted from 1; or 0, with `problem` filled. */
int clb_call_to_problem(const struct clb_symbol *symbol, bool wide, const struct clb_call *call,
                        clutil_level3_problem *problem);

/* Calls a function that implements the routine. Fortran needs the problem column-major. */
void clb_call_with_problem(clb_function function, const struct clb_routine *routine,
                           enum clb_language language, bool wide,
                           const clutil_level3_problem *problem);

#endif

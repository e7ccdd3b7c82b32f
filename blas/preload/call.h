/* A call of BLAS or LAPACK as its caller made it, whichever name it came by. */
#ifndef CLB_CALL_H
#define CLB_CALL_H

#include "request.h"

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
    CLB_NRHS,
    CLB_LDA,
    CLB_LDB,
    CLB_LDC,
    CLB_LWORK,
    /* numbers, arrays and results */
    CLB_ALPHA,
    CLB_BETA,
    CLB_A,
    CLB_B,
    CLB_C,
    CLB_PIVOTS,
    CLB_TAU,
    CLB_WORK,
    CLB_INFO,
    CLB_ARGUMENTS,
};

/* The address of each argument, as Fortran passes them all; NULL where the routine has none. They
 * stay as given, because the host may accept more flags than the standard does. */
struct clb_call {
    clb_in at[CLB_ARGUMENTS];
    clb_word sizes[3]; /* as routines.h defines them */
};

/* A row of the table in routines.h. */
struct clb_routine {
    const char *name;
    clb_routine_id id;
    clutil_type type;
    unsigned char arguments[CLB_ARGUMENTS]; /* in Fortran's order, up to CLB_NO_ARGUMENT */
    void (*invoke[CLB_LANGUAGES])(clb_function function, const struct clb_call *call);
};

/* One that does not exist, such as dherk, is all zeros. */
extern const struct clb_routine clb_routines[CLB_TYPES * CLB_ROUTINE_IDS];

#define CLB_ROW(type, id) (((type)-CLUTIL_FLOAT) * CLB_ROUTINE_IDS + (id))

static inline const struct clb_routine *clb_routine_for(clutil_type type, clb_routine_id id)
{
    return &clb_routines[CLB_ROW(type, id)];
}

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

static inline clb_word clb_least(clb_word x, clb_word y)
{
    return x < y ? x : y;
}

static inline clb_word clb_most(clb_word x, clb_word y)
{
    return x > y ? x : y;
}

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

/* Sets the values of the flags and integers that the call has. */
void clb_call_values(enum clb_language language, bool wide, const struct clb_call *call,
                     clb_word values[CLB_ARGUMENTS]);

/* Calls a function that implements the routine, with these values and the rest from `call`. */
void clb_call_with_values(clb_function function, const struct clb_routine *routine,
                          enum clb_language language, bool wide, const size_t values[CLB_ALPHA],
                          struct clb_call call);

/* For BLAS. Returns the position of the first bad argument, counted from 1; or 0, with `problem`
 * filled. */
int clb_call_to_problem(const struct clb_symbol *symbol, bool wide, const struct clb_call *call,
                        clutil_level3_problem *problem);

/* Calls a function that implements the routine. Fortran needs the problem column-major. */
void clb_call_with_problem(clb_function function, const struct clb_routine *routine,
                           enum clb_language language, bool wide,
                           const clutil_level3_problem *problem);

#endif

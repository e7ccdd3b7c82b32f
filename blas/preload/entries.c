/* The exported names, made from the table. Each passes a small call straight on, and gathers any
 * other for the dispatcher. */
#include "dispatch.h"
#include "routines.h"

/* The standard headers declare these names, with integers of one width or the other. */
#pragma GCC diagnostic ignored "-Wmissing-prototypes"

/* NOLINTBEGIN(bugprone-macro-parentheses): many of the arguments are types */

/* ---- What becomes of one argument ---- */

#define PARAMETER(Type, name) Type name
#define VALUE(Type, name) name
#define ROLE(Type, name) CLB_##name
/* Into and out of a struct clb_call. The copy leaves the parameter itself in its register. */
#define GATHERED(Type, name) [CLB_##name] = _Generic(name, clb_in : name, default : &(Type){name})
#define SCATTERED(Type, name)                                                                      \
    _Generic((Type)0, clb_in : call->at[CLB_##name], default : *(const Type *)call->at[CLB_##name])

/* ---- The two languages: a signature as each has it, and a call with it ---- */

#define FORTRAN(X, SIGNATURE, Alpha, Beta) SIGNATURE(X, clb_in, clb_in, clb_in, clb_in)
#define CBLAS(X, SIGNATURE, Alpha, Beta) X(int, LAYOUT), SIGNATURE(X, int, clb_word, Alpha, Beta)

/* Fortran also takes the length of each flag. There are four at most, and spare ones do no harm. */
#define CALL_FORTRAN(function, X, ...)                                                             \
    ((void (*)(FORTRAN(PARAMETER, __VA_ARGS__), size_t, size_t, size_t, size_t))function)(         \
        FORTRAN(X, __VA_ARGS__), 1, 1, 1, 1)
#define CALL_CBLAS(function, X, ...)                                                               \
    ((void (*)(CBLAS(PARAMETER, __VA_ARGS__)))function)(CBLAS(X, __VA_ARGS__))

/* ---- A struct clb_routine for each row ---- */

#define INVOKER(invoker, LANGUAGE, ...)                                                            \
    static void invoker(clb_function function, const struct clb_call *call)                        \
    {                                                                                              \
        CALL_##LANGUAGE(function, SCATTERED, __VA_ARGS__);                                         \
    }

#define LAPACK_INVOKERS(unused, x, element, stem, id, ...)                                         \
    INVOKER(invoke_fortran_##x##stem, FORTRAN, __VA_ARGS__)
#define BLAS_INVOKERS(unused, x, element, stem, id, ...)                                           \
    INVOKER(invoke_fortran_##x##stem, FORTRAN, __VA_ARGS__)                                        \
    INVOKER(invoke_cblas_##x##stem, CBLAS, __VA_ARGS__)

CLB_BLAS_ROUTINES(BLAS_INVOKERS, )
CLB_LAPACK_ROUTINES(LAPACK_INVOKERS, )

#define ROW(name, element, id, invoke_cblas, ...)                                                  \
    [CLB_ROW(element, id)] = {                                                                     \
        #name, id, element, {FORTRAN(ROLE, __VA_ARGS__)}, {invoke_fortran_##name, invoke_cblas}},
#define LAPACK_ROW(unused, x, element, stem, id, ...) ROW(x##stem, element, id, NULL, __VA_ARGS__)
#define BLAS_ROW(unused, x, element, stem, id, ...)                                                \
    ROW(x##stem, element, id, invoke_cblas_##x##stem, __VA_ARGS__)

const struct clb_routine clb_routines[] = {CLB_BLAS_ROUTINES(BLAS_ROW, )
                                               CLB_LAPACK_ROUTINES(LAPACK_ROW, )};

/* ---- An entry for each row, scheme and language ---- */

#define ADDRESS(name) _Generic(name, clb_in : name, default : &name)
#define ON_LEFT(name) (clb_flag_at(language, CLB_SIDE, ADDRESS(name)) == CLUTIL_LEFT)
#define SIZE(name) clb_integer_at(language, host.wide, ADDRESS(name))

#define ENTRY(function, LANGUAGE, prefix, suffix, row, SIGNATURE, ...)                             \
    CLUTIL_API void function(LANGUAGE(PARAMETER, SIGNATURE, __VA_ARGS__))                          \
    {                                                                                              \
        const enum clb_language language = CLB_##LANGUAGE;                                         \
        static struct clb_symbol symbol = {&clb_routines[row], CLB_##LANGUAGE, #prefix, #suffix,   \
                                           NULL};                                                  \
        const struct clb_host host = clb_host_find(&symbol, __builtin_return_address(0));          \
        if (host.routine && clb_can_bypass(SIGNATURE##_SIZES(ON_LEFT, SIZE)))                      \
            CALL_##LANGUAGE(host.routine, VALUE, SIGNATURE, __VA_ARGS__);                          \
        else                                                                                       \
            clb_dispatch(&host, &(struct clb_call){{LANGUAGE(GATHERED, SIGNATURE, __VA_ARGS__)},   \
                                                   {SIGNATURE##_SIZES(ON_LEFT, SIZE)}});           \
    }

#define FORTRAN_ENTRY(prefix, suffix, x, element, stem, id, ...)                                   \
    ENTRY(prefix##x##stem##_##suffix, FORTRAN, prefix, suffix, CLB_ROW(element, id), __VA_ARGS__)
#define CBLAS_ENTRY(prefix, suffix, x, element, stem, id, ...)                                     \
    ENTRY(prefix##cblas_##x##stem##suffix, CBLAS, prefix, suffix, CLB_ROW(element, id), __VA_ARGS__)

#define SCHEME(prefix, suffix)                                                                     \
    CLB_BLAS_ROUTINES(FORTRAN_ENTRY, prefix, suffix)                                               \
    CLB_BLAS_ROUTINES(CBLAS_ENTRY, prefix, suffix)                                                 \
    CLB_LAPACK_ROUTINES(FORTRAN_ENTRY, prefix, suffix)

CLB_SCHEMES(SCHEME)

/* NOLINTEND(bugprone-macro-parentheses) */

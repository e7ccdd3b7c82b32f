#include "host.h"

#include "loader.h"

#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

void clb_host_forward(const struct clb_host *host, const struct clb_call *call)
{
    host->symbol->routine->invoke[host->symbol->language](host->routine, call);
}

void clb_host_solve(const struct clb_host *host, const clutil_level3_problem *problem)
{
    const struct clb_routine *const routine = clb_routine_for(problem->type, problem->routine);
    const clb_function function = routine == host->symbol->routine    ? host->routine
                                  : routine->id == CLUTIL_LEVEL3_TRSM ? host->trsm
                                                                      : host->gemm;
    if (function)
        clb_call_with_problem(function, routine, host->symbol->language, host->wide, problem);
    else
        clb_plain_solve(problem);
}

/* It takes the routine's name in capitals, padded to six. toupper would follow the locale. */
static void call_fortran_xerbla(clb_function xerbla, const struct clb_host *host, int position)
{
    struct clb_name label;
    snprintf(label.text, sizeof label.text, "%-6s", host->symbol->routine->name);
    for (char *letter = label.text; *letter; letter++)
        if (*letter >= 'a')
            *letter -= 'a' - 'A';
    const clb_in info = host->wide ? (clb_in) & (int64_t){position} : &(int32_t){position};
    ((void (*)(clb_in, clb_in, size_t))xerbla)(label.text, info, strlen(label.text));
}

static void call_cblas_xerbla(clb_function xerbla, const struct clb_host *host, int position)
{
    struct clb_name label;
    snprintf(label.text, sizeof label.text, "cblas_%s", host->symbol->routine->name);
    ((void (*)(clb_word, clb_in, clb_in, ...))xerbla)(position, label.text, "");
}

void clb_host_complain(const struct clb_host *host, int position)
{
    const struct clb_symbol *const symbol = host->symbol;
    const clb_function xerbla =
        clb_loader_function(RTLD_DEFAULT, clb_name_like(symbol, "xerbla").text);
    if (!xerbla)
        fprintf(stderr, "clutil: argument %d of %s has an illegal value\n", position,
                clb_name_like(symbol, symbol->routine->name).text);
    else if (symbol->language == CLB_FORTRAN)
        call_fortran_xerbla(xerbla, host, position);
    else
        call_cblas_xerbla(xerbla, host, position);
}

/* Finds each caller's own BLAS or LAPACK. A process may hold several that share names and even
 * differ in the width of their integers, each loaded with RTLD_LOCAL by the module that needs it.
 */
#include "fingerprint.h"
#include "host.h"
#include "loader.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_LIBRARIES = 16 };

/* Routes are appended and never removed, so readers need no lock. */
struct clb_route {
    struct clb_segment callers;
    struct clb_host host;
    struct clb_route *_Atomic next;
};

/* The libraries met so far, for a child that cannot search. They stay open. */
static void *_Atomic known_libraries[MOST_LIBRARIES];

static void remember(void *library)
{
    for (size_t i = 0; i < MOST_LIBRARIES; i++) {
        void *occupant = NULL;
        if (atomic_compare_exchange_strong(&known_libraries[i], &occupant, library) ||
            occupant == library)
            return;
    }
}

/* Of the library that holds the function, or NULL. */
static const char *path_of(clb_function function)
{
    Dl_info place;
    return dladdr((const void *)function, &place) ? place.dli_fname : NULL;
}

/* Two copies of the drop-in must not take each other for the host. */
static bool is_drop_in(clb_function function)
{
    const char *const path = path_of(function);
    return path && strstr(path, "libclutil-preload");
}

/* Calls isamax with an n that reads as 2 in 32 bits, and as negative in 64. For a negative n the
 * answer is 0. */
static bool takes_wide_integers(void *library)
{
    typedef int32_t isamax(const void *n, const float *x, const int64_t *stride);
    isamax *const largest = (isamax *)clb_loader_function(library, "isamax_");
    if (!largest || __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__)
        return false;
    _Alignas(int64_t) const int32_t n[] = {2, -1};
    const float x[] = {1, 2};
    const int64_t stride = 1;
    return largest(n, x, &stride) == 0;
}

/* A name without a prefix or suffix makes no promise about its integers. */
static bool is_standard(const struct clb_symbol *symbol)
{
    return !*symbol->prefix && !*symbol->suffix;
}

static clb_function look_up(void *handle, const struct clb_symbol *symbol, clb_routine_id id)
{
    const struct clb_routine *const routine = clb_routine_for(symbol->routine->type, id);
    const clb_function function =
        clb_loader_function(handle, clb_name_like(symbol, routine->name).text);
    return function && !is_drop_in(function) ? function : NULL;
}

/* Takes the routine that this handle leads to, if any. Its library is then kept loaded for good. */
static bool adopt(void *handle, void *user)
{
    struct clb_host *const host = user;
    const clb_routine_id id = host->symbol->routine->id;
    const clb_function routine = look_up(handle, host->symbol, id);
    if (!routine)
        return false;
    host->routine = routine;

    void *const library =
        clb_loader_works() ? clb_loader_library_at((const void *)routine) : handle;
    if (library) {
        if (library != RTLD_NEXT)
            remember(library);
        host->gemm = look_up(library, host->symbol, CLUTIL_LEVEL3_GEMM);
        host->trsm = look_up(library, host->symbol, CLUTIL_LEVEL3_TRSM);
        host->benchmark = look_up(library, host->symbol, clb_benchmark(id));
        if (is_standard(host->symbol))
            host->wide = takes_wide_integers(library);
    }
    return true;
}

static bool adopt_and_close(void *handle, struct clb_host *host)
{
    if (!handle)
        return false;
    const bool adopted = adopt(handle, host);
    dlclose(handle);
    return adopted;
}

/* First where the loader would have looked: the global scope, then the caller's dependencies. Then
 * anywhere, since a tail call hides the caller. Last, the system's library, which the linker leaves
 * out of a program that gets all it needs from the drop-in. */
static void resolve(struct clb_route *route, const void *caller)
{
    struct clb_host *const host = &route->host;
    if (adopt(RTLD_NEXT, host)) {
        route->callers = (struct clb_segment){0, UINTPTR_MAX};
        return;
    }
    route->callers = clb_loader_segment_at(caller);
    if (!clb_loader_works()) {
        for (size_t i = 0; i < MOST_LIBRARIES; i++)
            if (!known_libraries[i] || adopt(known_libraries[i], host))
                break;
        return;
    }
    if (!adopt_and_close(clb_loader_library_at(caller), host))
        clb_loader_each_library(adopt, host);
    const bool is_lapack = clb_is_lapack(host->symbol->routine->id);
    if (!host->routine && is_standard(host->symbol))
        adopt_and_close(dlopen(is_lapack ? "liblapack.so.3" : "libblas.so.3", RTLD_LAZY), host);
}

static void append(struct clb_symbol *symbol, struct clb_route *route)
{
    struct clb_route *_Atomic *link = &symbol->routes;
    struct clb_route *occupant = NULL;
    while (!atomic_compare_exchange_strong(link, &occupant, route)) {
        link = &occupant->next;
        occupant = NULL;
    }
}

__attribute__((cold, noinline)) static struct clb_host add_route(struct clb_symbol *symbol,
                                                                 const void *caller)
{
    struct clb_route found = {.host = {.symbol = symbol, .wide = *symbol->suffix != '\0'}};
    const int saved_errno = errno;
    clb_loader_enter();
    resolve(&found, caller);
    found.host.fingerprint = clb_host_fingerprint(path_of(found.host.routine));
    clb_loader_leave();
    errno = saved_errno;

    struct clb_route *const route = malloc(sizeof *route);
    if (route) { /* otherwise the next call searches again */
        *route = found;
        append(symbol, route);
    }
    return found.host;
}

struct clb_host clb_host_find(struct clb_symbol *symbol, const void *caller)
{
    for (const struct clb_route *route = symbol->routes; route; route = route->next)
        if ((uintptr_t)caller - route->callers.begin < route->callers.size)
            return route->host;
    return add_route(symbol, caller);
}

#include "library.h"

#include "loader.h"
#include "settings.h"

#include <dlfcn.h>

/* The two libraries have one version. */
#define RUNTIME_SONAME "libclutil.so." CLB_SOVERSION
#define BLAS_SONAME "libclutil-blas.so." CLB_SOVERSION

struct clb_library clb_library;

enum state { UNTRIED, LOADING, LOADED, MISSING };

#define IMPORT(name)                                                                               \
    clb_library.name = whole ? (__typeof__(name) *)clb_loader_function(library, #name) : NULL;     \
    whole = clb_library.name != NULL;

static void *open_blas(void)
{
    void *const library = clb_loader_open_sibling(BLAS_SONAME);
    return library ? library : dlopen(BLAS_SONAME, RTLD_NOW);
}

/* Where the runtime is not beside the drop-in, as in a build tree, libclutil-blas leads to it. */
static bool import_model_functions(void)
{
    void *const runtime = clb_loader_open_sibling(RUNTIME_SONAME);
    void *const library = runtime ? runtime : open_blas();
    bool whole = library != NULL;
    CLB_MODEL_IMPORTS(IMPORT)
    return whole;
}

static bool import_blas_functions(void)
{
    void *const library = open_blas();
    bool whole = library != NULL;
    CLB_BLAS_IMPORTS(IMPORT)
    if (!whole)
        clb_explain("%s", dlerror());
    return whole;
}

/* A thread that finds another loading does not wait: it may hold the loader's lock. */
static bool load_once(_Atomic enum state *state, bool (*import)(void))
{
    enum state seen = UNTRIED;
    if (atomic_compare_exchange_strong(state, &seen, LOADING)) {
        clb_loader_enter();
        *state = clb_loader_works() && import() ? LOADED : MISSING;
        clb_loader_leave();
    }
    return *state == LOADED;
}

bool clb_load_model_functions(void)
{
    static _Atomic enum state state;
    return load_once(&state, import_model_functions);
}

bool clb_load_blas_functions(void)
{
    static _Atomic enum state state;
    return load_once(&state, import_blas_functions);
}

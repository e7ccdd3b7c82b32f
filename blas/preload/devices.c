#include "devices.h"

#include "loader.h"
#include "model.h"
#include "prefault.h"
#include "settings.h"

#include <dlfcn.h>
#include <fenv.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

/* All that the drop-in calls outside libc, so that loading it costs a process next to nothing. */
#define IMPORTS(X)                                                                                 \
    X(clutil_open)                                                                                 \
    X(clutil_close)                                                                                \
    X(clutil_last_status)                                                                          \
    X(clutil_last_error)                                                                           \
    X(clutil_device_count)                                                                         \
    X(clutil_device_at)                                                                            \
    X(clutil_device_describe)                                                                      \
    X(clutil_trace_write)                                                                          \
    X(clutil_gemm_prepare)                                                                         \
    X(clutil_gemm)                                                                                 \
    X(feholdexcept)                                                                                \
    X(fesetenv)

static struct {
#define DECLARE(name) __typeof__(name) *(name);
    IMPORTS(DECLARE)
} lib;

enum state { UNTRIED, READY, UNUSABLE };

static pthread_mutex_t setup_lock = PTHREAD_MUTEX_INITIALIZER;
static clutil_context *context;
static _Atomic enum state states[CLB_TYPES];
static atomic_bool started; /* OpenCL may have been touched */
static atomic_bool retired; /* the host does everything from here on */
static bool forked;

bool clb_devices_possible(clutil_type type)
{
    return !retired && states[clb_type_index(type)] != UNUSABLE;
}

bool clb_devices_ready(clutil_type type)
{
    return !retired && states[clb_type_index(type)] == READY;
}

/* A machine without devices is nothing to remark on. A setting that does not work is. */
static void explain_failure(void)
{
    const clutil_status status = lib.clutil_last_status();
    const char *const selection = secure_getenv("CLUTIL_DEVICES");
    if (clb_settings()->log || status == CLUTIL_ERROR_SETTING ||
        (status == CLUTIL_ERROR_NO_DEVICE && selection && *selection))
        clb_explain("%s", lib.clutil_last_error());
}

/* The ICD loader has this function, and so has each driver. Finding two means that one is loaded.
 */
static bool is_second_opencl(void *library, void *user)
{
    clb_function *const first = user;
    const clb_function found = clb_loader_function(library, "clGetExtensionFunctionAddress");
    if (!*first)
        *first = found;
    return found && found != *first;
}

/* Drivers do not survive a fork, and the parent may have used them on its own account. */
static bool inherited_a_driver(void)
{
    clb_function first = NULL;
    return forked && clb_loader_each_library(is_second_opencl, &first);
}

static bool import_functions(void)
{
    void *const library = clb_loader_open_sibling(CLB_BLAS_SONAME);
    bool whole = library != NULL;
#define IMPORT(name)                                                                               \
    lib.name = whole ? (__typeof__(name) *)clb_loader_function(library, #name) : NULL;             \
    whole = lib.name != NULL;
    IMPORTS(IMPORT)
    if (!whole)
        clb_explain("%s", dlerror());
    return whole;
}

static bool load_libraries(void)
{
    clb_loader_enter();
    const bool loaded = clb_loader_works() && !inherited_a_driver() && import_functions();
    clb_loader_leave();
    return loaded;
}

static bool has_only_cpus(void)
{
    for (size_t i = 0; i < lib.clutil_device_count(context); i++)
        if (lib.clutil_device_describe(lib.clutil_device_at(context, i))->kind != CLUTIL_DEVICE_CPU)
            return false;
    return true;
}

/* Runs before the drivers' own exit handlers. The context stays open: other threads may be in it.
 */
static void retire_at_exit(void)
{
    const char *const trace = secure_getenv("CLUTIL_TRACE");
    if (!atomic_exchange(&retired, true) && trace && *trace &&
        lib.clutil_trace_write(context, trace) != CLUTIL_OK)
        fprintf(stderr, "clutil: %s\n", lib.clutil_last_error());
}

static bool open_context(void)
{
    context = lib.clutil_open(NULL);
    if (!context) {
        explain_failure();
        return false;
    }
    if (clb_settings()->policy == CLB_BY_COST && has_only_cpus()) {
        if (clb_settings()->log)
            clb_explain("the only devices are CPUs, and CLUTIL_OFFLOAD_MIN is not set");
        lib.clutil_close(context);
        context = NULL;
        return false;
    }
    return atexit(retire_at_exit) == 0;
}

static bool build_kernels(clutil_type type)
{
    bool any = false;
    for (size_t i = 0; i < lib.clutil_device_count(context); i++)
        any |= lib.clutil_gemm_prepare(lib.clutil_device_at(context, i), type) != NULL;
    if (!any)
        explain_failure();
    return any;
}

/* Here and in a multiply, the drivers' arithmetic must not raise the program's floating-point
 * flags, which NumPy turns into warnings, nor spring the traps that it has set. */
static void set_up(clutil_type type)
{
    if (!atomic_exchange(&started, true) && !load_libraries()) {
        retired = true;
        return;
    }
    fenv_t environment;
    lib.feholdexcept(&environment);
    if (context || open_context())
        states[clb_type_index(type)] = build_kernels(type) ? READY : UNUSABLE;
    else
        retired = true;
    lib.fesetenv(&environment);
}

bool clb_devices_prepare(clutil_type type)
{
    if (clb_devices_ready(type))
        return true;
    /* Where speed decides, the host is faster than waiting for another thread's set-up. */
    if (clb_settings()->policy == CLB_BY_COST ? pthread_mutex_trylock(&setup_lock)
                                              : pthread_mutex_lock(&setup_lock))
        return false;
    if (!retired && states[clb_type_index(type)] == UNTRIED)
        set_up(type);
    pthread_mutex_unlock(&setup_lock);
    return clb_devices_ready(type);
}

struct rescue {
    const struct clb_host *host;
    bool needed;
};

static clutil_status rescue_part(const clutil_gemm_problem *part, void *user)
{
    struct rescue *const rescue = user;
    rescue->needed = true;
    clb_host_solve(rescue->host, part);
    return CLUTIL_OK;
}

enum clb_outcome clb_devices_solve(const struct clb_host *host, const clutil_gemm_problem *problem)
{
    struct rescue rescue = {.host = host};
    const clutil_gemm_options options = {
        .size = sizeof options, .fallback = rescue_part, .fallback_user = &rescue};

    fenv_t environment;
    struct clb_prefault prefault;
    lib.feholdexcept(&environment);
    clb_prefault_start(&prefault, problem, clb_settings()->cores);
    const clutil_status status = lib.clutil_gemm(context, problem, &options);
    clb_prefault_stop(&prefault);
    lib.fesetenv(&environment);

    /* With a fallback that cannot fail, an error means that the call was refused whole. */
    if (status != CLUTIL_OK) {
        explain_failure();
        return CLB_UNTOUCHED;
    }
    return rescue.needed ? CLB_RESCUED : CLB_OFFLOADED;
}

static void start_child(void)
{
    pthread_mutex_init(&setup_lock, NULL);
    forked = true;
    if (started)
        retired = true;
}

__attribute__((constructor)) static void watch_forks(void)
{
    pthread_atfork(NULL, NULL, start_child);
}

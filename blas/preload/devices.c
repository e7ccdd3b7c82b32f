#include "devices.h"

#include "exceptions.h"
#include "lapack.h"
#include "library.h"
#include "loader.h"
#include "policy.h"
#include "probe.h"
#include "settings.h"
#include "system.h"

#include <stdio.h>
#include <stdlib.h>

enum state { UNTRIED, READY, UNUSABLE };

static pthread_mutex_t setup_lock = PTHREAD_MUTEX_INITIALIZER;
static clutil_context *context;
static _Atomic enum state states[CLB_FAMILIES];
static atomic_bool started;   /* OpenCL may have been touched */
static atomic_bool disabled;  /* the host does everything from here on */
static atomic_bool only_cpus; /* and cost decides, so the host does all that it can */
static bool forked;

static _Atomic enum state *state_of(const struct clb_host *host)
{
    return &states[clb_rate_family(host->symbol->routine->type, host->symbol->routine->id)];
}

bool clb_devices_possible(const struct clb_host *host)
{
    return !disabled && *state_of(host) != UNUSABLE && !(only_cpus && clb_host_suffices(host));
}

bool clb_devices_ready(const struct clb_host *host)
{
    return clb_devices_possible(host) && *state_of(host) == READY;
}

/* A machine without devices is nothing to remark on. A setting that does not work is. */
static void explain_failure(void)
{
    const clutil_status status = clb_library.clutil_last_status();
    const char *const selection = secure_getenv("CLUTIL_DEVICES");
    if (clb_settings()->log || status == CLUTIL_ERROR_SETTING ||
        (status == CLUTIL_ERROR_NO_DEVICE && selection && *selection))
        clb_explain("%s", clb_library.clutil_last_error());
}

/* The ICD loader has this function, and so has each driver: a second one is a driver's. */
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

static bool load_libraries(void)
{
    clb_loader_enter();
    const bool usable = clb_loader_works() && !inherited_a_driver();
    clb_loader_leave();
    const char *const limit = clb_limit_in_the_way(clb_settings()->cores);
    if (usable && limit)
        clb_explain("%s", limit);
    return usable && !limit && clb_load_blas_functions();
}

static bool has_only_cpus(void)
{
    for (size_t i = 0; i < clb_library.clutil_device_count(context); i++)
        if (clb_library.clutil_device_describe(clb_library.clutil_device_at(context, i))->kind !=
            CLUTIL_DEVICE_CPU)
            return false;
    return true;
}

/* Runs before the drivers' exit handlers. The context stays open: other threads may be in it. */
static void disable_at_exit(void)
{
    const char *const trace = secure_getenv("CLUTIL_TRACE");
    if (atomic_exchange(&disabled, true))
        return;
    if (clb_load_model_functions())
        clb_library.clutil_model_save(clb_library.clutil_context_model(context));
    if (trace && *trace && clb_library.clutil_trace_write(context, trace) != CLUTIL_OK)
        fprintf(stderr, "clutil: %s\n", clb_library.clutil_last_error());
}

static bool open_context(const struct clb_host *host)
{
    context = clb_library.clutil_open(NULL);
    if (!context) {
        explain_failure();
        return false;
    }
    only_cpus = clb_settings()->rule == CLB_BY_COST && has_only_cpus();
    if (only_cpus && clb_host_suffices(host)) {
        if (clb_settings()->log)
            clb_explain("the only devices are CPUs, and CLUTIL_OFFLOAD_MIN is not set");
        clb_library.clutil_close(context);
        context = NULL;
        return false;
    }
    return atexit(disable_at_exit) == 0;
}

static bool build_kernels(clutil_type type)
{
    bool any = false;
    for (size_t i = 0; i < clb_library.clutil_device_count(context); i++)
        any |=
            clb_library.clutil_gemm_prepare(clb_library.clutil_device_at(context, i), type) != NULL;
    if (!any)
        explain_failure();
    return any;
}

/* ---- Computing ---- */

/* Here and in the set-up, feholdexcept keeps the drivers' arithmetic from raising the program's
 * floating-point flags, which NumPy turns into warnings, and from springing its traps. */
struct clb_result clb_devices_solve(const struct clb_host *host, const struct clb_request *request)
{
    fenv_t environment;
    clb_library.feholdexcept(&environment);
    const struct clb_result result = clb_compute(context, host, request);
    if (result.outcome == CLB_UNTOUCHED)
        explain_failure();
    clb_library.fesetenv(&environment);
    return result;
}

/* ---- Getting ready ---- */

static double time_call(enum clb_side side, const struct clb_request *request, const void *host)
{
    const double start = clb_now();
    bool done = true;
    if (side == CLB_DEVICES)
        done = clb_devices_solve(host, request).outcome == CLB_OFFLOADED;
    else if (clb_is_lapack(request->routine))
        done = clb_lapack_factor_on_host(host, &request->lapack);
    else
        clb_host_solve(host, &request->level3);
    return done ? clb_now() - start : 0;
}

static bool devices_are_known_to_lead(const struct clb_job *job)
{
    return clb_has_peak(job, CLB_HOST) && clb_has_peak(job, CLB_DEVICES) &&
           clb_policy_leader(job) == CLB_DEVICES;
}

static void set_up(const struct clb_host *host, const struct clb_job *job)
{
    if (!context && !open_context(host)) {
        disabled |= !only_cpus;
        return;
    }
    const bool built = build_kernels(host->symbol->routine->type);
    if (built && job && !devices_are_known_to_lead(job))
        clb_probe(job, time_call, host);
    *state_of(host) = built ? READY : UNUSABLE;
}

/* Needs the libraries loaded. */
static bool prepare_if_mode_allows(const struct clb_host *host, const struct clb_job *job)
{
    fenv_t environment;
    clb_library.feholdexcept(&environment);
    const bool allowed = clb_fp_mode_is_default();
    if (!allowed && clb_settings()->log)
        clb_explain("a caller does not round to nearest, or flushes subnormal numbers to zero");
    if (allowed && *state_of(host) == UNTRIED)
        set_up(host, job);
    clb_library.fesetenv(&environment);
    return allowed && clb_devices_ready(host);
}

bool clb_devices_prepare(const struct clb_host *host, const struct clb_job *job)
{
    if (clb_devices_ready(host))
        return prepare_if_mode_allows(host, job);
    /* Where speed decides, the host is faster than waiting for another thread's set-up. */
    if (job ? pthread_mutex_trylock(&setup_lock) : pthread_mutex_lock(&setup_lock))
        return false;
    if (!atomic_exchange(&started, true) && !load_libraries())
        disabled = true;
    const bool ready = !disabled && prepare_if_mode_allows(host, job);
    pthread_mutex_unlock(&setup_lock);
    return ready;
}

static void start_child(void)
{
    pthread_mutex_init(&setup_lock, NULL);
    forked = true;
    if (started)
        disabled = true;
}

__attribute__((constructor)) static void watch_forks(void)
{
    pthread_atfork(NULL, NULL, start_child);
}

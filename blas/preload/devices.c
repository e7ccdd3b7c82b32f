#include "devices.h"

#include "exceptions.h"
#include "library.h"
#include "loader.h"
#include "policy.h"
#include "prefault.h"
#include "probe.h"
#include "settings.h"
#include "system.h"

#include <stdio.h>
#include <stdlib.h>

enum {
    MOST_HELPERS = 4,
    CORES_PER_HELPER = 4, /* the rest are busy staging the inputs */
    BYTES_PER_HELPER = 4 << 20,
};

enum state { UNTRIED, READY, UNUSABLE };

static pthread_mutex_t setup_lock = PTHREAD_MUTEX_INITIALIZER;
static clutil_context *context;
static _Atomic enum state states[CLB_FAMILIES];
static atomic_bool started;  /* OpenCL may have been touched */
static atomic_bool disabled; /* the host does everything from here on */
static bool forked;

static _Atomic enum state *state_of(const clutil_level3_problem *problem)
{
    return &states[clb_rate_family(problem->type, problem->routine)];
}

bool clb_devices_possible(const clutil_level3_problem *problem)
{
    return !disabled && *state_of(problem) != UNUSABLE;
}

bool clb_devices_ready(const clutil_level3_problem *problem)
{
    return !disabled && *state_of(problem) == READY;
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

static bool open_context(void)
{
    context = clb_library.clutil_open(NULL);
    if (!context) {
        explain_failure();
        return false;
    }
    if (clb_settings()->rule == CLB_BY_COST && has_only_cpus()) {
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

struct rescue {
    const struct clb_host *host;
    bool needed;
};

static clutil_status rescue_part(const clutil_level3_problem *part, void *user)
{
    struct rescue *const rescue = user;
    rescue->needed = true;
    clb_host_solve(rescue->host, part);
    return CLUTIL_OK;
}

static enum clb_outcome compute(const struct clb_host *host, const clutil_level3_problem *problem,
                                double *largest)
{
    struct rescue rescue = {.host = host};
    clutil_gemm_options options = {
        .size = sizeof options, .level3_fallback = rescue_part, .fallback_user = &rescue};
    options.largest = largest;
    if (clb_library.clutil_level3(context, problem, &options) == CLUTIL_OK)
        return rescue.needed ? CLB_RESCUED : CLB_OFFLOADED;
    /* With a fallback that cannot fail, an error means that the call was refused whole. */
    explain_failure();
    return CLB_UNTOUCHED;
}

static void *run_prefault(void *prefault)
{
    clb_prefault_run(prefault);
    return NULL;
}

/* Here and in the set-up, feholdexcept keeps the drivers' arithmetic from raising the program's
 * floating-point flags, which NumPy turns into warnings, and from springing its traps. */
enum clb_outcome clb_devices_solve(const struct clb_host *host,
                                   const clutil_level3_problem *problem, int *exceptions)
{
    fenv_t environment;
    clb_library.feholdexcept(&environment);
    struct clb_scan scan = clb_scan_start(problem);
    struct clb_prefault prefault;
    const size_t bytes = clb_prefault_start(&prefault, problem);
    pthread_t helpers[MOST_HELPERS];
    size_t count = 0;
    while (count < MOST_HELPERS && count * CORES_PER_HELPER < clb_settings()->cores &&
           count < bytes / BYTES_PER_HELPER &&
           clb_thread_start(&helpers[count], run_prefault, &prefault))
        count++;

    const enum clb_outcome outcome = compute(host, problem, &scan.largest);

    clb_prefault_cancel(&prefault);
    while (count > 0)
        pthread_join(helpers[--count], NULL);
    *exceptions = outcome == CLB_UNTOUCHED ? 0 : clb_scan_exceptions(&scan);
    clb_library.fesetenv(&environment);
    return outcome;
}

/* ---- Getting ready ---- */

static double time_call(enum clb_side side, const clutil_level3_problem *problem, const void *host)
{
    const double start = clb_now();
    if (side == CLB_HOST)
        clb_host_solve(host, problem);
    else if (compute(host, problem, &(double){0}) != CLB_OFFLOADED)
        return 0;
    return clb_now() - start;
}

static bool devices_are_known_to_lead(const struct clb_job *job)
{
    return clb_has_peak(job, CLB_HOST) && clb_has_peak(job, CLB_DEVICES) &&
           clb_policy_leader(job) == CLB_DEVICES;
}

static void set_up(const struct clb_host *host, const clutil_level3_problem *problem,
                   const struct clb_job *job)
{
    if (!context && !open_context()) {
        disabled = true;
        return;
    }
    const bool built = build_kernels(problem->type);
    if (built && job && !devices_are_known_to_lead(job))
        clb_probe(job, time_call, host);
    *state_of(problem) = built ? READY : UNUSABLE;
}

/* Needs the libraries loaded. */
static bool prepare_if_mode_allows(const struct clb_host *host,
                                   const clutil_level3_problem *problem, const struct clb_job *job)
{
    fenv_t environment;
    clb_library.feholdexcept(&environment);
    const bool allowed = clb_fp_mode_is_default();
    if (!allowed && clb_settings()->log)
        clb_explain("a caller does not round to nearest, or flushes subnormal numbers to zero");
    if (allowed && *state_of(problem) == UNTRIED)
        set_up(host, problem, job);
    clb_library.fesetenv(&environment);
    return allowed && clb_devices_ready(problem);
}

bool clb_devices_prepare(const struct clb_host *host, const clutil_level3_problem *problem,
                         const struct clb_job *job)
{
    if (clb_devices_ready(problem))
        return prepare_if_mode_allows(host, problem, job);
    /* Where speed decides, the host is faster than waiting for another thread's set-up. */
    if (job ? pthread_mutex_trylock(&setup_lock) : pthread_mutex_lock(&setup_lock))
        return false;
    if (!atomic_exchange(&started, true) && !load_libraries())
        disabled = true;
    const bool ready = !disabled && prepare_if_mode_allows(host, problem, job);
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

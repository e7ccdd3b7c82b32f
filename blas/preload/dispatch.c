#include "dispatch.h"

#include "devices.h"
#include "equation.h"
#include "library.h"
#include "policy.h"
#include "settings.h"
#include "system.h"

#include <errno.h>
#include <pthread.h>
#include <stdio.h>

/* Set while this thread is serving a call. The reference cblas_dgemm calls dgemm_, as a blocked
 * dtrsm_ may, and that is neither a second call nor a second chance to offload. */
static _Thread_local bool serving __attribute__((tls_model("initial-exec")));

static atomic_size_t calls; /* counted only for the log */
static atomic_size_t offloaded_calls;

/* Loading the performance model takes milliseconds, so it waits for this much work on the host. */
static const double seconds_before_model = 0.1;

static pthread_mutex_t policy_lock = PTHREAD_MUTEX_INITIALIZER; /* for the next two */
static struct clb_policy policy;
static double host_seconds;

static void run_on_host(const struct clb_host *host, const struct clb_call *call,
                        const clutil_level3_problem *problem)
{
    if (host->routine)
        clb_host_forward(host, call);
    else
        clb_host_solve(host, problem);
}

/* A call on its way to the devices. The two steps below may run on a thread of their own. */
struct offload {
    const struct clb_host *host;
    const clutil_level3_problem *problem;
    const struct clb_job *job; /* NULL if the size alone decides */
    bool prepared;
    enum clb_outcome outcome;
    int exceptions;
};

static void *prepare_step(void *user)
{
    struct offload *const offload = user;
    serving = true;
    offload->prepared = clb_devices_prepare(offload->host, offload->problem, offload->job);
    return NULL;
}

static void *solve_step(void *user)
{
    struct offload *const offload = user;
    serving = true;
    offload->outcome = clb_devices_solve(offload->host, offload->problem, &offload->exceptions);
    return NULL;
}

static bool prepare(struct offload *offload)
{
    return clb_call_on_large_stack(prepare_step, offload) && offload->prepared;
}

static void run_on(enum clb_side side, struct offload *offload, const struct clb_call *call)
{
    if (side == CLB_DEVICES)
        clb_call_on_large_stack(solve_step, offload);
    if (offload->outcome == CLB_UNTOUCHED)
        run_on_host(offload->host, call, offload->problem);
    else if (offload->outcome == CLB_OFFLOADED)
        offloaded_calls++;
    if (offload->exceptions)
        clb_library.feraiseexcept(offload->exceptions);
}

static enum clb_side choose(const struct clb_job *job, bool ready)
{
    if (!clb_rates_are_open()) {
        pthread_mutex_lock(&policy_lock);
        const double work = host_seconds + clb_guessed_seconds(job, CLB_HOST);
        pthread_mutex_unlock(&policy_lock);
        if (work < seconds_before_model)
            return CLB_HOST;
        clb_rates_open();
    }
    pthread_mutex_lock(&policy_lock);
    const enum clb_side side = clb_policy_choose(&policy, job, ready);
    pthread_mutex_unlock(&policy_lock);
    return side;
}

static void run_where_faster(const struct clb_host *host, const struct clb_call *call,
                             const clutil_level3_problem *problem)
{
    const struct clb_settings *const settings = clb_settings();
    const struct clb_machine machine = {
        {host->fingerprint, settings->devices_fingerprint}, settings->cores, host->routine != NULL};
    const struct clb_job job = clb_job_for(machine, problem);
    struct offload offload = {.host = host, .problem = problem, .job = &job};

    const bool ready = clb_devices_ready(problem);
    enum clb_side side = choose(&job, ready);
    if (side == CLB_DEVICES && !prepare(&offload)) {
        run_on_host(host, call, problem);
        return;
    }
    if (side == CLB_DEVICES && !ready) /* they may have just been measured */
        side = choose(&job, true);

    const double start = clb_now();
    run_on(side, &offload, call);
    const double seconds = clb_now() - start;

    pthread_mutex_lock(&policy_lock);
    host_seconds += side == CLB_HOST ? seconds : 0;
    clb_policy_record(&policy, &job, side, seconds);
    pthread_mutex_unlock(&policy_lock);
}

static void run_on_devices(const struct clb_host *host, const struct clb_call *call,
                           const clutil_level3_problem *problem)
{
    struct offload offload = {.host = host, .problem = problem};
    run_on(prepare(&offload) ? CLB_DEVICES : CLB_HOST, &offload, call);
}

static bool is_large(const struct clb_settings *settings, clb_word m, clb_word n, clb_word k)
{
    if (settings->rule == CLB_BY_COST)
        return (double)m * (double)n * (double)k >= CLB_LEAST_PRODUCT;
    return settings->rule == CLB_BY_SIZE && (size_t)m >= settings->offload_min &&
           (size_t)n >= settings->offload_min && (size_t)k >= settings->offload_min;
}

bool clb_can_bypass(clb_word m, clb_word n, clb_word k)
{
    const struct clb_settings *const settings = clb_settings();
    return !settings->log && !is_large(settings, m, n, k);
}

static bool is_candidate(const struct clb_settings *settings, const clutil_level3_problem *p)
{
    /* With alpha = 0 the sizes say nothing about the time. */
    if (settings->rule == CLB_BY_COST && clb_is_zero(clb_alpha(p)))
        return false;
    const struct clb_equation equation = clb_equation_of(p);
    return is_large(settings, (clb_word)equation.c.rows, (clb_word)equation.c.columns,
                    (clb_word)equation.a.columns) &&
           clb_devices_possible(p);
}

/* A BLAS call is no cancellation point, and leaves errno alone. */
static void serve_candidate(const struct clb_host *host, const struct clb_call *call,
                            const clutil_level3_problem *problem)
{
    const int saved_errno = errno;
    int cancel_state;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    if (clb_settings()->rule == CLB_BY_COST)
        run_where_faster(host, call, problem);
    else
        run_on_devices(host, call, problem);
    pthread_setcancelstate(cancel_state, NULL);
    errno = saved_errno;
}

void clb_dispatch(const struct clb_host *host, const struct clb_call *call)
{
    clutil_level3_problem problem;
    const int fault = clb_call_to_problem(host->symbol, host->wide, call, &problem);
    /* Before `serving` is set, because a program's own xerbla may never return. */
    if (fault) {
        if (host->routine)
            clb_host_forward(host, call);
        else
            clb_host_complain(host, fault);
        return;
    }
    if (serving) {
        run_on_host(host, call, &problem);
        return;
    }

    const struct clb_settings *const settings = clb_settings();
    if (settings->log)
        calls++;
    serving = true;
    if (is_candidate(settings, &problem))
        serve_candidate(host, call, &problem);
    else
        run_on_host(host, call, &problem);
    serving = false;
}

size_t clutil_offloaded_calls(void)
{
    return offloaded_calls;
}

/* A half-updated policy does the child no harm; a lock that is never released would. */
static void start_child(void)
{
    pthread_mutex_init(&policy_lock, NULL);
    calls = 0;
    offloaded_calls = 0;
}

__attribute__((constructor)) static void watch_forks(void)
{
    pthread_atfork(NULL, NULL, start_child);
}

/* Shells and other helpers inherit LD_PRELOAD too. They make no calls, and say nothing. */
__attribute__((destructor)) static void report(void)
{
    if (calls > 0)
        fprintf(stderr, "clutil: offloaded %zu of %zu calls\n", (size_t)offloaded_calls,
                (size_t)calls);
}

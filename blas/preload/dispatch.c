#include "dispatch.h"

#include "devices.h"
#include "model.h"
#include "number.h"
#include "settings.h"

#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <time.h>

/* Set while this thread is serving a call. The reference cblas_dgemm calls dgemm_, and that is
 * neither a second call nor a second chance to offload. */
static _Thread_local bool serving __attribute__((tls_model("initial-exec")));

static atomic_size_t calls; /* counted only for the log */
static atomic_size_t offloaded_calls;

static struct clb_model model;
static pthread_mutex_t model_lock = PTHREAD_MUTEX_INITIALIZER;

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

static void run_on_host(const struct clb_host *host, const struct clb_call *call,
                        const clutil_gemm_problem *problem)
{
    if (host->routine)
        clb_host_forward(host, call);
    else
        clb_host_solve(host, problem);
}

static void run_on(enum clb_side side, const struct clb_host *host, const struct clb_call *call,
                   const clutil_gemm_problem *problem)
{
    const enum clb_outcome outcome =
        side == CLB_DEVICES ? clb_devices_solve(host, problem) : CLB_UNTOUCHED;
    if (outcome == CLB_UNTOUCHED)
        run_on_host(host, call, problem);
    else if (outcome == CLB_OFFLOADED)
        offloaded_calls++;
}

static void run_where_faster(const struct clb_host *host, const struct clb_call *call,
                             const clutil_gemm_problem *problem)
{
    const struct clb_job job = clb_model_job(problem, host->routine ? clb_settings()->cores : 0);
    pthread_mutex_lock(&model_lock);
    enum clb_side side = clb_model_choose(&model, &job, clb_devices_ready(problem->type));
    pthread_mutex_unlock(&model_lock);
    if (side == CLB_DEVICES && !clb_devices_prepare(problem->type))
        side = CLB_HOST;

    const double start = now();
    run_on(side, host, call, problem);
    const double seconds = now() - start;

    pthread_mutex_lock(&model_lock);
    clb_model_record(&model, &job, side, seconds);
    pthread_mutex_unlock(&model_lock);
}

static bool is_large(const struct clb_settings *settings, clb_word m, clb_word n, clb_word k)
{
    if (settings->policy == CLB_BY_COST)
        return (double)m * (double)n * (double)k >= CLB_MODEL_LEAST_PRODUCT;
    return settings->policy == CLB_BY_SIZE && (size_t)m >= settings->offload_min &&
           (size_t)n >= settings->offload_min && (size_t)k >= settings->offload_min;
}

bool clb_can_bypass(clb_word m, clb_word n, clb_word k)
{
    const struct clb_settings *const settings = clb_settings();
    return !settings->log && !is_large(settings, m, n, k);
}

static bool is_candidate(const struct clb_settings *settings, const clutil_gemm_problem *p)
{
    /* With alpha = 0 the sizes say nothing about the time. */
    if (settings->policy == CLB_BY_COST && clb_is_zero(clb_load(p->type, p->alpha, 0)))
        return false;
    return is_large(settings, (clb_word)p->m, (clb_word)p->n, (clb_word)p->k) &&
           clb_devices_possible(p->type);
}

/* A BLAS call is no cancellation point, and leaves errno alone. */
static void serve_candidate(const struct clb_host *host, const struct clb_call *call,
                            const clutil_gemm_problem *problem)
{
    const int saved_errno = errno;
    int cancel_state;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    if (clb_settings()->policy == CLB_BY_COST)
        run_where_faster(host, call, problem);
    else
        run_on(clb_devices_prepare(problem->type) ? CLB_DEVICES : CLB_HOST, host, call, problem);
    pthread_setcancelstate(cancel_state, NULL);
    errno = saved_errno;
}

void clb_dispatch(const struct clb_host *host, const struct clb_call *call)
{
    clutil_gemm_problem problem;
    const int fault = clb_call_to_problem(host->symbol, call, &problem);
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

/* A half-written estimate does the child no harm; a lock that is never released would. */
static void start_child(void)
{
    pthread_mutex_init(&model_lock, NULL);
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

#include "dispatch.h"

#include "devices.h"
#include "equation.h"
#include "lapack.h"
#include "library.h"
#include "policy.h"
#include "settings.h"
#include "system.h"
#include "tally.h"

#include <errno.h>
#include <pthread.h>

/* Set while this thread is serving a call. The reference cblas_dgemm calls dgemm_, and dgesv_
 * calls dgetrf_, and that is neither a second call nor a second chance to offload. */
static _Thread_local bool serving __attribute__((tls_model("initial-exec")));

/* LAPACK with fewer columns or right-hand sides reads A about once, as an upload would. */
enum { LEAST_LAPACK_SIZE = 32 };

/* Loading the performance model takes milliseconds, so it waits for this much work on the host. */
static const double seconds_before_model = 0.1;

static pthread_mutex_t policy_lock = PTHREAD_MUTEX_INITIALIZER; /* for the next two */
static struct clb_policy policy;
static double host_seconds;

static void run_on_host(const struct clb_host *host, const struct clb_call *call,
                        const struct clb_request *request)
{
    if (host->routine)
        clb_host_forward(host, call);
    else if (clb_host_suffices(host))
        clb_host_solve(host, &request->level3);
    else
        clb_lapack_give_up(host, call,
                           "the process has no LAPACK, and no device can take the call");
}

/* A call on its way to the devices. The two steps below may run on a thread of their own. */
struct offload {
    const struct clb_host *host;
    const struct clb_call *call;
    const struct clb_request *request;
    const struct clb_job *job; /* NULL if the size alone decides */
    bool prepared;
    struct clb_result result;
};

static void *prepare_step(void *user)
{
    struct offload *const offload = user;
    serving = true;
    offload->prepared = clb_devices_prepare(offload->host, offload->job);
    return NULL;
}

static void *solve_step(void *user)
{
    struct offload *const offload = user;
    serving = true;
    offload->result = clb_devices_solve(offload->host, offload->request);
    if (offload->result.outcome == CLB_RUINED) /* here, as the message is this thread's */
        clb_lapack_give_up(offload->host, offload->call, clb_library.clutil_last_error());
    return NULL;
}

static bool prepare(struct offload *offload)
{
    return clb_call_on_large_stack(prepare_step, offload) && offload->prepared;
}

static void run_on(enum clb_side side, struct offload *offload)
{
    if (side == CLB_DEVICES)
        clb_call_on_large_stack(solve_step, offload);
    const struct clb_result result = offload->result;
    if (result.outcome == CLB_UNTOUCHED)
        run_on_host(offload->host, offload->call, offload->request);
    else if (result.outcome != CLB_RUINED && clb_is_lapack(offload->request->routine))
        clb_lapack_conclude(offload->host, offload->call, &offload->request->lapack, result.info);
    if (result.outcome == CLB_OFFLOADED)
        clb_tally_offload(offload->host->symbol->routine);
    if (result.exceptions)
        clb_library.feraiseexcept(result.exceptions);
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
                             const struct clb_request *request)
{
    const struct clb_settings *const settings = clb_settings();
    const struct clb_machine machine = {
        {host->fingerprint, settings->devices_fingerprint}, settings->cores, host->routine != NULL};
    const struct clb_job job = clb_job_for(machine, request);
    struct offload offload = {host, call, .request = request, .job = &job};

    const bool ready = clb_devices_ready(host);
    enum clb_side side = choose(&job, ready);
    if (side == CLB_DEVICES && !prepare(&offload)) {
        run_on_host(host, call, request);
        return;
    }
    if (side == CLB_DEVICES && !ready) /* they may have just been measured */
        side = choose(&job, true);

    const double start = clb_now();
    run_on(side, &offload);
    const double seconds = clb_now() - start;

    pthread_mutex_lock(&policy_lock);
    host_seconds += side == CLB_HOST ? seconds : 0;
    clb_policy_record(&policy, &job, side, seconds);
    pthread_mutex_unlock(&policy_lock);
}

static void run_on_devices(const struct clb_host *host, const struct clb_call *call,
                           const struct clb_request *request)
{
    struct offload offload = {host, call, .request = request};
    run_on(prepare(&offload) ? CLB_DEVICES : CLB_HOST, &offload);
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

/* Whether the sizes overstate what the devices could save. */
static bool is_light(const struct clb_request *request, const clb_word *sizes)
{
    if (clb_is_lapack(request->routine))
        return clb_least(sizes[0], clb_least(sizes[1], sizes[2])) < LEAST_LAPACK_SIZE;
    return clb_is_zero(clb_alpha(&request->level3));
}

static bool is_candidate(const struct clb_host *host, const struct clb_call *call,
                         const struct clb_request *request)
{
    const struct clb_settings *const settings = clb_settings();
    const bool worthwhile = is_large(settings, call->sizes[0], call->sizes[1], call->sizes[2]) &&
                            !(settings->rule == CLB_BY_COST && is_light(request, call->sizes));
    return (worthwhile || !clb_host_suffices(host)) && clb_devices_possible(host);
}

/* A BLAS call is no cancellation point, and leaves errno alone. */
static void serve_candidate(const struct clb_host *host, const struct clb_call *call,
                            const struct clb_request *request)
{
    const int saved_errno = errno;
    int cancel_state;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    if (clb_settings()->rule == CLB_BY_COST && clb_host_suffices(host))
        run_where_faster(host, call, request);
    else
        run_on_devices(host, call, request);
    pthread_setcancelstate(cancel_state, NULL);
    errno = saved_errno;
}

/* As clb_lapack_accept. */
static bool accept_level3(const struct clb_host *host, const struct clb_call *call,
                          clutil_level3_problem *problem)
{
    const int fault = clb_call_to_problem(host->symbol, host->wide, call, problem);
    if (fault && host->routine)
        clb_host_forward(host, call);
    else if (fault)
        clb_host_complain(host, fault);
    return !fault;
}

void clb_dispatch(const struct clb_host *host, const struct clb_call *call)
{
    const struct clb_routine *const routine = host->symbol->routine;
    struct clb_request request = {.routine = routine->id, .type = routine->type};
    /* Before `serving` is set, because a program's own xerbla may never return. */
    if (!(clb_is_lapack(routine->id) ? clb_lapack_accept(host, call, &request.lapack)
                                     : accept_level3(host, call, &request.level3)))
        return;
    if (serving) {
        run_on_host(host, call, &request);
        return;
    }

    const bool log = clb_settings()->log;
    const double start = log ? clb_now() : 0;
    serving = true;
    if (is_candidate(host, call, &request))
        serve_candidate(host, call, &request);
    else
        run_on_host(host, call, &request);
    serving = false;
    if (log)
        clb_tally_call(routine, clb_now() - start);
}

/* A half-updated policy does the child no harm; a lock that is never released would. */
static void start_child(void)
{
    pthread_mutex_init(&policy_lock, NULL);
}

__attribute__((constructor)) static void watch_forks(void)
{
    pthread_atfork(NULL, NULL, start_child);
}

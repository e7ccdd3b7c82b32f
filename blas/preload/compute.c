#include "compute.h"

#include "exceptions.h"
#include "library.h"
#include "prefault.h"
#include "settings.h"
#include "system.h"

#include <limits.h>
#include <stdlib.h>

enum {
    MOST_HELPERS = 4,
    CORES_PER_HELPER = 4, /* the rest are busy staging the inputs */
    BYTES_PER_HELPER = 4 << 20,
};

struct attempt {
    clutil_context *context;
    const struct clb_host *host;
    clutil_gemm_options options;
    bool rescued, stored;
};

static clutil_status rescue_part(const clutil_level3_problem *part, void *user)
{
    struct attempt *const attempt = user;
    attempt->rescued = true;
    clb_host_solve(attempt->host, part);
    return CLUTIL_OK;
}

static enum clb_outcome outcome_of(const struct attempt *attempt, clutil_status status)
{
    if (status != CLUTIL_OK)
        return attempt->stored ? CLB_RUINED : CLB_UNTOUCHED;
    return attempt->rescued ? CLB_RESCUED : CLB_OFFLOADED;
}

/* ---- BLAS ---- */

static void *run_prefault(void *prefault)
{
    clb_prefault_run(prefault);
    return NULL;
}

static struct clb_result compute_level3(struct attempt *attempt,
                                        const clutil_level3_problem *problem)
{
    struct clb_scan scan = clb_scan_start(problem);
    struct clb_prefault prefault;
    const size_t bytes = clb_prefault_start(&prefault, problem);
    pthread_t helpers[MOST_HELPERS];
    size_t count = 0;
    while (count < MOST_HELPERS && count * CORES_PER_HELPER < clb_settings()->cores &&
           count < bytes / BYTES_PER_HELPER &&
           clb_thread_start(&helpers[count], run_prefault, &prefault))
        count++;

    /* With a fallback that cannot fail, an error means that the call was refused whole. */
    clutil_gemm_options options = attempt->options;
    options.largest = &scan.largest;
    const clutil_status status = clb_library.clutil_level3(attempt->context, problem, &options);

    clb_prefault_cancel(&prefault);
    while (count > 0)
        pthread_join(helpers[--count], NULL);
    return (struct clb_result){outcome_of(attempt, status),
                               .exceptions = status ? 0 : clb_scan_exceptions(&scan)};
}

/* ---- LAPACK ---- */

static void note_store(size_t done, size_t total, void *user)
{
    (void)done, (void)total;
    ((struct attempt *)user)->stored = true;
}

static struct clb_result compute_lapack(struct attempt *attempt, clutil_lapack_problem problem)
{
    clutil_gemm_options options = attempt->options;
    options.progress = note_store;
    options.progress_user = attempt;
    if (problem.routine == CLUTIL_LAPACK_GELS && problem.nrhs == 0) /* LAPACK leaves A alone */
        problem.m = problem.n = 0;
    size_t info = 0;
    problem.info = &info;
    const clutil_status status = clb_library.clutil_lapack(attempt->context, &problem, &options);
    return (struct clb_result){outcome_of(attempt, status), .info = info};
}

static struct clb_result compute_with_wide_pivots(struct attempt *attempt,
                                                  clutil_lapack_problem problem)
{
    const bool factors =
        problem.routine == CLUTIL_LAPACK_GETRF || problem.routine == CLUTIL_LAPACK_GESV;
    int64_t *const wide = (void *)problem.pivots;
    int *const narrow = problem.pivots = calloc(problem.k + 1, sizeof *narrow);
    if (!narrow)
        return (struct clb_result){.outcome = CLB_UNTOUCHED};
    for (size_t i = 0; !factors && i < problem.k; i++) /* 0 is refused */
        narrow[i] = wide[i] > 0 && wide[i] <= INT_MAX ? (int)wide[i] : 0;
    const struct clb_result result = compute_lapack(attempt, problem);
    for (size_t i = 0; factors && i < problem.k; i++)
        wide[i] = narrow[i];
    free(narrow);
    return result;
}

struct clb_result clb_compute(clutil_context *context, const struct clb_host *host,
                              const struct clb_request *request)
{
    struct attempt attempt = {context, host,
                              .options = {.size = sizeof attempt.options,
                                          .level3_fallback = rescue_part,
                                          .fallback_user = &attempt}};
    if (!clb_is_lapack(request->routine))
        return compute_level3(&attempt, &request->level3);
    return host->wide && request->lapack.pivots
               ? compute_with_wide_pivots(&attempt, request->lapack)
               : compute_lapack(&attempt, request->lapack);
}

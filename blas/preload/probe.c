#include "probe.h"

#include "number.h"

#include <stdlib.h>

enum { SMALLEST = 256, LARGEST = 4096, RUNS = 3 };

/* A problem is bound by its arithmetic once it takes this long, beyond twice its chain of
 * columns. The one before took less, so none takes much over eight times as long. */
static const double long_enough = 15e-3;
/* However long the chain is. */
static const double too_long = 0.2;
/* Devices that lead by this factor need no larger problem, which takes time to fill. */
static const double clear_lead = 4;

struct probe {
    const struct clb_job *job;
    clb_timed_call *call;
    const void *user;
};

/* The first run allocates and wakes threads, so there are at least two. 0 if one fails. */
static double best_seconds(const struct probe *probe, enum clb_side side,
                           const struct clb_request *request)
{
    double best = 0;
    for (size_t run = 0; run < RUNS && (run < 2 || best < 2 * long_enough); run++) {
        const double seconds = probe->call(side, request, probe->user);
        if (seconds <= 0)
            return 0;
        best = run == 0 || seconds < best ? seconds : best;
    }
    return best;
}

/* `rest` has room for n x n elements. */
static struct clb_request product(clutil_level3_routine routine, clutil_type type, size_t n,
                                  const void *a, void *rest)
{
    static const float narrow_one[2] = {1};
    static const double wide_one[2] = {1}, zero[2];
    return (struct clb_request){
        routine, type,
        .level3 = {.size = sizeof(clutil_level3_problem),
                   .routine = routine,
                   .type = type,
                   .layout = CLUTIL_COL_MAJOR,
                   .side = CLUTIL_LEFT,
                   .triangle = routine == CLUTIL_LEVEL3_TRSM ? CLUTIL_LOWER : 0,
                   .diagonal = CLUTIL_UNIT,
                   .trans_a = CLUTIL_NO_TRANS,
                   .trans_b = CLUTIL_NO_TRANS,
                   .m = n,
                   .n = n,
                   .k = n,
                   .alpha = clb_is_double(type) ? (const void *)wide_one : narrow_one,
                   .beta = zero,
                   .a = a,
                   .b = a,
                   .c = rest,
                   .lda = n,
                   .ldb = n,
                   .ldc = n}};
}

/* `rest` has room for n pivots of either width, or for tau. */
static struct clb_request factorisation(clutil_lapack_routine routine, clutil_type type, size_t n,
                                        void *a, void *rest)
{
    return (struct clb_request){
        CLB_LAPACK + routine, type,
        .lapack = {.size = sizeof(clutil_lapack_problem),
                   .routine = routine,
                   .type = type,
                   .layout = CLUTIL_COL_MAJOR,
                   .triangle = routine == CLUTIL_LAPACK_POTRF ? CLUTIL_LOWER : 0,
                   .m = n,
                   .n = n,
                   .k = n,
                   .a = a,
                   .lda = n,
                   .tau = rest,
                   .pivots = routine == CLUTIL_LAPACK_GETRF ? rest : NULL}};
}

/* Returns whether a larger problem would tell more. */
static bool measure(const struct probe *probe, enum clb_side side, size_t n)
{
    const clutil_type type = probe->job->type;
    const clb_routine_id routine = clb_benchmark(probe->job->routine);
    const size_t count = n * (n + (clb_is_lapack(routine) ? 2 : n));
    char *const a = malloc(count * clb_element_size(type));
    if (!a)
        return false;
    /* Small beside a unit diagonal, so that it can be solved with or factored again and again. */
    const double step = 1 / (4 * (double)n);
    for (size_t i = 0; i < count; i++)
        clb_store(type, a, i, (struct clb_number){((double)(i % 7) - 2.5) * step, step});
    for (size_t i = 0; i < n; i++)
        clb_store(type, a, i * (n + 1), (struct clb_number){1, 0});

    void *const rest = a + n * n * clb_element_size(type);
    const struct clb_request request = clb_is_lapack(routine)
                                           ? factorisation(routine - CLB_LAPACK, type, n, a, rest)
                                           : product(routine, type, n, a, rest);
    const double seconds = best_seconds(probe, side, &request);
    const struct clb_job job = clb_job_for(probe->job->machine, &request);
    free(a);
    if (seconds == 0)
        return false;
    clb_record_peak(&job, side, seconds);
    return seconds < long_enough + 2 * clb_chain_seconds(&job, side) && seconds < too_long &&
           (side == CLB_HOST || clear_lead * seconds > clb_guessed_seconds(&job, CLB_HOST));
}

/* The devices go first, as the host's threads spin for a while after a call. */
void clb_probe(const struct clb_job *job, clb_timed_call *call, const void *user)
{
    const struct probe probe = {job, call, user};
    static const enum clb_side sides[] = {CLB_DEVICES, CLB_HOST};
    for (size_t i = 0; i < CLB_SIDES; i++)
        for (size_t n = SMALLEST; n <= LARGEST && measure(&probe, sides[i], n);)
            n *= 2;
    clb_rates_save();
}

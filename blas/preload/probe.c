#include "probe.h"

#include "number.h"

#include <stdlib.h>

enum { SMALLEST = 256, LARGEST = 4096, RUNS = 3 };

/* A product this long is bound by its arithmetic. The one before took less, so none takes much over
 * eight times this. */
static const double long_enough = 15e-3;
/* Devices that lead by this factor need no larger product, which takes time to fill. */
static const double clear_lead = 4;

struct probe {
    const struct clb_job *job;
    clb_timed_call *call;
    const void *user;
};

/* The first run allocates and wakes threads, so there are at least two. 0 if one fails. */
static double best_seconds(const struct probe *probe, enum clb_side side,
                           const clutil_level3_problem *problem)
{
    double best = 0;
    for (size_t run = 0; run < RUNS && (run < 2 || best < 2 * long_enough); run++) {
        const double seconds = probe->call(side, problem, probe->user);
        if (seconds <= 0)
            return 0;
        best = run == 0 || seconds < best ? seconds : best;
    }
    return best;
}

/* Returns whether a larger product would tell more. */
static bool measure(const struct probe *probe, enum clb_side side, size_t n)
{
    const clutil_type type = probe->job->type;
    const clutil_level3_routine routine = clb_benchmark(probe->job->routine);
    union {
        float narrow[2];
        double wide[2];
    } one, zero = {.wide = {0, 0}};
    clb_store(type, &one, 0, (struct clb_number){1, 0});
    char *const a = malloc(2 * n * n * clb_element_size(type));
    if (!a)
        return false;
    /* Small beside a unit diagonal, so that repeated solves stay in range. */
    const double step = 1 / (4 * (double)n);
    for (size_t i = 0; i < 2 * n * n; i++)
        clb_store(type, a, i, (struct clb_number){((double)(i % 7) - 2.5) * step, step});

    const clutil_level3_problem problem = {
        .size = sizeof problem,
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
        .alpha = &one,
        .beta = &zero,
        .a = a,
        .b = a,
        .c = a + n * n * clb_element_size(type),
        .lda = n,
        .ldb = n,
        .ldc = n,
    };
    const double seconds = best_seconds(probe, side, &problem);
    free(a);
    if (seconds == 0)
        return false;
    const struct clb_job job = clb_job_for(probe->job->machine, &problem);
    clb_record_peak(&job, side, seconds);
    return seconds < long_enough &&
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

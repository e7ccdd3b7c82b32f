#include "policy.h"

/* The devices must win by this factor and these seconds, as they are seldom at their best time. */
static const double margin = 1.25, least_saving = 2e-3;

/* Seconds, at a guess, to load the drivers, open the devices, build the kernels and measure. */
static const double blas_start_up = 1.5, lapack_start_up = 2;

/* A round has at least these calls and these seconds. The host's threads can take a hundred times a
 * small call's time to wake, and do so repeatedly. After a call they spin for about 0.1 s, and
 * meanwhile slow the threads that copy for the devices. */
static const size_t round_calls[CLB_SIDES] = {[CLB_HOST] = 32, [CLB_DEVICES] = 4};
static const double round_seconds[CLB_SIDES] = {[CLB_DEVICES] = 0.2};
static const double long_round = 0.5;   /* seconds of work that no such disturbance explains */
static const size_t round_samples = 32; /* enough for the model to take a round's time in full */

static const double trial_share = 0.01; /* of a class's time */
static const double trial_calls = 3;    /* the first finds its side asleep */
static const double fastest_host = 4;   /* times the guessed speed */

static double lesser(double x, double y)
{
    return x < y ? x : y;
}

static struct clb_class *class_for(struct clb_policy *policy, const struct clb_job *job)
{
    return &policy->classes[clb_type_index(job->type)][job->routine][job->work][job->intensity];
}

static enum clb_side winner(double host, double devices)
{
    return host > margin * devices + least_saving ? CLB_DEVICES : CLB_HOST;
}

enum clb_side clb_policy_leader(const struct clb_job *job)
{
    return winner(clb_expected_seconds(job, CLB_HOST), clb_expected_seconds(job, CLB_DEVICES));
}

/* ---- Choosing ---- */

/* Whether the side would win at the fastest that is plausible for it. */
static bool might_win(const struct clb_job *job, enum clb_side side, const double *seconds)
{
    const double guess = clb_guessed_seconds(job, side);
    return side == (side == CLB_HOST ? winner(guess / fastest_host, seconds[CLB_DEVICES])
                                     : winner(seconds[CLB_HOST], guess));
}

/* Ski rental: the devices open once the calls so far would have repaid that, so the program loses
 * at most one start-up against the best choice. Devices known to be slower get a trial's share. */
static enum clb_side choose_before_start(double *forgone, const struct clb_job *job,
                                         const double *seconds)
{
    if (winner(seconds[CLB_HOST], seconds[CLB_DEVICES]) == CLB_DEVICES)
        *forgone += seconds[CLB_HOST] - seconds[CLB_DEVICES];
    else if (might_win(job, CLB_DEVICES, seconds))
        *forgone += trial_share * seconds[CLB_HOST];
    else
        return CLB_HOST;
    const double start_up = clb_is_lapack(job->routine) ? lapack_start_up : blas_start_up;
    return *forgone >= start_up ? CLB_DEVICES : CLB_HOST;
}

/* A trial starts when the credit covers it, and lasts until the credit is spent. */
static bool take_trial(struct clb_class *class, enum clb_side side, double seconds)
{
    class->in_trial = class->in_trial ? class->credit > 0
                                      : class->credit >= trial_calls * seconds &&
                                            class->credit >= round_seconds[side];
    return class->in_trial;
}

enum clb_side clb_policy_choose(struct clb_policy *policy, const struct clb_job *job, bool ready)
{
    struct clb_class *const class = class_for(policy, job);
    if (class->quick)
        return CLB_HOST;
    const double seconds[CLB_SIDES] = {clb_expected_seconds(job, CLB_HOST),
                                       clb_expected_seconds(job, CLB_DEVICES)};
    if (!ready) {
        class->credit = 0; /* waiting for the devices is no trial of the host */
        return choose_before_start(&policy->forgone[clb_rate_family(job->type, job->routine)], job,
                                   seconds);
    }
    const enum clb_side leader = winner(seconds[CLB_HOST], seconds[CLB_DEVICES]);
    const enum clb_side other = leader == CLB_HOST ? CLB_DEVICES : CLB_HOST;
    const bool trial = might_win(job, other, seconds) && take_trial(class, other, seconds[other]);
    return trial ? other : leader;
}

/* ---- Recording ---- */

/* One fast call is believed at once. Slowness is believed only when a whole round shows it. */
static void add_to_round(struct clb_round *round, const struct clb_job *job, enum clb_side side,
                         double seconds)
{
    const double guess = clb_guessed_seconds(job, side), expected = clb_expected_seconds(job, side);
    if (seconds < expected) {
        clb_record_class(job, side, seconds, 1);
        if (clb_has_peak(job, side))
            clb_record_peak(job, side, seconds);
    }
    round->best = round->calls++ ? lesser(round->best, seconds / guess) : seconds / guess;
    round->seconds += seconds;

    const double best = round->best * guess;
    const double work = round->calls > 1 ? (double)round->calls * best : lesser(best, expected);
    if (work >= long_round ||
        (round->calls >= round_calls[side] && round->seconds >= round_seconds[side])) {
        clb_record_class(job, side, best, round_samples);
        *round = (struct clb_round){0};
    }
}

void clb_policy_record(struct clb_policy *policy, const struct clb_job *job, enum clb_side side,
                       double seconds)
{
    struct clb_class *const class = class_for(policy, job);
    const bool quick = side == CLB_HOST && seconds < least_saving;
    if (seconds <= 0 || (quick && class->quick))
        return;
    class->quick = quick;

    const enum clb_side leader = clb_policy_leader(job);
    class->credit += side == leader ? trial_share * seconds : -seconds;
    add_to_round(&class->rounds[side], job, side, seconds);
    if (clb_policy_leader(job) != leader) { /* the new leader earns its own trials */
        class->credit = 0;
        class->in_trial = false;
    }
}

#include "model.h"

/* Nominal figures, in seconds and per second. Doubles run at half these rates of floats. */
static const double core_flops = 75e9, plain_flops = 2e9, host_bytes = 20e9;
static const double device_flops = 100e12, device_bytes = 40e9, device_latency = 0.5e-3;
static const double start_up = 1.5; /* to load the drivers, open the devices and build a kernel */

/* The devices must win by this factor and these seconds: their best time flatters them more. */
static const double margin = 1.25, least_saving = 2e-3;

/* A round is this many calls, or as few as two if they are long. The host's is longer, because its
 * threads can take a hundred times a small call's time to wake, and do so repeatedly. */
static const size_t full_round[CLB_SIDES] = {[CLB_HOST] = 32, [CLB_DEVICES] = 4};
static const double round_seconds = 0.5;

static const size_t trial_length = 3;    /* calls; the first finds its side asleep */
static const double trial_share = 0.01;  /* of a class's time */
static const double fastest_host = 4;    /* times the nominal speed */
static const double telling_flops = 1e9; /* smaller calls say little about larger ones */

static double lesser(double x, double y)
{
    return x < y ? x : y;
}

static double greater(double x, double y)
{
    return x > y ? x : y;
}

/* How many times `step` goes into `value` by multiplication, kept below `count`. */
static size_t class_of(double value, double step, size_t count)
{
    size_t index = 0;
    for (; value >= step && index + 1 < count; index++)
        value /= step;
    return index;
}

struct clb_job clb_model_job(const clutil_gemm_problem *problem, size_t host_cores)
{
    const double m = (double)problem->m, n = (double)problem->n, k = (double)problem->k;
    const double results = problem->triangle ? m * n / 2 : m * n;
    const double flops = (clb_is_complex(problem->type) ? 8 : 2) * results * k;
    const double bytes = (m * k + k * n + results) * (double)clb_element_size(problem->type);
    const double float_flops = clb_is_double(problem->type) ? 2 * flops : flops;
    const double host_flops = host_cores ? core_flops * (double)host_cores : plain_flops;
    return (struct clb_job){
        .type = clb_type_index(problem->type),
        .work = class_of(flops / CLB_MODEL_LEAST_PRODUCT, 1.5, CLB_WORK_CLASSES),
        .intensity = class_of(flops / bytes, 2, CLB_INTENSITY_CLASSES),
        .flops = flops,
        .nominal[CLB_HOST] = greater(float_flops / host_flops, bytes / host_bytes),
        .nominal[CLB_DEVICES] = device_latency + float_flops / device_flops + bytes / device_bytes,
    };
}

static struct clb_class *class_for(struct clb_model *model, const struct clb_job *job)
{
    return &model->types[job->type].classes[job->work][job->intensity];
}

static double factor(struct clb_model *model, const struct clb_job *job, enum clb_side side)
{
    const double own = class_for(model, job)->timings[side].best;
    const double general = model->types[job->type].largest[side].factor;
    if (own > 0)
        return own;
    return general > 0 ? general : 1;
}

static double estimate(struct clb_model *model, const struct clb_job *job, enum clb_side side)
{
    return job->nominal[side] * factor(model, job, side);
}

static enum clb_side winner(double host, double devices)
{
    return host > margin * devices + least_saving ? CLB_DEVICES : CLB_HOST;
}

static enum clb_side leader(struct clb_model *model, const struct clb_job *job)
{
    return winner(estimate(model, job, CLB_HOST), estimate(model, job, CLB_DEVICES));
}

/* Rent until the rent would have paid for the purchase: whatever calls follow, the program loses at
 * most one start-up against the best choice. */
static enum clb_side choose_before_start(struct clb_type_model *type, double host, double devices)
{
    if (winner(host, devices) == CLB_HOST)
        return CLB_HOST;
    type->forgone += host - devices;
    return type->forgone >= start_up ? CLB_DEVICES : CLB_HOST;
}

/* Whether this call goes to the side that is behind, which is expected to take `seconds`. */
static bool take_trial(struct clb_class *class, double seconds)
{
    if (class->trial_calls == 0 && class->credit >= (double)trial_length * seconds)
        class->trial_calls = trial_length;
    if (class->trial_calls == 0)
        return false;
    class->trial_calls--;
    return true;
}

enum clb_side clb_model_choose(struct clb_model *model, const struct clb_job *job, bool ready)
{
    const double host = estimate(model, job, CLB_HOST), devices = estimate(model, job, CLB_DEVICES);
    struct clb_class *const class = class_for(model, job);
    if (!ready) {
        class->credit = 0; /* waiting for the devices is no trial of the host */
        return choose_before_start(&model->types[job->type], host, devices);
    }

    /* A side is tried only if it would win at its fastest. */
    if (winner(host, devices) == CLB_HOST) {
        const bool hopeful = winner(host, job->nominal[CLB_DEVICES]) == CLB_DEVICES;
        return hopeful && take_trial(class, devices) ? CLB_DEVICES : CLB_HOST;
    }
    if (class->timings[CLB_HOST].best == 0)
        return winner(host / fastest_host, devices);
    const bool hopeful = winner(job->nominal[CLB_HOST] / fastest_host, devices) == CLB_HOST;
    return hopeful && take_trial(class, host) ? CLB_HOST : CLB_DEVICES;
}

/* One fast call is believed at once. Slowness is believed only when a whole round shows it. */
static void update_timing(struct clb_model *model, const struct clb_job *job, enum clb_side side,
                          double measured)
{
    struct clb_timing *const timing = &class_for(model, job)->timings[side];
    timing->best = lesser(factor(model, job, side), measured);
    timing->round_best = timing->round_calls ? lesser(timing->round_best, measured) : measured;
    const size_t calls = ++timing->round_calls;
    const double undisturbed = (double)calls * timing->round_best * job->nominal[side];
    if (calls >= full_round[side] || (calls > 1 && undisturbed >= round_seconds))
        *timing = (struct clb_timing){.best = timing->round_best};
}

void clb_model_record(struct clb_model *model, const struct clb_job *job, enum clb_side side,
                      double seconds)
{
    if (seconds <= 0)
        return;
    struct clb_class *const class = class_for(model, job);
    const enum clb_side led = leader(model, job);
    class->credit += side == led ? trial_share * seconds : -seconds;
    update_timing(model, job, side, seconds / job->nominal[side]);
    if (leader(model, job) != led) { /* the new leader earns its own trials */
        class->credit = 0;
        class->trial_calls = 0;
    }

    struct clb_largest *const largest = &model->types[job->type].largest[side];
    if (job->flops >= telling_flops && job->work >= largest->work)
        *largest = (struct clb_largest){job->work, factor(model, job, side)};
}

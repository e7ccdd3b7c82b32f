#include "model.h"

/* Nominal figures, in seconds and per second. Doubles run at half these rates of floats. */
static const double core_flops = 75e9, plain_flops = 2e9, host_bytes = 20e9;
static const double device_flops = 100e12, device_bytes = 40e9, device_latency = 0.3e-3;
static const double start_up = 1.5; /* to load the drivers, open the devices and build a kernel */

static const double margin = 1.1;        /* the devices must win by this factor */
static const double trusted_lead = 2;    /* a smaller lead over an untimed host is checked first */
static const double hopeless_lead = 4;   /* a host this far behind gets no trials */
static const double trial_share = 0.02;  /* of a class's time, at most, is lost to trials */
static const double least_stake = 0.25;  /* of a call: changing sides has costs of its own */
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

/* The better of the last two calls, so that one disturbance changes nothing. */
static double factor(struct clb_model *model, const struct clb_job *job, enum clb_side side)
{
    const double *const recent = class_for(model, job)->recent[side];
    const double general = model->types[job->type].largest[side].factor;
    if (recent[0] > 0)
        return lesser(recent[0], recent[1]);
    return general > 0 ? general : 1;
}

static double estimate(struct clb_model *model, const struct clb_job *job, enum clb_side side)
{
    return job->nominal[side] * factor(model, job, side);
}

/* Rent until the rent would have paid for the purchase: whatever calls follow, the program loses at
 * most one start-up against the best choice. */
static enum clb_side choose_before_start(struct clb_type_model *type, double saving)
{
    type->forgone += greater(saving, 0);
    return saving > 0 && type->forgone >= start_up ? CLB_DEVICES : CLB_HOST;
}

static bool can_afford_trial(const struct clb_class *class, double best, double other)
{
    return class->credit >= greater(other - best, least_stake * best);
}

enum clb_side clb_model_choose(struct clb_model *model, const struct clb_job *job, bool ready)
{
    const double host = estimate(model, job, CLB_HOST), devices = estimate(model, job, CLB_DEVICES);
    if (!ready)
        return choose_before_start(&model->types[job->type], host - margin * devices);

    struct clb_class *const class = class_for(model, job);
    const bool devices_lead = margin * devices < host;
    if (devices_lead && class->recent[CLB_HOST][0] == 0 && host < trusted_lead * devices)
        return CLB_HOST;

    const bool trial =
        devices_lead ? host < hopeless_lead * devices && can_afford_trial(class, devices, host)
                     : job->nominal[CLB_DEVICES] < host && can_afford_trial(class, host, devices);
    if (trial)
        class->credit = 0;
    return devices_lead != trial ? CLB_DEVICES : CLB_HOST;
}

void clb_model_record(struct clb_model *model, const struct clb_job *job, enum clb_side side,
                      double seconds)
{
    if (seconds <= 0)
        return;
    struct clb_class *const class = class_for(model, job);
    double *const recent = class->recent[side];
    const double measured = seconds / job->nominal[side];
    /* The devices' first call of a size also allocates, so it counts only if it is good news. */
    if (recent[0] == 0)
        recent[0] = side == CLB_DEVICES ? factor(model, job, side) : measured;
    recent[1] = recent[0];
    recent[0] = measured;

    const double best = lesser(estimate(model, job, CLB_HOST), estimate(model, job, CLB_DEVICES));
    class->credit += trial_share * lesser(seconds, best);

    struct clb_largest *const largest = &model->types[job->type].largest[side];
    if (job->flops >= telling_flops && job->work >= largest->work)
        *largest = (struct clb_largest){job->work, factor(model, job, side)};
}

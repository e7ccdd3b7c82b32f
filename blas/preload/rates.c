#include "rates.h"

#include "equation.h"
#include "library.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>

/* First guesses for float, of a fast host and a fast GPU; double runs at half. They are hopeful for
 * the devices, because only a side that might win gets measured. */
static const double core_flops = 75e9, plain_flops = 2e9, device_flops = 100e12;
static const double bytes_per_second[CLB_SIDES] = {[CLB_HOST] = 20e9, [CLB_DEVICES] = 40e9};
static const double latency[CLB_SIDES] = {[CLB_DEVICES] = 0.5e-3};

static clutil_model *_Atomic model;
static atomic_bool tried;

void clb_rates_open(void)
{
    if (!atomic_exchange(&tried, true) && clb_load_model_functions())
        model = clb_library.clutil_model_open(NULL);
}

bool clb_rates_are_open(void)
{
    return model != NULL;
}

__attribute__((destructor)) void clb_rates_save(void)
{
    if (model)
        clb_library.clutil_model_save(model);
}

/* Another thread may have held the model's lock, so a child opens its own. */
static void start_child(void)
{
    model = NULL;
    tried = false;
}

__attribute__((constructor)) static void watch_forks(void)
{
    pthread_atfork(NULL, NULL, start_child);
}

/* ---- Jobs ---- */

/* The logarithm of `value` to the base `step`, rounded down and kept below `count`. */
static size_t class_of(double value, double step, size_t count)
{
    size_t index = 0;
    for (; value >= step && index + 1 < count; index++)
        value /= step;
    return index;
}

static double stored_elements(const struct clb_view *x)
{
    return (double)x->rows * (double)x->columns / (x->triangle ? 2 : 1);
}

struct clb_job clb_job_for(struct clb_machine machine, const clutil_level3_problem *problem)
{
    const struct clb_equation p = clb_equation_of(problem);
    const double results = stored_elements(&p.c);
    const double depth = (double)(p.terms * p.a.columns) / (clb_is_in_place(problem) ? 2 : 1);
    const double flops = (clb_is_complex(problem->type) ? 8 : 2) * results * depth;
    const bool b_is_a = p.c.triangle && p.terms == 1;
    const double inputs = stored_elements(&p.a) + (b_is_a ? 0 : stored_elements(&p.b));
    const double bytes = (inputs + results) * (double)clb_element_size(problem->type);
    return (struct clb_job){
        .machine = machine,
        .type = problem->type,
        .routine = problem->routine,
        .work = class_of(flops / CLB_LEAST_PRODUCT, 1.5, CLB_WORK_CLASSES),
        .intensity = class_of(flops / bytes, 2, CLB_INTENSITY_CLASSES),
        .flops = flops,
        .bytes = bytes,
    };
}

/* ---- Kinds of work in the model ---- */

enum quantity { PEAK_FLOPS, PEAK_BYTES, CLASS_SPEED };

struct work_name {
    char text[96];
};

static struct work_name name_of(const struct clb_job *job, enum clb_side side,
                                enum quantity quantity)
{
    const size_t class = job->work * CLB_INTENSITY_CLASSES + job->intensity;
    /* Each routine numbers its rates after those of the one before. */
    const size_t rates = CLASS_SPEED + CLB_WORK_CLASSES * CLB_INTENSITY_CLASSES;
    const size_t rate = quantity == CLASS_SPEED ? job->routine * rates + CLASS_SPEED + class
                                                : clb_benchmark(job->routine) * rates + quantity;
    struct work_name name;
    snprintf(name.text, sizeof name.text, "drop-in %s %" PRIx32 ", %zu cores, type %d, rate %zu",
             side == CLB_HOST ? "host" : "devices", job->machine.fingerprints[side],
             job->machine.cores, (int)job->type, rate);
    return name;
}

/* 0 if it is not known. */
static double rate_of(const struct clb_job *job, enum clb_side side, enum quantity quantity)
{
    return model ? clb_library.clutil_model_rate(model, NULL, name_of(job, side, quantity).text)
                 : 0;
}

static void record(const struct clb_job *job, enum clb_side side, enum quantity quantity,
                   double units, double seconds)
{
    if (model)
        clb_library.clutil_model_record(model, NULL, name_of(job, side, quantity).text, units,
                                        seconds);
}

/* ---- Estimates ---- */

/* latency + max(flops / flops per second, bytes / bytes per second) */
static double roofline(const struct clb_job *job, enum clb_side side, double flops, double bytes)
{
    const double compute = job->flops / flops, transfer = job->bytes / bytes;
    return latency[side] + (compute > transfer ? compute : transfer);
}

double clb_guessed_seconds(const struct clb_job *job, enum clb_side side)
{
    const double host_flops =
        job->machine.has_blas ? core_flops * (double)job->machine.cores : plain_flops;
    const double flops = side == CLB_HOST ? host_flops : device_flops;
    return roofline(job, side, clb_is_double(job->type) ? flops / 2 : flops,
                    bytes_per_second[side]);
}

/* A class's unit of work is a guessed second, which evens out the sizes and shapes within it. */
double clb_expected_seconds(const struct clb_job *job, enum clb_side side)
{
    const double speed = rate_of(job, side, CLASS_SPEED);
    if (speed > 0)
        return clb_guessed_seconds(job, side) / speed;
    const double flops = rate_of(job, side, PEAK_FLOPS), bytes = rate_of(job, side, PEAK_BYTES);
    if (flops > 0)
        return roofline(job, side, flops, bytes > 0 ? bytes : bytes_per_second[side]);
    return clb_guessed_seconds(job, side);
}

bool clb_has_peak(const struct clb_job *job, enum clb_side side)
{
    return rate_of(job, side, PEAK_FLOPS) > 0;
}

/* Square products on the host are bound by arithmetic, and say nothing of its memory. */
void clb_record_peak(const struct clb_job *job, enum clb_side side, double seconds)
{
    if (job->flops > seconds * rate_of(job, side, PEAK_FLOPS))
        record(job, side, PEAK_FLOPS, job->flops, seconds);
    if (side == CLB_DEVICES && job->bytes > seconds * rate_of(job, side, PEAK_BYTES))
        record(job, side, PEAK_BYTES, job->bytes, seconds);
}

void clb_record_class(const struct clb_job *job, enum clb_side side, double seconds, size_t samples)
{
    for (size_t i = 0; i < samples; i++)
        record(job, side, CLASS_SPEED, clb_guessed_seconds(job, side), seconds);
}

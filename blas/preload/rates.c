#include "rates.h"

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
static const double device_column_seconds[CLB_ROUTINE_IDS] = {
    [CLB_LAPACK + CLUTIL_LAPACK_GETRF] = 5e-6,
    [CLB_LAPACK + CLUTIL_LAPACK_POTRF] = 1.5e-6,
    [CLB_LAPACK + CLUTIL_LAPACK_GEQRF] = 8e-6,
};

/* The best time for a column includes some arithmetic, so only this share is put down to waiting.
 */
static const double chain_share = 0.75;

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

/* ---- Kinds of work in the model ---- */

enum quantity { PEAK_FLOPS, PEAK_BYTES, PEAK_COLUMNS, CLASS_SPEED };

struct work_name {
    char text[96];
};

static struct work_name name_of(const struct clb_job *job, enum clb_side side,
                                enum quantity quantity)
{
    const size_t class = job->work * CLB_INTENSITY_CLASSES + job->intensity;
    const bool is_peak = quantity != CLASS_SPEED;
    struct work_name name;
    snprintf(name.text, sizeof name.text, "drop-in %s %" PRIx32 ", %zu cores, type %d, rate %u.%zu",
             side == CLB_HOST ? "host" : "devices", job->machine.fingerprints[side],
             job->machine.cores, (int)job->type,
             is_peak ? clb_benchmark(job->routine) : job->routine,
             is_peak ? quantity : CLASS_SPEED + class);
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

/* latency + the chain of columns + max(flops / flops per second, bytes / bytes per second) */
static double roofline(const struct clb_job *job, enum clb_side side, double flops, double bytes,
                       double chain)
{
    const double compute = job->flops / flops, transfer = job->bytes / bytes;
    return latency[side] + chain + (compute > transfer ? compute : transfer);
}

static double guessed_chain(const struct clb_job *job, enum clb_side side)
{
    return side == CLB_HOST ? 0 : job->columns * device_column_seconds[clb_benchmark(job->routine)];
}

double clb_chain_seconds(const struct clb_job *job, enum clb_side side)
{
    const double rate = job->columns > 0 ? rate_of(job, side, PEAK_COLUMNS) : 0;
    return rate > 0 ? job->columns / rate : guessed_chain(job, side);
}

double clb_guessed_seconds(const struct clb_job *job, enum clb_side side)
{
    const double host_flops =
        job->machine.has_blas ? core_flops * (double)job->machine.cores : plain_flops;
    const double flops = side == CLB_HOST ? host_flops : device_flops;
    return roofline(job, side, clb_is_double(job->type) ? flops / 2 : flops, bytes_per_second[side],
                    guessed_chain(job, side));
}

/* A class's unit of work is a guessed second, which evens out the sizes and shapes within it. */
double clb_expected_seconds(const struct clb_job *job, enum clb_side side)
{
    const double speed = rate_of(job, side, CLASS_SPEED);
    if (speed > 0)
        return clb_guessed_seconds(job, side) / speed;
    const double flops = rate_of(job, side, PEAK_FLOPS), bytes = rate_of(job, side, PEAK_BYTES);
    if (flops <= 0)
        return clb_guessed_seconds(job, side);
    return roofline(job, side, flops, bytes > 0 ? bytes : bytes_per_second[side],
                    clb_chain_seconds(job, side));
}

bool clb_has_peak(const struct clb_job *job, enum clb_side side)
{
    return rate_of(job, side, PEAK_FLOPS) > 0;
}

static void record_if_best(const struct clb_job *job, enum clb_side side, enum quantity quantity,
                           double units, double seconds)
{
    if (units > seconds * rate_of(job, side, quantity))
        record(job, side, quantity, units, seconds);
}

/* Square problems on the host are bound by arithmetic, and say nothing of its other limits. */
void clb_record_peak(const struct clb_job *job, enum clb_side side, double seconds)
{
    if (side == CLB_DEVICES) {
        record_if_best(job, side, PEAK_COLUMNS, job->columns, seconds);
        const double chain = clb_chain_seconds(job, side);
        seconds -= chain_share * (chain < seconds ? chain : seconds);
        record_if_best(job, side, PEAK_BYTES, job->bytes, seconds);
    }
    record_if_best(job, side, PEAK_FLOPS, job->flops, seconds);
}

void clb_record_class(const struct clb_job *job, enum clb_side side, double seconds, size_t samples)
{
    for (size_t i = 0; i < samples; i++)
        record(job, side, CLASS_SPEED, clb_guessed_seconds(job, side), seconds);
}

/* Chunks sized from each device's measured rate.
 *
 * A device's estimated speed, as a fraction of the best, gives it its part. A peer works
 * from the start. A helper joins once the loop has shown that it is long enough. The rest are left
 * out: they could gain a few percent, and lose far more. */
#include "loop/schedule.h"

static const double PEER = 1.0 / 4, HELPER = 1.0 / 20;

/* Sizes, as fractions of a device's share of the loop. The largest is small because the cost may
 * lie in a narrow part of the range. The smallest is not set by time alone, because below some size
 * a GPU's chunks get no shorter. */
static const double SMALLEST = 1.0 / 256, LARGEST = 1.0 / 24;
/* A device on its own has nobody to wait for, and needs only enough chunks to overlap. */
static const double FIRST_ALONE = 1.0 / 12, LATER_ALONE = 1.0 / 3;

static const double GROWTH = 4;
static const double SHORTEST_SECONDS = 200e-6;
/* How much of the loop must be done before its rates can speak for a helper. */
static const double SETTLED = 1.0 / 32;
/* A far slower device must be expected to end within this part of the time that the others need. */
static const double MARGIN = 1.0 / 2;

/* One worker's view of the others. */
struct survey {
    const struct clu_tally *tally;
    double best_estimate;
    double scale; /* from estimated speeds to indices per second; 0 until a chunk has finished */

    /* Of the others that are at work: */
    size_t count;
    double estimate, speed, in_flight, done;
    double best_speed, best_in_flight;
};

static bool has_started(const struct clu_worker *worker)
{
    return worker->chunks_in_flight > 0 || worker->chunks_done > 0;
}

static bool is_at_work(const struct survey *survey, const struct clu_worker *worker)
{
    return !worker->absent &&
           (has_started(worker) || worker->estimate.speed >= PEER * survey->best_estimate);
}

/* Of the workers that have been measured, the one estimated fastest; or NULL. */
static const struct clu_worker *yardstick(const struct clu_tally *tally)
{
    const struct clu_worker *best = NULL;
    for (size_t i = 0; i < tally->worker_count; i++) {
        const struct clu_worker *const worker = &tally->workers[i];
        if (worker->chunks_done > 0 && (!best || worker->estimate.speed > best->estimate.speed))
            best = worker;
    }
    return best;
}

static double speed_of(const struct survey *survey, const struct clu_worker *worker)
{
    if (survey->scale == 0)
        return worker->estimate.speed;
    const double rate =
        worker->chunks_done > 0 ? clu_worker_rate(worker) : worker->estimate.speed * survey->scale;
    /* Chunks that are overdue already show that it has slowed down. */
    const double waited = survey->tally->now - worker->busy_since;
    if (worker->chunks_in_flight > 0 && rate * waited > (double)worker->indices_in_flight)
        return (double)worker->indices_in_flight / waited;
    return rate;
}

static void add_other(struct survey *survey, const struct clu_worker *other)
{
    const double speed = speed_of(survey, other);
    survey->count++;
    survey->estimate += other->estimate.speed;
    survey->speed += speed;
    survey->in_flight += (double)other->indices_in_flight;
    survey->done += (double)other->all.indices;
    if (speed > survey->best_speed) {
        survey->best_speed = speed;
        survey->best_in_flight = (double)other->indices_in_flight;
    }
}

static struct survey survey_for(const struct clu_tally *tally, const struct clu_worker *worker)
{
    struct survey survey = {.tally = tally};
    const struct clu_worker *const measured = yardstick(tally);
    if (measured)
        survey.scale = clu_worker_rate(measured) / measured->estimate.speed;
    for (size_t i = 0; i < tally->worker_count; i++)
        if (!tally->workers[i].absent)
            survey.best_estimate =
                clu_greater(survey.best_estimate, tally->workers[i].estimate.speed);
    for (size_t i = 0; i < tally->worker_count; i++)
        if (&tally->workers[i] != worker && is_at_work(&survey, &tally->workers[i]))
            add_other(&survey, &tally->workers[i]);
    return survey;
}

static double size_alone(const struct clu_tally *tally, const struct clu_worker *worker)
{
    const double part = has_started(worker) ? LATER_ALONE : FIRST_ALONE;
    return (double)tally->total * (tally->watched ? LARGEST : part);
}

/* Small at first, then growing, and at the end shrinking so that all finish together. */
static double size_in_company(const struct survey *others, const struct clu_worker *worker)
{
    const struct clu_tally *const tally = others->tally;
    const double total = (double)tally->total, speed = speed_of(others, worker);
    const double estimated_share =
        worker->estimate.speed / (worker->estimate.speed + others->estimate);
    if (worker->chunks_done == 0)
        return SMALLEST * estimated_share * total;

    const double share = speed / (speed + others->speed);
    const double tapered = share * (double)tally->remaining / (2 * tally->slots);
    const double floor = clu_greater(SMALLEST * share * total, SHORTEST_SECONDS * speed);
    /* A cheap stretch of the range makes any device look fast, so the estimate caps the share too.
     */
    const double ceiling = clu_lesser(LARGEST * clu_lesser(share, estimated_share) * total,
                                      GROWTH * (double)worker->largest_done);
    return clu_lesser(clu_greater(tapered, floor), ceiling);
}

/* How long the others would need for all that is left, these `count` indices included. */
static double time_without(const struct survey *others, size_t count)
{
    const double left = (double)others->tally->remaining + others->in_flight;
    return clu_greater(left / others->speed,
                       (others->best_in_flight + (double)count) / others->best_speed);
}

static bool may_join(const struct survey *others, const struct clu_worker *worker, size_t count)
{
    return worker->estimate.speed >= HELPER * others->best_estimate &&
           others->done >= SETTLED * (double)others->tally->total &&
           worker->estimate.startup <= MARGIN * time_without(others, count);
}

static bool ends_in_time(const struct survey *others, const struct clu_worker *worker, size_t count)
{
    const double speed = speed_of(others, worker);
    if (speed >= others->best_speed)
        return true;
    const double needed = ((double)worker->indices_in_flight + (double)count) / speed;
    const double margin = speed >= PEER * others->best_speed ? 1 : MARGIN;
    return needed <= margin * time_without(others, count);
}

static size_t next_chunk(const struct clu_tally *tally, const struct clu_worker *worker)
{
    const struct survey others = survey_for(tally, worker);
    if (others.count == 0)
        return clu_chunk_rounded(tally, size_alone(tally, worker));

    const size_t count = clu_chunk_rounded(tally, size_in_company(&others, worker));
    if (!is_at_work(&others, worker) && !may_join(&others, worker, count))
        return 0;
    if (!has_started(worker) && worker->estimate.speed >= others.best_estimate)
        return count;
    /* The last few chunks are kept for whoever is free first. */
    if (worker->chunks_in_flight > 0 && (tally->remaining - 1) / count < others.count)
        return 0;
    return ends_in_time(&others, worker, count) ? count : 0;
}

/* The mean rate of all the devices of a kind, or 0. First chunks count only for want of others. */
static double rate_of_kind(const struct clu_tally *tally, double kind, bool *trusted)
{
    struct clu_sample first = {0}, later = {0};
    for (size_t i = 0; i < tally->worker_count; i++) {
        const struct clu_worker *const worker = &tally->workers[i];
        if (worker->kind != kind)
            continue;
        struct clu_sample *const sum = worker->chunks_done > tally->slots ? &later : &first;
        const struct clu_sample skipped = sum == &later ? worker->first : (struct clu_sample){0};
        sum->indices += worker->all.indices - skipped.indices;
        sum->seconds += worker->all.seconds - skipped.seconds;
    }
    *trusted = later.indices > 0;
    const struct clu_sample sample = *trusted ? later : first;
    return sample.indices > 0 ? (double)sample.indices / sample.seconds : 0;
}

/* Only ratios are kept: the same body may cost quite another time per index in the next loop. */
static void learn(struct clu_tally *tally)
{
    const struct clu_worker *const measured = yardstick(tally);
    if (!measured)
        return;
    bool scale_trusted = false, trusted = false;
    const double scale =
        rate_of_kind(tally, measured->kind, &scale_trusted) / measured->estimate.speed;
    for (size_t i = 0; i < tally->worker_count; i++) {
        struct clu_worker *const worker = &tally->workers[i];
        struct clu_estimate *const estimate = &worker->estimate;
        if (worker->chunks_done > 0)
            estimate->startup = worker->first.seconds;
        const double speed = rate_of_kind(tally, worker->kind, &trusted) / scale;
        if (speed == 0 || worker->kind == measured->kind)
            continue;
        estimate->speed = trusted && scale_trusted
                              ? speed
                              : clu_lesser(clu_greater(speed, estimate->speed / GROWTH),
                                           estimate->speed * GROWTH);
    }
}

const struct clu_schedule clu_adaptive_schedule = {
    .name = "adaptive",
    .next_chunk = next_chunk,
    .learn = learn,
};

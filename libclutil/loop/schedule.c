/* The bookkeeping that all schedules share. */
#include "loop/schedule.h"

#include "base/numbers.h"

static const double CLOCK_TICK = 1e-9;
static const double POLL_INTERVAL_PER_CHUNK = 1.0 / 8;
static const double MOST_POLL_INTERVAL = 1e-3;

size_t clu_tally_next(const struct clu_tally *tally, const struct clu_schedule *schedule,
                      size_t *worker)
{
    if (tally->remaining == 0)
        return 0;
    for (unsigned load = 0; load < tally->slots; load++) {
        for (size_t i = 0; i < tally->worker_count; i++) {
            const struct clu_worker *const candidate = &tally->workers[i];
            if (candidate->absent || candidate->chunks_in_flight != load)
                continue;
            const size_t count = schedule->next_chunk(tally, candidate);
            if (count > 0) {
                *worker = i;
                return count;
            }
        }
    }
    return 0;
}

void clu_tally_dealt(struct clu_tally *tally, size_t worker, size_t count)
{
    struct clu_worker *const taker = &tally->workers[worker];
    if (taker->chunks_in_flight++ == 0)
        taker->busy_since = tally->now;
    taker->indices_in_flight += count;
    tally->remaining -= count;
}

/* Returns the busy time that no earlier chunk has accounted for. */
static double land(struct clu_worker *worker, size_t count, double now)
{
    const double seconds = clu_greater(now - worker->busy_since, CLOCK_TICK);
    worker->busy_since = now;
    worker->chunks_in_flight--;
    worker->indices_in_flight -= count;
    worker->all.seconds += seconds;
    return seconds;
}

void clu_tally_finished(struct clu_tally *tally, size_t worker, size_t count)
{
    struct clu_worker *const finisher = &tally->workers[worker];
    const struct clu_sample sample = {count, land(finisher, count, tally->now)};
    if (finisher->chunks_done == 0)
        finisher->first = sample;
    finisher->recent[finisher->chunks_done++ % tally->slots] = sample;
    finisher->all.indices += count;
    finisher->largest_done = clu_max(finisher->largest_done, count);
}

void clu_tally_failed(struct clu_tally *tally, size_t worker, size_t count)
{
    land(&tally->workers[worker], count, tally->now);
    tally->workers[worker].absent = true;
    tally->remaining += count;
}

double clu_tally_poll_interval(const struct clu_tally *tally)
{
    double poll_interval = MOST_POLL_INTERVAL;
    for (size_t i = 0; i < tally->worker_count; i++) {
        const struct clu_worker *const worker = &tally->workers[i];
        if (worker->chunks_in_flight == 0)
            continue;
        if (worker->chunks_done == 0)
            return 0;
        const double chunk = (double)worker->indices_in_flight / worker->chunks_in_flight;
        poll_interval =
            clu_lesser(poll_interval, POLL_INTERVAL_PER_CHUNK * chunk / clu_worker_rate(worker));
    }
    return poll_interval;
}

size_t clu_workers_present(const struct clu_tally *tally)
{
    size_t present = 0;
    for (size_t i = 0; i < tally->worker_count; i++)
        present += !tally->workers[i].absent;
    return present;
}

/* Chunks that run side by side end close together, so one sample alone says little. */
double clu_worker_rate(const struct clu_worker *worker)
{
    double indices = 0, seconds = 0;
    for (size_t i = 0; i < CLU_MOST_SLOTS; i++) {
        indices += (double)worker->recent[i].indices;
        seconds += worker->recent[i].seconds;
    }
    return worker->chunks_done > 0 ? indices / seconds : 0;
}

size_t clu_chunk_allowed(const struct clu_tally *tally, size_t count)
{
    const struct clu_chunk_limits *const limits = &tally->limits;
    const size_t whole = count - count % limits->multiple;
    return clu_min(clu_clamp(whole, limits->least, limits->most), tally->remaining);
}

size_t clu_chunk_rounded(const struct clu_tally *tally, double wish)
{
    if (wish >= (double)tally->limits.most)
        return clu_chunk_allowed(tally, tally->limits.most);
    size_t count = tally->limits.multiple;
    while (count <= SIZE_MAX / 2 && 2 * (double)count <= wish)
        count *= 2;
    return clu_chunk_allowed(tally, count);
}

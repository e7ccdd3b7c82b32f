#include "bench.h"

#include <stdlib.h>
#include <time.h>

static double seconds_on(clockid_t clock)
{
    struct timespec time;
    clock_gettime(clock, &time);
    return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

double bench_now(void)
{
    return seconds_on(CLOCK_MONOTONIC);
}

double bench_cpu_seconds(void)
{
    return seconds_on(CLOCK_PROCESS_CPUTIME_ID);
}

static int compare(const void *left, const void *right)
{
    const double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

double bench_median(double *values, size_t count)
{
    qsort(values, count, sizeof *values, compare);
    return (values[(count - 1) / 2] + values[count / 2]) / 2;
}

static double time_once(const bench_entry *entry)
{
    const double start = bench_now();
    entry->job(entry->user);
    return bench_now() - start;
}

/* Always in the same way, so that runs compare. */
static void shuffle(size_t *order, size_t count, uint64_t seed)
{
    for (size_t i = 0; i < count; i++) {
        const size_t place = (size_t)((bench_random_at(seed, i) + 1) / 2 * (double)(i + 1));
        order[i] = order[place];
        order[place] = i;
    }
}

void bench_time_in_turns(bench_entry *entries, size_t count, size_t repeats)
{
    double *const seconds = bench_alloc(count * repeats * sizeof *seconds);
    size_t *const order = bench_alloc(count * sizeof *order);
    for (size_t i = 0; i < count; i++)
        entries[i].timing.first = time_once(&entries[i]);
    for (size_t repeat = 0; repeat < repeats; repeat++) {
        shuffle(order, count, repeat);
        for (size_t i = 0; i < count; i++)
            seconds[order[i] * repeats + repeat] = time_once(&entries[order[i]]);
    }
    for (size_t i = 0; i < count; i++)
        entries[i].timing.warm = bench_median(seconds + i * repeats, repeats);
    free(order);
    free(seconds);
}

bench_timing bench_time(bench_job job, void *user, size_t repeats)
{
    bench_entry entry = {.job = job, .user = user};
    bench_time_in_turns(&entry, 1, repeats);
    return entry.timing;
}

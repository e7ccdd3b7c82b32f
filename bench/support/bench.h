/* What the benchmarks share: clocks, medians, inputs, and one way to print a result. */
#ifndef BENCH_H
#define BENCH_H

#include <clutil.h>

#define BENCH_MIB ((size_t)1 << 20)
#define BENCH_LENGTH(array) (sizeof(array) / sizeof *(array))

/* ---- Giving up: a benchmark prints the cause and exits with status 1 ------------------------- */

_Noreturn void bench_die(const char *format, ...) CLUTIL_PRINTF(1, 2);
void bench_check(clutil_status status);
void *bench_need(void *handle); /* from clutil; returns it */

/* ---- Inputs ---------------------------------------------------------------------------------- */

/* argv[index] as a positive number, with an optional K, M or G; `fallback` if it is not given. */
size_t bench_argument(int argc, char **argv, int index, size_t fallback);
/* From malloc, with every page touched. */
void *bench_alloc(size_t bytes);
/* Uniform in [-1, 1). A value depends only on the seed and its index. Arrays fill on all cores. */
double bench_random_at(uint64_t seed, size_t index);
void bench_random_floats(float *values, size_t count, uint64_t seed);
void bench_random_doubles(double *values, size_t count, uint64_t seed);

/* Shares [0, count) among threads, one for each core. */
typedef void (*bench_span)(size_t begin, size_t end, void *user);
void bench_on_all_cores(size_t count, bench_span span, void *user);

/* ---- Timing ---------------------------------------------------------------------------------- */

double bench_now(void);                            /* seconds on the monotonic clock */
double bench_cpu_seconds(void);                    /* used by all the threads of this process */
double bench_median(double *values, size_t count); /* sorts them */

typedef void (*bench_job)(void *user);

typedef struct bench_timing {
    double first, warm; /* seconds: of the first call, and the median of the `repeats` after it */
} bench_timing;

bench_timing bench_time(bench_job job, void *user, size_t repeats);

typedef struct bench_entry {
    bench_job job;
    void *user;
    bench_timing timing; /* the result */
} bench_entry;

/* Times several jobs in turns, so that a drift in the machine's speed touches all alike. The
 * order changes from round to round, as a job can pay for what the driver kept of the last one. */
void bench_time_in_turns(bench_entry *entries, size_t count, size_t repeats);

/* ---- The table ------------------------------------------------------------------------------- */

void bench_print_devices(clutil_context *context);
/* A title, and the names of the two columns of figures. */
void bench_heading(const char *title, const char *figure, const char *baseline);
/* "label  figure  baseline  unit  figure/baseline". A baseline of 0 is left blank. */
void bench_row(double figure, double baseline, const char *unit, const char *label_format, ...)
    CLUTIL_PRINTF(4, 5);

#endif

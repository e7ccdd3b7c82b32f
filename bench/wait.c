/* How much of a core the whole process takes while it waits for a device, against clFinish. On a
 * CPU device the figures include the kernels themselves.
 *
 *   wait [MILLISECONDS_PER_ROW [BYTES_PER_GET]] */
#include "support/spin.h"

#include <stdlib.h>

/* Every launch follows the last through `counters`, so one ends in each period. */
struct waiting {
    const bench_spinner *spinner;
    size_t launches, bytes;
    clutil_buffer *counters;
    cl_mem raw_counters;
    uint32_t *landing[CLUTIL_LOOP_SLOTS];
};

static clutil_status launch(const clutil_chunk *chunk, void *user)
{
    const struct waiting *const waiting = user;
    bench_spin(waiting->spinner, chunk->queue, waiting->counters);
    return CLUTIL_OK;
}

static clutil_status launch_and_get(const clutil_chunk *chunk, void *user)
{
    const struct waiting *const waiting = user;
    bench_spin(waiting->spinner, chunk->queue, waiting->counters);
    return clutil_get(chunk->queue, waiting->counters, 0, waiting->bytes,
                      waiting->landing[chunk->slot]);
}

static void run_loop(struct waiting *waiting, clutil_loop_body body)
{
    const size_t device = clutil_device_index(waiting->spinner->device);
    const clutil_loop_options options = {
        .size = sizeof options, .max_chunk = 1, .devices = &device, .device_count = 1};
    bench_check(clutil_parallel_for(waiting->spinner->context, 0, waiting->launches, 1, body,
                                    waiting, &options));
}

static void loop(void *user)
{
    run_loop(user, launch);
}

static void loop_with_gets(void *user)
{
    run_loop(user, launch_and_get);
}

static void launch_and_finish(void *user)
{
    const struct waiting *const waiting = user;
    const bench_spinner *const spinner = waiting->spinner;
    for (size_t i = 0; i < waiting->launches; i++) {
        bench_spin(spinner, clutil_device_queue(spinner->device, 0), waiting->counters);
        bench_check(clutil_finish(spinner->context));
    }
}

static void raw(void *user)
{
    const struct waiting *const waiting = user;
    const bench_spinner *const spinner = waiting->spinner;
    for (size_t i = 0; i < waiting->launches; i++) {
        bench_spin_raw(spinner, spinner->raw_queue, waiting->raw_counters, NULL);
        BENCH_CL(clFinish(spinner->raw_queue));
    }
}

struct cost {
    double percent, milliseconds; /* of a core; for each launch */
};

enum { WARM_UP_LAUNCHES = 2 };

static struct cost measure(bench_job job, struct waiting *waiting)
{
    struct waiting warm_up = *waiting;
    warm_up.launches = WARM_UP_LAUNCHES;
    job(&warm_up);

    const double start = bench_now(), cpu_start = bench_cpu_seconds();
    job(waiting);
    const double seconds = bench_now() - start;
    return (struct cost){100 * (bench_cpu_seconds() - cpu_start) / seconds,
                         1e3 * seconds / (double)waiting->launches};
}

static void compare(bench_spinner *spinner, size_t period, size_t duration, size_t bytes)
{
    static const struct {
        bench_job job;
        const char *name;
    } ways[] = {
        {loop, "a loop"},
        {launch_and_finish, "launch and clutil_finish"},
        {loop_with_gets, "a loop with gets"},
    };
    bench_spinner_tune(spinner, (double)period * 1e-3);
    struct waiting waiting = {
        .spinner = spinner,
        .launches = duration / period + 1,
        .bytes = bytes,
        .counters = clutil_buffer_create(spinner->context, bytes),
        .raw_counters = bench_raw_buffer(spinner->device, BENCH_SPIN_BYTES),
        .landing = {bench_alloc(bytes), bench_alloc(bytes)},
    };

    const struct cost baseline = measure(raw, &waiting);
    for (size_t i = 0; i < BENCH_LENGTH(ways); i++) {
        const struct cost cost = measure(ways[i].job, &waiting);
        bench_row(cost.percent, baseline.percent, "% core", "%zu ms, %s", period, ways[i].name);
        bench_row(cost.milliseconds, baseline.milliseconds, "ms", "    time for each");
    }
    const size_t launches = WARM_UP_LAUNCHES + waiting.launches;
    bench_spin_retire(spinner, waiting.counters, BENCH_LENGTH(ways) * launches);
    bench_spin_retire_raw(spinner, waiting.raw_counters, launches);
    const uint32_t last = bench_advance(0, BENCH_LENGTH(ways) * launches * spinner->steps);
    if (waiting.landing[0][0] != last && waiting.landing[1][0] != last)
        bench_die("the last get is wrong");
    free(waiting.landing[0]);
    free(waiting.landing[1]);
}

int main(int argc, char **argv)
{
    const size_t duration = bench_argument(argc, argv, 1, 600);
    const size_t bytes = bench_argument(argc, argv, 2, BENCH_MIB / 4);
    if (bytes < BENCH_SPIN_BYTES)
        bench_die("a get takes at least %d bytes", BENCH_SPIN_BYTES);
    bench_spinner spinner = bench_spinner_open();
    bench_heading("waiting for kernels of", "clutil", "clFinish");
    compare(&spinner, 5, duration, bytes);
    compare(&spinner, 20, duration, bytes);
    bench_spinner_close(&spinner);
    return 0;
}

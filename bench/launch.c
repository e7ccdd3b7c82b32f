/* What a launch costs: a chain of tiny dependent kernels, against raw OpenCL.
 *
 *   launch [LAUNCHES [REPEATS]] */
#include "support/spin.h"

struct chain {
    const bench_spinner *spinner;
    size_t length;
    clutil_queue *queue;
    clutil_buffer *counters;
    cl_mem raw_counters;
};

static void through_clutil(void *user)
{
    const struct chain *const chain = user;
    for (size_t i = 0; i < chain->length; i++)
        bench_spin(chain->spinner, chain->queue, chain->counters);
    bench_check(clutil_finish(chain->spinner->context));
}

static void raw_with_events(void *user)
{
    const struct chain *const chain = user;
    for (size_t i = 0; i < chain->length; i++) {
        cl_event event = NULL;
        bench_spin_raw(chain->spinner, chain->spinner->raw_queue, chain->raw_counters, &event);
        BENCH_CL(clReleaseEvent(event));
    }
    BENCH_CL(clFinish(chain->spinner->raw_queue));
}

static void raw_without_events(void *user)
{
    const struct chain *const chain = user;
    for (size_t i = 0; i < chain->length; i++)
        bench_spin_raw(chain->spinner, chain->spinner->raw_queue, chain->raw_counters, NULL);
    BENCH_CL(clFinish(chain->spinner->raw_queue));
}

int main(int argc, char **argv)
{
    const size_t length = bench_argument(argc, argv, 1, 10000);
    const size_t repeats = bench_argument(argc, argv, 2, 9);
    bench_spinner spinner = bench_spinner_open();

    struct chain numbered = {
        .spinner = &spinner,
        .length = length,
        .queue = clutil_device_queue(spinner.device, 0),
        .counters = clutil_buffer_create(spinner.context, BENCH_SPIN_BYTES),
        .raw_counters = bench_raw_buffer(spinner.device, BENCH_SPIN_BYTES),
    };
    struct chain automatic = numbered;
    automatic.queue = clutil_device_queue(spinner.device, CLUTIL_AUTO);

    enum { NUMBERED, AUTOMATIC, EVENTS, BARE, WAYS };
    bench_entry ways[WAYS] = {
        [NUMBERED] = {.job = through_clutil, .user = &numbered},
        [AUTOMATIC] = {.job = through_clutil, .user = &automatic},
        [EVENTS] = {.job = raw_with_events, .user = &numbered},
        [BARE] = {.job = raw_without_events, .user = &numbered},
    };
    bench_time_in_turns(ways, WAYS, repeats);
    bench_spin_retire(&spinner, numbered.counters, 2 * (repeats + 1) * length);
    bench_spin_retire_raw(&spinner, numbered.raw_counters, 2 * (repeats + 1) * length);

    const double each = 1e6 / (double)length, events = ways[EVENTS].timing.warm * each;
    bench_heading("time for each launch of a chain", "clutil", "raw OpenCL");
    bench_row(ways[NUMBERED].timing.warm * each, events, "us", "queue 0, against an event each");
    bench_row(ways[AUTOMATIC].timing.warm * each, events, "us",
              "CLUTIL_AUTO, against an event each");
    bench_row(ways[NUMBERED].timing.warm * each, ways[BARE].timing.warm * each, "us",
              "queue 0, against no events");
    bench_row(ways[NUMBERED].timing.first * each, ways[EVENTS].timing.first * each, "us",
              "the first chain, against an event each");
    bench_spinner_close(&spinner);
    return 0;
}

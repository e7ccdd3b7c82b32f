/* What a launch costs when a graph replays it, against raw OpenCL: tiny kernels, on one device.
 *
 *   graph [LAUNCHES [REPEATS]] */
#include "support/spin.h"

enum { MOST_CHAINS = 500, MOST_QUEUES = 32 };

/* A graph of `chains` independent chains of `length` launches, recorded step by step. */
struct workload {
    const bench_spinner *spinner;
    size_t chains, length, runs;
    clutil_graph *graph;
    clutil_buffer *counters[MOST_CHAINS];
    cl_mem raw_counters[MOST_CHAINS];
    cl_command_queue raw_queues[MOST_QUEUES];
};

static void record(struct workload *load)
{
    const bench_spinner *const spinner = load->spinner;
    load->graph = bench_need(clutil_graph_create(spinner->context));
    for (size_t i = 0; i < load->chains; i++) {
        load->counters[i] = clutil_buffer_create(spinner->context, BENCH_SPIN_BYTES);
        load->raw_counters[i] = bench_raw_buffer(spinner->device, BENCH_SPIN_BYTES);
    }
    clutil_queue *const queue = clutil_graph_device_queue(load->graph, spinner->device);
    for (size_t i = 0; i < load->chains * load->length; i++)
        bench_spin(spinner, queue, load->counters[i % load->chains]);
}

static void replay(void *user)
{
    const struct workload *const load = user;
    for (size_t run = 0; run < load->runs; run++)
        bench_check(clutil_graph_run(load->graph));
    bench_check(clutil_finish(load->spinner->context));
}

static void launch_raw(const struct workload *load, size_t queues, bool events)
{
    for (size_t i = 0; i < load->runs * load->chains * load->length; i++) {
        const size_t chain = i % load->chains;
        cl_event event = NULL;
        bench_spin_raw(load->spinner, load->raw_queues[chain % queues], load->raw_counters[chain],
                       events ? &event : NULL);
        if (events)
            BENCH_CL(clReleaseEvent(event));
    }
    for (size_t i = 0; i < queues && i < load->chains; i++)
        BENCH_CL(clFinish(load->raw_queues[i]));
}

/* As concurrent as the replay is. */
static void raw_spread(void *user)
{
    launch_raw(user, MOST_QUEUES, true);
}

static void raw_with_events(void *user)
{
    launch_raw(user, 1, true);
}

static void raw_without_events(void *user)
{
    launch_raw(user, 1, false);
}

static void measure(const bench_spinner *spinner, size_t chains, size_t length, size_t launches,
                    size_t repeats)
{
    struct workload load = {.spinner = spinner,
                            .chains = chains,
                            .length = length,
                            .runs = (launches - 1) / (chains * length) + 1};
    record(&load);
    for (size_t i = 0; i < MOST_QUEUES && i < chains; i++)
        load.raw_queues[i] = bench_raw_queue(spinner->device);
    enum { REPLAY, SPREAD, EVENTS, BARE, WAYS };
    static const char *const baselines[WAYS] = {
        [SPREAD] = "a queue for each chain, with events",
        [EVENTS] = "one queue, with events",
        [BARE] = "one queue, without",
    };
    bench_entry ways[WAYS] = {
        [REPLAY] = {.job = replay, .user = &load},
        [SPREAD] = {.job = raw_spread, .user = &load},
        [EVENTS] = {.job = raw_with_events, .user = &load},
        [BARE] = {.job = raw_without_events, .user = &load},
    };
    bench_time_in_turns(ways, WAYS, repeats);
    clutil_graph_release(load.graph);
    for (size_t i = 0; i < chains; i++) {
        bench_spin_retire(spinner, load.counters[i], (repeats + 1) * load.runs * length);
        bench_spin_retire_raw(spinner, load.raw_counters[i],
                              (WAYS - 1) * (repeats + 1) * load.runs * length);
        if (i < MOST_QUEUES)
            BENCH_CL(clReleaseCommandQueue(load.raw_queues[i]));
    }

    const double each = 1e6 / (double)(load.runs * chains * length);
    for (size_t way = chains > 1 ? SPREAD : EVENTS; way < WAYS; way++)
        bench_row(ways[REPLAY].timing.warm * each, ways[way].timing.warm * each, "us",
                  "%zu x %zu: %s", chains, length, baselines[way]);
}

int main(int argc, char **argv)
{
    const size_t launches = bench_argument(argc, argv, 1, 10000);
    const size_t repeats = bench_argument(argc, argv, 2, 9);
    bench_spinner spinner = bench_spinner_open();
    bench_heading("time for each launch: chains x length", "replay", "raw OpenCL");
    static const size_t shapes[][2] = {{1, 1000}, {1, 10}, {8, 10}, {16, 1}, {MOST_CHAINS, 1}};
    for (size_t i = 0; i < BENCH_LENGTH(shapes); i++)
        measure(&spinner, shapes[i][0], shapes[i][1], launches, repeats);
    bench_spinner_close(&spinner);
    return 0;
}

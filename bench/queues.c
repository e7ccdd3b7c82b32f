/* Whether CLUTIL_AUTO finds the concurrency in small kernels, in whatever order they are issued.
 *
 *   queues [MILLISECONDS_PER_KERNEL [REPEATS]] */
#include "support/spin.h"

enum { KERNELS = 32, CHAINS = KERNELS / 2 };

struct batch {
    const bench_spinner *spinner;
    clutil_buffer *counters[KERNELS];
    cl_mem raw_counters[KERNELS];
    cl_command_queue raw_queues[KERNELS];
};

/* Launch i is part of chain (i / run) % chains. */
struct order {
    const struct batch *batch;
    size_t chains, run;
    size_t raw_queues;
};

static size_t chain_of(const struct order *order, size_t launch)
{
    return launch / order->run % order->chains;
}

static void automatic(void *user)
{
    const struct order *const order = user;
    const bench_spinner *const spinner = order->batch->spinner;
    clutil_queue *const queue = clutil_device_queue(spinner->device, CLUTIL_AUTO);
    for (size_t i = 0; i < KERNELS; i++)
        bench_spin(spinner, queue, order->batch->counters[chain_of(order, i)]);
    bench_check(clutil_finish(spinner->context));
}

static void by_hand(void *user)
{
    const struct order *const order = user;
    const struct batch *const batch = order->batch;
    for (size_t i = 0; i < KERNELS; i++) {
        const size_t chain = chain_of(order, i);
        bench_spin_raw(batch->spinner, batch->raw_queues[chain % order->raw_queues],
                       batch->raw_counters[chain], NULL);
    }
    for (size_t i = 0; i < order->raw_queues; i++)
        BENCH_CL(clFlush(batch->raw_queues[i]));
    for (size_t i = 0; i < order->raw_queues; i++)
        BENCH_CL(clFinish(batch->raw_queues[i]));
}

enum { AUTO, MANY, ONE, AUTO_CHAINS, MANY_CHAINS, AUTO_STEPS, MANY_STEPS, WAYS };

static void print_row(const bench_entry *figure, const bench_entry *baseline, const char *label)
{
    bench_row(figure->timing.warm * 1e3, baseline->timing.warm * 1e3, "ms", "%s", label);
}

static void print(const bench_entry ways[WAYS])
{
    bench_heading("32 one-group kernels", "CLUTIL_AUTO", "raw OpenCL");
    print_row(&ways[AUTO], &ways[MANY], "independent, against 32 queues");
    print_row(&ways[AUTO], &ways[ONE], "independent, against one queue");
    bench_row(ways[AUTO].timing.first * 1e3, ways[MANY].timing.first * 1e3, "ms",
              "independent, the first time");
    print_row(&ways[AUTO_CHAINS], &ways[MANY_CHAINS], "16 chains, chain by chain, on 16 queues");
    print_row(&ways[AUTO_STEPS], &ways[MANY_STEPS], "16 chains, step by step, on 16 queues");
    bench_heading("16 chains of two", "by chain", "by step");
    print_row(&ways[AUTO_CHAINS], &ways[AUTO_STEPS], "CLUTIL_AUTO");
}

int main(int argc, char **argv)
{
    const size_t milliseconds = bench_argument(argc, argv, 1, 9);
    const size_t repeats = bench_argument(argc, argv, 2, 5);
    bench_spinner spinner = bench_spinner_open();
    bench_spinner_tune(&spinner, (double)milliseconds * 1e-3);

    struct batch batch = {.spinner = &spinner};
    for (size_t i = 0; i < KERNELS; i++) {
        batch.counters[i] = clutil_buffer_create(spinner.context, BENCH_SPIN_BYTES);
        batch.raw_counters[i] = bench_raw_buffer(spinner.device, BENCH_SPIN_BYTES);
        batch.raw_queues[i] = bench_raw_queue(spinner.device);
    }
    struct order apart = {&batch, KERNELS, 1, KERNELS}, in_line = {&batch, KERNELS, 1, 1};
    struct order by_chain = {&batch, CHAINS, 2, CHAINS}, by_step = {&batch, CHAINS, 1, CHAINS};
    bench_entry ways[WAYS] = {
        [AUTO] = {.job = automatic, .user = &apart},
        [MANY] = {.job = by_hand, .user = &apart},
        [ONE] = {.job = by_hand, .user = &in_line},
        [AUTO_CHAINS] = {.job = automatic, .user = &by_chain},
        [MANY_CHAINS] = {.job = by_hand, .user = &by_chain},
        [AUTO_STEPS] = {.job = automatic, .user = &by_step},
        [MANY_STEPS] = {.job = by_hand, .user = &by_step},
    };
    bench_time_in_turns(ways, WAYS, repeats);

    for (size_t i = 0; i < KERNELS; i++) {
        const size_t in_chains = i < CHAINS ? 4 : 0;
        bench_spin_retire(&spinner, batch.counters[i], (repeats + 1) * (1 + in_chains));
        bench_spin_retire_raw(&spinner, batch.raw_counters[i], (repeats + 1) * (2 + in_chains));
        BENCH_CL(clReleaseCommandQueue(batch.raw_queues[i]));
    }
    print(ways);
    bench_spinner_close(&spinner);
    return 0;
}

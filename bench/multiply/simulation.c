#include "simulation.h"

#include "../support/bench.h"
#include "gemm/estimate.h"
#include "gemm/lru.h"
#include "gemm/pipeline.h"
#include "gemm/scheduler.h"

#include <math.h>
#include <stdlib.h>

/* A staged transfer on its own takes 0.38 ms beyond its time on the link at 4 MiB, and 0.84 at 64.
 */
#define LATENCY_GROWTH 0.285

enum stream { UPLOAD, DOWNLOAD, MERGE, COMPUTE, STREAMS = COMPUTE + CLB_COMPUTE_QUEUES };

struct task {
    double left;    /* bytes, or seconds of the whole device */
    double cap;     /* the most of that it can do in a second */
    double latency; /* from the end of its turn in the stream until it is delivered */
    double issued_at, delivered_at;
    const struct task *after[2];
    struct task *next; /* in its stream */
    double jobs;       /* how much of the backlog it clears */
    bool ends_k_block, ends_job;
};

struct line {
    const struct task *writer, *reader;
};

struct device {
    struct task *first[STREAMS], *last[STREAMS];
    double rate[STREAMS]; /* of each stream's first task, just now */
    struct clb_lru caches[2];
    struct line *lines[2];
    size_t k_blocks_in_flight, jobs_in_flight;
};

struct machine {
    const struct clb_plan *plan;
    const struct simulated_machine *hardware;
    size_t element_size;
    struct clb_scheduler scheduler;
    struct device *devices;
    struct task *tasks, *spare;
    const struct task **last_of_tile;
    double now, end, host_free_at, bytes;
};

static void *zeros(size_t count, size_t size)
{
    void *const memory = calloc(count, size);
    if (!memory)
        bench_die("the plan is too large to simulate");
    return memory;
}

static struct task *append(struct machine *machine, struct device *device, size_t stream,
                           struct task task, size_t commands)
{
    machine->host_free_at =
        fmax(machine->host_free_at, machine->now) + (double)commands * CLB_ISSUE_SECONDS;
    task.issued_at = machine->host_free_at;
    task.delivered_at = INFINITY;
    if (stream < MERGE) {
        machine->bytes += task.left;
        task.latency = machine->hardware->latency * pow(task.left / 0x1p22, LATENCY_GROWTH);
    }
    struct task *const added = machine->spare++;
    *added = task;
    *(device->first[stream] ? &device->last[stream]->next : &device->first[stream]) = added;
    return device->last[stream] = added;
}

static void issue_result(struct machine *machine, struct device *device, struct task *product,
                         struct clb_job job)
{
    const struct clb_rect rect = clb_plan_job_box(machine->plan, job).rect;
    const struct clb_rates *const rates = &machine->hardware->rates;
    const double bytes = (double)(rect.rows * rect.columns * machine->element_size);
    const struct task **const previous =
        &machine->last_of_tile[clb_plan_tile_number(machine->plan, job)];
    struct task *end =
        append(machine, device, DOWNLOAD,
               (struct task){.left = bytes, .cap = rates->link, .after = {product}}, 1);
    if (job.slice > 0) {
        const struct task merge = {
            .left = CLB_MERGE_TRAFFIC * bytes, .cap = rates->host, .after = {end, *previous}};
        end = append(machine, device, MERGE, merge, 1);
    }
    end->ends_job = true;
    *previous = end;
}

static bool issue_k_block(struct machine *machine, size_t index)
{
    const struct clb_plan *const plan = machine->plan;
    const struct clb_rates *const rates = &machine->hardware->rates;
    struct device *const device = &machine->devices[index];
    struct clb_assignment next;
    if (device->k_blocks_in_flight == CLB_K_BLOCKS_IN_FLIGHT ||
        !clb_scheduler_next_k_block(&machine->scheduler, index,
                                    device->jobs_in_flight < plan->slots, &next))
        return false;
    device->jobs_in_flight += next.k_block == 0;

    const size_t k_blocks = clb_plan_k_blocks(plan, next.job);
    const struct clb_box box = clb_plan_k_block_box(plan, next.job, next.k_block);
    const size_t extents[] = {box.rect.rows, box.rect.columns};
    struct task product = {.left = clb_product_seconds(rates, extents[0], extents[1], box.depth),
                           .jobs = 1 / (double)k_blocks,
                           .ends_k_block = true};
    struct line *lines[2];
    for (size_t side = 0; side < 2; side++) {
        size_t line = 0;
        const bool held =
            clb_lru_find(&device->caches[side], next.job.index[side], box.k_begin, &line);
        lines[side] = &device->lines[side][line];
        if (!held) {
            const double bytes = (double)(extents[side] * box.depth * machine->element_size);
            const struct task put = {
                .left = bytes, .cap = rates->link, .after = {lines[side]->reader}};
            lines[side]->writer = append(machine, device, UPLOAD, put, rates->packs ? 2 : 1);
            product.left += rates->packs ? bytes * rates->packing : 0;
        }
        product.after[side] = lines[side]->writer;
    }
    /* Packing has a queue of its own, so it can use the compute units that a small product leaves.
     */
    product.cap =
        fmin(product.left / clb_lone_product_seconds(rates, extents[0], extents[1], box.depth), 1);
    struct task *const added = append(machine, device, COMPUTE + next.queue, product, 1);
    lines[0]->reader = lines[1]->reader = added;
    device->k_blocks_in_flight++;
    if (next.k_block + 1 == k_blocks)
        issue_result(machine, device, added, next.job);
    return true;
}

/* Lowers *horizon to the seconds until the task starts, if that is known. */
static bool is_running(const struct machine *machine, const struct task *task, double *horizon)
{
    if (!task)
        return false;
    double start = task->issued_at;
    for (size_t i = 0; i < 2; i++)
        start = task->after[i] ? fmax(start, task->after[i]->delivered_at) : start;
    if (start - machine->now < 1e-12)
        return true;
    *horizon = fmin(*horizon, start - machine->now);
    return false;
}

/* The most that one stream gets of the host's bandwidth: what some cannot use goes to the rest. */
static double fair_share(const struct machine *machine)
{
    for (double share = 0;;) {
        double left = machine->hardware->rates.host, wanting = 0;
        for (size_t i = 0; i < machine->scheduler.worker_count; i++)
            for (size_t stream = 0; stream < COMPUTE; stream++) {
                const double rate = machine->devices[i].rate[stream];
                wanting += rate > share;
                left -= rate > share ? 0 : rate;
            }
        if (wanting == 0 || left / wanting <= share)
            return share;
        share = left / wanting;
    }
}

/* Returns the seconds for which the rates hold. */
static double set_rates(struct machine *machine)
{
    const size_t count = machine->scheduler.worker_count;
    double horizon = INFINITY;
    for (struct device *device = machine->devices; device < machine->devices + count; device++) {
        double *const rate = device->rate;
        for (size_t stream = 0; stream < STREAMS; stream++)
            rate[stream] = is_running(machine, device->first[stream], &horizon)
                               ? device->first[stream]->cap
                               : 0;
        if (rate[UPLOAD] > 0 && rate[DOWNLOAD] > 0)
            rate[UPLOAD] = rate[DOWNLOAD] = fmin(rate[UPLOAD], machine->hardware->rates.duplex / 2);
    }
    const double share = fair_share(machine);
    for (size_t i = 0; i < count; i++) {
        struct device *const device = &machine->devices[i];
        const double demand = fmax(device->rate[COMPUTE] + device->rate[COMPUTE + 1], 1);
        for (size_t stream = 0; stream < STREAMS; stream++) {
            double *const rate = &device->rate[stream];
            if (*rate == 0)
                continue;
            *rate = stream < COMPUTE ? fmin(*rate, share)
                                     : *rate / demand * machine->scheduler.workers[i].speed;
            horizon = fmin(horizon, device->first[stream]->left / *rate);
        }
    }
    return horizon;
}

static void advance(struct machine *machine, size_t index, double seconds)
{
    struct device *const device = &machine->devices[index];
    struct clb_worker_queue *const worker = &machine->scheduler.workers[index];
    for (size_t stream = 0; stream < STREAMS; stream++) {
        struct task *const task = device->first[stream];
        if (device->rate[stream] == 0)
            continue;
        task->left -= seconds * device->rate[stream];
        if (task->left / device->rate[stream] > 1e-12)
            continue;
        task->delivered_at = machine->now + task->latency;
        machine->end = fmax(machine->end, task->delivered_at);
        device->first[stream] = task->next;
        device->k_blocks_in_flight -= task->ends_k_block;
        device->jobs_in_flight -= task->ends_job;
        worker->backlog = device->jobs_in_flight == 0 ? 0 : worker->backlog - task->jobs;
    }
}

static void run(struct machine *machine)
{
    const size_t count = machine->scheduler.worker_count;
    for (;;) {
        for (bool issued = true; issued;) {
            issued = false;
            for (size_t i = 0; i < count; i++)
                issued |= issue_k_block(machine, i);
        }
        const double seconds = set_rates(machine);
        if (isinf(seconds))
            return;
        machine->now += seconds;
        for (size_t i = 0; i < count; i++)
            advance(machine, i, seconds);
    }
}

struct simulation_result simulate(const struct clb_plan *plan, size_t element_size,
                                  const struct simulated_machine *hardware)
{
    const size_t k_blocks = clb_plan_k_blocks(plan, (struct clb_job){0});
    struct machine machine = {
        .plan = plan,
        .hardware = hardware,
        .element_size = element_size,
        .devices = zeros(plan->devices, sizeof *machine.devices),
        .tasks = zeros(plan->jobs * (3 * k_blocks + 2), sizeof *machine.tasks),
        .last_of_tile = zeros(plan->tiles[0] * plan->tiles[1], sizeof *machine.last_of_tile),
    };
    machine.spare = machine.tasks;
    if (!clb_scheduler_init(&machine.scheduler, plan, plan->devices))
        bench_die("the plan is too large to simulate");
    for (size_t i = 0; i < plan->devices; i++) {
        machine.scheduler.workers[i].speed = hardware->speeds[i];
        for (size_t side = 0; side < 2; side++) {
            const size_t count = plan->cached[side];
            machine.devices[i].caches[side] = (struct clb_lru){
                .lines = zeros(count, sizeof(struct clb_lru_line)), .count = count};
            machine.devices[i].lines[side] = zeros(count, sizeof(struct line));
        }
    }

    run(&machine);
    for (size_t i = 0; i < plan->devices; i++) {
        const struct clb_worker_queue *const worker = &machine.scheduler.workers[i];
        if (machine.devices[i].jobs_in_flight != 0 || worker->next != worker->end)
            bench_die("the simulation stalled on device %zu", i);
        for (size_t side = 0; side < 2; side++) {
            free(machine.devices[i].caches[side].lines);
            free(machine.devices[i].lines[side]);
        }
    }
    clb_scheduler_destroy(&machine.scheduler);
    free(machine.devices);
    free(machine.tasks);
    free(machine.last_of_tile);
    return (struct simulation_result){machine.end, machine.bytes};
}

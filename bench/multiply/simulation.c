#include "simulation.h"

#include "../support/bench.h"
#include "cache.h"
#include "dealer.h"
#include "estimate.h"
#include "pipeline.h"

#include <math.h>
#include <stdlib.h>

#define PACK_SECONDS_PER_BYTE                                                                      \
    1e-12 /* of a raw tile: read once, and written half as large again                             \
           */

enum lane { UPLOAD, DOWNLOAD, MERGE, COMPUTE, LANES = COMPUTE + CLB_COMPUTE_QUEUES };

struct task {
    double left; /* bytes, or seconds of the whole device */
    double cap;  /* the most of that it can do in a second */
    double issued_at;
    const struct task *after[2];
    struct task *next; /* in its lane */
    double jobs;       /* how much of the backlog it clears */
    bool ends_step, ends_job, done;
};

struct line {
    const struct task *writer, *reader;
};

struct device {
    struct task *first[LANES], *last[LANES];
    double rate[LANES]; /* of each lane's first task, just now */
    struct clb_cache caches[2];
    struct line *lines[2];
    struct clb_job job;
    size_t step, steps_in_flight, jobs_in_flight, jobs_begun;
};

struct machine {
    const struct clb_plan *plan;
    const struct clb_plan_request *request;
    struct clb_dealer dealer;
    struct device *devices;
    struct task *tasks, *spare;
    const struct task **last_of_tile;
    double now, host_free_at, bytes;
};

static void *zeros(size_t count, size_t size)
{
    void *const memory = calloc(count, size);
    if (!memory)
        bench_die("the plan is too large to simulate");
    return memory;
}

static struct task *append(struct machine *machine, struct device *device, size_t lane,
                           struct task task, size_t commands)
{
    machine->host_free_at =
        fmax(machine->host_free_at, machine->now) + (double)commands * CLB_ISSUE_SECONDS;
    task.issued_at = machine->host_free_at;
    if (lane < MERGE)
        machine->bytes += task.left;
    struct task *const added = machine->spare++;
    *added = task;
    *(device->first[lane] ? &device->last[lane]->next : &device->first[lane]) = added;
    return device->last[lane] = added;
}

static void issue_result(struct machine *machine, struct device *device, struct task *product,
                         struct clb_rect rect)
{
    const struct clb_rates *const rates = &machine->request->rates;
    const double bytes = (double)(rect.rows * rect.columns * machine->request->element_size);
    const struct task **const previous =
        &machine->last_of_tile[clb_plan_tile_number(machine->plan, device->job)];
    struct task *end =
        append(machine, device, DOWNLOAD,
               (struct task){.left = bytes, .cap = rates->link, .after = {product}}, 1);
    if (device->job.part > 0) {
        const struct task merge = {
            .left = CLB_MERGE_TRAFFIC * bytes, .cap = rates->host, .after = {end, *previous}};
        end = append(machine, device, MERGE, merge, 1);
    }
    end->ends_job = true;
    *previous = end;
}

static bool issue_step(struct machine *machine, size_t index)
{
    const struct clb_plan *const plan = machine->plan;
    const struct clb_rates *const rates = &machine->request->rates;
    struct device *const device = &machine->devices[index];
    if (device->steps_in_flight == CLB_STEPS_IN_FLIGHT)
        return false;
    if (device->step == 0) {
        if (device->jobs_in_flight == plan->slots ||
            !clb_dealer_deal(&machine->dealer, index, &device->job))
            return false;
        machine->dealer.hands[index].backlog++;
        device->jobs_in_flight++;
        device->jobs_begun++;
    }

    const size_t steps = clb_plan_steps(plan, device->job);
    const struct clb_box box = clb_plan_step_box(plan, device->job, device->step);
    const size_t extents[] = {box.rect.rows, box.rect.columns};
    const double full = clb_product_seconds(rates, extents[0], extents[1], box.depth);
    struct task product = {
        .left = full,
        .cap = full / clb_lone_product_seconds(rates, extents[0], extents[1], box.depth),
        .jobs = 1 / (double)steps,
        .ends_step = true};
    struct line *lines[2];
    for (size_t side = 0; side < 2; side++) {
        size_t line = 0;
        const bool held =
            clb_cache_find(&device->caches[side], device->job.index[side], box.k_begin, &line);
        lines[side] = &device->lines[side][line];
        if (!held) {
            const double bytes =
                (double)(extents[side] * box.depth * machine->request->element_size);
            const struct task put = {
                .left = bytes, .cap = rates->link, .after = {lines[side]->reader}};
            lines[side]->writer = append(machine, device, UPLOAD, put, rates->packs ? 2 : 1);
            product.left += rates->packs ? bytes * PACK_SECONDS_PER_BYTE : 0;
        }
        product.after[side] = lines[side]->writer;
    }
    struct task *const added =
        append(machine, device, COMPUTE + device->jobs_begun % plan->queues, product, 1);
    lines[0]->reader = lines[1]->reader = added;
    device->steps_in_flight++;
    device->step = (device->step + 1) % steps;
    if (device->step == 0)
        issue_result(machine, device, added, box.rect);
    return true;
}

/* Lowers *horizon to the seconds until the task is issued, if that is all it waits for. */
static bool is_running(const struct machine *machine, const struct task *task, double *horizon)
{
    if (!task || (task->after[0] && !task->after[0]->done) ||
        (task->after[1] && !task->after[1]->done))
        return false;
    if (task->issued_at - machine->now < 1e-12)
        return true;
    *horizon = fmin(*horizon, task->issued_at - machine->now);
    return false;
}

/* Returns the seconds for which the rates hold. */
static double set_rates(struct machine *machine)
{
    const size_t count = machine->dealer.hand_count;
    double horizon = INFINITY, streams = 0;
    for (size_t i = 0; i < count; i++)
        for (size_t lane = 0; lane < LANES; lane++) {
            struct device *const device = &machine->devices[i];
            device->rate[lane] =
                is_running(machine, device->first[lane], &horizon) ? device->first[lane]->cap : 0;
            streams += lane < COMPUTE && device->rate[lane] > 0;
        }
    for (size_t i = 0; i < count; i++) {
        struct device *const device = &machine->devices[i];
        const double demand = fmax(device->rate[COMPUTE] + device->rate[COMPUTE + 1], 1);
        for (size_t lane = 0; lane < LANES; lane++) {
            double *const rate = &device->rate[lane];
            if (*rate == 0)
                continue;
            *rate = lane < COMPUTE ? fmin(*rate, machine->request->rates.host / streams)
                                   : *rate / demand * machine->dealer.hands[i].speed;
            horizon = fmin(horizon, device->first[lane]->left / *rate);
        }
    }
    return horizon;
}

static void advance(struct machine *machine, size_t index, double seconds)
{
    struct device *const device = &machine->devices[index];
    struct clb_hand *const hand = &machine->dealer.hands[index];
    for (size_t lane = 0; lane < LANES; lane++) {
        struct task *const task = device->first[lane];
        if (device->rate[lane] == 0)
            continue;
        task->left -= seconds * device->rate[lane];
        if (task->left / device->rate[lane] > 1e-12)
            continue;
        task->done = true;
        device->first[lane] = task->next;
        device->steps_in_flight -= task->ends_step;
        device->jobs_in_flight -= task->ends_job;
        hand->backlog = device->jobs_in_flight == 0 ? 0 : hand->backlog - task->jobs;
    }
}

static void run(struct machine *machine)
{
    const size_t count = machine->dealer.hand_count;
    for (;;) {
        for (bool issued = true; issued;) {
            issued = false;
            for (size_t i = 0; i < count; i++)
                issued |= issue_step(machine, i);
        }
        const double seconds = set_rates(machine);
        if (isinf(seconds))
            return;
        machine->now += seconds;
        for (size_t i = 0; i < count; i++)
            advance(machine, i, seconds);
    }
}

struct simulation_result simulate(const struct clb_plan *plan,
                                  const struct clb_plan_request *request, const double *speeds)
{
    const size_t steps = clb_plan_steps(plan, (struct clb_job){0});
    struct machine machine = {
        .plan = plan,
        .request = request,
        .devices = zeros(plan->devices, sizeof *machine.devices),
        .tasks = zeros(plan->jobs * (3 * steps + 2), sizeof *machine.tasks),
        .last_of_tile = zeros(plan->tiles[0] * plan->tiles[1], sizeof *machine.last_of_tile),
    };
    machine.spare = machine.tasks;
    if (!clb_dealer_init(&machine.dealer, plan, plan->devices))
        bench_die("the plan is too large to simulate");
    for (size_t i = 0; i < plan->devices; i++) {
        machine.dealer.hands[i].speed = speeds[i];
        for (size_t side = 0; side < 2; side++) {
            const size_t count = plan->cached[side];
            machine.devices[i].caches[side] = (struct clb_cache){
                .lines = zeros(count, sizeof(struct clb_cache_line)), .count = count};
            machine.devices[i].lines[side] = zeros(count, sizeof(struct line));
        }
    }

    run(&machine);
    for (size_t i = 0; i < plan->devices; i++) {
        const struct clb_hand *const hand = &machine.dealer.hands[i];
        if (machine.devices[i].jobs_in_flight != 0 || hand->next != hand->end)
            bench_die("the simulation stalled on device %zu", i);
        for (size_t side = 0; side < 2; side++) {
            free(machine.devices[i].caches[side].lines);
            free(machine.devices[i].lines[side]);
        }
    }
    clb_dealer_destroy(&machine.dealer);
    free(machine.devices);
    free(machine.tasks);
    free(machine.last_of_tile);
    return (struct simulation_result){machine.now, machine.bytes};
}

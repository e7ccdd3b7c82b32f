/* The schedules, against simulated devices and a simulated clock. */
#include "base/numbers.h"
#include "loop/schedule.h"
#include "support/support.h"

#include <math.h>

enum { MOST_DEVICES = 16, MOST_CHUNKS = 100000, TOTAL = 1 << 20 };

/* A device runs its chunks one after another. */
struct device {
    double speed;    /* units of work per second */
    double believed; /* 0 if the truth is known */
    double startup;  /* added to its first chunk */
    double shortest; /* no chunk takes less */
};

/* The work in the part [0, x) of a loop that has 1 in all. */
typedef double (*profile)(double x);

static double even(double x)
{
    return x;
}

static double rising(double x)
{
    return x * x * x;
}

static double falling(double x)
{
    return 1 - rising(1 - x);
}

static double hump(double x)
{
    return 0.05 * x + 0.95 * (1 + tanh((x - 0.6) / 0.1)) / 2;
}

static const profile profiles[] = {even, rising, falling, hump};
static const struct clu_schedule *const schedules[] = {&clu_adaptive_schedule, &clu_fixed_schedule,
                                                       &clu_guided_schedule};

struct flight {
    double end;
    size_t count;
};

struct machine {
    struct device devices[MOST_DEVICES];
    size_t count;
    struct clu_worker workers[MOST_DEVICES];
    struct flight flights[MOST_DEVICES][CLUTIL_LOOP_SLOTS];

    const struct clu_schedule *schedule;
    profile work;
    size_t total;
    struct clu_chunk_limits limits;
};

static void add(struct machine *machine, struct device device, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        const double believed = device.believed > 0 ? device.believed : device.speed;
        machine->workers[machine->count] =
            (struct clu_worker){.kind = believed, .estimate = {believed, 0.25}};
        machine->devices[machine->count++] = device;
    }
}

static struct machine machine_of(struct device device, size_t count)
{
    struct machine machine = {.schedule = &clu_adaptive_schedule,
                              .work = even,
                              .total = TOTAL,
                              .limits = {.least = 1, .most = SIZE_MAX, .multiple = 1}};
    add(&machine, device, count);
    return machine;
}

static void start(struct machine *machine, struct clu_tally *tally, size_t index, size_t count)
{
    const struct clu_chunk_limits *const limits = &machine->limits;
    ck_assert_uint_le(count, clu_min(limits->most, tally->remaining));
    ck_assert(count == tally->remaining ||
              (count >= limits->least && count % limits->multiple == 0));

    const struct device *const device = &machine->devices[index];
    const struct clu_worker *const worker = &machine->workers[index];
    const unsigned ahead = worker->chunks_in_flight;
    ck_assert_uint_lt(ahead, CLUTIL_LOOP_SLOTS);
    const size_t first = tally->total - tally->remaining;
    const double work = machine->work((double)(first + count) / (double)tally->total) -
                        machine->work((double)first / (double)tally->total);
    const double begin = ahead > 0 ? machine->flights[index][0].end : tally->now;
    const double delay = ahead + worker->chunks_done == 0 ? device->startup : 0;
    machine->flights[index][ahead] =
        (struct flight){begin + delay + fmax(work / device->speed, device->shortest), count};
    clu_tally_dealt(tally, index, count);
}

static bool finish_next(struct machine *machine, struct clu_tally *tally)
{
    size_t next = SIZE_MAX;
    for (size_t i = 0; i < machine->count; i++)
        if (machine->workers[i].chunks_in_flight > 0 &&
            (next == SIZE_MAX || machine->flights[i][0].end < machine->flights[next][0].end))
            next = i;
    if (next == SIZE_MAX)
        return false;
    tally->now = machine->flights[next][0].end;
    clu_tally_finished(tally, next, machine->flights[next][0].count);
    machine->flights[next][0] = machine->flights[next][1];
    return true;
}

/* Runs a loop, and returns its seconds. Estimates carry over to the next. */
static double run(struct machine *machine)
{
    for (size_t i = 0; i < machine->count; i++)
        machine->workers[i] = (struct clu_worker){.kind = machine->workers[i].kind,
                                                  .estimate = machine->workers[i].estimate};
    struct clu_tally tally = {.total = machine->total,
                              .remaining = machine->total,
                              .limits = machine->limits,
                              .slots = CLUTIL_LOOP_SLOTS,
                              .workers = machine->workers,
                              .worker_count = machine->count};
    size_t index = 0, count = 0, chunks = 0;
    do {
        for (; (count = clu_tally_next(&tally, machine->schedule, &index)) > 0; chunks++)
            start(machine, &tally, index, count);
    } while (chunks < MOST_CHUNKS && finish_next(machine, &tally));
    ck_assert_uint_eq(tally.remaining, 0);
    if (machine->schedule->learn)
        machine->schedule->learn(&tally);
    return tally.now;
}

START_TEST(every_index_is_dealt_within_the_limits)
{
    static const size_t totals[] = {1, 2, 7, 1000, SIZE_MAX};
    static const struct clu_chunk_limits limits[] = {
        {1, SIZE_MAX, 1, 0}, {6, 30, 3, 30}, {64, SIZE_MAX, 64, 0}, {SIZE_MAX, SIZE_MAX, 2, 0}};
    for (size_t t = 0; t < CLU_LENGTH(totals); t++) {
        for (size_t l = 0; l < CLU_LENGTH(limits); l++) {
            if (totals[t] / limits[l].most > MOST_CHUNKS)
                continue;
            struct machine machine = machine_of((struct device){.speed = 1}, 2);
            add(&machine, (struct device){.speed = 0.1}, 1);
            machine.schedule = schedules[_i];
            machine.total = totals[t];
            machine.limits = limits[l];
            run(&machine);
            ck_assert_uint_eq(machine.workers[0].all.indices + machine.workers[1].all.indices +
                                  machine.workers[2].all.indices,
                              totals[t]);
        }
    }
}
END_TEST

START_TEST(alike_devices_all_get_work)
{
    for (size_t devices = 1; devices <= MOST_DEVICES; devices++) {
        struct machine machine = machine_of((struct device){.speed = 1}, devices);
        machine.devices[0].startup = 100;
        machine.schedule = schedules[_i];
        for (machine.total = devices; machine.total < 3 * devices; machine.total += devices) {
            run(&machine);
            for (size_t i = 0; i < devices; i++)
                ck_assert_uint_gt(machine.workers[i].all.indices, 0);
        }
    }
}
END_TEST

START_TEST(alike_devices_share_uneven_work_evenly)
{
    for (size_t devices = 2; devices <= 8; devices *= 2) {
        struct machine machine = machine_of((struct device){.speed = 1, .shortest = 2e-5}, devices);
        machine.work = profiles[_i];
        ck_assert_double_ge(1 / run(&machine), 0.94 * (double)devices);
    }
}
END_TEST

START_TEST(a_device_alone_gets_few_chunks)
{
    struct machine machine = machine_of((struct device){.speed = 1, .shortest = 0.05}, 1);
    machine.total = TOTAL - 1;
    ck_assert_double_le(run(&machine), 1.05);
}
END_TEST

START_TEST(chunks_stay_large_where_small_ones_are_no_shorter)
{
    struct machine machine = machine_of((struct device){.speed = 1, .shortest = 0.004}, 2);
    ck_assert_double_le(run(&machine), 0.56);
}
END_TEST

START_TEST(a_slow_first_chunk_does_not_condemn_a_device)
{
    struct machine machine = machine_of((struct device){.speed = 1}, 2);
    machine.devices[1].startup = 0.3;
    ck_assert_double_le(run(&machine), 1.04 * 1.3 / 2);
}
END_TEST

START_TEST(a_device_a_hundred_times_slower_is_left_out)
{
    struct machine machine = machine_of((struct device){.speed = 0.01, .startup = 5}, 1);
    add(&machine, (struct device){.speed = 1}, 1);
    machine.work = profiles[_i];
    ck_assert_double_le(run(&machine), 1.001);
    ck_assert_uint_eq(machine.workers[0].chunks_done, 0);
}
END_TEST

START_TEST(one_that_was_thought_fast_does_not_hold_up_the_end)
{
    struct machine machine = machine_of((struct device){.speed = 0.01, .believed = 0.5}, 1);
    add(&machine, (struct device){.speed = 1}, 1);
    machine.work = _i ? rising : even;
    ck_assert_double_le(run(&machine), 1.05);
    for (int loop = 0; loop < 3; loop++)
        ck_assert_double_le(run(&machine), 1.05);
    if (machine.work == even)
        ck_assert_uint_eq(machine.workers[0].chunks_done, 0);
}
END_TEST

START_TEST(a_slower_device_helps_with_a_long_loop)
{
    struct machine machine = machine_of((struct device){.speed = 0.015, .startup = 0.2}, 1);
    add(&machine, (struct device){.speed = 0.1}, 1);
    machine.work = profiles[_i];
    ck_assert_double_le(run(&machine), machine.work == even ? 9.2 : 10);
}
END_TEST

START_TEST(a_slower_device_stays_out_where_its_start_would_outlast_the_loop)
{
    struct machine machine = machine_of((struct device){.speed = 1.5, .startup = 0.2}, 1);
    add(&machine, (struct device){.speed = 10}, 1);
    ck_assert_double_le(run(&machine), 0.1001);
}
END_TEST

START_TEST(a_slower_device_stays_out_where_one_index_would)
{
    struct machine machine = machine_of((struct device){.speed = 0.01}, 1);
    add(&machine, (struct device){.speed = 0.1}, 1);
    machine.total = 8;
    ck_assert_double_le(run(&machine), 10.001);
}
END_TEST

START_TEST(a_long_start_is_remembered)
{
    struct machine machine = machine_of((struct device){.speed = 0.1, .startup = 3}, 1);
    add(&machine, (struct device){.speed = 0.5}, 1);
    ck_assert_double_gt(run(&machine), 3);
    ck_assert_double_le(run(&machine), 2.001);
}
END_TEST

START_TEST(unlike_peers_share_by_their_true_speeds)
{
    struct machine machine = machine_of((struct device){.speed = 1, .believed = 2}, 1);
    add(&machine, (struct device){.speed = 3, .believed = 1}, 1);
    machine.work = profiles[_i];
    for (int loop = 0; loop < 3; loop++)
        ck_assert_double_le(run(&machine), 1.08 / 4);
}
END_TEST

Suite *test_suite(void)
{
    Suite *const suite = suite_create("schedules");
    TCase *const all = test_case(suite, "all");
    tcase_add_loop_test(all, every_index_is_dealt_within_the_limits, 0, CLU_LENGTH(schedules));
    tcase_add_loop_test(all, alike_devices_all_get_work, 0, CLU_LENGTH(schedules));

    TCase *const adaptive = test_case(suite, "adaptive");
    const int shapes = CLU_LENGTH(profiles);
    tcase_add_loop_test(adaptive, alike_devices_share_uneven_work_evenly, 0, shapes);
    tcase_add_test(adaptive, a_device_alone_gets_few_chunks);
    tcase_add_test(adaptive, chunks_stay_large_where_small_ones_are_no_shorter);
    tcase_add_test(adaptive, a_slow_first_chunk_does_not_condemn_a_device);
    tcase_add_loop_test(adaptive, a_device_a_hundred_times_slower_is_left_out, 0, shapes);
    tcase_add_loop_test(adaptive, one_that_was_thought_fast_does_not_hold_up_the_end, 0, 2);
    tcase_add_loop_test(adaptive, a_slower_device_helps_with_a_long_loop, 0, shapes);
    tcase_add_test(adaptive, a_slower_device_stays_out_where_its_start_would_outlast_the_loop);
    tcase_add_test(adaptive, a_slower_device_stays_out_where_one_index_would);
    tcase_add_test(adaptive, a_long_start_is_remembered);
    tcase_add_loop_test(adaptive, unlike_peers_share_by_their_true_speeds, 0, shapes);
    return suite;
}

/* The drop-in's choices, on simulated machines and with the real performance model. */
#include "preload/library.h"
#include "preload/policy.h"
#include "preload/probe.h"
#include "support/support.h"

#include <stdlib.h>

enum { CORES = 16, CALLS = 2000, LEARNING_CALLS = 8 };

struct machine {
    double host_flops;
    double device_flops, device_bytes, device_latency;
};

static const struct machine machines[] = {
    {1.2e12, 100e12, 40e9, 0.3e-3}, /* the one that is guessed */
    {4e12, 50e12, 10e9, 1e-3},      /* a faster host and a slower link */
    {1.2e12, 0.3e12, 8e9, 0.5e-3},  /* a GPU that never wins */
    {5e9, 100e12, 40e9, 0.3e-3},    /* the reference BLAS */
    {4e12, 1.3e12, 20e9, 0.3e-3},   /* a fast link to slow arithmetic, as a GeForce in double */
};

#define LINK(name) .name = (name),
struct clb_library clb_library = {CLB_MODEL_IMPORTS(LINK)};

bool clb_load_model_functions(void)
{
    return true;
}

static struct clb_policy policy;

static struct clb_job job_of(clutil_level3_routine routine, size_t m, size_t n, size_t k)
{
    const clutil_level3_problem problem = {.routine = routine,
                                           .type = CLUTIL_FLOAT,
                                           .side = CLUTIL_RIGHT,
                                           .triangle = CLUTIL_LOWER,
                                           .m = m,
                                           .n = n,
                                           .k = k};
    return clb_job_for((struct clb_machine){.cores = CORES, .has_blas = true},
                       &(struct clb_request){routine, CLUTIL_FLOAT, .level3 = problem});
}

static struct clb_job square(size_t n)
{
    return job_of(CLUTIL_LEVEL3_GEMM, n, n, n);
}

static double true_seconds(const struct machine *machine, enum clb_side side, size_t size)
{
    const double n = (double)size, flops = 2 * n * n * n;
    if (side == CLB_HOST)
        return 20e-6 + flops / machine->host_flops;
    return machine->device_latency + flops / machine->device_flops +
           12 * n * n / machine->device_bytes;
}

static enum clb_side call(const struct machine *machine, size_t n, bool ready, double slowdown)
{
    const struct clb_job job = square(n);
    const enum clb_side side = clb_policy_choose(&policy, &job, ready);
    clb_policy_record(&policy, &job, side, slowdown * true_seconds(machine, side, n));
    return side;
}

static double probe_seconds;

static double simulate(enum clb_side side, const struct clb_request *request, const void *machine)
{
    probe_seconds += true_seconds(machine, side, request->level3.n);
    return true_seconds(machine, side, request->level3.n);
}

static void probe(const struct machine *machine)
{
    const struct clb_job job = square(16384);
    clb_probe(&job, simulate, machine);
}

static double mean_seconds(const struct machine *machine, size_t n)
{
    double total = 0;
    for (size_t i = 0; i < CALLS; i++)
        total += true_seconds(machine, call(machine, n, true, 1), n);
    return total / CALLS;
}

/* Never much behind the host, and once it has learnt, not much behind the devices either. */
static void assert_near_the_best(const struct machine *machine, size_t n)
{
    const double early = mean_seconds(machine, n), late = mean_seconds(machine, n);
    const double host = true_seconds(machine, CLB_HOST, n);
    const double devices = true_seconds(machine, CLB_DEVICES, n);
    ck_assert_msg(early < 1.05 * host && late < 1.05 * host && late < 1.3 * devices + 2e-3,
                  "n = %zu takes %g s and then %g, against %g on the host and %g on the devices", n,
                  early, late, host, devices);
}

START_TEST(every_size_settles_on_the_faster_side)
{
    probe(&machines[_i]);
    for (size_t n = 128; n <= 16384; n += n / 4) {
        for (size_t i = 0; i < LEARNING_CALLS; i++)
            call(&machines[_i], n, true, 1);
        assert_near_the_best(&machines[_i], n);
    }
}
END_TEST

START_TEST(a_short_probe_places_the_first_huge_call)
{
    const struct machine *const machine = &machines[_i];
    const size_t n = 32768;
    const bool faster = true_seconds(machine, CLB_DEVICES, n) < true_seconds(machine, CLB_HOST, n);
    probe(machine);
    ck_assert(probe_seconds < 0.5);
    ck_assert_int_eq(call(machine, n, false, 1), faster ? CLB_DEVICES : CLB_HOST);
    ck_assert_int_eq(call(machine, n, true, 1), faster ? CLB_DEVICES : CLB_HOST);
}
END_TEST

START_TEST(slower_devices_get_another_chance_for_one_percent)
{
    const struct machine *const slow = &machines[2];
    probe(slow);
    double spent = 0;
    const struct clb_job job = square(8192);
    while (spent < 1000 && clb_policy_choose(&policy, &job, false) == CLB_HOST)
        spent += true_seconds(slow, CLB_HOST, 8192);
    ck_assert(spent > 140 && spent < 160);
    probe(machines);
    ck_assert_int_eq(call(machines, 8192, true, 1), CLB_DEVICES);
}
END_TEST

/* For 0.1 s after a call of the host's, its spinning threads make the devices ten times slower. */
START_TEST(a_host_that_spins_does_not_keep_the_calls)
{
    const struct clb_job job = square(2048);
    probe(machines);
    double since_host = 0;
    size_t offloaded = 0;
    for (size_t i = 0; i < 100; i++) {
        const enum clb_side side = clb_policy_choose(&policy, &job, true);
        const double seconds =
            true_seconds(machines, side, 2048) * (side == CLB_DEVICES && since_host < 0.1 ? 10 : 1);
        clb_policy_record(&policy, &job, side, seconds);
        since_host = side == CLB_HOST ? 0 : since_host + seconds;
        offloaded += side == CLB_DEVICES;
    }
    ck_assert_uint_eq(offloaded, 100);
}
END_TEST

START_TEST(one_middling_call_opens_nothing)
{
    ck_assert_int_eq(call(machines, 128, false, 100), CLB_HOST); /* the host starts its threads */
    ck_assert_int_eq(call(machines, 8192, false, 1), CLB_HOST);
}
END_TEST

START_TEST(one_huge_call_opens_the_devices)
{
    ck_assert_int_eq(call(machines, 16384, false, 1), CLB_DEVICES);
}
END_TEST

START_TEST(many_middling_calls_open_the_devices)
{
    double spent = 0;
    while (spent < 10 && call(machines, 2048, false, 1) == CLB_HOST)
        spent += true_seconds(machines, CLB_HOST, 2048);
    ck_assert(spent > 1 && spent < 3);
}
END_TEST

START_TEST(calls_that_would_gain_nothing_never_open_them)
{
    size_t offloaded = 0;
    for (size_t i = 0; i < 100000; i++)
        offloaded += call(machines, 256, false, 1) == CLB_DEVICES;
    ck_assert_uint_eq(offloaded, 0);
}
END_TEST

START_TEST(a_slow_first_offload_is_forgiven)
{
    ck_assert_int_eq(call(machines, 4096, true, 100), CLB_DEVICES);
    ck_assert_int_eq(call(machines, 4096, true, 1), CLB_DEVICES);
}
END_TEST

START_TEST(a_busy_gpu_is_left_and_later_tried_again)
{
    const struct machine busy = {1.2e12, 0.5e12, 40e9, 0.3e-3};
    assert_near_the_best(machines, 2048);
    assert_near_the_best(&busy, 2048);
    assert_near_the_best(machines, 2048);
}
END_TEST

START_TEST(a_slow_blas_is_relieved_of_moderate_calls)
{
    const struct machine *const reference = &machines[3];
    size_t kept = 0;
    while (kept < CALLS && call(reference, 512, false, 1) == CLB_HOST)
        kept++;
    ck_assert_uint_lt(kept, 50);
    for (size_t n = 512; n >= 256; n /= 2)
        ck_assert(mean_seconds(reference, n) < true_seconds(reference, CLB_HOST, n) / 5);
}
END_TEST

/* NumPy on an H200 and 16 virtual cores, in ms. The devices are seldom at their best. */
static const struct measurement {
    size_t n;
    double host, devices, devices_at_best;
} h200[] = {
    {16384, 8007, 105.7, 90.9}, {8192, 1077, 25.8, 19.4}, {4096, 180.7, 9.96, 5.9},
    {2048, 30.6, 3.62, 2.3},    {1024, 2.51, 2.87, 1.2},  {768, 1.18, 1.5, 0.9},
    {512, 0.398, 1, 0.7},       {256, 0.097, 0.73, 0.57}, {128, 0.041, 0.41, 0.3},
};

/* The host's first `calls` calls at a size, and again after each `period`, take `ms` longer. */
static const struct stall {
    size_t calls, period;
    double ms;
} stalls[] = {{0, CALLS, 0}, {1, CALLS, 15.3}, {20, CALLS, 13.3},
              {1, 2, 13.3},  {10, 50, 15.3},   {1, CALLS, 5000}};

/* Returns how many of CALLS calls were offloaded. */
static size_t replay(const struct measurement *measured, const struct stall *stall)
{
    const struct clb_job job = square(measured->n);
    size_t counts[CLB_SIDES] = {0};
    for (size_t i = 0; i < CALLS; i++) {
        const enum clb_side side = clb_policy_choose(&policy, &job, true);
        const size_t nth = counts[side]++;
        const double ms[CLB_SIDES] = {
            [CLB_HOST] = measured->host + (nth % stall->period < stall->calls ? stall->ms : 0),
            [CLB_DEVICES] = nth % 4 == 3 ? measured->devices_at_best : measured->devices};
        clb_policy_record(&policy, &job, side, 1e-3 * ms[side]);
    }
    return counts[CLB_DEVICES];
}

START_TEST(a_host_that_stalls_keeps_the_sizes_that_it_wins)
{
    const size_t sizes = sizeof h200 / sizeof *h200;
    const bool rising = _i % 2;
    for (size_t i = 0; i < sizes; i++) {
        const struct measurement *const measured = &h200[rising ? sizes - 1 - i : i];
        const size_t offloaded = replay(measured, &stalls[_i / 2]);
        const double host_share = (double)(CALLS - offloaded) / CALLS;
        const bool good = measured->n <= 1024
                              ? offloaded == 0
                              : host_share * measured->host < 0.02 * measured->devices;
        ck_assert_msg(good, "%zu calls offloaded at n = %zu", offloaded, measured->n);
    }
}
END_TEST

START_TEST(a_host_that_recovers_wins_its_calls_back)
{
    const struct measurement small = {256, 0.097, 0.73, 0.57};
    const struct stall crowded = {CALLS, CALLS, 13.3}, waking = {1, CALLS, 13.3};
    ck_assert_uint_gt(replay(&small, &crowded), CALLS * 9 / 10);
    for (size_t i = 0; i < 3; i++)
        replay(&small, &waking);
    ck_assert_uint_eq(replay(&small, &waking), 0);
}
END_TEST

START_TEST(trials_of_a_slower_gpu_cost_under_two_percent)
{
    const struct measurement slow_gpu = {2048, 30.6, 90, 80};
    replay(&slow_gpu, stalls);
    const size_t trials = replay(&slow_gpu, stalls);
    ck_assert_uint_gt(trials, 0);
    ck_assert((double)trials * slow_gpu.devices < 0.02 * CALLS * slow_gpu.host);
}
END_TEST

/* The leading terms of LAPACK Working Note 41, and the elements read and written, for m = 200,
 * n = 300 and k = 500 with A on the right. */
static const struct {
    clutil_level3_routine routine;
    double flops, elements;
} costs[] = {
    {CLUTIL_LEVEL3_GEMM, 60e6, 310e3}, {CLUTIL_LEVEL3_SYMM, 36e6, 165e3},
    {CLUTIL_LEVEL3_SYRK, 45e6, 195e3}, {CLUTIL_LEVEL3_SYR2K, 90e6, 345e3},
    {CLUTIL_LEVEL3_TRMM, 18e6, 165e3}, {CLUTIL_LEVEL3_TRSM, 18e6, 165e3},
};

START_TEST(each_routine_counts_its_own_work)
{
    const struct clb_job job = job_of(costs[_i].routine, 200, 300, 500);
    ck_assert_double_eq(job.flops, costs[_i].flops);
    ck_assert_double_eq(job.bytes, costs[_i].elements * sizeof(float));
}
END_TEST

START_TEST(a_solve_is_measured_apart_from_products)
{
    const struct clb_job solve = job_of(CLUTIL_LEVEL3_TRSM, 8192, 8192, 0);
    const struct clb_job product = job_of(CLUTIL_LEVEL3_TRMM, 8192, 8192, 0);
    probe(machines);
    ck_assert(clb_has_peak(&product, CLB_DEVICES) && !clb_has_peak(&solve, CLB_DEVICES));
    clb_probe(&solve, simulate, &machines[2]);
    ck_assert_int_eq(clb_policy_choose(&policy, &solve, true), CLB_HOST);
    ck_assert_int_eq(clb_policy_choose(&policy, &product, true), CLB_DEVICES);
}
END_TEST

START_TEST(a_slow_routine_leaves_the_others_on_the_devices)
{
    const struct clb_job gemm = square(4096);
    struct clb_job symm = gemm;
    symm.routine = CLUTIL_LEVEL3_SYMM;
    for (size_t i = 0; i < LEARNING_CALLS; i++)
        clb_policy_record(&policy, &symm, CLB_DEVICES, 1);
    ck_assert_int_eq(clb_policy_choose(&policy, &symm, true), CLB_HOST);
    ck_assert_int_eq(clb_policy_choose(&policy, &gemm, true), CLB_DEVICES);
}
END_TEST

/* ---- LAPACK ---------------------------------------------------------------------------------- */

static struct clb_job lapack_job(clutil_lapack_routine routine, size_t m, size_t n, size_t nrhs)
{
    const clutil_lapack_problem problem = {
        .routine = routine, .m = m, .n = n, .k = n, .nrhs = nrhs};
    return clb_job_for(
        (struct clb_machine){.cores = CORES, .has_blas = true},
        &(struct clb_request){CLB_LAPACK + routine, CLUTIL_DOUBLE, .lapack = problem});
}

/* LAPACK Working Note 41 again, for n = 300 and 10 right-hand sides. */
static const struct {
    clutil_lapack_routine routine;
    size_t m;
    double flops;
} lapack_costs[] = {
    {CLUTIL_LAPACK_GETRF, 500, 36e6},  {CLUTIL_LAPACK_GETRS, 300, 1.8e6},
    {CLUTIL_LAPACK_GESV, 300, 19.8e6}, {CLUTIL_LAPACK_GETRI, 300, 36e6},
    {CLUTIL_LAPACK_POTRF, 300, 9e6},   {CLUTIL_LAPACK_POTRI, 300, 18e6},
    {CLUTIL_LAPACK_TRTRS, 300, 0.9e6}, {CLUTIL_LAPACK_GEQRF, 500, 72e6},
    {CLUTIL_LAPACK_ORMQR, 500, 4.2e6},
};

START_TEST(each_lapack_routine_counts_its_own_work)
{
    ck_assert_double_eq(lapack_job(lapack_costs[_i].routine, lapack_costs[_i].m, 300, 10).flops,
                        lapack_costs[_i].flops);
}
END_TEST

/* dgetrf against 16 cores: on an H100, with slow panels, and with slow arithmetic. */
static const struct lu_machine {
    double column_seconds, flops;
} lu_machines[] = {{5e-6, 20e12}, {40e-6, 20e12}, {5e-6, 0.2e12}};

static double lu_seconds(enum clb_side side, const struct clb_request *request, const void *user)
{
    const struct lu_machine *const machine = user;
    const double n = (double)request->lapack.n, flops = 2 * n * n * n / 3;
    return side == CLB_HOST ? 2e-6 * n + flops / 0.4e12
                            : 0.3e-3 + machine->column_seconds * n + flops / machine->flops;
}

START_TEST(no_size_of_lu_loses_and_large_ones_gain)
{
    const struct lu_machine *const machine = &lu_machines[_i];
    const struct clb_job huge = lapack_job(CLUTIL_LAPACK_GESV, 16384, 16384, 1);
    ck_assert_int_eq(clb_policy_choose(&policy, &huge, false), CLB_DEVICES);
    clb_probe(&huge, lu_seconds, machine);
    for (size_t n = 32768; n >= 128; n -= n / 5) {
        const struct clb_job job = lapack_job(CLUTIL_LAPACK_GETRF, n, n, 0);
        const struct clb_request request = {.lapack.n = n};
        const double seconds[] = {lu_seconds(CLB_HOST, &request, machine),
                                  lu_seconds(CLB_DEVICES, &request, machine)};
        double mean = 0;
        for (size_t i = 0; i < CALLS; i++) {
            const enum clb_side side = clb_policy_choose(&policy, &job, true);
            clb_policy_record(&policy, &job, side, seconds[side]);
            mean += seconds[side] / CALLS;
            ck_assert_msg(i > 0 || seconds[side] < 1.05 * seconds[CLB_HOST],
                          "the first call loses at n = %zu", n);
            ck_assert(i > 0 || n < 16384 || seconds[side] <= seconds[CLB_DEVICES]);
        }
        ck_assert_msg(mean < 1.05 * seconds[CLB_HOST] && mean < 1.5 * seconds[CLB_DEVICES] + 2e-3,
                      "n = %zu takes %g s", n, mean);
    }
}
END_TEST

static void reset(void)
{
    setenv("CLUTIL_CACHE_DIR", test_scratch_dir(), 1);
    clb_rates_open();
    ck_assert(clb_rates_are_open());
}

Suite *test_suite(void)
{
    Suite *const suite = suite_create("offload policy");
    TCase *const all = test_case(suite, "choices");
    tcase_add_checked_fixture(all, reset, NULL);
    tcase_add_loop_test(all, every_size_settles_on_the_faster_side, 0,
                        sizeof machines / sizeof *machines);
    tcase_add_loop_test(all, a_short_probe_places_the_first_huge_call, 0,
                        sizeof machines / sizeof *machines);
    tcase_add_test(all, slower_devices_get_another_chance_for_one_percent);
    tcase_add_test(all, a_host_that_spins_does_not_keep_the_calls);
    tcase_add_test(all, one_middling_call_opens_nothing);
    tcase_add_test(all, one_huge_call_opens_the_devices);
    tcase_add_test(all, many_middling_calls_open_the_devices);
    tcase_add_test(all, calls_that_would_gain_nothing_never_open_them);
    tcase_add_test(all, a_slow_first_offload_is_forgiven);
    tcase_add_test(all, a_busy_gpu_is_left_and_later_tried_again);
    tcase_add_test(all, a_slow_blas_is_relieved_of_moderate_calls);
    tcase_add_loop_test(all, a_host_that_stalls_keeps_the_sizes_that_it_wins, 0,
                        2 * (sizeof stalls / sizeof *stalls));
    tcase_add_test(all, a_host_that_recovers_wins_its_calls_back);
    tcase_add_test(all, trials_of_a_slower_gpu_cost_under_two_percent);
    tcase_add_loop_test(all, each_routine_counts_its_own_work, 0, sizeof costs / sizeof *costs);
    tcase_add_test(all, a_solve_is_measured_apart_from_products);
    tcase_add_test(all, a_slow_routine_leaves_the_others_on_the_devices);
    tcase_add_loop_test(all, each_lapack_routine_counts_its_own_work, 0,
                        sizeof lapack_costs / sizeof *lapack_costs);
    tcase_add_loop_test(all, no_size_of_lu_loses_and_large_ones_gain, 0,
                        sizeof lu_machines / sizeof *lu_machines);
    return suite;
}

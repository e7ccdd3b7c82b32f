/* Partitions, on simulated devices. */
#include "schedule/partition.h"
#include "support/support.h"

#include <stdlib.h>

enum { DEVICES = 3, TOTAL = 1 << 16, GROUP = 16, RUNS = 1000 };

static const bool all_able[DEVICES] = {true, true, true};
static struct clu_part parts[DEVICES];
static struct clu_partition partition;
static size_t ends[DEVICES];

/* With the guess that the devices are alike. */
static void begin(const double capacities[DEVICES])
{
    for (size_t i = 0; i < DEVICES; i++)
        parts[i] = (struct clu_part){.speed = 1, .capacity = capacities ? capacities[i] : 1};
    partition = (struct clu_partition){.count = DEVICES, .moving_seconds = 0.01, .parts = parts};
    clu_partition_share_out(&partition);
}

static double share_of(size_t device)
{
    return (double)(ends[device] - (device ? ends[device - 1] : 0)) / TOTAL;
}

/* Speeds are in runs per second. Noise only adds time, up to that share of it. */
static void simulate(const double speeds[DEVICES], double noise)
{
    static unsigned short seed[3];
    for (size_t run = 0; run < RUNS; run++) {
        double seconds[DEVICES];
        clu_partition_cut(&partition, all_able, TOTAL, GROUP, ends);
        for (size_t i = 0; i < DEVICES; i++)
            seconds[i] = share_of(i) / speeds[i] * (1 + noise * erand48(seed));
        clu_partition_observe(&partition, ends, seconds);
    }
}

#define ASSERT_SHARES(first, second, tolerance)                                                    \
    do {                                                                                           \
        ck_assert_double_eq_tol(share_of(0), first, tolerance);                                    \
        ck_assert_double_eq_tol(share_of(1), second, tolerance);                                   \
        ck_assert_uint_eq(ends[DEVICES - 1], TOTAL);                                               \
    } while (0)

START_TEST(shares_settle_in_proportion_to_speed_and_follow_a_change)
{
    begin(NULL);
    simulate((double[]){10, 30, 60}, 0);
    ASSERT_SHARES(0.1, 0.3, 0.005);
    ck_assert_uint_eq(partition.moves, 2);
    simulate((double[]){50, 25, 25}, 0.1);
    ASSERT_SHARES(0.5, 0.25, 0.05);
}
END_TEST

START_TEST(shares_stay_put_under_noise)
{
    begin(NULL);
    simulate((double[]){30, 30, 30}, 0.3);
    ck_assert_uint_eq(partition.moves, 1);
}
END_TEST

START_TEST(shares_stay_put_while_a_move_would_cost_more_than_it_saves)
{
    begin(NULL);
    partition.moving_seconds = 1000;
    simulate((double[]){10, 30, 60}, 0);
    ck_assert_uint_eq(partition.moves, 1);
}
END_TEST

START_TEST(a_share_keeps_within_its_memory_if_the_data_fits_at_all)
{
    begin((double[]){0.2, 0.5, 1});
    simulate((double[]){80, 10, 30}, 0);
    ASSERT_SHARES(0.2, 0.2, 0.005);
    begin((double[]){0.1, 0.1, 0.1});
    simulate((double[]){80, 10, 10}, 0);
    ASSERT_SHARES(0.8, 0.1, 0.005);
}
END_TEST

START_TEST(a_device_that_cannot_help_gets_nothing)
{
    begin(NULL);
    simulate((double[]){50, 0.5, 50}, 0);
    ASSERT_SHARES(0.5, 0, 0.005);
    ck_assert_uint_eq(ends[0], ends[1]);
}
END_TEST

START_TEST(cuts_are_in_order_and_at_multiples)
{
    begin(NULL);
    for (unsigned mask = 1; mask < 1 << DEVICES; mask++) {
        const bool able[DEVICES] = {mask & 1, mask & 2, mask & 4};
        for (size_t total = 1; total < 5000; total += 1 + total / 8) {
            const size_t multiple = 1 + total % 23;
            clu_partition_cut(&partition, able, total, multiple, ends);
            for (size_t i = 0, start = 0; i < DEVICES; start = ends[i++])
                if (ends[i] < start || (!able[i] && ends[i] > start) ||
                    (ends[i] != total && (ends[i] % multiple || i == DEVICES - 1)))
                    ck_abort_msg("of %zu, device %zu has %zu to %zu", total, i, start, ends[i]);
        }
    }
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("partition");
    TCase *tests = test_case(suite, "simulated");
    tcase_add_test(tests, shares_settle_in_proportion_to_speed_and_follow_a_change);
    tcase_add_test(tests, shares_stay_put_under_noise);
    tcase_add_test(tests, shares_stay_put_while_a_move_would_cost_more_than_it_saves);
    tcase_add_test(tests, a_share_keeps_within_its_memory_if_the_data_fits_at_all);
    tcase_add_test(tests, a_device_that_cannot_help_gets_nothing);
    tcase_add_test(tests, cuts_are_in_order_and_at_multiples);
    return suite;
}

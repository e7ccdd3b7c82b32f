/* Problems of many tiles, on one device opened twice, with a tight budget. */
#include "cases.h"

#include <math.h>

static clutil_context *twins;

static void open_twins(void)
{
    twins = product_context("0,0", "400K");
}

static void close_twins(void)
{
    ASSERT_OK(clutil_close(twins));
}

/* So that neither device does all the work while the other compiles. */
static void prepare_twins(clutil_type type)
{
    for (size_t i = 0; i < 2; i++)
        ASSERT_HANDLE(clutil_gemm_prepare(clutil_device_at(twins, i), type));
}

/* Complex floats take every form, since only they tell all forms apart. The other types take every
 * seventh, and 7 shares no factor with a routine's number of forms. */
START_TEST(every_form_in_tiles)
{
    const clutil_type type = (clutil_type)_i;
    SKIP_WITHOUT(type, clutil_device_at(twins, 0));

    const bool all = type == CLUTIL_COMPLEX_FLOAT;
    const size_t order = type == CLUTIL_FLOAT ? 261 : 151;
    for (EACH_ROUTINE(routine))
        for (unsigned i = 0; level3_exists(routine, type) && i < (all ? level3_forms(routine) : 4);
             i++)
            level3_run(twins,
                       (struct level3_case){routine, type, 7 * i + (unsigned)type, order,
                                            i % 5 == 0 ? order - 14 : 23, 0.5 - I,
                                            i % 3 == 0 ? 0 : 2 + I, .interleaved = i % 7 == 2},
                       NULL);
}

/* The other size is many strips, more than a budget holds at once, or many k-blocks. */
START_TEST(a_long_factor_streams_past)
{
    clutil_context *const context = product_context("0,0", "100K");
    for (EACH_ROUTINE(routine))
        for (size_t form = 0; form < 4; form += 3)
            level3_run(context,
                       (struct level3_case){routine, CLUTIL_COMPLEX_FLOAT, form, 61, 401, 0.3 - I,
                                            .beta = 2},
                       NULL);
    ASSERT_OK(clutil_close(context));
}

/* With room, a tile is so large that the device halves it in turn. */
START_TEST(large_tiles_are_halved)
{
    clutil_context *const context = product_context("0,0", NULL);
    for (EACH_ROUTINE(routine))
        for (size_t form = 1; level3_exists(routine, CLUTIL_FLOAT) && form < 3; form++)
            level3_run(context,
                       (struct level3_case){routine, CLUTIL_FLOAT, form, 555, 7, 0.3, .beta = 2},
                       NULL);
    ASSERT_OK(clutil_close(context));
}

struct count {
    size_t done, total;
};

static void count_up(size_t done, size_t total, void *user)
{
    struct count *const count = user;
    ck_assert(done > count->done && done <= total);
    ck_assert(count->total == 0 || count->total == total);
    *count = (struct count){done, total};
}

START_TEST(progress_and_stats_count_the_tiles_of_both_devices)
{
    prepare_twins(CLUTIL_FLOAT);
    for (EACH_ROUTINE(routine)) {
        struct count count = {0};
        clutil_gemm_stats stats[2];
        const clutil_gemm_options options = {sizeof options, count_up, &count, stats,
                                             .stats_count = 2};
        level3_run(twins,
                   (struct level3_case){routine, CLUTIL_FLOAT, routine, 301, 279, 2, .beta = 1},
                   &options);
        ck_assert_uint_gt(count.total, 3);
        ck_assert_uint_eq(count.done, count.total);
        ck_assert_uint_eq(stats[0].tiles + stats[1].tiles, count.total);
        ck_assert_double_eq_tol(stats[0].share + stats[1].share, 1, 1e-9);
        for (size_t i = 0; i < 2; i++)
            ck_assert_msg(stats[i].tiles > 0 && stats[i].share > 0 && stats[i].kernel &&
                              stats[i].bytes_to_device > 0 && stats[i].bytes_from_device > 0 &&
                              stats[i].failure == CLUTIL_OK,
                          "routine %d shows no work on device %zu", routine, i);
    }
}

static double largest_of(clutil_context *context, const struct level3_data *data)
{
    double largest = -1;
    const clutil_gemm_options options = {sizeof options, .largest = &largest};
    ASSERT_OK(clutil_level3(context, &data->problem, &options));
    return largest;
}

/* The NaNs that the routine must ignore do not count, and one in any corner of a factor does. Two
 * devices might split k, and report partial sums. */
START_TEST(the_largest_magnitude_is_found_in_any_tile)
{
    clutil_context *const context = product_context("0", "400K");
    for (EACH_ROUTINE(routine)) {
        struct level3_data *const data = level3_create(
            (struct level3_case){routine, CLUTIL_COMPLEX_FLOAT, routine, 151, 70, .alpha = 3});
        const double reported = largest_of(context, data);
        const float *const c = data->problem.c, *const end = (float *)(data->array + data->bytes);
        double largest = 0;
        for (const float *real = c; real < end; real++)
            largest = fabsf(*real) > largest ? fabsf(*real) : largest;
        ck_assert_msg(reported >= 0.99999 * largest && reported < 2 * largest,
                      "routine %d reports %g, not %g", routine, reported, largest);
        level3_check(data);

        for (size_t corner = 0; corner <= 69; corner += 69) {
            float *const a = (float *)(data->array + data->offsets[0]);
            a[2 * corner * (data->problem.lda + 1)] = NAN;
            ck_assert_msg(largest_of(context, data) == INFINITY, "routine %d hides a NaN", routine);
            memcpy(data->array, data->before, data->bytes);
        }
        level3_free(data);
    }
    ASSERT_OK(clutil_close(context));
}

START_TEST(the_bits_are_the_same_in_every_run)
{
    for (EACH_ROUTINE(routine)) {
        struct level3_data *const data = level3_create(
            (struct level3_case){routine, CLUTIL_FLOAT, 5UL * routine, 261, 170, 0.3, .beta = 0.7});
        ASSERT_OK(clutil_level3(twins, &data->problem, NULL));
        memcpy(data->expected, data->array, data->bytes);
        for (size_t run = 0; run < 3; run++) {
            memcpy(data->array, data->before, data->bytes);
            ASSERT_OK(clutil_level3(twins, &data->problem, NULL));
            ck_assert_msg(memcmp(data->array, data->expected, data->bytes) == 0,
                          "routine %d gives other bits", routine);
        }
        level3_free(data);
    }
}

Suite *test_suite(void)
{
    Suite *const suite = suite_create("level3-tiles");
    TCase *const tiles = test_case(suite, "tiles");
    tcase_add_checked_fixture(tiles, open_twins, close_twins);
    tcase_add_loop_test(tiles, every_form_in_tiles, CLUTIL_FLOAT, CLUTIL_COMPLEX_DOUBLE + 1);
    tcase_add_test(tiles, progress_and_stats_count_the_tiles_of_both_devices);
    tcase_add_test(tiles, the_bits_are_the_same_in_every_run);
    TCase *const budgets = test_case(suite, "budgets");
    tcase_add_test(budgets, a_long_factor_streams_past);
    tcase_add_test(budgets, large_tiles_are_halved);
    tcase_add_test(budgets, the_largest_magnitude_is_found_in_any_tile);
    return suite;
}

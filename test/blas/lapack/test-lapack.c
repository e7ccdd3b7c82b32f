/* Every routine's results, in one block and in many. */
#include "cases.h"

#include <clutil-ext.h>
#include <math.h>
#include <stdlib.h>

/* In panels this narrow, factors of the small order stay on the devices, and the large do not. */
enum { NARROW = 13, SMALL = 61, LARGE = 149 };

static clutil_gemm_stats stats[2];
static const clutil_gemm_options watched = {sizeof watched, .stats = stats, .stats_count = 2};

/* The rest of the test has the type that its loop has come to. */
#define TYPE_OF_THIS_TURN(type)                                                                    \
    const clutil_type type = lapack_types[_i];                                                     \
    if (is_double(type) && !product_has_double(test_context))                                      \
    SKIP("no device has double precision")

START_TEST(every_form_is_right)
{
    TYPE_OF_THIS_TURN(type);
    for (EACH_LAPACK(routine))
        for (size_t form = 0; form < lapack_forms(routine); form++) {
            lapack_run(test_context, (struct lapack_case){routine, type, form, .order = 53}, NULL);
            lapack_run(test_context, (struct lapack_case){routine, type, form, 1, .other = 1},
                       NULL);
        }
}

/* Any nearer to singular, and rounding could leave a matrix indefinite. */
START_TEST(residuals_stay_small_at_any_condition)
{
    TYPE_OF_THIS_TURN(type);
    const double epsilon = epsilon_of(type);
    for (EACH_LAPACK(routine)) {
        const double conditions[] = {sqrt(0.1 / epsilon),
                                     (is_cholesky(routine) ? 0.1 : 1) / epsilon};
        for (size_t i = 0; i < 4 && routine != ROUTINE(TRTRS); i++)
            lapack_run(
                test_context,
                (struct lapack_case){routine, type, 3 * i, 70, .condition = conditions[i / 2]},
                NULL);
    }
}

/* As near as LAPACK's testers go, where squares are far out of range. */
START_TEST(qr_is_right_near_underflow_and_overflow)
{
    TYPE_OF_THIS_TURN(type);
    const int limit = is_double(type) ? -DBL_MIN_EXP - DBL_MANT_DIG : -FLT_MIN_EXP - FLT_MANT_DIG;
    for (size_t i = 0; i < 16; i++) {
        struct lapack_case wanted = {ROUTINE(GELS), type, i / 2, 53,
                                     .exponent = i % 2 ? limit + 4 : -limit - 4};
        lapack_run(test_context, wanted, NULL);
        wanted.routine = ROUTINE(GEQRF);
        lapack_run(test_context, wanted, NULL);
    }
}

/* A GPU's panels are wider, and it would take long to check several. */
START_TEST(panels_of_the_usual_width)
{
    static const clutil_lapack_routine routines[] = {ROUTINE(GESV), ROUTINE(POSV), ROUTINE(GELS)};
    const bool on_cpu =
        clutil_device_describe(clutil_queue_device(test_queue))->kind == CLUTIL_DEVICE_CPU;
    const size_t order = on_cpu ? 401 : 601;
    lapack_run(
        test_context,
        (struct lapack_case){routines[_i], CLUTIL_FLOAT, (size_t)_i, order, .shorter = order - 9},
        NULL);
}

START_TEST(every_form_is_right_in_blocks_on_two_devices)
{
    TYPE_OF_THIS_TURN(type);
    clutil_context *const context = lapack_context("0,0", type, SMALL, NARROW);
    for (EACH_LAPACK(routine))
        for (size_t form = 0; form < lapack_forms(routine); form++) {
            lapack_run(context,
                       (struct lapack_case){routine, type, form, SMALL, .other = 2 * NARROW + 1},
                       &watched);
            ck_assert(stats[0].tiles + stats[1].tiles > 2);
            ck_assert(!stats[0].failure && !stats[1].failure);
        }
    ASSERT_OK(clutil_close(context));
}

START_TEST(factors_that_exceed_the_budget_pass_through)
{
    const clutil_type type = lapack_types[_i];
    clutil_context *const context = lapack_context(_i ? "0,0" : "0", type, LARGE, 7);
    for (EACH_LAPACK(routine))
        for (size_t i = 0; i < 2; i++) {
            const size_t form = (size_t)_i + i * (lapack_forms(routine) - 3 + (size_t)_i);
            lapack_run(context, (struct lapack_case){routine, type, form, LARGE, .other = 15},
                       &watched);
            ck_assert(!stats[0].failure && !stats[1].failure);
        }
    ck_assert_uint_lt(clutil_device_budget(clutil_device_at(context, 0)),
                      clutil_type_size(type) * LARGE * LARGE);
    ASSERT_OK(clutil_close(context));
}

START_TEST(a_second_run_gives_the_same_bits)
{
    clutil_context *const context = lapack_context("0,0", CLUTIL_FLOAT, SMALL, NARROW);
    for (EACH_LAPACK(routine)) {
        struct lapack_data *const data =
            lapack_create(context, (struct lapack_case){routine, CLUTIL_FLOAT, .order = SMALL});
        char *const first = malloc(data->bytes);
        ck_assert_ptr_nonnull(first);
        for (size_t run = 0; run < 3; run++) {
            ASSERT_OK(lapack_call(context, &data->problem));
            if (run == 0)
                memcpy(first, data->array, data->bytes);
            ck_assert(memcmp(first, data->array, data->bytes) == 0);
            lapack_restore(data);
        }
        free(first);
        lapack_free(data);
    }
    ASSERT_OK(clutil_close(context));
}

static void follow(size_t done, size_t total, void *user)
{
    size_t *const seen = user;
    ck_assert(done > *seen && done - *seen <= NARROW && total == SMALL + 3);
    *seen = done;
}

START_TEST(progress_and_stats_account_for_every_column)
{
    clutil_context *const context = lapack_context("0,0", CLUTIL_FLOAT, SMALL, NARROW);
    size_t seen = 0;
    double largest = 0;
    const clutil_gemm_options options = {sizeof options, follow, &seen,
                                         stats,          2,      .largest = &largest};
    lapack_run(context, (struct lapack_case){ROUTINE(GESV), CLUTIL_FLOAT, .order = SMALL},
               &options);
    ck_assert_uint_eq(seen, SMALL + 3);
    ck_assert(isinf(largest));
    ck_assert(stats[0].tiles > 0 && stats[1].tiles > 0 && stats[0].kernel && stats[1].kernel);
    ck_assert_uint_eq(stats[0].tiles + stats[1].tiles, SMALL / NARROW + 2);
    ck_assert_double_eq_tol(stats[0].share + stats[1].share, 1, 1e-9);
    ck_assert_uint_eq(stats[0].bytes_from_device + stats[1].bytes_from_device,
                      sizeof(float) * SMALL * (SMALL + 3));
    /* The factors do not go up again for the solve. */
    ck_assert_uint_eq(stats[0].bytes_to_device + stats[1].bytes_to_device,
                      sizeof(float) * SMALL * (SMALL + 3));
    ASSERT_OK(clutil_close(context));
}

START_TEST(a_fast_device_does_not_wait_for_the_panels_of_another)
{
    setenv("CLUTIL_CACHE_DIR", test_scratch_dir(), 1);
    clutil_context *const context = lapack_context("0,0", CLUTIL_FLOAT, SMALL, NARROW);
    ASSERT_OK(clutil_gemm_set_mode(context, CLUTIL_GEMM_AUTO));
    for (size_t sample = 0; sample < 6; sample++)
        clutil_model_record(clutil_context_model(context), clutil_device_at(context, sample % 2),
                            "gemm float auto", 1e14, 1);
    lapack_run(context, (struct lapack_case){ROUTINE(GESV), CLUTIL_FLOAT, .order = SMALL},
               &watched);
    ck_assert(stats[0].tiles > 0 && stats[1].tiles == 0);
    ASSERT_OK(clutil_close(context));
}

Suite *test_suite(void)
{
    Suite *const suite = suite_create("lapack");
    TCase *const whole = test_case_with_context(suite, "whole");
    tcase_add_loop_test(whole, every_form_is_right, 0, 4);
    tcase_add_loop_test(whole, residuals_stay_small_at_any_condition, 0, 4);
    tcase_add_loop_test(whole, qr_is_right_near_underflow_and_overflow, 0, 4);
    tcase_add_loop_test(whole, panels_of_the_usual_width, 0, 3);
    tcase_add_loop_test(whole, every_form_is_right_in_blocks_on_two_devices, 0, 4);
    TCase *const blocks = test_case(suite, "blocks");
    tcase_add_loop_test(blocks, factors_that_exceed_the_budget_pass_through, 0, 2);
    tcase_add_test(blocks, a_second_run_gives_the_same_bits);
    tcase_add_test(blocks, progress_and_stats_account_for_every_column);
    tcase_add_test(blocks, a_fast_device_does_not_wait_for_the_panels_of_another);
    return suite;
}

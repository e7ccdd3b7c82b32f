/* What gemm guesses of a device, what it records, and what measurements may change. */
#include "driver/strict.h"
#include "support/products.h"

#include "gemm/measure.h"
#include "gemm/rates.h"

#include <stdio.h>
#include <stdlib.h>

#define WORK "gemm float auto"

static clutil_device_facts gpu(const char *vendor, size_t capability, size_t units, size_t mhz)
{
    return (clutil_device_facts){.vendor = vendor,
                                 .kind = CLUTIL_DEVICE_GPU,
                                 .nvidia_capability = capability,
                                 .compute_units = units,
                                 .clock_mhz = mhz};
}

/* Against the makers' figures, in TFLOP/s. */
START_TEST(the_first_guess_is_near_the_data_sheet)
{
    const struct {
        clutil_device_facts facts;
        enum clb_precision precision;
        double peak;
    } cards[] = {
        {gpu("NVIDIA", 89, 128, 2520), CLB_SINGLE, 82.6}, /* RTX 4090 */
        {gpu("NVIDIA", 89, 128, 2520), CLB_DOUBLE, 1.3},
        {gpu("NVIDIA", 86, 20, 1777), CLB_SINGLE, 9.1},            /* RTX 3050 */
        {gpu("NVIDIA", 80, 108, 1410), CLB_DOUBLE, 9.7},           /* A100 */
        {gpu("NVIDIA", 90, 132, 1980), CLB_DOUBLE, 34},            /* H200 */
        {gpu("Intel(R) Corporation", 0, 96, 1300), CLB_SINGLE, 2}, /* Iris Xe */
    };
    for (size_t i = 0; i < sizeof cards / sizeof *cards; i++)
        ck_assert_double_eq_tol(
            1e-12 * clb_guess_peak(&cards[i].facts, cards[i].precision) / cards[i].peak, 1, 0.05);
}

static char plan_line[512];

static void keep_plan(clutil_log_level level, const char *message, void *user)
{
    (void)level;
    (void)user;
    if (strstr(message, " jobs of "))
        snprintf(plan_line, sizeof plan_line, "%s", message);
}

/* Each has a model of its own, unless given the folder of an earlier one. */
static clutil_context *open_in(const char *devices, const char *folder)
{
    const clutil_open_options options = {
        .size = sizeof options, .devices = devices, .cache_dir = folder, .logger = keep_plan};
    clutil_context *const context = clutil_open_with(&options);
    ASSERT_OK(clutil_gemm_set_mode(context, CLUTIL_GEMM_AUTO));
    return context;
}

static void pretend(clutil_context *context, size_t device, const char *work, double rate)
{
    for (int i = 0; i < 3; i++)
        clutil_model_record(clutil_context_model(context), clutil_device_at(context, device), work,
                            rate, 1);
}

START_TEST(a_rate_is_recorded_once_it_outweighs_the_start)
{
    const char *const folder = test_scratch_dir();
    clutil_context *context = open_in("0,0", folder);
    const struct clb_work work = clb_work_of(context, CLB_SINGLE);
    struct clb_sample sample = {0};
    clb_record_flops(&sample, clutil_device_at(context, 0), &work, 1e9, 0.25);
    ck_assert(clb_measured_flops(clutil_device_at(context, 0), &work) == 0);
    clb_record_flops(&sample, clutil_device_at(context, 0), &work, 7e9, 0.25);
    ASSERT_OK(clutil_close(context));

    context = open_in("0,0", folder);
    ck_assert_double_eq_tol(clb_measured_flops(clutil_device_at(context, 1), &work), 16e9, 1e5);
    ASSERT_OK(clutil_gemm_set_mode(context, CLUTIL_GEMM_STRICT));
    const struct clb_work strict = clb_work_of(context, CLB_SINGLE);
    ck_assert(clb_measured_flops(clutil_device_at(context, 0), &strict) == 0);
    ASSERT_OK(clutil_close(context));
}

/* However fast the device, enough multiplies make a sample. */
START_TEST(multiplies_teach_the_model)
{
    enum { EDGE = 1024, MOST_CALLS = 5000 };
    clutil_context *const context = open_in("0", test_scratch_dir());
    const clutil_device *const device = clutil_device_at(context, 0);
    pretend(context, 0, WORK, 1e8); /* so that the plan is compute-bound on any device */
    float *const a = calloc((size_t)2 * EDGE * EDGE, sizeof *a), *const c = a + (size_t)EDGE * EDGE;
    const struct clb_work work = {WORK};
    for (int i = 0; i < MOST_CALLS && clb_measured_flops(device, &work) < 1.01e8; i++)
        ASSERT_OK(clutil_sgemm(context, CLUTIL_COL_MAJOR, CLUTIL_NO_TRANS, CLUTIL_NO_TRANS, EDGE,
                               EDGE, EDGE, 1, a, EDGE, a, EDGE, 0, c, EDGE));
    ck_assert_double_ge(clb_measured_flops(device, &work), 1.01e8);
    free(a);
    ASSERT_OK(clutil_close(context));
}

START_TEST(the_pinned_link_is_timed_once_and_a_guess_is_no_measurement)
{
    strict_look_discrete(STRICT_ALL_DEVICES);
    clutil_context *const context = open_in("0", test_scratch_dir());
    clutil_device *const device = clutil_device_at(context, 0);
    ck_assert(clb_measured_link(device, false) == 0 && clb_measured_link(device, true) == 0);
    const size_t rows = 4096, columns = 2048;
    const struct clb_matrix matrix = {.data = clutil_host_alloc(context, 4 * rows * columns),
                                      .element_size = 4,
                                      .rect = {0, 0, rows, columns},
                                      .ld = rows};
    clb_measure_pinned_link(device, &matrix);
    ck_assert(clb_measured_link(device, true) > 0);
    const size_t writes = strict_commands(STRICT_WRITE);
    clb_measure_pinned_link(device, &matrix);
    ck_assert_uint_eq(strict_commands(STRICT_WRITE), writes);
    ASSERT_OK(clutil_close(context));
}

/* The first device passes for a GPU. Whichever is measured to be slow gets no work. */
START_TEST(measurements_choose_among_unlike_devices)
{
    if (!test_use_two_pocl_devices())
        SKIP("it needs PoCL as the first platform");
    strict_look_like_gpu(1);
    clutil_context *const context = open_in("0,1", test_scratch_dir());
    ASSERT_OK(clutil_gemm_set_mode(context, CLUTIL_GEMM_STRICT));
    pretend(context, (size_t)_i, "gemm float strict", 1e9);
    pretend(context, !_i, "gemm float strict", 1e11);
    clutil_gemm_stats stats[2];
    struct product *const product =
        product_create((struct product_case){.m = 300, .n = 200, .k = 100, .alpha = {1}});
    ASSERT_OK(clutil_gemm(context, &product->problem,
                          &(clutil_gemm_options){.size = sizeof(clutil_gemm_options),
                                                 .stats = stats,
                                                 .stats_count = 2}));
    product_check(product);
    ck_assert(stats[_i].share == 0 && stats[!_i].share == 1);
    ASSERT_OK(clutil_close(context));
}

static const size_t shapes[][3] = {
    {230, 190, 700}, {410, 330, 290}, {700, 61, 1100}, {24, 24, 100000}};

/* Fractions make the order of the sums matter. */
static float *multiply_fractions(clutil_context *context, const size_t shape[3])
{
    const size_t m = shape[0], n = shape[1], k = shape[2];
    float *const a = malloc((m + n) * k * sizeof *a), *const c = malloc(m * n * sizeof *c);
    if (!a || !c)
        abort();
    for (size_t i = 0; i < (m + n) * k; i++)
        a[i] = 1 / (float)(i % 1009 + 1);
    for (size_t i = 0; i < m * n; i++)
        c[i] = 0.1F;
    ASSERT_OK(clutil_sgemm(context, CLUTIL_COL_MAJOR, CLUTIL_NO_TRANS, CLUTIL_NO_TRANS, m, n, k,
                           0.7F, a, m, a + m * k, k, 0.3F, c, m));
    free(a);
    return c;
}

START_TEST(measurements_change_plans_and_no_bits)
{
    static const double rates[][2] = {{1e7, 1e12}, {1e15, 1e7}, {1e15, 1e12}}; /* flops, link */
    size_t changed = 0;
    for (size_t i = 0; i < sizeof shapes / sizeof *shapes; i++) {
        const char *const folder = test_scratch_dir();
        clutil_context *const context = open_in("0,0", folder);
        float *const first = multiply_fractions(context, shapes[i]);
        char first_plan[sizeof plan_line];
        memcpy(first_plan, plan_line, sizeof plan_line);
        for (size_t j = 0; j < sizeof rates / sizeof *rates; j++) {
            for (int n = 0; n < 100; n++) { /* a slower sample counts only by an eighth */
                pretend(context, 0, WORK, rates[j][0]);
                pretend(context, 0, CLUTIL_WORK_UPLOAD, rates[j][1]);
            }
            float *const again = multiply_fractions(context, shapes[i]);
            ck_assert_mem_eq(first, again, shapes[i][0] * shapes[i][1] * sizeof *first);
            changed += strcmp(first_plan, plan_line) != 0;
            free(again);
        }
        free(first);
        ASSERT_OK(clutil_close(context));
    }
    ck_assert_uint_gt(changed, 0);
}

Suite *test_suite(void)
{
    Suite *const suite = suite_create("gemm-rates");
    TCase *const rates = test_case(suite, "rates");
    tcase_add_test(rates, the_first_guess_is_near_the_data_sheet);
    tcase_add_test(rates, a_rate_is_recorded_once_it_outweighs_the_start);
    tcase_add_test(rates, multiplies_teach_the_model);
    tcase_add_test(rates, the_pinned_link_is_timed_once_and_a_guess_is_no_measurement);
    tcase_add_loop_test(rates, measurements_choose_among_unlike_devices, 0, 2);
    tcase_add_test(rates, measurements_change_plans_and_no_bits);
    return suite;
}

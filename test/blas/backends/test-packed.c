/* Every config that can run on the devices in use, against a plain loop. */
#include "backends/packed/shape.h"
#include "backends/selection/self-test.h"
#include "backends/selection/traits.h"
#include "tile-case.h"

#include <math.h>

/* The portable kernels are plain OpenCL C, so a CPU runs them too. */
static bool runs_on(const struct clb_kernel_config *config, const clutil_device *device,
                    enum clb_precision precision)
{
    if (clb_is_double(precision) && !clutil_device_describe(device)->has_double)
        return false;
    struct clb_traits traits;
    ASSERT_OK(clb_traits_read(&traits, device));
    /* Each costs a CPU seconds to compile, and the last type adds nothing to the other three. */
    if (config->suits.family == CLB_ANY_GPU && precision != CLB_COMPLEX_DOUBLE)
        traits.kind = CLUTIL_DEVICE_GPU;
    return clb_config_suits(config, &traits, precision);
}

static void check_config(const struct clb_kernel_config *config, clutil_device *device,
                         enum clb_precision precision)
{
    struct clb_tile_kernel *const kernel = clb_packed_open(config, device, precision);
    ASSERT_HANDLE(kernel);
    ck_assert_msg(clb_self_test(kernel, config) == CLUTIL_OK, "%s fails its self-test: %s",
                  config->name, clutil_last_error());

    tile_case_check_shapes(kernel, 2 * config->block_m + 3, config->block_n + 7,
                           2 * config->block_k + 5);
    tile_case_check(kernel, (struct tile_case){config->block_m, 2 * config->block_n,
                                               config->block_k, .alpha.real = 1, .beta.real = 1});
    /* Deep and narrow, so that it is sliced, either way round. */
    const size_t deep = 40 * config->block_k + 2 * config->min_depth + 1;
    tile_case_check(kernel, (struct tile_case){5, 3, deep, .alpha.real = 2, .may_slice = true});
    tile_case_check(kernel, (struct tile_case){2, 7, deep, .alpha.real = 1, .beta.real = -3,
                                               .margin = 2, .may_slice = true});
    /* No offset in elements reaches this view. */
    tile_case_check(kernel, (struct tile_case){9, 8, 7, .alpha.real = 1, .beta.real = 2,
                                               .margin = 1, .view_offset = 3});
    if (clutil_device_describe(device)->kind != CLUTIL_DEVICE_CPU)
        tile_case_check_cubes_of_ones(kernel);
    kernel->functions->close(kernel);
}

START_TEST(config_matches_the_reference)
{
    const struct clb_kernel_config *const config = &clb_built_in_configs().rows[_i];
    const char *previous = "";
    size_t runs = 0;
    for (size_t i = 0; i < clutil_device_count(test_context); i++) {
        clutil_device *const device = clutil_device_at(test_context, i);
        if (strcmp(previous, clutil_device_describe(device)->name) == 0)
            continue;
        previous = clutil_device_describe(device)->name;
        for (enum clb_precision precision = CLB_SINGLE; precision < CLB_PRECISIONS; precision++)
            if (runs_on(config, device, precision)) {
                check_config(config, device, precision);
                runs++;
            }
    }
    if (runs == 0)
        SKIP("%s suits none of the devices", config->name);
}
END_TEST

/* The widest shape, which few machines would otherwise run. */
START_TEST(the_widest_cpu_kernel_runs_on_any_cpu)
{
    clutil_device *const device = clutil_device_at(test_context, 0);
    if (clutil_device_describe(device)->kind != CLUTIL_DEVICE_CPU)
        SKIP("the first device is no CPU");
    const struct clb_kernel_config *config = clb_built_in_configs().rows;
    while (strcmp(config->name, "cpu-512") != 0 || config->precisions != CLB_FOR_SINGLE)
        config++;
    struct clb_tile_kernel *const kernel = clb_packed_open(config, device, CLB_SINGLE);
    ASSERT_HANDLE(kernel);
    tile_case_check_shapes(kernel, config->mr + 3, config->nr + 1, 11);
    kernel->functions->close(kernel);
}
END_TEST

START_TEST(the_table_is_well_formed)
{
    const struct clb_config_table table = clb_built_in_configs();
    for (const struct clb_kernel_config *row = table.rows; row < table.rows + table.count; row++) {
        ck_assert_msg(!strchr(row->name, ' ') && strcmp(row->name, "clblast") != 0,
                      "\"%s\" cannot stand in a tuning file", row->name);
        ck_assert_msg(row->sources[0] && row->precisions && row->block_m && row->block_n &&
                          row->block_k && row->speed.terms_per_cycle && row->threads &&
                          row->pack_threads && !row->mr == !row->nr,
                      "%s lacks a field", row->name);
        for (const struct clb_kernel_config *other = table.rows; other < row; other++)
            ck_assert_msg(strcmp(row->name, other->name) != 0 ||
                              !(row->precisions & other->precisions),
                          "%s is there twice", row->name);
    }
}
END_TEST

START_TEST(estimates_suit_the_shape)
{
    static const struct {
        size_t m, n, k;
        const char *soonest;
        bool is_sliced;
    } cases[] = {
        {8192, 8192, 8192, "split-wgmma", false}, {512, 1024, 262144, "split-wgmma", true},
        {16384, 16384, 16, "shallow", false},     {1, 512, 65536, "vector", true},
        {256, 256, 128, "direct-", false},
    };
    const struct clb_traits hopper = {CLUTIL_DEVICE_GPU, 90, 4};
    const struct clb_config_table table = clb_built_in_configs();
    struct clb_estimate best = {0, INFINITY};
    const char *name = "";
    for (const struct clb_kernel_config *row = table.rows; row < table.rows + table.count; row++) {
        if (row->accuracy == CLB_TF32 || !clb_config_suits(row, &hopper, CLB_SINGLE))
            continue;
        const struct clb_estimate estimate = clb_estimate_product(
            row, CLB_SINGLE, (struct clb_shape){cases[_i].m, cases[_i].n, cases[_i].k, false}, 132);
        if (estimate.cycles < best.cycles) {
            best = estimate;
            name = row->name;
        }
    }
    ck_assert_msg(strstr(name, cases[_i].soonest), "%s would end soonest", name);
    ck_assert_int_eq(best.slices > 1, cases[_i].is_sliced);
}
END_TEST

Suite *test_suite(void)
{
    Suite *const suite = suite_create("packed");
    tcase_add_test(test_case(suite, "table"), the_table_is_well_formed);
    tcase_add_loop_test(test_case(suite, "estimates"), estimates_suit_the_shape, 0, 5);
    tcase_add_test(test_case_with_context(suite, "small"), the_widest_cpu_kernel_runs_on_any_cpu);
    tcase_add_loop_test(test_case_with_context(suite, "products"), config_matches_the_reference, 0,
                        (int)clb_built_in_configs().count);
    return suite;
}

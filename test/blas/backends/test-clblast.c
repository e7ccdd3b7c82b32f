/* CLBlast as a tile kernel. It compiles slowly on a CPU, so there it gets two precisions of four.
 */
#include "backends/clblast/clblast-kernel.h"
#include "backends/selection/choice.h"
#include "tile-case.h"

#include <clblast_c.h>
#include <limits.h>
#include <pthread.h>

static clutil_device *last_device(clutil_context *context)
{
    return clutil_device_at(context, clutil_device_count(context) - 1);
}

static struct clb_tile_kernel *open_kernel(clutil_context *context, enum clb_precision precision)
{
    struct clb_tile_kernel *const kernel = clb_clblast_open(last_device(context), precision);
    ASSERT_HANDLE(kernel);
    return kernel;
}

static bool on_cpu(void)
{
    return clutil_device_describe(last_device(test_context))->kind == CLUTIL_DEVICE_CPU;
}

static bool tries_double(void)
{
    return !on_cpu() && clutil_device_describe(last_device(test_context))->has_double;
}

static const struct tile_case small_ones = {33, 17, 9, .alpha.real = 1, .all_ones = true};

/* Large enough for CLBlast's scratch and for our packing. */
static void check_large(const struct clb_tile_kernel *kernel, bool trans_b, double beta)
{
    const struct tile_case test = {1030,
                                   1027,
                                   1501,
                                   .trans_a = true,
                                   .trans_b = trans_b,
                                   .alpha.real = 2,
                                   .beta.real = beta,
                                   .margin = 1};
    const struct clb_product product = {
        .a = {CLB_SIDE_A, test.m, test.k, .transposed = true, .stored.ld = test.k},
        .b = {CLB_SIDE_B, test.n, test.k, .stored.ld = test.k},
        .c.ld = test.m,
    };
    ck_assert_uint_gt(kernel->functions->packed_bytes(kernel, &product.a), 0);
    if (on_cpu()) /* elsewhere its threshold varies */
        ck_assert_uint_gt(kernel->functions->scratch_bytes(kernel, &product), 0);
    tile_case_check(kernel, test);
}

START_TEST(real_products_match_the_reference)
{
    const enum clb_precision last = tries_double() ? CLB_DOUBLE : CLB_SINGLE;
    for (enum clb_precision precision = CLB_SINGLE; precision <= last; precision++) {
        struct clb_tile_kernel *const kernel = open_kernel(test_context, precision);
        tile_case_check_shapes(kernel, 67, 35, 41);
        check_large(kernel, false, 0);
        if (!on_cpu()) {
            check_large(kernel, true, -1);
            tile_case_check_cubes_of_ones(kernel);
        }
        kernel->functions->close(kernel);
    }
}
END_TEST

/* What CLBlast's database picks for some GPUs, and never for a CPU. */
START_TEST(a_row_major_kernel_gets_the_transposed_product)
{
    const char *names[] = {"GEMMK", "KREG", "KWG", "KWI", "MDIMA", "MDIMC", "MWG", "NDIMB",
                           "NDIMC", "NWG",  "SA",  "SB",  "STRM",  "STRN",  "VWM", "VWN"};
    const size_t values[] = {1, 4, 1, 1, 4, 4, 16, 4, 4, 16, 0, 0, 0, 0, 4, 4};
    ck_assert_int_eq(CLBlastOverrideParameters(clutil_device_cl_id(last_device(test_context)),
                                               "Xgemm", CLBlastPrecisionSingle,
                                               sizeof values / sizeof values[0], names, values),
                     CLBlastSuccess);

    struct clb_tile_kernel *const kernel = open_kernel(test_context, CLB_SINGLE);
    const struct clb_factor plain_b = {CLB_SIDE_B, 4096, 4096, .stored.ld = 4096};
    ck_assert_uint_eq(kernel->functions->packed_bytes(kernel, &plain_b), 0);
    tile_case_check(kernel, (struct tile_case){67, 35, 41, .trans_a = true, .alpha.real = 1,
                                               .beta.real = 2, .margin = 1});
    check_large(kernel, true, 0);
    kernel->functions->close(kernel);
}
END_TEST

START_TEST(complex_products_match_the_reference)
{
    const enum clb_precision last = tries_double() ? CLB_COMPLEX_DOUBLE : CLB_COMPLEX_SINGLE;
    for (enum clb_precision precision = CLB_COMPLEX_SINGLE; precision <= last; precision++) {
        struct clb_tile_kernel *const kernel = open_kernel(test_context, precision);
        struct tile_case test = {19, 13, 11, true, true, .alpha = {2, -1}, .margin = 2};
        tile_case_check(kernel, test);
        test.conjugated = true;
        test.beta = (struct clb_scalar){0, 3};
        tile_case_check(kernel, test);
        if (!on_cpu())
            check_large(kernel, false, 0);
        kernel->functions->close(kernel);
    }
}
END_TEST

static void override(const char *kernel, size_t count, const char **names, const size_t *values)
{
    ck_assert_int_eq(CLBlastOverrideParameters(clutil_device_cl_id(last_device(test_context)),
                                               kernel, CLBlastPrecisionComplexSingle, count, names,
                                               values),
                     CLBlastSuccess);
}

/* The second round has an RX 6800 XT's parameters, which CLBlast before 1.6.3 gets wrong. */
START_TEST(the_indirect_kernel_is_used_only_if_it_is_right)
{
    const char *names[] = {"GEMMK", "KREG", "KWG", "KWI", "MDIMA", "MDIMC", "MWG", "NDIMB",
                           "NDIMC", "NWG",  "SA",  "SB",  "STRM",  "STRN",  "VWM", "VWN"};
    const size_t values[] = {1, 2, 1, 1, 16, 16, _i ? 32 : 16, 16, 16, 16, 0, 0, 0, 0, 1, 1};
    override("Xgemm", sizeof values / sizeof *values, names, values);
    override("GemmRoutine", 1, (const char *[]){"XGEMM_MIN_INDIRECT_SIZE"}, (size_t[]){192});
    ASSERT_OK(clutil_gemm_set_mode(test_context, CLUTIL_GEMM_CLBLAST));

    const struct clb_tile_kernel *const kernel =
        clb_tile_kernel_for(last_device(test_context), CLB_COMPLEX_SINGLE, 192, 192, 192);
    ASSERT_HANDLE(kernel);
    ck_assert_uint_eq(kernel->large_edge, 192);
    tile_case_check(kernel, (struct tile_case){192, 192, 192, .alpha.real = 1});
    tile_case_check(kernel, (struct tile_case){200, 300, 150, .alpha.real = 1, .beta.real = 2});

    const struct clb_product large = {.a = {CLB_SIDE_A, 200, 200, .stored.ld = 200},
                                      .b = {CLB_SIDE_B, 200, 200, .stored.ld = 200},
                                      .c.ld = 200};
    ck_assert(_i || kernel->functions->scratch_bytes(kernel, &large) > 0);
}
END_TEST

START_TEST(what_an_int_cannot_reach_is_refused)
{
    struct clb_tile_kernel *const kernel = open_kernel(test_context, CLB_SINGLE);
    clutil_queue *const queue = clutil_device_queue(kernel->device, 0);
    clutil_buffer *const buffer = clutil_buffer_create(test_context, 64);
    const struct clb_stored near = {buffer, 0, 2};
    struct clb_product product = {
        .a = {CLB_SIDE_A, 2, 2, .stored = {buffer, INT_MAX, 2}},
        .b = {CLB_SIDE_B, 2, 2, .stored = near},
        .alpha.real = 1,
        .c = near,
    };
    ASSERT_FAILS(kernel->functions->multiply(kernel, queue, &product), CLUTIL_ERROR_UNSUPPORTED,
                 "cannot use A: it ends at element 2147483651");
    product.a.stored = near;
    product.c.ld = (size_t)INT_MAX + 1;
    ASSERT_FAILS(kernel->functions->multiply(kernel, queue, &product), CLUTIL_ERROR_UNSUPPORTED,
                 "cannot use C");
    product.c = (struct clb_stored){clutil_buffer_view(buffer, 2, 32), 0, 2};
    ASSERT_FAILS(kernel->functions->multiply(kernel, queue, &product), CLUTIL_ERROR_UNSUPPORTED,
                 "mid-element");
    kernel->functions->close(kernel);
}
END_TEST

static void *multiply_in_own_context(void *unused)
{
    clutil_context *const context = clutil_open(NULL);
    struct clb_tile_kernel *const kernel = open_kernel(context, CLB_SINGLE);
    tile_case_check(kernel, small_ones);
    kernel->functions->close(kernel);
    ASSERT_OK(clutil_close(context));
    return unused;
}

START_TEST(first_calls_may_come_at_once)
{
    pthread_t threads[4];
    for (size_t i = 0; i < 4; i++)
        ck_assert_int_eq(pthread_create(&threads[i], NULL, multiply_in_own_context, NULL), 0);
    for (size_t i = 0; i < 4; i++)
        ck_assert_int_eq(pthread_join(threads[i], NULL), 0);
}
END_TEST

/* Opens and closes the kernel in a context of its own. The caller holds the one other reference. */
static cl_context use_and_abandon(void)
{
    clutil_context *const context = clutil_open(NULL);
    struct clb_tile_kernel *const kernel = open_kernel(context, CLB_SINGLE);
    cl_context raw = clutil_device_cl_context(kernel->device);
    ck_assert_int_eq(clRetainContext(raw), CL_SUCCESS);
    kernel->functions->close(kernel);
    ASSERT_OK(clutil_close(context));
    return raw;
}

static cl_uint references_to(cl_context context)
{
    cl_uint count = 0;
    ck_assert_int_eq(
        clGetContextInfo(context, CL_CONTEXT_REFERENCE_COUNT, sizeof count, &count, NULL),
        CL_SUCCESS);
    return count;
}

START_TEST(closed_contexts_are_let_go)
{
    cl_context alone = use_and_abandon();
    ck_assert_uint_eq(references_to(alone), 1);
    clReleaseContext(alone);

    /* Beside a context that stays, they go in batches, and that one keeps working. */
    struct clb_tile_kernel *const survivor = open_kernel(test_context, CLB_SINGLE);
    cl_context first = use_and_abandon();
    for (size_t i = 0; i < 16 && references_to(first) > 1; i++)
        clReleaseContext(use_and_abandon());
    ck_assert_uint_eq(references_to(first), 1);
    clReleaseContext(first);
    tile_case_check(survivor, small_ones);
    survivor->functions->close(survivor);
}
END_TEST

Suite *test_suite(void)
{
    Suite *const suite = suite_create("clblast");
    TCase *const products = test_case_with_context(suite, "products");
    tcase_add_test(products, real_products_match_the_reference);
    tcase_add_test(products, a_row_major_kernel_gets_the_transposed_product);
    tcase_add_test(products, complex_products_match_the_reference);
    tcase_add_loop_test(test_case_with_context(suite, "parameters"),
                        the_indirect_kernel_is_used_only_if_it_is_right, 0, 2);
    tcase_add_test(products, what_an_int_cannot_reach_is_refused);
    tcase_add_test(test_case(suite, "threads"), first_calls_may_come_at_once);
    tcase_add_test(test_case_with_context(suite, "cache"), closed_contexts_are_let_go);
    return suite;
}

/* Every kernel of ours that is plain OpenCL C, at sizes that a simulator can bear. run.sh runs this
 * under Oclgrind, and reads what that reports. */
#include "backends/packed/config.h"
#include "blas/backends/tile-case.h"
#include "blas/lapack/cases.h"

#include "embedded.h"

#include <clutil-blas.h>
#include <stdio.h>

static clutil_buffer *holding(const void *data, size_t bytes)
{
    clutil_buffer *buffer = clutil_buffer_create(test_context, bytes);
    ASSERT_OK(clutil_put(test_queue, buffer, 0, bytes, data));
    return buffer;
}

static void fetch(void *data, clutil_buffer *buffer)
{
    ASSERT_OK(clutil_get(test_queue, buffer, 0, clutil_buffer_size(buffer), data));
    ASSERT_OK(clutil_finish(test_context));
}

static clutil_kernel *built(const char *source, const char *options, const char *name)
{
    return clutil_program_kernel(clutil_program_from_source(test_context, source, options), name);
}

static bool is_portable(const struct clb_kernel_config *config)
{
    return config->suits.family == CLB_ANY_CPU || config->suits.family == CLB_ANY_GPU ||
           strstr(config->name, "portable");
}

/* With no margin, so that a step outside a matrix is one outside its buffer. */
START_TEST(a_config_stays_in_bounds)
{
    struct clb_kernel_config config = clb_built_in_configs().rows[_i];
    char options[128];
    const char *const nvidia = strstr(config.options, "-cl-nv-");
    snprintf(options, sizeof options, "%.*s", nvidia ? (int)(nvidia - config.options) : -1,
             config.options);
    config.options = options;
    struct clb_tile_kernel *const kernel =
        clb_packed_open(&config, clutil_queue_device(test_queue),
                        config.precisions & CLB_FOR_SINGLE ? CLB_SINGLE : CLB_DOUBLE);
    ASSERT_HANDLE(kernel);

    /* Between them: two groups, two steps of the sum, whole and ragged edges, and every transpose.
     */
    const size_t m = config.mr ? config.block_m + 1 : 5, n = config.nr + 1;
    tile_case_check(kernel, (struct tile_case){m, n, 2, .alpha.real = 2, .beta.real = 3});
    tile_case_check(kernel, (struct tile_case){3, 2, config.block_k + 1, .trans_a = true,
                                               .trans_b = true, .alpha.real = 1});
    if (!config.mr)
        tile_case_check(kernel, (struct tile_case){config.block_m + 1, config.block_n, 1,
                                                   .alpha.real = 1, .beta.real = 1});
    kernel->functions->close(kernel);
}
END_TEST

START_TEST(scale_stays_in_bounds)
{
    enum { M = 3, N = 2, COUNT = 2 * M * N };
    const float zero[2] = {0}, beta[2] = {2, (float)_i};
    float c[COUNT];
    for (size_t i = 0; i < COUNT; i++)
        c[i] = 1;
    clutil_buffer *const buffer = holding(c, sizeof c), *const unread = holding(c, sizeof c);
    ASSERT_OK(clutil_enqueue_cgemm(test_queue, CLUTIL_COL_MAJOR, CLUTIL_NO_TRANS, CLUTIL_NO_TRANS,
                                   M, N, 1, zero, unread, M, unread, 1, beta, buffer, M));
    fetch(c, buffer);
    for (size_t i = 0; i < COUNT; i++)
        ck_assert(c[i] == (i % 2 ? beta[0] + beta[1] : beta[0] - beta[1]));
}
END_TEST

enum { ORDER = 11, LINES = 3 };

static clutil_buffer *ones(size_t count)
{
    clutil_buffer *const buffer = clutil_buffer_create(test_context, count * sizeof(float));
    ASSERT_OK(
        clutil_fill(test_queue, buffer, 0, count * sizeof(float), &(float){1}, sizeof(float)));
    return buffer;
}

/* An upper triangle is walked backward, and a row-major one on the left as one on the right. */
START_TEST(triangular_stays_in_bounds)
{
    const clutil_layout layout = _i / 2 ? CLUTIL_ROW_MAJOR : CLUTIL_COL_MAJOR;
    const clutil_triangle triangle = _i % 2 ? CLUTIL_UPPER : CLUTIL_LOWER;
    const size_t ld = _i / 2 ? LINES : ORDER;
    float b[ORDER * LINES];
    clutil_buffer *const a = ones((size_t)ORDER * ORDER), *const buffer =
                                                              ones(sizeof b / sizeof *b);
    ASSERT_OK(clutil_enqueue_strmm(test_queue, layout, CLUTIL_LEFT, triangle, CLUTIL_NO_TRANS,
                                   CLUTIL_NON_UNIT, ORDER, LINES, 2, a, ORDER, buffer, ld));
    ASSERT_OK(clutil_enqueue_strsm(test_queue, layout, CLUTIL_LEFT, triangle, CLUTIL_NO_TRANS,
                                   CLUTIL_NON_UNIT, ORDER, LINES, 3, a, ORDER, buffer, ld));
    fetch(b, buffer);
    for (size_t i = 0; i < sizeof b / sizeof *b; i++)
        ck_assert(b[i] == 6);
}
END_TEST

START_TEST(mirror_and_merge_stay_in_bounds)
{
    float c[ORDER * ORDER];
    const size_t count = sizeof c / sizeof *c;
    clutil_buffer *const a = ones(count), *const buffer = ones(count);
    ASSERT_OK(clutil_enqueue_ssymm(test_queue, CLUTIL_COL_MAJOR, CLUTIL_LEFT, CLUTIL_UPPER, ORDER,
                                   ORDER, 1, a, ORDER, a, ORDER, 0, buffer, ORDER));
    ASSERT_OK(clutil_enqueue_ssyrk(test_queue, CLUTIL_COL_MAJOR, CLUTIL_LOWER, CLUTIL_NO_TRANS,
                                   ORDER, ORDER, 1, a, ORDER, 2, buffer, ORDER));
    fetch(c, buffer);
    for (size_t i = 0; i < count; i++)
        ck_assert(c[i] == (i % ORDER >= i / ORDER ? 3 * ORDER : ORDER));
}
END_TEST

START_TEST(transpose_stays_in_bounds)
{
    enum { ROWS = 33, COLUMNS = 35, COUNT = ROWS * COLUMNS };
    static int before[COUNT], after[COUNT];
    for (int i = 0; i < COUNT; i++)
        before[i] = i;
    clutil_buffer *const target = clutil_buffer_create(test_context, sizeof after);
    ASSERT_OK(clutil_launch(
        test_queue, built(clb_transpose_cl, "-DELEMENT=int -DEDGE=32 -DROWS=2", "transpose"),
        clutil_grid_2d(ROWS, 4, 32, 2), holding(before, sizeof before), 0, ROWS, ROWS, COLUMNS,
        target));
    fetch(after, target);
    for (int i = 0; i < COUNT; i++)
        ck_assert_int_eq(after[i], i % COLUMNS * ROWS + i / COLUMNS);
}
END_TEST

/* Between them: each panel kernel, exchanges both ways, and every kind of rewrite on a device. */
START_TEST(lapack_stays_in_bounds)
{
    static const clutil_lapack_routine routines[] = {ROUTINE(GETRI), ROUTINE(POSV), ROUTINE(GELS)};
    lapack_run(test_context, (struct lapack_case){routines[_i], CLUTIL_FLOAT, 1, .order = 5}, NULL);
}
END_TEST

/* Oclgrind must report these two, or its silence about the others proves nothing. */
START_TEST(an_overrun_and_a_race)
{
    static const char source[] = "kernel void overrun(global int *x) { x[3] = 1; }\n"
                                 "kernel void race(global int *x) { x[0] = get_global_id(0); }";
    clutil_buffer *const x = clutil_buffer_create(test_context, 3 * sizeof(int));
    ASSERT_OK(clutil_launch(test_queue, built(source, NULL, "overrun"), clutil_grid_1d(1, 1), x));
    ASSERT_OK(clutil_launch(test_queue, built(source, NULL, "race"), clutil_grid_1d(2, 2), x));
}
END_TEST

Suite *test_suite(void)
{
    Suite *const suite = suite_create("oclgrind");
    TCase *const tests = test_case_with_context(suite, "sound");
    const struct clb_config_table table = clb_built_in_configs();
    for (int i = 0; i < (int)table.count; i++)
        if (is_portable(&table.rows[i]))
            tcase_add_loop_test(tests, a_config_stays_in_bounds, i, i + 1);
    tcase_add_loop_test(tests, scale_stays_in_bounds, 0, 2);
    tcase_add_loop_test(tests, triangular_stays_in_bounds, 0, 4);
    tcase_add_test(tests, mirror_and_merge_stay_in_bounds);
    tcase_add_test(tests, transpose_stays_in_bounds);
    tcase_add_loop_test(tests, lapack_stays_in_bounds, 0, 3);
    tcase_add_test(test_case_with_context(suite, "unsound"), an_overrun_and_a_race);
    return suite;
}

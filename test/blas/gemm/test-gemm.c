/* Multiplies in host memory. */
#include "support/products.h"

#include <fenv.h>
#include <float.h>
#include <math.h>
#include <pthread.h>
#include <stdlib.h>

#define COL CLUTIL_COL_MAJOR
#define ROW CLUTIL_ROW_MAJOR
#define N CLUTIL_NO_TRANS
#define T CLUTIL_TRANS

static const char *const budgets[] = {NULL, "400K"};

static void run(clutil_context *context, struct product_case wanted)
{
    struct product *const product = product_create(wanted);
    ASSERT_OK(clutil_gemm(context, &product->problem, NULL));
    product_check(product);
}

static float *filled(size_t count, float value)
{
    float *const values = malloc(count * sizeof *values);
    if (!values)
        abort();
    for (size_t i = 0; i < count; i++)
        values[i] = value;
    return values;
}

static bool ones_give_k(clutil_context *context, size_t m, size_t n, size_t k)
{
    float *const a = filled(m * k, 1), *const b = filled(k * n, 1), *const c = filled(m * n, -1);
    bool right = clutil_sgemm(context, COL, N, N, m, n, k, 1, a, m, b, k, 0, c, m) == CLUTIL_OK;
    for (size_t i = 0; i < m * n; i++)
        right &= c[i] == (float)k;
    free(a);
    free(b);
    free(c);
    return right;
}

START_TEST(every_layout_and_transpose)
{
    clutil_context *const context = product_context(NULL, budgets[_i % 2]);
    if (_i >= 2 && !product_has_double(context)) {
        ASSERT_OK(clutil_close(context));
        SKIP("no device has double precision");
    }
    for (unsigned form = 0; form < 8; form++)
        run(context, (struct product_case){.type = _i < 2 ? CLUTIL_FLOAT : CLUTIL_DOUBLE,
                                           .layout = form & 1 ? ROW : COL,
                                           .trans_a = form & 2 ? T : N,
                                           .trans_b = form & 4 ? CLUTIL_CONJ_TRANS : N,
                                           .m = 211,
                                           .n = 157,
                                           .k = 139,
                                           .alpha = {2},
                                           .beta = {form % 3 == 0 ? 0 : -3}});
    ASSERT_OK(clutil_close(context));
}

START_TEST(thin_and_lopsided_shapes)
{
    static const size_t shapes[][3] = {{1, 1, 1},      {1, 300, 7},    {300, 1, 7},
                                       {65, 63, 1},    {20011, 9, 11}, {9, 20011, 11},
                                       {9, 11, 40009}, {600, 700, 3}};
    clutil_context *const context = product_context(NULL, budgets[_i]);
    for (size_t i = 0; i < sizeof shapes / sizeof *shapes; i++)
        for (int beta = 0; beta <= 2; beta += 2)
            run(context, (struct product_case){.m = shapes[i][0],
                                               .n = shapes[i][1],
                                               .k = shapes[i][2],
                                               .alpha = {1},
                                               .beta = {beta}});
    ASSERT_OK(clutil_close(context));
}

START_TEST(complex_numbers_and_conjugates)
{
    clutil_context *const context = product_context(NULL, "400K");
    for (unsigned form = 0; form < 2; form++) {
        struct product *const product =
            product_create((struct product_case){.type = CLUTIL_COMPLEX_FLOAT,
                                                 .layout = form ? ROW : COL,
                                                 .trans_a = form ? N : CLUTIL_CONJ_TRANS,
                                                 .trans_b = form ? CLUTIL_CONJ_TRANS : N,
                                                 .m = 151,
                                                 .n = 131,
                                                 .k = 70,
                                                 .alpha = {2, -1},
                                                 .beta = {form, 3}});
        const clutil_gemm_problem x = product->problem;
        ASSERT_OK(clutil_cgemm(context, x.layout, x.trans_a, x.trans_b, x.m, x.n, x.k, x.alpha, x.a,
                               x.lda, x.b, x.ldb, x.beta, x.c, x.ldc));
        product_check(product);
    }
    ASSERT_OK(clutil_close(context));
}

START_TEST(syrk_touches_one_triangle)
{
    clutil_context *const context = product_context(NULL, budgets[_i % 2]);
    const bool doubles = _i >= 2;
    if (doubles && !product_has_double(context)) {
        ASSERT_OK(clutil_close(context));
        SKIP("no device has double precision");
    }
    for (unsigned form = 0; form < 16; form += doubles ? 3 : 1) {
        const float beta = form & 8 ? 2.0F : 0.0F;
        struct product *const product =
            product_create((struct product_case){.type = doubles ? CLUTIL_DOUBLE : CLUTIL_FLOAT,
                                                 .layout = form & 1 ? ROW : COL,
                                                 .trans_a = form & 2 ? T : N,
                                                 .triangle = form & 4 ? CLUTIL_UPPER : CLUTIL_LOWER,
                                                 .m = 301,
                                                 .n = 301,
                                                 .k = 23,
                                                 .alpha = {-1},
                                                 .beta = {beta},
                                                 .syrk = true});
        const clutil_gemm_problem x = product->problem;
        if (doubles)
            ASSERT_OK(clutil_dsyrk(context, x.layout, x.triangle, x.trans_a, x.n, x.k, -1, x.a,
                                   x.lda, beta, x.c, x.ldc));
        else
            ASSERT_OK(clutil_ssyrk(context, x.layout, x.triangle, x.trans_a, x.n, x.k, -1, x.a,
                                   x.lda, beta, x.c, x.ldc));
        product_check(product);
    }
    ASSERT_OK(clutil_close(context));
}

START_TEST(zeros_follow_blas)
{
    for (clutil_type type = CLUTIL_FLOAT; type <= CLUTIL_COMPLEX_DOUBLE; type++)
        for (int beta = 0; beta <= 2; beta++) {
            run(test_context,
                (struct product_case){.type = type, .m = 600, .n = 500, .k = 2, .beta = {beta}});
            run(test_context, (struct product_case){
                                  .type = type, .m = 7, .n = 5, .alpha = {1}, .beta = {beta, 1}});
            run(test_context,
                (struct product_case){
                    .type = type, .triangle = CLUTIL_UPPER, .m = 9, .n = 9, .beta = {beta}});
            run(test_context,
                (struct product_case){.type = type, .n = 5, .k = 3, .alpha = {1}, .beta = {beta}});
        }
    double c[2] = {3, 1};
    ASSERT_OK(clutil_zgemm(test_context, COL, N, N, 1, 1, 0, (double[]){1, 0}, NULL, 1, NULL, 1,
                           (double[]){2, 0}, c, 1));
    ck_assert(c[0] == 6 && c[1] == 2);
    ASSERT_OK(clutil_sgemm(test_context, COL, N, N, 0, 4, 4, 1, NULL, 1, NULL, 4, 0, NULL, 1));
}

#define REFUSED(words, ...)                                                                        \
    ASSERT_FAILS(clutil_sgemm(test_context, __VA_ARGS__), CLUTIL_ERROR_ARGUMENT, words)

START_TEST(mistakes_are_named)
{
    const float a[12] = {0}, b[20] = {0};
    float c[40] = {7};
    REFUSED("clutil_sgemm: layout is 7", 7, N, N, 3, 5, 4, 1, a, 3, b, 4, 0, c, 3);
    REFUSED("trans_a is 0", COL, 0, N, 3, 5, 4, 1, a, 3, b, 4, 0, c, 3);
    REFUSED("trans_b is 114", COL, N, 114, 3, 5, 4, 1, a, 3, b, 4, 0, c, 3);
    REFUSED("lda is 2", COL, N, N, 3, 5, 4, 1, a, 2, b, 4, 0, c, 3);
    REFUSED("at least k, which is 4", ROW, N, N, 3, 5, 4, 1, a, 3, b, 5, 0, c, 5);
    REFUSED("ldb is 4", COL, N, T, 3, 5, 4, 1, a, 3, b, 4, 0, c, 3);
    REFUSED("ldc is 0", COL, N, N, 0, 5, 4, 1, a, 1, b, 4, 0, c, 0);
    REFUSED("a is NULL", ROW, N, N, 3, 5, 4, 1, NULL, 4, b, 5, 0, c, 5);
    REFUSED("b is NULL", COL, N, N, 3, 5, 4, 1, a, 3, NULL, 4, 0, c, 3);
    REFUSED("c is NULL", COL, N, N, 3, 5, 4, 1, a, 3, b, 4, 0, NULL, 3);
    REFUSED("size of b overflows", COL, N, N, 3, SIZE_MAX, 4, 1, a, 3, b, 4, 0, c, 3);
    REFUSED("size of a overflows", COL, N, N, 3, 5, 4, 1, a, SIZE_MAX / 3 + 1, b, 4, 0, c, 3);
    REFUSED("c overlaps b", COL, N, N, 3, 5, 4, 1, a, 3, c + 14, 4, 0, c, 3);
    REFUSED("c overlaps a", COL, N, N, 2, 2, 2, 1, c + 3, 4, b, 2, 0, c, 4);
    ASSERT_FAILS(clutil_ssyrk(test_context, COL, 0, N, 3, 4, 1, a, 3, 0, c, 3),
                 CLUTIL_ERROR_ARGUMENT, "triangle is 0");
    ASSERT_FAILS(clutil_ssyrk(test_context, COL, CLUTIL_UPPER, N, 3, 4, 1, a, 2, 0, c, 3),
                 CLUTIL_ERROR_ARGUMENT, "at least n");
    ASSERT_FAILS(clutil_cgemm(test_context, COL, N, N, 1, 1, 1, NULL, a, 1, b, 1, a, c, 1),
                 CLUTIL_ERROR_ARGUMENT, "alpha is NULL");
    ASSERT_FAILS(clutil_gemm(test_context,
                             &(clutil_gemm_problem){.size = sizeof(clutil_gemm_problem)}, NULL),
                 CLUTIL_ERROR_ARGUMENT, "type is 0");
    ASSERT_FAILS(clutil_sgemm(NULL, COL, N, N, 3, 5, 4, 1, a, 3, b, 4, 0, c, 3),
                 CLUTIL_ERROR_ARGUMENT, "context");
    ck_assert(c[0] == 7);
    ck_assert(ones_give_k(test_context, 3, 5, 4));
}

/* As in an LU factorisation: C, A and B are blocks of one array. */
START_TEST(blocks_of_one_array_may_interleave)
{
    enum { LD = 40, EDGE = 10, REST = LD - EDGE };
    float *const array = filled((size_t)LD * LD, 1), *const right = array + (size_t)EDGE * LD;
    ASSERT_OK(clutil_sgemm(test_context, COL, N, N, REST, REST, EDGE, -1, array + EDGE, LD, right,
                           LD, 1, right + EDGE, LD));
    for (size_t i = 0; i < (size_t)LD * LD; i++)
        ck_assert(array[i] == (i % LD >= EDGE && i / LD >= EDGE ? 1 - EDGE : 1));
    free(array);
}

START_TEST(a_multiply_comes_after_gets_in_flight)
{
    const size_t edge = 500, count = edge * edge, k = _i ? 1 : 0;
    clutil_buffer *const threes = clutil_buffer_create(test_context, count * sizeof(float));
    float *const a = filled(edge, 0), *const c = filled(count, 0);
    ASSERT_OK(
        clutil_fill(test_queue, threes, 0, count * sizeof(float), &(float){3}, sizeof(float)));
    ASSERT_OK(clutil_get(test_queue, threes, 0, count * sizeof(float), c));
    ASSERT_OK(clutil_get(test_queue, threes, 0, edge * sizeof(float), a));
    ASSERT_OK(
        clutil_sgemm(test_context, COL, N, T, edge, edge, k, 1, a, edge, a, edge, 2, c, edge));
    size_t wrong = 0;
    for (size_t i = 0; i < count; i++)
        wrong += c[i] != (k ? 15.0F : 6.0F);
    ck_assert_uint_eq(wrong, 0);
    ASSERT_OK(clutil_finish(test_context));
    free(a);
    free(c);
}

START_TEST(sizes_around_a_multiple_of_the_block)
{
    bool has_gpu = false;
    for (size_t i = 0; i < clutil_device_count(test_context); i++)
        has_gpu |=
            clutil_device_describe(clutil_device_at(test_context, i))->kind == CLUTIL_DEVICE_GPU;
    for (clutil_gemm_mode mode = CLUTIL_GEMM_AUTO;
         mode <= (has_gpu ? CLUTIL_GEMM_TF32 : CLUTIL_GEMM_AUTO); mode++) {
        ASSERT_OK(clutil_gemm_set_mode(test_context, mode));
        for (size_t n = 1151; n <= 1153; n++)
            ck_assert_msg(ones_give_k(test_context, n, n, n), "n = %zu, mode %d: %s", n, mode,
                          clutil_last_error());
    }
}

START_TEST(a_budget_that_holds_no_tile_is_an_error)
{
    clutil_context *const context = product_context(NULL, "8");
    float c = 5;
    ASSERT_FAILS(
        clutil_sgemm(context, COL, N, N, 1, 1, 1, 1, &(float){2}, 1, &(float){3}, 1, 2, &c, 1),
        CLUTIL_ERROR_DEVICE_MEMORY, "budget");
    ck_assert(c == 5);
    ASSERT_OK(clutil_close(context));
}

START_TEST(a_tiny_budget_takes_only_small_multiplies)
{
    clutil_context *const context = product_context(NULL, "4096");
    ck_assert(!ones_give_k(context, 65, 65, 65));
    ASSERT_FAILS(clutil_last_status(), CLUTIL_ERROR_DEVICE_MEMORY, "CLUTIL_MEMORY");
    ck_assert_msg(ones_give_k(context, 5, 4, 3), "%s", clutil_last_error());
    ASSERT_OK(clutil_close(context));
}

struct watch {
    size_t done, total;
    const clutil_gemm_problem *problem;
    clutil_context *context;
};

static void watch_progress(size_t done, size_t total, void *user)
{
    struct watch *const watch = user;
    ck_assert_uint_eq(done, ++watch->done);
    watch->total = total;
    if (done == 1)
        ASSERT_FAILS(clutil_gemm(watch->context, watch->problem, NULL), CLUTIL_ERROR_DEADLOCK,
                     "progress");
}

START_TEST(progress_and_stats_add_up)
{
    clutil_context *const context = product_context(NULL, "400K");
    struct product *const product =
        product_create((struct product_case){.m = 400, .n = 300, .k = 50, .alpha = {1}});
    struct watch watch = {.problem = &product->problem, .context = context};
    clutil_gemm_stats stats[64], sum = {0};
    clutil_gemm_options options = {.size = sizeof options,
                                   .progress = watch_progress,
                                   .progress_user = &watch,
                                   .stats = stats};
    ASSERT_FAILS(clutil_gemm(context, &product->problem, &options), CLUTIL_ERROR_ARGUMENT,
                 "stats_count is 0");
    options.stats_count = 64;
    ASSERT_OK(clutil_gemm(context, &product->problem, &options));
    product_check(product);
    for (size_t i = 0; i < clutil_device_count(context); i++) {
        ck_assert(stats[i].failure == CLUTIL_OK &&
                  (stats[i].kernel != NULL) == (stats[i].tiles > 0));
        sum.tiles += stats[i].tiles;
        sum.share += stats[i].share;
        sum.bytes_to_device += stats[i].bytes_to_device;
        sum.bytes_from_device += stats[i].bytes_from_device;
    }
    ck_assert(watch.total > 1 && watch.done == watch.total && sum.tiles == watch.total);
    ck_assert_double_eq_tol(sum.share, 1, 1e-9);
    ck_assert_uint_ge(sum.bytes_to_device, sizeof(float) * 50 * (400 + 300));
    ck_assert_uint_eq(sum.bytes_from_device, sizeof(float) * 400 * 300);
    ASSERT_OK(clutil_close(context));
}

START_TEST(a_matrix_that_is_both_factors_is_uploaded_once)
{
    clutil_context *const context = product_context("0", NULL);
    ASSERT_OK(clutil_gemm_set_mode(context, CLUTIL_GEMM_STRICT));
    struct product *const product =
        product_create((struct product_case){.triangle = _i ? CLUTIL_UPPER : CLUTIL_LOWER,
                                             .syrk = true,
                                             .m = 700,
                                             .n = 700,
                                             .k = 60,
                                             .alpha = {1}});
    clutil_gemm_stats stats;
    ASSERT_OK(clutil_gemm(
        context, &product->problem,
        &(clutil_gemm_options){sizeof(clutil_gemm_options), .stats = &stats, .stats_count = 1}));
    product_check(product);
    const size_t uploads = strcmp(stats.kernel, "clblast") == 0 ? 2 : 1;
    ck_assert_uint_eq(stats.bytes_to_device, uploads * sizeof(float) * 700 * 60);
    ASSERT_OK(clutil_close(context));
}

START_TEST(the_largest_magnitude_is_found_in_any_tile)
{
    enum { ROWS = 400, COLUMNS = 300 };
    static const struct {
        float last, largest;
    } cases[] = {{1, 2}, {-100, 200}, {FLT_MAX, INFINITY}, {NAN, INFINITY}};
    static float a[ROWS], b[COLUMNS], c[ROWS * COLUMNS];
    for (size_t i = 0; i < ROWS; i++)
        a[i] = i + 1 < ROWS ? 1 : cases[_i].last;
    for (size_t j = 0; j < COLUMNS; j++)
        b[j] = j + 1 < COLUMNS ? 1 : 2;
    const clutil_gemm_problem problem = {sizeof problem,
                                         CLUTIL_FLOAT,
                                         CLUTIL_COL_MAJOR,
                                         CLUTIL_NO_TRANS,
                                         CLUTIL_NO_TRANS,
                                         ROWS,
                                         COLUMNS,
                                         1,
                                         &(float){1},
                                         &(float){0},
                                         a,
                                         b,
                                         c,
                                         .lda = ROWS,
                                         .ldb = 1,
                                         .ldc = ROWS};
    double largest = -1;
    clutil_context *const context = product_context(NULL, "400K");
    ASSERT_OK(
        clutil_gemm(context, &problem,
                    &(clutil_gemm_options){sizeof(clutil_gemm_options), .largest = &largest}));
    ck_assert(largest == (double)cases[_i].largest);
    ASSERT_OK(clutil_close(context));
}
END_TEST

/* Fractions make the order of the sums matter. */
START_TEST(the_same_call_gives_the_same_bits)
{
    const size_t m = _i ? 24 : 500, k = _i ? 200000 : 300;
    float *const a = filled(m * k, 0), *const first = filled(m * m, 0.1F);
    for (size_t i = 0; i < m * k; i++)
        a[i] = 1 / (float)(i % 1009 + 1);
    ASSERT_OK(clutil_sgemm(test_context, COL, N, N, m, m, k, 1, a, m, a, k, 0.3F, first, m));
    for (int round = 0; round < 5; round++) {
        float *const again = filled(m * m, 0.1F);
        ASSERT_OK(clutil_sgemm(test_context, COL, N, N, m, m, k, 1, a, m, a, k, 0.3F, again, m));
        ck_assert_mem_eq(first, again, m * m * sizeof *first);
        free(again);
    }
    free(a);
    free(first);
}

static void note_rounding(size_t done, size_t total, void *mode)
{
    (void)done, (void)total;
    *(int *)mode = fegetround();
}

static float *add_fractions(clutil_context *context, size_t edge, int rounding)
{
    float *const a = filled(edge * edge, 0), *const c = filled(edge * edge, 0.1F);
    for (size_t i = 0; i < edge * edge; i++)
        a[i] = 1 / (float)(i % 1009 + 1);
    const float alpha = 1, beta = 0.3F;
    const clutil_gemm_problem problem = {sizeof problem, CLUTIL_FLOAT, COL,   N, N, edge, edge,
                                         edge,           &alpha,       &beta, a, a, c,    edge,
                                         edge,           edge,         0};
    int in_callback = -1;
    const clutil_gemm_options options = {
        .size = sizeof options, .progress = note_rounding, .progress_user = &in_callback};
    fesetround(rounding);
    const clutil_status status = clutil_gemm(context, &problem, &options);
    const int afterwards = fegetround();
    fesetround(FE_TONEAREST);
    ASSERT_OK(status);
    ck_assert(in_callback == rounding && afterwards == rounding);
    free(a);
    return c;
}

/* The calling thread merges small tiles, and the library's threads large ones. They start in the
 * first multiply. */
START_TEST(the_callers_rounding_mode_changes_no_bit)
{
    const size_t edge = _i ? 1100 : 90;
    clutil_context *const first = product_context(NULL, NULL);
    clutil_context *const second = product_context(NULL, NULL);
    float *const upward = add_fractions(first, edge, FE_UPWARD);
    float *const later = add_fractions(first, edge, FE_TONEAREST);
    float *const expected = add_fractions(second, edge, FE_TONEAREST);
    ck_assert_mem_eq(upward, expected, edge * edge * sizeof(float));
    ck_assert_mem_eq(later, expected, edge * edge * sizeof(float));
    free(upward);
    free(later);
    free(expected);
    ASSERT_OK(clutil_close(first));
    ASSERT_OK(clutil_close(second));
}

enum { THREADS = 4 };

struct team {
    pthread_barrier_t start;
    clutil_context *shared; /* NULL: each thread opens its own */
};

static void *multiply_in_thread(void *argument)
{
    struct team *const team = argument;
    clutil_context *const context = team->shared ? team->shared : clutil_open(NULL);
    pthread_barrier_wait(&team->start);
    bool right = ones_give_k(context, 33, 17, 9);
    for (size_t round = 0; team->shared && round < 5; round++)
        right &= ones_give_k(context, 300 + round, 200, 100);
    if (!team->shared)
        right &= clutil_close(context) == CLUTIL_OK;
    return right ? team : NULL;
}

static void multiply_in_threads(clutil_context *shared)
{
    struct team team = {.shared = shared};
    pthread_t threads[THREADS];
    ck_assert_int_eq(pthread_barrier_init(&team.start, NULL, THREADS), 0);
    for (size_t i = 0; i < THREADS; i++)
        ck_assert_int_eq(pthread_create(&threads[i], NULL, multiply_in_thread, &team), 0);
    for (size_t i = 0; i < THREADS; i++) {
        void *right = NULL;
        ck_assert(pthread_join(threads[i], &right) == 0 && right);
    }
    pthread_barrier_destroy(&team.start);
}

START_TEST(threads_share_a_context_and_its_budget)
{
    clutil_context *const context = product_context(NULL, "400K");
    multiply_in_threads(context);
    ASSERT_OK(clutil_close(context));
}

START_TEST(threads_make_their_first_multiplies_at_once)
{
    multiply_in_threads(NULL);
}

static clutil_status choose_mode(void)
{
    return clutil_gemm_set_mode(test_context, CLUTIL_GEMM_STRICT);
}

static clutil_status prepare(void)
{
    clutil_gemm_prepare(clutil_device_at(test_context, 0), CLUTIL_FLOAT);
    return clutil_last_status();
}

static clutil_status multiply_scalars(void)
{
    return clutil_sgemm(test_context, COL, N, N, 1, 1, 1, 1, &(float){2}, 1, &(float){3}, 1, 0,
                        &(float){0}, 1);
}

static clutil_status enqueue_scalars(void)
{
    clutil_buffer *const a = clutil_buffer_create(test_context, sizeof(float));
    clutil_buffer *const c = clutil_buffer_create(test_context, sizeof(float));
    return clutil_enqueue_sgemm(test_queue, COL, N, N, 1, 1, 1, 1, a, 1, a, 1, 0, c, 1);
}

static clutil_status (*const first_calls[])(void) = {choose_mode, prepare, multiply_scalars,
                                                     enqueue_scalars};

static void *call_while_cancelled(void *index)
{
    pthread_cancel(pthread_self());
    return first_calls[*(int *)index]() == CLUTIL_OK ? index : NULL;
}

/* A first call reads files, compiles and joins a self-test, all under locks. */
START_TEST(no_call_is_a_cancellation_point)
{
    pthread_t thread;
    void *outcome = NULL;
    ck_assert_int_eq(pthread_create(&thread, NULL, call_while_cancelled, &_i), 0);
    ck_assert(pthread_join(thread, &outcome) == 0 && outcome == &_i);
    ck_assert(ones_give_k(test_context, 3, 5, 4));
}

START_TEST(a_process_may_end_without_closing)
{
    static clutil_context *left_open; /* still reachable, so no leak */
    left_open = clutil_open(NULL);
    ck_assert(ones_give_k(left_open, 65, 65, 65));
}

Suite *test_suite(void)
{
    Suite *const suite = suite_create("gemm");
    TCase *const shapes = test_case(suite, "shapes");
    tcase_add_loop_test(shapes, every_layout_and_transpose, 0, 4);
    tcase_add_loop_test(shapes, thin_and_lopsided_shapes, 0, 2);
    tcase_add_loop_test(shapes, syrk_touches_one_triangle, 0, 4);
    tcase_add_test(shapes, a_budget_that_holds_no_tile_is_an_error);
    tcase_add_test(shapes, a_tiny_budget_takes_only_small_multiplies);
    tcase_add_loop_test(test_case(suite, "rounding"), the_callers_rounding_mode_changes_no_bit, 0,
                        2);
    tcase_add_test(shapes, progress_and_stats_add_up);
    tcase_add_loop_test(shapes, a_matrix_that_is_both_factors_is_uploaded_once, 0, 2);
    tcase_add_loop_test(shapes, the_largest_magnitude_is_found_in_any_tile, 0, 4);
    tcase_add_test(test_case(suite, "complex"), complex_numbers_and_conjugates);

    TCase *const rules = test_case_with_context(suite, "rules");
    tcase_add_test(rules, zeros_follow_blas);
    tcase_add_test(rules, mistakes_are_named);
    tcase_add_loop_test(rules, no_call_is_a_cancellation_point, 0,
                        sizeof first_calls / sizeof *first_calls);
    tcase_add_test(rules, blocks_of_one_array_may_interleave);
    tcase_add_loop_test(rules, a_multiply_comes_after_gets_in_flight, 0, 2);
    tcase_add_test(rules, sizes_around_a_multiple_of_the_block);
    tcase_add_loop_test(rules, the_same_call_gives_the_same_bits, 0, 2);

    /* Each round is a fresh process. */
    const int processes = (int)test_setting("TEST_PROCESSES", 5);
    TCase *const lives = test_case(suite, "processes");
    tcase_add_test(lives, threads_share_a_context_and_its_budget);
    tcase_add_loop_test(lives, threads_make_their_first_multiplies_at_once, 0, processes);
    tcase_add_loop_test(lives, a_process_may_end_without_closing, 0, processes);
    return suite;
}

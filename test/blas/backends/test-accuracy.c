/* What docs/kernels.md promises of sgemm's default mode, through the public interface. */
#include "../../../bench/rounding.h"
#include "support/support.h"

#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#define LENGTH(array) (sizeof(array) / sizeof((array)[0]))

enum { M = ROUNDING_M, N = ROUNDING_N };

/* ---- Rounding -------------------------------------------------------------------------------- */

static bool acceptable(double error, double strict_error)
{
    return error <= fmax(strict_error, 2 * (double)FLT_EPSILON);
}

static const size_t depths[] = {1,   2,   3,   15,  16,   17,   33,   64,   127,  128,
                                255, 256, 257, 512, 1023, 1024, 2048, 2049, 8192, 65536};

/* Some CPUs take a hundred times as long over subnormals. */
static bool is_tried(size_t index, enum rounding_inputs inputs)
{
    return index < LENGTH(depths) && (inputs != ROUNDING_SUBNORMAL || depths[index] <= 2049);
}

START_TEST(strict_stays_within_twice_a_random_walk)
{
    const enum rounding_inputs inputs = (enum rounding_inputs)_i;
    for (size_t i = 0; is_tried(i, inputs); i++) {
        struct rounding_errors errors;
        ASSERT_OK(rounding_measure(test_context, inputs, depths[i],
                                   &(clutil_gemm_mode){CLUTIL_GEMM_STRICT}, 1, &errors));
        const double bound = 2 * sqrt((double)depths[i]) * (double)FLT_EPSILON;
        ck_assert_msg(errors.norm <= bound && errors.element <= bound,
                      "on %s inputs with k = %zu: norm-wise %.2e, element-wise %.2e",
                      rounding_name(inputs), depths[i], errors.norm, errors.element);
    }
}
END_TEST

static const char *kernel_in(clutil_gemm_mode mode, size_t device)
{
    ASSERT_OK(clutil_gemm_set_mode(test_context, mode));
    const char *const name =
        clutil_gemm_prepare(clutil_device_at(test_context, device), CLUTIL_FLOAT);
    ASSERT_HANDLE(name);
    return name;
}

static bool modes_differ(void)
{
    for (size_t i = 0; i < clutil_device_count(test_context); i++)
        if (strcmp(kernel_in(CLUTIL_GEMM_AUTO, i), kernel_in(CLUTIL_GEMM_STRICT, i)) != 0)
            return true;
    return false;
}

START_TEST(auto_is_as_accurate_as_strict)
{
    static const clutil_gemm_mode modes[] = {CLUTIL_GEMM_AUTO, CLUTIL_GEMM_STRICT};
    const enum rounding_inputs inputs = (enum rounding_inputs)_i;
    if (!modes_differ())
        SKIP("auto and strict are one kernel on these devices");

    char report[2048] = "";
    for (size_t i = 0; is_tried(i, inputs); i++) {
        struct rounding_errors errors[2];
        ASSERT_OK(rounding_measure(test_context, inputs, depths[i], modes, 2, errors));
        const struct rounding_errors automatic = errors[0], strict = errors[1];
        if (!acceptable(automatic.norm, strict.norm) ||
            !acceptable(automatic.element, strict.element))
            snprintf(report + strlen(report), sizeof report - strlen(report),
                     "\n  k = %zu: norm-wise %.2e, strict %.2e; element-wise %.2e, strict %.2e",
                     depths[i], automatic.norm, strict.norm, automatic.element, strict.element);
    }
    ck_assert_msg(report[0] == '\0', "on %s inputs, auto's errors are:%s", rounding_name(inputs),
                  report);
}
END_TEST

/* ---- Results that must be exact -------------------------------------------------------------- */

/* Short and long sums may go to different kernels. */
static const size_t exact_depths[] = {5, 300, 2100};

/* Row-major, without gaps. */
struct product {
    size_t m, n, k;
    float *a, *b, *c;
};

static struct product product_of(size_t m, size_t n, size_t k)
{
    const struct product product = {
        m,
        n,
        k,
        calloc(m * k, sizeof(float)),
        calloc(k * n, sizeof(float)),
        calloc(m * n, sizeof(float)),
    };
    ck_assert(product.a && product.b && product.c);
    return product;
}

static void release(const struct product *product)
{
    free(product->a);
    free(product->b);
    free(product->c);
}

static void multiply(clutil_context *context, const struct product *p)
{
    ASSERT_OK(clutil_gemm_set_mode(context, CLUTIL_GEMM_AUTO));
    ASSERT_OK(clutil_sgemm(context, CLUTIL_ROW_MAJOR, CLUTIL_NO_TRANS, CLUTIL_NO_TRANS, p->m, p->n,
                           p->k, 1, p->a, p->k, p->b, p->n, 0, p->c, p->n));
}

static void expect(const struct product *p, size_t index, double wanted)
{
    const double got = p->c[index];
    if (got != wanted && !(isnan(got) && isnan(wanted)))
        ck_abort_msg("element (%zu, %zu) of a %zu x %zu x %zu product is %a, not %a", index / p->n,
                     index % p->n, p->m, p->n, p->k, got, wanted);
}

/* For inputs whose every partial sum is a float. */
static void expect_exact_product(const struct product *p)
{
    multiply(test_context, p);
    for (size_t i = 0; i < M; i++) {
        double sums[N] = {0};
        for (size_t d = 0; d < p->k; d++)
            for (size_t j = 0; j < N; j++)
                sums[j] += (double)p->a[i * p->k + d] * (double)p->b[d * N + j];
        for (size_t j = 0; j < N; j++)
            expect(p, i * N + j, sums[j]);
    }
}

/* Integers from -limit to limit, times the scale. */
static void fill_integers(float *values, size_t count, uint64_t limit, double scale)
{
    for (size_t i = 0; i < count; i++) {
        const uint64_t bits = rounding_noise(i + count);
        values[i] = (float)(((double)(bits % (2 * limit + 1)) - (double)limit) * scale);
    }
}

/* Any sign and mantissa, with exponent fields from `lowest` to `highest`. */
static void fill_finite(float *values, size_t count, uint32_t lowest, uint32_t highest)
{
    for (size_t i = 0; i < count; i++) {
        const uint64_t noise = rounding_noise(i);
        const uint32_t exponent = lowest + (uint32_t)(noise >> 32) % (highest - lowest + 1);
        const uint32_t bits = ((uint32_t)noise & 0x807fffffU) | exponent << 23;
        memcpy(&values[i], &bits, sizeof bits);
    }
}

static void expect_identity_keeps(size_t k, bool on_left, uint32_t lowest, uint32_t highest)
{
    const struct product p = on_left ? product_of(k, N, k) : product_of(M, k, k);
    float *const identity = on_left ? p.a : p.b, *const kept = on_left ? p.b : p.a;
    for (size_t d = 0; d < k; d++)
        identity[d * k + d] = 1;
    fill_finite(kept, p.m * p.n, lowest, highest);
    if (lowest == 0)
        memcpy(kept, (const float[]){FLT_MAX, -FLT_MAX, FLT_MIN, FLT_TRUE_MIN}, 4 * sizeof(float));

    multiply(test_context, &p);
    for (size_t index = 0; index < p.m * p.n; index++)
        expect(&p, index, kept[index]);
    release(&p);
}

/* A kernel may take another path when it meets an extreme, so ordinary values go on their own. */
START_TEST(the_identity_changes_nothing)
{
    for (int on_left = 0; on_left < 2; on_left++) {
        expect_identity_keeps(exact_depths[_i], on_left, 100, 150);
        expect_identity_keeps(exact_depths[_i], on_left, 0, 254);
        expect_identity_keeps(exact_depths[_i], on_left, 10, 40);
    }
}
END_TEST

static void expect_exact_integers(size_t k, uint64_t limit_a, double scale_a, double scale_b)
{
    const struct product p = product_of(M, N, k);
    fill_integers(p.a, M * k, limit_a, scale_a);
    fill_integers(p.b, k * N, 7, scale_b);
    expect_exact_product(&p);
    release(&p);
}

START_TEST(small_integers_are_exact)
{
    expect_exact_integers(exact_depths[_i], 1000, 1, 1);
}
END_TEST

START_TEST(results_at_both_ends_of_the_range_are_exact)
{
    const size_t k = exact_depths[_i];
    expect_exact_integers(k, 7, 0x1p-74, 0x1p-75);                              /* subnormal */
    expect_exact_integers(k, 7, 0x1p100, ldexp(1, 27 - ilogb(49 * (double)k))); /* near FLT_MAX */
}
END_TEST

START_TEST(inf_and_nan_reach_what_they_should_and_no_more)
{
    const size_t k = exact_depths[_i];
    const struct product p = product_of(M, N, k);
    fill_integers(p.a, M * k, 3, 1); /* the zeros turn Inf into NaN */
    fill_integers(p.b, k * N, 3, 1);
    p.a[0] = INFINITY;
    p.a[7 * k + 1] = INFINITY;
    p.a[7 * k + k - 1] = -INFINITY;
    p.a[M * k - 1] = NAN;
    p.b[k / 2 * N + 130] = -INFINITY;
    p.b[N - 1] = NAN;
    /* A NaN that becomes Inf if its mantissa is cut short. */
    memcpy(&p.a[200 * k + 2], &(uint32_t){0x7f800001}, sizeof(float));
    expect_exact_product(&p);
    release(&p);
}
END_TEST

/* ---- Repeatability --------------------------------------------------------------------------- */

static bool devices_are_alike(clutil_context *context)
{
    const char *const first = clutil_device_describe(clutil_device_at(context, 0))->name;
    for (size_t i = 1; i < clutil_device_count(context); i++)
        if (strcmp(clutil_device_describe(clutil_device_at(context, i))->name, first) != 0)
            return false;
    return true;
}

START_TEST(like_devices_give_the_same_bits_each_time)
{
    const char *const devices = devices_are_alike(test_context) ? NULL : "0,0";
    const struct product p = product_of(700, 600, 2100), first = product_of(p.m, p.n, 1);
    fill_finite(p.a, p.m * p.k, 120, 130);
    fill_finite(p.b, p.k * p.n, 120, 130);

    for (int round = 0; round < 2; round++) {
        clutil_context *const context = clutil_open(devices);
        for (int call = 0; call < 2; call++) {
            multiply(context, &p);
            if (round == 0 && call == 0)
                memcpy(first.c, p.c, p.m * p.n * sizeof(float));
            for (size_t index = 0; index < p.m * p.n; index++)
                expect(&p, index, isfinite(first.c[index]) ? first.c[index] : 0);
        }
        ASSERT_OK(clutil_close(context));
    }
    release(&p);
    release(&first);
}
END_TEST

Suite *test_suite(void)
{
    Suite *const suite = suite_create("accuracy");
    TCase *const rounding = test_case_with_context(suite, "rounding");
    tcase_add_loop_test(rounding, strict_stays_within_twice_a_random_walk, 0, ROUNDING_INPUT_KINDS);
    tcase_add_loop_test(rounding, auto_is_as_accurate_as_strict, 0, ROUNDING_INPUT_KINDS);

    TCase *const exact = test_case_with_context(suite, "exact");
    const int count = LENGTH(exact_depths);
    tcase_add_loop_test(exact, the_identity_changes_nothing, 0, count);
    tcase_add_loop_test(exact, small_integers_are_exact, 0, count);
    tcase_add_loop_test(exact, results_at_both_ends_of_the_range_are_exact, 0, count);
    tcase_add_loop_test(exact, inf_and_nan_reach_what_they_should_and_no_more, 0, count);
    tcase_add_test(exact, like_devices_give_the_same_bits_each_time);
    return suite;
}

/* What docs/kernels.md promises of the default mode in each type, through the public interface. */
#include "../../../bench/rounding.h"
#include "support/support.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#define LENGTH(array) (sizeof(array) / sizeof((array)[0]))

static const clutil_type types[] = {CLUTIL_FLOAT, CLUTIL_DOUBLE, CLUTIL_COMPLEX_FLOAT,
                                    CLUTIL_COMPLEX_DOUBLE};

enum { TYPES = LENGTH(types) };

/* Of the running test, whose number counts the types fastest. */
static clutil_type type;
static struct rounding_type kind;

static bool choose_type(int number)
{
    type = types[number % TYPES];
    kind = rounding_describe(type);
    for (size_t i = 0; kind.doubles && i < clutil_device_count(test_context); i++)
        if (!clutil_device_describe(clutil_device_at(test_context, i))->has_double)
            return false;
    return true;
}

#define CHOOSE_TYPE()                                                                              \
    if (!choose_type(_i))                                                                          \
    SKIP("a device has no double precision")

/* ---- Rounding -------------------------------------------------------------------------------- */

static bool acceptable(double error, double strict_error)
{
    return error <= fmax(strict_error, 2 * kind.epsilon);
}

static const size_t depths[] = {1,   2,   3,   15,  16,   17,   33,   64,   127,  128,
                                255, 256, 257, 512, 1023, 1024, 2048, 2049, 8192, 65536};

/* A CPU runs one kernel in every type, and may take a hundred times as long over subnormals. */
static bool is_tried(size_t index, enum rounding_inputs inputs)
{
    const bool on_cpu =
        clutil_device_describe(clutil_device_at(test_context, 0))->kind == CLUTIL_DEVICE_CPU;
    const size_t deepest = on_cpu && type != CLUTIL_FLOAT                         ? 257
                           : type != CLUTIL_FLOAT || inputs == ROUNDING_SUBNORMAL ? 2049
                                                                                  : SIZE_MAX;
    return index < LENGTH(depths) && depths[index] <= deepest;
}

START_TEST(strict_stays_within_twice_a_random_walk)
{
    CHOOSE_TYPE();
    const enum rounding_inputs inputs = (enum rounding_inputs)(_i / TYPES);
    for (size_t i = 0; is_tried(i, inputs); i++) {
        struct rounding_errors errors;
        ASSERT_OK(rounding_measure(test_context, type, inputs, depths[i],
                                   &(clutil_gemm_mode){CLUTIL_GEMM_STRICT}, 1, &errors));
        const double bound = 2 * sqrt((double)(depths[i] * kind.parts)) * kind.epsilon;
        ck_assert_msg(errors.norm <= bound && errors.element <= bound,
                      "on %s inputs with k = %zu: norm-wise %.2e, element-wise %.2e",
                      rounding_name(inputs), depths[i], errors.norm, errors.element);
    }
}
END_TEST

static const char *kernel_in(clutil_gemm_mode mode, size_t device)
{
    ASSERT_OK(clutil_gemm_set_mode(test_context, mode));
    const char *const name = clutil_gemm_prepare(clutil_device_at(test_context, device), type);
    ASSERT_HANDLE(name);
    return name;
}

static bool differs_from_strict(clutil_gemm_mode mode)
{
    for (size_t i = 0; i < clutil_device_count(test_context); i++)
        if (strcmp(kernel_in(mode, i), kernel_in(CLUTIL_GEMM_STRICT, i)) != 0)
            return true;
    return false;
}

static void expect_as_accurate_as_strict(clutil_gemm_mode mode, enum rounding_inputs inputs)
{
    const clutil_gemm_mode modes[] = {mode, CLUTIL_GEMM_STRICT};
    char report[2048] = "";
    for (size_t i = 0; is_tried(i, inputs); i++) {
        struct rounding_errors errors[2];
        ASSERT_OK(rounding_measure(test_context, type, inputs, depths[i], modes, 2, errors));
        const struct rounding_errors automatic = errors[0], strict = errors[1];
        if (!acceptable(automatic.norm, strict.norm) ||
            !acceptable(automatic.element, strict.element))
            snprintf(report + strlen(report), sizeof report - strlen(report),
                     "\n  k = %zu: norm-wise %.2e, strict %.2e; element-wise %.2e, strict %.2e",
                     depths[i], automatic.norm, strict.norm, automatic.element, strict.element);
    }
    ck_assert_msg(report[0] == '\0', "on %s inputs, the errors are:%s", rounding_name(inputs),
                  report);
}

START_TEST(auto_is_as_accurate_as_strict)
{
    CHOOSE_TYPE();
    if (!differs_from_strict(CLUTIL_GEMM_AUTO))
        SKIP("auto and strict are one kernel on these devices");
    expect_as_accurate_as_strict(CLUTIL_GEMM_AUTO, (enum rounding_inputs)(_i / TYPES));
}
END_TEST

/* Auto would take residues only for larger products than these. */
START_TEST(residues_are_as_accurate_as_strict)
{
    CHOOSE_TYPE();
    if (clutil_device_describe(clutil_device_at(test_context, 0))->nvidia_capability < 80)
        SKIP("auto never takes residues on this device");
    expect_as_accurate_as_strict(CLUTIL_GEMM_RESIDUE, (enum rounding_inputs)(_i / TYPES));
}
END_TEST

/* ---- Results that must be exact -------------------------------------------------------------- */

/* Short and long sums may go to different kernels, and so may thin products in buffers. */
static const struct shape {
    size_t m, n, k;
    bool in_buffers;
    clutil_gemm_mode mode;
} shapes[] = {{131, 133, 5, .in_buffers = false},    {131, 133, 300, .in_buffers = false},
              {131, 133, 1100, .in_buffers = false}, {131, 3, 1100, .in_buffers = true},
              {13, 131, 300, .in_buffers = true},    {259, 133, 520, .mode = CLUTIL_GEMM_RESIDUE}};

/* A has m lines of k elements, and B has n. */
struct product {
    struct shape shape;
    size_t line; /* reals */
    void *a, *b, *c;
};

static struct product product_of(struct shape shape)
{
    const size_t size = clutil_type_size(type);
    const struct product product = {shape, shape.k * kind.parts, calloc(shape.m * shape.k, size),
                                    calloc(shape.n * shape.k, size),
                                    calloc(shape.m * shape.n, size)};
    ck_assert(product.a && product.b && product.c);
    return product;
}

static void release(const struct product *product)
{
    free(product->a);
    free(product->b);
    free(product->c);
}

static void multiply_in_buffers(clutil_context *context, const struct product *p)
{
    static const float single[] = {1, 0, 0};
    static const double twice[] = {1, 0, 0};
    const size_t m = p->shape.m, n = p->shape.n, k = p->shape.k, size = clutil_type_size(type);
    clutil_buffer *const a = clutil_buffer_from_host(context, p->a, m * k * size);
    clutil_buffer *const b = clutil_buffer_from_host(context, p->b, n * k * size);
    clutil_buffer *const c = clutil_buffer_from_host(context, p->c, m * n * size);
#define GEMM(function, one, zero)                                                                  \
    function(clutil_context_queue(context), CLUTIL_COL_MAJOR, CLUTIL_TRANS, CLUTIL_NO_TRANS, m, n, \
             k, one, a, k, b, k, zero, c, m)
    ASSERT_OK(type == CLUTIL_FLOAT           ? GEMM(clutil_enqueue_sgemm, 1, 0)
              : type == CLUTIL_DOUBLE        ? GEMM(clutil_enqueue_dgemm, 1, 0)
              : type == CLUTIL_COMPLEX_FLOAT ? GEMM(clutil_enqueue_cgemm, single, single + 1)
                                             : GEMM(clutil_enqueue_zgemm, twice, twice + 1));
    ASSERT_OK(clutil_finish(context));
}

static void multiply(clutil_context *context, const struct product *p)
{
    ASSERT_OK(clutil_gemm_set_mode(context, p->shape.mode));
    if (p->shape.in_buffers)
        multiply_in_buffers(context, p);
    else
        ASSERT_OK(
            rounding_multiply(context, type, p->shape.m, p->shape.n, p->shape.k, p->a, p->b, p->c));
}

static void expect(const struct product *p, size_t i, size_t j, size_t part, double wanted)
{
    const double got = rounding_load(kind, p->c, (i + j * p->shape.m) * kind.parts + part);
    if (got != wanted && !(isnan(got) && isnan(wanted)))
        ck_abort_msg("part %zu of element (%zu, %zu) of a %zu x %zu x %zu product is %a, not %a",
                     part, i, j, p->shape.m, p->shape.n, p->shape.k, got, wanted);
}

/* For inputs whose every partial sum is a number of the type. */
static void expect_exact_product(const struct product *p)
{
    multiply(test_context, p);
    for (size_t i = 0; i < p->shape.m; i++)
        for (size_t j = 0; j < p->shape.n; j++)
            for (size_t part = 0; part < kind.parts; part++)
                expect(p, i, j, part,
                       (double)rounding_dot(kind, p->a, i, p->b, j, p->shape.k, part).exact);
}

/* Integers from -limit to limit, times the scale. */
static void fill_integers(void *reals, size_t count, uint64_t limit, double scale)
{
    for (size_t i = 0; i < count; i++) {
        const uint64_t bits = rounding_noise(i + count);
        rounding_store(kind, reals, i, ((double)(bits % (2 * limit + 1)) - (double)limit) * scale);
    }
}

/* Any sign and mantissa, with exponents from `lowest` to `highest`. */
static void fill_finite(void *reals, size_t count, int lowest, int highest)
{
    for (size_t i = 0; i < count; i++) {
        const uint64_t noise = rounding_noise(i);
        const double mantissa = (1 + (double)(noise >> 12) * 0x1p-52) * (noise & 1 ? 1 : -1);
        const int exponent = lowest + (int)(rounding_noise(~i) % (uint64_t)(highest - lowest + 1));
        rounding_store(kind, reals, i,
                       fmax(-kind.most, fmin(ldexp(mantissa, exponent), kind.most)));
    }
}

static void expect_identity_keeps(struct shape shape, bool on_left, int lowest, int highest)
{
    *(on_left ? &shape.m : &shape.n) = shape.k;
    const struct product p = product_of(shape);
    void *const kept = on_left ? p.b : p.a;
    for (size_t d = 0; d < shape.k; d++)
        rounding_store(kind, on_left ? p.a : p.b, d * p.line + d * kind.parts, 1);
    fill_finite(kept, shape.m * shape.n * kind.parts, lowest, highest);
    const double extremes[] = {kind.most, -kind.most, kind.least, kind.least * kind.epsilon};
    for (size_t i = 0; highest == ilogb(kind.most) && i < LENGTH(extremes); i++)
        rounding_store(kind, kept, i, extremes[i]);

    multiply(test_context, &p);
    for (size_t line = 0; line < (on_left ? shape.n : shape.m); line++)
        for (size_t d = 0; d < p.line; d++)
            expect(&p, on_left ? d / kind.parts : line, on_left ? line : d / kind.parts,
                   d % kind.parts, rounding_load(kind, kept, line * p.line + d));
    release(&p);
}

/* A kernel may take another path when it meets an extreme, so ordinary values go on their own. */
START_TEST(the_identity_changes_nothing)
{
    CHOOSE_TYPE();
    const int least = ilogb(kind.least);
    for (int on_left = 0; on_left < 2; on_left++) {
        expect_identity_keeps(shapes[_i / TYPES], on_left, -27, 23);
        expect_identity_keeps(shapes[_i / TYPES], on_left, least - 1, ilogb(kind.most));
        expect_identity_keeps(shapes[_i / TYPES], on_left, least + 9, least + 39);
    }
}
END_TEST

static void expect_exact_integers(struct shape shape, uint64_t limit_a, double scale_a,
                                  double scale_b)
{
    const struct product p = product_of(shape);
    fill_integers(p.a, shape.m * p.line, limit_a, scale_a);
    fill_integers(p.b, shape.n * p.line, 7, scale_b);
    expect_exact_product(&p);
    release(&p);
}

START_TEST(small_integers_are_exact)
{
    CHOOSE_TYPE();
    expect_exact_integers(shapes[_i / TYPES], 1000, 1, 1);
}
END_TEST

START_TEST(results_at_both_ends_of_the_range_are_exact)
{
    CHOOSE_TYPE();
    const struct shape shape = shapes[_i / TYPES];
    const int largest_sum = ilogb(49 * (double)(shape.k * kind.parts));
    expect_exact_integers(shape, 7, 0x1p-74, kind.least * 0x1p74 * kind.epsilon);
    expect_exact_integers(shape, 7, ldexp(1, ilogb(kind.most) - 27), ldexp(1, 27 - largest_sum));
}
END_TEST

START_TEST(inf_and_nan_reach_what_they_should_and_no_more)
{
    CHOOSE_TYPE();
    const struct product p = product_of(shapes[_i / TYPES]);
    const size_t m = p.shape.m, n = p.shape.n;
    fill_integers(p.a, m * p.line, 3, 1); /* the zeros turn Inf into NaN */
    fill_integers(p.b, n * p.line, 3, 1);
    rounding_store(kind, p.a, 0, INFINITY);
    rounding_store(kind, p.a, 7 * p.line + 1, INFINITY);
    rounding_store(kind, p.a, 8 * p.line - 1, -INFINITY);
    rounding_store(kind, p.a, m * p.line - 1, NAN);
    rounding_store(kind, p.b, (n - 2) * p.line + p.line / 2, -INFINITY);
    rounding_store(kind, p.b, (n - 1) * p.line, NAN);
    if (!kind.doubles) /* a NaN that becomes Inf if its mantissa is cut short */
        memcpy((float *)p.a + 10 * p.line + 2, &(uint32_t){0x7f800001}, sizeof(float));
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
    CHOOSE_TYPE();
    const char *const devices = devices_are_alike(test_context) ? NULL : "0,0";
    const struct shape shapes_by_case[] = {
        {700 / kind.parts, 600 / kind.parts, 2100, .in_buffers = false},
        {700 / kind.parts, 600 / kind.parts, 2100, .in_buffers = true},
        {260, 130, 520, .mode = CLUTIL_GEMM_RESIDUE}};
    const struct shape shape = shapes_by_case[_i / TYPES];
    const struct product p = product_of(shape), first = product_of(shape);
    const int lowest = shape.mode == CLUTIL_GEMM_RESIDUE ? 0 : -7; /* that the guard accepts */
    fill_finite(p.a, shape.m * p.line, lowest, 3);
    fill_finite(p.b, shape.n * p.line, lowest, 3);

    const size_t bytes = shape.m * shape.n * clutil_type_size(type);
    for (int round = 0; round < 2; round++) {
        clutil_context *const context = clutil_open(devices);
        for (int call = 0; call < 2; call++) {
            multiply(context, &p);
            if (round == 0 && call == 0)
                memcpy(first.c, p.c, bytes);
            ck_assert(isnormal(rounding_load(kind, p.c, 0)) && memcmp(first.c, p.c, bytes) == 0);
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
    tcase_add_loop_test(rounding, strict_stays_within_twice_a_random_walk, 0,
                        TYPES * ROUNDING_INPUT_KINDS);
    tcase_add_loop_test(rounding, auto_is_as_accurate_as_strict, 0, TYPES * ROUNDING_INPUT_KINDS);
    tcase_add_loop_test(rounding, residues_are_as_accurate_as_strict, 0,
                        TYPES * ROUNDING_INPUT_KINDS);

    TCase *const exact = test_case_with_context(suite, "exact");
    const int count = TYPES * LENGTH(shapes);
    tcase_add_loop_test(exact, the_identity_changes_nothing, 0, count);
    tcase_add_loop_test(exact, small_integers_are_exact, 0, count);
    tcase_add_loop_test(exact, results_at_both_ends_of_the_range_are_exact, 0, count);
    tcase_add_loop_test(exact, inf_and_nan_reach_what_they_should_and_no_more, 0, count);
    tcase_add_loop_test(exact, like_devices_give_the_same_bits_each_time, 0, 3 * TYPES);
    return suite;
}

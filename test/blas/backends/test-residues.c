/* The residue kernels and their guard, on the first device. */
#include "../../../bench/rounding.h"
#include "backends/residue/residue-kernel.h"
#include "backends/selection/registry.h"
#include "backends/selection/residues.h"
#include "backends/selection/self-test.h"
#include "matrix/matrix.h"
#include "tile-case.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#define LENGTH(array) (sizeof(array) / sizeof((array)[0]))

static const clutil_type types[CLB_PRECISIONS] = {CLUTIL_FLOAT, CLUTIL_DOUBLE, CLUTIL_COMPLEX_FLOAT,
                                                  CLUTIL_COMPLEX_DOUBLE};

static clutil_device *device(void)
{
    return clutil_device_at(test_context, 0);
}

static struct clb_residue_pair pair_for(const struct clb_traits *traits,
                                        enum clb_precision precision, const char *ranking)
{
    struct clb_registry *const registry =
        clb_registry_create(device(), precision, traits, clb_built_in_configs(), ranking);
    ASSERT_HANDLE(registry);
    const struct clb_residue_pair pair = clb_registry_residue_pair(registry);
    clb_registry_destroy(registry);
    return pair;
}

/* Its `residues` is NULL if the device lacks the precision. */
static struct clb_residue_pair own_pair(enum clb_precision precision, const char *ranking)
{
    struct clb_traits traits;
    ASSERT_OK(clb_traits_read(&traits, device()));
    return clb_require_precision(device(), precision) ? (struct clb_residue_pair){0}
                                                      : pair_for(&traits, precision, ranking);
}

static struct clb_tile_kernel *open_pair(struct clb_residue_pair pair, enum clb_precision precision)
{
    struct clb_tile_kernel *const kernel =
        clb_residue_open(pair.residues, pair.fallback, device(), precision);
    ASSERT_HANDLE(kernel);
    return kernel;
}

START_TEST(a_kernel_matches_the_reference)
{
    const enum clb_precision precision = (enum clb_precision)(_i % CLB_PRECISIONS);
    const struct clb_kernel_config *const config = &clb_residue_configs().rows[_i / CLB_PRECISIONS];
    const struct clb_residue_pair pair = own_pair(precision, config->name);
    if (pair.residues != config)
        SKIP("%s does not suit the device in %s", config->name, clb_precision_name(precision));
    struct clb_tile_kernel *const kernel = open_pair(pair, precision);
    ASSERT_OK(clb_self_test(kernel, config));
    tile_case_check_shapes(kernel, 2 * config->block_m + 3, config->block_n + 7,
                           9 * config->block_k + 5);
    tile_case_check(kernel, (struct tile_case){9, 8, 70, .alpha.real = 1, .beta.real = 2,
                                               .margin = 1, .view_offset = 3});
    /* The deepest: the sums of residues come closest to 2^31 where they all are alike. */
    tile_case_check(
        kernel, (struct tile_case){2, 3, kernel->max_depth, .alpha.real = -1, .all_ones = true});
    /* Both paths at once, with the fallback's sums in slices and then in k-blocks. */
    struct tile_case mixed = {
        CLB_GUARD_LINES + 2, 7, 3000, .alpha.real = 2, .beta.real = -3, .has_zero_row = true,
        .may_slice = true};
    tile_case_check(kernel, mixed);
    mixed.may_slice = false;
    mixed.k_block = 1280;
    tile_case_check(kernel, mixed);
    kernel->functions->close(kernel);
}
END_TEST

/* ---- The guard ------------------------------------------------------------------------------- */

enum { M = CLB_GUARD_LINES + 9, N = CLB_GUARD_LINES + 5, K = 600 };

enum inputs {
    UNIFORM,
    POSITIVE,
    NORMAL,
    LINES_SCALED,
    ONE_ROW_SPARSE, /* the last of A, so that one product takes both paths */
    FIRST_HOSTILE,
    SPARSE = FIRST_HOSTILE,
    BANDED,
    GRADED,
    LOG_NORMAL,
    TRIANGULAR,
    GAUSSIAN_KERNEL,
    HUGE_COLUMN, /* of A, and it meets a row of zeros in B */
    INPUT_KINDS,
};

static double uniform(uint64_t index)
{
    return ((double)(rounding_noise(index) >> 11) + 0.5) * 0x1p-53;
}

/* Real d of line e. */
static double input(enum inputs inputs, bool of_a, size_t e, size_t d)
{
    const uint64_t index = (((uint64_t)e << 32 | d) * 2 + of_a) * 3;
    const double normal = sqrt(-2 * log(uniform(index))) * cos(2 * M_PI * uniform(index + 1));
    const double lot = uniform(index + 2), from_diagonal = (double)d - 4 * (double)e;
    switch (inputs) {
    case UNIFORM:
        return 2 * lot - 1;
    case POSITIVE:
        return lot;
    case LINES_SCALED:
        return ldexp(normal, (int)(e % 7) * 10 - 30);
    case ONE_ROW_SPARSE:
        return of_a && e == M - 1 && d % 50 != 0 ? 0 : normal;
    case SPARSE:
        return lot < 0.02 ? normal * exp(6 * uniform(index + 3) - 6) * (lot < 0.004 ? 1e3 : 1) : 0;
    case BANDED:
        return fabs(from_diagonal) < 20 ? normal * exp2(-fabs(from_diagonal)) : 0;
    case GRADED:
        return normal * exp2((of_a ? -0.05 : 0.05) * (double)(d % K));
    case LOG_NORMAL:
        return exp(5 * normal);
    case TRIANGULAR: /* a lower one times an upper one, with a heavy diagonal as in a Cholesky
                        factor */
        return from_diagonal > 0 ? 0 : from_diagonal == 0 ? 1e5 + normal : normal;
    case GAUSSIAN_KERNEL:
        return exp(-from_diagonal * from_diagonal / 2000);
    case HUGE_COLUMN:
        return d / 2 != 3 ? normal : of_a ? 0x1p30 : 0;
    default:
        return normal;
    }
}

/* C = A' B, so that both run along k. */
struct trial {
    struct rounding_type type;
    size_t size; /* of an element */
    void *a, *b;
};

static struct trial make_trial(enum clb_precision precision, enum inputs inputs)
{
    const size_t size = clb_element_size(precision), reals = K * clb_parts(precision);
    const struct trial trial = {rounding_describe(types[precision]), size, calloc(M, K * size),
                                calloc(N, K * size)};
    ck_assert(trial.a && trial.b);
    for (size_t at = 0; at < M * reals; at++)
        rounding_store(trial.type, trial.a, at, input(inputs, true, at / reals, at % reals));
    for (size_t at = 0; at < N * reals; at++)
        rounding_store(trial.type, trial.b, at, input(inputs, false, at / reals, at % reals));
    return trial;
}

static clutil_buffer *buffer_of(size_t bytes)
{
    return bytes ? clutil_buffer_create(test_context, bytes) : NULL;
}

/* Returns C, from malloc, and stores how many terms residues multiplied. */
static void *multiply(const struct clb_tile_kernel *kernel, struct trial trial, cl_ulong *terms)
{
    const struct clb_tile_functions *const functions = kernel->functions;
    clutil_queue *const queue = clutil_device_queue(device(), 0);
    void *const c = calloc(M, N * trial.size);
    clutil_buffer *counter = buffer_of(sizeof *terms);
    struct clb_product p = {
        {CLB_SIDE_A, M, K, .transposed = true,
         .stored = {clutil_buffer_from_host(test_context, trial.a, trial.size * M * K), 0, K}},
        {CLB_SIDE_B, N, K,
         .stored = {clutil_buffer_from_host(test_context, trial.b, trial.size * N * K), 0, K}},
        CLB_ONE,
        .c = {buffer_of(trial.size * M * N), 0, M},
        .residue_terms = &counter};
    p.a.packed = buffer_of(functions->packed_bytes(kernel, &p.a));
    p.b.packed = buffer_of(functions->packed_bytes(kernel, &p.b));
    p.scratch = buffer_of(functions->scratch_bytes(kernel, &p));
    ASSERT_OK(functions->pack(kernel, queue, &p.a));
    ASSERT_OK(functions->pack(kernel, queue, &p.b));
    ASSERT_OK(functions->multiply(kernel, queue, &p));
    ck_assert(clb_read_now(queue, p.c.buffer, trial.size * M * N, c));
    ck_assert(clb_read_now(queue, counter, sizeof *terms, terms));
    clutil_buffer *const all[] = {p.a.stored.buffer, p.b.stored.buffer, p.c.buffer, p.a.packed,
                                  p.b.packed,        p.scratch,         counter};
    clb_release(all, LENGTH(all));
    ASSERT_OK(clutil_finish(test_context));
    return c;
}

struct outcome {
    double worst; /* in epsilons of |A| |B|, of the elements that differ from the plain kernel's */
    size_t rows;  /* of C, that residues made */
};

static struct outcome try_inputs(const struct clb_tile_kernel *kernel,
                                 const struct clb_tile_kernel *plain, enum inputs inputs)
{
    const struct trial trial = make_trial(kernel->precision, inputs);
    const size_t parts = trial.type.parts;
    cl_ulong terms = 0, none = 0;
    void *const c = multiply(kernel, trial, &terms), *const usual = multiply(plain, trial, &none);
    struct outcome outcome = {0, terms / N / K};
    for (size_t at = 0; at < parts * M * N; at++) {
        const double found = rounding_load(trial.type, c, at);
        if (found == rounding_load(trial.type, usual, at))
            continue;
        const struct rounding_sum sum = rounding_dot(trial.type, trial.a, at / parts % M, trial.b,
                                                     at / parts / M, K, at % parts);
        const double error = (double)(fabsl(found - sum.exact) / sum.scale) / trial.type.epsilon;
        outcome.worst = isnan(error) ? (double)INFINITY : fmax(outcome.worst, error);
    }
    free(trial.a), free(trial.b), free(c), free(usual);
    return outcome;
}

/* Each element has the plain kernel's bits, or else is within the bound. */
START_TEST(the_guard_accepts_what_is_safe_and_no_more)
{
    const enum clb_precision precision = (enum clb_precision)_i;
    const struct clb_residue_pair pair = own_pair(precision, NULL);
    if (!pair.residues)
        SKIP("the device has no double precision");
    struct clb_tile_kernel *const kernel = open_pair(pair, precision);
    struct clb_tile_kernel *const plain = clb_packed_open(pair.fallback, device(), precision);
    ASSERT_HANDLE(plain);
    for (enum inputs inputs = UNIFORM; inputs < INPUT_KINDS; inputs++) {
        const struct outcome outcome = try_inputs(kernel, plain, inputs);
        ck_assert_msg(outcome.worst <= 2, "inputs %d: %g epsilons", inputs, outcome.worst);
        const size_t rows = inputs == ONE_ROW_SPARSE ? CLB_GUARD_LINES : M;
        ck_assert_msg(inputs >= FIRST_HOSTILE || (outcome.rows == rows && outcome.worst > 0),
                      "inputs %d: residues made %zu rows", inputs, outcome.rows);
    }
    plain->functions->close(plain);
    kernel->functions->close(kernel);
}
END_TEST

START_TEST(without_the_guard_each_hostile_input_breaks_the_bound)
{
    static const char test[] = "<= 2.4f * g";
    const enum clb_precision precision = CLB_DOUBLE;
    struct clb_residue_pair pair = own_pair(precision, NULL);
    if (!pair.residues)
        SKIP("the device has no double precision");
    struct clb_kernel_config unguarded = *pair.residues;
    const char **source = unguarded.sources;
    while (*source && !strstr(*source, test))
        source++;
    ck_assert_ptr_nonnull(*source);
    char *const edited = strdup(*source);
    memcpy(strstr(edited, test), ">= 0       ", sizeof test - 1);
    *source = edited;
    pair.residues = &unguarded;

    struct clb_tile_kernel *const kernel = open_pair(pair, precision);
    struct clb_tile_kernel *const plain = clb_packed_open(pair.fallback, device(), precision);
    ASSERT_HANDLE(plain);
    for (enum inputs inputs = FIRST_HOSTILE; inputs < INPUT_KINDS; inputs++) {
        const double worst = try_inputs(kernel, plain, inputs).worst;
        ck_assert_msg(worst > 2, "inputs %d: only %g epsilons", inputs, worst);
    }
    plain->functions->close(plain);
    kernel->functions->close(kernel);
    free(edited);
}
END_TEST

/* ---- The choice ------------------------------------------------------------------------------ */

START_TEST(the_choice_follows_the_gain_the_shape_and_the_room)
{
    static const struct {
        double gain;
        struct clb_shape shape;
        size_t room;
        bool pays;
    } cases[] = {
        {1.6, {16384, 16384, 16384, false}, SIZE_MAX, true},
        {1.6, {2048, 2048, 2048, false}, SIZE_MAX, false},
        {1.6, {16384, 16384, 512, false}, SIZE_MAX, false},
        {1.6, {16384, 16384, 16384, false}, 1 << 30, false},
        {24, {16384, 16384, 16384, false}, 1 << 30, true},
        {24, {16384, 16384, 128, false}, SIZE_MAX, true},
        {24, {16384, 1, 16384, false}, SIZE_MAX, false},
        {0, {16384, 16384, 16384, false}, SIZE_MAX, false},
    };
    const struct clb_residue_pair pair =
        pair_for(&(struct clb_traits){CLUTIL_DEVICE_GPU, 90, 4}, CLB_DOUBLE, NULL);
    for (size_t i = 0; i < LENGTH(cases); i++)
        ck_assert_msg(clb_residues_pay(pair, device(), CLB_DOUBLE, cases[i].shape, cases[i].room,
                                       cases[i].gain) == cases[i].pays,
                      "case %zu", i);
}
END_TEST

START_TEST(only_some_cards_and_modes_allow_residues)
{
    static const struct {
        unsigned capability;
        enum clb_precision precision;
        clutil_gemm_mode mode;
        size_t depth;
        const char *ranking, *kernel, *fallback;
    } cases[] = {
        {90, CLB_DOUBLE, CLUTIL_GEMM_AUTO, 4096, NULL, "residue-wgmma", "fp64-wide-mma"},
        {90, CLB_DOUBLE, CLUTIL_GEMM_TF32, 4096, "residue-mma", "residue-mma", "fp64-wide-mma"},
        {90, CLB_SINGLE, CLUTIL_GEMM_AUTO, 4096, NULL, "residue-wgmma", "split-wgmma"},
        {120, CLB_DOUBLE, CLUTIL_GEMM_AUTO, 64, NULL, "residue-mma", "portable-nvidia"},
        {0, CLB_DOUBLE, CLUTIL_GEMM_RESIDUE, 64, NULL, "residue-portable", "portable"},
        {90, CLB_DOUBLE, CLUTIL_GEMM_STRICT, 4096, .kernel = NULL},
        {90, CLB_DOUBLE, CLUTIL_GEMM_CLBLAST, 4096, .kernel = NULL},
        {90, CLB_DOUBLE, CLUTIL_GEMM_AUTO, 4096, "clblast", .kernel = NULL},
        {90, CLB_SINGLE, CLUTIL_GEMM_TF32, 4096, .kernel = NULL},
        {90, CLB_SINGLE, CLUTIL_GEMM_RESIDUE, 511, .kernel = NULL},
        {75, CLB_DOUBLE, CLUTIL_GEMM_AUTO, 4096, .kernel = NULL},
        {0, CLB_DOUBLE, CLUTIL_GEMM_AUTO, 4096, "portable", .kernel = NULL},
    };
    for (size_t i = 0; i < LENGTH(cases); i++) {
        struct clb_registry *const registry =
            clb_registry_create(device(), cases[i].precision,
                                &(struct clb_traits){CLUTIL_DEVICE_GPU, cases[i].capability, 4},
                                clb_built_in_configs(), cases[i].ranking);
        ASSERT_HANDLE(registry);
        ck_assert_msg(clb_registry_allows_residues(registry, cases[i].mode, cases[i].depth) ==
                          (cases[i].kernel != NULL),
                      "case %zu", i);
        if (cases[i].kernel) {
            ck_assert_str_eq(clb_registry_residue_pair(registry).residues->name, cases[i].kernel);
            ck_assert_str_eq(clb_registry_residue_pair(registry).fallback->name, cases[i].fallback);
        }
        clb_registry_destroy(registry);
    }
}
END_TEST

/* In so small a budget, a measurement fails, and the guess stands. */
START_TEST(a_gain_that_is_known_is_not_measured_again)
{
    const clutil_open_options options = {
        .size = sizeof options, .memory = "1M", .cache_dir = test_scratch_dir()};
    for (int round = 0; round < 3; round++) {
        clutil_context *const context = clutil_open_with(&options);
        ASSERT_HANDLE(context);
        clutil_device *const first = clutil_device_at(context, 0);
        if (round == 1)
            clutil_model_record(clutil_context_model(context), first,
                                "gemm float residue-mma against portable-nvidia", 1.25, 1);
        struct clb_registry *const registry =
            clb_registry_create(first, CLB_SINGLE, &(struct clb_traits){CLUTIL_DEVICE_GPU, 89, 4},
                                clb_built_in_configs(), NULL);
        ASSERT_HANDLE(registry);
        ck_assert_double_eq_tol(clb_residue_gain(registry, first, CLB_SINGLE),
                                round == 0 ? 1.8 : 1.2, 1e-9);
        clb_registry_destroy(registry);
        ASSERT_OK(clutil_close(context));
    }
}
END_TEST

/* ---- Through the public interface ------------------------------------------------------------ */

static clutil_level3_problem problem_of(struct trial trial, float *c)
{
    static const float one = 1, zero = 0;
    return (clutil_level3_problem){sizeof(clutil_level3_problem),
                                   .routine = CLUTIL_LEVEL3_GEMM,
                                   .type = CLUTIL_FLOAT,
                                   .layout = CLUTIL_COL_MAJOR,

                                   .trans_a = CLUTIL_TRANS,
                                   .trans_b = CLUTIL_NO_TRANS,
                                   .m = M,
                                   .n = N,
                                   .k = K,
                                   .alpha = &one,
                                   .beta = &zero,
                                   .a = trial.a,
                                   .b = trial.b,
                                   .c = c,
                                   .lda = K,
                                   .ldb = K,
                                   .ldc = M};
}

static double residue_share(const clutil_level3_problem *problem, clutil_gemm_mode mode)
{
    clutil_gemm_stats stats[16];
    const clutil_gemm_options options = {sizeof options, .stats = stats,
                                         .stats_count = LENGTH(stats)};
    ASSERT_OK(clutil_gemm_set_mode(test_context, mode));
    ASSERT_OK(clutil_level3(test_context, problem, &options));
    double share = 0;
    for (size_t i = 0; i < clutil_device_count(test_context); i++)
        share += stats[i].residue_share;
    return share;
}

START_TEST(the_statistics_say_what_share_residues_took)
{
    const struct trial trial = make_trial(CLB_SINGLE, ONE_ROW_SPARSE);
    static float c[M * M];
    clutil_level3_problem problem = problem_of(trial, c);
    const double share = residue_share(&problem, CLUTIL_GEMM_RESIDUE);
    /* The sparse row takes the rest of its panel with it, which is half of A if two devices share
     * that. */
    ck_assert_msg(share > 0.45 && share < 1, "the share is %g", share);
    ck_assert_double_eq(residue_share(&problem, CLUTIL_GEMM_STRICT), 0);
    ck_assert_double_eq(residue_share(&problem, CLUTIL_GEMM_AUTO), 0);

    problem.routine = CLUTIL_LEVEL3_SYR2K;
    problem.triangle = CLUTIL_LOWER;
    problem.m = N;
    ck_assert_double_eq_tol(residue_share(&problem, CLUTIL_GEMM_RESIDUE), 1, 1e-9);
    free(trial.a), free(trial.b);
}
END_TEST

/* Deeper than the kernel takes at once, and in a budget that its packed factors would not fit. */
START_TEST(a_deep_product_is_cut_to_fit)
{
    enum { EDGE = 3, DEPTH = 40000 };
    static float a[EDGE * DEPTH], c[EDGE * EDGE];
    for (size_t i = 0; i < LENGTH(a); i++)
        a[i] = (float)(1 + i % 3);
    const clutil_open_options options = {
        .size = sizeof options, .devices = "0", .memory = _i ? "24M" : NULL};
    clutil_context *const context = clutil_open_with(&options);
    ASSERT_OK(clutil_gemm_set_mode(context, CLUTIL_GEMM_RESIDUE));
    const clutil_gemm_problem problem = {sizeof problem,
                                         CLUTIL_FLOAT,
                                         CLUTIL_COL_MAJOR,
                                         CLUTIL_NO_TRANS,
                                         CLUTIL_TRANS,
                                         EDGE,
                                         EDGE,
                                         DEPTH,
                                         &(float){1},
                                         &(float){0},
                                         a,
                                         a,
                                         c,
                                         .lda = EDGE,
                                         .ldb = EDGE,
                                         .ldc = EDGE};
    clutil_gemm_stats stats;
    ASSERT_OK(clutil_gemm(
        context, &problem,
        &(clutil_gemm_options){sizeof(clutil_gemm_options), .stats = &stats, .stats_count = 1}));
    ck_assert_double_eq(stats.residue_share, 1);
    clutil_buffer *const factor = clutil_buffer_from_host(context, a, sizeof a);
    ASSERT_OK(clutil_enqueue_sgemm(clutil_context_queue(context), CLUTIL_COL_MAJOR, CLUTIL_NO_TRANS,
                                   CLUTIL_TRANS, EDGE, EDGE, DEPTH, 1, factor, EDGE, factor, EDGE,
                                   1, clutil_buffer_from_host(context, c, sizeof c), EDGE));
    ASSERT_OK(clutil_finish(context));
    for (size_t i = 0; i < LENGTH(c); i++)
        ck_assert_float_eq(c[i], 2 * DEPTH * a[i % EDGE] * a[i / EDGE]);
    ASSERT_OK(clutil_close(context));
}
END_TEST

Suite *test_suite(void)
{
    Suite *const suite = suite_create("residues");
    tcase_add_loop_test(test_case_with_context(suite, "products"), a_kernel_matches_the_reference,
                        0, (int)clb_residue_configs().count * CLB_PRECISIONS);
    TCase *const guard = test_case_with_context(suite, "guard");
    tcase_add_loop_test(guard, the_guard_accepts_what_is_safe_and_no_more, 0, CLB_PRECISIONS);
    tcase_add_test(guard, without_the_guard_each_hostile_input_breaks_the_bound);
    TCase *const choice = test_case_with_context(suite, "choice");
    tcase_add_test(choice, the_choice_follows_the_gain_the_shape_and_the_room);
    tcase_add_test(choice, only_some_cards_and_modes_allow_residues);
    tcase_add_test(choice, a_gain_that_is_known_is_not_measured_again);
    TCase *const calls = test_case_with_context(suite, "calls");
    tcase_add_test(calls, the_statistics_say_what_share_residues_took);
    tcase_add_loop_test(calls, a_deep_product_is_cut_to_fit, 0, 2);
    return suite;
}

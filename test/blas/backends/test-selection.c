/* Which kernel a multiply gets, and what happens when one does not work. */
#include "backends/selection/choice.h"
#include "backends/selection/registry.h"
#include "driver/strict.h"
#include "plain-config.h"
#include "tile-case.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#define TABLE(rows) ((struct clb_config_table){rows, sizeof(rows) / sizeof((rows)[0])})

static const struct clb_traits hopper = {CLUTIL_DEVICE_GPU, 90, 4};

static char log_text[16384];
static pthread_mutex_t log_lock = PTHREAD_MUTEX_INITIALIZER;

static void keep_message(clutil_log_level level, const char *message, void *user)
{
    (void)user;
    pthread_mutex_lock(&log_lock);
    const size_t used = strlen(log_text);
    if (level == CLUTIL_LOG_INFO)
        snprintf(log_text + used, sizeof log_text - used, "%s\n", message);
    pthread_mutex_unlock(&log_lock);
}

#define ASSERT_LOGGED(words)                                                                       \
    ck_assert_msg(strstr(log_text, words), "no \"%s\" in the log:\n%.1500s", words, log_text)

static clutil_device *open_with_budget(const char *memory)
{
    const clutil_open_options options = {
        .size = sizeof options,
        .memory = memory,
        .logger = keep_message,
    };
    test_context = clutil_open_with(&options);
    ASSERT_HANDLE(test_context);
    return clutil_device_at(test_context, 0);
}

static struct clb_registry *registry_of(struct clb_traits traits, struct clb_config_table configs,
                                        const char *ranking)
{
    struct clb_registry *const registry = clb_registry_create(
        clutil_device_at(test_context, 0), CLB_SINGLE, &traits, configs, ranking);
    ASSERT_HANDLE(registry);
    return registry;
}

static const char *picked(struct clb_registry *registry, clutil_gemm_mode mode, size_t depth)
{
    const struct clb_tile_kernel *const kernel = clb_registry_pick(registry, mode, depth);
    ASSERT_HANDLE(kernel);
    return kernel->name;
}

static void start(void)
{
    unsetenv("CLUTIL_GEMM");
    open_with_budget(NULL);
}

/* A rejected kernel's failures must not be left for the program to find. */
static void stop(void)
{
    ASSERT_OK(clutil_finish(test_context));
    ASSERT_OK(clutil_close(test_context));
}

/* ---- The order ------------------------------------------------------------------------------- */

static const struct clb_kernel_config catalogue[] = {
    {"wgmma", .precisions = CLB_FOR_SINGLE, .suits = {CLB_NVIDIA, 90, 90, 0}, .is_default = true},
    {"mma", .precisions = CLB_FOR_SINGLE, .suits = {CLB_NVIDIA, 80, 0, 0}, .is_default = true},
    {"fp64", .precisions = CLB_FOR_SINGLE, .suits.family = CLB_NVIDIA_DATA_CENTRE},
    {"portable", .precisions = CLB_FOR_SINGLE, .suits.family = CLB_ANY_GPU, .is_default = true},
    {"double", .precisions = CLB_FOR_DOUBLE, .suits.family = CLB_ANY_GPU, .is_default = true},
    {"wide", .precisions = CLB_FOR_SINGLE, .suits = {CLB_ANY_CPU, 0, 0, 64}, .is_default = true},
    {"narrow", .precisions = CLB_FOR_SINGLE, .suits.family = CLB_ANY_CPU, .is_default = true},
};

static const struct {
    struct clb_traits traits;
    const char *ranking, *order;
} orders[] = {
    {{CLUTIL_DEVICE_GPU, 90, 4}, NULL, " wgmma mma portable clblast fp64"},
    {{CLUTIL_DEVICE_GPU, 100, 4}, NULL, " mma portable clblast fp64"},
    {{CLUTIL_DEVICE_GPU, 86, 4}, NULL, " mma portable clblast"},
    {{CLUTIL_DEVICE_GPU, 75, 4}, NULL, " portable clblast"},
    {{CLUTIL_DEVICE_GPU, 0, 4}, NULL, " clblast portable"},
    {{CLUTIL_DEVICE_ACCELERATOR, 0, 64}, NULL, " clblast portable"},
    {{CLUTIL_DEVICE_CPU, 0, 64}, NULL, " wide narrow clblast"},
    {{CLUTIL_DEVICE_CPU, 0, 32}, NULL, " narrow clblast"},
    {{CLUTIL_DEVICE_GPU, 0, 4}, "portable", " portable clblast"},
    {{CLUTIL_DEVICE_GPU, 90, 4}, "gone clblast  wide mma", " clblast mma wgmma portable fp64"},
    {{CLUTIL_DEVICE_GPU, 90, 4}, "port portables", " wgmma mma portable clblast fp64"},
};

static void assert_order(const struct clb_registry *registry, const char *expected)
{
    char order[256] = "", *end = order;
    for (size_t i = 0; i < clb_registry_count(registry); i++)
        end = stpcpy(stpcpy(end, " "), clb_registry_name(registry, i));
    ck_assert_str_eq(order, expected);
}

START_TEST(the_device_and_the_ranking_set_the_order)
{
    for (size_t i = 0; i < sizeof orders / sizeof orders[0]; i++) {
        struct clb_registry *const registry =
            registry_of(orders[i].traits, TABLE(catalogue), orders[i].ranking);
        assert_order(registry, orders[i].order);
        clb_registry_destroy(registry);
    }
    ASSERT_LOGGED("the tuning file names \"portables\"");
    ck_assert_ptr_null(strstr(log_text, "names \"mma\""));
}
END_TEST

START_TEST(the_mode_and_the_depth_narrow_it)
{
    struct clb_kernel_config rows[] = {
        plain_config("split", SOUND, CLB_ACCURATE),
        plain_config("strict", SOUND, CLB_STRICT),
        plain_config("tf32", KEEPS_17_BITS, CLB_TF32),
    };
    rows[0].min_depth = 100;
    struct clb_registry *registry = registry_of(hopper, TABLE(rows), NULL);
    ck_assert_str_eq(picked(registry, CLUTIL_GEMM_AUTO, 100), "split");
    ck_assert_str_eq(picked(registry, CLUTIL_GEMM_AUTO, 99), "strict");
    ck_assert_str_eq(picked(registry, CLUTIL_GEMM_STRICT, 100), "strict");
    ck_assert_str_eq(picked(registry, CLUTIL_GEMM_TF32, 100), "tf32");
    tile_case_check_shapes(clb_registry_pick(registry, CLUTIL_GEMM_STRICT, 1), 11, 9, 21);
    clb_registry_destroy(registry);

    registry = registry_of(hopper, TABLE(rows), "tf32 strict");
    ck_assert_str_eq(picked(registry, CLUTIL_GEMM_AUTO, 100), "strict");
    clb_registry_destroy(registry);

    registry = registry_of(hopper, (struct clb_config_table){rows, 2}, NULL);
    ck_assert_str_eq(picked(registry, CLUTIL_GEMM_TF32, 100), "split");
    clb_registry_destroy(registry);

    /* Where CLBlast is the default, strict still gets our own. */
    registry = registry_of((struct clb_traits){CLUTIL_DEVICE_GPU, 0, 4}, TABLE(rows), NULL);
    ck_assert_str_eq(picked(registry, CLUTIL_GEMM_STRICT, 100), "strict");
    clb_registry_destroy(registry);
}
END_TEST

/* ---- Falling back ---------------------------------------------------------------------------- */

static const struct {
    const char *options, *words;
} faults[] = {
    {DOES_NOT_BUILD, "undeclared_name"},
    {WRITES_OUTSIDE, "wrote outside C"},
    {SKIPS_AN_EDGE, "self-test: element (0, 6)"},
    {KEEPS_17_BITS, "self-test: element"},
    {ALWAYS_READS_C, "nan, not"},
};

START_TEST(a_faulty_kernel_is_passed_over)
{
    const struct clb_kernel_config rows[] = {
        plain_config("faulty", faults[_i].options, CLB_ACCURATE),
        plain_config("sound", SOUND, CLB_STRICT),
    };
    struct clb_registry *const registry = registry_of(hopper, TABLE(rows), NULL);
    ck_assert_str_eq(picked(registry, CLUTIL_GEMM_AUTO, 1), "sound");
    ck_assert_int_eq(clutil_last_status(), CLUTIL_OK);
    ASSERT_LOGGED("gemm kernel faulty is not used for float");
    ASSERT_LOGGED(faults[_i].words);

    log_text[0] = '\0';
    ck_assert_str_eq(picked(registry, CLUTIL_GEMM_AUTO, 1), "sound");
    ck_assert_str_eq(log_text, ""); /* neither was tried again */
    clb_registry_destroy(registry);
}
END_TEST

static clutil_status pick_in_body(const clutil_chunk *chunk, void *registry)
{
    (void)chunk;
    ck_assert_str_eq(picked(registry, CLUTIL_GEMM_AUTO, 1), "second");
    return CLUTIL_OK;
}

START_TEST(a_check_that_dies_on_the_device_does_not_fail_the_loop_around_it)
{
    const struct clb_kernel_config rows[] = {
        plain_config("first", SOUND, CLB_STRICT),
        plain_config("second", SOUND, CLB_STRICT),
    };
    struct clb_registry *const registry = registry_of(hopper, TABLE(rows), NULL);
    /* Building may launch kernels too, but it writes no buffers. */
    strict_fail_command(STRICT_WRITE, 1);
    ASSERT_OK(clutil_parallel_for(test_context, 0, 1, 1, pick_in_body, registry, NULL));
    ASSERT_LOGGED("gemm kernel first is not used");
    ASSERT_LOGGED("CL_OUT_OF_RESOURCES");
    clb_registry_destroy(registry);
}
END_TEST

/* Some drivers report a lack of memory as CL_OUT_OF_RESOURCES, and so might a kernel that can never
 * run. */
START_TEST(a_kernel_is_tried_again_after_a_failed_allocation)
{
    const struct clb_kernel_config rows[] = {plain_config("first", SOUND, CLB_STRICT),
                                             plain_config("second", SOUND, CLB_STRICT)};
    static const struct {
        cl_int code;
        size_t failures;
        const char *last;
    } cases[] = {{CL_MEM_OBJECT_ALLOCATION_FAILURE, 4, "first"},
                 {CL_OUT_OF_RESOURCES, 2, "first"},
                 {CL_OUT_OF_RESOURCES, 3, "second"}};
    struct clb_registry *const registry = registry_of(hopper, TABLE(rows), NULL);
    for (size_t i = 0; i < cases[_i].failures; i++) {
        strict_fail_call("clEnqueueWriteBuffer", 1, cases[_i].code);
        ck_assert_str_eq(picked(registry, CLUTIL_GEMM_AUTO, 1), "second");
    }
    ck_assert_str_eq(picked(registry, CLUTIL_GEMM_AUTO, 1), cases[_i].last);
    clb_registry_destroy(registry);
}
END_TEST

START_TEST(a_kernel_too_large_for_the_budget_is_passed_over)
{
    open_with_budget("64K");
    struct clb_kernel_config rows[] = {
        plain_config("large", SOUND, CLB_STRICT),
        plain_config("small", SOUND, CLB_STRICT),
    };
    rows[0].a_chunk_bytes = rows[0].b_chunk_bytes = 32768;
    struct clb_registry *const registry = registry_of(hopper, TABLE(rows), NULL);
    ck_assert_str_eq(picked(registry, CLUTIL_GEMM_AUTO, 1), "small");
    ASSERT_LOGGED("over half the budget");
    clb_registry_destroy(registry);
    stop();
}
END_TEST

/* ---- The built-in kernels, through the public calls ------------------------------------------ */

START_TEST(a_tiny_budget_will_do)
{
    unsetenv("CLUTIL_GEMM");
    clutil_device *const device = open_with_budget("64K");
    const struct clb_tile_kernel *const kernel = clb_tile_kernel_for(device, CLB_SINGLE, 33, 17, 9);
    ASSERT_HANDLE(kernel);
    if (clutil_device_describe(device)->kind == CLUTIL_DEVICE_CPU)
        ck_assert_ptr_nonnull(strstr(kernel->name, "cpu"));
    tile_case_check(kernel, (struct tile_case){33, 17, 9, .alpha.real = 1});
    stop();
}
END_TEST

static const struct {
    unsigned capability;
    enum clb_precision precision;
    const char *order;
} cards[] = {
    {75, CLB_SINGLE, " portable-nvidia portable clblast"},
    {89, CLB_SINGLE, " tf32-mma portable-nvidia portable clblast split-mma-trial"},
    {120, CLB_SINGLE, " tf32-mma portable-nvidia portable clblast split-mma-trial"},
    {90, CLB_SINGLE, " tf32-wgmma tf32-mma split-wgmma split-mma portable-nvidia portable clblast"},
    {100, CLB_SINGLE, " tf32-mma split-mma portable-nvidia portable clblast"},
    {103, CLB_SINGLE, " tf32-mma split-mma portable-nvidia portable clblast"},
    {80, CLB_DOUBLE, " fp64-mma portable-nvidia portable clblast"},
    {103, CLB_DOUBLE, " fp64-wide-mma fp64-mma portable-nvidia portable clblast"},
    {120, CLB_DOUBLE, " portable-nvidia portable clblast"},
};

START_TEST(an_nvidia_card_gets_the_kernels_of_its_capability)
{
    strict_look_like_gpu(STRICT_ALL_DEVICES);
    strict_look_like_nvidia(true);
    strict_nvidia_capability(cards[_i].capability);
    const clutil_open_options options = {
        .size = sizeof options, .devices = "0", .cache_dir = test_scratch_dir()};
    test_context = clutil_open_with(&options);
    clutil_device *const device = clutil_device_at(test_context, 0);
    if (cards[_i].precision == CLB_DOUBLE && !clutil_device_describe(device)->has_double) {
        stop();
        SKIP("the device has no double precision");
    }
    const struct clb_registry *const registry = clb_registry_for(device, cards[_i].precision);
    ASSERT_HANDLE(registry);
    assert_order(registry, cards[_i].order);
    stop();
}
END_TEST

static void *ask_for_kernel(void *device)
{
    return (void *)clb_tile_kernel_for(device, CLB_SINGLE, 1, 1, 1024);
}

START_TEST(threads_share_one_kernel)
{
    clutil_device *const device = clutil_device_at(test_context, 0);
    pthread_t threads[6];
    for (size_t i = 0; i < 6; i++)
        ck_assert_int_eq(pthread_create(&threads[i], NULL, ask_for_kernel, device), 0);
    for (size_t i = 0; i < 6; i++) {
        void *kernel = NULL;
        ck_assert_int_eq(pthread_join(threads[i], &kernel), 0);
        ck_assert_ptr_nonnull(kernel);
        ck_assert_ptr_eq(kernel, ask_for_kernel(device));
    }
    ASSERT_LOGGED("is ready");
    ck_assert_ptr_null(strstr(strstr(log_text, "is ready") + 1, "is ready"));
}
END_TEST

START_TEST(the_variable_decides_until_the_program_does)
{
    clutil_device *const device = clutil_device_at(test_context, 0);
    const char *const bad[] = {"fast", "strict tf32", "stric"};
    for (size_t i = 0; i < sizeof bad / sizeof bad[0]; i++) {
        setenv("CLUTIL_GEMM", bad[i], 1);
        ASSERT_NO_HANDLE(clutil_gemm_prepare(device, CLUTIL_FLOAT), CLUTIL_ERROR_SETTING,
                         "CLUTIL_GEMM");
        ck_assert_ptr_nonnull(strstr(clutil_last_error(), bad[i]));
    }
    setenv("CLUTIL_GEMM", " CLBlast\r", 1);
    ck_assert_pstr_eq(clutil_gemm_prepare(device, CLUTIL_FLOAT), "clblast");

    ASSERT_OK(clutil_gemm_set_mode(test_context, CLUTIL_GEMM_STRICT));
    const char *const strict = clutil_gemm_prepare(device, CLUTIL_FLOAT);
    ASSERT_HANDLE(strict);
    ck_assert_str_ne(strict, "clblast");
}
END_TEST

START_TEST(bad_arguments_are_refused)
{
    ASSERT_FAILS(clutil_gemm_set_mode(test_context, CLUTIL_GEMM_RESIDUE + 1), CLUTIL_ERROR_ARGUMENT,
                 "clutil_gemm_mode");
    ASSERT_NO_HANDLE(clutil_gemm_prepare(clutil_device_at(test_context, 0), CLUTIL_INT32),
                     CLUTIL_ERROR_ARGUMENT, "CLUTIL_FLOAT");
    ASSERT_FAILS(clutil_gemm_set_mode(NULL, CLUTIL_GEMM_AUTO), CLUTIL_ERROR_ARGUMENT, "context");
    ASSERT_NO_HANDLE(clutil_gemm_prepare(NULL, CLUTIL_FLOAT), CLUTIL_ERROR_ARGUMENT, "device");
}
END_TEST

/* The budget keeps the timed products small. */
START_TEST(the_first_large_product_on_an_unknown_gpu_times_the_kernels)
{
    strict_look_like_gpu(UINT32_MAX);
    const clutil_open_options options = {.size = sizeof options,
                                         .devices = "0,0",
                                         .memory = "2M",
                                         .cache_dir = test_scratch_dir(),
                                         .logger = keep_message};
    test_context = clutil_open_with(&options);
    clutil_device *const device = clutil_device_at(test_context, 0);
    ASSERT_OK(clutil_gemm_set_mode(test_context, CLUTIL_GEMM_AUTO));
    ck_assert_str_eq(clb_tile_kernel_for(device, CLB_SINGLE, 9, 9, 9)->name, "clblast");
    ck_assert_ptr_null(strstr(log_text, "fastest first"));

    char *const winner = strdup(clb_tile_kernel_for(device, CLB_SINGLE, 4096, 4096, 4096)->name);
    const char *const order = strstr(log_text, "fastest first: ");
    ck_assert(order && strstr(order, winner) == strchr(order, ':') + 2);
    ck_assert_str_eq(
        clb_tile_kernel_for(clutil_device_at(test_context, 1), CLB_SINGLE, 4096, 4096, 4096)->name,
        winner);
    ck_assert_ptr_null(strstr(order + 1, "fastest first"));
    ck_assert_str_eq(clb_tile_kernel_for(device, CLB_SINGLE, 9, 9, 9)->name, "clblast");
    ASSERT_OK(clutil_close(test_context));

    log_text[0] = '\0';
    test_context = clutil_open_with(&options);
    ASSERT_OK(clutil_gemm_set_mode(test_context, CLUTIL_GEMM_AUTO));
    ck_assert_str_eq(
        clb_tile_kernel_for(clutil_device_at(test_context, 0), CLB_SINGLE, 4096, 4096, 4096)->name,
        winner);
    ck_assert_ptr_null(strstr(log_text, "fastest first"));
    free(winner);
}
END_TEST

Suite *test_suite(void)
{
    Suite *const suite = suite_create("selection");
    TCase *const choice = test_case(suite, "choice");
    tcase_add_checked_fixture(choice, start, stop);
    tcase_add_test(choice, the_device_and_the_ranking_set_the_order);
    tcase_add_test(choice, the_mode_and_the_depth_narrow_it);
    tcase_add_loop_test(choice, a_faulty_kernel_is_passed_over, 0, sizeof faults / sizeof *faults);
    tcase_add_test(choice, a_check_that_dies_on_the_device_does_not_fail_the_loop_around_it);
    tcase_add_loop_test(choice, a_kernel_is_tried_again_after_a_failed_allocation, 0, 3);
    tcase_add_test(choice, threads_share_one_kernel);
    tcase_add_test(choice, the_variable_decides_until_the_program_does);
    tcase_add_test(choice, bad_arguments_are_refused);

    TCase *const budget = test_case(suite, "budget");
    tcase_add_test(budget, a_kernel_too_large_for_the_budget_is_passed_over);
    tcase_add_test(budget, a_tiny_budget_will_do);
    tcase_add_test(budget, the_first_large_product_on_an_unknown_gpu_times_the_kernels);
    tcase_add_loop_test(test_case(suite, "nvidia"),
                        an_nvidia_card_gets_the_kernels_of_its_capability, 0,
                        sizeof cards / sizeof *cards);
    return suite;
}

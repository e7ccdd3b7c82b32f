/* Programs through the public interface, on the strict driver: the cache, and NVIDIA's trouble with
 * kernels without parameters. */
#include "driver/strict.h"
#include "support/runtime.h"

#include <clutil-ext.h>
#include <stdlib.h>

#define TYPES "typedef short small; typedef struct { int a, b; } pair;\n"
#define SUM(first) "kernel void sum(global int *out, small s, pair p) {" first "*out = s + p.b; }\n"

static const char *const sources[] = {
    TYPES SUM(""),
    TYPES "kernel void idle(void) { local int x[1]; x[0] = 0; }\nkernel void other() {}\n" SUM(""),
    TYPES "kernel void idle(void);\n" SUM("idle();") "kernel void idle(void) {}",
};
enum { SOURCES = sizeof sources / sizeof *sources };

static const char *cache_dir;
static size_t filtered;

static void set_up(void)
{
    cache_dir = test_scratch_dir();
}

static clutil_context *open_context(void)
{
    const clutil_open_options options = {.size = sizeof options, .cache_dir = cache_dir};
    clutil_context *context = clutil_open_with(&options);
    ASSERT_HANDLE(context);
    return context;
}

// NOLINTNEXTLINE(*non-const-parameter)
static void *copy_binary(const void *binary, size_t *size, void *calls)
{
    ++*(size_t *)calls;
    void *copy = malloc(*size);
    return copy ? memcpy(copy, binary, *size) : NULL;
}

static void check_kernels(clutil_context *context, clutil_program *program, bool has_idle)
{
    const cl_int pair[] = {1, 40};
    const clutil_grid one = clutil_grid_1d(1, 1);
    clutil_queue *queue = clutil_device_queue(clutil_device_at(context, 0), CLUTIL_AUTO);
    clutil_buffer *out = clutil_buffer_create(context, sizeof(int));
    clutil_kernel *sum = clutil_program_kernel(program, "sum");
    int result = 0;
    ASSERT_FAILS(clutil_launch(queue, sum, one, out, 1 << 20, CLUTIL_VALUE(pair)),
                 CLUTIL_ERROR_ARGUMENT, "small");
    ASSERT_OK(clutil_launch(queue, sum, one, out, 2, CLUTIL_VALUE(pair)));
    if (has_idle)
        ASSERT_OK(clutil_launch(queue, clutil_program_kernel(program, "idle"), one));
    ASSERT_OK(clutil_get(queue, out, 0, sizeof result, &result));
    ASSERT_OK(clutil_finish(context));
    ck_assert_int_eq(result, 42);
}

/* Returns how often the compiler was given source text. */
static size_t use(const char *source, clutil_binary_filter filter)
{
    const size_t before = strict_calls("clCreateProgramWithSource");
    clutil_context *context = open_context();
    const clutil_program_options options = {
        .size = sizeof options, .filter = filter, .filter_user = &filtered};
    clutil_program *program = clutil_program_build(context, source, &options);
    ASSERT_HANDLE(program);
    check_kernels(context, program, strstr(source, "idle") != NULL);
    ASSERT_OK(clutil_close(context));
    ck_assert_str_eq(strict_leaks(), "");
    return strict_calls("clCreateProgramWithSource") - before;
}

START_TEST(a_second_context_compiles_nothing)
{
    /* The program and its probe; with parameterless kernels also the refused build, and one or two
     * twins. */
    static const size_t least_compiles[SOURCES] = {2, 4, 5};
    ck_assert_uint_ge(use(sources[_i], NULL), least_compiles[_i]);
    ck_assert_uint_eq(use(sources[_i], NULL), 0);
}
END_TEST

START_TEST(a_filter_sees_programs_with_parameterless_kernels)
{
    ck_assert_uint_gt(use(sources[1], copy_binary), 0);
    const size_t devices = filtered;
    ck_assert_uint_gt(devices, 0);
    ck_assert_uint_eq(use(sources[1], copy_binary), 0);
    ck_assert_uint_eq(filtered, 2 * devices);
}
END_TEST

START_TEST(a_parameterless_kernel_that_looks_like_its_call_is_explained)
{
    const char *source = "kernel void idle() {} kernel void k(int i) { idle(); }";
    clutil_context *context = open_context();
    ASSERT_NO_HANDLE(clutil_program_from_source(context, source, NULL), CLUTIL_ERROR_BUILD,
                     "declare each as name(void)");
    ASSERT_OK(clutil_close(context));
    ck_assert_str_eq(strict_leaks(), "");
}
END_TEST

START_TEST(the_user_may_ask_for_descriptions_too)
{
    clutil_context *context = open_context();
    ASSERT_HANDLE(
        clutil_program_from_source(context, "kernel void idle(void) {}", "-cl-kernel-arg-info"));
    ASSERT_OK(clutil_close(context));
}
END_TEST

/* None at all, and then one that does not exist and cannot be made. */
START_TEST(a_user_needs_no_home)
{
    unsetenv("CLUTIL_CACHE_DIR");
    unsetenv("XDG_CACHE_HOME");
    unsetenv("HOME");
    setenv("POCL_CACHE_DIR", cache_dir, 0);
    if (_i == 1)
        setenv("HOME", "/dev/null/home", 1);
    test_context = clutil_open(NULL);
    ASSERT_HANDLE(test_context);
    ck_assert_int_eq(clutil_cache_dir(test_context) != NULL, _i);
    clutil_buffer *buffer = buffer_of(1);
    ASSERT_OK(add_to(queue_of(0, 0), buffer, 2));
    ASSERT_HOLDS(buffer, 3);
    ASSERT_OK(clutil_close(test_context));
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("programs");
    TCase *tests = test_case(suite, "programs");
    tcase_add_checked_fixture(tests, set_up, NULL);
    tcase_add_loop_test(tests, a_second_context_compiles_nothing, 0, SOURCES);
    tcase_add_test(tests, a_filter_sees_programs_with_parameterless_kernels);
    tcase_add_test(tests, a_parameterless_kernel_that_looks_like_its_call_is_explained);
    tcase_add_test(tests, the_user_may_ask_for_descriptions_too);
    tcase_add_loop_test(tests, a_user_needs_no_home, 0, 2);
    return suite;
}

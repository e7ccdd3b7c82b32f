/* Launches: grids, arguments and their checks. */
#include "support/runtime.h"

#include <limits.h>

static const char source[] =
    "typedef struct { int a; float b; } pair;\n"
    "typedef short small;\n"
    "kernel void scalars(global long *out, char c, small s, uint u, long l, float f, pair p,\n"
    "                    local int *scratch)\n"
    "{\n"
    "    scratch[0] = p.a;\n"
    "    out[0] = c, out[1] = s, out[2] = u, out[3] = l, out[4] = f * 2;\n"
    "    out[5] = scratch[0], out[6] = p.b * 2;\n"
    "}\n"
    "kernel void shape(global ulong *out)\n"
    "{\n"
    "    if (get_global_id(0) != get_global_offset(0) ||\n"
    "        get_global_id(1) != get_global_offset(1) ||\n"
    "        get_global_id(2) != get_global_offset(2)) return;\n"
    "    for (uint d = 0; d < 3; d++)\n"
    "        out[d] = get_global_size(d), out[3 + d] = get_global_id(d);\n"
    "    out[6] = CLUTIL_DEVICE_ID;\n"
    "}\n"
    "#define FOUR(x) uint x##0, uint x##1, uint x##2, uint x##3\n"
    "#define SIXTEEN(x) FOUR(x##0), FOUR(x##1), FOUR(x##2), FOUR(x##3)\n"
    "kernel void thirty_four(global long *out, SIXTEEN(a), SIXTEEN(b), global int *optional)\n"
    "{ out[0] = a00, out[1] = b33, out[2] = optional != 0; }\n"
    "kernel void sixty_four(global long *out, SIXTEEN(a), SIXTEEN(b), SIXTEEN(c), FOUR(d),\n"
    "                       FOUR(e), FOUR(f), uint x, uint y, float last)\n"
    "{ out[0] = c33, out[1] = y, out[2] = last == FLT_MAX; }\n"
    "kernel void nothing(void) { }\n";

enum { RESULTS = 7 };

static const struct {
    int a;
    float b;
} pair = {11, 1.5F};

static clutil_program *program;
static clutil_buffer *out;

static clutil_kernel *prepare(const char *name)
{
    program = clutil_program_from_source(test_context, source, NULL);
    out = clutil_buffer_create(test_context, RESULTS * sizeof(int64_t));
    clutil_kernel *kernel = clutil_program_kernel(program, name);
    ASSERT_HANDLE(kernel);
    return kernel;
}

static void expect_results(const int64_t expected[RESULTS])
{
    int64_t found[RESULTS] = {0};
    ASSERT_OK(clutil_get(test_queue, out, 0, sizeof found, found));
    ASSERT_OK(clutil_finish(test_context));
    for (size_t i = 0; i < RESULTS; i++)
        ck_assert_int_eq(found[i], expected[i]);
}

#define SCALARS(...) clutil_launch(test_queue, kernel, clutil_grid_1d(1, 1), __VA_ARGS__)
#define TAIL CLUTIL_VALUE(pair), CLUTIL_LOCAL(sizeof(int))

/* The message names the kernel and the parameter. */
#define ASSERT_REFUSED(call, kernel_name, parameter)                                               \
    do {                                                                                           \
        ASSERT_FAILS(call, CLUTIL_ERROR_ARGUMENT, kernel_name);                                    \
        ASSERT_FAILS(clutil_last_status(), CLUTIL_ERROR_ARGUMENT, parameter);                      \
    } while (0)

START_TEST(scalars_convert_to_their_parameters)
{
    clutil_kernel *kernel = prepare("scalars");
    ASSERT_OK(SCALARS(out, -128, (size_t)SHRT_MAX, (long)UINT_MAX, INT64_MIN, 2.5, TAIL));
    expect_results((int64_t[]){-128, SHRT_MAX, UINT_MAX, INT64_MIN, 5, 11, 3});
    ASSERT_OK(SCALARS(out, true, 'a', 0, (short)-1, 4, TAIL));
    expect_results((int64_t[]){1, 'a', 0, -1, 8, 11, 3});
}
END_TEST

START_TEST(scalars_that_do_not_fit_are_refused)
{
    clutil_kernel *kernel = prepare("scalars");
    ASSERT_REFUSED(SCALARS(out, 128, 0, 0, 0, 0, TAIL), "scalars", "parameter c ");
    ASSERT_REFUSED(SCALARS(out, 0, SHRT_MIN - 1, 0, 0, 0, TAIL), "scalars", "parameter s ");
    ASSERT_REFUSED(SCALARS(out, 0, 0, -1, 0, 0, TAIL), "scalars", "parameter u ");
    ASSERT_REFUSED(SCALARS(out, 0, 0, 0, UINT64_MAX, 0, TAIL), "scalars", "parameter l ");
    ASSERT_REFUSED(SCALARS(out, 0, 0, 0, 0, 3.4028236e38, TAIL), "scalars", "parameter f ");
    ASSERT_REFUSED(SCALARS(out, 0, 0, 1.0, 0, 0, TAIL), "scalars", "parameter u ");
    expect_results((int64_t[RESULTS]){0});
}
END_TEST

START_TEST(arguments_of_the_wrong_kind_are_refused)
{
    clutil_kernel *kernel = prepare("scalars");
    const char too_small = 0;
    const clutil_arg value = CLUTIL_VALUE(pair), local = CLUTIL_LOCAL(sizeof(int));
    ASSERT_REFUSED(SCALARS(7, 0, 0, 0, 0, 0, TAIL), "scalars", "out");
    ASSERT_REFUSED(SCALARS(out, 0, 0, 0, out, 0, TAIL), "scalars", "parameter l ");
    ASSERT_REFUSED(SCALARS(out, 0, 0, 0, 0, 0, 1, local), "scalars", "parameter p ");
    ASSERT_REFUSED(SCALARS(out, 0, 0, 0, 0, 0, CLUTIL_VALUE(too_small), local), "scalars",
                   "parameter p ");
    ASSERT_REFUSED(SCALARS(out, 0, 0, 0, 0, 0, value, out), "scalars", "scratch");
    ASSERT_REFUSED(SCALARS(CLUTIL_PART(out, 8, BYTES), 0, 0, 0, 0, 0, TAIL), "scalars", "out");
    ASSERT_REFUSED(SCALARS(CLUTIL_HOST(&pair, 8), 0, 0, 0, 0, 0, TAIL), "scalars", "out");
}
END_TEST

#define SIXTEEN(n) n##0, n##1, n##2, n##3, n##4, n##5, n##6, n##7, n##8, n##9, 0, 0, 0, 0, 0, n

START_TEST(a_kernel_may_take_64_arguments)
{
    clutil_kernel *kernel = prepare("sixty_four");
    const clutil_grid one = clutil_grid_1d(1, 1);
    ASSERT_OK(clutil_launch(test_queue, kernel, one, out, SIXTEEN(1), SIXTEEN(2), SIXTEEN(3), 1, 2,
                            3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 3.4028235e38));
    expect_results((int64_t[RESULTS]){3, 14, true});
}
END_TEST

START_TEST(an_optional_buffer_may_be_left_out)
{
    clutil_kernel *kernel = prepare("thirty_four");
    ASSERT_OK(SCALARS(out, SIXTEEN(1), SIXTEEN(2), CLUTIL_NO_BUFFER));
    expect_results((int64_t[RESULTS]){10, 2, false});
    ASSERT_OK(SCALARS(out, SIXTEEN(1), SIXTEEN(2), buffer_of(0)));
    expect_results((int64_t[RESULTS]){10, 2, true});
    ASSERT_REFUSED(SCALARS(out, SIXTEEN(1), SIXTEEN(2), NULL), "optional", "CLUTIL_NO_BUFFER");
    ASSERT_REFUSED(SCALARS(out, SIXTEEN(1), SIXTEEN(2), (clutil_buffer *)NULL), "optional",
                   "CLUTIL_NO_BUFFER");
}
END_TEST

START_TEST(a_good_launch_does_not_excuse_the_next)
{
    clutil_kernel *add = kernel_named("add");
    clutil_buffer *buffer = buffer_of(0);
    const clutil_grid grid = clutil_grid_1d(INTS, GROUP);
    int host[1] = {0};
    ASSERT_OK(clutil_launch(test_queue, add, grid, buffer, 1, INTS));
    ASSERT_REFUSED(clutil_launch(test_queue, add, grid, buffer), "add", "amount");
    ASSERT_REFUSED(clutil_launch(test_queue, add, grid, buffer, 1, INTS, 1), "add", "3");
    ASSERT_REFUSED(clutil_launch(test_queue, add, grid, host, 1, INTS), "add", "x");
    ASSERT_FAILS(clutil_last_status(), CLUTIL_ERROR_ARGUMENT, "host pointer");
    ASSERT_HOLDS(buffer, 1);
}
END_TEST

START_TEST(grids_round_up_to_their_group_and_take_an_offset)
{
    clutil_kernel *shape = prepare("shape");
    const int64_t last = (int64_t)clutil_device_count(test_context) - 1;
    const clutil_grid grid = clutil_grid_offset(clutil_grid_3d(5, 4, 3, 2, 2, 2), 10, 20, 30);
    ASSERT_OK(clutil_launch(queue_of((size_t)last, 0), shape, grid, out));
    expect_results((int64_t[]){6, 4, 4, 10, 20, 30, last});
    ASSERT_OK(clutil_launch(test_queue, shape, clutil_grid_2d(7, 3, 0, 0), out));
    expect_results((int64_t[]){7, 3, 1, 0, 0, 0, 0});
}
END_TEST

START_TEST(an_empty_grid_launches_nothing)
{
    clutil_kernel *shape = prepare("shape");
    ASSERT_OK(clutil_launch(test_queue, shape, clutil_grid_1d(0, GROUP), out));
    ASSERT_OK(clutil_launch(test_queue, shape, clutil_grid_2d(4, 0, 0, 0), CLUTIL_OVERWRITE(out)));
    expect_results((int64_t[RESULTS]){0});
}
END_TEST

START_TEST(impossible_grids_are_refused)
{
    clutil_kernel *shape = prepare("shape");
    const clutil_grid grids[] = {
        {.dimensions = 0},
        {.dimensions = 4, .size = {1, 1, 1}},
        clutil_grid_1d(SIZE_MAX, GROUP),
        clutil_grid_1d((size_t)-64, GROUP),
        clutil_grid_2d(4, (size_t)-64, 0, 0),
        clutil_grid_1d((size_t)GROUP << 32, GROUP),
        clutil_grid_1d((size_t)1 << 50, 0),
        clutil_grid_1d(1 << 20, 1 << 20),
        clutil_grid_offset(clutil_grid_1d(4, 0), SIZE_MAX, 0, 0),
    };
    for (size_t i = 0; i < sizeof grids / sizeof *grids; i++)
        ASSERT_FAILS(clutil_launch(test_queue, shape, grids[i], out), CLUTIL_ERROR_ARGUMENT,
                     "shape");
    expect_results((int64_t[RESULTS]){0});
}
END_TEST

START_TEST(a_kernel_may_take_no_arguments)
{
    ASSERT_OK(clutil_launch(test_queue, prepare("nothing"), clutil_grid_1d(1, 1)));
    ASSERT_OK(clutil_finish(test_context));
}
END_TEST

START_TEST(a_held_launch_keeps_its_values_and_its_program)
{
    clutil_kernel *kernel = prepare("scalars");
    int fields[2] = {42, 0};
    close_gate(CLUTIL_READ_WRITE(out));
    ASSERT_OK(SCALARS(out, 1, 2, 3, 4, 0, CLUTIL_VALUE(fields), CLUTIL_LOCAL(sizeof(int))));
    fields[0] = 0;
    clutil_program_release(program);
    open_gate();
    expect_results((int64_t[]){1, 2, 3, 4, 0, 42, 0});
}
END_TEST

START_TEST(one_buffer_may_be_both_input_and_output)
{
    clutil_buffer *buffer = buffer_of(4);
    ASSERT_OK(assign(queue_of(1, 0), buffer, buffer));
    ASSERT_HOLDS(buffer, 4);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("launch");
    TCase *tests = test_case_with_context(suite, "launch");
    tcase_add_test(tests, scalars_convert_to_their_parameters);
    tcase_add_test(tests, scalars_that_do_not_fit_are_refused);
    tcase_add_test(tests, arguments_of_the_wrong_kind_are_refused);
    tcase_add_test(tests, a_kernel_may_take_64_arguments);
    tcase_add_test(tests, an_optional_buffer_may_be_left_out);
    tcase_add_test(tests, a_good_launch_does_not_excuse_the_next);
    tcase_add_test(tests, grids_round_up_to_their_group_and_take_an_offset);
    tcase_add_test(tests, an_empty_grid_launches_nothing);
    tcase_add_test(tests, impossible_grids_are_refused);
    tcase_add_test(tests, a_kernel_may_take_no_arguments);
    tcase_add_test(tests, a_held_launch_keeps_its_values_and_its_program);
    tcase_add_test(tests, one_buffer_may_be_both_input_and_output);
    return suite;
}

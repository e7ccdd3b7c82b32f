/* Tensors, kernel templates and bound kernels. */
#include "support/runtime.h"

#include <pthread.h>
#include <stdio.h>

static clutil_buffer *tensor_of(clutil_type type, clutil_shape shape)
{
    clutil_buffer *tensor = clutil_tensor_create(test_context, type, shape);
    ASSERT_HANDLE(tensor);
    return tensor;
}

static bool has_shape(const clutil_buffer *tensor, clutil_shape shape)
{
    const clutil_shape found = clutil_tensor_shape(tensor);
    return tensor && memcmp(&found, &shape, sizeof shape) == 0;
}

START_TEST(describes_itself)
{
    clutil_buffer *cube = tensor_of(CLUTIL_HALF, CLUTIL_SHAPE(2, 3, 4));
    ck_assert_int_eq(clutil_tensor_type(cube), CLUTIL_HALF);
    ck_assert(has_shape(cube, CLUTIL_SHAPE(2, 3, 4)));
    ck_assert_uint_eq(clutil_buffer_size(cube), 48);
    ck_assert_uint_eq(clutil_buffer_size(tensor_of(CLUTIL_DOUBLE, CLUTIL_SHAPE())), 8);
    ck_assert_uint_eq(clutil_buffer_size(tensor_of(CLUTIL_INT32, CLUTIL_SHAPE(3, 0))), 0);
    ck_assert_uint_eq(
        clutil_buffer_size(tensor_of(CLUTIL_INT8, CLUTIL_SHAPE(2, 2, 2, 2, 2, 2, 2, 2))), 256);

    clutil_buffer *bytes = clutil_buffer_view(cube, 2, 6);
    ck_assert_int_eq(clutil_tensor_type(bytes), CLUTIL_UNTYPED);
    ck_assert(has_shape(bytes, CLUTIL_SHAPE(6)));
}
END_TEST

START_TEST(views_share_elements_and_outlive_their_parent)
{
    int values[4][2][3] = {{{0}}};
    clutil_buffer *cube = tensor_of(CLUTIL_INT32, CLUTIL_SHAPE(4, 2, 3));
    clutil_buffer *middle = clutil_tensor_slice(cube, 1, 2);
    clutil_buffer *row = clutil_tensor_at(clutil_tensor_at(middle, 1), 1);
    clutil_buffer *element = clutil_tensor_at(row, 2);
    clutil_buffer *flat = clutil_tensor_reshape(cube, CLUTIL_SHAPE(24));
    ck_assert(has_shape(middle, CLUTIL_SHAPE(2, 2, 3)) && has_shape(row, CLUTIL_SHAPE(3)));
    ck_assert(has_shape(element, CLUTIL_SHAPE()) && has_shape(flat, CLUTIL_SHAPE(24)));
    clutil_buffer_release(cube);

    const int hundred = 100;
    ASSERT_OK(clutil_tensor_put(test_queue, element, &hundred));
    ASSERT_OK(add_to(test_queue, middle, 1));
    ASSERT_OK(add_to(queue_of(1, 0), row, 10));
    ASSERT_OK(clutil_tensor_get(test_queue, flat, values));
    ASSERT_OK(clutil_finish(test_context));
    const int expected[4][2][3] = {[1] = {{1, 1, 1}, {1, 1, 1}}, [2] = {{1, 1, 1}, {11, 11, 111}}};
    ck_assert_mem_eq(values, expected, sizeof expected);
}
END_TEST

#define ASSERT_REFUSED(call, words) ASSERT_NO_HANDLE(call, CLUTIL_ERROR_ARGUMENT, words)

START_TEST(refuses_shapes_that_do_not_fit)
{
    clutil_context *cl = test_context;
    ASSERT_REFUSED(clutil_tensor_create(cl, CLUTIL_FLOAT, CLUTIL_SHAPE(1, 1, 1, 1, 1, 1, 1, 1, 1)),
                   "rank is at most 8, not 9");
    ASSERT_REFUSED(clutil_tensor_create(cl, CLUTIL_FLOAT, CLUTIL_SHAPE(SIZE_MAX / 2, 3)),
                   "overflows");
    ASSERT_REFUSED(clutil_tensor_create(cl, (clutil_type)99, CLUTIL_SHAPE(1)),
                   "not an element type");

    clutil_buffer *matrix = tensor_of(CLUTIL_FLOAT, CLUTIL_SHAPE(4, 6));
    ASSERT_REFUSED(clutil_tensor_reshape(matrix, CLUTIL_SHAPE(5, 5)),
                   "float[4][6] cannot be viewed as float[5][5]");
    ASSERT_REFUSED(clutil_tensor_slice(matrix, 3, 2), "first axis of float[4][6]");
    ASSERT_REFUSED(clutil_tensor_slice(matrix, 2, SIZE_MAX), "does not fit");
    ASSERT_REFUSED(clutil_tensor_at(matrix, 4), "index 4");
    ASSERT_REFUSED(clutil_tensor_at(tensor_of(CLUTIL_FLOAT, CLUTIL_SHAPE()), 0), "rank 0");
    ASSERT_REFUSED(clutil_tensor_reshape(buffer_of(0), CLUTIL_SHAPE(2, HALF)),
                   "clutil_tensor_view");
    ASSERT_FAILS(clutil_tensor_get(test_queue, clutil_tensor_at(matrix, 9), &cl),
                 CLUTIL_ERROR_ARGUMENT, "index 9");
}
END_TEST

START_TEST(a_launch_checks_the_element_type)
{
    clutil_program *program = clutil_program_from_source(
        test_context,
        "typedef float real;\n"
        "kernel void k(global real *a, global float3 *b, global void *c, global half *d) { }",
        NULL);
    clutil_kernel *kernel = clutil_program_kernel(program, "k");
    const clutil_grid grid = clutil_grid_1d(0, 0);
    clutil_buffer *floats = tensor_of(CLUTIL_FLOAT, CLUTIL_SHAPE(4));
    clutil_buffer *ints = clutil_tensor_view(floats, CLUTIL_INT32, CLUTIL_SHAPE(2, 2));
    clutil_buffer *halves = tensor_of(CLUTIL_HALF, CLUTIL_SHAPE(4));
    clutil_buffer *complex = tensor_of(CLUTIL_COMPLEX_FLOAT, CLUTIL_SHAPE(4));
    ASSERT_OK(clutil_launch(test_queue, kernel, grid, floats, floats, ints, halves));
    ASSERT_OK(clutil_launch(test_queue, kernel, grid, complex, buffer_of(0), halves, halves));
    ASSERT_FAILS(clutil_launch(test_queue, kernel, grid, ints, floats, ints, halves),
                 CLUTIL_ERROR_ARGUMENT,
                 "parameter a (real*, argument 1): it was given a tensor of int");
    ASSERT_FAILS(clutil_launch(test_queue, kernel, grid, floats, CLUTIL_READ(halves), ints, halves),
                 CLUTIL_ERROR_ARGUMENT, "tensor of half");
    ASSERT_FAILS(clutil_launch(test_queue, kernel, grid, floats, floats, ints, floats),
                 CLUTIL_ERROR_ARGUMENT, "parameter d");
    ASSERT_FAILS(add_to(test_queue, tensor_of(CLUTIL_UINT32, CLUTIL_SHAPE(4)), 1),
                 CLUTIL_ERROR_ARGUMENT, "tensor of uint");
}
END_TEST

/* ---- Templates ------------------------------------------------------------------------------- */

static const char generic_source[] = "kernel void mark(global T *x)\n"
                                     "{\n"
                                     "    *x = (T)GROUP_SIZE / 2 + EXTRA;\n"
                                     "}\n";

static clutil_status mark(clutil_template *generic, clutil_type type, size_t group, void *result)
{
    clutil_buffer *x = tensor_of(type, CLUTIL_SHAPE());
    clutil_kernel *kernel = clutil_template_kernel(generic, "mark", type, group);
    if (clutil_launch(test_queue, kernel, clutil_grid_1d(1, 1), x) ||
        clutil_tensor_get(test_queue, x, result))
        return clutil_last_status();
    return CLUTIL_OK;
}

START_TEST(a_template_serves_each_type_and_size)
{
    clutil_template *generic =
        clutil_template_from_source(test_context, generic_source, "-DEXTRA=1");
    int16_t small = 0, large = 0;
    double real = 0;
    uint16_t half = 0;
    ASSERT_OK(mark(generic, CLUTIL_INT16, 5, &small));
    ASSERT_OK(mark(generic, CLUTIL_INT16, 64, &large));
    const clutil_device_facts *facts = clutil_device_describe(clutil_queue_device(test_queue));
    if (facts->has_double)
        ASSERT_OK(mark(generic, CLUTIL_DOUBLE, 5, &real));
    if (facts->has_half)
        ASSERT_OK(mark(generic, CLUTIL_HALF, 5, &half));
    else
        ASSERT_FAILS(mark(generic, CLUTIL_HALF, 5, &half), CLUTIL_ERROR_UNSUPPORTED, "cl_khr_fp16");
    ASSERT_NO_HANDLE(clutil_template_kernel(generic, "mark", CLUTIL_INT16, 0), CLUTIL_ERROR_BUILD,
                     "GROUP_SIZE");
    ck_assert_ptr_nonnull(strstr(clutil_last_error(), ":3:"));
    ASSERT_REFUSED(clutil_template_kernel(generic, "mark", CLUTIL_UNTYPED, 5), "element type");
    ASSERT_REFUSED(clutil_template_kernel(generic, "other", CLUTIL_INT16, 5), "it has mark");

    clutil_template_release(generic);
    ASSERT_OK(clutil_finish(test_context));
    ck_assert(small == 3 && large == 33);
    ck_assert(real == (facts->has_double ? 3.5 : 0) && half == (facts->has_half ? 0x4300 : 0));
}
END_TEST

static void *instantiate(void *generic)
{
    return clutil_template_kernel(generic, "mark", CLUTIL_INT16, 5);
}

START_TEST(threads_share_one_instance)
{
    char path[512];
    snprintf(path, sizeof path, "%s/mark.cl", test_scratch_dir());
    ASSERT_NO_HANDLE(clutil_template_from_file(test_context, path, NULL), CLUTIL_ERROR_FILE, path);
    FILE *file = fopen(path, "w");
    ck_assert(file && fprintf(file, "\xEF\xBB\xBF%s", generic_source) > 0 && fclose(file) == 0);
    clutil_template *generic = clutil_template_from_file(test_context, path, "-DEXTRA=1");

    pthread_t thread;
    void *theirs = NULL;
    ck_assert_int_eq(pthread_create(&thread, NULL, instantiate, generic), 0);
    void *ours = instantiate(generic);
    pthread_join(thread, &theirs);
    ASSERT_HANDLE(ours);
    ck_assert_ptr_eq(ours, theirs);
}
END_TEST

/* ---- Bound kernels --------------------------------------------------------------------------- */

START_TEST(a_bound_kernel_keeps_its_arguments)
{
    clutil_buffer *first = buffer_of(0), *second = buffer_of(0);
    clutil_bound *bound =
        clutil_bind(kernel_named("add"), clutil_grid_1d(INTS, GROUP), first, 1, INTS);
    close_gate(CLUTIL_READ(first));
    ASSERT_OK(clutil_dispatch(test_queue, bound));
    ASSERT_OK(clutil_bound_set(bound, "amount", 10));
    ASSERT_OK(clutil_dispatch(queue_of(1, 3), bound));
    ASSERT_OK(clutil_bound_set(bound, "x", second));

    ASSERT_FAILS(clutil_bound_set(bound, "amount", 0.5), CLUTIL_ERROR_ARGUMENT, "an integer");
    ASSERT_FAILS(clutil_bound_set(bound, "y", 1), CLUTIL_ERROR_ARGUMENT, "it has x, amount, n");
    ASSERT_OK(clutil_dispatch(test_queue, bound));
    clutil_bound_release(bound);
    open_gate();
    ASSERT_HOLDS(first, 11);
    ASSERT_HOLDS(second, 10);

    ASSERT_FAILS(
        clutil_dispatch(test_queue, clutil_bind(kernel_named("add"), clutil_grid_1d(1, 0))),
        CLUTIL_ERROR_ARGUMENT, "takes 3 arguments");
}
END_TEST

START_TEST(a_bound_kernel_outlives_what_it_was_given)
{
    clutil_program *program =
        clutil_program_from_source(test_context,
                                   "kernel void sum(global int *y, global const int *x, int2 v)\n"
                                   "{ y[get_global_id(0)] = x[get_global_id(0)] + v.x + v.y; }",
                                   NULL);
    clutil_buffer *x = buffer_of(100), *y = buffer_of(0);
    int pair[2] = {20, 3};
    clutil_bound *bound = clutil_bind(clutil_program_kernel(program, "sum"),
                                      clutil_grid_1d(INTS, GROUP), y, x, CLUTIL_VALUE(pair));
    pair[0] = 0;
    clutil_program_release(program);
    clutil_buffer_release(x);
    ASSERT_HOLDS(buffer_of(7), 7);
    ASSERT_OK(clutil_dispatch(test_queue, bound));
    ASSERT_HOLDS(y, 123);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("tensor");
    TCase *tensors = test_case_with_context(suite, "tensors");
    tcase_add_test(tensors, describes_itself);
    tcase_add_test(tensors, views_share_elements_and_outlive_their_parent);
    tcase_add_test(tensors, refuses_shapes_that_do_not_fit);
    tcase_add_test(tensors, a_launch_checks_the_element_type);
    TCase *templates = test_case_with_context(suite, "templates");
    tcase_add_test(templates, a_template_serves_each_type_and_size);
    tcase_add_test(templates, threads_share_one_instance);
    TCase *bound = test_case_with_context(suite, "bound");
    tcase_add_test(bound, a_bound_kernel_keeps_its_arguments);
    tcase_add_test(bound, a_bound_kernel_outlives_what_it_was_given);
    return suite;
}

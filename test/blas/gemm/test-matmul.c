/* clutil_matmul, on ordinary queues and in graphs. */
#include "support/support.h"

#include <clutil-blas.h>

static clutil_buffer *matrix_of(clutil_type type, size_t rows, size_t columns, const void *values)
{
    clutil_buffer *matrix = clutil_tensor_create(test_context, type, CLUTIL_SHAPE(rows, columns));
    if (values)
        ASSERT_OK(clutil_tensor_put(test_queue, matrix, values));
    return matrix;
}

static void expect_elements(clutil_buffer *tensor, const void *expected)
{
    unsigned char found[64];
    ck_assert_uint_le(clutil_buffer_size(tensor), sizeof found);
    ASSERT_OK(clutil_tensor_get(test_queue, tensor, found));
    ASSERT_OK(clutil_buffer_wait(tensor));
    ck_assert_int_eq(memcmp(found, expected, clutil_buffer_size(tensor)), 0);
}

/* [2][3] by [3][1], each a slice that starts one row in, so that no view is aligned. */
static void expect_product(clutil_type type, const void *a, const void *b, const void *expected)
{
    clutil_buffer *c = clutil_tensor_slice(matrix_of(type, 3, 1, b), 1, 2);
    ASSERT_OK(clutil_matmul(test_queue, clutil_tensor_slice(matrix_of(type, 3, 3, a), 1, 2),
                            clutil_tensor_slice(matrix_of(type, 4, 1, b), 1, 3), c));
    expect_elements(c, expected);
}

#define EXPECT_PRODUCT(type, element)                                                              \
    expect_product(type, (const element[]){9, 9, 9, 1, 2, 3, -4, 5, -6},                           \
                   (const element[]){9, 7, -8, 10}, (const element[]){21, -128})

START_TEST(multiplies_floats)
{
    EXPECT_PRODUCT(CLUTIL_FLOAT, float);
}
END_TEST

START_TEST(multiplies_doubles)
{
    if (!clutil_device_describe(clutil_queue_device(test_queue))->has_double)
        SKIP("the device has no double precision");
    EXPECT_PRODUCT(CLUTIL_DOUBLE, double);
}
END_TEST

START_TEST(multiplies_integers_and_halves)
{
    EXPECT_PRODUCT(CLUTIL_INT8, int8_t);
    EXPECT_PRODUCT(CLUTIL_INT64, int64_t);
    /* (2048, 1, 1) and (1, 2, 3) by ones: a sum kept in half would lose both 1s. */
    expect_product(
        CLUTIL_HALF, (const uint16_t[]){0, 0, 0, 0x6800, 0x3c00, 0x3c00, 0x3c00, 0x4000, 0x4200},
        (const uint16_t[]){0, 0x3c00, 0x3c00, 0x3c00}, (const uint16_t[]){0x6801, 0x4600});
}
END_TEST

START_TEST(an_empty_sum_is_zero)
{
    const clutil_type type = _i ? CLUTIL_FLOAT : CLUTIL_INT64;
    clutil_buffer *c = matrix_of(type, 1, 2, (const int64_t[]){-1, -1});
    ASSERT_OK(
        clutil_matmul(test_queue, matrix_of(type, 1, 0, NULL), matrix_of(type, 0, 2, NULL), c));
    expect_elements(c, (const int64_t[]){0, 0});
    ASSERT_OK(
        clutil_matmul(test_queue, matrix_of(type, 0, 1, NULL), c, matrix_of(type, 0, 2, NULL)));
}
END_TEST

START_TEST(names_the_shapes_that_do_not_fit)
{
    clutil_buffer *a = matrix_of(CLUTIL_FLOAT, 2, 3, NULL),
                  *c = matrix_of(CLUTIL_FLOAT, 2, 2, NULL);
    const clutil_status refused = CLUTIL_ERROR_ARGUMENT;
    ASSERT_FAILS(
        clutil_matmul(test_queue, a, matrix_of(CLUTIL_FLOAT, 4, 2, NULL), c), refused,
        "a is float[2][3], b is float[4][2] and c is float[2][2], but a must have as many");
    ASSERT_FAILS(clutil_matmul(test_queue, a, matrix_of(CLUTIL_FLOAT, 3, 5, NULL), c), refused,
                 "c must have");
    ASSERT_FAILS(clutil_matmul(test_queue, a, matrix_of(CLUTIL_INT32, 3, 2, NULL), c), refused,
                 "b is int[3][2]");
    ASSERT_FAILS(clutil_matmul(test_queue, a, clutil_tensor_at(a, 0), c), refused, "rank 2");
    ASSERT_FAILS(clutil_matmul(test_queue, c, c, c), refused, "overlap");
}
END_TEST

START_TEST(is_a_node_of_a_graph)
{
    const clutil_shape shape = CLUTIL_SHAPE(2, 2);
    clutil_graph *graph = clutil_graph_create(test_context);
    clutil_queue *queue = clutil_graph_queue(graph);
    clutil_buffer *x = clutil_graph_input(graph, "x", CLUTIL_FLOAT, shape);
    clutil_buffer *y = clutil_graph_output(graph, "y", CLUTIL_FLOAT, shape);
    clutil_buffer *square = clutil_graph_temporary(graph, CLUTIL_FLOAT, shape);
    ASSERT_OK(clutil_matmul(queue, x, x, square));
    ASSERT_OK(clutil_enqueue_sgemm(queue, CLUTIL_ROW_MAJOR, CLUTIL_NO_TRANS, CLUTIL_NO_TRANS, 2, 2,
                                   2, 1, square, 2, x, 2, 10, y, 2));

    clutil_buffer *pair = matrix_of(CLUTIL_FLOAT, 4, 2, (const float[]){1, 1, 0, 1, 1, 2, 3, 4});
    clutil_buffer *result = matrix_of(CLUTIL_FLOAT, 2, 2, NULL);
    ASSERT_OK(clutil_graph_bind(graph, "y", result));
    for (size_t row = 0; row < 4; row += 2) {
        ASSERT_OK(clutil_graph_bind(graph, "x", clutil_tensor_slice(pair, row, 2)));
        ASSERT_OK(clutil_graph_run(graph));
    }
    expect_elements(result, (const float[]){47, 84, 81, 128});

    ASSERT_OK(clutil_graph_bind(graph, "x", result));
    ASSERT_FAILS(clutil_graph_run(graph), CLUTIL_ERROR_ARGUMENT, "c overlaps b");
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("matmul");
    TCase *tests = test_case_with_context(suite, "matmul");
    tcase_add_test(tests, multiplies_floats);
    tcase_add_test(tests, multiplies_doubles);
    tcase_add_test(tests, multiplies_integers_and_halves);
    tcase_add_loop_test(tests, an_empty_sum_is_zero, 0, 2);
    tcase_add_test(tests, names_the_shapes_that_do_not_fit);
    tcase_add_test(tests, is_a_node_of_a_graph);
    return suite;
}

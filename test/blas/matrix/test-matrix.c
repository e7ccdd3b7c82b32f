/* Blocked matrices. */
#include "support/products.h"

static clutil_matrix *blocked(clutil_context *context, const clutil_gemm_problem *x,
                              const void *array, size_t ld, size_t rows, size_t columns,
                              size_t block_rows, size_t block_columns)
{
    clutil_matrix *const matrix =
        clutil_matrix_create(context, x->type, rows, columns, block_rows, block_columns);
    ASSERT_OK(clutil_matrix_copy_from(matrix, x->layout, array, ld));
    return matrix;
}

/* The third budget holds nothing, so the fallback does all. C is left for the close to free. */
START_TEST(a_product_equals_the_plain_one)
{
    static const char *const budgets[] = {NULL, "400K", "8", NULL};
    clutil_context *const context = product_context(NULL, budgets[_i]);
    const clutil_gemm_options options = {.size = sizeof options,
                                         .fallback = _i == 2 ? product_reference : NULL};
    const clutil_type type = _i == 3 ? CLUTIL_DOUBLE : CLUTIL_FLOAT;
    if (type == CLUTIL_DOUBLE && !product_has_double(context)) {
        ASSERT_OK(clutil_close(context));
        SKIP("no device has double precision");
    }
    for (unsigned form = 0; form < 6; form++) {
        const double alpha = form < 4 ? 2 : 0, beta = form & 1 ? -1 : 0;
        struct product *const product = product_create(
            (struct product_case){.type = type,
                                  .layout = form & 2 ? CLUTIL_ROW_MAJOR : CLUTIL_COL_MAJOR,
                                  .m = 250,
                                  .n = 190,
                                  .k = 100,
                                  .alpha = {alpha},
                                  .beta = {beta}});
        const clutil_gemm_problem *const x = &product->problem;
        clutil_matrix *const a = blocked(context, x, x->a, x->lda, x->m, x->k, 70, 48);
        clutil_matrix *const b = blocked(context, x, x->b, x->ldb, x->k, x->n, 48, 95);
        clutil_matrix *const c = blocked(context, x, x->c, x->ldc, x->m, x->n, 70, 95);
        ASSERT_OK(clutil_matrix_multiply(alpha, a, b, beta, c, &options));
        ASSERT_OK(clutil_matrix_copy_to(c, x->layout, x->c, x->ldc));
        product_check(product);
        clutil_matrix_release(b);
        clutil_matrix_release(a);
    }
    ASSERT_OK(clutil_close(context));
}

START_TEST(a_block_is_row_major_and_dense)
{
    float plain[5][7];
    for (size_t i = 0; i < 5; i++)
        for (size_t j = 0; j < 7; j++)
            plain[i][j] = (float)(10 * i + j);
    clutil_matrix *const matrix = clutil_matrix_create(test_context, CLUTIL_FLOAT, 5, 7, 3, 4);
    ASSERT_HANDLE(matrix);
    ck_assert_uint_eq(clutil_matrix_describe(matrix)->block_columns, 4);
    const clutil_block corner = clutil_matrix_block(matrix, 1, 1);
    ck_assert(corner.rows == 2 && corner.columns == 3);
    ck_assert_mem_eq(corner.data, (float[6]){0}, sizeof(float[6]));

    ASSERT_OK(clutil_matrix_copy_from(matrix, CLUTIL_ROW_MAJOR, plain, 7));
    static const float expected[] = {34, 35, 36, 44, 45, 46};
    ck_assert_mem_eq(corner.data, expected, sizeof expected);
    ASSERT_NO_HANDLE(clutil_matrix_block(matrix, 2, 0).data, CLUTIL_ERROR_ARGUMENT,
                     "no block (2, 0) among 2 x 2");
}

static clutil_matrix *floats(size_t rows, size_t columns, size_t block_rows, size_t block_columns)
{
    return clutil_matrix_create(test_context, CLUTIL_FLOAT, rows, columns, block_rows,
                                block_columns);
}

#define REFUSED(words, a, b, c)                                                                    \
    ASSERT_FAILS(clutil_matrix_multiply(1, a, b, 0, c, NULL), CLUTIL_ERROR_ARGUMENT, words)

START_TEST(mistakes_are_named)
{
    clutil_matrix *const a = floats(4, 6, 2, 3), *const b = floats(6, 8, 3, 4),
                         *const c = floats(4, 8, 2, 4);
    REFUSED("a's columns is 6, but b's rows is 7", a, floats(7, 8, 3, 4), c);
    REFUSED("a's rows is 4, but c's rows is 5", a, b, floats(5, 8, 2, 4));
    REFUSED("b's columns is 8, but c's columns is 9", a, b, floats(4, 9, 2, 4));
    REFUSED("a's block_columns is 3, but b's block_rows is 2", a, floats(6, 8, 2, 4), c);
    REFUSED("c's block_rows is 1", a, b, floats(4, 8, 1, 4));
    REFUSED("c's block_columns is 1", a, b, floats(4, 8, 2, 1));
    REFUSED("a's type is float, but c's is double", a, b,
            clutil_matrix_create(test_context, CLUTIL_DOUBLE, 4, 8, 2, 4));
    REFUSED("c overlaps b", a, c, c);
    REFUSED("has a size of 0", a, b, floats(4, 8, 0, 4));
    ASSERT_NO_HANDLE(floats(SIZE_MAX / 2, 8, 2, 2), CLUTIL_ERROR_ARGUMENT, "overflows");
    ASSERT_NO_HANDLE(clutil_matrix_create(test_context, CLUTIL_INT32, 1, 1, 1, 1),
                     CLUTIL_ERROR_ARGUMENT, "type is 5");
    float plain[24] = {0};
    ASSERT_FAILS(clutil_matrix_copy_to(a, CLUTIL_ROW_MAJOR, plain, 5), CLUTIL_ERROR_ARGUMENT,
                 "ld is 5, but the matrix has 6 columns");
    ASSERT_FAILS(clutil_matrix_copy_from(a, CLUTIL_COL_MAJOR, NULL, 4), CLUTIL_ERROR_ARGUMENT,
                 "array is NULL");
}

Suite *test_suite(void)
{
    Suite *const suite = suite_create("matrix");
    tcase_add_loop_test(test_case(suite, "products"), a_product_equals_the_plain_one, 0, 4);
    TCase *const rules = test_case_with_context(suite, "rules");
    tcase_add_test(rules, a_block_is_row_major_and_dense);
    tcase_add_test(rules, mistakes_are_named);
    return suite;
}

#include "tile-case.h"

#include <complex.h>
#include <math.h>
#include <stdlib.h>

enum { GUARD = -9999, MAX_CHECKED_TERMS = 10000000 };

struct matrix {
    enum clb_precision precision;
    size_t rows, columns, length;
    struct clb_stored stored;
    void *host;
};

static double complex load(const struct matrix *matrix, size_t index)
{
    switch (matrix->precision) {
    case CLB_SINGLE:
        return ((const float *)matrix->host)[index];
    case CLB_DOUBLE:
        return ((const double *)matrix->host)[index];
    case CLB_COMPLEX_SINGLE:
        return ((const float complex *)matrix->host)[index];
    default:
        return ((const double complex *)matrix->host)[index];
    }
}

static void store(struct matrix *matrix, size_t index, double complex x)
{
    if (matrix->precision == CLB_SINGLE)
        ((float *)matrix->host)[index] = (float)creal(x);
    else if (matrix->precision == CLB_DOUBLE)
        ((double *)matrix->host)[index] = creal(x);
    else if (matrix->precision == CLB_COMPLEX_SINGLE)
        ((float complex *)matrix->host)[index] = (float complex)x;
    else
        ((double complex *)matrix->host)[index] = x;
}

static size_t index_of(const struct matrix *matrix, size_t row, size_t column)
{
    return matrix->stored.offset + row + column * matrix->stored.ld;
}

static double complex small_integer(const struct matrix *matrix, size_t row, size_t column)
{
    const uint64_t bits = (row * 7919 + column * 104729 + matrix->length) * 0x9e3779b97f4a7c15U;
    const double real = (double)((bits >> 40) % 11) - 5, imaginary = (double)((bits >> 52) % 7) - 3;
    return clb_is_complex(matrix->precision) ? real + imaginary * I : real;
}

enum contents { INTEGERS, INTEGERS_OVER_ZEROS, ONES, NANS };

static struct matrix create(const struct clb_tile_kernel *kernel, const struct tile_case *test,
                            size_t rows, size_t columns, enum contents contents, double guard)
{
    struct matrix matrix = {kernel->precision, rows, columns, 0, {0}, NULL};
    matrix.stored = (struct clb_stored){.offset = test->margin, .ld = rows + test->margin};
    matrix.length = index_of(&matrix, 0, columns + test->margin);
    const size_t bytes = matrix.length * clb_element_size(kernel->precision);
    matrix.host = malloc(bytes);
    ck_assert_ptr_nonnull(matrix.host);

    for (size_t i = 0; i < matrix.length; i++)
        store(&matrix, i, guard);
    for (size_t column = 0; column < columns; column++)
        for (size_t row = 0; row < rows; row++)
            store(&matrix, index_of(&matrix, row, column),
                  contents == INTEGERS_OVER_ZEROS && row == rows - 1 ? 0
                  : contents <= INTEGERS_OVER_ZEROS ? small_integer(&matrix, row, column)
                  : contents == ONES                ? 1
                                                    : (double)NAN);

    clutil_buffer *const whole =
        clutil_buffer_create(clutil_device_context(kernel->device), test->view_offset + bytes);
    matrix.stored.buffer = clutil_buffer_view(whole, test->view_offset, bytes);
    ASSERT_OK(clutil_put(clutil_device_queue(kernel->device, CLUTIL_AUTO), matrix.stored.buffer, 0,
                         bytes, matrix.host));
    clutil_buffer_release(whole);
    return matrix;
}

static void destroy(struct matrix *matrix)
{
    clutil_buffer_release(matrix->stored.buffer);
    free(matrix->host);
}

static clutil_buffer *full_of_nan(clutil_queue *queue, size_t bytes)
{
    if (bytes == 0)
        return NULL;
    const unsigned char all_bits = 0xff;
    clutil_buffer *const buffer = clutil_buffer_create(clutil_queue_context(queue), bytes);
    ASSERT_OK(clutil_fill(queue, buffer, 0, bytes, &all_bits, 1));
    return buffer;
}

static void multiply(const struct clb_tile_kernel *kernel, struct clb_product product, void *result)
{
    const struct clb_tile_functions *const functions = kernel->functions;
    clutil_queue *const queue = clutil_device_queue(kernel->device, CLUTIL_AUTO);
    struct clb_factor *const factors[] = {&product.a, &product.b};
    for (size_t i = 0; i < 2; i++) {
        factors[i]->packed = full_of_nan(queue, functions->packed_bytes(kernel, factors[i]));
        if (factors[i]->packed)
            ASSERT_OK(functions->pack(kernel, queue, factors[i]));
    }
    product.scratch = full_of_nan(queue, functions->scratch_bytes(kernel, &product));
    ASSERT_OK(functions->multiply(kernel, queue, &product));

    /* Another queue, so that only the accesses order it. */
    ASSERT_OK(clutil_get(clutil_device_queue(kernel->device, 1), product.c.buffer, 0,
                         clutil_buffer_size(product.c.buffer), result));
    ASSERT_OK(clutil_finish(clutil_queue_context(queue)));
    clutil_buffer_release(product.a.packed);
    clutil_buffer_release(product.b.packed);
    clutil_buffer_release(product.scratch);
}

static double complex op(const struct matrix *matrix, bool transposed, bool conjugated, size_t row,
                         size_t column)
{
    if (!transposed)
        return load(matrix, index_of(matrix, row, column));
    const double complex x = load(matrix, index_of(matrix, column, row));
    return conjugated ? conj(x) : x;
}

static double complex expected(const struct tile_case *test, const struct matrix *a,
                               const struct matrix *b, const struct matrix *c, size_t i, size_t j)
{
    double complex sum = test->all_ones ? (double)test->k : 0;
    for (size_t d = 0; d < test->k && !test->all_ones; d++)
        sum += op(a, test->trans_a, test->conjugated, i, d) *
               op(b, test->trans_b, test->conjugated, d, j);
    return (test->alpha.real + test->alpha.imaginary * I) * sum +
           (test->beta.real + test->beta.imaginary * I) * small_integer(c, i, j);
}

static void compare(const struct clb_tile_kernel *kernel, const struct tile_case *test,
                    const struct matrix *a, const struct matrix *b, const struct matrix *c)
{
    /* Of a large product, an odd-spaced sample is worked out, and the rest must be numbers. */
    const size_t step = test->all_ones ? 1 : test->m * test->n * test->k / MAX_CHECKED_TERMS | 1;
    for (size_t index = 0; index < c->length; index++) {
        const size_t i = (index - c->stored.offset) % c->stored.ld;
        const size_t j = (index - c->stored.offset) / c->stored.ld;
        const bool inside = index >= c->stored.offset && i < test->m && j < test->n;
        const double complex got = load(c, index);
        const double complex wanted = !inside             ? GUARD
                                      : index % step == 0 ? expected(test, a, b, c, i, j)
                                                          : got;
        if (got != wanted)
            ck_abort_msg("%s, %zu-byte elements, %zu x %zu x %zu, transposes %d %d, beta %g: "
                         "%s (%zu, %zu) is %g%+gi, not %g%+gi",
                         kernel->name, clb_element_size(kernel->precision), test->m, test->n,
                         test->k, test->trans_a, test->trans_b, test->beta.real,
                         inside ? "element" : "guard", i, j, creal(got), cimag(got), creal(wanted),
                         cimag(wanted));
    }
}

void tile_case_check(const struct clb_tile_kernel *kernel, struct tile_case test)
{
    const size_t m = test.m, n = test.n, k = test.k;
    const enum contents inputs = test.all_ones ? ONES : INTEGERS;
    const bool unread = test.beta.real == 0 && test.beta.imaginary == 0;
    struct matrix a = create(kernel, &test, test.trans_a ? k : m, test.trans_a ? m : k,
                             test.has_zero_row ? INTEGERS_OVER_ZEROS : inputs, NAN);
    struct matrix b =
        create(kernel, &test, test.trans_b ? n : k, test.trans_b ? k : n, inputs, NAN);
    struct matrix c = create(kernel, &test, m, n, unread ? NANS : INTEGERS, GUARD);

    const struct clb_product product = {
        .a = {CLB_SIDE_A, m, k, test.trans_a, test.trans_a && test.conjugated, a.stored, NULL,
              test.alpha},
        .b = {CLB_SIDE_B, n, k, test.trans_b, test.trans_b && test.conjugated, b.stored, NULL,
              test.alpha},
        .alpha = test.alpha,
        .beta = test.beta,
        .c = c.stored,
        .may_slice = test.may_slice,
        .k_block = test.k_block,
    };
    multiply(kernel, product, c.host);
    compare(kernel, &test, &a, &b, &c);
    destroy(&a);
    destroy(&b);
    destroy(&c);
}

void tile_case_check_shapes(const struct clb_tile_kernel *kernel, size_t m, size_t n, size_t k)
{
    const size_t shapes[][3] = {{1, 1, 1}, {m, 1, 7}, {3, n, 2}, {2, 5, k}, {m, n, k}};
    for (size_t s = 0; s < sizeof shapes / sizeof shapes[0]; s++)
        for (size_t transposes = 0; transposes < 4; transposes++) {
            const size_t variant = s + transposes;
            tile_case_check(kernel,
                            (struct tile_case){
                                .m = shapes[s][0],
                                .n = shapes[s][1],
                                .k = shapes[s][2],
                                .trans_a = transposes & 1,
                                .trans_b = transposes & 2,
                                .conjugated = variant % 3 == 0,
                                .alpha = {-2, clb_is_complex(kernel->precision) && s % 2 == 0},
                                .beta.real = variant % 2 ? 0 : 3,
                                .margin = variant % 3,
                                .view_offset = variant % 4 * clb_element_size(kernel->precision),
                            });
        }
}

void tile_case_check_cubes_of_ones(const struct clb_tile_kernel *kernel)
{
    for (size_t edge = 1151; edge <= 1153; edge++)
        tile_case_check(kernel,
                        (struct tile_case){edge, edge, edge, .alpha.real = 1, .all_ones = true});
}

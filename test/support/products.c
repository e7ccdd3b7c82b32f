#include "products.h"

#include <math.h>
#include <stdlib.h>

enum { GUARD = 67, PADDING = 3 }; /* in elements */

struct number {
    double re, im;
};

static bool is_complex(clutil_type type)
{
    return type == CLUTIL_COMPLEX_FLOAT || type == CLUTIL_COMPLEX_DOUBLE;
}

static bool is_double(clutil_type type)
{
    return type == CLUTIL_DOUBLE || type == CLUTIL_COMPLEX_DOUBLE;
}

static struct number load(clutil_type type, const void *array, size_t index)
{
    const float *const floats = array;
    const double *const doubles = array;
    if (!is_complex(type))
        return (struct number){is_double(type) ? doubles[index] : floats[index], 0};
    if (is_double(type))
        return (struct number){doubles[2 * index], doubles[2 * index + 1]};
    return (struct number){floats[2 * index], floats[2 * index + 1]};
}

static void store(clutil_type type, void *array, size_t index, struct number value)
{
    const size_t size = clutil_type_size(type);
    const float floats[] = {(float)value.re, (float)value.im};
    const double doubles[] = {value.re, value.im};
    memcpy((char *)array + index * size, is_double(type) ? (const void *)doubles : floats, size);
}

static struct number multiply_add(struct number x, struct number y, struct number sum)
{
    return (struct number){sum.re + x.re * y.re - x.im * y.im, sum.im + x.re * y.im + x.im * y.re};
}

static bool is_zero(struct number x)
{
    return x.re == 0 && x.im == 0;
}

static bool runs_along_rows(clutil_layout layout, clutil_transpose trans)
{
    return (layout == CLUTIL_ROW_MAJOR) == (trans == CLUTIL_NO_TRANS);
}

static size_t index_of(clutil_layout layout, clutil_transpose trans, size_t ld, size_t i, size_t j)
{
    return runs_along_rows(layout, trans) ? i * ld + j : j * ld + i;
}

/* The rows of op(A) or the columns of op(B), one after another. */
static struct number *gather(const clutil_gemm_problem *x, bool of_a)
{
    const size_t lines = of_a ? x->m : x->n;
    const clutil_transpose trans = of_a ? x->trans_a : x->trans_b;
    struct number *const values = calloc(lines * x->k + 1, sizeof *values);
    if (!values)
        abort();
    for (size_t line = 0; line < lines; line++)
        for (size_t p = 0; p < x->k; p++) {
            struct number *const value = &values[line * x->k + p];
            *value = of_a ? load(x->type, x->a, index_of(x->layout, trans, x->lda, line, p))
                          : load(x->type, x->b, index_of(x->layout, trans, x->ldb, p, line));
            value->im *= trans == CLUTIL_CONJ_TRANS ? -1 : 1;
        }
    return values;
}

/* Sanitizers would make this loop most of a suite's time. */
__attribute__((no_sanitize("address", "thread", "undefined"))) static struct number
dot(const struct number *a, const struct number *b, size_t k)
{
    struct number sum = {0, 0};
    for (size_t p = 0; p < k; p++) {
        sum.re += a[p].re * b[p].re - a[p].im * b[p].im;
        sum.im += a[p].re * b[p].im + a[p].im * b[p].re;
    }
    return sum;
}

clutil_status product_reference(const clutil_gemm_problem *problem, void *user)
{
    (void)user;
    const clutil_type type = problem->type;
    const struct number alpha = load(type, problem->alpha, 0), beta = load(type, problem->beta, 0);
    struct number *const a = gather(problem, true), *const b = gather(problem, false);
    const size_t k = problem->k;
    for (size_t j = 0; j < problem->n; j++)
        for (size_t i = 0; i < problem->m; i++) {
            if ((problem->triangle == CLUTIL_UPPER && i > j) ||
                (problem->triangle == CLUTIL_LOWER && i < j))
                continue;
            const size_t index = index_of(problem->layout, CLUTIL_NO_TRANS, problem->ldc, i, j);
            struct number value = {0, 0};
            if (!is_zero(beta))
                value = multiply_add(beta, load(type, problem->c, index), value);
            if (!is_zero(alpha))
                value = multiply_add(alpha, dot(a + i * k, b + j * k, k), value);
            store(type, problem->c, index, value);
        }
    free(a);
    free(b);
    return CLUTIL_OK;
}

static double small_integer(void)
{
    static _Thread_local uint32_t state = 1;
    state = state * 1664525U + 1013904223U;
    return (double)((state >> 16) % 7) - 3;
}

/* Returns the leading dimension. */
static size_t make_array(struct product_array *array, const clutil_gemm_problem *problem,
                         clutil_transpose trans, size_t rows, size_t columns, bool read)
{
    const bool by_rows = runs_along_rows(problem->layout, trans);
    const size_t length = by_rows ? columns : rows, lines = by_rows ? rows : columns;
    const size_t ld = length + PADDING;
    array->bytes = (GUARD + lines * ld + GUARD) * clutil_type_size(problem->type);
    array->memory = malloc(array->bytes);
    ck_assert_ptr_nonnull(array->memory);
    memset(array->memory, 0xff, array->bytes);
    for (size_t line = 0; read && line < lines; line++)
        for (size_t i = 0; i < length; i++) {
            const double re = small_integer(), im = small_integer();
            store(problem->type, array->memory, GUARD + line * ld + i, (struct number){re, im});
        }
    return ld;
}

struct product *product_create(struct product_case wanted)
{
    struct product *const product = calloc(1, sizeof *product);
    ck_assert_ptr_nonnull(product);
    clutil_gemm_problem *const x = &product->problem;
    *x = (clutil_gemm_problem){.size = sizeof *x,
                               .type = wanted.type ? wanted.type : CLUTIL_FLOAT,
                               .layout = wanted.layout ? wanted.layout : CLUTIL_COL_MAJOR,
                               .trans_a = wanted.trans_a ? wanted.trans_a : CLUTIL_NO_TRANS,
                               .trans_b = wanted.trans_b ? wanted.trans_b : CLUTIL_NO_TRANS,
                               .m = wanted.m,
                               .n = wanted.n,
                               .k = wanted.k,
                               .alpha = product->scalars[0],
                               .beta = product->scalars[1],
                               .triangle = wanted.triangle};
    store(x->type, product->scalars[0], 0, (struct number){wanted.alpha[0], wanted.alpha[1]});
    store(x->type, product->scalars[1], 0, (struct number){wanted.beta[0], wanted.beta[1]});
    const bool reads_factors = !is_zero(load(x->type, x->alpha, 0));
    x->lda = make_array(&product->a, x, x->trans_a, x->m, x->k, reads_factors);
    x->ldb = make_array(&product->b, x, x->trans_b, x->k, x->n, reads_factors);
    x->ldc = make_array(&product->c, x, CLUTIL_NO_TRANS, x->m, x->n,
                        !is_zero(load(x->type, x->beta, 0)));
    make_array(&product->expected, x, CLUTIL_NO_TRANS, x->m, x->n, false);
    memcpy(product->expected.memory, product->c.memory, product->c.bytes);

    product->offset = GUARD * clutil_type_size(x->type);
    x->a = product->a.memory + product->offset;
    x->b = product->b.memory + product->offset;
    if (wanted.syrk) {
        x->b = x->a;
        x->ldb = x->lda;
        x->trans_b = x->trans_a == CLUTIL_NO_TRANS ? CLUTIL_TRANS : CLUTIL_NO_TRANS;
    }
    x->c = product->expected.memory + product->offset;
    product_reference(x, NULL);
    x->c = product->c.memory + product->offset;
    return product;
}

void product_free(struct product *product)
{
    free(product->a.memory);
    free(product->b.memory);
    free(product->c.memory);
    free(product->expected.memory);
    free(product);
}

void product_check(struct product *product)
{
    const clutil_gemm_problem *const x = &product->problem;
    const size_t size = clutil_type_size(x->type);
    for (size_t i = 0; i < product->c.bytes / size; i++) {
        const struct number got = load(x->type, product->c.memory, i);
        const struct number expected = load(x->type, product->expected.memory, i);
        /* A guard keeps its very bits, and a zero may have either sign. */
        const bool right = isnan(expected.re)
                               ? memcmp(product->c.memory + i * size,
                                        product->expected.memory + i * size, size) == 0
                               : got.re == expected.re && got.im == expected.im;
        if (!right)
            ck_abort_msg("%zu x %zu x %zu, ldc %zu: c[%td] is %g%+gi, not %g%+gi", x->m, x->n, x->k,
                         x->ldc, (ptrdiff_t)i - GUARD, got.re, got.im, expected.re, expected.im);
    }
    product_free(product);
}

clutil_context *product_context(const char *devices, const char *memory)
{
    const clutil_open_options options = {
        .size = sizeof options, .devices = devices, .memory = memory};
    clutil_context *const context = clutil_open_with(&options);
    ASSERT_HANDLE(context);
    return context;
}

bool product_has_double(clutil_context *context)
{
    for (size_t i = 0; i < clutil_device_count(context); i++)
        if (clutil_device_describe(clutil_device_at(context, i))->has_double)
            return true;
    return false;
}

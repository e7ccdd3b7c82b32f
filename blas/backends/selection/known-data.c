#include "backends/selection/known-data.h"

#include "backends/operands.h"

#include <math.h>
#include <stdlib.h>

static const double GUARD = -7777; /* around C. Around A and B it is NaN, which spreads if read. */

static bool is_exact(const struct clb_known_data *data)
{
    return data->plan.kind == CLB_KNOWN_EXACT;
}

/* Indices into `host` count reals. */
static double load(const struct clb_known_data *data, enum clb_known_matrix matrix, size_t index)
{
    if (!clb_is_double(data->precision))
        return (double)((const float *)data->host[matrix])[index];
    return ((const double *)data->host[matrix])[index];
}

static void store(struct clb_known_data *data, enum clb_known_matrix matrix, size_t index, double x)
{
    if (!clb_is_double(data->precision))
        ((float *)data->host[matrix])[index] = (float)x;
    else
        ((double *)data->host[matrix])[index] = x;
}

static size_t factor_index(const struct clb_factor *factor, size_t e, size_t d)
{
    const size_t ld = factor->stored.ld;
    return factor->stored.offset + (clb_runs_along_extent(factor) ? e + d * ld : d + e * ld);
}

static size_t result_index(const struct clb_product *product, size_t i, size_t j)
{
    return product->c.offset + i + j * product->c.ld;
}

/* Sets the factor's place, and returns how many elements its buffer has. */
static size_t place(struct clb_factor *factor, size_t margin)
{
    const bool along_extent = clb_runs_along_extent(factor);
    factor->stored.offset = margin;
    factor->stored.ld = margin + (along_extent ? factor->extent : factor->depth);
    return margin + factor->stored.ld * (along_extent ? factor->depth : factor->extent);
}

struct clb_known_data clb_known_lay_out(const struct clb_known_product *plan,
                                        enum clb_precision precision)
{
    const bool exact = plan->kind == CLB_KNOWN_EXACT;
    const size_t size = clb_element_size(precision);
    struct clb_known_data data = {.plan = *plan, .precision = precision};
    data.product = (struct clb_product){
        .a = {.side = CLB_SIDE_A, .extent = plan->m, .depth = plan->k, .transposed = !exact},
        .b = {.side = CLB_SIDE_B, .extent = plan->n, .depth = plan->k, .transposed = !exact},
        .alpha.real = exact ? 2 : 1,
        .beta.real = exact ? -1 : 0,
        .c = {.offset = plan->margin, .ld = plan->m + plan->margin},
    };
    data.bytes[CLB_KNOWN_A] = size * place(&data.product.a, plan->margin);
    data.bytes[CLB_KNOWN_B] = size * place(&data.product.b, plan->margin);
    /* Each unit of margin also adds a column of guards. */
    data.bytes[CLB_KNOWN_C] = size * result_index(&data.product, 0, plan->n + plan->margin);
    return data;
}

/* Well-mixed bits that depend on the arguments alone. */
static uint64_t noise(enum clb_known_matrix matrix, size_t x, size_t y)
{
    uint64_t bits = ((uint64_t)x << 32 ^ y) * CLB_KNOWN_MATRICES + matrix + 1;
    for (int round = 0; round < 3; round++) {
        bits *= 0x9e3779b97f4a7c15U;
        bits ^= bits >> 29;
    }
    return bits;
}

static double input(const struct clb_known_data *data, enum clb_known_matrix matrix, size_t x,
                    size_t y, size_t part)
{
    const uint64_t bits = noise(matrix, x * clb_parts(data->precision) + part, y);
    if (is_exact(data))
        return (double)(bits % 15) - 7;
    if (matrix == CLB_KNOWN_C)
        return NAN;
    const size_t gap = (data->plan.k + 1) / 2;
    if (data->plan.kind == CLB_KNOWN_PRECISE && matrix == CLB_KNOWN_A && y % gap != x % gap)
        return 0;
    return (1 + (double)(bits >> 12) * 0x1p-52) * (bits & 1 ? 1 : -1);
}

static void store_input(struct clb_known_data *data, enum clb_known_matrix matrix, size_t element,
                        size_t x, size_t y)
{
    for (size_t part = 0; part < clb_parts(data->precision); part++)
        store(data, matrix, element * clb_parts(data->precision) + part,
              input(data, matrix, x, y, part));
}

static void fill_factor(struct clb_known_data *data, enum clb_known_matrix matrix,
                        const struct clb_factor *factor)
{
    const bool along_extent = clb_runs_along_extent(factor);
    const size_t rows = along_extent ? factor->extent : factor->depth;
    const size_t columns = along_extent ? factor->depth : factor->extent;
    for (size_t column = 0; column < columns; column++)
        for (size_t row = 0; row < rows; row++) {
            const size_t e = along_extent ? row : column, d = along_extent ? column : row;
            store_input(data, matrix, factor_index(factor, e, d), e, d);
        }
}

static size_t length_of(const struct clb_known_data *data, enum clb_known_matrix matrix)
{
    return data->bytes[matrix] / clb_element_size(data->precision) * clb_parts(data->precision);
}

clutil_status clb_known_fill(struct clb_known_data *data)
{
    for (enum clb_known_matrix matrix = 0; matrix < CLB_KNOWN_MATRICES; matrix++) {
        data->host[matrix] = malloc(data->bytes[matrix]);
        if (!data->host[matrix])
            return clutil_fail(CLUTIL_ERROR_HOST_MEMORY, "no memory for a self-test's matrices");
        for (size_t i = 0; i < length_of(data, matrix); i++)
            store(data, matrix, i, matrix == CLB_KNOWN_C ? GUARD : (double)NAN);
    }

    fill_factor(data, CLB_KNOWN_A, &data->product.a);
    fill_factor(data, CLB_KNOWN_B, &data->product.b);
    for (size_t j = 0; j < data->plan.n; j++)
        for (size_t i = 0; i < data->plan.m; i++)
            store_input(data, CLB_KNOWN_C, result_index(&data->product, i, j), i, j);
    return clutil_succeed();
}

void clb_known_free(struct clb_known_data *data)
{
    for (enum clb_known_matrix matrix = 0; matrix < CLB_KNOWN_MATRICES; matrix++)
        free(data->host[matrix]);
}

/* A real in a row of A that is not zero. */
struct term {
    double value;
    size_t b_index; /* of its partner in the first column of op(B) */
};

/* Checks the real or the imaginary part of a row of C. `terms` has room for a row of A. */
static clutil_status verify_row(const struct clb_known_data *data, size_t i, size_t part,
                                struct term *terms)
{
    const struct clb_product *const product = &data->product;
    const size_t parts = clb_parts(data->precision);
    size_t count = 0;
    /* re = a.re b.re - a.im b.im, and im = a.re b.im + a.im b.re. */
    for (size_t d = 0; d < data->plan.k; d++)
        for (size_t a_part = 0; a_part < parts; a_part++) {
            const double a =
                load(data, CLB_KNOWN_A, factor_index(&product->a, i, d) * parts + a_part);
            if (a != 0)
                terms[count++] =
                    (struct term){a_part > part ? -a : a,
                                  factor_index(&product->b, 0, d) * parts + (a_part ^ part)};
        }

    const size_t b_stride = parts * (clb_runs_along_extent(&product->b) ? 1 : product->b.stored.ld);
    for (size_t j = 0; j < data->plan.n; j++) {
        double sum = 0, scale = 0;
        for (size_t t = 0; t < count; t++) {
            const double b = load(data, CLB_KNOWN_B, terms[t].b_index + j * b_stride);
            sum += terms[t].value * b;
            scale += fabs(terms[t].value * b);
        }
        const double old = is_exact(data) ? input(data, CLB_KNOWN_C, i, j, part) : 0;
        const double wanted = product->alpha.real * sum + product->beta.real * old;
        const double got = load(data, CLB_KNOWN_C, result_index(product, i, j) * parts + part);
        if (!(fabs(got - wanted) <= data->plan.tolerance * scale))
            return clutil_fail(
                CLUTIL_ERROR_UNSUPPORTED,
                "element (%zu, %zu) of a %zu x %zu x %zu product is %.17g, not %.17g", i, j,
                data->plan.m, data->plan.n, data->plan.k, got, wanted);
    }
    return CLUTIL_OK;
}

static clutil_status verify_guards(const struct clb_known_data *data)
{
    const struct clb_stored c = data->product.c;
    for (size_t real = 0; real < length_of(data, CLB_KNOWN_C); real++) {
        const size_t index = real / clb_parts(data->precision);
        const bool inside = index >= c.offset && (index - c.offset) % c.ld < data->plan.m &&
                            (index - c.offset) / c.ld < data->plan.n;
        if (!inside && load(data, CLB_KNOWN_C, real) != GUARD)
            return clutil_fail(CLUTIL_ERROR_UNSUPPORTED,
                               "a %zu x %zu x %zu product wrote outside C", data->plan.m,
                               data->plan.n, data->plan.k);
    }
    return clutil_succeed();
}

clutil_status clb_known_verify(const struct clb_known_data *data)
{
    struct term *const terms = calloc(data->plan.k * clb_parts(data->precision), sizeof *terms);
    if (!terms)
        return clutil_fail(CLUTIL_ERROR_HOST_MEMORY, "no memory to verify a self-test");
    clutil_status status = verify_guards(data);
    for (size_t i = 0; i < data->plan.m && status == CLUTIL_OK; i += data->plan.row_step)
        for (size_t part = 0; part < clb_parts(data->precision) && status == CLUTIL_OK; part++)
            status = verify_row(data, i, part, terms);
    free(terms);
    return status;
}

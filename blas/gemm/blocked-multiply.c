/* The product of blocked matrices, as that of their transposes. */
#include "gemm/solve.h"
#include "matrix/blocked.h"

static const char multiply_name[] = "clutil_matrix_multiply";

static clutil_status match(const char *first, size_t first_count, const char *second,
                           size_t second_count)
{
    if (first_count == second_count)
        return CLUTIL_OK;
    return clutil_fail(CLUTIL_ERROR_ARGUMENT, "%s: %s is %zu, but %s is %zu", multiply_name, first,
                       first_count, second, second_count);
}

static clutil_status check_factor(const clutil_matrix *factor, char name, const clutil_matrix *c)
{
    if (factor == c)
        return clutil_fail(CLUTIL_ERROR_ARGUMENT, "%s: c overlaps %c", multiply_name, name);
    if (factor->context != c->context)
        return clutil_fail(CLUTIL_ERROR_ARGUMENT, "%s: %c and c belong to different contexts",
                           multiply_name, name);
    if (factor->shape.type != c->shape.type)
        return clutil_fail(CLUTIL_ERROR_ARGUMENT, "%s: %c's type is %s, but c's is %s",
                           multiply_name, name, clutil_type_name(factor->shape.type),
                           clutil_type_name(c->shape.type));
    return CLUTIL_OK;
}

/* Rounds as a call of the matrix's own precision would. */
static struct clb_scalar scalar_for(const clutil_matrix *matrix, double value)
{
    return (struct clb_scalar){clb_is_double(matrix->precision) ? value : (float)value, 0};
}

clutil_status clutil_matrix_multiply(double alpha, const clutil_matrix *a, const clutil_matrix *b,
                                     double beta, clutil_matrix *c,
                                     const clutil_gemm_options *options)
{
    if (!a || !b || !c)
        return clutil_refuse_null("matrix");
#define MATCH(x, x_field, y, y_field)                                                              \
    match(#x "'s " #x_field, (x)->shape.x_field, #y "'s " #y_field, (y)->shape.y_field)
    if (check_factor(a, 'a', c) || check_factor(b, 'b', c) || MATCH(a, columns, b, rows) ||
        MATCH(a, rows, c, rows) || MATCH(b, columns, c, columns) ||
        MATCH(a, block_columns, b, block_rows) || MATCH(a, block_rows, c, block_rows) ||
        MATCH(b, block_columns, c, block_columns))
        return CLUTIL_ERROR_ARGUMENT;
#undef MATCH

    const struct clb_problem problem = {
        .type = c->shape.type,
        .precision = c->precision,
        .m = c->shape.columns,
        .n = c->shape.rows,
        .k = a->shape.columns,
        .alpha = scalar_for(c, alpha),
        .beta = scalar_for(c, beta),
        .operands = {{.matrix = b->transpose}, {.matrix = a->transpose}},
        .c = c->transpose,
    };
    return clb_call_run(c->context, &problem, options, clb_solve_product, multiply_name);
}

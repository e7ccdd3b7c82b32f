/* Blocked matrices. Their blocks are row-major, so inside they are kept as their transposes. */
#include "merge.h"
#include "sizes.h"
#include "solve.h"
#include "station.h"

#include <stdlib.h>
#include <string.h>

struct clutil_matrix {
    clutil_matrix_shape shape;
    enum clb_precision precision;
    struct clb_matrix transpose;
    struct registry *registry;
    clutil_matrix *next, **link; /* `link` is what points at this one */
};

/* A context's live matrices, for its close to free. */
struct registry {
    clutil_context *context;
    pthread_mutex_t lock;
    clutil_matrix *first;
};

static void *create_registry(clutil_context *context)
{
    struct registry *const registry = calloc(1, sizeof *registry);
    if (!registry || pthread_mutex_init(&registry->lock, NULL) != 0) {
        free(registry);
        clb_fail_memory();
        return NULL;
    }
    registry->context = context;
    return registry;
}

static void free_matrix(clutil_matrix *matrix)
{
    clutil_host_free(matrix->registry->context, matrix->transpose.data);
    free(matrix);
}

static void destroy_registry(void *state)
{
    struct registry *const registry = state;
    for (clutil_matrix *matrix = registry->first, *next = NULL; matrix; matrix = next) {
        next = matrix->next;
        free_matrix(matrix);
    }
    pthread_mutex_destroy(&registry->lock);
    free(registry);
}

static void enrol(clutil_matrix *matrix)
{
    struct registry *const registry = matrix->registry;
    pthread_mutex_lock(&registry->lock);
    matrix->next = registry->first;
    matrix->link = &registry->first;
    if (matrix->next)
        matrix->next->link = &matrix->next;
    registry->first = matrix;
    pthread_mutex_unlock(&registry->lock);
}

void clutil_matrix_release(clutil_matrix *matrix)
{
    if (!matrix)
        return;
    pthread_mutex_lock(&matrix->registry->lock);
    *matrix->link = matrix->next;
    if (matrix->next)
        matrix->next->link = matrix->link;
    pthread_mutex_unlock(&matrix->registry->lock);
    free_matrix(matrix);
}

static clutil_status create(clutil_matrix **made, clutil_context *context,
                            clutil_matrix_shape shape)
{
    static const char function[] = "clutil_matrix_create";
    static const clutil_attachment type = {sizeof type, create_registry, destroy_registry};
    enum clb_precision precision = CLB_SINGLE;
    if (!context)
        return clutil_refuse_null("context");
    if (clb_precision_for_type(function, shape.type, &precision))
        return CLUTIL_ERROR_ARGUMENT;
    const size_t size = clb_element_size(precision);
    const size_t bytes = clb_multiply(clb_multiply(shape.rows, shape.columns), size);
    if (bytes == 0 || shape.block_rows == 0 || shape.block_columns == 0 || bytes > PTRDIFF_MAX)
        return clutil_fail(CLUTIL_ERROR_ARGUMENT, "%s: %zu x %zu in blocks of %zu x %zu %s",
                           function, shape.rows, shape.columns, shape.block_rows,
                           shape.block_columns,
                           bytes > PTRDIFF_MAX ? "overflows" : "has a size of 0");

    struct registry *const registry = clutil_attached(context, &type);
    char *const data = registry ? clutil_host_alloc(context, bytes) : NULL;
    if (!data)
        return clutil_last_status();
    *made = malloc(sizeof **made);
    if (!*made) {
        clutil_host_free(context, data);
        return clb_fail_memory();
    }
    memset(data, 0, bytes);
    **made = (clutil_matrix){.shape = shape,
                             .precision = precision,
                             .transpose = {.data = data,
                                           .element_size = size,
                                           .window = {0, 0, shape.columns, shape.rows},
                                           .block_rows = shape.block_columns,
                                           .block_columns = shape.block_rows,
                                           .stored_rows = shape.columns,
                                           .stored_columns = shape.rows},
                             .registry = registry};
    enrol(*made);
    return clutil_succeed();
}

clutil_matrix *clutil_matrix_create(clutil_context *context, clutil_type type, size_t rows,
                                    size_t columns, size_t block_rows, size_t block_columns)
{
    clutil_matrix *matrix = NULL;
    const clutil_matrix_shape shape = {type, rows, columns, block_rows, block_columns};
    return create(&matrix, context, shape) ? clutil_null_handle("matrix") : matrix;
}

const clutil_matrix_shape *clutil_matrix_describe(const clutil_matrix *matrix)
{
    if (matrix)
        return &matrix->shape;
    clutil_refuse_null("matrix");
    return NULL;
}

clutil_block clutil_matrix_block(clutil_matrix *matrix, size_t i, size_t j)
{
    if (!matrix) {
        clutil_refuse_null("matrix");
        return (clutil_block){0};
    }
    const clutil_matrix_shape *const shape = &matrix->shape;
    const size_t down = clb_divide_up(shape->rows, shape->block_rows);
    const size_t across = clb_divide_up(shape->columns, shape->block_columns);
    if (i >= down || j >= across) {
        clutil_fail(CLUTIL_ERROR_ARGUMENT, "%s: there is no block (%zu, %zu) among %zu x %zu",
                    __func__, i, j, down, across);
        return (clutil_block){0};
    }
    const struct clb_piece piece =
        clb_matrix_piece_at(&matrix->transpose, j * shape->block_columns, i * shape->block_rows);
    clutil_succeed();
    return (clutil_block){piece.data, piece.rect.columns, piece.rect.rows};
}

/* ---- Plain arrays ---------------------------------------------------------------------------- */

static void copy_piece(struct clb_piece piece, const struct clb_matrix *array, bool row_major,
                       bool inwards)
{
    const size_t size = array->element_size, run = row_major ? piece.rect.rows : 1;
    for (size_t j = 0; j < piece.rect.columns; j++)
        for (size_t i = 0; i < piece.rect.rows; i += run) {
            const size_t row = piece.rect.column + j, column = piece.rect.row + i;
            char *const inside = piece.data + (j * piece.ld + i) * size;
            char *const outside =
                array->data +
                (row_major ? row * array->ld + column : column * array->ld + row) * size;
            memcpy(inwards ? inside : outside, inwards ? outside : inside, run * size);
        }
}

static clutil_status copy(const clutil_matrix *matrix, clutil_layout layout, const void *data,
                          size_t ld, bool inwards, const char *function)
{
    if (!matrix)
        return clutil_refuse_null("matrix");
    if (clb_check_layout(function, layout))
        return CLUTIL_ERROR_ARGUMENT;
    const bool row_major = layout == CLUTIL_ROW_MAJOR;
    const struct clb_matrix *const blocks = &matrix->transpose;
    const struct clb_rect upright = {0, 0, matrix->shape.rows, matrix->shape.columns};
    const struct clb_matrix array = {.data = (char *)data,
                                     .element_size = blocks->element_size,
                                     .window = row_major ? blocks->window : upright,
                                     .ld = ld};
    if (!data)
        return clutil_fail(CLUTIL_ERROR_ARGUMENT, "%s: array is NULL", function);
    if (ld < array.window.rows)
        return clutil_fail(CLUTIL_ERROR_ARGUMENT, "%s: ld is %zu, but the matrix has %zu %s",
                           function, ld, array.window.rows, row_major ? "columns" : "rows");
    if (clb_matrix_span(&array) > PTRDIFF_MAX)
        return clutil_fail(CLUTIL_ERROR_ARGUMENT,
                           "%s: with an ld of %zu, the array's size overflows", function, ld);

    const clutil_access accesses[] = {
        clb_matrix_access(inwards ? &array : blocks, CLUTIL_ACCESS_READ),
        clb_matrix_access(inwards ? blocks : &array, CLUTIL_ACCESS_OVERWRITE),
    };
    const clutil_status status = clb_settle(matrix->registry->context, accesses, 2);
    if (status != CLUTIL_OK)
        return status;
    for (struct clb_piece piece = {0}; clb_matrix_next_piece(blocks, &piece);)
        copy_piece(piece, &array, row_major, inwards);
    return clutil_succeed();
}

clutil_status clutil_matrix_copy_from(clutil_matrix *matrix, clutil_layout layout,
                                      const void *array, size_t ld)
{
    return copy(matrix, layout, array, ld, true, __func__);
}

clutil_status clutil_matrix_copy_to(const clutil_matrix *matrix, clutil_layout layout, void *array,
                                    size_t ld)
{
    return copy(matrix, layout, array, ld, false, __func__);
}

/* ---- The multiply ---------------------------------------------------------------------------- */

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
    if (factor->registry != c->registry)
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
    return clb_solve(c->registry->context, &problem, options, multiply_name);
}

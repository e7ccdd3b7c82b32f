#include "matrix/blocked.h"

#include "matrix/sizes.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

/* A context's live matrices, for its close to free. */
struct matrix_list {
    pthread_mutex_t lock;
    clutil_matrix *first;
};

static void *create_list(clutil_context *context)
{
    (void)context;
    struct matrix_list *const list = calloc(1, sizeof *list);
    if (!list || pthread_mutex_init(&list->lock, NULL) != 0) {
        free(list);
        clb_fail_memory();
        return NULL;
    }

    return list;
}

static void free_matrix(clutil_matrix *matrix)
{
    clutil_host_free(matrix->context, matrix->transpose.data);
    free(matrix);
}

static void destroy_list(void *state)
{
    struct matrix_list *const list = state;
    for (clutil_matrix *matrix = list->first, *next = NULL; matrix; matrix = next) {
        next = matrix->next;
        free_matrix(matrix);
    }
    pthread_mutex_destroy(&list->lock);
    free(list);
}

static void add_to_list(clutil_matrix *matrix)
{
    struct matrix_list *const list = matrix->list;
    pthread_mutex_lock(&list->lock);
    matrix->next = list->first;
    matrix->link = &list->first;
    if (matrix->next)
        matrix->next->link = &matrix->next;
    list->first = matrix;
    pthread_mutex_unlock(&list->lock);
}

void clutil_matrix_release(clutil_matrix *matrix)
{
    if (!matrix)
        return;
    pthread_mutex_lock(&matrix->list->lock);
    *matrix->link = matrix->next;
    if (matrix->next)
        matrix->next->link = matrix->link;
    pthread_mutex_unlock(&matrix->list->lock);
    free_matrix(matrix);
}

static clutil_status create(clutil_matrix **made, clutil_context *context,
                            clutil_matrix_shape shape)
{
    static const char function[] = "clutil_matrix_create";
    static const clutil_attachment type = {sizeof type, create_list, destroy_list};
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

    struct matrix_list *const list = clutil_attached(context, &type);
    char *const data = list ? clutil_host_alloc(context, bytes) : NULL;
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
                                           .rect = {0, 0, shape.columns, shape.rows},
                                           .block_rows = shape.block_columns,
                                           .block_columns = shape.block_rows,
                                           .stored_rows = shape.columns,
                                           .stored_columns = shape.rows},
                             .context = context,
                             .list = list};
    add_to_list(*made);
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
                                     .rect = row_major ? blocks->rect : upright,
                                     .ld = ld};
    if (!data)
        return clutil_fail(CLUTIL_ERROR_ARGUMENT, "%s: array is NULL", function);
    if (ld < array.rect.rows)
        return clutil_fail(CLUTIL_ERROR_ARGUMENT, "%s: ld is %zu, but the matrix has %zu %s",
                           function, ld, array.rect.rows, row_major ? "columns" : "rows");
    if (clb_matrix_span(&array) > PTRDIFF_MAX)
        return clutil_fail(CLUTIL_ERROR_ARGUMENT,
                           "%s: with an ld of %zu, the array's size overflows", function, ld);

    const clutil_access accesses[] = {
        clb_matrix_access(inwards ? &array : blocks, CLUTIL_ACCESS_READ),
        clb_matrix_access(inwards ? blocks : &array, CLUTIL_ACCESS_OVERWRITE),
    };
    const clutil_status status = clb_await_host(matrix->context, accesses, 2);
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

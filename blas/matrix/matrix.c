#include "matrix/matrix.h"

#include "matrix/callback.h"
#include "matrix/sizes.h"

struct clb_matrix clb_submatrix(const struct clb_matrix *matrix, struct clb_rect rect)
{
    struct clb_matrix part = *matrix;
    part.rect = rect;
    part.rect.row += matrix->rect.row;
    part.rect.column += matrix->rect.column;
    return part;
}

struct clb_matrix clb_dense_like(const struct clb_matrix *matrix, clutil_buffer *buffer)
{
    return (struct clb_matrix){.name = matrix->name,
                               .buffer = buffer,
                               .element_size = matrix->element_size,
                               .rect = {0, 0, matrix->rect.rows, matrix->rect.columns},
                               .ld = matrix->rect.rows};
}

struct clb_piece clb_matrix_piece_at(const struct clb_matrix *matrix, size_t row, size_t column)
{
    const struct clb_rect rect = matrix->rect;
    struct clb_piece piece = {.rect = {row, column, rect.rows - row, rect.columns - column},
                              .ld = matrix->ld};
    size_t i = rect.row + row, j = rect.column + column, block_start = 0;
    if (matrix->block_rows != 0) {
        const size_t top = i - i % matrix->block_rows, left = j - j % matrix->block_columns;
        const size_t height = clb_min(matrix->block_rows, matrix->stored_rows - top);
        const size_t width = clb_min(matrix->block_columns, matrix->stored_columns - left);
        block_start = left * matrix->stored_rows + top * width;
        i -= top;
        j -= left;
        piece.ld = height;
        piece.rect.rows = clb_min(piece.rect.rows, height - i);
        piece.rect.columns = clb_min(piece.rect.columns, width - j);
    }
    piece.data = matrix->data + (block_start + j * piece.ld + i) * matrix->element_size;
    return piece;
}

bool clb_matrix_next_piece(const struct clb_matrix *matrix, struct clb_piece *piece)
{
    size_t row = piece->rect.row + piece->rect.rows, column = piece->rect.column;
    if (row == matrix->rect.rows) {
        row = 0;
        column += piece->rect.columns;
    }
    if (matrix->rect.rows == 0 || column == matrix->rect.columns)
        return false;
    *piece = clb_matrix_piece_at(matrix, row, column);
    return true;
}

clutil_region clb_region_of(struct clb_rect rect, size_t ld, size_t element_size)
{
    /* A lone column may have any leading dimension, even one that overflows in bytes. */
    return (clutil_region){.offset = (rect.column * ld + rect.row) * element_size,
                           .width = rect.rows * element_size,
                           .pitch = (rect.columns > 1 ? ld : rect.rows) * element_size,
                           .rows = rect.columns};
}

clutil_access clb_matrix_access(const struct clb_matrix *matrix, clutil_access_mode mode)
{
    const size_t size = matrix->element_size;
    const clutil_region region =
        matrix->block_rows != 0
            ? clutil_range(0, matrix->stored_rows * matrix->stored_columns * size)
            : clb_region_of(matrix->rect, matrix->ld, size);
    return clutil_access_as(matrix->buffer ? CLUTIL_REGION(matrix->buffer, region)
                                           : clutil_access_host(matrix->data, region),
                            mode);
}

size_t clb_matrix_span(const struct clb_matrix *matrix)
{
    const struct clb_rect rect = matrix->rect;
    if (rect.rows == 0 || rect.columns == 0)
        return 0;
    return clb_multiply(clb_add(clb_multiply(rect.columns - 1, matrix->ld), rect.rows),
                        matrix->element_size);
}

clutil_status clb_check_layout(const char *function, clutil_layout layout)
{
    if (layout == CLUTIL_ROW_MAJOR || layout == CLUTIL_COL_MAJOR)
        return CLUTIL_OK;
    return clutil_fail(CLUTIL_ERROR_ARGUMENT,
                       "%s: layout is %d, not CLUTIL_ROW_MAJOR or CLUTIL_COL_MAJOR", function,
                       (int)layout);
}

static clutil_status do_nothing(void *const *pointers, void *data)
{
    (void)pointers;
    (void)data;
    return CLUTIL_OK;
}

clutil_status clb_await_host(clutil_context *context, const clutil_access *accesses, size_t count)
{
    CLB_NO_CANCELLATION;
    clutil_queue *const queue = clutil_device_queue(clutil_device_at(context, 0), CLUTIL_AUTO);
    clutil_future *const future = clutil_future_begin(context);
    clutil_status status = clutil_last_status();
    if (future) {
        status = clutil_host_call(queue, "settle", accesses, count, do_nothing, NULL, 0);
        clutil_future_end(future);
        clutil_future_handle_failure(future);
        if (status == CLUTIL_OK)
            status = clutil_future_wait(future);
        clutil_future_release(future);
    }
    /* Out of memory, wait for everything instead: that allocates nothing. */
    return status == CLUTIL_ERROR_HOST_MEMORY ? clutil_finish(context) : status;
}

clutil_status clb_reserve(clutil_context *context, clutil_buffer **buffer, size_t bytes)
{
    if (bytes == 0 || (*buffer && clutil_buffer_size(*buffer) >= bytes))
        return CLUTIL_OK;
    clb_release(buffer, 1);
    *buffer = clutil_buffer_create(context, bytes);
    return *buffer ? CLUTIL_OK : clutil_last_status();
}

bool clb_read_now(clutil_queue *queue, clutil_buffer *buffer, size_t bytes, void *host)
{
    clutil_future *const future = clutil_future_begin(clutil_queue_context(queue));
    if (!future)
        return false;
    const clutil_status issued = clutil_get(queue, buffer, 0, bytes, host);
    clutil_future_end(future);
    clutil_future_handle_failure(future);
    const bool arrived = clutil_future_wait(future) == CLUTIL_OK && issued == CLUTIL_OK;
    clutil_future_release(future);
    return arrived;
}

void clb_release(clutil_buffer *const *buffers, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (buffers[i])
            clutil_buffer_release(buffers[i]);
}

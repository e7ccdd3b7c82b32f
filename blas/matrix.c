#include "matrix.h"

#include "sizes.h"

struct clb_matrix clb_matrix_part(const struct clb_matrix *matrix, struct clb_rect rect)
{
    struct clb_matrix part = *matrix;
    part.window = rect;
    part.window.row += matrix->window.row;
    part.window.column += matrix->window.column;
    return part;
}

struct clb_piece clb_matrix_piece_at(const struct clb_matrix *matrix, size_t row, size_t column)
{
    const struct clb_rect window = matrix->window;
    struct clb_piece piece = {.rect = {row, column, window.rows - row, window.columns - column},
                              .ld = matrix->ld};
    size_t i = window.row + row, j = window.column + column, block_start = 0;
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
    if (row == matrix->window.rows) {
        row = 0;
        column += piece->rect.columns;
    }
    if (matrix->window.rows == 0 || column == matrix->window.columns)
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
            : clb_region_of(matrix->window, matrix->ld, size);
    return clutil_access_as(clutil_access_host(matrix->data, region), mode);
}

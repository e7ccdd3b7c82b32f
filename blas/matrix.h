/* A column-major matrix in host memory, plain or blocked, and the walk over its pieces. */
#ifndef CLB_MATRIX_H
#define CLB_MATRIX_H

#include <clutil-ext.h>

struct clb_rect {
    size_t row, column, rows, columns;
};

/* A window on a stored matrix. */
struct clb_matrix {
    char *data; /* of the stored matrix; NULL if that is in a buffer */
    size_t element_size;
    struct clb_rect window;
    size_t ld; /* if plain */
    /* If blocked. Each block is contiguous, and they follow each other down the columns. */
    size_t block_rows, block_columns, stored_rows, stored_columns;
};

/* A part of a window that has one address and one leading dimension. */
struct clb_piece {
    struct clb_rect rect; /* in the window */
    char *data;
    size_t ld;
};

/* `rect` counts from the corner of the matrix's own window. */
struct clb_matrix clb_matrix_part(const struct clb_matrix *matrix, struct clb_rect rect);

/* The largest piece whose corner is this element of the window. */
struct clb_piece clb_matrix_piece_at(const struct clb_matrix *matrix, size_t row, size_t column);

/* Steps a piece that starts as zeros through the window. False after the last. */
bool clb_matrix_next_piece(const struct clb_matrix *matrix, struct clb_piece *piece);

/* The bytes of a rectangle, in a plain matrix with this leading dimension. */
clutil_region clb_region_of(struct clb_rect rect, size_t ld, size_t element_size);

/* An access that covers a window that is not empty. */
clutil_access clb_matrix_access(const struct clb_matrix *matrix, clutil_access_mode mode);

#endif

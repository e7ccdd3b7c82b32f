/* A column-major matrix, plain or blocked, and the walk over its pieces. */
#ifndef CLB_MATRIX_H
#define CLB_MATRIX_H

#include <clutil-blas.h>
#include <clutil-ext.h>

struct clb_rect {
    size_t row, column, rows, columns;
};

static inline struct clb_rect clb_transposed(struct clb_rect rect)
{
    return (struct clb_rect){rect.column, rect.row, rect.columns, rect.rows};
}

/* A submatrix of a stored matrix. */
struct clb_matrix {
    char name;             /* of the argument that it is part of */
    char *data;            /* of the stored matrix, if that is in host memory */
    clutil_buffer *buffer; /* or else */
    size_t element_size;
    struct clb_rect rect;
    size_t ld; /* if plain */
    /* If blocked. Each block is contiguous, and they follow each other down the columns. */
    size_t block_rows, block_columns, stored_rows, stored_columns;
};

/* A part of a submatrix that has one address and one leading dimension. */
struct clb_piece {
    struct clb_rect rect; /* in the submatrix */
    char *data;
    size_t ld;
};

/* `rect` counts from the corner of the submatrix. */
struct clb_matrix clb_submatrix(const struct clb_matrix *matrix, struct clb_rect rect);

/* A matrix of the same shape that has a buffer to itself, with no gaps. */
struct clb_matrix clb_dense_like(const struct clb_matrix *matrix, clutil_buffer *buffer);

static inline size_t clb_matrix_bytes(const struct clb_matrix *matrix)
{
    return matrix->rect.rows * matrix->rect.columns * matrix->element_size;
}

/* The largest piece whose corner is this element of the submatrix. */
struct clb_piece clb_matrix_piece_at(const struct clb_matrix *matrix, size_t row, size_t column);

/* Steps a piece that starts as zeros through the submatrix. False after the last. */
bool clb_matrix_next_piece(const struct clb_matrix *matrix, struct clb_piece *piece);

/* The bytes of a rectangle, in a plain matrix with this leading dimension. */
clutil_region clb_region_of(struct clb_rect rect, size_t ld, size_t element_size);

/* An access that covers a submatrix that is not empty. */
clutil_access clb_matrix_access(const struct clb_matrix *matrix, clutil_access_mode mode);

/* From a plain submatrix's first byte to its last; SIZE_MAX if that overflows. */
size_t clb_matrix_span(const struct clb_matrix *matrix);

clutil_status clb_check_layout(const char *function, clutil_layout layout);

/* Waits for the commands in flight on some host memory, after which this thread may use it. */
clutil_status clb_await_host(clutil_context *context, const clutil_access *accesses, size_t count);

/* Replaces a buffer that is missing, or smaller than a size that is not 0. */
clutil_status clb_reserve(clutil_context *context, clutil_buffer **buffer, size_t bytes);
/* Passes over those that are NULL. */
void clb_release(clutil_buffer *const *buffers, size_t count);
/* Gets a buffer's first bytes, and waits for them. A failure does not reach clutil_finish. */
bool clb_read_now(clutil_queue *queue, clutil_buffer *buffer, size_t bytes, void *host);

#endif

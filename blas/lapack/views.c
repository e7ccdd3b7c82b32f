#include "lapack/views.h"

#include "matrix/parallel.h"
#include "matrix/sizes.h"

#include <string.h>

char *clb_address(const struct clb_matrix *matrix, size_t row, size_t column)
{
    return matrix->data + ((matrix->rect.column + column) * matrix->ld + matrix->rect.row + row) *
                              matrix->element_size;
}

double complex clb_get(enum clb_precision precision, const struct clb_matrix *matrix, size_t row,
                       size_t column)
{
    const void *const at = clb_address(matrix, row, column);
    double parts[2] = {0};
    for (size_t i = 0; i < clb_parts(precision); i++)
        parts[i] =
            clb_is_double(precision) ? ((const double *)at)[i] : (double)((const float *)at)[i];
    return CMPLX(parts[0], parts[1]);
}

void clb_set(enum clb_precision precision, const struct clb_matrix *matrix, size_t row,
             size_t column, double complex value)
{
    const float complex single = (float complex)value;
    memcpy(clb_address(matrix, row, column),
           clb_is_double(precision) ? (const void *)&value : &single, matrix->element_size);
}

double complex clb_element(enum clb_precision precision, const struct clb_view *view, size_t row,
                           size_t column)
{
    const double complex value = clb_get(precision, &view->stored, view->transposed ? column : row,
                                         view->transposed ? row : column);
    return view->conjugated ? conj(value) : value;
}

size_t clb_find_on_diagonal(enum clb_precision precision, const struct clb_view *view, size_t count,
                            enum clb_fault fault)
{
    for (size_t i = 0; i < count; i++) {
        const double complex value = clb_get(precision, &view->stored, i, i);
        if (fault == CLB_IS_ZERO ? value == 0 : !(creal(value) > 0))
            return i + 1;
    }
    return 0;
}

void clb_make_diagonal_real(enum clb_precision precision, const struct clb_matrix *matrix)
{
    for (size_t i = 0; i < matrix->rect.rows; i++)
        clb_set(precision, matrix, i, i, creal(clb_get(precision, matrix, i, i)));
}

bool clb_is_zero(enum clb_precision precision, const struct clb_matrix *matrix)
{
    for (size_t j = 0; j < matrix->rect.columns; j++)
        for (size_t i = 0; i < matrix->rect.rows; i++)
            if (clb_get(precision, matrix, i, j) != 0)
                return false;
    return true;
}

void clb_set_to_zero(const struct clb_matrix *matrix)
{
    for (size_t j = 0; j < matrix->rect.columns && matrix->rect.rows > 0; j++)
        memset(clb_address(matrix, 0, j), 0, matrix->rect.rows * matrix->element_size);
}

/* ---- Swaps ----------------------------------------------------------------------------------- */

/* `size` is a constant wherever this is inlined. */
__attribute__((always_inline)) static inline void exchange(char *a, char *b, size_t size)
{
    char kept[sizeof(double complex)];
    memcpy(kept, a, size);
    memmove(a, b, size);
    memcpy(b, kept, size);
}

__attribute__((always_inline)) static inline void swap_sized(const struct clb_view *view,
                                                             const int *pivots, size_t first,
                                                             size_t end, bool backward, size_t size)
{
    char *const corner = clb_address(&view->stored, 0, 0);
    const size_t pitch = view->stored.ld * size, columns = clb_shape_of(view).columns;
    const size_t step = (clb_shape_of(view).rows - first) * size / clb_max(end - first, 1);
    for (size_t line = 0; line < (view->transposed ? 1 : columns); line++)
        for (size_t done = 0; done < end - first; done++) {
            const size_t i = backward ? end - 1 - done : first + done,
                         other = (size_t)pivots[i - first] - 1;
            if (view->transposed) {
                for (size_t j = 0; j < columns; j++)
                    exchange(corner + i * pitch + j * size, corner + other * pitch + j * size,
                             size);
            } else {
                char *const column = corner + line * pitch;
                /* The processor cannot foresee the order in which the next column will be read. */
                __builtin_prefetch(
                    column + (line + 1 < columns ? pitch : 0) + first * size + done * step, 1, 2);
                exchange(column + i * size, column + other * size, size);
            }
        }
}

void clb_swap_rows(const struct clb_view *view, const int *pivots, size_t first, size_t end,
                   bool backward)
{
    if (view->stored.element_size == sizeof(float))
        swap_sized(view, pivots, first, end, backward, sizeof(float));
    else if (view->stored.element_size == sizeof(double))
        swap_sized(view, pivots, first, end, backward, sizeof(double));
    else
        swap_sized(view, pivots, first, end, backward, sizeof(double complex));
}

/* ---- Results --------------------------------------------------------------------------------- */

struct store {
    const struct clb_view *to;
    const char *staged;
    bool is_lower;
    size_t strip; /* in stored columns */
};

static void store_strip(size_t index, const void *user)
{
    const struct store *const store = user;
    const struct clb_matrix *const to = &store->to->stored;
    const size_t size = to->element_size, rows = to->rect.rows;
    for (size_t j = index * store->strip; j < clb_min((index + 1) * store->strip, to->rect.columns);
         j++) {
        const size_t top = store->is_lower && !store->to->transposed ? j : 0;
        const size_t bottom =
            store->is_lower && store->to->transposed ? clb_min(j + 1, rows) : rows;
        clutil_host_scatter(clb_address(to, top, j), 0, store->staged + (j * rows + top) * size,
                            (bottom - top) * size, 1);
    }
}

void clb_store_staged(clutil_context *context, const struct clb_view *to, const void *staged,
                      bool is_lower, size_t threads)
{
    const struct clb_matrix *const matrix = &to->stored;
    const size_t strip = clb_divide_up(CLB_MIB, matrix->rect.rows * matrix->element_size);
    clb_in_parallel(context, "store", threads, clb_divide_up(matrix->rect.columns, strip),
                    store_strip, &(struct store){to, staged, is_lower, strip});
}

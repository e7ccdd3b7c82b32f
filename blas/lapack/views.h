/* Work on matrices in host memory. None of it can fail. */
#ifndef CLB_VIEWS_H
#define CLB_VIEWS_H

#include "lapack/worker.h"

#include <complex.h>

char *clb_address(const struct clb_matrix *matrix, size_t row, size_t column);
double complex clb_get(enum clb_precision precision, const struct clb_matrix *matrix, size_t row,
                       size_t column);
void clb_set(enum clb_precision precision, const struct clb_matrix *matrix, size_t row,
             size_t column, double complex value);
double complex clb_element(enum clb_precision precision, const struct clb_view *view, size_t row,
                           size_t column);

enum clb_fault { CLB_IS_ZERO, CLB_NOT_POSITIVE };

/* The place of the first such element, from 1; or 0. */
size_t clb_find_on_diagonal(enum clb_precision precision, const struct clb_view *view, size_t count,
                            enum clb_fault fault);
void clb_make_diagonal_real(enum clb_precision precision, const struct clb_matrix *matrix);
bool clb_is_zero(enum clb_precision precision, const struct clb_matrix *matrix);
void clb_set_to_zero(const struct clb_matrix *matrix);

/* Exchanges rows i and pivots[i - first] - 1, for each i from `first` to `end` in turn. */
void clb_swap_rows(const struct clb_view *view, const int *pivots, size_t first, size_t end,
                   bool backward);

/* Copies in what clb_fetch got: all of it, or the part from the diagonal down. */
void clb_store_staged(clutil_context *context, const struct clb_view *to, const void *staged,
                      bool is_lower, size_t threads);

#endif

/* Sparse matrices in compressed rows. */
#ifndef SPARSE_H
#define SPARSE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct sparse {
    size_t n;
    size_t bandwidth; /* no entry is further from the diagonal */
    uint32_t *starts; /* row i has entries starts[i] to starts[i + 1] - 1 */
    uint32_t *columns;
    float *values;
};

/* One implicit step of heat flow on a square of this edge. False if there is no memory. */
bool sparse_heat(struct sparse *a, size_t edge);
void sparse_free(struct sparse *a);

/* |b - A x| / |b| */
double sparse_residual(const struct sparse *a, const float *x, const float *b);

#endif

#include "sparse.h"

#include <math.h>
#include <stdlib.h>

enum { STENCIL = 5 };

bool sparse_heat(struct sparse *a, size_t edge)
{
    const size_t n = edge * edge;
    *a = (struct sparse){n, edge, malloc((n + 1) * sizeof *a->starts),
                         malloc(STENCIL * n * sizeof *a->columns),
                         malloc(STENCIL * n * sizeof *a->values)};
    if (!a->starts || !a->columns || !a->values)
        return false;
    uint32_t count = a->starts[0] = 0;
    for (size_t i = 0; i < n; i++) {
        const size_t columns[STENCIL] = {i - edge, i - 1, i, i + 1, i + edge};
        const bool inside[STENCIL] = {i >= edge, i % edge > 0, true, i % edge + 1 < edge,
                                      i + edge < n};
        for (size_t k = 0; k < STENCIL; k++) {
            if (inside[k]) {
                a->columns[count] = (uint32_t)columns[k];
                a->values[count++] = columns[k] == i ? 4.125F : -1;
            }
        }
        a->starts[i + 1] = count;
    }
    return true;
}

void sparse_free(struct sparse *a)
{
    free(a->starts);
    free(a->columns);
    free(a->values);
}

double sparse_residual(const struct sparse *a, const float *x, const float *b)
{
    double error = 0, norm = 0;
    for (size_t i = 0; i < a->n; i++) {
        double left = (double)b[i];
        norm += left * left;
        for (uint32_t k = a->starts[i]; k < a->starts[i + 1]; k++)
            left -= (double)a->values[k] * (double)x[a->columns[k]];
        error += left * left;
    }
    return sqrt(error / norm);
}

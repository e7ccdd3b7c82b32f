#include "tiled-cholesky.h"

#include <dlfcn.h>
#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef void (*dpotrf_function)(const char *triangle, const int *n, double *a, const int *lda,
                                int *info, size_t triangle_length);

/* Random, with a diagonal just heavy enough to keep it well conditioned. */
void cholesky_example(size_t n, double *a)
{
    uint32_t seed = 1;
    for (size_t i = 0; i < n; i++) {
        for (size_t j = 0; j < i; j++) {
            seed = seed * 1664525 + 1013904223;
            a[i * n + j] = a[j * n + i] = seed * 0x1p-31 - 1;
        }
        a[i * n + i] = 3 * sqrt((double)n);
    }
}

static dpotrf_function find_dpotrf(void)
{
    static const char *const names[] = {"libopenblas.so.0", "liblapack.so.3"};
    dpotrf_function dpotrf = NULL;
    for (size_t i = 0; i < sizeof names / sizeof *names && !dpotrf; i++) {
        void *const library = dlopen(names[i], RTLD_NOW);
        void *const symbol = library ? dlsym(library, "dpotrf_") : NULL;
        memcpy(&dpotrf, &symbol, sizeof dpotrf);
    }
    return dpotrf;
}

static bool is_near(double x, double y, size_t n)
{
    return fabs(x - y) <= 32 * (double)n * DBL_EPSILON;
}

static bool matches_lapack(dpotrf_function dpotrf, size_t n, double *a, const double *l)
{
    const int order = (int)n;
    int info = 0;
    dpotrf("U", &order, a, &order, &info, 1); /* LAPACK is column-major */
    bool same = info == 0;
    for (size_t i = 0; i < n; i++)
        for (size_t j = 0; j <= i; j++)
            same = same && is_near(l[i * n + j], a[i * n + j], n);
    return same;
}

/* L (L' x) = A x tests every element, at the cost of three passes over memory. */
static bool has_small_residual(size_t n, const double *a, const double *l)
{
    double *const y = calloc(n, sizeof *y);
    bool small = y != NULL;
    for (size_t i = 0; small && i < n; i++)
        for (size_t j = 0; j <= i; j++)
            y[j] += l[i * n + j] / (double)(1 + i % 7);
    for (size_t i = 0; small && i < n; i++) {
        double ax = 0, ly = 0;
        for (size_t j = 0; j < n; j++) {
            ax += a[i * n + j] / (double)(1 + j % 7);
            ly += j <= i ? l[i * n + j] * y[j] : 0;
        }
        small = is_near(ax, ly, n);
    }
    free(y);
    return small;
}

bool cholesky_is_factor(size_t n, double *a, const double *l, const char **judge)
{
    const dpotrf_function dpotrf = find_dpotrf();
    *judge = dpotrf ? "LAPACK" : "the residual";
    return has_small_residual(n, a, l) && (!dpotrf || matches_lapack(dpotrf, n, a, l));
}

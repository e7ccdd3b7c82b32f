#include "factors.h"

#include "libraries.h"
#include "routines.h"

#include <complex.h>
#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { SEED = 1, SAMPLES = 48, HOST_BLOCK = 128 };

static bool is_double(const clutil_lapack_problem *x)
{
    return x->type == CLUTIL_DOUBLE || x->type == CLUTIL_COMPLEX_DOUBLE;
}

static size_t parts_of(const clutil_lapack_problem *x)
{
    return x->type == CLUTIL_FLOAT || x->type == CLUTIL_DOUBLE ? 1 : 2;
}

const char *factors_name(clutil_lapack_routine routine)
{
    return routine == CLUTIL_LAPACK_GETRF   ? "getrf"
           : routine == CLUTIL_LAPACK_POTRF ? "potrf"
                                            : "geqrf";
}

double factors_teraflops(const clutil_lapack_problem *x, double seconds)
{
    const double thirds = x->routine == CLUTIL_LAPACK_POTRF   ? 1
                          : x->routine == CLUTIL_LAPACK_GETRF ? 2
                                                              : 4;
    return thirds / 3 * (double)(parts_of(x) * parts_of(x)) * pow((double)x->n, 3) / seconds *
           1e-12;
}

/* ---- The input and the check ----------------------------------------------------------------- */

/* The eigenvalues of the rest lie within 2 sqrt(n) of 0. */
static double diagonal_of(const clutil_lapack_problem *x)
{
    return ceil(3 * sqrt((double)x->n));
}

void factors_reset(const clutil_lapack_problem *x)
{
    const size_t parts = parts_of(x), size = clutil_type_size(x->type);
    if (is_double(x))
        bench_random_doubles(x->a, x->n * x->n * parts, SEED);
    else
        bench_random_floats(x->a, x->n * x->n * parts, SEED);
    const double twice[2] = {diagonal_of(x)};
    const float single[2] = {(float)twice[0]};
    for (size_t i = 0; x->routine == CLUTIL_LAPACK_POTRF && i < x->n; i++)
        memcpy((char *)x->a + i * (x->n + 1) * size, is_double(x) ? (const void *)twice : single,
               size);
}

static double complex input(const clutil_lapack_problem *x, size_t i, size_t j)
{
    const size_t at = (i + j * x->n) * parts_of(x);
    if (x->routine == CLUTIL_LAPACK_POTRF && i == j)
        return diagonal_of(x);
    return bench_random_at(SEED, at) + (parts_of(x) == 2 ? bench_random_at(SEED, at + 1) : 0) * I;
}

static double complex element(const clutil_lapack_problem *x, const void *array, size_t index)
{
    double parts[2] = {0};
    for (size_t part = 0, at = index * parts_of(x); part < parts_of(x); part++, at++)
        parts[part] = is_double(x) ? ((const double *)array)[at] : ((const float *)array)[at];
    return parts[0] + parts[1] * I;
}

struct sum {
    double complex value;
    double magnitude;
};

static void add(struct sum *sum, double complex term)
{
    sum->value += term;
    sum->magnitude += fabs(creal(term)) + fabs(cimag(term));
}

/* Element (i, j) of L U - P' A, of L L' - A, or of R' R - A' A. */
static struct sum residual(const clutil_lapack_problem *x, size_t i, size_t j)
{
#define F(row, column) element(x, x->a, (row) + (column)*x->n)
    struct sum sum = {0};
    const size_t least = i < j ? i : j, most = i + j - least;
    for (size_t k = 0; k <= least; k++)
        add(&sum, x->routine == CLUTIL_LAPACK_GETRF   ? (k == i ? 1 : F(i, k)) * F(k, j)
                  : x->routine == CLUTIL_LAPACK_POTRF ? F(most, k) * conj(F(least, k))
                                                      : conj(F(k, i)) * F(k, j));
    for (size_t k = x->n; x->routine == CLUTIL_LAPACK_GETRF && k-- > 0;)
        i = i == k ? (size_t)x->pivots[k] - 1 : i + 1 == (size_t)x->pivots[k] ? k : i;
    if (x->routine != CLUTIL_LAPACK_GEQRF)
        add(&sum, x->routine == CLUTIL_LAPACK_GETRF ? -input(x, i, j) : -input(x, most, least));
    for (size_t k = 0; x->routine == CLUTIL_LAPACK_GEQRF && k < x->n; k++)
        add(&sum, -conj(input(x, k, i)) * input(x, k, j));
    return sum;
}

/* It is 0 if reflector j is unitary. */
static struct sum defect(const clutil_lapack_problem *x, size_t j)
{
    const double complex tau = element(x, x->tau, j);
    struct sum sum = {0};
    add(&sum, -2 * creal(tau));
    for (size_t i = j; i < x->n; i++)
        add(&sum, pow(cabs(i == j ? tau : tau * F(i, j)), 2));
    return sum;
#undef F
}

void factors_verify(const clutil_lapack_problem *x, const char *who)
{
    const double tolerance = is_double(x) ? 0x1p-45 : 0x1p-16;
    for (size_t s = 0, last = SAMPLES - 1; s <= last; s++) {
        const size_t i = (x->n - 1) * s / last,
                     j = (x->n - 1) * (s == last ? s : s * 17 % last) / last;
        const struct sum sums[] = {
            residual(x, i, j), x->routine == CLUTIL_LAPACK_GEQRF ? defect(x, j) : (struct sum){0}};
        for (size_t k = 0; k < BENCH_LENGTH(sums); k++)
            if (!(cabs(sums[k].value) <= tolerance * sums[k].magnitude))
                bench_die("%s: %s of %zu is off by %g of %g at (%zu, %zu)", who,
                          factors_name(x->routine), x->n, cabs(sums[k].value), sums[k].magnitude, i,
                          j);
    }
}

/* ---- Peers ----------------------------------------------------------------------------------- */

static void *cusolver, *cusolver_handle, *openblas;

bool have_cusolver(void)
{
    static bool tried;
    if (!tried && have_cuda() && (cusolver = library_load("libcusolver"))) {
        int (*create)(void **) = NULL;
        library_bind(&create, cusolver, "cusolverDnCreate");
        library_check(create(&cusolver_handle), "cusolverDnCreate");
    }
    tried = true;
    return cusolver_handle != NULL;
}

bool have_host_lapack(void)
{
    if (!openblas && have_openblas())
        openblas = library_load("libopenblas");
    return openblas != NULL;
}

static void bind_cusolver(void *function, const clutil_lapack_problem *x, const char *suffix)
{
    char name[48];
    snprintf(name, sizeof name, "cusolverDn%c%s%s", toupper(routine_prefix(x->type)),
             factors_name(x->routine), suffix);
    library_bind(function, cusolver, name);
}

double cusolver_factor(const clutil_lapack_problem *x, double *on_device)
{
    /* potrf has the triangle, 0 for the lower, where the others have m. */
    int (*query)(void *, int, int, void *, int, int *) = NULL;
    union {
        int (*getrf)(void *, int, int, void *, int, void *, int *, int *);
        int (*potrf)(void *, int, int, void *, int, void *, int, int *);
        int (*geqrf)(void *, int, int, void *, int, void *, void *, int, int *);
    } run;
    bind_cusolver(&query, x, "_bufferSize");
    bind_cusolver(&run, x, "");
    const bool is_lu = x->routine == CLUTIL_LAPACK_GETRF, is_qr = x->routine == CLUTIL_LAPACK_GEQRF;
    const size_t size = clutil_type_size(x->type), bytes = x->n * x->n * size;
    const int n = (int)x->n;
    int length = 0;
    void *const a = cuda_alloc(bytes), *const scalars = cuda_alloc(x->n * size),
                *const info = cuda_alloc(sizeof(int));
    library_check(query(cusolver_handle, is_lu || is_qr ? n : 0, n, a, n, &length),
                  "cuSOLVER's query");
    void *const work = cuda_alloc((size_t)length * size + 1);

    const double start = bench_now();
    cuda_copy(a, x->a, bytes);
    cuda_wait();
    const double uploaded = bench_now();
    library_check(is_lu   ? run.getrf(cusolver_handle, n, n, a, n, work, scalars, info)
                  : is_qr ? run.geqrf(cusolver_handle, n, n, a, n, scalars, work, length, info)
                          : run.potrf(cusolver_handle, 0, n, a, n, work, length, info),
                  "cuSOLVER");
    cuda_wait();
    *on_device = bench_now() - uploaded;
    cuda_copy(x->a, a, bytes);
    if (is_lu || is_qr)
        cuda_copy(is_lu ? x->pivots : x->tau, scalars, x->n * (is_lu ? sizeof(int) : size));
    const double seconds = bench_now() - start;
    void *const all[] = {a, scalars, info, work};
    for (size_t i = 0; i < BENCH_LENGTH(all); i++)
        cuda_free(all[i]);
    return seconds;
}

void openblas_factor(const clutil_lapack_problem *x)
{
    union {
        void (*getrf)(const int *, const int *, void *, const int *, int *, int *);
        void (*potrf)(const char *, const int *, void *, const int *, int *, size_t);
        void (*geqrf)(const int *, const int *, void *, const int *, void *, void *, const int *,
                      int *);
    } run;
    char name[16];
    snprintf(name, sizeof name, "%c%s_", routine_prefix(x->type), factors_name(x->routine));
    library_bind(&run, openblas, name);
    const int n = (int)x->n, length = n * HOST_BLOCK;
    int info = 0;
    if (x->routine == CLUTIL_LAPACK_GETRF) {
        run.getrf(&n, &n, x->a, &n, x->pivots, &info);
    } else if (x->routine == CLUTIL_LAPACK_POTRF) {
        run.potrf("L", &n, x->a, &n, &info, 1);
    } else {
        void *const work = bench_alloc((size_t)length * clutil_type_size(x->type));
        run.geqrf(&n, &n, x->a, &n, x->tau, work, &length, &info);
        free(work);
    }
    library_check(info, name);
}

#include "host.h"

#include <stdint.h>
#include <unistd.h>

#ifdef WIDE
typedef int64_t integer;
#else
typedef int32_t integer;
#endif

enum { COL_MAJOR = 102, NO_TRANS = 111 };

extern struct test_host test_host;

integer isamax_(const integer *n, const float *x, const integer *stride);
void dgemm_(const char *trans_a, const char *trans_b, const integer *m, const integer *n,
            const integer *k, const double *alpha, const double *a, const integer *lda,
            const double *b, const integer *ldb, const double *beta, double *c, const integer *ldc);
void dsyrk_(const char *uplo, const char *trans, const integer *n, const integer *k,
            const double *alpha, const double *a, const integer *lda, const double *beta, double *c,
            const integer *ldc);
void cblas_dgemm(int layout, int trans_a, int trans_b, integer m, integer n, integer k,
                 double alpha, const double *a, integer lda, const double *b, integer ldb,
                 double beta, double *c, integer ldc);
void dgetrf_(const integer *m, const integer *n, double *a, const integer *lda);
void dgetrs_(void);

integer isamax_(const integer *n, const float *x, const integer *stride)
{
    integer largest = 0;
    for (integer i = 0; i < *n; i++)
        if (!largest || x[(int64_t)i * *stride] > x[(int64_t)(largest - 1) * *stride])
            largest = i + 1;
    return largest;
}

static double entry(const double *matrix, integer ld, bool turned, integer row, integer column)
{
    return turned ? matrix[column + row * ld] : matrix[row + column * ld];
}

static double dot(const double *a, integer lda, bool a_turned, integer row, const double *b,
                  integer ldb, bool b_turned, integer column, integer k)
{
    double sum = 0;
    for (integer i = 0; i < k; i++)
        sum += entry(a, lda, a_turned, row, i) * entry(b, ldb, b_turned, i, column);
    return sum;
}

void dgemm_(const char *trans_a, const char *trans_b, const integer *m, const integer *n,
            const integer *k, const double *alpha, const double *a, const integer *lda,
            const double *b, const integer *ldb, const double *beta, double *c, const integer *ldc)
{
    test_host.calls++;
    if (test_host.flops > 0)
        usleep((useconds_t)(2e6 * (double)*m * (double)*n * (double)*k / test_host.flops));
    for (integer j = 0; j < *n && !test_host.idle; j++)
        for (integer i = 0; i < *m; i++)
            c[i + j * *ldc] = *beta * c[i + j * *ldc] + *alpha * dot(a, *lda, *trans_a != 'N', i, b,
                                                                     *ldb, *trans_b != 'N', j, *k);
}

void dsyrk_(const char *uplo, const char *trans, const integer *n, const integer *k,
            const double *alpha, const double *a, const integer *lda, const double *beta, double *c,
            const integer *ldc)
{
    test_host.calls++;
    for (integer j = 0; j < *n; j++)
        for (integer i = *uplo == 'L' ? j : 0; i < (*uplo == 'L' ? *n : j + 1); i++)
            c[i + j * *ldc] = *beta * c[i + j * *ldc] + *alpha * dot(a, *lda, *trans != 'N', i, a,
                                                                     *lda, *trans == 'N', j, *k);
}

/* Like the reference CBLAS, this calls the Fortran name, and so enters the drop-in again. */
void cblas_dgemm(int layout, int trans_a, int trans_b, integer m, integer n, integer k,
                 double alpha, const double *a, integer lda, const double *b, integer ldb,
                 double beta, double *c, integer ldc)
{
    if (layout == COL_MAJOR)
        dgemm_(trans_a == NO_TRANS ? "N" : "T", trans_b == NO_TRANS ? "N" : "T", &m, &n, &k, &alpha,
               a, &lda, b, &ldb, &beta, c, &ldc);
}

/* These two are for an idle host, and ignore their other arguments. Like the reference LAPACK,
 * dgetrf_ spends its time in dgemm_. */
void dgetrf_(const integer *m, const integer *n, double *a, const integer *lda)
{
    dgemm_("N", "N", m, n, &(integer){*n / 3}, &(double){-1}, a, lda, a, lda, &(double){1}, a, lda);
}

void dgetrs_(void)
{
    test_host.calls++;
}

static void gemm(int n, const double *a, const double *b, double beta, double *c)
{
    cblas_dgemm(COL_MAJOR, NO_TRANS, NO_TRANS, n, n, n, 1, a, n, b, n, beta, c, n);
}

static void syrk(int n, const double *a, double beta, double *c)
{
    const integer size = n;
    const double alpha = 1;
    dsyrk_("L", "N", &size, &size, &alpha, a, &size, &beta, c, &size);
}

struct test_host test_host = {.gemm = gemm, .syrk = syrk};

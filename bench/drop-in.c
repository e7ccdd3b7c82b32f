/* What the drop-in adds to a call that stays on the host.
 *
 *   bench/drop-in [BLAS LIBRARY [LAPACK LIBRARY]] */
#include "support/bench.h"

#include <clutil-blas.h>
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

typedef void c_gemm(int layout, int trans_a, int trans_b, int m, int n, int k, float alpha,
                    const float *a, int lda, const float *b, int ldb, float beta, float *c,
                    int ldc);
typedef void fortran_gemm(const char *trans_a, const char *trans_b, const int *m, const int *n,
                          const int *k, const float *alpha, const float *a, const int *lda,
                          const float *b, const int *ldb, const float *beta, float *c,
                          const int *ldc);
typedef void fortran_trsm(const char *side, const char *uplo, const char *trans, const char *diag,
                          const int *m, const int *n, const float *alpha, const float *a,
                          const int *lda, float *b, const int *ldb);
typedef void fortran_potrf(const char *uplo, const int *n, float *a, const int *lda, int *info);
c_gemm cblas_sgemm; /* the drop-in's */
fortran_gemm sgemm_;
fortran_trsm strsm_;
fortran_potrf spotrf_;

enum { LARGEST = 8, CALLS = 2000, ROUNDS = 301 };

struct caller {
    c_gemm *c; /* one of the four */
    fortran_gemm *fortran;
    fortran_trsm *solve;
    fortran_potrf *factor;
    int n;
};

static float ones[LARGEST * LARGEST];

static void multiply_many_times(void *user)
{
    const struct caller *const caller = user;
    const int n = caller->n;
    const float one = 1;
    float c[LARGEST * LARGEST] = {0};
    for (int i = 0; i < CALLS; i++)
        if (caller->c)
            caller->c(CLUTIL_COL_MAJOR, CLUTIL_NO_TRANS, CLUTIL_NO_TRANS, n, n, n, 1, ones, n, ones,
                      n, 1, c, n);
        else
            caller->fortran("N", "N", &n, &n, &n, &one, ones, &n, ones, &n, &one, c, &n);
    for (int i = 0; i < n * n; i++)
        if (c[i] != (float)(n * CALLS))
            bench_die("wrong result");
}

/* With the identity and alpha = -1, each call flips the sign of B. */
static void solve_many_times(void *user)
{
    const struct caller *const caller = user;
    static const float zeros[LARGEST * LARGEST];
    const int n = caller->n;
    float b[LARGEST * LARGEST] = {1};
    for (int i = 0; i < CALLS; i++) {
        caller->solve("L", "L", "N", "U", &n, &n, &(float){-1}, zeros, &n, b, &n);
        if (b[0] != (i % 2 ? 1.0F : -1.0F))
            bench_die("wrong result");
    }
}

/* The identity is its own factor. */
static void factor_many_times(void *user)
{
    const struct caller *const caller = user;
    const int n = caller->n;
    float a[LARGEST * LARGEST] = {0};
    for (size_t i = 0; i < (size_t)n; i++)
        a[i * (size_t)(n + 1)] = 1;
    for (int i = 0, info = -1; i < CALLS; i++, info = -1) {
        caller->factor("L", &n, a, &n, &info);
        if (info != 0 || a[0] != 1)
            bench_die("wrong result");
    }
}

static void compare(const char *name, struct caller through, struct caller direct)
{
    if (!direct.c && !direct.fortran && !direct.solve && !direct.factor)
        bench_die("the library lacks %s", name);
    void (*const job)(void *) = direct.factor  ? factor_many_times
                                : direct.solve ? solve_many_times
                                               : multiply_many_times;
    bench_entry entries[] = {{.job = job, .user = &through}, {.job = job, .user = &direct}};
    bench_time_in_turns(entries, BENCH_LENGTH(entries), ROUNDS);
    const double with = entries[0].timing.warm * 1e9 / CALLS;
    const double without = entries[1].timing.warm * 1e9 / CALLS;
    bench_row(with, without, "ns", "%s, n = %d: %+.0f ns", name, direct.n, with - without);
}

int main(int argc, char **argv)
{
    void *const blas = dlopen(argc > 1 ? argv[1] : "libblas.so.3", RTLD_NOW | RTLD_LOCAL);
    if (!blas)
        bench_die("%s", dlerror());
    void *const lapack = dlopen(argc > 2 ? argv[2] : "liblapack.so.3", RTLD_NOW | RTLD_LOCAL);
    unsetenv("CLUTIL_OFFLOAD_MIN");
    for (size_t i = 0; i < BENCH_LENGTH(ones); i++)
        ones[i] = 1;

    bench_heading("A small call", "drop-in", "direct");
    for (int n = 1; n <= LARGEST; n *= LARGEST) {
        compare("cblas_sgemm", (struct caller){.c = cblas_sgemm, .n = n},
                (struct caller){.c = (c_gemm *)dlsym(blas, "cblas_sgemm"), .n = n});
        compare("sgemm_", (struct caller){.fortran = sgemm_, .n = n},
                (struct caller){.fortran = (fortran_gemm *)dlsym(blas, "sgemm_"), .n = n});
        compare("strsm_", (struct caller){.solve = strsm_, .n = n},
                (struct caller){.solve = (fortran_trsm *)dlsym(blas, "strsm_"), .n = n});
        if (lapack)
            compare("spotrf_", (struct caller){.factor = spotrf_, .n = n},
                    (struct caller){.factor = (fortran_potrf *)dlsym(lapack, "spotrf_"), .n = n});
    }
    return EXIT_SUCCESS;
}

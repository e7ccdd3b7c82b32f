#include "libraries.h"

#include "routines.h"

#include <ctype.h>
#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

enum { CUDA_MEMCPY_DEFAULT = 4 };

/* The single and double forms of each differ only in what their pointers point at. */
typedef int cublas_gemm(void *, int, int, int, int, int, const void *, const void *, int,
                        const void *, int, const void *, void *, int);
typedef int cublas_xt_gemm(void *, int, int, size_t, size_t, size_t, const void *, const void *,
                           size_t, const void *, size_t, const void *, void *, size_t);

static struct {
    int (*alloc)(void **, size_t);
    int (*release)(void *);
    int (*copy)(void *, const void *, size_t, int);
    int (*pin)(void *, size_t, unsigned);
    int (*unpin)(void *);
    int (*synchronize)(void);
    int (*set_block)(void *, int);
    cublas_gemm *gemm[2][2]; /* by complexes, and doubles */
    cublas_xt_gemm *xt_gemm[2];
    void *library, *handle, *xt_handle;
} cuda;

static struct {
    void (*sgemm)(int, int, int, int, int, int, float, const float *, int, const float *, int,
                  float, float *, int);
    void (*dgemm)(int, int, int, int, int, int, double, const double *, int, const double *, int,
                  double, double *, int);
} openblas;

void *library_load(const char *name)
{
    static const char *const folders[] = {"", "/usr/local/cuda/lib64/"};
    static const char *const versions[] = {"", ".13", ".12", ".11", ".0"};
    for (size_t i = 0; i < BENCH_LENGTH(folders); i++)
        for (size_t j = 0; j < BENCH_LENGTH(versions); j++) {
            char path[128];
            snprintf(path, sizeof path, "%s%s.so%s", folders[i], name, versions[j]);
            void *const library = dlopen(path, RTLD_NOW);
            if (library)
                return library;
        }
    fprintf(stderr, "%s is not on the library path, so that peer is left out\n", name);
    return NULL;
}

void library_bind(void *function_pointer, void *library, const char *name)
{
    void *const address = dlsym(library, name);
    if (!address)
        bench_die("%s", dlerror());
    memcpy(function_pointer, &address, sizeof address);
}

bool have_openblas(void)
{
    static bool tried;
    void *const library = tried ? NULL : library_load("libopenblas");
    tried = true;
    if (library) {
        library_bind(&openblas.sgemm, library, "cblas_sgemm");
        library_bind(&openblas.dgemm, library, "cblas_dgemm");
    }
    return openblas.sgemm != NULL;
}

void openblas_multiply(const struct multiply *multiply)
{
    const int m = (int)multiply->m, n = (int)multiply->n, k = (int)multiply->k;
    const int lda = (int)multiply_lda(multiply), ldb = (int)multiply_ldb(multiply);
    const int trans_a = CLUTIL_NO_TRANS + multiply->trans_a;
    const int trans_b = CLUTIL_NO_TRANS + multiply->trans_b;
    if (multiply->doubles)
        openblas.dgemm(CLUTIL_COL_MAJOR, trans_a, trans_b, m, n, k, 1, multiply->a, lda,
                       multiply->b, ldb, 0, multiply->c, m);
    else
        openblas.sgemm(CLUTIL_COL_MAJOR, trans_a, trans_b, m, n, k, 1, multiply->a, lda,
                       multiply->b, ldb, 0, multiply->c, m);
}

void library_check(int code, const char *what)
{
    if (code != 0)
        bench_die("%s failed with code %d", what, code);
}

static void start_cuda(void *runtime, void *blas)
{
    cuda.library = blas;
    library_bind(&cuda.alloc, runtime, "cudaMalloc");
    library_bind(&cuda.release, runtime, "cudaFree");
    library_bind(&cuda.copy, runtime, "cudaMemcpy");
    library_bind(&cuda.pin, runtime, "cudaHostRegister");
    library_bind(&cuda.unpin, runtime, "cudaHostUnregister");
    library_bind(&cuda.synchronize, runtime, "cudaDeviceSynchronize");
    library_bind(&cuda.set_block, blas, "cublasXtSetBlockDim");
    library_bind(&cuda.gemm[0][0], blas, "cublasSgemm_v2");
    library_bind(&cuda.gemm[0][1], blas, "cublasDgemm_v2");
    library_bind(&cuda.gemm[1][0], blas, "cublasCgemm_v2");
    library_bind(&cuda.gemm[1][1], blas, "cublasZgemm_v2");
    library_bind(&cuda.xt_gemm[0], blas, "cublasXtSgemm");
    library_bind(&cuda.xt_gemm[1], blas, "cublasXtDgemm");

    int (*create)(void **) = NULL, (*create_xt)(void **) = NULL;
    int (*select_devices)(void *, int, int *) = NULL;
    library_bind(&create, blas, "cublasCreate_v2");
    library_bind(&create_xt, blas, "cublasXtCreate");
    library_bind(&select_devices, blas, "cublasXtDeviceSelect");
    if (cuda.synchronize() != 0) {
        fputs("CUDA finds no device, so cuBLAS is left out\n", stderr);
        return;
    }
    library_check(create(&cuda.handle), "cublasCreate");
    library_check(create_xt(&cuda.xt_handle), "cublasXtCreate");
    library_check(select_devices(cuda.xt_handle, 1, (int[]){0}), "cublasXtDeviceSelect");
}

bool have_cuda(void)
{
    static bool tried;
    void *const runtime = tried ? NULL : library_load("libcudart");
    void *const blas = runtime ? library_load("libcublas") : NULL;
    tried = true;
    if (blas)
        start_cuda(runtime, blas);
    return cuda.handle != NULL;
}

void *cuda_alloc(size_t bytes)
{
    void *memory = NULL;
    library_check(cuda.alloc(&memory, bytes), "cudaMalloc");
    return memory;
}

void cuda_free(void *memory)
{
    library_check(cuda.release(memory), "cudaFree");
}

void cuda_copy(void *to, const void *from, size_t bytes)
{
    library_check(cuda.copy(to, from, bytes, CUDA_MEMCPY_DEFAULT), "cudaMemcpy");
}

void cuda_wait(void)
{
    library_check(cuda.synchronize(), "cudaDeviceSynchronize");
}

void cuda_pin(void *host, size_t bytes)
{
    library_check(cuda.pin(host, bytes, 0), "cudaHostRegister");
}

void cuda_unpin(void *host)
{
    library_check(cuda.unpin(host), "cudaHostUnregister");
}

static const void *one(const struct multiply *multiply)
{
    static const _Alignas(8) float single[2] = {1};
    static const _Alignas(16) double twice[2] = {1};
    return multiply->doubles ? (const void *)&twice : (const void *)&single;
}

static const _Alignas(16) double zero[2]; /* of any type */

void cublas_multiply(const struct multiply *multiply, bool adds, size_t times)
{
    for (size_t i = 0; i < times; i++)
        library_check(cuda.gemm[multiply->complexes][multiply->doubles](
                          cuda.handle, multiply->trans_a, multiply->trans_b, (int)multiply->m,
                          (int)multiply->n, (int)multiply->k, one(multiply), multiply->a,
                          (int)multiply_lda(multiply), multiply->b, (int)multiply_ldb(multiply),
                          adds ? one(multiply) : &zero, multiply->c, (int)multiply->m),
                      "cuBLAS's gemm");
    cuda_wait();
}

void cublas_xt_multiply(const struct multiply *multiply, size_t block)
{
    library_check(cuda.set_block(cuda.xt_handle, (int)block), "cublasXtSetBlockDim");
    library_check(cuda.xt_gemm[multiply->doubles](
                      cuda.xt_handle, multiply->trans_a, multiply->trans_b, multiply->m,
                      multiply->n, multiply->k, one(multiply), multiply->a, multiply_lda(multiply),
                      multiply->b, multiply_ldb(multiply), &zero, multiply->c, multiply->m),
                  "cuBLASXt's gemm");
}

/* The forms of cuBLASXt's other routines. Its trmm writes to a matrix of its own. */
union cublas_xt_routine {
    int (*symm)(void *, int, int, size_t, size_t, const void *, const void *, size_t, const void *,
                size_t, const void *, void *, size_t); /* syr2k too */
    int (*syrk)(void *, int, int, size_t, size_t, const void *, const void *, size_t, const void *,
                void *, size_t);
    int (*trmm)(void *, int, int, int, int, size_t, size_t, const void *, const void *, size_t,
                const void *, size_t, void *, size_t);
    int (*trsm)(void *, int, int, int, int, size_t, size_t, const void *, const void *, size_t,
                void *, size_t);
};

static int call_xt(union cublas_xt_routine call, const clutil_level3_problem *x)
{
    const int side = x->side == CLUTIL_RIGHT, fill = x->triangle == CLUTIL_UPPER;
    const int trans = (int)x->trans_a - CLUTIL_NO_TRANS, unit = x->diagonal == CLUTIL_UNIT;
    switch (x->routine) {
    case CLUTIL_LEVEL3_SYRK:
    case CLUTIL_LEVEL3_HERK:
        return call.syrk(cuda.xt_handle, fill, trans, x->n, x->k, x->alpha, x->a, x->lda, x->beta,
                         x->c, x->ldc);
    case CLUTIL_LEVEL3_SYR2K:
    case CLUTIL_LEVEL3_HER2K:
        return call.symm(cuda.xt_handle, fill, trans, x->n, x->k, x->alpha, x->a, x->lda, x->b,
                         x->ldb, x->beta, x->c, x->ldc);
    case CLUTIL_LEVEL3_TRMM:
        return call.trmm(cuda.xt_handle, side, fill, trans, unit, x->m, x->n, x->alpha, x->a,
                         x->lda, x->b, x->ldb, x->c, x->ldc);
    case CLUTIL_LEVEL3_TRSM:
        return call.trsm(cuda.xt_handle, side, fill, trans, unit, x->m, x->n, x->alpha, x->a,
                         x->lda, x->c, x->ldc);
    default:
        return call.symm(cuda.xt_handle, side, fill, x->m, x->n, x->alpha, x->a, x->lda, x->b,
                         x->ldb, x->beta, x->c, x->ldc);
    }
}

bool cublas_xt_level3(const clutil_level3_problem *problem, size_t block)
{
    char name[32];
    snprintf(name, sizeof name, "cublasXt%c%s", toupper(routine_prefix(problem->type)),
             routine_name(problem->routine));
    union cublas_xt_routine call;
    library_bind(&call, cuda.library, name);
    library_check(cuda.set_block(cuda.xt_handle, (int)block), "cublasXtSetBlockDim");
    const int code = call_xt(call, problem);
    if (code != 0)
        fprintf(stderr, "error: %s failed with code %d\n", name, code);
    return code == 0;
}

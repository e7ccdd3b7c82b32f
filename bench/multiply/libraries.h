/* The peers that a machine may lack. They are loaded when first wanted, and need no headers. */
#ifndef BENCH_LIBRARIES_H
#define BENCH_LIBRARIES_H

#include "multiply.h"

/* NULL, with a message on stderr, if it is not there. */
void *library_load(const char *name);
/* These two exit on failure. */
void library_bind(void *function_pointer, void *library, const char *name);
void library_check(int code, const char *what);

/* Each says on stderr, once, why it returns false. */
bool have_openblas(void);
bool have_cuda(void);

void openblas_multiply(const struct multiply *multiply);

void *cuda_alloc(size_t bytes);
void cuda_free(void *memory);
void cuda_copy(void *to, const void *from, size_t bytes);
void cuda_wait(void);
void cuda_pin(void *host, size_t bytes);
void cuda_unpin(void *host);

/* On matrices from cuda_alloc, in plain FP32 or FP64. Returns when `times` multiplies are done. */
void cublas_multiply(const struct multiply *multiply, bool adds, size_t times);
/* On matrices in host memory. */
void cublas_xt_multiply(const struct multiply *multiply, size_t block);
/* The same for a problem of routines.h, other than gemm. If it fails, it says why. */
bool cublas_xt_level3(const clutil_level3_problem *problem, size_t block);

#endif

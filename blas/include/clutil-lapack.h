/* LU, Cholesky and QR on all of a clutil context's devices. Link with libclutil-blas.
 *
 * Arguments, storage and pivots are LAPACK's, in the order that LAPACKE has, so the factors suit
 * any other LAPACK. Matrices are in host memory, and may be larger than the devices. A call comes
 * after the commands in flight on that memory, and returns when its results are whole.
 *
 * `info` gets 0, or LAPACK's positive value: the place on the diagonal, from 1, where a matrix
 * turned out to be singular or not positive definite. That is no failure of the call, unless `info`
 * is NULL. A solver then leaves B alone. Invalid arguments are refused with a status.
 *
 * SPDX-License-Identifier: MIT */
#ifndef CLUTIL_LAPACK_H
#define CLUTIL_LAPACK_H

#include <clutil-blas.h>

#ifdef __cplusplus
extern "C" {
#endif

/* ---- LU -------------------------------------------------------------------------------------- */

/* A = P L U, where A is m x n. Row i was exchanged with row pivots[i], both counted from 1. */
CLUTIL_API clutil_status clutil_sgetrf(clutil_context *context, clutil_layout layout, size_t m,
                                       size_t n, float *a, size_t lda, int *pivots, size_t *info);
CLUTIL_API clutil_status clutil_dgetrf(clutil_context *context, clutil_layout layout, size_t m,
                                       size_t n, double *a, size_t lda, int *pivots, size_t *info);
CLUTIL_API clutil_status clutil_cgetrf(clutil_context *context, clutil_layout layout, size_t m,
                                       size_t n, void *a, size_t lda, int *pivots, size_t *info);
CLUTIL_API clutil_status clutil_zgetrf(clutil_context *context, clutil_layout layout, size_t m,
                                       size_t n, void *a, size_t lda, int *pivots, size_t *info);

/* B = op(A)^-1 B, given getrf's factors. B is n x nrhs. */
CLUTIL_API clutil_status clutil_sgetrs(clutil_context *context, clutil_layout layout,
                                       clutil_transpose trans, size_t n, size_t nrhs,
                                       const float *a, size_t lda, const int *pivots, float *b,
                                       size_t ldb);
CLUTIL_API clutil_status clutil_dgetrs(clutil_context *context, clutil_layout layout,
                                       clutil_transpose trans, size_t n, size_t nrhs,
                                       const double *a, size_t lda, const int *pivots, double *b,
                                       size_t ldb);
CLUTIL_API clutil_status clutil_cgetrs(clutil_context *context, clutil_layout layout,
                                       clutil_transpose trans, size_t n, size_t nrhs, const void *a,
                                       size_t lda, const int *pivots, void *b, size_t ldb);
CLUTIL_API clutil_status clutil_zgetrs(clutil_context *context, clutil_layout layout,
                                       clutil_transpose trans, size_t n, size_t nrhs, const void *a,
                                       size_t lda, const int *pivots, void *b, size_t ldb);

/* getrf, and then getrs. */
CLUTIL_API clutil_status clutil_sgesv(clutil_context *context, clutil_layout layout, size_t n,
                                      size_t nrhs, float *a, size_t lda, int *pivots, float *b,
                                      size_t ldb, size_t *info);
CLUTIL_API clutil_status clutil_dgesv(clutil_context *context, clutil_layout layout, size_t n,
                                      size_t nrhs, double *a, size_t lda, int *pivots, double *b,
                                      size_t ldb, size_t *info);
CLUTIL_API clutil_status clutil_cgesv(clutil_context *context, clutil_layout layout, size_t n,
                                      size_t nrhs, void *a, size_t lda, int *pivots, void *b,
                                      size_t ldb, size_t *info);
CLUTIL_API clutil_status clutil_zgesv(clutil_context *context, clutil_layout layout, size_t n,
                                      size_t nrhs, void *a, size_t lda, int *pivots, void *b,
                                      size_t ldb, size_t *info);

/* Replaces getrf's factors with the inverse. It takes a copy of them in host memory. */
CLUTIL_API clutil_status clutil_sgetri(clutil_context *context, clutil_layout layout, size_t n,
                                       float *a, size_t lda, const int *pivots, size_t *info);
CLUTIL_API clutil_status clutil_dgetri(clutil_context *context, clutil_layout layout, size_t n,
                                       double *a, size_t lda, const int *pivots, size_t *info);
CLUTIL_API clutil_status clutil_cgetri(clutil_context *context, clutil_layout layout, size_t n,
                                       void *a, size_t lda, const int *pivots, size_t *info);
CLUTIL_API clutil_status clutil_zgetri(clutil_context *context, clutil_layout layout, size_t n,
                                       void *a, size_t lda, const int *pivots, size_t *info);

/* ---- Cholesky, and triangles ----------------------------------------------------------------- */

/* A = L L', or U' U, where ' conjugates too. The other triangle does not count, and is untouched.
 */
CLUTIL_API clutil_status clutil_spotrf(clutil_context *context, clutil_layout layout,
                                       clutil_triangle triangle, size_t n, float *a, size_t lda,
                                       size_t *info);
CLUTIL_API clutil_status clutil_dpotrf(clutil_context *context, clutil_layout layout,
                                       clutil_triangle triangle, size_t n, double *a, size_t lda,
                                       size_t *info);
CLUTIL_API clutil_status clutil_cpotrf(clutil_context *context, clutil_layout layout,
                                       clutil_triangle triangle, size_t n, void *a, size_t lda,
                                       size_t *info);
CLUTIL_API clutil_status clutil_zpotrf(clutil_context *context, clutil_layout layout,
                                       clutil_triangle triangle, size_t n, void *a, size_t lda,
                                       size_t *info);

/* B = A^-1 B, given potrf's factor. */
CLUTIL_API clutil_status clutil_spotrs(clutil_context *context, clutil_layout layout,
                                       clutil_triangle triangle, size_t n, size_t nrhs,
                                       const float *a, size_t lda, float *b, size_t ldb);
CLUTIL_API clutil_status clutil_dpotrs(clutil_context *context, clutil_layout layout,
                                       clutil_triangle triangle, size_t n, size_t nrhs,
                                       const double *a, size_t lda, double *b, size_t ldb);
CLUTIL_API clutil_status clutil_cpotrs(clutil_context *context, clutil_layout layout,
                                       clutil_triangle triangle, size_t n, size_t nrhs,
                                       const void *a, size_t lda, void *b, size_t ldb);
CLUTIL_API clutil_status clutil_zpotrs(clutil_context *context, clutil_layout layout,
                                       clutil_triangle triangle, size_t n, size_t nrhs,
                                       const void *a, size_t lda, void *b, size_t ldb);

/* potrf, and then potrs. */
CLUTIL_API clutil_status clutil_sposv(clutil_context *context, clutil_layout layout,
                                      clutil_triangle triangle, size_t n, size_t nrhs, float *a,
                                      size_t lda, float *b, size_t ldb, size_t *info);
CLUTIL_API clutil_status clutil_dposv(clutil_context *context, clutil_layout layout,
                                      clutil_triangle triangle, size_t n, size_t nrhs, double *a,
                                      size_t lda, double *b, size_t ldb, size_t *info);
CLUTIL_API clutil_status clutil_cposv(clutil_context *context, clutil_layout layout,
                                      clutil_triangle triangle, size_t n, size_t nrhs, void *a,
                                      size_t lda, void *b, size_t ldb, size_t *info);
CLUTIL_API clutil_status clutil_zposv(clutil_context *context, clutil_layout layout,
                                      clutil_triangle triangle, size_t n, size_t nrhs, void *a,
                                      size_t lda, void *b, size_t ldb, size_t *info);

/* Replaces potrf's factor with that triangle of the inverse. */
CLUTIL_API clutil_status clutil_spotri(clutil_context *context, clutil_layout layout,
                                       clutil_triangle triangle, size_t n, float *a, size_t lda,
                                       size_t *info);
CLUTIL_API clutil_status clutil_dpotri(clutil_context *context, clutil_layout layout,
                                       clutil_triangle triangle, size_t n, double *a, size_t lda,
                                       size_t *info);
CLUTIL_API clutil_status clutil_cpotri(clutil_context *context, clutil_layout layout,
                                       clutil_triangle triangle, size_t n, void *a, size_t lda,
                                       size_t *info);
CLUTIL_API clutil_status clutil_zpotri(clutil_context *context, clutil_layout layout,
                                       clutil_triangle triangle, size_t n, void *a, size_t lda,
                                       size_t *info);

/* B = op(A)^-1 B, where A is triangular. */
CLUTIL_API clutil_status clutil_strtrs(clutil_context *context, clutil_layout layout,
                                       clutil_triangle triangle, clutil_transpose trans,
                                       clutil_diagonal diagonal, size_t n, size_t nrhs,
                                       const float *a, size_t lda, float *b, size_t ldb,
                                       size_t *info);
CLUTIL_API clutil_status clutil_dtrtrs(clutil_context *context, clutil_layout layout,
                                       clutil_triangle triangle, clutil_transpose trans,
                                       clutil_diagonal diagonal, size_t n, size_t nrhs,
                                       const double *a, size_t lda, double *b, size_t ldb,
                                       size_t *info);
CLUTIL_API clutil_status clutil_ctrtrs(clutil_context *context, clutil_layout layout,
                                       clutil_triangle triangle, clutil_transpose trans,
                                       clutil_diagonal diagonal, size_t n, size_t nrhs,
                                       const void *a, size_t lda, void *b, size_t ldb,
                                       size_t *info);
CLUTIL_API clutil_status clutil_ztrtrs(clutil_context *context, clutil_layout layout,
                                       clutil_triangle triangle, clutil_transpose trans,
                                       clutil_diagonal diagonal, size_t n, size_t nrhs,
                                       const void *a, size_t lda, void *b, size_t ldb,
                                       size_t *info);

/* ---- QR -------------------------------------------------------------------------------------- */

/* A = Q R, where A is m x n. Q is min(m, n) reflectors: their vectors under R, and `tau`. */
CLUTIL_API clutil_status clutil_sgeqrf(clutil_context *context, clutil_layout layout, size_t m,
                                       size_t n, float *a, size_t lda, float *tau);
CLUTIL_API clutil_status clutil_dgeqrf(clutil_context *context, clutil_layout layout, size_t m,
                                       size_t n, double *a, size_t lda, double *tau);
CLUTIL_API clutil_status clutil_cgeqrf(clutil_context *context, clutil_layout layout, size_t m,
                                       size_t n, void *a, size_t lda, void *tau);
CLUTIL_API clutil_status clutil_zgeqrf(clutil_context *context, clutil_layout layout, size_t m,
                                       size_t n, void *a, size_t lda, void *tau);

/* Replaces geqrf's first k reflectors with the first n columns of their Q; m >= n >= k. */
CLUTIL_API clutil_status clutil_sorgqr(clutil_context *context, clutil_layout layout, size_t m,
                                       size_t n, size_t k, float *a, size_t lda, const float *tau);
CLUTIL_API clutil_status clutil_dorgqr(clutil_context *context, clutil_layout layout, size_t m,
                                       size_t n, size_t k, double *a, size_t lda,
                                       const double *tau);
CLUTIL_API clutil_status clutil_cungqr(clutil_context *context, clutil_layout layout, size_t m,
                                       size_t n, size_t k, void *a, size_t lda, const void *tau);
CLUTIL_API clutil_status clutil_zungqr(clutil_context *context, clutil_layout layout, size_t m,
                                       size_t n, size_t k, void *a, size_t lda, const void *tau);

/* B = op(Q) B, or on the right B op(Q), where B is m x n and Q is k reflectors. For a complex type,
 * here and in gels, `trans` cannot be CLUTIL_TRANS. */
CLUTIL_API clutil_status clutil_sormqr(clutil_context *context, clutil_layout layout,
                                       clutil_side side, clutil_transpose trans, size_t m, size_t n,
                                       size_t k, const float *a, size_t lda, const float *tau,
                                       float *b, size_t ldb);
CLUTIL_API clutil_status clutil_dormqr(clutil_context *context, clutil_layout layout,
                                       clutil_side side, clutil_transpose trans, size_t m, size_t n,
                                       size_t k, const double *a, size_t lda, const double *tau,
                                       double *b, size_t ldb);
CLUTIL_API clutil_status clutil_cunmqr(clutil_context *context, clutil_layout layout,
                                       clutil_side side, clutil_transpose trans, size_t m, size_t n,
                                       size_t k, const void *a, size_t lda, const void *tau,
                                       void *b, size_t ldb);
CLUTIL_API clutil_status clutil_zunmqr(clutil_context *context, clutil_layout layout,
                                       clutil_side side, clutil_transpose trans, size_t m, size_t n,
                                       size_t k, const void *a, size_t lda, const void *tau,
                                       void *b, size_t ldb);

/* Solves op(A) X = B by least squares, or for the least norm. A is m x n, has full rank, and is
 * replaced with its factors. B has room for max(m, n) rows, and X replaces its first ones. */
CLUTIL_API clutil_status clutil_sgels(clutil_context *context, clutil_layout layout,
                                      clutil_transpose trans, size_t m, size_t n, size_t nrhs,
                                      float *a, size_t lda, float *b, size_t ldb, size_t *info);
CLUTIL_API clutil_status clutil_dgels(clutil_context *context, clutil_layout layout,
                                      clutil_transpose trans, size_t m, size_t n, size_t nrhs,
                                      double *a, size_t lda, double *b, size_t ldb, size_t *info);
CLUTIL_API clutil_status clutil_cgels(clutil_context *context, clutil_layout layout,
                                      clutil_transpose trans, size_t m, size_t n, size_t nrhs,
                                      void *a, size_t lda, void *b, size_t ldb, size_t *info);
CLUTIL_API clutil_status clutil_zgels(clutil_context *context, clutil_layout layout,
                                      clutil_transpose trans, size_t m, size_t n, size_t nrhs,
                                      void *a, size_t lda, void *b, size_t ldb, size_t *info);

/* ---- The same, for any type and with options ------------------------------------------------- */

typedef enum clutil_lapack_routine {
    CLUTIL_LAPACK_GETRF,
    CLUTIL_LAPACK_GETRS,
    CLUTIL_LAPACK_GESV,
    CLUTIL_LAPACK_GETRI,
    CLUTIL_LAPACK_POTRF,
    CLUTIL_LAPACK_POTRS,
    CLUTIL_LAPACK_POSV,
    CLUTIL_LAPACK_POTRI,
    CLUTIL_LAPACK_TRTRS,
    CLUTIL_LAPACK_GEQRF,
    CLUTIL_LAPACK_ORGQR, /* ungqr too */
    CLUTIL_LAPACK_ORMQR, /* unmqr too */
    CLUTIL_LAPACK_GELS,
} clutil_lapack_routine;

/* Any routine's arguments; those that it lacks are ignored. What it only reads stays unwritten. */
typedef struct clutil_lapack_problem {
    size_t size;
    clutil_lapack_routine routine;
    clutil_type type;
    clutil_layout layout;
    clutil_side side;
    clutil_triangle triangle;
    clutil_transpose trans;
    clutil_diagonal diagonal;
    /* gesv only reads A, and returns no factors. Where they fit the devices, that saves their way
     * back and a copy of A. Any other routine that writes A refuses this. */
    bool preserves_a;
    size_t m, n, k, nrhs;
    void *a, *b, *tau;
    size_t lda, ldb;
    int *pivots;
    size_t *info;
} clutil_lapack_problem;

/* `options` may be NULL. Their tiles are blocks of columns, and `largest` is always infinite.
 * Should every device fail, the host ends the work, and asks level3_fallback for its gemms and
 * trsms. */
CLUTIL_API clutil_status clutil_lapack(clutil_context *context,
                                       const clutil_lapack_problem *problem,
                                       const clutil_gemm_options *options);

/* ---- In a buffer, on one device -----------------------------------------------------------------
 *
 * A command like any other. If A is not positive definite, the result's diagonal has an element
 * that is not positive, and the first is where `info` would point. */

CLUTIL_API clutil_status clutil_enqueue_spotrf(clutil_queue *queue, clutil_layout layout,
                                               clutil_triangle triangle, size_t n, clutil_buffer *a,
                                               size_t lda);
CLUTIL_API clutil_status clutil_enqueue_dpotrf(clutil_queue *queue, clutil_layout layout,
                                               clutil_triangle triangle, size_t n, clutil_buffer *a,
                                               size_t lda);
CLUTIL_API clutil_status clutil_enqueue_cpotrf(clutil_queue *queue, clutil_layout layout,
                                               clutil_triangle triangle, size_t n, clutil_buffer *a,
                                               size_t lda);
CLUTIL_API clutil_status clutil_enqueue_zpotrf(clutil_queue *queue, clutil_layout layout,
                                               clutil_triangle triangle, size_t n, clutil_buffer *a,
                                               size_t lda);

#ifdef __cplusplus
}
#endif

#endif

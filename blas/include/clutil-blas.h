/* Level 3 BLAS on all of a clutil context's devices.
 *
 * Argument order, rules and enum values are CBLAS's. Sizes and leading dimensions count elements.
 * A complex number is two reals, and complex scalars go by pointer. What BLAS does not reference in
 * a square matrix may hold anything, but must be readable memory.
 *
 * SPDX-License-Identifier: MIT */
#ifndef CLUTIL_BLAS_H
#define CLUTIL_BLAS_H

#include <clutil.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum clutil_layout {
    CLUTIL_ROW_MAJOR = 101,
    CLUTIL_COL_MAJOR = 102,
} clutil_layout;

typedef enum clutil_transpose {
    CLUTIL_NO_TRANS = 111,
    CLUTIL_TRANS = 112,
    CLUTIL_CONJ_TRANS = 113,
} clutil_transpose;

typedef enum clutil_triangle {
    CLUTIL_UPPER = 121,
    CLUTIL_LOWER = 122,
} clutil_triangle;

typedef enum clutil_diagonal {
    CLUTIL_NON_UNIT = 131,
    CLUTIL_UNIT = 132,
} clutil_diagonal;

typedef enum clutil_side {
    CLUTIL_LEFT = 141,
    CLUTIL_RIGHT = 142,
} clutil_side;

/* ---- In host memory, on all devices -------------------------------------------------------------
 *
 * C = alpha op(A) op(B) + beta C, where op(A) is m x k and op(B) is k x n. Any memory and any size
 * will do. The call comes after the commands in flight on that memory, and returns when C is whole.
 * With beta = 0, C is not read; with alpha = 0, A and B are not. */

CLUTIL_API clutil_status clutil_sgemm(clutil_context *context, clutil_layout layout,
                                      clutil_transpose trans_a, clutil_transpose trans_b, size_t m,
                                      size_t n, size_t k, float alpha, const float *a, size_t lda,
                                      const float *b, size_t ldb, float beta, float *c, size_t ldc);
CLUTIL_API clutil_status clutil_dgemm(clutil_context *context, clutil_layout layout,
                                      clutil_transpose trans_a, clutil_transpose trans_b, size_t m,
                                      size_t n, size_t k, double alpha, const double *a, size_t lda,
                                      const double *b, size_t ldb, double beta, double *c,
                                      size_t ldc);
CLUTIL_API clutil_status clutil_cgemm(clutil_context *context, clutil_layout layout,
                                      clutil_transpose trans_a, clutil_transpose trans_b, size_t m,
                                      size_t n, size_t k, const void *alpha, const void *a,
                                      size_t lda, const void *b, size_t ldb, const void *beta,
                                      void *c, size_t ldc);
CLUTIL_API clutil_status clutil_zgemm(clutil_context *context, clutil_layout layout,
                                      clutil_transpose trans_a, clutil_transpose trans_b, size_t m,
                                      size_t n, size_t k, const void *alpha, const void *a,
                                      size_t lda, const void *b, size_t ldb, const void *beta,
                                      void *c, size_t ldc);

/* C = alpha A B + beta C, or on the right alpha B A + beta C, where B and C are m x n. A is
 * symmetric, or for hemm Hermitian, and only the given triangle of it counts. */
CLUTIL_API clutil_status clutil_ssymm(clutil_context *context, clutil_layout layout,
                                      clutil_side side, clutil_triangle triangle, size_t m,
                                      size_t n, float alpha, const float *a, size_t lda,
                                      const float *b, size_t ldb, float beta, float *c, size_t ldc);
CLUTIL_API clutil_status clutil_dsymm(clutil_context *context, clutil_layout layout,
                                      clutil_side side, clutil_triangle triangle, size_t m,
                                      size_t n, double alpha, const double *a, size_t lda,
                                      const double *b, size_t ldb, double beta, double *c,
                                      size_t ldc);
CLUTIL_API clutil_status clutil_csymm(clutil_context *context, clutil_layout layout,
                                      clutil_side side, clutil_triangle triangle, size_t m,
                                      size_t n, const void *alpha, const void *a, size_t lda,
                                      const void *b, size_t ldb, const void *beta, void *c,
                                      size_t ldc);
CLUTIL_API clutil_status clutil_zsymm(clutil_context *context, clutil_layout layout,
                                      clutil_side side, clutil_triangle triangle, size_t m,
                                      size_t n, const void *alpha, const void *a, size_t lda,
                                      const void *b, size_t ldb, const void *beta, void *c,
                                      size_t ldc);
CLUTIL_API clutil_status clutil_chemm(clutil_context *context, clutil_layout layout,
                                      clutil_side side, clutil_triangle triangle, size_t m,
                                      size_t n, const void *alpha, const void *a, size_t lda,
                                      const void *b, size_t ldb, const void *beta, void *c,
                                      size_t ldc);
CLUTIL_API clutil_status clutil_zhemm(clutil_context *context, clutil_layout layout,
                                      clutil_side side, clutil_triangle triangle, size_t m,
                                      size_t n, const void *alpha, const void *a, size_t lda,
                                      const void *b, size_t ldb, const void *beta, void *c,
                                      size_t ldc);

/* One triangle of C = alpha op(A) op(A)' + beta C, where op(A) is n x k. The other is untouched.
 * For herk and her2k, ' conjugates too, and C's diagonal is real. */
CLUTIL_API clutil_status clutil_ssyrk(clutil_context *context, clutil_layout layout,
                                      clutil_triangle triangle, clutil_transpose trans, size_t n,
                                      size_t k, float alpha, const float *a, size_t lda, float beta,
                                      float *c, size_t ldc);
CLUTIL_API clutil_status clutil_dsyrk(clutil_context *context, clutil_layout layout,
                                      clutil_triangle triangle, clutil_transpose trans, size_t n,
                                      size_t k, double alpha, const double *a, size_t lda,
                                      double beta, double *c, size_t ldc);
CLUTIL_API clutil_status clutil_csyrk(clutil_context *context, clutil_layout layout,
                                      clutil_triangle triangle, clutil_transpose trans, size_t n,
                                      size_t k, const void *alpha, const void *a, size_t lda,
                                      const void *beta, void *c, size_t ldc);
CLUTIL_API clutil_status clutil_zsyrk(clutil_context *context, clutil_layout layout,
                                      clutil_triangle triangle, clutil_transpose trans, size_t n,
                                      size_t k, const void *alpha, const void *a, size_t lda,
                                      const void *beta, void *c, size_t ldc);
CLUTIL_API clutil_status clutil_cherk(clutil_context *context, clutil_layout layout,
                                      clutil_triangle triangle, clutil_transpose trans, size_t n,
                                      size_t k, float alpha, const void *a, size_t lda, float beta,
                                      void *c, size_t ldc);
CLUTIL_API clutil_status clutil_zherk(clutil_context *context, clutil_layout layout,
                                      clutil_triangle triangle, clutil_transpose trans, size_t n,
                                      size_t k, double alpha, const void *a, size_t lda,
                                      double beta, void *c, size_t ldc);

/* The same for alpha op(A) op(B)', plus the transpose (') of that. */
CLUTIL_API clutil_status clutil_ssyr2k(clutil_context *context, clutil_layout layout,
                                       clutil_triangle triangle, clutil_transpose trans, size_t n,
                                       size_t k, float alpha, const float *a, size_t lda,
                                       const float *b, size_t ldb, float beta, float *c,
                                       size_t ldc);
CLUTIL_API clutil_status clutil_dsyr2k(clutil_context *context, clutil_layout layout,
                                       clutil_triangle triangle, clutil_transpose trans, size_t n,
                                       size_t k, double alpha, const double *a, size_t lda,
                                       const double *b, size_t ldb, double beta, double *c,
                                       size_t ldc);
CLUTIL_API clutil_status clutil_csyr2k(clutil_context *context, clutil_layout layout,
                                       clutil_triangle triangle, clutil_transpose trans, size_t n,
                                       size_t k, const void *alpha, const void *a, size_t lda,
                                       const void *b, size_t ldb, const void *beta, void *c,
                                       size_t ldc);
CLUTIL_API clutil_status clutil_zsyr2k(clutil_context *context, clutil_layout layout,
                                       clutil_triangle triangle, clutil_transpose trans, size_t n,
                                       size_t k, const void *alpha, const void *a, size_t lda,
                                       const void *b, size_t ldb, const void *beta, void *c,
                                       size_t ldc);
CLUTIL_API clutil_status clutil_cher2k(clutil_context *context, clutil_layout layout,
                                       clutil_triangle triangle, clutil_transpose trans, size_t n,
                                       size_t k, const void *alpha, const void *a, size_t lda,
                                       const void *b, size_t ldb, float beta, void *c, size_t ldc);
CLUTIL_API clutil_status clutil_zher2k(clutil_context *context, clutil_layout layout,
                                       clutil_triangle triangle, clutil_transpose trans, size_t n,
                                       size_t k, const void *alpha, const void *a, size_t lda,
                                       const void *b, size_t ldb, double beta, void *c, size_t ldc);

/* B = alpha op(A) B, or on the right alpha B op(A), where B is m x n. A is triangular: what stands
 * in its other triangle, or on a unit diagonal, does not count. */
CLUTIL_API clutil_status clutil_strmm(clutil_context *context, clutil_layout layout,
                                      clutil_side side, clutil_triangle triangle,
                                      clutil_transpose trans, clutil_diagonal diagonal, size_t m,
                                      size_t n, float alpha, const float *a, size_t lda, float *b,
                                      size_t ldb);
CLUTIL_API clutil_status clutil_dtrmm(clutil_context *context, clutil_layout layout,
                                      clutil_side side, clutil_triangle triangle,
                                      clutil_transpose trans, clutil_diagonal diagonal, size_t m,
                                      size_t n, double alpha, const double *a, size_t lda,
                                      double *b, size_t ldb);
CLUTIL_API clutil_status clutil_ctrmm(clutil_context *context, clutil_layout layout,
                                      clutil_side side, clutil_triangle triangle,
                                      clutil_transpose trans, clutil_diagonal diagonal, size_t m,
                                      size_t n, const void *alpha, const void *a, size_t lda,
                                      void *b, size_t ldb);
CLUTIL_API clutil_status clutil_ztrmm(clutil_context *context, clutil_layout layout,
                                      clutil_side side, clutil_triangle triangle,
                                      clutil_transpose trans, clutil_diagonal diagonal, size_t m,
                                      size_t n, const void *alpha, const void *a, size_t lda,
                                      void *b, size_t ldb);

/* The same with the inverse of op(A), by substitution. A zero on the diagonal gives Inf or NaN. */
CLUTIL_API clutil_status clutil_strsm(clutil_context *context, clutil_layout layout,
                                      clutil_side side, clutil_triangle triangle,
                                      clutil_transpose trans, clutil_diagonal diagonal, size_t m,
                                      size_t n, float alpha, const float *a, size_t lda, float *b,
                                      size_t ldb);
CLUTIL_API clutil_status clutil_dtrsm(clutil_context *context, clutil_layout layout,
                                      clutil_side side, clutil_triangle triangle,
                                      clutil_transpose trans, clutil_diagonal diagonal, size_t m,
                                      size_t n, double alpha, const double *a, size_t lda,
                                      double *b, size_t ldb);
CLUTIL_API clutil_status clutil_ctrsm(clutil_context *context, clutil_layout layout,
                                      clutil_side side, clutil_triangle triangle,
                                      clutil_transpose trans, clutil_diagonal diagonal, size_t m,
                                      size_t n, const void *alpha, const void *a, size_t lda,
                                      void *b, size_t ldb);
CLUTIL_API clutil_status clutil_ztrsm(clutil_context *context, clutil_layout layout,
                                      clutil_side side, clutil_triangle triangle,
                                      clutil_transpose trans, clutil_diagonal diagonal, size_t m,
                                      size_t n, const void *alpha, const void *a, size_t lda,
                                      void *b, size_t ldb);

/* ---- The same, for any type and with options ------------------------------------------------- */

typedef struct clutil_gemm_problem {
    size_t size;
    clutil_type type; /* CLUTIL_FLOAT, CLUTIL_DOUBLE or a complex type */
    clutil_layout layout;
    clutil_transpose trans_a, trans_b;
    size_t m, n, k;
    const void *alpha, *beta; /* of the type */
    const void *a, *b;
    void *c;
    size_t lda, ldb, ldc;
    clutil_triangle triangle; /* touch only this triangle of a square C; 0 for all of it */
} clutil_gemm_problem;

/* For a real type, a Hermitian routine is the symmetric one. */
typedef enum clutil_level3_routine {
    CLUTIL_LEVEL3_GEMM,
    CLUTIL_LEVEL3_SYMM,
    CLUTIL_LEVEL3_HEMM,
    CLUTIL_LEVEL3_SYRK,
    CLUTIL_LEVEL3_HERK,
    CLUTIL_LEVEL3_SYR2K,
    CLUTIL_LEVEL3_HER2K,
    CLUTIL_LEVEL3_TRMM,
    CLUTIL_LEVEL3_TRSM,
} clutil_level3_routine;

/* Any routine's arguments; those that it lacks are ignored. A routine's only transpose is trans_a.
 * The result is always c, so that is the B of trmm and trsm. For gemm, `triangle` is as above. */
typedef struct clutil_level3_problem {
    size_t size;
    clutil_level3_routine routine;
    clutil_type type;
    clutil_layout layout;
    clutil_side side;
    clutil_triangle triangle;
    clutil_transpose trans_a, trans_b;
    clutil_diagonal diagonal;
    size_t m, n, k;
    const void *alpha, *beta; /* of the type, or one real where the routine takes that */
    const void *a, *b;
    void *c;
    size_t lda, ldb, ldc;
} clutil_level3_problem;

typedef struct clutil_gemm_stats {
    size_t tiles;
    double share; /* of the arithmetic: 0 to 1 */
    size_t bytes_to_device, bytes_from_device;
    const char *kernel;    /* lasts as long as the context; NULL if the device took no part */
    clutil_status failure; /* why the device dropped out and left its work to the others */
    union {
        /* What INT8 residues did of the call's arithmetic: 0 to `share`. After any device's
         * failure, it counts only the work since. */
        double residue_share;
        uint64_t reserved[4]; /* for later versions, since an array of these cannot grow */
    };
} clutil_gemm_stats;

/* Does a part of the problem that no device could. The part is column-major, whatever the problem
 * was, and its m, n, k and alpha are not 0. Runs on the calling thread. */
typedef clutil_status (*clutil_gemm_fallback)(const clutil_gemm_problem *part, void *user);
/* The same, where a part is a call of the problem's own routine, or of gemm. */
typedef clutil_status (*clutil_level3_fallback)(const clutil_level3_problem *part, void *user);

typedef struct clutil_gemm_options {
    size_t size;
    clutil_progress progress; /* counts tiles */
    void *progress_user;
    clutil_gemm_stats *stats; /* filled in, by device index: room for clutil_device_count */
    size_t stats_count;
    /* With a fallback, a problem that is valid always ends whole, with beta applied once. */
    clutil_gemm_fallback fallback;
    void *fallback_user;
    /* Gets the largest magnitude of a real or imaginary part in alpha op(A) op(B), or in the
     * partial sums that the devices sent, to six digits. It is infinite after a NaN, or a device's
     * failure. So a finite one rules out an overflow there, without a pass over C. */
    double *largest;
    /* Takes the place of `fallback`, which serves gemm alone. It gets fallback_user too. */
    clutil_level3_fallback level3_fallback;
} clutil_gemm_options;

/* `options` may be NULL. */
CLUTIL_API clutil_status clutil_gemm(clutil_context *context, const clutil_gemm_problem *problem,
                                     const clutil_gemm_options *options);
CLUTIL_API clutil_status clutil_level3(clutil_context *context,
                                       const clutil_level3_problem *problem,
                                       const clutil_gemm_options *options);

/* ---- In buffers, on one device ------------------------------------------------------------------
 *
 * Commands like any other: they return at once. Use views for offsets. */

CLUTIL_API clutil_status clutil_enqueue_sgemm(clutil_queue *queue, clutil_layout layout,
                                              clutil_transpose trans_a, clutil_transpose trans_b,
                                              size_t m, size_t n, size_t k, float alpha,
                                              clutil_buffer *a, size_t lda, clutil_buffer *b,
                                              size_t ldb, float beta, clutil_buffer *c, size_t ldc);
CLUTIL_API clutil_status clutil_enqueue_dgemm(clutil_queue *queue, clutil_layout layout,
                                              clutil_transpose trans_a, clutil_transpose trans_b,
                                              size_t m, size_t n, size_t k, double alpha,
                                              clutil_buffer *a, size_t lda, clutil_buffer *b,
                                              size_t ldb, double beta, clutil_buffer *c,
                                              size_t ldc);
CLUTIL_API clutil_status clutil_enqueue_cgemm(clutil_queue *queue, clutil_layout layout,
                                              clutil_transpose trans_a, clutil_transpose trans_b,
                                              size_t m, size_t n, size_t k, const void *alpha,
                                              clutil_buffer *a, size_t lda, clutil_buffer *b,
                                              size_t ldb, const void *beta, clutil_buffer *c,
                                              size_t ldc);
CLUTIL_API clutil_status clutil_enqueue_zgemm(clutil_queue *queue, clutil_layout layout,
                                              clutil_transpose trans_a, clutil_transpose trans_b,
                                              size_t m, size_t n, size_t k, const void *alpha,
                                              clutil_buffer *a, size_t lda, clutil_buffer *b,
                                              size_t ldb, const void *beta, clutil_buffer *c,
                                              size_t ldc);

CLUTIL_API clutil_status clutil_enqueue_ssymm(clutil_queue *queue, clutil_layout layout,
                                              clutil_side side, clutil_triangle triangle, size_t m,
                                              size_t n, float alpha, clutil_buffer *a, size_t lda,
                                              clutil_buffer *b, size_t ldb, float beta,
                                              clutil_buffer *c, size_t ldc);
CLUTIL_API clutil_status clutil_enqueue_dsymm(clutil_queue *queue, clutil_layout layout,
                                              clutil_side side, clutil_triangle triangle, size_t m,
                                              size_t n, double alpha, clutil_buffer *a, size_t lda,
                                              clutil_buffer *b, size_t ldb, double beta,
                                              clutil_buffer *c, size_t ldc);
CLUTIL_API clutil_status clutil_enqueue_csymm(clutil_queue *queue, clutil_layout layout,
                                              clutil_side side, clutil_triangle triangle, size_t m,
                                              size_t n, const void *alpha, clutil_buffer *a,
                                              size_t lda, clutil_buffer *b, size_t ldb,
                                              const void *beta, clutil_buffer *c, size_t ldc);
CLUTIL_API clutil_status clutil_enqueue_zsymm(clutil_queue *queue, clutil_layout layout,
                                              clutil_side side, clutil_triangle triangle, size_t m,
                                              size_t n, const void *alpha, clutil_buffer *a,
                                              size_t lda, clutil_buffer *b, size_t ldb,
                                              const void *beta, clutil_buffer *c, size_t ldc);
CLUTIL_API clutil_status clutil_enqueue_chemm(clutil_queue *queue, clutil_layout layout,
                                              clutil_side side, clutil_triangle triangle, size_t m,
                                              size_t n, const void *alpha, clutil_buffer *a,
                                              size_t lda, clutil_buffer *b, size_t ldb,
                                              const void *beta, clutil_buffer *c, size_t ldc);
CLUTIL_API clutil_status clutil_enqueue_zhemm(clutil_queue *queue, clutil_layout layout,
                                              clutil_side side, clutil_triangle triangle, size_t m,
                                              size_t n, const void *alpha, clutil_buffer *a,
                                              size_t lda, clutil_buffer *b, size_t ldb,
                                              const void *beta, clutil_buffer *c, size_t ldc);

CLUTIL_API clutil_status clutil_enqueue_ssyrk(clutil_queue *queue, clutil_layout layout,
                                              clutil_triangle triangle, clutil_transpose trans,
                                              size_t n, size_t k, float alpha, clutil_buffer *a,
                                              size_t lda, float beta, clutil_buffer *c, size_t ldc);
CLUTIL_API clutil_status clutil_enqueue_dsyrk(clutil_queue *queue, clutil_layout layout,
                                              clutil_triangle triangle, clutil_transpose trans,
                                              size_t n, size_t k, double alpha, clutil_buffer *a,
                                              size_t lda, double beta, clutil_buffer *c,
                                              size_t ldc);
CLUTIL_API clutil_status clutil_enqueue_csyrk(clutil_queue *queue, clutil_layout layout,
                                              clutil_triangle triangle, clutil_transpose trans,
                                              size_t n, size_t k, const void *alpha,
                                              clutil_buffer *a, size_t lda, const void *beta,
                                              clutil_buffer *c, size_t ldc);
CLUTIL_API clutil_status clutil_enqueue_zsyrk(clutil_queue *queue, clutil_layout layout,
                                              clutil_triangle triangle, clutil_transpose trans,
                                              size_t n, size_t k, const void *alpha,
                                              clutil_buffer *a, size_t lda, const void *beta,
                                              clutil_buffer *c, size_t ldc);
CLUTIL_API clutil_status clutil_enqueue_cherk(clutil_queue *queue, clutil_layout layout,
                                              clutil_triangle triangle, clutil_transpose trans,
                                              size_t n, size_t k, float alpha, clutil_buffer *a,
                                              size_t lda, float beta, clutil_buffer *c, size_t ldc);
CLUTIL_API clutil_status clutil_enqueue_zherk(clutil_queue *queue, clutil_layout layout,
                                              clutil_triangle triangle, clutil_transpose trans,
                                              size_t n, size_t k, double alpha, clutil_buffer *a,
                                              size_t lda, double beta, clutil_buffer *c,
                                              size_t ldc);

CLUTIL_API clutil_status clutil_enqueue_ssyr2k(clutil_queue *queue, clutil_layout layout,
                                               clutil_triangle triangle, clutil_transpose trans,
                                               size_t n, size_t k, float alpha, clutil_buffer *a,
                                               size_t lda, clutil_buffer *b, size_t ldb, float beta,
                                               clutil_buffer *c, size_t ldc);
CLUTIL_API clutil_status clutil_enqueue_dsyr2k(clutil_queue *queue, clutil_layout layout,
                                               clutil_triangle triangle, clutil_transpose trans,
                                               size_t n, size_t k, double alpha, clutil_buffer *a,
                                               size_t lda, clutil_buffer *b, size_t ldb,
                                               double beta, clutil_buffer *c, size_t ldc);
CLUTIL_API clutil_status clutil_enqueue_csyr2k(clutil_queue *queue, clutil_layout layout,
                                               clutil_triangle triangle, clutil_transpose trans,
                                               size_t n, size_t k, const void *alpha,
                                               clutil_buffer *a, size_t lda, clutil_buffer *b,
                                               size_t ldb, const void *beta, clutil_buffer *c,
                                               size_t ldc);
CLUTIL_API clutil_status clutil_enqueue_zsyr2k(clutil_queue *queue, clutil_layout layout,
                                               clutil_triangle triangle, clutil_transpose trans,
                                               size_t n, size_t k, const void *alpha,
                                               clutil_buffer *a, size_t lda, clutil_buffer *b,
                                               size_t ldb, const void *beta, clutil_buffer *c,
                                               size_t ldc);
CLUTIL_API clutil_status clutil_enqueue_cher2k(clutil_queue *queue, clutil_layout layout,
                                               clutil_triangle triangle, clutil_transpose trans,
                                               size_t n, size_t k, const void *alpha,
                                               clutil_buffer *a, size_t lda, clutil_buffer *b,
                                               size_t ldb, float beta, clutil_buffer *c,
                                               size_t ldc);
CLUTIL_API clutil_status clutil_enqueue_zher2k(clutil_queue *queue, clutil_layout layout,
                                               clutil_triangle triangle, clutil_transpose trans,
                                               size_t n, size_t k, const void *alpha,
                                               clutil_buffer *a, size_t lda, clutil_buffer *b,
                                               size_t ldb, double beta, clutil_buffer *c,
                                               size_t ldc);

CLUTIL_API clutil_status clutil_enqueue_strmm(clutil_queue *queue, clutil_layout layout,
                                              clutil_side side, clutil_triangle triangle,
                                              clutil_transpose trans, clutil_diagonal diagonal,
                                              size_t m, size_t n, float alpha, clutil_buffer *a,
                                              size_t lda, clutil_buffer *b, size_t ldb);
CLUTIL_API clutil_status clutil_enqueue_dtrmm(clutil_queue *queue, clutil_layout layout,
                                              clutil_side side, clutil_triangle triangle,
                                              clutil_transpose trans, clutil_diagonal diagonal,
                                              size_t m, size_t n, double alpha, clutil_buffer *a,
                                              size_t lda, clutil_buffer *b, size_t ldb);
CLUTIL_API clutil_status clutil_enqueue_ctrmm(clutil_queue *queue, clutil_layout layout,
                                              clutil_side side, clutil_triangle triangle,
                                              clutil_transpose trans, clutil_diagonal diagonal,
                                              size_t m, size_t n, const void *alpha,
                                              clutil_buffer *a, size_t lda, clutil_buffer *b,
                                              size_t ldb);
CLUTIL_API clutil_status clutil_enqueue_ztrmm(clutil_queue *queue, clutil_layout layout,
                                              clutil_side side, clutil_triangle triangle,
                                              clutil_transpose trans, clutil_diagonal diagonal,
                                              size_t m, size_t n, const void *alpha,
                                              clutil_buffer *a, size_t lda, clutil_buffer *b,
                                              size_t ldb);

CLUTIL_API clutil_status clutil_enqueue_strsm(clutil_queue *queue, clutil_layout layout,
                                              clutil_side side, clutil_triangle triangle,
                                              clutil_transpose trans, clutil_diagonal diagonal,
                                              size_t m, size_t n, float alpha, clutil_buffer *a,
                                              size_t lda, clutil_buffer *b, size_t ldb);
CLUTIL_API clutil_status clutil_enqueue_dtrsm(clutil_queue *queue, clutil_layout layout,
                                              clutil_side side, clutil_triangle triangle,
                                              clutil_transpose trans, clutil_diagonal diagonal,
                                              size_t m, size_t n, double alpha, clutil_buffer *a,
                                              size_t lda, clutil_buffer *b, size_t ldb);
CLUTIL_API clutil_status clutil_enqueue_ctrsm(clutil_queue *queue, clutil_layout layout,
                                              clutil_side side, clutil_triangle triangle,
                                              clutil_transpose trans, clutil_diagonal diagonal,
                                              size_t m, size_t n, const void *alpha,
                                              clutil_buffer *a, size_t lda, clutil_buffer *b,
                                              size_t ldb);
CLUTIL_API clutil_status clutil_enqueue_ztrsm(clutil_queue *queue, clutil_layout layout,
                                              clutil_side side, clutil_triangle triangle,
                                              clutil_transpose trans, clutil_diagonal diagonal,
                                              size_t m, size_t n, const void *alpha,
                                              clutil_buffer *a, size_t lda, clutil_buffer *b,
                                              size_t ldb);

/* c = a b, for tensors of one type and of shapes [m][n], [m][k] and [k][n]. Halves are summed as
 * floats, and integers wrap; those two kinds get a plain kernel, not a tuned one. */
CLUTIL_API clutil_status clutil_matmul(clutil_queue *queue, clutil_buffer *a, clutil_buffer *b,
                                       clutil_buffer *c);

/* ---- Blocked matrices: pinned, with each block contiguous ------------------------------------ */

typedef struct clutil_matrix clutil_matrix;

typedef struct clutil_matrix_shape {
    clutil_type type;
    size_t rows, columns;
    size_t block_rows, block_columns; /* of one block; those at the far edges may be smaller */
} clutil_matrix_shape;

/* A block is row-major, with no gaps between its rows. */
typedef struct clutil_block {
    void *data;
    size_t rows, columns;
} clutil_block;

/* Starts as zeros. */
CLUTIL_API clutil_matrix *clutil_matrix_create(clutil_context *context, clutil_type type,
                                               size_t rows, size_t columns, size_t block_rows,
                                               size_t block_columns);
CLUTIL_API void clutil_matrix_release(clutil_matrix *matrix);
/* The shape belongs to the matrix; later versions may add fields. */
CLUTIL_API const clutil_matrix_shape *clutil_matrix_describe(const clutil_matrix *matrix);

CLUTIL_API clutil_status clutil_matrix_copy_from(clutil_matrix *matrix, clutil_layout layout,
                                                 const void *array, size_t ld);
CLUTIL_API clutil_status clutil_matrix_copy_to(const clutil_matrix *matrix, clutil_layout layout,
                                               void *array, size_t ld);
/* Block (i, j), counted in blocks. Its data is NULL on failure. */
CLUTIL_API clutil_block clutil_matrix_block(clutil_matrix *matrix, size_t i, size_t j);

/* C = alpha A B + beta C on all devices. Shapes, blocks and types must match. */
CLUTIL_API clutil_status clutil_matrix_multiply(double alpha, const clutil_matrix *a,
                                                const clutil_matrix *b, double beta,
                                                clutil_matrix *c,
                                                const clutil_gemm_options *options);

/* ---- Kernels --------------------------------------------------------------------------------- */

typedef enum clutil_gemm_mode {
    CLUTIL_GEMM_AUTO,    /* the fastest kernel that is as accurate as the strict one */
    CLUTIL_GEMM_STRICT,  /* IEEE multiply-add only */
    CLUTIL_GEMM_CLBLAST, /* CLBlast, everywhere */
    CLUTIL_GEMM_TF32,    /* sgemm rounds its inputs to 11 bits, where that is faster */
    CLUTIL_GEMM_RESIDUE, /* as auto, but INT8 residues even where they are slower */
} clutil_gemm_mode;

/* For the calls that start after it. Until then $CLUTIL_GEMM decides. */
CLUTIL_API clutil_status clutil_gemm_set_mode(clutil_context *context, clutil_gemm_mode mode);

/* Compiles now what the first multiply would, and returns the kernel's name; NULL on failure. */
CLUTIL_API const char *clutil_gemm_prepare(clutil_device *device, clutil_type type);

typedef struct clutil_tune_result {
    const char *kernel;
    double flops;      /* per second; 0 if it was rejected */
    const char *fault; /* why it was, or NULL */
    bool chosen;
} clutil_tune_result;

/* Called for each candidate. The result lasts for the call. */
typedef void (*clutil_tune_report)(const clutil_tune_result *result, void *user);

/* Times and checks the kernels that suit the device, and stores the winner in the cache folder for
 * every later context. `report` may be NULL. */
CLUTIL_API clutil_status clutil_gemm_tune(clutil_device *device, clutil_type type,
                                          clutil_tune_report report, void *user);

#ifdef __cplusplus
}
#endif

#endif

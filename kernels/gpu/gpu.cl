/* What the GPU kernels share. blas/backends/packed/config.h has their contract. */
#if REAL_BYTES == 8
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif

#define INLINE static inline __attribute__((always_inline))
#define GROUP_OF(threads) __attribute__((reqd_work_group_size(threads, 1, 1)))
#define UNROLLED _Pragma("unroll") for
#define ROLLED _Pragma("unroll 1") for

INLINE uint pieces_of(uint length, uint piece)
{
    return (length + piece - 1) / piece;
}

/* ---- Packing ---- */

/* The part of a factor that this group packs. */
typedef struct {
    global const REAL *first;
    ulong extent_stride, depth_stride;
    uint extent, depth; /* what is left of the factor from here on */
} chunk_source;

INLINE chunk_source find_chunk(global const REAL *source, ulong extent_stride, ulong depth_stride,
                               uint extent, uint depth, uint block)
{
    const uint steps = pieces_of(depth, BLOCK_K), group = get_group_id(0);
    const uint e = group / steps * block, d = group % steps * BLOCK_K;
    const chunk_source chunk = {source + e * extent_stride + d * depth_stride, extent_stride,
                                depth_stride, extent - e, depth - d};
    return chunk;
}

INLINE REAL element(chunk_source chunk, uint e, uint d)
{
    return e < chunk.extent && d < chunk.depth
               ? chunk.first[e * chunk.extent_stride + d * chunk.depth_stride]
               : 0;
}

/* The signature of pack_a and pack_b. In their bodies, this group's input and output. */
#define PACK_KERNEL(name)                                                                          \
    kernel GROUP_OF(PACK_THREADS) void name(global const REAL *restrict source, ulong offset,      \
                                            ulong extent_stride, ulong depth_stride, uint extent,  \
                                            uint depth, global uchar *restrict packed)
#define SOURCE_CHUNK(block)                                                                        \
    find_chunk(source + offset, extent_stride, depth_stride, extent, depth, block)
#define PACKED_CHUNK(bytes) (packed + (ulong)get_group_id(0) * (bytes))

/* ---- Multiplying ---- */

#define MULTIPLY_KERNEL                                                                            \
    kernel GROUP_OF(THREADS) void multiply(                                                        \
        uint m, uint n, uint k, REAL alpha, global const uchar *restrict a,                        \
        global const uchar *restrict b, REAL beta, global REAL *restrict c, ulong c_offset,        \
        ulong ldc)

/* This group's block of C, and the two panels that make it. */
typedef struct {
    global const uchar *a, *b;
    uint steps;
    global REAL *c;
    ulong ldc;
    uint m, n; /* what is left of C from here on */
    REAL alpha, beta;
} block_task;

/* Blocks go in bands of this many rows, so that those that run together form a square and share
 * their panels in the cache. */
#define BAND 12

INLINE block_task find_block(uint m, uint n, uint k, REAL alpha, global const uchar *a,
                             global const uchar *b, REAL beta, global REAL *c, ulong ldc)
{
    const uint rows = pieces_of(m, BLOCK_M), in_band = BAND * pieces_of(n, BLOCK_N);
    const uint group = get_group_id(0), top = group / in_band * BAND;
    const uint height = min(rows - top, (uint)BAND), steps = pieces_of(k, BLOCK_K);
    const uint row = top + group % in_band % height, column = group % in_band / height;
    const block_task task = {a + (ulong)row * steps * A_CHUNK_BYTES,
                             b + (ulong)column * steps * B_CHUNK_BYTES,
                             steps,
                             c + row * BLOCK_M + column * BLOCK_N * ldc,
                             ldc,
                             m - row * BLOCK_M,
                             n - column * BLOCK_N,
                             alpha,
                             beta};
    return task;
}

#define THIS_BLOCK find_block(m, n, k, alpha, a, b, beta, c + c_offset, ldc)

/* Beta times an element of the block. A kernel loads many of these before it stores any, or each
 * load would wait for the store before it. */
INLINE REAL scaled_old(block_task task, uint i, uint j)
{
    return task.beta != 0 && i < task.m && j < task.n ? task.beta * task.c[i + j * task.ldc] : 0;
}

INLINE void store_sum(block_task task, uint i, uint j, REAL sum, REAL old)
{
    if (i < task.m && j < task.n)
        task.c[i + j * task.ldc] = fma(task.alpha, sum, old);
}

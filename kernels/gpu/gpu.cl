/* What the GPU kernels share. Follows factor.cl. */
#define GROUP_OF(threads) __attribute__((reqd_work_group_size(threads, 1, 1)))
#define UNROLLED _Pragma("unroll") for
#define ROLLED _Pragma("unroll 1") for

INLINE uint pieces_of(uint length, uint piece)
{
    return (length + piece - 1) / piece;
}

/* ---- Packing ---- */

/* From the chunk that this group packs on. */
INLINE factor find_chunk(factor whole, uint block)
{
    const uint steps = pieces_of(whole.depth, BLOCK_K), group = get_group_id(0);
    return factor_from(whole, group / steps * block, group % steps * BLOCK_K);
}

/* The signature of pack_a and pack_b. In their bodies, this group's input and output. */
#define PACK_KERNEL(name)                                                                          \
    kernel GROUP_OF(PACK_THREADS) void name(FACTOR_PARAMETERS(f), global uchar *restrict packed)
#define SOURCE_CHUNK(block) find_chunk(FACTOR(f), block)
#define PACKED_CHUNK(bytes) (packed + (ulong)get_group_id(0) * (bytes))

/* ---- Multiplying ---- */

#define MULTIPLY_KERNEL                                                                            \
    kernel GROUP_OF(THREADS) void multiply(                                                        \
        uint m, uint n, uint k, REAL alpha, global const uchar *restrict a,                        \
        global const uchar *restrict b, REAL beta, global REAL *restrict c, ulong c_offset,        \
        ulong ldc)

/* The steps of the sum that are this group's: the grid's second dimension counts slices. */
INLINE uint2 find_slice(uint steps)
{
    const uint each = pieces_of(steps, get_num_groups(1)), first = get_group_id(1) * each;
    return (uint2)(first, min(each, steps - first));
}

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
    const uint2 slice = find_slice(steps);
    const block_task task = {a + ((ulong)row * steps + slice.x) * A_CHUNK_BYTES,
                             b + ((ulong)column * steps + slice.x) * B_CHUNK_BYTES,
                             slice.y,
                             c + row * BLOCK_M + (get_group_id(1) * n + column * BLOCK_N) * ldc,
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

/* C = alpha (the slices' sums, added in their order) + beta C, one work-item to an element. */
kernel void add_slices(uint m, uint n, uint slices, REAL alpha, global const REAL *restrict sums,
                       REAL beta, global REAL *restrict c, ulong c_offset, ulong ldc)
{
    const uint at = get_global_id(0), j = at / m, i = at - j * m;
    if (j >= n)
        return;
    c += c_offset + i + j * ldc;
    const REAL old = beta != 0 ? beta * *c : 0;
    REAL sum = 0;
    _Pragma("unroll 8") for (uint slice = 0; slice < slices; slice++)
        sum += sums[at + (ulong)slice * m * n];
    *c = fma(alpha, sum, old);
}

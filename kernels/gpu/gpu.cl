/* What the GPU kernels share. Follows product.cl. */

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

/* A GUARDED kernel makes the blocks that the guard refuses to residue.cl, and may be given only some
 * steps of their sums. The verdicts follow a factor's chunks, eight bytes for each GUARD_LINES rows
 * of A or columns of B. */
#if !GUARDED
#define RANGE_PARAMETERS
#define STEP_RANGE (uint2)(0, pieces_of(k, BLOCK_K))
#elif GUARD_LINES % BLOCK_M == 0 && GUARD_LINES % BLOCK_N == 0
#define RANGE_PARAMETERS , uint first_step, uint step_count
#define STEP_RANGE (uint2)(first_step, step_count)
#else
#error "a block would have two verdicts"
#endif

#define MULTIPLY_KERNEL                                                                            \
    kernel GROUP_OF(THREADS) void multiply(uint m, uint n, uint k, REAL alpha,                     \
                                           global const uchar *restrict a,                         \
                                           global const uchar *restrict b, REAL beta,              \
                                           global REAL *restrict c, ulong c_offset,                \
                                           ulong ldc RANGE_PARAMETERS)

/* This group's block of C, and the two panels that make it. */
typedef struct {
    global const uchar *a, *b;
    uint steps;
    global REAL *c;
    ulong ldc;
    uint m, n; /* what is left of C from here on */
    REAL alpha, beta;
    bool is_by_residues; /* so this kernel leaves it alone */
} block_task;

INLINE bool is_accepted(global const uchar *verdicts, uint line)
{
    return ((global const ulong *)verdicts)[line / GUARD_LINES] == 0;
}

/* Blocks go in bands of this many rows, so that those that run together form a square and share
 * their panels in the cache. */
#define BAND 12

/* Its row and column, in blocks. */
INLINE uint2 place_of_block(uint m, uint n, uint block)
{
    const uint in_band = BAND * pieces_of(n, BLOCK_N);
    const uint top = block / in_band * BAND, height = min(pieces_of(m, BLOCK_M) - top, (uint)BAND);
    return (uint2)(top + block % in_band % height, block % in_band / height);
}

INLINE uint2 find_place(uint m, uint n)
{
    return place_of_block(m, n, get_group_id(0));
}

INLINE block_task find_block(uint m, uint n, uint k, REAL alpha, global const uchar *a,
                             global const uchar *b, REAL beta, global REAL *c, ulong ldc,
                             uint2 range)
{
    const uint2 place = find_place(m, n);
    const uint row = place.x, column = place.y, steps = pieces_of(k, BLOCK_K);
    const uint2 slice = find_slice(range.y) + (uint2)(range.x, 0);
    const bool is_by_residues =
        GUARDED &&
        is_accepted(a + (ulong)pieces_of(m, BLOCK_M) * steps * A_CHUNK_BYTES, row * BLOCK_M / PARTS) &&
        is_accepted(b + (ulong)pieces_of(n, BLOCK_N) * steps * B_CHUNK_BYTES, column * BLOCK_N);
    const block_task task = {a + ((ulong)row * steps + slice.x) * A_CHUNK_BYTES,
                             b + ((ulong)column * steps + slice.x) * B_CHUNK_BYTES,
                             slice.y,
                             c + row * BLOCK_M + (get_group_id(1) * n + column * BLOCK_N) * ldc,
                             ldc,
                             m - row * BLOCK_M,
                             n - column * BLOCK_N,
                             alpha,
                             beta,
                             is_by_residues};
    return task;
}

#define THIS_BLOCK find_block(m, n, k, alpha, a, b, beta, c + c_offset, ldc, STEP_RANGE)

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

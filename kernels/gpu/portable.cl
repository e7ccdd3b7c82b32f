/* gemm for any GPU, in plain OpenCL C and IEEE multiply-add. Follows gpu.cl.
 *
 * A chunk is [depth][extent]. A work-item sums QUADS_M x QUADS_N squares of 4 x 4, spread over the
 * block so that neighbours read neighbouring vectors of local memory. */
#define JOINED(a, b) a##b
#define VECTOR_OF(type) JOINED(type, 4)
typedef VECTOR_OF(REAL) quad;

#define ITEMS_M (BLOCK_M / 4 / QUADS_M)
#define ITEMS_N (BLOCK_N / 4 / QUADS_N)
#define A_QUADS (BLOCK_M * BLOCK_K / 4)
#define B_QUADS (BLOCK_N * BLOCK_K / 4)

#if ITEMS_M * ITEMS_N != THREADS || ITEMS_M % 8 || ITEMS_N % 4 || A_QUADS % THREADS ||             \
    B_QUADS % THREADS
#error "the block does not divide among the work-items"
#endif

INLINE void pack(factor chunk, uint block, global quad *packed)
{
    const uint across = block / 4;
    for (uint at = get_local_id(0); at < across * BLOCK_K; at += PACK_THREADS) {
        /* Neighbours read along whichever way the source runs. */
        const uint q = chunk.extent_stride == 1 ? at % across : at / BLOCK_K;
        const uint d = chunk.extent_stride == 1 ? at / across : at % BLOCK_K;
        packed[d * across + q] = (quad)(element(chunk, 4 * q, d), element(chunk, 4 * q + 1, d),
                                        element(chunk, 4 * q + 2, d), element(chunk, 4 * q + 3, d));
    }
}

PACK_KERNEL(pack_a)
{
    pack(SOURCE_CHUNK(BLOCK_M), BLOCK_M, (global quad *)PACKED_CHUNK(A_CHUNK_BYTES));
}

PACK_KERNEL(pack_b)
{
    pack(SOURCE_CHUNK(BLOCK_N), BLOCK_N, (global quad *)PACKED_CHUNK(B_CHUNK_BYTES));
}

/* A work-item's share of one step's chunks, on its way to local memory. */
typedef struct {
    quad a[A_QUADS / THREADS], b[B_QUADS / THREADS];
} prefetched;

/* Its operands at one depth. */
typedef struct {
    quad a[QUADS_M], b[QUADS_N];
} operands;

INLINE void fetch(prefetched *next, block_task task, uint step)
{
    global const quad *const a = (global const quad *)task.a + (ulong)step * A_QUADS;
    global const quad *const b = (global const quad *)task.b + (ulong)step * B_QUADS;
    UNROLLED (uint i = 0; i < A_QUADS / THREADS; i++)
        next->a[i] = (a + get_local_id(0))[i * THREADS];
    UNROLLED (uint i = 0; i < B_QUADS / THREADS; i++)
        next->b[i] = (b + get_local_id(0))[i * THREADS];
}

INLINE void store_stage(local quad *stage, const prefetched *next)
{
    local quad *const own = stage + get_local_id(0);
    UNROLLED (uint i = 0; i < A_QUADS / THREADS; i++)
        own[i * THREADS] = next->a[i];
    UNROLLED (uint i = 0; i < B_QUADS / THREADS; i++)
        own[A_QUADS + i * THREADS] = next->b[i];
    barrier(CLK_LOCAL_MEM_FENCE);
}

INLINE void load(operands *into, local const quad *stage, uint x, uint y, uint d)
{
    UNROLLED (uint i = 0; i < QUADS_M; i++)
        into->a[i] = (stage + x)[d * (BLOCK_M / 4) + i * ITEMS_M];
    UNROLLED (uint j = 0; j < QUADS_N; j++)
        into->b[j] = (stage + y)[A_QUADS + d * (BLOCK_N / 4) + j * ITEMS_N];
}

INLINE REAL component(quad q, uint i)
{
    return i == 0 ? q.s0 : i == 1 ? q.s1 : i == 2 ? q.s2 : q.s3;
}

/* In serpentine order, so that each multiply-add shares an operand with the one before. */
INLINE void accumulate(REAL sum[4 * QUADS_N][4 * QUADS_M], const operands *from)
{
    UNROLLED (uint j = 0; j < 4 * QUADS_N; j++)
        UNROLLED (uint nth = 0; nth < 4 * QUADS_M; nth++) {
            const uint i = j % 2 ? 4 * QUADS_M - 1 - nth : nth;
            sum[j][i] =
                fma(component(from->a[i / 4], i % 4), component(from->b[j / 4], j % 4), sum[j][i]);
        }
}

INLINE void store(block_task task, REAL sum[4 * QUADS_N][4 * QUADS_M], uint x, uint y)
{
    UNROLLED (uint j = 0; j < 4 * QUADS_N; j++) {
        const uint column = 4 * (y + j / 4 * ITEMS_N) + j % 4;
        REAL old[4 * QUADS_M];
        UNROLLED (uint i = 0; i < 4 * QUADS_M; i++)
            old[i] = scaled_old(task, 4 * (x + i / 4 * ITEMS_M) + i % 4, column);
        UNROLLED (uint i = 0; i < 4 * QUADS_M; i++)
            store_sum(task, 4 * (x + i / 4 * ITEMS_M) + i % 4, column, sum[j][i], old[i]);
    }
}

MULTIPLY_KERNEL
{
    local quad stages[2][A_QUADS + B_QUADS];
    const block_task task = THIS_BLOCK;
    if (task.is_by_residues)
        return;
    /* A warp covers 8 x 4 quads, so that it reads only 12 distinct ones from local memory. */
    const uint item = get_local_id(0), warp = item / 32;
    const uint x = warp % (ITEMS_M / 8) * 8 + item / 2 % 8;
    const uint y = warp / (ITEMS_M / 8) * 4 + item % 32 / 16 * 2 + item % 2;

    REAL sum[4 * QUADS_N][4 * QUADS_M] = {{0}};
    prefetched next;
    operands now[2];
    fetch(&next, task, 0);
    store_stage(stages[0], &next);
    load(&now[0], stages[0], x, y, 0);

    /* Each load is a step ahead of its use. The last step fetches itself again, to save a branch. */
    ROLLED (uint step = 0; step < task.steps; step++) {
        local quad *const stage = stages[step % 2], *const other = stages[(step + 1) % 2];
        fetch(&next, task, min(step + 1, task.steps - 1));
        UNROLLED (uint d = 0; d + 1 < BLOCK_K; d++) {
            load(&now[(d + 1) % 2], stage, x, y, d + 1);
            accumulate(sum, &now[d % 2]);
        }
        store_stage(other, &next);
        load(&now[0], other, x, y, 0);
        accumulate(sum, &now[1]);
    }
    store(task, sum, x, y);
}

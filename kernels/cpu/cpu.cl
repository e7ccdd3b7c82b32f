/* gemm for CPUs. Follows product.cl.
 *
 * A group is one work-item, so the driver's threads share the blocks among the cores.
 *
 * As in BLIS, a chunk is a row of micro-panels, each MR (or NR) elements across and as deep as the
 * chunk, with the elements of one depth side by side. The micro-kernel multiplies a micro-panel of
 * A, read as vectors of LANES, by one of B, and keeps that MR x NR micro-tile of C in registers.
 * The micro-panel of B stays in the L1 cache while the chunk of A streams past it from L2. */

/* One fused instruction where there is one. Where there is not, fma() would be emulated. */
#pragma OPENCL FP_CONTRACT ON

#define JOIN_(a, b) a##b
#define JOIN(a, b) JOIN_(a, b)
#define PRAGMA(words) _Pragma(#words)
#define UNROLL_BY(count) PRAGMA(unroll count)

typedef JOIN(REAL, LANES) lanes;
#define load_lanes JOIN(vload, LANES)
#define store_lanes JOIN(vstore, LANES)

#define VECTORS (MR / LANES) /* in one column of a micro-tile */

/* If the inner loop of a large micro-tile is unrolled, LLVM hoists its loads until the sums spill.
 */
#if VECTORS * NR > 12
#define DEPTH_UNROLL 1
#else
#define DEPTH_UNROLL 4
#endif

/* The next two chunks are fetched while these are multiplied: so many bytes for each step of the
 * inner loop. */
#define MICRO_TILE_BYTES (MR * NR * REAL_BYTES)
#define AHEAD_A ((MICRO_TILE_BYTES + BLOCK_N - 1) / BLOCK_N)
#define AHEAD_B ((MICRO_TILE_BYTES + BLOCK_M - 1) / BLOCK_M)

#if MR % LANES || BLOCK_M % MR || BLOCK_N % NR || THREADS > 1 || PACK_THREADS > 1
#error "blocks are whole micro-panels, those of A are whole vectors, and a group is one work-item"
#endif

INLINE uint round_up(uint x, uint multiple)
{
    return (x + multiple - 1) / multiple * multiple;
}

/* Unflattens the group's id, with ceil(length / step) groups to a line: returns the line, and
 * stores the position in it. A remainder would compile to a `freeze`, which Oclgrind lacks. */
INLINE uint locate_group(uint length, uint step, uint *start)
{
    const ulong position = (ulong)get_group_id(0) * step;
    const uint line = get_group_id(0) / ((length + step - 1) / step);
    *start = position - (ulong)line * round_up(length, step);
    return line;
}

/* The offset of the chunk that has rows `first` to `first + count`, and starts at depth `d`. */
INLINE ulong chunk_start(uint first, uint count, uint width, uint d, uint depth)
{
    return (ulong)first * depth + (ulong)round_up(count, width) * d;
}

/* Oclgrind cannot run `restrict` on a function that is inlined, so the kernels carry it. */
INLINE void pack(factor whole, global REAL *packed, uint block, uint width)
{
    uint d0;
    const uint first = locate_group(whole.depth, BLOCK_K, &d0) * block;
    const factor chunk = factor_from(whole, first, d0);
    const uint count = min(block, chunk.extent), length = min((uint)BLOCK_K, chunk.depth);
    const uint full = count / width * width;
    packed += chunk_start(first, count, width, d0, whole.depth);

    /* Read along the source's contiguous dimension. */
    if (chunk.extent_stride == 1) {
        for (size_t d = 0; d < length; d++)
            for (size_t e = 0; e < full; e += width)
                UNROLLED(size_t i = 0; i < width; i++)
        packed[e * length + d * width + i] = element_within(chunk, e + i, d);
    } else {
        for (size_t e = 0; e < full; e += width)
            for (size_t d = 0; d < length; d++)
                UNROLLED(size_t i = 0; i < width; i++)
        packed[e * length + d * width + i] = element_within(chunk, e + i, d);
    }

    if (full < count)
        for (size_t d = 0; d < length; d++)
            for (size_t e = full; e < full + width; e++)
                packed[full * length + d * width + e - full] = element(chunk, e, d);
}

kernel void pack_a(FACTOR_PARAMETERS(f), global uchar *restrict packed)
{
    pack(FACTOR(f), (global REAL *)packed, BLOCK_M, MR);
}

kernel void pack_b(FACTOR_PARAMETERS(f), global uchar *restrict packed)
{
    pack(FACTOR(f), (global REAL *)packed, BLOCK_N, NR);
}

/* Vectors go by value, which also tells LLVM not to split those of 512 bits in two. */
INLINE lanes multiply_add(lanes a, lanes b, lanes c)
{
    return a * b + c;
}

/* Starts a load into the L2 cache. Any address will do. OpenCL's own prefetch() is ignored. */
INLINE void fetch_ahead(size_t address)
{
#if defined(__x86_64__) || defined(__aarch64__)
    __builtin_prefetch((const void *)address, 0, 2);
#endif
}

/* c = alpha a b + beta c, for two micro-panels and the first rows x columns of their micro-tile. */
INLINE void micro_kernel(global const lanes *a, global const REAL *b, uint length, REAL alpha,
                         REAL beta, global REAL *c, ulong ldc, uint rows, uint columns,
                         size_t next_a, size_t next_b)
{
    lanes sum[NR][VECTORS];
    UNROLLED(uint j = 0; j < NR; j++)
    UNROLLED(uint v = 0; v < VECTORS; v++)
    sum[j][v] = 0;

    UNROLL_BY(DEPTH_UNROLL) for (uint d = 0; d < length; d++, a += VECTORS, b += NR)
    {
        if (d % 4 == 0) {
            fetch_ahead(next_a + d * AHEAD_A);
            fetch_ahead(next_b + d * AHEAD_B);
        }
        UNROLLED(uint j = 0; j < NR; j++)
        UNROLLED(uint v = 0; v < VECTORS; v++)
        sum[j][v] = multiply_add(a[v], b[j], sum[j][v]);
    }

    if (rows >= MR && columns >= NR) {
        UNROLLED(uint j = 0; j < NR; j++, c += ldc)
        UNROLLED(uint v = 0; v < VECTORS; v++)
        {
            const lanes old = beta == 0 ? 0 : beta * load_lanes(v, c);
            store_lanes(multiply_add(alpha, sum[j][v], old), v, c);
        }
        return;
    }

    /* A copy, because indexing `sum` by a variable would take it out of the registers. */
    REAL micro_tile[NR][MR];
    UNROLLED(uint j = 0; j < NR; j++)
    UNROLLED(uint v = 0; v < VECTORS; v++)
    store_lanes(sum[j][v], v, micro_tile[j]);
    for (uint j = 0; j < min(columns, (uint)NR); j++, c += ldc)
        for (uint i = 0; i < min(rows, (uint)MR); i++) {
            const REAL old = beta == 0 ? 0 : beta * c[i];
            c[i] = alpha * micro_tile[j][i] + old;
        }
}

kernel void multiply(uint m, uint n, uint k, REAL alpha, global const uchar *a,
                     global const uchar *b, REAL beta, global REAL *c, ulong c_offset, ulong ldc)
{
    uint top;
    const uint left = locate_group(m, BLOCK_M, &top) * BLOCK_N;
    const uint rows = min((uint)BLOCK_M, m - top), columns = min((uint)BLOCK_N, n - left);

    const uint2 slice = find_slice(pieces_of(k, BLOCK_K));
    c += c_offset + (get_group_id(1) * n + left) * ldc + top;
    for (uint step = slice.x; step < slice.x + slice.y; step++, beta = 1) {
        const uint d = step * BLOCK_K, length = min((uint)BLOCK_K, k - d);
        global const REAL *const chunk_a =
            (global const REAL *)a + chunk_start(top, rows, MR, d, k);
        global const REAL *const chunk_b =
            (global const REAL *)b + chunk_start(left, columns, NR, d, k);
        size_t next_a = (size_t)(chunk_a + round_up(rows, MR) * length);
        size_t next_b = (size_t)(chunk_b + round_up(columns, NR) * length);

        for (uint j = 0; j < columns; j += NR)
            for (uint i = 0; i < rows; i += MR) {
                micro_kernel((global const lanes *)(chunk_a + i * length), chunk_b + j * length,
                             length, alpha, beta, c + j * ldc + i, ldc, rows - i, columns - j,
                             next_a, next_b);
                next_a += length * AHEAD_A;
                next_b += length * AHEAD_B;
            }
    }
}

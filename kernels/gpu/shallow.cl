/* gemm for short sums, where nearly all the time goes into writing C. Follows gpu.cl.
 *
 * A work-item makes VECTORS runs of 16 bytes in each of COLUMNS columns, so that neighbours store
 * side by side. The block is square: `a` is always A. */
#define JOINED(a, b) a##b
#define VECTOR_OF(type, width) JOINED(type, width)
#if REAL_BYTES == 4
#define WIDTH 4
#else
#define WIDTH 2
#endif
typedef VECTOR_OF(REAL, WIDTH) vector;
typedef union {
    vector all;
    REAL reals[WIDTH];
} parts;

#define ITEMS_M (BLOCK_M / WIDTH / VECTORS)
#define ITEMS_N (THREADS / ITEMS_M)
#define COLUMNS (BLOCK_N / ITEMS_N)
#define AT_ONCE 4 /* columns whose old values are loaded before any is stored */

#if THREADS % ITEMS_M || BLOCK_N % (ITEMS_N * AT_ONCE * PARTS) || THREADS % BLOCK_M ||             \
    THREADS % BLOCK_N
#error "the block does not divide among the work-items"
#endif

/* As [depth][extent]. */
INLINE void load_panel(local REAL *panel, uint block, global const REAL *source, ulong ld,
                       uint along_extent, uint extent, REAL sign, uint first, uint depth,
                       uint terms)
{
    const uint own = get_local_id(0) % block, e = first + own;
    source += along_extent ? e + depth * ld : e / PARTS * ld + e % PARTS + depth * PARTS;
    _Pragma("unroll 4") for (uint d = get_local_id(0) / block; d < terms; d += THREADS / block)
    {
        const REAL value = e < extent ? source[along_extent ? d * ld : d * PARTS] : 0;
        panel[d * block + own] = e % PARTS ? sign * value : value;
    }
}

/* Each complex element times i. */
INLINE vector times_i(vector z)
{
    vector product;
    product.even = -z.odd;
    product.odd = z.even;
    return product;
}

INLINE bool is_whole(global const REAL *c, uint rows)
{
    return rows >= WIDTH && (size_t)c % sizeof(vector) == 0;
}

INLINE vector load(global const REAL *c, uint rows)
{
    if (is_whole(c, rows))
        return *(global const vector *)c;
    parts old;
    UNROLLED(uint i = 0; i < WIDTH; i++)
    old.reals[i] = i < rows ? c[i] : 0;
    return old.all;
}

INLINE void store(global REAL *c, uint rows, parts value)
{
    if (is_whole(c, rows))
        *(global vector *)c = value.all;
    else
        UNROLLED(uint i = 0; i < WIDTH; i++)
    if (i < rows)
        c[i] = value.reals[i];
}

/* One term. The pointers are to this work-item's first vectors. */
INLINE void accumulate(vector sum[VECTORS][COLUMNS / PARTS], local const vector *a,
                       local const vector *b)
{
    vector runs[VECTORS];
    UNROLLED (uint run = 0; run < VECTORS; run++)
        runs[run] = a[run * ITEMS_M];
    UNROLLED (uint first = 0; first < COLUMNS; first += WIDTH) {
        const parts row = {b[first / WIDTH]};
        UNROLLED (uint j = 0; j < WIDTH; j++)
            UNROLLED (uint run = 0; run < VECTORS; run++) {
                vector *const z = &sum[run][(first + j) / PARTS];
                *z = fma(j % PARTS ? times_i(runs[run]) : runs[run], row.reals[j], *z);
            }
    }
}

INLINE void update(global REAL *c, ulong ldc, uint rows, uint columns,
                   const vector sum[COLUMNS / PARTS], REAL alpha, REAL alpha_im, REAL beta)
{
    UNROLLED (uint first = 0; first < COLUMNS / PARTS; first += AT_ONCE) {
        vector old[AT_ONCE];
        UNROLLED (uint at = first; at < first + AT_ONCE; at++)
            old[at - first] = beta != 0 && at < columns ? beta * load(c + at * ldc, rows) : 0;
        UNROLLED (uint at = first; at < first + AT_ONCE; at++) {
            if (PARTS == 2 && alpha_im != 0)
                old[at - first] = fma(times_i(sum[at]), alpha_im, old[at - first]);
            if (at < columns)
                store(c + at * ldc, rows, (parts){fma(sum[at], alpha, old[at - first])});
        }
    }
}

DIRECT_KERNEL
{
    local vector panel_a[BLOCK_K * BLOCK_M / WIDTH], panel_b[BLOCK_K * BLOCK_N / WIDTH];
    const uint down = pieces_of(m, BLOCK_M), group = get_group_id(0);
    const uint top = group % down * BLOCK_M, left = group / down * BLOCK_N;
    const uint x = get_local_id(0) % ITEMS_M, y = get_local_id(0) / ITEMS_M * COLUMNS;

    vector sum[VECTORS][COLUMNS / PARTS] = {{0}};
    ROLLED(uint depth = 0; depth < k; depth += BLOCK_K)
    {
        const uint terms = min(k - depth, (uint)BLOCK_K);
        if (depth > 0)
            barrier(CLK_LOCAL_MEM_FENCE);
        load_panel((local REAL *)panel_a, BLOCK_M, a + a_offset, lda, a_along_extent, m, a_sign,
                   top, depth, terms);
        load_panel((local REAL *)panel_b, BLOCK_N, b + b_offset, ldb, b_along_extent, n, b_sign,
                   left, depth, terms);
        barrier(CLK_LOCAL_MEM_FENCE);
        _Pragma("unroll 2") for (uint d = 0; d < terms; d++)
            accumulate(sum, panel_a + d * BLOCK_M / WIDTH + x, panel_b + (d * BLOCK_N + y) / WIDTH);
    }

    const uint j = (left + y) / PARTS, columns = max(n / PARTS, j) - j;
    UNROLLED (uint run = 0; run < VECTORS; run++) {
        const uint i = top + (run * ITEMS_M + x) * WIDTH;
        update(c + c_offset + i + j * c_across, c_across, max(m, i) - i, columns, sum[run], alpha,
               alpha_im, beta);
    }
}

/* gemm for short sums, where nearly all the time goes into writing C. Follows gpu.cl.
 *
 * A work-item makes 16 bytes of each of COLUMNS columns, so that neighbours store side by side.
 * The block is square: `a` is always A. */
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

#define ITEMS_M (BLOCK_M / WIDTH)
#define ITEMS_N (THREADS / ITEMS_M)
#define COLUMNS (BLOCK_N / ITEMS_N)
#define AT_ONCE 4 /* columns whose old values are loaded before any is stored */

#define PITCH(block) ((block) + WIDTH) /* spreads a line's terms over the banks */

#if THREADS % ITEMS_M || BLOCK_N % (ITEMS_N * AT_ONCE * PARTS) || BLOCK_M * BLOCK_K % THREADS ||   \
    BLOCK_N * BLOCK_K % THREADS
#error "the block does not divide among the work-items"
#endif

/* As [depth][extent]. Neighbours read along whichever way the source runs. */
INLINE void load_panel(local REAL *panel, uint block, global const REAL *source, ulong ld,
                       uint along_extent, uint extent, REAL sign, uint first, uint depth,
                       uint terms)
{
    source += along_extent ? first + depth * ld : first / PARTS * ld + depth * PARTS;
    UNROLLED (uint pass = 0; pass < block * BLOCK_K / THREADS; pass++) {
        const uint at = pass * THREADS + (uint)get_local_id(0);
        const uint e = along_extent ? at % block : at / (PARTS * BLOCK_K) * PARTS + at % PARTS;
        const uint d = along_extent ? at / block : at / PARTS % BLOCK_K;
        const ulong place = along_extent ? e + d * ld : e / PARTS * ld + d * PARTS + e % PARTS;
        const REAL value = first + e < extent && d < terms ? source[place] : 0;
        panel[d * PITCH(block) + e] = e % PARTS ? sign * value : value;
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

DIRECT_KERNEL
{
    local vector panel_a[BLOCK_K * PITCH(BLOCK_M) / WIDTH];
    local vector panel_b[BLOCK_K * PITCH(BLOCK_N) / WIDTH];
    const uint down = pieces_of(m, BLOCK_M), group = get_group_id(0);
    const uint top = group % down * BLOCK_M, left = group / down * BLOCK_N;
    const uint x = get_local_id(0) % ITEMS_M, y = get_local_id(0) / ITEMS_M * COLUMNS;

    vector sum[COLUMNS / PARTS] = {0};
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
        {
            const vector column = panel_a[d * PITCH(BLOCK_M) / WIDTH + x];
            UNROLLED(uint first = 0; first < COLUMNS; first += WIDTH)
            {
                const parts row = {panel_b[(d * PITCH(BLOCK_N) + y + first) / WIDTH]};
                UNROLLED(uint j = 0; j < WIDTH; j++)
                sum[(first + j) / PARTS] = fma(j % PARTS ? times_i(column) : column, row.reals[j],
                                               sum[(first + j) / PARTS]);
            }
        }
    }

    const uint i = top + x * WIDTH, j = (left + y) / PARTS;
    const uint rows = max(m, i) - i, columns = max(n / PARTS, j) - j;
    c += c_offset + i + j * c_across;
    UNROLLED(uint first = 0; first < COLUMNS / PARTS; first += AT_ONCE)
    {
        vector old[AT_ONCE];
        UNROLLED(uint at = first; at < first + AT_ONCE; at++)
        old[at - first] = beta != 0 && at < columns ? beta * load(c + at * c_across, rows) : 0;
        UNROLLED(uint at = first; at < first + AT_ONCE; at++)
        {
            if (PARTS == 2 && alpha_im != 0)
                old[at - first] = fma(times_i(sum[at]), alpha_im, old[at - first]);
            if (at < columns)
                store(c + at * c_across, rows, (parts){fma(sum[at], alpha, old[at - first])});
        }
    }
}

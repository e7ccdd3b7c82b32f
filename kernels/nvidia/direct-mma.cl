/* gemm straight from A and B, on the FP64 tensor cores. Follows fp64.cl.
 *
 * Floats are widened as they leave local memory: these cores add doubles as fast as the plain ones
 * add floats, and need far fewer instructions to do so.
 *
 * A stage holds each chunk as it lies in memory: lines of reals, along the extent or the depth. The
 * padding after a line spreads a warp's loads over the banks. */
#define EXTENT_PITCH(block) ((block) + 32 / REAL_BYTES)
#define DEPTH_PITCH (PARTS * (BLOCK_K + 4))
#define GREATER(a, b) ((a) > (b) ? (a) : (b))
#define CHUNK_REALS(block) GREATER(BLOCK_K *EXTENT_PITCH(block), (block) / PARTS * DEPTH_PITCH)
#define STAGE_REALS (CHUNK_REALS(BLOCK_M) + CHUNK_REALS(BLOCK_N))
#define STRIP_RESULTS (STRIP_SUMS / (PARTS * PARTS))
#define WIDE (16 / REAL_BYTES)

#if THREADS % BLOCK_M || THREADS % BLOCK_N || THREADS % (BLOCK_K * PARTS)
#error "a line does not divide among the threads"
#endif

#if PARTS == 1
typedef REAL number;
#else
typedef REAL number __attribute__((ext_vector_type(2)));
#endif

/* ---- From global memory ---- */

/* A factor from this group's next chunk on. */
typedef struct {
    global const REAL *next;
    ulong ld;
    uint extent, depth; /* in reals, and in elements */
    bool along_extent, is_aligned;
} reader;

INLINE reader open_reader(global const REAL *source, ulong ld, uint along_extent, uint extent,
                          uint depth, uint e, uint d)
{
    return (reader){source + (along_extent ? e + d * ld : d * PARTS + e / PARTS * ld),
                    ld,
                    extent - e,
                    depth - d,
                    along_extent,
                    ((size_t)source | ld * REAL_BYTES) % 16 == 0};
}

/* A thread copies `width` reals at the same column of every so many lines. Zeros stand in for what
 * lies outside the factor. */
INLINE void copy_lines(uint to, uint pitch, global const REAL *from, ulong ld, int columns,
                       int columns_left, int lines, int lines_left, int width)
{
    const uint item = get_local_id(0), between = THREADS * width / columns;
    const int column = item * width % columns, first = item * width / columns;
    const uint inside = REAL_BYTES * clamp(columns_left - column, 0, width);
    to += (first * pitch + column) * REAL_BYTES;
    from += first * ld + column;
    _Pragma("unroll 8") for (int line = 0; line < lines; line += between)
    {
        const uint bytes = first + line < lines_left ? inside : 0;
        if (between > lines && first >= lines)
            break;
        if (width == WIDE)
            __asm__ volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;"
                             :
                             : "r"(to), "l"(from), "r"(bytes)
                             : "memory");
        else
            __asm__ volatile("cp.async.ca.shared.global [%0], [%1], %3, %2;"
                             :
                             : "r"(to), "l"(from), "r"(bytes), "n"(REAL_BYTES)
                             : "memory");
        to += between * pitch * REAL_BYTES;
        from += between * ld;
    }
}

INLINE void copy_chunk(uint to, const reader *r, int block, int width)
{
    const int extent = min(r->extent, (uint)block), depth = min(r->depth, (uint)BLOCK_K);
    if (r->along_extent)
        copy_lines(to, EXTENT_PITCH(block), r->next, r->ld, block, extent, BLOCK_K, depth, width);
    else
        copy_lines(to, DEPTH_PITCH, r->next, r->ld, BLOCK_K * PARTS, depth * PARTS, block / PARTS,
                   extent / PARTS, width);
}

INLINE void request_chunk(local REAL *chunk, reader *r, int block)
{
    if (r->is_aligned)
        copy_chunk(shared_address(chunk), r, block, WIDE);
    else
        copy_chunk(shared_address(chunk), r, block, 1);
    r->next += r->along_extent ? BLOCK_K * r->ld : BLOCK_K * PARTS;
    r->depth -= BLOCK_K;
}

/* ---- From local memory ----
 *
 * The lower 8 rows of a complex strip are the imaginary parts of the upper 8. So a thread's four
 * sums of a tile are the four products of one element. */

/* Between neighbouring elements of a chunk: along the extent, and along the depth. */
INLINE uint2 strides_of(uint along_extent, uint block)
{
    return along_extent ? (uint2)(PARTS, EXTENT_PITCH(block)) : (uint2)(DEPTH_PITCH, PARTS);
}

INLINE double2 upper_and_lower(local const REAL *upper, uint stride)
{
#if PARTS == 1
    return (double2)(upper[0], upper[8 * stride]);
#else
    return convert_double2(*(local const number *)upper);
#endif
}

/* 8 of depth. The pointers are to this thread's first value. */
INLINE void accumulate(double sum[STRIPS][STRIP_SUMS], local const REAL *a, uint2 a_stride,
                       local const REAL *b, uint2 b_stride)
{
    double2 tiles[TILES];
    UNROLLED(uint tile = 0; tile < TILES; tile++, b += 8 / PARTS * b_stride.x)
    tiles[tile] = (double2)(b[0], b[4 * b_stride.y]);
    UNROLLED(uint strip = 0; strip < STRIPS; strip++, a += 16 / PARTS * a_stride.x)
    {
        const double2 rows[2] = {upper_and_lower(a, a_stride.x),
                                 upper_and_lower(a + 4 * a_stride.y, a_stride.x)};
        UNROLLED(uint tile = 0; tile < TILES; tile++)
        mma(&sum[strip][4 * tile], rows, tiles[tile]);
    }
}

/* Requests run STAGES - 1 steps ahead, into the stage that every thread has just left. They wait
 * until the tensor cores have work. */
INLINE void sum_slice(double sum[STRIPS][STRIP_SUMS], local REAL *stages, uint steps, reader a,
                      bool a_along_extent, reader b, bool b_along_extent)
{
    const uint2 a_stride = strides_of(a_along_extent, BLOCK_M),
                b_stride = strides_of(b_along_extent, BLOCK_N);
    const uint e = this_lane() / 4, d = this_lane() % 4;
    const uint own_a = (WARP_TOP / PARTS + e) * a_stride.x + d * a_stride.y;
    const uint own_b =
        CHUNK_REALS(BLOCK_M) + (WARP_LEFT + e) / PARTS * b_stride.x + e % PARTS + d * b_stride.y;
    a.along_extent = a_along_extent;
    b.along_extent = b_along_extent;
    ROLLED(uint ahead = 0; ahead < steps + STAGES - 1; ahead++)
    {
        local REAL *const next = stages + ahead % STAGES * STAGE_REALS;
        local const REAL *const stage = stages + (ahead + 1) % STAGES * STAGE_REALS;
        __asm__ volatile("cp.async.wait_group %0;" : : "n"(STAGES - 2) : "memory");
        barrier(CLK_LOCAL_MEM_FENCE);
        UNROLLED(uint eight = 0; eight < BLOCK_K; eight += 8)
        {
            if (ahead >= STAGES - 1)
                accumulate(sum, stage + own_a + eight * a_stride.y, a_stride,
                           stage + own_b + eight * b_stride.y, b_stride);
            if (eight == 0) {
                if (ahead < steps) {
                    request_chunk(next, &a, BLOCK_M);
                    request_chunk(next + CHUNK_REALS(BLOCK_M), &b, BLOCK_N);
                }
                __asm__ volatile("cp.async.commit_group;" ::: "memory");
            }
        }
    }
}

DIRECT_KERNEL
{
    local REAL stages[STAGES * STAGE_REALS] __attribute__((aligned(128)));
    const uint2 corner = find_place(m, n) * (uint2)(BLOCK_M, BLOCK_N);
    const uint2 slice = find_slice(pieces_of(k, BLOCK_K));
    const reader x =
        open_reader(a + a_offset, lda, a_along_extent, m, k, corner.x, slice.x * BLOCK_K);
    const reader y =
        open_reader(b + b_offset, ldb, b_along_extent, n, k, corner.y, slice.x * BLOCK_K);

    /* A copy of the loop for each layout keeps its strides out of the registers. */
    double sum[STRIPS][STRIP_SUMS] = {{0}};
    if (a_along_extent && b_along_extent)
        sum_slice(sum, stages, slice.y, x, true, y, true);
    else if (a_along_extent)
        sum_slice(sum, stages, slice.y, x, true, y, false);
    else if (b_along_extent)
        sum_slice(sum, stages, slice.y, x, false, y, true);
    else
        sum_slice(sum, stages, slice.y, x, false, y, false);

    /* In elements from here on. A strip's old values are all loaded before any is stored. */
    const uint i = (corner.x + WARP_TOP) / PARTS + this_lane() / 4;
    const uint j = (corner.y + WARP_LEFT + this_lane() % 4 * 2) / PARTS;
    const uint rows = max(m / PARTS, i) - i, columns = max(n / PARTS, j) - j;
    c += c_offset + (ulong)get_group_id(1) * m * n / PARTS + i * c_down + j * c_across;
#define ROW(s) (PARTS == 1 ? 16 * strip + (s) / 2 % 2 * 8 : 8 * strip)
#define COLUMN(s) (PARTS == 1 ? (s) / 4 * 8 + (s) % 2 : (s) * 4)
#define IS_INSIDE(s) (ROW(s) < rows && COLUMN(s) < columns)
#define RESULT(s) (*(global number *)(c + ROW(s) * c_down + COLUMN(s) * c_across))
    UNROLLED (int strip = 0; strip < STRIPS; strip++) {
        number old[STRIP_RESULTS];
        UNROLLED (int s = 0; s < STRIP_RESULTS; s++)
            old[s] = beta != 0 && IS_INSIDE(s) ? beta * RESULT(s) : 0;
        UNROLLED (int s = 0; s < STRIP_RESULTS; s++) {
#if PARTS == 1
            const number z = updated(alpha, 0, sum[strip][s], 0, old[s]);
#else
            const double *const p = &sum[strip][4 * s];
            const REAL re = p[0] - a_sign * b_sign * p[3], im = b_sign * p[1] + a_sign * p[2];
            const number z = {updated(alpha, alpha_im, re, -im, old[s].x),
                              updated(alpha, alpha_im, im, re, old[s].y)};
#endif
            if (IS_INSIDE(s))
                RESULT(s) = z;
        }
    }
}

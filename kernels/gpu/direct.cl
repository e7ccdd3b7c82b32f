/* gemm straight from A and B, for products too small or too thin to repay packing. Follows gpu.cl.
 *
 * A work-item sums a square of 4 x 4. A block may have fewer squares than the group has work-items.
 * Those then form teams, which share out each step's depth, and add up their sums at the end. */
#define JOINED(a, b) a##b
#define VECTOR_OF(type) JOINED(type, 4)
typedef VECTOR_OF(REAL) quad;

#define ITEMS_M (BLOCK_M / 4)
#define TEAM (ITEMS_M * (BLOCK_N / 4))
#define TEAMS (THREADS / TEAM)
/* A stage is [depth][extent]. The spare quad spreads a column over the banks of local memory. */
#define PITCH(block) ((block) / 4 + 1)
#define LOADS(block) (((block) / 4 * BLOCK_K + THREADS - 1) / THREADS)
#define STAGE_QUADS (BLOCK_K * (PITCH(BLOCK_M) + PITCH(BLOCK_N)))

#if THREADS % TEAM || BLOCK_K % TEAMS || THREADS % ITEMS_M || THREADS % BLOCK_K
#error "the block does not divide among the work-items"
#endif

/* A work-item's view of a chunk as it lies in memory: lines of reals, along the extent or the
 * depth. It loads the quad at the same column of every so many lines. */
typedef struct {
    global const REAL *next;
    ulong ld;
    uint along_extent, is_aligned;
    uint column, line, lines_between, lines;
    uint columns_left, lines_left; /* of the factor, from the chunk on */
} reader;

INLINE reader open_reader(global const REAL *source, ulong ld, uint along_extent, uint extent,
                          uint depth, uint block, uint e, uint d)
{
    const uint item = get_local_id(0);
    reader r = {.ld = ld, .along_extent = along_extent};
    r.column = 4 * (along_extent ? item % (block / 4) : item % (BLOCK_K * PARTS / 4));
    r.line = along_extent ? item / (block / 4) : item / (BLOCK_K * PARTS / 4);
    r.lines_between = along_extent ? THREADS / (block / 4) : THREADS / (BLOCK_K * PARTS / 4);
    r.lines = along_extent ? BLOCK_K : block / PARTS;
    r.columns_left = along_extent ? extent - e : (depth - d) * PARTS;
    r.lines_left = along_extent ? depth - d : (extent - e) / PARTS;
    r.next =
        source + (along_extent ? e + d * ld : d * PARTS + e / PARTS * ld) + r.column + r.line * ld;
    r.is_aligned = ((size_t)source | ld * REAL_BYTES) % sizeof(quad) == 0;
    return r;
}

INLINE void fetch(quad *into, reader *r, uint block)
{
    const uint lines = min(r->lines, r->lines_left), column = r->column;
    if (r->is_aligned && column + 4 <= r->columns_left) {
        UNROLLED(uint load = 0; load < LOADS(block); load++)
        into[load] = r->line + load * r->lines_between < lines
                         ? *(global const quad *)(r->next + load * r->lines_between * r->ld)
                         : 0;
    } else {
        UNROLLED(uint load = 0; load < LOADS(block); load++)
        {
            global const REAL *const at = r->next + load * r->lines_between * r->ld;
            const uint end = r->line + load * r->lines_between < lines ? r->columns_left : 0;
            into[load] = (quad)(column < end ? at[0] : 0, column + 1 < end ? at[1] : 0,
                                column + 2 < end ? at[2] : 0, column + 3 < end ? at[3] : 0);
        }
    }
    r->next += r->along_extent ? BLOCK_K * r->ld : BLOCK_K * PARTS;
    r->lines_left -= r->along_extent ? BLOCK_K : 0;
    r->columns_left -= r->along_extent ? 0 : BLOCK_K * PARTS;
}

INLINE void store_stage(local quad *stage, const quad *from, const reader *r, uint block)
{
    const uint pitch = 4 * PITCH(block);
    UNROLLED(uint load = 0; load < LOADS(block); load++)
    {
        const uint line = r->line + load * r->lines_between;
        local REAL *const turned = (local REAL *)stage + r->column / PARTS * pitch + line * PARTS;
        if (block / 4 * BLOCK_K % THREADS != 0 && line >= r->lines)
            continue;
        if (r->along_extent) {
            stage[line * PITCH(block) + r->column / 4] = from[load];
        } else {
            turned[0] = from[load].s0;
            turned[PARTS == 2 ? 1 : pitch] = from[load].s1;
            turned[2 / PARTS * pitch] = from[load].s2;
            turned[PARTS == 2 ? pitch + 1 : 3 * pitch] = from[load].s3;
        }
    }
}

INLINE REAL total_at(local const quad *sums, uint i, uint j)
{
    REAL total = 0;
    UNROLLED(uint team = 0; team < TEAMS; team++)
    total += ((local const REAL *)sums)[(team * BLOCK_N + j) * BLOCK_M + i];
    return total;
}

DIRECT_KERNEL
{
    local quad memory[STAGE_QUADS > 4 * THREADS ? STAGE_QUADS : 4 * THREADS];
    local quad *const stage_a = memory, *const stage_b = memory + BLOCK_K * PITCH(BLOCK_M);
    const uint2 place = find_place(m, n);
    const uint top = place.x * BLOCK_M, left = place.y * BLOCK_N;
    const uint2 slice = find_slice(pieces_of(k, BLOCK_K));
    reader from_a =
        open_reader(a + a_offset, lda, a_along_extent, m, k, BLOCK_M, top, slice.x * BLOCK_K);
    reader from_b =
        open_reader(b + b_offset, ldb, b_along_extent, n, k, BLOCK_N, left, slice.x * BLOCK_K);
    const uint item = get_local_id(0), team = item / TEAM;
    const uint x = item % ITEMS_M, y = item % TEAM / ITEMS_M;

    quad sum[4] = {0}, next_a[LOADS(BLOCK_M)], next_b[LOADS(BLOCK_N)];
    fetch(next_a, &from_a, BLOCK_M);
    fetch(next_b, &from_b, BLOCK_N);
    ROLLED(uint step = 1; step <= slice.y; step++)
    {
        store_stage(stage_a, next_a, &from_a, BLOCK_M);
        store_stage(stage_b, next_b, &from_b, BLOCK_N);
        barrier(CLK_LOCAL_MEM_FENCE);
        if (step < slice.y) {
            fetch(next_a, &from_a, BLOCK_M);
            fetch(next_b, &from_b, BLOCK_N);
        }
        UNROLLED(uint d = 0; d < BLOCK_K; d += TEAMS)
        {
            const quad down = stage_a[(d + team) * PITCH(BLOCK_M) + x];
            const quad across = stage_b[(d + team) * PITCH(BLOCK_N) + y];
            sum[0] = fma(down, across.s0, sum[0]);
            sum[1] = fma(down, across.s1, sum[1]);
            sum[2] = fma(down, across.s2, sum[2]);
            sum[3] = fma(down, across.s3, sum[3]);
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }

    UNROLLED(uint j = 0; j < 4; j++)
    memory[(team * BLOCK_N + 4 * y + j) * ITEMS_M + x] = sum[j];
    barrier(CLK_LOCAL_MEM_FENCE);
    c += c_offset + get_group_id(1) * m * n / PARTS;
    for (uint at = item; at < BLOCK_M * BLOCK_N / (PARTS * PARTS); at += THREADS) {
        const uint i = PARTS * (c_down == PARTS ? at % (BLOCK_M / PARTS) : at / (BLOCK_N / PARTS));
        const uint j = PARTS * (c_down == PARTS ? at / (BLOCK_M / PARTS) : at % (BLOCK_N / PARTS));
        global REAL *const to = c + (top + i) / PARTS * c_down + (left + j) / PARTS * c_across;
        if (top + i >= m || left + j >= n)
            continue;
#if PARTS == 1
        *to = fma(alpha, total_at(memory, i, j), beta != 0 ? beta * *to : 0);
#else
        const REAL re = total_at(memory, i, j) - a_sign * b_sign * total_at(memory, i + 1, j + 1);
        const REAL im = a_sign * total_at(memory, i + 1, j) + b_sign * total_at(memory, i, j + 1);
        to[0] = updated(alpha, alpha_im, re, -im, beta != 0 ? beta * to[0] : 0);
        to[1] = updated(alpha, alpha_im, im, re, beta != 0 ? beta * to[1] : 0);
#endif
    }
}

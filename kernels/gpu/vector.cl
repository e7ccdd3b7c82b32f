/* A matrix times one complex vector or two real ones, at the speed of memory whatever their
 * alignment. Follows gpu.cl.
 *
 * LANES neighbours read side by side: rows of one column, or terms of one row, as A lies. */
#define LANES BLOCK_M
#define TEAMS (THREADS / LANES)
#define LOADS (BLOCK_K / TEAMS)         /* of a work-item in a step, all in flight at once */
#define LINES (BLOCK_M / PARTS / TEAMS) /* rows of one team, if A lies along the depth */

#if BLOCK_N != 2 || THREADS % LANES || BLOCK_M % (PARTS * TEAMS) || THREADS < 2 * BLOCK_M ||       \
    BLOCK_K != THREADS
#error "the block does not divide among the work-items"
#endif

#define JOINED(a, b) a##b
#define PAIR_OF(type) JOINED(type, 2)
typedef PAIR_OF(REAL) pair;

DIRECT_KERNEL
{
    /* The factors by which each real of a row of A goes into the two sums. */
    local pair weights[BLOCK_K * PARTS];
    /* By row, and then by those who share it. */
    local pair shares[BLOCK_M / PARTS][LANES + 1];
    const uint2 corner = find_place(m, n) * (uint2)(BLOCK_M, BLOCK_N);
    const uint2 slice = find_slice(pieces_of(k, BLOCK_K)) * BLOCK_K;
    const uint depth = min(slice.y, k - slice.x), rows = min(m - corner.x, (uint)BLOCK_M);
    const uint lane = get_local_id(0) % LANES, team = get_local_id(0) / LANES;
    const ulong across = b_along_extent ? PARTS : ldb, down = b_along_extent ? ldb : PARTS;
    const ulong next = PARTS == 2 ? 1 : corner.y + 1 < n ? across : 0; /* to the second weight */
    b += b_offset + corner.y / PARTS * across + slice.x * down;

    a += a_offset + (a_along_extent ? corner.x + min(lane, rows - 1) + (slice.x + team) * lda
                                    : corner.x / PARTS * lda + (ulong)slice.x * PARTS + lane);
    pair sums[LINES] = {0};
    ROLLED(uint done = 0; done < depth; done += BLOCK_K)
    {
        const uint left = min(depth - done, (uint)BLOCK_K), d = get_local_id(0);
        REAL values[LOADS];
        if (a_along_extent) {
            UNROLLED(uint i = 0; i < LOADS; i++, a += TEAMS * lda)
            values[i] = team + i * TEAMS < left ? *a : 0;
        } else {
            UNROLLED(uint i = 0; i < LOADS; i++)
            values[i] =
                lane + i / LINES * LANES < left * PARTS
                    ? a[min(team * LINES + i % LINES, rows / PARTS - 1) * lda + i / LINES * LANES]
                    : 0;
            a += BLOCK_K * PARTS;
        }
        const pair w = d < left ? (pair)(b[(done + d) * down], b[(done + d) * down + next]) : 0;
        weights[d * PARTS + PARTS - 1] = a_sign * (pair)(-b_sign * w.y, w.x);
        weights[d * PARTS] = (pair)(w.x, PARTS == 2 ? b_sign * w.y : w.y);
        barrier(CLK_LOCAL_MEM_FENCE);
        if (a_along_extent) {
            UNROLLED(uint i = 0; i < LOADS; i++)
            sums[0] += values[i] * weights[(team + i * TEAMS) * PARTS + lane % PARTS];
        } else {
            UNROLLED(uint i = 0; i < LOADS; i++)
            sums[i % LINES] += values[i] * weights[lane + i / LINES * LANES];
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (a_along_extent)
        shares[lane / PARTS][team * PARTS + lane % PARTS] = sums[0];
    else
        UNROLLED(uint line = 0; line < LINES; line++)
    shares[team * LINES + line][lane] = sums[line];
    barrier(CLK_LOCAL_MEM_FENCE);

    /* A work-item for each real of the result. */
    const uint row = get_local_id(0) / 2, second = get_local_id(0) % 2;
    if (row >= rows / PARTS || corner.y + second >= n)
        return;
    pair sum = 0;
    for (uint i = 0; i < (a_along_extent ? TEAMS * PARTS : LANES); i++)
        sum += shares[row][i];
    c += c_offset + (ulong)get_group_id(1) * m * n / PARTS + (corner.x / PARTS + row) * c_down +
         corner.y / PARTS * c_across + second * (PARTS == 2 ? 1 : c_across);
    *c = updated(alpha, alpha_im, second ? sum.y : sum.x, second ? sum.x : -sum.y,
                 beta != 0 ? beta * *c : 0);
}

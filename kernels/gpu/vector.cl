/* A matrix times one complex vector or two real ones, at the speed of memory whatever their
 * alignment. Follows gpu.cl.
 *
 * LANES neighbours read side by side: rows of one column, or terms of one row, as A lies. */
#define LANES BLOCK_M
#define TEAMS (THREADS / LANES)
#define LINES (BLOCK_M / PARTS / TEAMS) /* rows of one team, if A lies along the depth */

#if BLOCK_N != 2 || THREADS % LANES || BLOCK_M % (PARTS * TEAMS) || THREADS < 2 * BLOCK_M
#error "the block does not divide among the work-items"
#endif

#define JOINED(a, b) a##b
#define PAIR_OF(type) JOINED(type, 2)
typedef PAIR_OF(REAL) pair;

/* The factors by which a real of A goes into the two sums. `part` says which it is of a complex
 * element, and `next` leads to the second real vector. */
INLINE pair weights(global const REAL *b, ulong next, uint part, REAL a_sign, REAL b_sign)
{
    if (PARTS == 1)
        return (pair)(b[0], b[next]);
    return part ? (pair)(-b_sign * b[1], b[0]) * a_sign : (pair)(b[0], b_sign * b[1]);
}

DIRECT_KERNEL
{
    /* By row, and then by those who share it. */
    local pair shares[BLOCK_M / PARTS][LANES + 1];
    const uint2 corner = find_place(m, n) * (uint2)(BLOCK_M, BLOCK_N);
    const uint2 slice = find_slice(pieces_of(k, BLOCK_K)) * BLOCK_K;
    const uint depth = min(slice.y, k - slice.x), rows = min(m - corner.x, (uint)BLOCK_M);
    const uint lane = get_local_id(0) % LANES, team = get_local_id(0) / LANES;
    const ulong across = b_along_extent ? PARTS : ldb, down = b_along_extent ? ldb : PARTS;
    const ulong next = corner.y + 1 < n ? across : 0;
    b += b_offset + corner.y / PARTS * across + slice.x * down;

    pair sums[LINES] = {0};
    if (a_along_extent) {
        a += a_offset + corner.x + min(lane, rows - 1) + slice.x * lda;
        _Pragma("unroll 16") for (uint d = team; d < depth; d += TEAMS)
            sums[0] += a[d * lda] * weights(b + d * down, next, lane % PARTS, a_sign, b_sign);
        shares[lane / PARTS][team * PARTS + lane % PARTS] = sums[0];
    } else {
        a += a_offset + corner.x / PARTS * lda + (ulong)slice.x * PARTS;
        _Pragma("unroll 4") for (uint at = lane; at < depth * PARTS; at += LANES) {
            const pair w = weights(b + at / PARTS * down, next, lane % PARTS, a_sign, b_sign);
            UNROLLED (uint line = 0; line < LINES; line++)
                sums[line] += a[min(team * LINES + line, rows / PARTS - 1) * lda + at] * w;
        }
        UNROLLED (uint line = 0; line < LINES; line++)
            shares[team * LINES + line][lane] = sums[line];
    }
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
    *c = updated(alpha, alpha_im, second ? sum.y : sum.x, second ? sum.x : -sum.y, beta != 0 ? beta * *c : 0);
}

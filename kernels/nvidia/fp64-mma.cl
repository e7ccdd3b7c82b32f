/* dgemm on the FP64 tensor cores, from packed factors. Follows fp64.cl.
 *
 * A chunk is in the order of the instruction's registers, so that a warp loads a fragment as 32
 * neighbouring pairs. For each 8 of depth: a fragment of A is 16 rows by 4 of depth, and a fragment
 * of B is 8 columns by all 8. */

INLINE void pack(factor chunk, global double2 *packed, bool is_a)
{
    const uint fragments = (is_a ? BLOCK_M : BLOCK_N) / 8;
    UNROLLED(uint pass = 0; pass < BLOCK_K / 8 * fragments * WARP / PACK_THREADS; pass++)
    {
        const uint at = pass * PACK_THREADS + (uint)get_local_id(0);
        const uint fragment = at / WARP % fragments;
        const uint e = this_lane() / 4 + (is_a ? fragment / 2 * 16 : fragment * 8);
        const uint d = at / WARP / fragments * 8 + this_lane() % 4 + (is_a ? fragment % 2 * 4 : 0);
        packed[at] = (double2)(element(chunk, e, d),
                               is_a ? element(chunk, e + 8, d) : element(chunk, e, d + 4));
    }
}

PACK_KERNEL(pack_a)
{
    pack(SOURCE_CHUNK(BLOCK_M), (global double2 *)PACKED_CHUNK(A_CHUNK_BYTES), true);
}

PACK_KERNEL(pack_b)
{
    pack(SOURCE_CHUNK(BLOCK_N), (global double2 *)PACKED_CHUNK(B_CHUNK_BYTES), false);
}

/* 8 of depth. The pointers are to this thread's pair in its warp's first fragment. */
INLINE void accumulate(double sum[STRIPS][STRIP_SUMS], local const double2 *a,
                       local const double2 *b)
{
    double2 tiles[TILES];
    UNROLLED(uint tile = 0; tile < TILES; tile++)
    tiles[tile] = b[tile * WARP];
    UNROLLED(uint strip = 0; strip < STRIPS; strip++)
    {
        const double2 rows[2] = {a[2 * strip * WARP], a[(2 * strip + 1) * WARP]};
        UNROLLED(uint tile = 0; tile < TILES; tile++)
        mma(&sum[strip][4 * tile], rows, tiles[tile]);
    }
}

MULTIPLY_KERNEL
{
    DECLARE_STAGES;
    const block_task task = THIS_BLOCK;
    if (task.is_by_residues)
        return;
    const uint top = WARP_TOP, left = WARP_LEFT;
    double sum[STRIPS][STRIP_SUMS] = {{0}};

    request_first_stages(stages, task);
    ROLLED(uint step = 0; step < task.steps; step++)
    {
        local const uchar *const stage = next_stage(stages, task, step);
        local const double2 *const own_a =
            (local const double2 *)stage + top / 8 * WARP + this_lane();
        local const double2 *const own_b =
            (local const double2 *)(stage + A_CHUNK_BYTES) + left / 8 * WARP + this_lane();
        UNROLLED(uint eight = 0; eight < BLOCK_K / 8; eight++)
        accumulate(sum, own_a + eight * BLOCK_M * 4, own_b + eight * BLOCK_N * 4);
    }
    UNROLLED(uint strip = 0; strip < STRIPS; strip++)
    store_strip(task, top + 16 * strip, left, sum[strip]);
}

/* The product of residues in plain OpenCL C, so that any device can test the rest. Follows
 * residue.cl. */

INLINE uint add_dot(uint a, uint b, uint sum)
{
    UNROLLED (uint shift = 0; shift < 32; shift += 8)
        sum += (a >> shift & 255) * (b >> shift & 255);
    return sum;
}

/* Each pointer is to its line's first slab. */
INLINE uint sum_of_products(global const uchar16 *a, global const uchar16 *b, uint slabs)
{
    uint16 sums = 0;
    for (uint slab = 0; slab < slabs; slab++)
        sums += convert_uint16(convert_ushort16(a[slab * BLOCK_M]) *
                               convert_ushort16(b[slab * BLOCK_N]));
    const uint4 quarters = sums.s0123 + sums.s4567 + sums.s89ab + sums.scdef;
    return quarters.x + quarters.y + quarters.z + quarters.w;
}

PRODUCT_KERNEL
{
    const planes_task task = THESE_PLANES;
    if (task.is_refused)
        return;
    const uint slabs = task.steps * BLOCK_K / 16;
    for (uint plane = task.plane; plane < task.end; plane++) {
        const uint before = (plane - task.plane) * slabs;
        global const uchar16 *const a = (global const uchar16 *)task.chunks.a + before * BLOCK_M;
        global const uchar16 *const b = (global const uchar16 *)task.chunks.b + before * BLOCK_N;
        for (uint word = get_local_id(0); word < BLOCK_WORDS; word += THREADS) {
            uint sum[4];
            UNROLLED (uint i = 0; i < 4; i++)
                sum[i] =
                    sum_of_products(a + place_of_sum(word, i).x, b + place_of_sum(word, i).y, slabs);
            store_residues(task, plane, word, 1, sum);
        }
    }
}

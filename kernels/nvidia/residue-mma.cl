/* The product of residues by mma.sync, from Ampere on. Follows residue.cl. Each warp takes STRIPS
 * strips. The stages fit in the 48 KiB of local memory that every such card has. */
#define WARPS_M (BLOCK_M / (16 * STRIPS))

#if WARPS_M * (BLOCK_N / (8 * TILES)) * WARP != THREADS || BLOCK_K % 32 || TILES % 2 ||            \
    STAGES * STAGE_BYTES > 48 * 1024
#error "the config does not match the warps' layout, or the local memory"
#endif

INLINE void mma(uint sum[4], uint4 a, uint2 b)
{
    __asm__ volatile("mma.sync.aligned.m16n8k32.row.col.s32.u8.u8.s32 "
                     "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
                     : "+r"(sum[0]), "+r"(sum[1]), "+r"(sum[2]), "+r"(sum[3])
                     : "r"(a.x), "r"(a.y), "r"(a.z), "r"(a.w), "r"(b.x), "r"(b.y));
}

/* Two slabs. The pointers are to the line that this thread names for its warp's first matrices. */
INLINE void accumulate(uint sum[STRIPS][STRIP_SUMS], local const uchar *a, local const uchar *b)
{
    uint4 strips[STRIPS];
    UNROLLED (uint strip = 0; strip < STRIPS; strip++)
        strips[strip] = load_matrices(a + strip * 16 * 16);
    UNROLLED (uint tile = 0; tile < TILES; tile += 2) {
        const uint4 two = load_matrices(b + tile * 8 * 16);
        UNROLLED (uint strip = 0; strip < STRIPS; strip++) {
            mma(&sum[strip][4 * tile], strips[strip], two.lo);
            mma(&sum[strip][4 * tile + 4], strips[strip], two.hi);
        }
    }
}

PRODUCT_KERNEL
{
    DECLARE_STAGES;
    const planes_task task = THESE_PLANES;
    if (task.is_refused)
        return;
    const uint top = this_warp() % WARPS_M * 16 * STRIPS, left = this_warp() / WARPS_M * 8 * TILES;
    const uint lane = this_lane(), own_a = (lane / 16 * BLOCK_M + top + lane % 16) * 16;
    const uint own_b = A_CHUNK_BYTES + (lane / 8 % 2 * BLOCK_N + left + lane / 16 * 8 + lane % 8) * 16;

    request_first_stages(stages, task.chunks);
    ROLLED (uint plane = task.plane, step = 0; plane < task.end; plane++) {
        uint sum[STRIPS][STRIP_SUMS] = {{0}};
        ROLLED (uint done = 0; done < task.steps; done++, step++) {
            local const uchar *const stage = next_stage(stages, task.chunks, step);
            UNROLLED (uint d = 0; d < BLOCK_K; d += 32)
                accumulate(sum, stage + own_a + d * BLOCK_M, stage + own_b + d * BLOCK_N);
        }
        UNROLLED (uint strip = 0; strip < STRIPS; strip++)
            store_residues(task, plane, left * BLOCK_M / 4 + (top / 16 + strip) * WARP + lane, TILES,
                           sum[strip]);
    }
}

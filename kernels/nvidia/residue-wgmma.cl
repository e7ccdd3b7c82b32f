/* The product of residues by wgmma, on Hopper. Follows residue.cl and hopper.cl. Each warpgroup
 * takes 64 x 256, and the others keep the tensor cores busy while it waits or stores. */
#if THREADS != 2 * BLOCK_M || BLOCK_N != 256 || TILES != 32 || BLOCK_K % 32
#error "the config does not match the warpgroups' layout"
#endif

#define TEN(t)                                                                                     \
    "%" #t "0, %" #t "1, %" #t "2, %" #t "3, %" #t "4, %" #t "5, %" #t "6, %" #t "7, %" #t "8, %" #t "9, "

/* Starts sum += a b, or sum = a b. */
INLINE void start_product(uint sum[STRIP_SUMS], ulong a, ulong b, uint adds)
{
    __asm__ volatile("{ .reg .pred adds; setp.ne.u32 adds, %130, 0;\n" SM_90A
                     "wgmma.mma_async.sync.aligned.m64n256k32.s32.u8.u8 "
                     "{%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, " TEN(1) TEN(2) TEN(3) TEN(4) TEN(5)
                     TEN(6) TEN(7) TEN(8) TEN(9) TEN(10) TEN(11)
                     "%120, %121, %122, %123, %124, %125, %126, %127}, %128, %129, adds;\n}"
                     : SIXTY_FOUR("+r", sum, 0), SIXTY_FOUR("+r", sum, 64)
                     : "l"(a), "l"(b), "r"(adds)
                     : "memory");
}

INLINE void accumulate(uint sum[STRIP_SUMS], uint stage, uint top, bool adds)
{
    const ulong a = describe_slabs(stage + top * 16, BLOCK_M);
    const ulong b = describe_slabs(stage + A_CHUNK_BYTES, BLOCK_N);
    __asm__ volatile(SM_90A "wgmma.fence.sync.aligned;\n" ::: "memory");
    UNROLLED (uint slab = 0; slab < BLOCK_K / 16; slab += 2)
        start_product(sum, a + slab * BLOCK_M, b + slab * BLOCK_N, adds || slab > 0);
    __asm__ volatile(SM_90A "wgmma.commit_group.sync.aligned;\n" SM_90A
                            "wgmma.wait_group.sync.aligned 0;\n"
                     : SIXTY_FOUR("+r", sum, 0), SIXTY_FOUR("+r", sum, 64)
                     :
                     : "memory");
}

PRODUCT_KERNEL
{
    DECLARE_RING(r);
    const planes_task task = THESE_PLANES;
    if (task.is_refused)
        return;
    uint sum[STRIP_SUMS] = {0};

    start_ring(r, task.chunks);
    ROLLED (uint plane = task.plane, step = 0; plane < task.end; plane++) {
        ROLLED (uint done = 0; done < task.steps; done++, step++) {
            await(r.full, step);
            accumulate(sum, r.stages + step % STAGES * STAGE_BYTES, this_warp() / 4 * 64, done > 0);
            leave_stage(r, task.chunks, step);
        }
        store_residues(task, plane, get_local_id(0), TILES, sum);
    }
}

/* What the wgmma kernels share. Follows ptx.cl.
 *
 * One thread keeps a ring of stages full with bulk copies, which need no tensor map because chunks
 * are packed as local memory wants them. */

/* OpenCL's compiler targets sm_90, which lacks wgmma. So these lines leave it as comments, and
 * blas/backends/packed/hopper.c uncomments them in its PTX. */
#define SM_90A "//sm_90a "

/* Operands of an asm statement, from t[i] on. */
#define EIGHT(mode, t, i)                                                                          \
    mode(t[i]), mode(t[i + 1]), mode(t[i + 2]), mode(t[i + 3]), mode(t[i + 4]), mode(t[i + 5]),    \
        mode(t[i + 6]), mode(t[i + 7])
#define SIXTY_FOUR(mode, t, i)                                                                     \
    EIGHT(mode, t, i), EIGHT(mode, t, i + 8), EIGHT(mode, t, i + 16), EIGHT(mode, t, i + 24),      \
        EIGHT(mode, t, i + 32), EIGHT(mode, t, i + 40), EIGHT(mode, t, i + 48),                    \
        EIGHT(mode, t, i + 56)

/* wgmma's matrix descriptor, for slabs of so many rows. In units of 16 bytes: the address, the
 * stride between slabs, and that between groups of 8 rows. */
INLINE ulong describe_slabs(uint address, uint rows)
{
    return upsample(8u, rows << 16 | (address & 0x3ffff) / 16);
}

/* ---- The ring. A stage is full once its bytes have come, and empty once every warp has left. -- */

typedef struct {
    uint stages, full, empty; /* shared addresses */
} ring;

#define DECLARE_RING(r)                                                                            \
    DECLARE_STAGES;                                                                                \
    local ulong mbarriers[2 * STAGES];                                                             \
    const ring r = {shared_address(stages), shared_address(mbarriers),                             \
                    shared_address(mbarriers + STAGES)}

INLINE void init_mbarrier(uint mbarrier, uint arrivals)
{
    __asm__ volatile("mbarrier.init.shared::cta.b64 [%0], %1;" ::"r"(mbarrier), "r"(arrivals)
                     : "memory");
}

INLINE void await(uint mbarriers, uint step)
{
    __asm__ volatile("{ .reg .pred done;\n"
                     "again: mbarrier.try_wait.parity.shared::cta.b64 done, [%0], %1;\n"
                     "@!done bra again; }" ::"r"(mbarriers + step % STAGES * 8),
                     "r"(step / STAGES % 2)
                     : "memory");
}

INLINE void copy_chunk(uint to, global const uchar *panel, uint step, uint bytes, uint mbarrier)
{
    __asm__ volatile("cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes "
                     "[%0], [%1], %2, [%3];" ::"r"(to),
                     "l"(panel + (ulong)step * bytes), "r"(bytes), "r"(mbarrier)
                     : "memory");
}

INLINE void fill_stage(ring r, block_task task, uint step)
{
    const uint stage = r.stages + step % STAGES * STAGE_BYTES, full = r.full + step % STAGES * 8;
    __asm__ volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(full),
                     "n"(STAGE_BYTES)
                     : "memory");
    copy_chunk(stage, task.a, step, A_CHUNK_BYTES, full);
    copy_chunk(stage + A_CHUNK_BYTES, task.b, step, B_CHUNK_BYTES, full);
}

INLINE void start_ring(ring r, block_task task)
{
    if (get_local_id(0) == 0) {
        UNROLLED (uint i = 0; i < STAGES; i++) {
            init_mbarrier(r.full + 8 * i, 1);
            init_mbarrier(r.empty + 8 * i, THREADS / WARP);
        }
        __asm__ volatile("fence.proxy.async.shared::cta;" ::: "memory");
        ROLLED (uint step = 0; step < min(task.steps, (uint)STAGES); step++)
            fill_stage(r, task, step);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
}

INLINE void sync_warp(void)
{
    __asm__ volatile("bar.warp.sync 0xffffffff;" ::: "memory");
}

/* Also refills the stage before, which every warp is sure to have left by now. */
INLINE void leave_stage(ring r, block_task task, uint step)
{
    sync_warp();
    if (this_lane() == 0)
        __asm__ volatile("mbarrier.arrive.shared::cta.b64 _, [%0];" ::"r"(r.empty + step % STAGES * 8)
                         : "memory");
    if (get_local_id(0) == THREADS - 4 * WARP && step > 0 && step - 1 + STAGES < task.steps) {
        await(r.empty, step - 1);
        fill_stage(r, task, step - 1 + STAGES);
    }
    sync_warp();
}

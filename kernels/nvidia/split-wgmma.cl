/* sgemm by wgmma, on Hopper. Follows split.cl.
 *
 * Two warpgroups take 64 x 128 each, in a ping-pong schedule: while one multiplies, the other
 * adds its last total to its sums and loads its next A. One thread keeps the ring of stages full
 * with bulk copies, which need no tensor map because chunks are packed as local memory wants them. */
#if THREADS != 256 || TILES != 16
#error "the config does not match the warpgroups' layout"
#endif

/* OpenCL's compiler targets sm_90, which lacks wgmma. So these lines leave it as comments, and
 * blas/backends/packed/hopper.c uncomments them in its PTX. */
#define SM_90A "//sm_90a "

#if PIECES == 3
#define WGMMA "wgmma.mma_async.sync.aligned.m64n128k16.f32.bf16.bf16"
#define NO_NEGATE_OR_TRANSPOSE "1, 1, 0"
#else
#define WGMMA "wgmma.mma_async.sync.aligned.m64n128k8.f32.tf32.tf32"
#define NO_NEGATE_OR_TRANSPOSE "1, 1"
#endif

/* ---- The ring. A stage is full once its bytes have come, and empty once every warp has left. -- */

typedef struct {
    uint stages, full, empty; /* shared addresses */
} ring;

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

INLINE void copy_chunk(uint to, global const uchar *panel, uint step, uint mbarrier)
{
    __asm__ volatile("cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes "
                     "[%0], [%1], %2, [%3];" ::"r"(to),
                     "l"(panel + (ulong)step * CHUNK_BYTES), "n"(CHUNK_BYTES), "r"(mbarrier)
                     : "memory");
}

INLINE void fill_stage(ring r, block_task task, uint step)
{
    const uint stage = r.stages + step % STAGES * STAGE_BYTES, full = r.full + step % STAGES * 8;
    __asm__ volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(full),
                     "n"(STAGE_BYTES)
                     : "memory");
    copy_chunk(stage, task.a, step, full);
    copy_chunk(stage + CHUNK_BYTES, task.b, step, full);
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
    if (get_local_id(0) == THREADS / 2 && step > 0 && step - 1 + STAGES < task.steps) {
        await(r.empty, step - 1);
        fill_stage(r, task, step - 1 + STAGES);
    }
    sync_warp();
}

/* ---- The ping-pong schedule, by named barriers. Barrier 0 is OpenCL's own. ---- */

INLINE void await_tensor_cores(uint warpgroup)
{
    __asm__ volatile("bar.sync %0, %1;" ::"r"(1 + warpgroup), "n"(THREADS) : "memory");
}

INLINE void yield_tensor_cores(uint warpgroup)
{
    __asm__ volatile("bar.arrive %0, %1;" ::"r"(2 - warpgroup), "n"(THREADS) : "memory");
}

/* ---- The tensor cores ---- */

#define EIGHT(mode, t, i)                                                                          \
    mode(t[i]), mode(t[i + 1]), mode(t[i + 2]), mode(t[i + 3]), mode(t[i + 4]), mode(t[i + 5]),    \
        mode(t[i + 6]), mode(t[i + 7])
#define ALL(mode, t)                                                                               \
    EIGHT(mode, t, 0), EIGHT(mode, t, 8), EIGHT(mode, t, 16), EIGHT(mode, t, 24),                  \
        EIGHT(mode, t, 32), EIGHT(mode, t, 40), EIGHT(mode, t, 48), EIGHT(mode, t, 56)
#define WGMMA_LINE(keep)                                                                           \
    SM_90A WGMMA " {%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15, "        \
                 "%16, %17, %18, %19, %20, %21, %22, %23, %24, %25, %26, %27, %28, %29, %30, %31, " \
                 "%32, %33, %34, %35, %36, %37, %38, %39, %40, %41, %42, %43, %44, %45, %46, %47, " \
                 "%48, %49, %50, %51, %52, %53, %54, %55, %56, %57, %58, %59, %60, %61, %62, %63}, " \
                 "{%64, %65, %66, %67}, %68, " keep ", " NO_NEGATE_OR_TRANSPOSE ";\n"

/* Starts total += a b, or total = a b if it is the first. */
INLINE void start_product(float total[STRIP_SUMS], uint4 a, ulong b, bool first)
{
    if (first)
        __asm__ volatile(WGMMA_LINE("0")
                         : ALL("=f", total)
                         : "r"(a.x), "r"(a.y), "r"(a.z), "r"(a.w), "l"(b)
                         : "memory");
    else
        __asm__ volatile(WGMMA_LINE("1")
                         : ALL("+f", total)
                         : "r"(a.x), "r"(a.y), "r"(a.z), "r"(a.w), "l"(b)
                         : "memory");
}

/* wgmma's matrix descriptor. In units of 16 bytes:
 * the address, the stride between slabs, and that between groups of 8 rows. */
INLINE ulong describe_slice(uint address)
{
    return upsample(128u / 16, (SLAB_BYTES / 16) << 16 | (address & 0x3ffff) / 16);
}

INLINE void add_by_tensor_cores(float sum[STRIP_SUMS], local const uchar *stage, uint top,
                                uint warpgroup)
{
    uint4 a[PIECES][SLICES];
    load_strip(a, stage, top);
    const ulong b = describe_slice(shared_address(stage + CHUNK_BYTES));
    float total[STRIP_SUMS];

    await_tensor_cores(warpgroup);
    __asm__ volatile(SM_90A "wgmma.fence.sync.aligned;\n" ::: "memory");
    EACH_PRODUCT (a_piece, b_piece, slice)
        start_product(total, a[a_piece][slice],
                      b + (b_piece * PIECE_BYTES + 2 * slice * SLAB_BYTES) / 16,
                      b_piece == PIECES - 1 && slice == 0);
    __asm__ volatile(SM_90A "wgmma.commit_group.sync.aligned;\n" ::: "memory");
    yield_tensor_cores(warpgroup);
    __asm__ volatile(SM_90A "wgmma.wait_group.sync.aligned 0;\n" : ALL("+f", total) : : "memory");

    UNROLLED (uint i = 0; i < STRIP_SUMS; i++)
        sum[i] += total[i];
}

MULTIPLY_KERNEL
{
    DECLARE_STAGES;
    local ulong mbarriers[2 * STAGES];
    const ring r = {shared_address(stages), shared_address(mbarriers),
                    shared_address(mbarriers + STAGES)};
    const block_task task = THIS_BLOCK;
    const uint top = 16 * this_warp(), warpgroup = this_warp() / 4;
    float sum[STRIP_SUMS] = {0};

    start_ring(r, task);
    if (warpgroup == 1)
        yield_tensor_cores(warpgroup);
    ROLLED (uint step = 0; step < task.steps; step++) {
        local const uchar *const stage = stages + step % STAGES * STAGE_BYTES;
        await(r.full, step);
        if (suits_tensor_cores(stage)) {
            add_by_tensor_cores(sum, stage, top, warpgroup);
        } else {
            await_tensor_cores(warpgroup);
            yield_tensor_cores(warpgroup);
            add_by_fma(sum, stage, top, 0);
        }
        leave_stage(r, task, step);
    }
    if (warpgroup == 0)
        await_tensor_cores(warpgroup); /* consumes the other's last arrival */
    store_strip(task, top, 0, sum);
}

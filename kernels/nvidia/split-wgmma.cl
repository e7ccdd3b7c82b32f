/* sgemm by wgmma, on Hopper. Follows split.cl and hopper.cl.
 *
 * Two warpgroups take 64 x 128 each, in a ping-pong schedule: while one multiplies, the other
 * adds its last total to its sums and loads its next A. */
#if THREADS != 256 || TILES != 16
#error "the config does not match the warpgroups' layout"
#endif

#if PIECES == 3
#define WGMMA "wgmma.mma_async.sync.aligned.m64n128k16.f32.bf16.bf16"
#define NO_NEGATE_OR_TRANSPOSE "1, 1, 0"
#else
#define WGMMA "wgmma.mma_async.sync.aligned.m64n128k8.f32.tf32.tf32"
#define NO_NEGATE_OR_TRANSPOSE "1, 1"
#endif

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
                         : SIXTY_FOUR("=f", total, 0)
                         : "r"(a.x), "r"(a.y), "r"(a.z), "r"(a.w), "l"(b)
                         : "memory");
    else
        __asm__ volatile(WGMMA_LINE("1")
                         : SIXTY_FOUR("+f", total, 0)
                         : "r"(a.x), "r"(a.y), "r"(a.z), "r"(a.w), "l"(b)
                         : "memory");
}

INLINE void add_by_tensor_cores(float sum[STRIP_SUMS], local const uchar *stage, uint top,
                                uint warpgroup)
{
    uint4 a[PIECES][SLICES];
    load_strip(a, stage, top);
    const ulong b = describe_slabs(shared_address(stage + CHUNK_BYTES), ROWS);
    float total[STRIP_SUMS];

    await_tensor_cores(warpgroup);
    __asm__ volatile(SM_90A "wgmma.fence.sync.aligned;\n" ::: "memory");
    EACH_PRODUCT (a_piece, b_piece, slice)
        start_product(total, a[a_piece][slice],
                      b + (b_piece * PIECE_BYTES + 2 * slice * SLAB_BYTES) / 16,
                      b_piece == PIECES - 1 && slice == 0);
    __asm__ volatile(SM_90A "wgmma.commit_group.sync.aligned;\n" ::: "memory");
    yield_tensor_cores(warpgroup);
    __asm__ volatile(SM_90A "wgmma.wait_group.sync.aligned 0;\n"
                     : SIXTY_FOUR("+f", total, 0)
                     :
                     : "memory");

    UNROLLED (uint i = 0; i < STRIP_SUMS; i++)
        sum[i] += total[i];
}

MULTIPLY_KERNEL
{
    DECLARE_RING(r);
    const block_task task = THIS_BLOCK;
    if (task.is_by_residues)
        return;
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

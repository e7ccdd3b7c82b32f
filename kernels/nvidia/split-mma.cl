/* sgemm by mma.sync, from Ampere on. Follows split.cl. Eight warps take 32 x 64 each. */
#define STRIPS 2

#if THREADS != 256 || TILES != 8
#error "the config does not match the warps' layout"
#endif

#if PIECES == 3
#define MMA "mma.sync.aligned.m16n8k16.row.col.f32.bf16.bf16.f32"
#else
#define MMA "mma.sync.aligned.m16n8k8.row.col.f32.tf32.tf32.f32"
#endif

INLINE void mma(float total[4], uint4 a, uint2 b)
{
    __asm__ volatile(MMA " {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
            : "+f"(total[0]), "+f"(total[1]), "+f"(total[2]), "+f"(total[3])
            : "r"(a.x), "r"(a.y), "r"(a.z), "r"(a.w), "r"(b.x), "r"(b.y));
}

/* This thread's share of 8 columns of B. */
INLINE void load_tile(uint2 tile[PIECES][SLICES], local const uchar *chunk, uint left)
{
    local const uchar *const own = chunk + this_lane() / 8 * SLAB_BYTES + (left + this_lane() % 8) * 16;
    UNROLLED (uint piece = 0; piece < PIECES; piece++)
        UNROLLED (uint slice = 0; slice < SLICES; slice += 2) {
            const uint4 two = load_matrices(own + piece * PIECE_BYTES + 2 * slice * SLAB_BYTES);
            tile[piece][slice] = two.lo;
            tile[piece][slice + 1] = two.hi;
        }
}

INLINE void add_by_tensor_cores(float sum[STRIPS][STRIP_SUMS], local const uchar *stage, uint top,
                                uint left)
{
    uint4 a[STRIPS][PIECES][SLICES];
    UNROLLED (uint strip = 0; strip < STRIPS; strip++)
        load_strip(a[strip], stage, top + 16 * strip);
    UNROLLED (uint tile = 0; tile < TILES; tile++) {
        uint2 b[PIECES][SLICES];
        load_tile(b, stage + CHUNK_BYTES, left + 8 * tile);
        float total[STRIPS][4] = {{0}};
        EACH_PRODUCT (a_piece, b_piece, slice)
            UNROLLED (uint strip = 0; strip < STRIPS; strip++)
                mma(total[strip], a[strip][a_piece][slice], b[b_piece][slice]);
        UNROLLED (uint i = 0; i < 4 * STRIPS; i++)
            sum[i / 4][4 * tile + i % 4] += total[i / 4][i % 4];
    }
}

MULTIPLY_KERNEL
{
    DECLARE_STAGES;
    const block_task task = THIS_BLOCK;
    if (task.is_by_residues)
        return;
    const uint top = this_warp() % 4 * 16 * STRIPS, left = this_warp() / 4 * 8 * TILES;
    float sum[STRIPS][STRIP_SUMS] = {{0}};

    request_first_stages(stages, task);
    ROLLED (uint step = 0; step < task.steps; step++) {
        local const uchar *const stage = next_stage(stages, task, step);
        if (suits_tensor_cores(stage))
            add_by_tensor_cores(sum, stage, top, left);
        else
            UNROLLED (uint strip = 0; strip < STRIPS; strip++)
                add_by_fma(sum[strip], stage, top + 16 * strip, left);
    }
    UNROLLED (uint strip = 0; strip < STRIPS; strip++)
        store_strip(task, top + 16 * strip, left, sum[strip]);
}

/* What the kernels for NVIDIA's tensor cores share, from Ampere on. Follows gpu.cl. */
#define WARP 32
#define STAGE_BYTES (A_CHUNK_BYTES + B_CHUNK_BYTES)

/* The driver allows a static array far beyond the local memory that it reports. */
#define DECLARE_STAGES local uchar stages[STAGES * STAGE_BYTES] __attribute__((aligned(128)))

INLINE uint shared_address(local const void *pointer)
{
    return (uint)(size_t)pointer;
}

INLINE uint this_warp(void)
{
    return (uint)get_local_id(0) / WARP;
}

INLINE uint this_lane(void)
{
    return (uint)get_local_id(0) % WARP;
}

/* Four 8 x 16-byte matrices. Each lane names one row: lanes 0 to 7 the first matrix's, and so on. */
INLINE uint4 load_matrices(local const uchar *row)
{
    uint x, y, z, w;
    __asm__ volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
                     : "=r"(x), "=r"(y), "=r"(z), "=r"(w)
                     : "r"(shared_address(row))
                     : "memory");
    return (uint4)(x, y, z, w);
}

INLINE uint add_dot(uint a, uint b, uint sum)
{
    __asm__("dp4a.u32.u32 %0, %1, %2, %0;" : "+r"(sum) : "r"(a), "r"(b));
    return sum;
}

/* ---- A ring of stages, filled by all threads ---- */

INLINE void copy_async(uint to, global const uchar *from, uint bytes)
{
    const uint own = 16 * (uint)get_local_id(0);
    UNROLLED (uint at = 0; at < bytes; at += 16 * THREADS)
        if (at + 16 * THREADS <= bytes || at + own < bytes)
            __asm__ volatile("cp.async.cg.shared.global [%0], [%1], 16;"
                             :
                             : "r"(to + own + at), "l"(from + own + at)
                             : "memory");
}

INLINE void request_stage(local uchar *stages, block_task task, uint step)
{
    const uint stage = shared_address(stages) + step % STAGES * STAGE_BYTES;
    if (step < task.steps) {
        copy_async(stage, task.a + (ulong)step * A_CHUNK_BYTES, A_CHUNK_BYTES);
        copy_async(stage + A_CHUNK_BYTES, task.b + (ulong)step * B_CHUNK_BYTES, B_CHUNK_BYTES);
    }
    __asm__ volatile("cp.async.commit_group;" ::: "memory");
}

INLINE void request_first_stages(local uchar *stages, block_task task)
{
    ROLLED (uint step = 0; step < STAGES - 1; step++)
        request_stage(stages, task, step);
}

/* Waits for this step's stage, and refills the last step's, which every thread has now left. */
INLINE local const uchar *next_stage(local uchar *stages, block_task task, uint step)
{
    __asm__ volatile("cp.async.wait_group %0;" : : "n"(STAGES - 2) : "memory");
    barrier(CLK_LOCAL_MEM_FENCE);
    request_stage(stages, task, step + STAGES - 1);
    return stages + step % STAGES * STAGE_BYTES;
}

/* ---- Sums, as the tensor cores lay them out ----
 *
 * A strip is 16 rows by TILES tiles of 8 columns. Of each tile a thread has four sums: two
 * neighbouring columns, in two rows that are 8 apart. */

#define STRIP_SUMS (4 * TILES)

INLINE uint row_of_sum(uint i)
{
    return this_lane() / 4 + i / 2 % 2 * 8;
}

INLINE uint column_of_sum(uint i)
{
    return i / 4 * 8 + this_lane() % 4 * 2 + i % 2;
}

INLINE void store_strip(block_task task, uint top, uint left, const REAL sum[STRIP_SUMS])
{
    UNROLLED (uint first = 0; first < STRIP_SUMS; first += 16) {
        REAL old[16];
        UNROLLED (uint i = 0; i < 16; i++)
            old[i] = scaled_old(task, top + row_of_sum(i), left + column_of_sum(first + i));
        UNROLLED (uint i = 0; i < 16; i++)
            store_sum(task, top + row_of_sum(i), left + column_of_sum(first + i), sum[first + i],
                      old[i]);
    }
}

/* The FP64 tensor cores, which multiply and add as IEEE does. Follows ptx.cl.
 *
 * A warp takes STRIPS strips. For each 8 of depth, a thread gives the values at lane % 4 and 4
 * further on: of A in rows lane / 4 and 8 further down, and of B in column lane / 4. */
#pragma OPENCL EXTENSION cl_khr_fp64 : enable

#define WARPS_M (BLOCK_M / (16 * STRIPS))
#define WARP_TOP (this_warp() % WARPS_M * 16 * STRIPS)
#define WARP_LEFT (this_warp() / WARPS_M * 8 * TILES)

#if WARPS_M * (BLOCK_N / (8 * TILES)) * WARP != THREADS || BLOCK_K % 8
#error "the config does not match the warps' layout"
#endif

#if WIDE_MMA

/* Hopper reaches its full rate only with 16 rows at a time. */
INLINE void mma(double sum[4], const double2 a[2], double2 b)
{
    __asm__ volatile("mma.sync.aligned.m16n8k8.row.col.f64.f64.f64.f64 "
                     "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
                     : "+d"(sum[0]), "+d"(sum[1]), "+d"(sum[2]), "+d"(sum[3])
                     : "d"(a[0].x), "d"(a[0].y), "d"(a[1].x), "d"(a[1].y), "d"(b.x), "d"(b.y));
}

#else

INLINE void narrow_mma(double sum[2], double a, double b)
{
    __asm__ volatile(
        "mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0, %1}, {%2}, {%3}, {%0, %1};"
        : "+d"(sum[0]), "+d"(sum[1])
        : "d"(a), "d"(b));
}

INLINE void mma(double sum[4], const double2 a[2], double2 b)
{
    narrow_mma(sum, a[0].x, b.x);
    narrow_mma(sum + 2, a[0].y, b.x);
    narrow_mma(sum, a[1].x, b.y);
    narrow_mma(sum + 2, a[1].y, b.y);
}

#endif

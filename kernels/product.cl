/* What all gemm kernels share: slices of k, and the form of one that packs nothing. Follows
 * factor.cl. */
#define GROUP_OF(threads) __attribute__((reqd_work_group_size(threads, 1, 1)))
#define UNROLLED _Pragma("unroll") for
#define ROLLED _Pragma("unroll 1") for

INLINE uint pieces_of(uint length, uint piece)
{
    return (length + piece - 1) / piece;
}

/* ---- Slices ---- */

/* The steps of the sum that are this group's: the grid's second dimension counts slices. */
INLINE uint2 find_slice(uint steps)
{
    const uint each = pieces_of(steps, get_num_groups(1)), first = get_group_id(1) * each;
    return (uint2)(first, min(each, steps - first));
}

/* C = alpha (the slices' sums, added in their order) + beta C, one work-item to an element. */
kernel void add_slices(uint m, uint n, uint slices, REAL alpha, global const REAL *restrict sums,
                       REAL beta, global REAL *restrict c, ulong c_offset, ulong ldc)
{
    const uint at = get_global_id(0), j = at / m, i = at - j * m;
    if (j >= n)
        return;
    c += c_offset + i + j * ldc;
    const REAL old = beta != 0 ? beta * *c : 0;
    REAL sum = 0;
    _Pragma("unroll 8") for (uint slice = 0; slice < slices; slice++) sum +=
        sums[at + (ulong)slice * m * n];
    *c = fma(alpha, sum, old);
}

/* ---- Multiplying without packing ----
 *
 * A complex factor is a real one of twice the extent, and the four products of two elements' parts
 * are combined at the end. Extents and strides count reals.
 *
 * Element (i, j) of C is at c_offset + i * c_down + j * c_across, so that `a` may be either factor.
 * A sign is -1 for a factor that is conjugated. Each slice's sums follow the last one's. */
#define DIRECT_KERNEL                                                                              \
    kernel GROUP_OF(THREADS) void multiply(                                                        \
        global const REAL *restrict a, ulong a_offset, ulong lda, uint a_along_extent, uint m,     \
        REAL a_sign, global const REAL *restrict b, ulong b_offset, ulong ldb,                     \
        uint b_along_extent, uint n, REAL b_sign, uint k, REAL alpha, REAL alpha_im, REAL beta,    \
        global REAL *restrict c, ulong c_offset, ulong c_down, ulong c_across)

/* One part of alpha z + old, given that part of z and the same part of iz. */
INLINE REAL updated(REAL alpha, REAL alpha_im, REAL z, REAL iz, REAL old)
{
    return fma(alpha, z, PARTS == 2 && alpha_im != 0 ? fma(alpha_im, iz, old) : old);
}

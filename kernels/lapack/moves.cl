/* Kernels that rearrange a matrix. Follows number.cl. Compiled with THREADS. */

/* enum clb_rewrite_kind in blas/lapack/worker.h. */
enum { COPY, COPY_LOWER, COPY_UPPER, IDENTITY, REFLECTORS, INVERSE_TAU };

/* Element (i, j) of the source is at from_offset + i * down + j * across. */
kernel void rewrite(uint how, global number *to, ulong offset, ulong ld, ulong rows, ulong columns,
                    global const number *from, ulong from_offset, ulong down, ulong across,
                    uint conjugated, global const number *tau, ulong shift)
{
    const ulong i = get_global_id(0), j = get_global_id(1);
    if (i >= rows || j >= columns || (how == COPY_LOWER && i < j) || (how == COPY_UPPER && i > j) ||
        (how == INVERSE_TAU && i != j))
        return;
    number value = 0;
    if (how == IDENTITY)
        value = NUMBER(i == j + shift, 0);
    else if (how == INVERSE_TAU)
        value = is_zero(tau[shift + j]) ? NUMBER(1, 0) : over(NUMBER(1, 0), tau[shift + j]);
    else if (how != REFLECTORS || (i > j && !is_zero(tau[shift + j])))
        value = from[from_offset + i * down + j * across];
    else
        value = NUMBER(i == j && !is_zero(tau[shift + j]), 0);
    to[offset + i + j * ld] = conjugated ? conjugate(value) : value;
}

#define SWAP_COLUMNS 4 /* of a work-group */

/* A kernel may run on the garbage that a failed command left, and must stay within its buffers. */
INLINE int row_of(int pivot, int rows)
{
    return clamp(pivot, 1, rows) - 1;
}

/* Exchanges rows first + i and pivots[i] - 1, for each i below `count` in turn. */
kernel __attribute__((reqd_work_group_size(THREADS, 1, 1))) void
swap_rows(global number *a, long offset, ulong ld, int rows, ulong columns,
          global const int *pivots, ulong pivots_offset, int first, int count, uint backward)
{
    const ulong left = get_group_id(0) * SWAP_COLUMNS;
    const int width = min(columns - left, (ulong)SWAP_COLUMNS);
    a += offset + left * ld;
    pivots += pivots_offset;
#if THREADS == 1
    for (int j = 0; j < width; j++, a += ld)
        for (int done = 0; done < count; done++) {
            const int i = backward ? count - 1 - done : done;
            const int other = row_of(pivots[i], rows);
            const number kept = a[first + i];
            a[first + i] = a[other];
            a[other] = kept;
        }
#else
    /* THREADS exchanges at a time. A work-item follows its two rows back to where their values are
     * now. Several that have the same row store the same value. */
    local int2 pairs[THREADS];
    const int item = get_local_id(0);
    for (int done = 0; done < count; done += THREADS) {
        const int length = min(count - done, THREADS);
        const int i = backward ? count - 1 - done - item : done + item;
        const int2 to = item < length ? (int2)(first + i, row_of(pivots[i], rows)) : 0;
        pairs[item] = to;
        barrier(CLK_LOCAL_MEM_FENCE);
        int2 from = to;
        for (int k = item < length ? length - 1 : -1; k >= 0; k--) {
            const int2 pair = pairs[k];
            from = from == pair.x ? pair.y : from == pair.y ? pair.x : from;
        }
        number values[SWAP_COLUMNS][2];
        UNROLLED(int j = 0; j < SWAP_COLUMNS; j++)
        if (j < width && item < length) {
            values[j][0] = a[from.x + j * ld];
            values[j][1] = a[from.y + j * ld];
        }
        barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
        UNROLLED(int j = 0; j < SWAP_COLUMNS; j++)
        if (j < width && item < length) {
            a[to.x + j * ld] = values[j][0];
            a[to.y + j * ld] = values[j][1];
        }
        barrier(CLK_GLOBAL_MEM_FENCE);
    }
#endif
}

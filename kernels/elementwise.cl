/* Kernels that visit each element of C once. REAL is float or double. */
#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif

/* C = beta C, on a grid of rows x columns. An element is `parts` REALs, and so counts in `offset`
 * and `ld`. */
kernel void scale(global REAL *c, ulong offset, ulong ld, ulong rows, uint parts, REAL re, REAL im)
{
    if (get_global_id(0) >= rows)
        return;
    global REAL *const element = c + (offset + get_global_id(1) * ld + get_global_id(0)) * parts;
    if (im != 0) {
        const REAL x = element[0], y = element[1];
        element[0] = re * x - im * y;
        element[1] = re * y + im * x;
    } else {
        for (uint i = 0; i < parts; i++)
            element[i] = re == 0 ? 0 : re * element[i];
    }
}

/* Raises most[index] to the leading 32 bits of the largest magnitude, by which NaN is larger than Inf. */
kernel void largest(global const uint *reals, ulong count, volatile global uint *most, uint index)
{
    const uint words = sizeof(REAL) / sizeof(uint);
    uint own = 0;
    for (ulong i = get_global_id(0); i < count; i += get_global_size(0))
        own = max(own, reals[i * words + words - 1] & 0x7fffffff);
    if (own > most[index])
        atomic_max(most + index, own);
}

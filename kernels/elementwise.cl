/* Kernels that visit each element of a matrix once. REAL is float or double. */
#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif

/* In these two, an element is `parts` REALs, and so counts in `offset` and `ld`. `triangle` is the
 * sign of row - column in the triangle that matters, or 0 for both. */

/* C = tile + (re + i im) C. The tile is dense, or null. */
kernel void merge(global REAL *c, ulong offset, ulong ld, ulong rows, uint parts, int triangle,
                  uint hermitian, REAL re, REAL im, global const REAL *tile)
{
    const long i = get_global_id(0), j = get_global_id(1);
    if (i >= rows || (i - j) * triangle < 0)
        return;
    global REAL *const element = c + (offset + j * ld + i) * parts;
    const bool reads = re != 0 || im != 0;
    const REAL x = reads ? element[0] : 0, y = reads ? element[parts - 1] : 0;
    for (uint part = 0; part < parts; part++) {
        REAL value = re * (part ? y : x);
        if (im != 0)
            value += im * (part ? x : -y);
        if (tile)
            value += tile[(j * rows + i) * parts + part];
        element[part] = part && hermitian && i == j ? 0 : value;
    }
}

/* Makes a dense matrix of one that has only a triangle stored. */
kernel void mirror(global const REAL *a, ulong offset, ulong ld, ulong order, uint parts,
                   int triangle, uint hermitian, global REAL *dense)
{
    const long i = get_global_id(0), j = get_global_id(1);
    if (i >= order)
        return;
    const bool stored = (i - j) * triangle >= 0;
    global const REAL *const from = a + (offset + (stored ? j * ld + i : i * ld + j)) * parts;
    global REAL *const to = dense + (j * order + i) * parts;
    to[0] = from[0];
    if (parts == 2)
        to[1] = hermitian && i == j ? 0 : hermitian && !stored ? -from[1] : from[1];
}

/* Raises most[index] to the leading 32 bits of the largest magnitude, by which NaN is larger than
 * Inf. */
kernel void largest(global const uint *reals, ulong count, volatile global uint *most, uint index)
{
    const uint words = sizeof(REAL) / sizeof(uint);
    uint own = 0;
    for (ulong i = get_global_id(0); i < count; i += get_global_size(0))
        own = max(own, reals[i * words + words - 1] & 0x7fffffff);
    if (own > most[index])
        atomic_max(most + index, own);
}

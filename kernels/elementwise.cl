/* C = beta C, on a grid of rows x columns. REAL is float or double. An element is `parts` of them,
 * and so counts in `offset` and `ld`. */
#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif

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

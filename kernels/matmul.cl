/* C = A B, row-major, one work-item for each element of C. For the types that gemm lacks: ELEMENT is an
 * integer type, whose sums wrap, or half, which is summed in float and needs no extension. */
#ifdef HALVES
typedef float sum;
#define LOAD(array, index) vload_half(index, array)
#define STORE(array, index, value) vstore_half_rte(value, index, array)
#else
typedef ulong sum;
#define LOAD(array, index) (sum) array[index]
#define STORE(array, index, value) array[index] = (ELEMENT)value
#endif

kernel void matmul(global const ELEMENT *a, global const ELEMENT *b, global ELEMENT *c, ulong n,
                   ulong k)
{
    const size_t column = get_global_id(0), row = get_global_id(1);
    if (column >= n)
        return;
    sum total = 0;
    for (size_t i = 0; i < k; i++)
        total += LOAD(a, row * k + i) * LOAD(b, i * n + column);
    STORE(c, row * n + column, total);
}

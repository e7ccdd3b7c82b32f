/* gemm straight from A and B on a CPU, where C has at most BLOCK_N columns. Follows product.cl.
 *
 * A is read once, in long runs, whichever way it lies. The sums stay in the cache. */
#pragma OPENCL FP_CONTRACT ON

#define JOIN_(a, b) a##b
#define JOIN(a, b) JOIN_(a, b)
typedef JOIN(REAL, LANES) lanes;
#define load_lanes(at) JOIN(vload, LANES)(0, at)
#define store_lanes(value, at) JOIN(vstore, LANES)(value, 0, at)

#define LINES 4   /* of A, read side by side */
#define COLUMNS 4 /* that share each load of a row */

#if BLOCK_M % LANES || BLOCK_N % COLUMNS || BLOCK_K % LANES || THREADS > 1
#error "blocks are whole vectors, and a group is one work-item"
#endif

/* A chunk of B as real columns. A complex column gives two: their products with a row of A, as it
 * lies in memory, are the real and the imaginary part of an element. */
typedef REAL weights[BLOCK_N][BLOCK_K * PARTS];
/* The same columns of C. */
typedef REAL sums[BLOCK_N][BLOCK_M];

/* Vectors go by value, which also tells LLVM not to split those of 512 bits in two. */
INLINE lanes multiply_add(lanes a, lanes b, lanes c)
{
    return a * b + c;
}

INLINE REAL total(lanes x)
{
    REAL parts[LANES], sum = 0;
    store_lanes(x, parts);
    UNROLLED(uint i = 0; i < LANES; i++)
    sum += parts[i];
    return sum;
}

INLINE void read_weights(weights w, global const REAL *b, ulong across, ulong down, uint columns,
                         uint depth, REAL a_sign, REAL b_sign)
{
    for (uint j = 0; j < columns; j += PARTS)
        for (uint d = 0; d < depth; d++) {
            global const REAL *const z = b + j / PARTS * across + d * down;
            w[j][PARTS * d] = z[0];
#if PARTS == 2
            w[j][2 * d + 1] = -a_sign * b_sign * z[1];
            w[j + 1][2 * d] = b_sign * z[1];
            w[j + 1][2 * d + 1] = a_sign * z[0];
#endif
        }
}

/* The weight of each real in a run of A's column d. */
INLINE lanes spread(const weights w, uint j, uint d)
{
    lanes weight = w[j][PARTS * d];
    weight.odd = w[j][PARTS * d + PARTS - 1];
    return weight;
}

/* The terms of an element's two parts stay apart, in neighbouring sums. */
INLINE void add_columns(sums sum, global const REAL *a, ulong lda, const weights w, uint rows,
                        uint columns, uint first, uint lines)
{
    for (uint j = 0; j < columns; j++) {
        lanes weight[LINES];
        UNROLLED(uint d = 0; d < lines; d++)
        weight[d] = spread(w, j, first + d);
        size_t i = 0;
        for (; i + LANES <= rows; i += LANES) {
            lanes s = load_lanes(&sum[j][i]);
            UNROLLED(uint d = 0; d < lines; d++)
            s = multiply_add(load_lanes(a + (first + d) * lda + i), weight[d], s);
            store_lanes(s, &sum[j][i]);
        }
        for (; i < rows; i++)
            UNROLLED(uint d = first; d < first + lines; d++)
        sum[j][i] += a[d * lda + i] * w[j][PARTS * d + i % PARTS];
    }
}

/* `a` is at row i, and `length` counts reals. A short group of rows repeats its last. */
INLINE void add_rows(sums sum, global const REAL *a, ulong lda, const weights w, uint i, uint rows,
                     uint first, uint columns, uint length)
{
    lanes s[LINES][COLUMNS] = {{0}};
    size_t whole = 0;
    for (; whole + LANES <= length; whole += LANES)
        UNROLLED(uint r = 0; r < LINES; r++)
    UNROLLED(uint j = 0; j < columns; j++)
    s[r][j] = multiply_add(load_lanes(a + min(r, rows - 1) * lda + whole),
                           load_lanes(&w[first + j][whole]), s[r][j]);
    UNROLLED(uint r = 0; r < LINES; r++)
    UNROLLED(uint j = 0; j < columns; j++)
    if (r < rows) {
        REAL dot = total(s[r][j]);
        ROLLED(size_t d = whole; d < length; d++)
        dot += a[r * lda + d] * w[first + j][d];
        sum[first + j][PARTS * (i + r)] += dot;
    }
}

DIRECT_KERNEL
{
    const uint down = pieces_of(m, BLOCK_M), left = get_group_id(0) / down * BLOCK_N;
    const uint top = get_group_id(0) * BLOCK_M - left / BLOCK_N * down * BLOCK_M;
    const uint rows = min(m - top, (uint)BLOCK_M), columns = min(n - left, (uint)BLOCK_N);
    const ulong across = b_along_extent ? PARTS : ldb, b_down = b_along_extent ? ldb : PARTS;
    a += a_offset + (a_along_extent ? top : top / PARTS * lda);
    b += b_offset + left / PARTS * across;

    sums sum;
    weights w;
    for (uint j = 0; j < columns; j++)
        for (uint i = 0; i < rows; i++)
            sum[j][i] = 0;
    const uint2 slice = find_slice(pieces_of(k, BLOCK_K));
    for (ulong step = slice.x; step < slice.x + slice.y; step++) {
        const uint depth = min(k - step * BLOCK_K, (ulong)BLOCK_K);
        global const REAL *const chunk = a + step * BLOCK_K * (a_along_extent ? lda : PARTS);
        read_weights(w, b + step * BLOCK_K * b_down, across, b_down, columns, depth, a_sign,
                     b_sign);
        if (a_along_extent) {
            uint d = 0;
            for (; d + LINES <= depth; d += LINES)
                add_columns(sum, chunk, lda, w, rows, columns, d, LINES);
            for (; d < depth; d++)
                add_columns(sum, chunk, lda, w, rows, columns, d, 1);
            continue;
        }
        for (uint i = 0; i < rows / PARTS; i += LINES) {
            uint j = 0;
            for (; j + COLUMNS <= columns; j += COLUMNS)
                add_rows(sum, chunk + i * lda, lda, w, i, rows / PARTS - i, j, COLUMNS,
                         PARTS * depth);
            for (; j < columns; j++)
                add_rows(sum, chunk + i * lda, lda, w, i, rows / PARTS - i, j, 1, PARTS * depth);
        }
    }

    c += c_offset + (ulong)get_group_id(1) * m * n / PARTS + top / PARTS * c_down +
         left / PARTS * c_across;
    for (uint j = 0; j < columns; j += PARTS)
        for (uint i = 0; i < rows; i += PARTS) {
            global REAL *const to = c + i / PARTS * c_down + j / PARTS * c_across;
#if PARTS == 1
            *to = alpha * sum[j][i] + (beta != 0 ? beta * *to : 0);
#else
            const REAL re = sum[j][i] + sum[j][i + 1], im = sum[j + 1][i] + sum[j + 1][i + 1];
            to[0] = updated(alpha, alpha_im, re, -im, beta != 0 ? beta * to[0] : 0);
            to[1] = updated(alpha, alpha_im, im, re, beta != 0 ? beta * to[1] : 0);
#endif
        }
}

/* trmm and trsm on a small triangle, in place. Compiled with REAL, PARTS (2 if elements are
 * complex), LANES and ORDER.
 *
 * Strides, which may be negative, present every case as one: T is lower triangular, with at most
 * ORDER rows, and stands on the left of X. A work-item keeps LANES columns of X, side by side in
 * vectors, and advances ROWS rows at a time. Nothing is multiplied by the zeros above the diagonal
 * or by an inverse, so Inf and NaN go only where they belong, and the solve is backward stable. */
#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif
#pragma OPENCL FP_CONTRACT ON

#define INLINE static inline __attribute__((always_inline))
#define UNROLLED _Pragma("unroll") for
#define JOIN_(a, b) a##b
#define JOIN(a, b) JOIN_(a, b)

#if LANES == 1
typedef REAL lanes;
#else
typedef JOIN(REAL, LANES) lanes;
#endif

#define ROWS (8 / PARTS)

/* Vectors go by value, which also tells LLVM not to split those of 512 bits in two. */
INLINE lanes multiply_add(lanes a, lanes b, lanes c)
{
    return a * b + c;
}

/* sum += (re + i im) x */
INLINE void add_term(lanes *sum, REAL re, REAL im, const lanes *x)
{
    UNROLLED (int part = 0; part < PARTS; part++)
        sum[part] = multiply_add(re, x[part], sum[part]);
#if PARTS == 2
    sum[0] = multiply_add(-im, x[1], sum[0]);
    sum[1] = multiply_add(im, x[0], sum[1]);
#endif
}

/* A real factor scales the parts separately, because Inf * 0 would be NaN. */
INLINE void scale(lanes *x, REAL re, REAL im)
{
    const lanes first = x[0], last = x[PARTS - 1];
    x[0] = im == 0 ? re * first : re * first - im * last;
    if (PARTS == 2)
        x[PARTS - 1] = im == 0 ? re * last : re * last + im * first;
}

/* Smith's way, which squares nothing. */
INLINE void divide(lanes *x, REAL re, REAL im)
{
    if (im != 0) {
        const bool flat = fabs(re) >= fabs(im);
        const REAL ratio = flat ? im / re : re / im;
        scale(x, flat ? 1 : ratio, flat ? -ratio : -1);
        re = flat ? re + im * ratio : im + re * ratio;
    }
    UNROLLED (int part = 0; part < PARTS; part++)
        x[part] /= re;
}

/* Offsets and strides count REALs. T's imaginary parts are multiplied by `sign`. */
kernel void triangular(uint solves, int order, uint unit, global const REAL *t, long t_offset,
                       long t_down, long t_across, REAL sign, ulong columns, REAL alpha_re,
                       REAL alpha_im, global REAL *x, long x_offset, long x_down, long x_across)
{
#define RE(i, k) t[t_offset + (i) * t_down + (k) * t_across]
#define IM(i, k) (PARTS == 2 ? sign * t[t_offset + (i) * t_down + (k) * t_across + 1] : 0)
    const ulong first = get_global_id(0) * LANES;
    if (first >= columns)
        return;
    const int width = min((ulong)LANES, columns - first);
    x += x_offset + first * x_across;

    union {
        lanes rows[ORDER][PARTS];
        REAL reals[ORDER][PARTS][LANES];
    } own;
    for (int j = 0; j < LANES; j++)
        for (int i = 0; i < order; i++)
            UNROLLED (int part = 0; part < PARTS; part++)
                own.reals[i][part][j] = j < width ? x[i * x_down + j * x_across + part] : 0;
    for (int i = 0; i < order; i++)
        scale(own.rows[i], alpha_re, alpha_im);

    /* A row needs those above it: new for a solve, which goes down, and old for a product. */
    const int blocks = (order + ROWS - 1) / ROWS;
    for (int step = 0; step < blocks; step++) {
        const int top = ROWS * (solves ? step : blocks - 1 - step);
        const int height = min(ROWS, order - top);
        lanes sums[ROWS][PARTS];
        UNROLLED (int r = 0; r < ROWS; r++)
            UNROLLED (int part = 0; part < PARTS; part++)
                sums[r][part] = 0;
        for (int k = 0; k < top; k++)
            UNROLLED (int r = 0; r < ROWS; r++) {
                const int i = top + min(r, height - 1);
                add_term(sums[r], RE(i, k), IM(i, k), own.rows[k]);
            }

        /* A copy, because indexing `sums` by a variable would take it out of the registers. */
        lanes rest[ROWS][PARTS];
        UNROLLED (int r = 0; r < ROWS; r++)
            UNROLLED (int part = 0; part < PARTS; part++)
                rest[r][part] = sums[r][part];
        for (int done = 0; done < height; done++) {
            const int r = solves ? done : height - 1 - done, i = top + r;
            for (int k = top; k < i; k++)
                add_term(rest[r], RE(i, k), IM(i, k), own.rows[k]);
            if (!solves && !unit)
                scale(own.rows[i], RE(i, i), IM(i, i));
            UNROLLED (int part = 0; part < PARTS; part++)
                own.rows[i][part] += solves ? -rest[r][part] : rest[r][part];
            if (solves && !unit)
                divide(own.rows[i], RE(i, i), IM(i, i));
        }
    }

    for (int j = 0; j < width; j++)
        for (int i = 0; i < order; i++)
            UNROLLED (int part = 0; part < PARTS; part++)
                x[i * x_down + j * x_across + part] = own.reals[i][part][j];
}

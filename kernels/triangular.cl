/* trmm and trsm on a small triangle, in place. Compiled with REAL, PARTS (2 if elements are
 * complex), LANES, ORDER, and ROWS (0 for a CPU).
 *
 * Strides, which may be negative, present every case as one: T is lower triangular, with at most
 * ORDER rows, and stands on the left of X. A work-group takes LANES columns of X.
 * Nothing is multiplied by the zeros above the diagonal or by an inverse, so Inf and NaN go
 * only where they belong, and the solve is backward stable. */
#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif
#pragma OPENCL FP_CONTRACT ON

#define INLINE static inline __attribute__((always_inline))
#define UNROLLED _Pragma("unroll") for
#define JOIN_(a, b) a##b
#define JOIN(a, b) JOIN_(a, b)

/* What a work-item holds of one row. */
#if ROWS
typedef REAL lanes;
#else
typedef JOIN(REAL, LANES) lanes;
#endif

/* Vectors go by value, which also tells LLVM not to split those of 512 bits in two. */
INLINE lanes multiply_add(lanes a, lanes b, lanes c)
{
    return a * b + c;
}

/* sum += (re + i im) x */
INLINE void add_term(lanes *sum, REAL re, REAL im, const lanes *x)
{
    UNROLLED(int part = 0; part < PARTS; part++)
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
    UNROLLED(int part = 0; part < PARTS; part++)
    x[part] /= re;
}

#define RE(i, k) t[t_offset + (i)*t_down + (k)*t_across]
#define IM(i, k) (PARTS == 2 ? sign * t[t_offset + (i)*t_down + (k)*t_across + 1] : 0)

/* Offsets and strides count REALs. T's imaginary parts are multiplied by `sign`. A row needs those
 * above it: new for a solve, which goes down, and old for a product, which goes up. */
#define TRIANGULAR_KERNEL                                                                          \
    void triangular(uint solves, int order, uint unit, global const REAL *t, long t_offset,        \
                    long t_down, long t_across, REAL sign, ulong columns, REAL alpha_re,           \
                    REAL alpha_im, global REAL *x, long x_offset, long x_down, long x_across)

#if ROWS == 0

/* One work-item advances ROWS rows at a time, with its columns side by side in vectors. */
#undef ROWS
#define ROWS (8 / PARTS)

typedef union {
    lanes parts[PARTS];
    REAL reals[PARTS][LANES];
} row;

kernel TRIANGULAR_KERNEL
{
    const ulong first = get_group_id(0) * LANES;
    const int width = min((ulong)LANES, columns - first);
    x += x_offset + first * x_across;
    row own[ORDER];
    for (int i = 0; i < order; i++) {
        UNROLLED(int j = 0; j < LANES; j++)
        UNROLLED(int part = 0; part < PARTS; part++)
        own[i].reals[part][j] = j < width ? x[i * x_down + j * x_across + part] : 0;
        scale(own[i].parts, alpha_re, alpha_im);
    }
    const int blocks = (order + ROWS - 1) / ROWS;
    for (int step = 0; step < blocks; step++) {
        const int top = ROWS * (solves ? step : blocks - 1 - step);
        const int height = min(ROWS, order - top);
        lanes sums[ROWS][PARTS] = {{0}};
        for (int k = 0; k < top; k++)
            UNROLLED(int r = 0; r < ROWS; r++)
            {
                const int i = top + min(r, height - 1);
                add_term(sums[r], RE(i, k), IM(i, k), own[k].parts);
            }

        /* A copy, because indexing `sums` by a variable would take it out of the registers. */
        lanes rest[ROWS][PARTS];
        UNROLLED(int r = 0; r < ROWS; r++)
        UNROLLED(int part = 0; part < PARTS; part++)
        rest[r][part] = sums[r][part];
        for (int done = 0; done < height; done++) {
            const int r = solves ? done : height - 1 - done, i = top + r;
            for (int k = top; k < i; k++)
                add_term(rest[r], RE(i, k), IM(i, k), own[k].parts);
            if (!solves && !unit)
                scale(own[i].parts, RE(i, i), IM(i, i));
            UNROLLED(int part = 0; part < PARTS; part++)
            own[i].parts[part] += solves ? -rest[r][part] : rest[r][part];
            if (solves && !unit)
                divide(own[i].parts, RE(i, i), IM(i, i));
        }
    }
    for (int i = 0; i < order; i++)
        UNROLLED(int j = 0; j < LANES; j++)
    UNROLLED(int part = 0; part < PARTS; part++)
    if (j < width)
        x[i * x_down + j * x_across + part] = own[i].reals[part][j];
}

#else

/* A work-item holds ROWS rows of one column. Each step takes ROWS columns of T: the work-items on
 * the diagonal finish their rows and show them to those below. */
#define THREADS (ORDER / ROWS * LANES)
#define LOADS (ORDER * ROWS / THREADS)

/* ROWS elements of a column of the panel, loaded four reals at a time. */
typedef JOIN(REAL, 4) quad;
typedef union {
    quad quads[ROWS * PARTS / 4];
    REAL reals[ROWS][PARTS];
} segment;

INLINE void load_segment(segment *to, local const REAL *from)
{
    UNROLLED(int i = 0; i < ROWS * PARTS / 4; i++)
    to->quads[i] = ((local const quad *)from)[i];
}

#define ELEMENT(r) of_t.reals[r][0], PARTS == 2 ? of_t.reals[r][PARTS - 1] : 0

kernel __attribute__((reqd_work_group_size(THREADS, 1, 1))) TRIANGULAR_KERNEL
{
    local REAL panel[ROWS][(ORDER + 4) * PARTS] __attribute__((aligned(32))),
        shown[ROWS][PARTS][LANES];
    const int lane = get_local_id(0) % LANES, own = get_local_id(0) / LANES * ROWS;
    const ulong column = get_group_id(0) * LANES + lane;
    const int height = column < columns ? order - own : 0, last = (order - 1) / ROWS * ROWS;
    /* Where this work-item's first load lies in a panel, and the way to its next. Neighbours read
     * side by side. */
    const uint item = get_local_id(0);
    const bool by_columns = abs(t_down) <= abs(t_across);
    const int2 start =
        by_columns ? (int2)(item % ORDER, item / ORDER) : (int2)(item / ROWS, item % ROWS);
    const int2 apart = by_columns ? (int2)(0, THREADS / ORDER) : (int2)(THREADS / ROWS, 0);
    const long stride = apart.x * t_down + apart.y * t_across;
    x += x_offset + column * x_across + own * x_down;

    segment of_t;
    REAL rows[ROWS][PARTS], next[LOADS][PARTS] = {{0}};
    UNROLLED(int r = 0; r < ROWS; r++)
    {
        UNROLLED(int part = 0; part < PARTS; part++)
        rows[r][part] = r < height ? x[r * x_down + part] : 0;
        scale(rows[r], alpha_re, alpha_im);
    }
    /* The first round only loads. A solve's panel is negated. */
    for (int step = -ROWS; step <= last; step += ROWS) {
        const int top = solves ? step : last - step, ahead = solves ? top + ROWS : top - ROWS;
        global const REAL *from = &RE(start.x, ahead + start.y);
        int2 at = start;
        UNROLLED(int load = 0; load < LOADS; load++, at += apart, from += stride)
        {
            const bool is_stored = at.x < order && (uint)(ahead + at.y) < at.x + !unit;
            const REAL factor = solves && at.x != top + at.y ? -1 : 1;
            UNROLLED(int part = 0; part < PARTS; part++)
            {
                panel[at.y][at.x * PARTS + part] = (part ? sign : 1) * factor * next[load][part];
                next[load][part] = is_stored ? from[part] : !part;
            }
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        if (own == top && solves) {
            UNROLLED(int k = 0; k < ROWS; k++)
            {
                load_segment(&of_t, &panel[k][own * PARTS]);
                if (!unit)
                    divide(rows[k], ELEMENT(k));
                UNROLLED(int r = 0; r < ROWS; r++)
                if (r > k)
                    add_term(rows[r], ELEMENT(r), rows[k]);
            }
        }
        if (own == top)
            UNROLLED(int r = 0; r < ROWS; r++)
        UNROLLED(int part = 0; part < PARTS; part++)
        shown[r][part][lane] = rows[r][part];
        barrier(CLK_LOCAL_MEM_FENCE);
        if (own == top && !solves) {
            UNROLLED(int k = ROWS - 1; k >= 0; k--)
            {
                load_segment(&of_t, &panel[k][own * PARTS]);
                UNROLLED(int r = 0; r < ROWS; r++)
                if (r > k)
                    add_term(rows[r], ELEMENT(r), rows[k]);
                if (!unit)
                    scale(rows[k], ELEMENT(k));
            }
        } else if (step >= 0 && top < own && own < order) {
            _Pragma("unroll 4") for (int k = 0; k < ROWS; k++)
            {
                load_segment(&of_t, &panel[k][own * PARTS]);
                const REAL above[2] = {shown[k][0][lane], shown[k][PARTS - 1][lane]};
                UNROLLED(int r = 0; r < ROWS; r++)
                add_term(rows[r], ELEMENT(r), above);
            }
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    UNROLLED(int r = 0; r < ROWS; r++)
    UNROLLED(int part = 0; part < PARTS; part++)
    if (r < height)
        x[r * x_down + part] = rows[r][part];
}

#endif

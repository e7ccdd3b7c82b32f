/* Unblocked factorisations of a few columns. Follows number.cl. Compiled with THREADS, LEAF (the
 * most columns of LU and QR), CHOLESKY_LEAF and SPINS.
 *
 * LU and QR share the rows among work-groups, and go in phases. Phase c ends column c - 1, with
 * what all groups found in the phase before, and then begins column c. A launch runs the phases
 * from `first` to `last`. Without SPINS, more than one of them needs a single group.
 *
 * No barrier stands under a condition, which PoCL 3 compiles wrongly. */
#define PANEL_KERNEL kernel __attribute__((reqd_work_group_size(THREADS, 1, 1))) void
#define ITEM ((int)get_local_id(0))
#define GROUP ((int)get_group_id(0))
#define GROUPS ((int)get_num_groups(0))
#define BOTH_FENCES (CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)

/* `arrivals` only grows. What the groups tell each other follows, for even and odd phases. */
typedef struct {
    int gave_up, arrivals, padding[14];
} meeting;

/* OpenCL does not promise that groups run together, so the wait gives up after some seconds. */
INLINE void wait_for_groups(volatile global meeting *all, int arrivals, bool is_needed)
{
    barrier(BOTH_FENCES);
#if SPINS
    if (ITEM == 0 && GROUPS > 1 && is_needed) {
        __asm__ volatile("red.release.gpu.global.add.s32 [%0], 1;"
                         :
                         : "l"(&all->arrivals)
                         : "memory");
        for (int seen = 0, turns = 0; seen < arrivals; turns++) {
            __asm__ volatile("ld.acquire.gpu.global.s32 %0, [%1];"
                             : "=r"(seen)
                             : "l"(&all->arrivals)
                             : "memory");
            if (turns % 64 == 63 && (all->gave_up || turns > 1 << 23)) {
                all->gave_up = 1;
                break;
            }
        }
    }
    barrier(BOTH_FENCES);
#endif
}

/* The rows of this group. */
INLINE int2 find_rows(int rows)
{
    const long each = (rows - 1) / GROUPS + 1;
    return (int2)(min(GROUP * each, (long)rows), min((GROUP + 1) * each, (long)rows));
}

/* A row from column c on. It is loaded whole before any of it is stored, or each load would wait
 * for the store before it. */
INLINE void load_row(number *values, global const number *row, ulong ld, int c, int columns)
{
    row += c * ld;
    UNROLLED(int j = 0; j < LEAF; j++, row += ld)
    values[j] = j < columns - c ? *row : 0;
}

INLINE void store_row(global number *row, ulong ld, int c, int columns, const number *values)
{
    row += c * ld;
    UNROLLED(int j = 0; j < LEAF; j++, row += ld)
    if (j < columns - c)
        *row = values[j];
}

/* Drops column c - 1 from a row, and takes `factor` times `other` from the rest. */
INLINE void update_row(number *values, int c, number factor, local const number *other)
{
    UNROLLED(int j = 0; j < LEAF - 1; j++)
    values[j] = values[j + 1] - times(factor, other[c + j]);
}

INLINE number sum_of(local const number *terms, int count)
{
    number sum = 0;
    UNROLLED(int i = 0; i < count; i++)
    sum += terms[i];
    return sum;
}

/* ---- LU ---- */

typedef struct {
    REAL magnitude;
    int position, row;
} candidate;

/* NaN is the largest, so that a search always ends with a row. */
INLINE candidate as_candidate(number value, int position, int row)
{
    const REAL magnitude = fabs(RE(value)) + fabs(IM(value));
    return (candidate){magnitude == magnitude ? magnitude : INFINITY, position, row};
}

/* Of equals, LAPACK takes the first. */
INLINE candidate better(candidate a, candidate b)
{
    return b.magnitude > a.magnitude || (b.magnitude == a.magnitude && b.position < a.position) ? b
                                                                                                : a;
}

INLINE candidate best_in_group(local candidate *shared, candidate own)
{
    shared[ITEM] = own;
    UNROLLED(int apart = THREADS / 4; apart > 0; apart /= 4)
    {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (ITEM < apart)
            shared[ITEM] = better(better(shared[ITEM], shared[ITEM + apart]),
                                  better(shared[ITEM + 2 * apart], shared[ITEM + 3 * apart]));
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    return shared[0];
}

/* Pivots count from `first_pivot`. */
#define LU_KERNEL                                                                                  \
    PANEL_KERNEL lu(global number *a, ulong offset, ulong ld, int rows, int columns, int first,    \
                    int last, volatile global meeting *all, int arrivals, global int *pivots,      \
                    ulong pivots_offset, int first_pivot, global int *positions)

#if THREADS == 1

INLINE void exchange(global number *a, ulong ld, int columns, int row, int other)
{
    for (int j = 0; j < columns; j++, a += ld) {
        const number kept = a[row];
        a[row] = a[other];
        a[other] = kept;
    }
}

/* From row `top` down, x loses its elements k to k + count times those columns. */
INLINE void subtract_columns(global number *x, global const number *a, ulong ld, long top,
                             long rows, int k, int count)
{
    number factors[4];
    UNROLLED(int j = 0; j < count; j++)
    factors[j] = x[k + j];
    _Pragma("clang loop vectorize(assume_safety)") for (long i = top; i < rows; i++)
    {
        number value = x[i];
        UNROLLED(int j = 0; j < count; j++)
        value -= times(a[i + (k + j) * ld], factors[j]);
        x[i] = value;
    }
}

/* A CPU goes down the columns, left-looking, and at last puts the rows back for swap_rows. */
LU_KERNEL
{
    a += offset;
    pivots += pivots_offset;
    for (int c = 0; c < columns; c++) {
        global number *const x = a + c * ld;
        for (int k = 0; k < c; k++)
            subtract_columns(x, a, ld, k + 1, c, k, 1);
        for (int k = 0; k + 4 <= c; k += 4)
            subtract_columns(x, a, ld, c, rows, k, 4);
        for (int k = c & ~3; k < c; k++)
            subtract_columns(x, a, ld, c, rows, k, 1);
        candidate best = {-1, 0, 0};
        for (int i = c; i < rows; i++)
            if (__builtin_expect(!(fabs(RE(x[i])) + fabs(IM(x[i])) <= best.magnitude), 0))
                best = better(best, as_candidate(x[i], i, i));
        pivots[c] = first_pivot + best.row;
        exchange(a, ld, columns, c, best.row);
        const number pivot = x[c];
        for (long i = c + 1; i < (is_zero(pivot) ? 0 : rows); i++)
            x[i] = over(x[i], pivot);
    }
    for (int c = columns - 1; c >= 0; c--)
        exchange(a, ld, columns, c, pivots[c] - first_pivot);
}

#else

/* Rows stay where they are, for swap_rows to move afterwards: `positions` has where the exchanges
 * so far would have put each. So nothing writes a pivot's row while all groups read it. */
LU_KERNEL
{
    local candidate shared[2][THREADS];
    local number upper[2 * LEAF];
    volatile global candidate *const found = (volatile global candidate *)(all + 1);
    const candidate none = {-1, 0, 0};
    const int2 own = find_rows(rows);
    /* A work-item's only row stays in its registers. Others need it only if it is a candidate. */
    const bool is_kept = own.y - own.x <= THREADS;
    number values[LEAF];
    int position = 0;
    a += offset;
    for (int j = columns + ITEM; j < 2 * LEAF; j += THREADS)
        upper[j] = 0;
    for (int c = first; c <= last; c++) {
        candidate pivot = none;
        for (int g = ITEM; c > 0 && g < GROUPS; g += THREADS) {
            volatile global const candidate *const theirs = &found[(~c & 1) * GROUPS + g];
            /* After a wait that gave up, or a launch that failed, it may be garbage. */
            pivot = better(pivot, (candidate){theirs->magnitude, min(theirs->position, rows - 1),
                                              clamp(theirs->row, 0, rows - 1)});
        }
        pivot = best_in_group(shared[0], pivot);
        for (int j = c - 1 + ITEM; c > 0 && j < columns; j += THREADS)
            upper[j] = ((volatile global number *)a)[pivot.row + j * ld];
        if (c > 0 && ITEM == 0 && GROUP == 0)
            pivots[pivots_offset + c - 1] = first_pivot + pivot.position;
        barrier(CLK_LOCAL_MEM_FENCE);

        candidate best = none;
        for (int i = own.x + ITEM; i < own.y; i += THREADS) {
            if (c == first || !is_kept) {
                position = c == 0 ? i : positions[i];
                load_row(values, a + i, ld, max(c - 1, 0), columns);
            }
            if (c > 0)
                position = i == pivot.row ? c - 1 : position == c - 1 ? pivot.position : position;
            if (c == last || !is_kept)
                positions[i] = position;
            if (position < c)
                continue;
            if (c > 0) {
                const number lower =
                    is_zero(upper[c - 1]) ? values[0] : over(values[0], upper[c - 1]);
                a[i + (c - 1) * ld] = lower;
                update_row(values, c, lower, upper);
                if (c == last || !is_kept)
                    store_row(a + i, ld, c, columns, values);
            }
            best = better(best, as_candidate(values[0], position, i));
        }
        best = best_in_group(shared[1], best);
        if (is_kept && best.magnitude >= 0 && best.row == own.x + ITEM)
            store_row(a + best.row, ld, c, columns, values);
        if (ITEM == 0 && c < columns) {
            volatile global candidate *const ours = &found[(c & 1) * GROUPS + GROUP];
            ours->magnitude = best.magnitude;
            ours->position = best.position;
            ours->row = best.row;
        }
        wait_for_groups(all, arrivals += GROUPS, c < last);
    }
}

#endif

/* ---- QR ---- */

#define LANES (THREADS > LEAF ? THREADS / LEAF : 1) /* work-items that share a column's sum */
#define EXPONENT_LIMIT (sizeof(REAL) == 4 ? 126 : 1022)

/* A group's rows of column c below the diagonal, times `scale` and conjugated, into each later
 * column, and into themselves. The scale keeps the squares in range. The record after all the
 * groups' has the diagonal's row. */
typedef struct {
    number dots[LEAF], scale;
} record;

INLINE REAL least_in_group(local REAL *shared, REAL own)
{
    shared[ITEM] = own;
    UNROLLED(int apart = THREADS / 4; apart > 0; apart /= 4)
    {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (ITEM < apart)
            shared[ITEM] = fmin(fmin(shared[ITEM], shared[ITEM + apart]),
                                fmin(shared[ITEM + 2 * apart], shared[ITEM + 3 * apart]));
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    return shared[0];
}

/* What LAPACK's larfg finds. The vector is the column times `scale`, times `inverse`. */
typedef struct {
    number tau, inverse;
    REAL beta, scale;
} reflector;

INLINE reflector find_reflector(number diagonal, REAL squares, REAL scale)
{
    const number alpha = diagonal * scale;
    const REAL beta =
        -copysign(sqrt(RE(alpha) * RE(alpha) + IM(alpha) * IM(alpha) + squares), RE(alpha));
    const number pivot = alpha - NUMBER(beta, 0);
    const number tau = is_zero(NUMBER(squares, IM(alpha))) ? 0 : -pivot / beta;
    return (reflector){tau, over(NUMBER(1, 0), pivot), beta / scale, scale};
}

/* Ends column c - 1 in one row. Returns the row's value in column c. */
INLINE number reflect_row(global number *row, ulong ld, int c, int columns, bool is_diagonal,
                          reflector h, local const number *weights)
{
    if (c == 0 || is_zero(h.tau))
        return c < columns ? row[c * ld] : 0;
    number values[LEAF];
    load_row(values, row, ld, c - 1, columns);
    const number v = is_diagonal ? NUMBER(1, 0) : times(values[0] * h.scale, h.inverse);
    row[(c - 1) * ld] = is_diagonal ? NUMBER(h.beta, 0) : v;
    update_row(values, c, v, weights);
    store_row(row, ld, c, columns, values);
    return values[0];
}

PANEL_KERNEL qr(global number *a, ulong offset, ulong ld, int rows, int columns, int first,
                int last, volatile global meeting *all, int arrivals, global number *tau,
                ulong tau_offset)
{
    local REAL shared[2][THREADS];
    local number partial[LEAF][LANES], weights[2 * LEAF];
    const int2 own = find_rows(rows);
    a += offset;
    for (int j = columns + ITEM; j < 2 * LEAF; j += THREADS)
        weights[j] = 0;
    for (int c = first; c <= last; c++) {
        volatile global record *const theirs =
            (volatile global record *)(all + 1) + (~c & 1) * (GROUPS + 1);
        volatile global record *const ours =
            (volatile global record *)(all + 1) + (c & 1) * (GROUPS + 1);
        const int p = max(c - 1, 0), reports = c > 0 ? GROUPS : 0;
        const number diagonal = theirs[GROUPS].dots[p];
        REAL scale = INFINITY;
        for (int g = ITEM; g < reports; g += THREADS)
            scale = fmin(scale, RE(theirs[g].scale));
        scale = least_in_group(shared[0], scale);
        for (int at = p * LANES + ITEM; at < columns * LANES; at += THREADS) {
            number sum = 0;
            _Pragma("unroll 4") for (int g = (uint)at % LANES; g < reports; g += LANES)
            {
                const REAL ratio = scale / RE(theirs[g].scale);
                sum += theirs[g].dots[at / LANES] * ratio * (at / LANES == p ? ratio : 1);
            }
            partial[at / LANES][(uint)at % LANES] = sum;
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        const reflector h = find_reflector(diagonal, RE(sum_of(partial[p], LANES)), scale);
        for (int j = c + ITEM; j < columns; j += THREADS)
            weights[j] =
                times(conjugate(h.tau), theirs[GROUPS].dots[j] +
                                            times(sum_of(partial[j], LANES), conjugate(h.inverse)));
        if (c > 0 && ITEM == 0 && GROUP == 0)
            tau[tau_offset + p] = h.tau;
        barrier(CLK_LOCAL_MEM_FENCE);

        REAL largest = 0;
        for (int i = max(own.x, p) + ITEM; i < own.y; i += THREADS) {
            const number next = reflect_row(a + i, ld, c, columns, i == p, h, weights);
            largest = i >= c ? fmax(largest, fmax(fabs(RE(next)), fabs(IM(next)))) : largest;
        }
        scale = least_in_group(
            shared[1], ldexp((REAL)1, -clamp(ilogb(largest), -EXPONENT_LIMIT, EXPONENT_LIMIT)));
        barrier(CLK_GLOBAL_MEM_FENCE);
        for (int at = c * LANES + ITEM; at < columns * LANES; at += THREADS) {
            const int j = at / LANES;
            number sum = 0;
            _Pragma("unroll 8") for (int i = max(own.x, c + 1) + (uint)at % LANES; i < own.y;
                                     i += LANES) sum +=
                times(conjugate(a[i + c * ld] * scale), a[i + j * ld] * (j == c ? scale : 1));
            partial[j][(uint)at % LANES] = sum;
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int j = c + ITEM; j < columns; j += THREADS) {
            ours[GROUP].dots[j] = sum_of(partial[j], LANES);
            if (GROUP == 0)
                ours[GROUPS].dots[j] = a[c + j * ld];
        }
        if (ITEM == 0)
            ours[GROUP].scale = NUMBER(scale, 0);
        wait_for_groups(all, arrivals += GROUPS, c < last);
    }
}

/* ---- Cholesky ---- */

/* The lower triangle, left-looking, in one group. A pivot that is not positive stays as it is. */
PANEL_KERNEL cholesky(global number *a, ulong offset, ulong ld, int order)
{
    enum { DOWN = THREADS < CHOLESKY_LEAF ? THREADS : CHOLESKY_LEAF, TEAMS = THREADS / DOWN };
    local number l[CHOLESKY_LEAF][CHOLESKY_LEAF], partial[CHOLESKY_LEAF][TEAMS];
    const int x = (uint)ITEM % DOWN, team = ITEM / DOWN;
    a += offset;
    _Pragma("unroll 8") for (int j = team; j < order; j += TEAMS) for (int i = j + x; i < order;
                                                                       i += DOWN) l[j][i] =
        a[i + j * ld];
    for (int c = 0; c < order; c++) {
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int i = c + x; i < order; i += DOWN) {
            number sum = team == 0 ? l[c][i] : 0;
            _Pragma("unroll 4") for (int k = team; k < c; k += TEAMS) sum -=
                times(l[k][i], conjugate(l[k][c]));
            partial[i][team] = sum;
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int i = c + ITEM; i < order; i += THREADS) {
            const REAL pivot = RE(sum_of(partial[c], TEAMS)), root = pivot > 0 ? sqrt(pivot) : 1;
            l[c][i] =
                i > c ? sum_of(partial[i], TEAMS) / root : NUMBER(pivot > 0 ? root : pivot, 0);
        }
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int j = team; j < order; j += TEAMS)
        for (int i = j + x; i < order; i += DOWN)
            a[i + j * ld] = l[j][i];
}

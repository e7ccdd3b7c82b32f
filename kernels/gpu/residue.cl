/* gemm by 8-bit residues (Ozaki scheme II), all but the integer product itself. Follows gpu.cl.
 * docs/residues.md has the method and its bound, and blas/backends/residue/moduli.h the constants.
 *
 * A line is a row of A or a column of B. A plane is the residues for one modulus; a complex factor
 * has two for each. After the guarded kernel's chunks, a packed factor holds
 *
 *   verdicts    a byte for each VERDICT_LINES lines: 1 if the guard refuses any of them
 *   exponents   an int for each line: the power of two that scales it
 *   residues    [panel][plane][step] chunks, each [slab][line][16 bytes of depth]
 *
 * The sums are bytes too: [block][plane][tile] in tiles of 16 x 8, down a block and then across. A
 * tile is 32 words, as the tensor cores lay it out. */
#define PLANES (MODULUS_COUNT * PARTS)
#define VERDICT_LINES (GUARD_LINES / 8)
#define BLOCK_WORDS (BLOCK_M * BLOCK_N / 4)

#if PACK_THREADS % VERDICT_LINES || BLOCK_WORDS % PACK_THREADS || BLOCK_K % 16 ||                  \
    A_CHUNK_BYTES != BLOCK_M * BLOCK_K || B_CHUNK_BYTES != BLOCK_N * BLOCK_K ||                    \
    A_CHUNK_BYTES % (4 * PACK_THREADS) || B_CHUNK_BYTES % (4 * PACK_THREADS)
#error "the config does not match the residues' layout"
#endif

#if REAL_BYTES == 8
#define EPSILON DBL_EPSILON
#define NORM_LIMIT 0x1p100 /* square roots are taken in float */
#define POWER_OF_TWO(exponent) as_double((ulong)((exponent) + 1023) << 52)
#else
#define EPSILON FLT_EPSILON
#define NORM_LIMIT 0x1p40f /* no square, scale or sum leaves the range */
#define POWER_OF_TWO(exponent) as_float(((exponent) + 127) << 23)
#endif

constant uint moduli[] = {MODULI}, roots[] = {ROOTS};
constant uint weights[] = {WEIGHTS}, minus_range[] = {MINUS_RANGE};

/* sum + the dot product of two words' bytes. ptx.cl or the portable product defines it. */
INLINE uint add_dot(uint a, uint b, uint sum);

typedef struct {
    global uchar *verdicts;
    global int *exponents;
    global uchar *residues;
} packed_factor;

#define PACKED_PARAMETERS(p)                                                                       \
    p##_bytes, ulong p##_verdicts, ulong p##_exponents, ulong p##_residues
#define PACKED(p)                                                                                  \
    ((packed_factor){(global uchar *)p##_bytes + p##_verdicts,                                     \
                     (global int *)(p##_bytes + p##_exponents),                                    \
                     (global uchar *)p##_bytes + p##_residues})

/* ---- The guard ---- */

#define LANES (PACK_THREADS / VERDICT_LINES) /* work-items that share a line */
#define BATCH 8                              /* reals that each has in flight */

/* Of a line's magnitudes. */
typedef struct {
    REAL squares, values;
    float roots;
} moments;

/* Scaled, a line has a mean magnitude v, and its magnitudes' square roots have a mean r. If two
 * lines pass, rounding them to integers costs their product at most 1.44 epsilons of |a| |b|.
 * NaN, Inf and a line of zeros fail. */
INLINE bool is_accurate(moments line, uint depth, int *exponent)
{
    const REAL norm = sqrt(line.squares);
    if (!(norm > 1 / NORM_LIMIT && norm < NORM_LIMIT))
        return false;
    *exponent = ilogb((REAL)RADIUS / norm);
    const REAL scale = POWER_OF_TWO(*exponent), r = (REAL)line.roots / depth;
    const REAL v = line.values / depth * scale, g = 2 * r * r * scale - v;
    return sqrt(v * v + 4 / (EPSILON * EPSILON)) <= 2.4f * g;
}

kernel GROUP_OF(PACK_THREADS) void judge(FACTOR_PARAMETERS(f),
                                         global uchar *restrict PACKED_PARAMETERS(to))
{
    local moments shares[LANES][VERDICT_LINES];
    local uint refused;
    const factor from = FACTOR(f);
    /* Neighbours read along whichever way the source runs. */
    const uint item = get_local_id(0), top = get_group_id(0) * VERDICT_LINES;
    const uint line = from.extent_stride == 1 ? item % VERDICT_LINES : item / LANES;
    const uint lane = from.extent_stride == 1 ? item / VERDICT_LINES : item % LANES;

    moments sum = {0, 0, 0};
    ROLLED (uint d = lane * PARTS; d < from.depth; d += LANES * BATCH) {
        REAL x[BATCH];
        UNROLLED (uint i = 0; i < BATCH; i++)
            x[i] = fabs(element(from, top + line, d + i / PARTS * PARTS * LANES + i % PARTS));
        UNROLLED (uint i = 0; i < BATCH; i++)
            sum = (moments){fma(x[i], x[i], sum.squares), sum.values + x[i],
                            sum.roots + sqrt((float)x[i])};
    }
    shares[lane][line] = sum;
    if (item == 0)
        refused = 0;
    barrier(CLK_LOCAL_MEM_FENCE);

    if (item < VERDICT_LINES && top + item < from.extent) {
        moments all = {0, 0, 0};
        for (uint i = 0; i < LANES; i++) {
            const moments share = shares[i][item];
            all = (moments){all.squares + share.squares, all.values + share.values,
                            all.roots + share.roots};
        }
        int exponent = 0;
        if (!is_accurate(all, from.depth, &exponent))
            atomic_or(&refused, 1);
        PACKED(to).exponents[top + item] = exponent;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    if (item == 0)
        PACKED(to).verdicts[get_group_id(0)] = refused;
}

/* How many of the lines from `begin` to `end` are accepted. */
INLINE uint accepted_lines(packed_factor p, uint begin, uint end)
{
    uint count = 0;
    for (uint next; begin < end; begin = next) {
        next = min((begin / GUARD_LINES + 1) * GUARD_LINES, end);
        count += is_accepted(p.verdicts, begin) ? next - begin : 0;
    }
    return count;
}

/* One work-item adds up the terms that residues multiply. */
kernel void count(uint m, uint n, uint k, global const uchar *restrict PACKED_PARAMETERS(a),
                  global const uchar *restrict PACKED_PARAMETERS(b), global ulong *restrict terms)
{
    *terms += (ulong)accepted_lines(PACKED(a), 0, m) * accepted_lines(PACKED(b), 0, n) * k;
}

/* ---- Packing ---- */

/* A number under 2^19 that is congruent to times (biased - 2^63). All else here is constant. */
INLINE uint congruent(ulong biased, uint times, uint modulus)
{
    uint powers[2] = {0, 0}, power = times;
    UNROLLED (uint i = 0; i < 8; i++) {
        powers[i / 4] |= power << i % 4 * 8;
        power = power * 256 % modulus;
    }
    const uint bias = modulus - (powers[1] >> 24) * 128 % modulus;
    return add_dot(biased >> 32, powers[1], add_dot(biased, powers[0], bias));
}

/* For x under 2^24. */
INLINE uint small_residue(uint x, uint modulus)
{
    return x - mul_hi(x, UINT_MAX / modulus + 1) * modulus;
}

/* Where j j = -1, x + iy becomes x + jy and x - jy, which multiply apart. */
INLINE uint residue_of(const ulong z[PARTS], uint plane)
{
    const uint modulus = moduli[plane / PARTS], x = congruent(z[0], 1, modulus);
    if (PARTS == 1)
        return small_residue(x, modulus);
    const uint jy = congruent(z[PARTS - 1], roots[plane / PARTS], modulus);
    return small_residue(plane % 2 ? x + (modulus << 13) - jy : x + jy, modulus);
}

/* A work-item makes one word of a chunk, in every plane. */
INLINE void pack(factor from, packed_factor to, uint lines)
{
    const uint words = lines * BLOCK_K / 4, groups = words / PACK_THREADS, group = get_group_id(0);
    const uint steps = pieces_of(from.depth / PARTS, BLOCK_K);
    const uint panel = group / groups / steps, step = group / groups % steps;
    const uint word = group % groups * PACK_THREADS + (uint)get_local_id(0);
    const uint e = panel * lines + word / 4 % lines;
    const uint d = step * BLOCK_K + word / 4 / lines * 16 + word % 4 * 4;
    if (e >= from.extent || !is_accepted(to.verdicts, e))
        return;

    const REAL scale = POWER_OF_TWO(to.exponents[e]);
    ulong z[4][PARTS];
    UNROLLED (uint i = 0; i < 4 * PARTS; i++)
        z[i / PARTS][i % PARTS] =
            convert_long_rte(element(from, e, d * PARTS + i) * scale) ^ 1UL << 63;

    global uint *const first =
        (global uint *)to.residues + ((ulong)panel * PLANES * steps + step) * words + word;
    UNROLLED (uint plane = 0; plane < PLANES; plane++)
        first[plane * steps * words] = residue_of(z[0], plane) + (residue_of(z[1], plane) << 8) +
                                       (residue_of(z[2], plane) << 16) +
                                       (residue_of(z[3], plane) << 24);
}

kernel GROUP_OF(PACK_THREADS) void pack_a(FACTOR_PARAMETERS(f),
                                          global uchar *restrict PACKED_PARAMETERS(to))
{
    pack(FACTOR(f), PACKED(to), BLOCK_M);
}

kernel GROUP_OF(PACK_THREADS) void pack_b(FACTOR_PARAMETERS(f),
                                          global uchar *restrict PACKED_PARAMETERS(to))
{
    pack(FACTOR(f), PACKED(to), BLOCK_N);
}

/* ---- What the products share ---- */

/* The grid's first dimension counts blocks from `first` on, and its second shares out the planes. */
#define PRODUCT_KERNEL                                                                             \
    kernel GROUP_OF(THREADS) void multiply(uint m, uint n, uint k, uint first,                     \
                                           global const uchar *restrict PACKED_PARAMETERS(a),      \
                                           global const uchar *restrict PACKED_PARAMETERS(b),      \
                                           global uint *restrict sums)

/* This group's planes of one block. Their chunks follow each other. */
typedef struct {
    block_task chunks; /* only a, b and steps */
    uint steps;        /* in one plane */
    uint plane, end;
    global uint *sums; /* of the block */
    bool is_refused;
} planes_task;

INLINE planes_task find_planes(uint m, uint n, uint k, uint first, packed_factor a, packed_factor b,
                               global uint *sums)
{
    const uint2 place = place_of_block(m, n, first + get_group_id(0)), planes = find_slice(PLANES);
    const uint steps = pieces_of(k, BLOCK_K), top = place.x * BLOCK_M, left = place.y * BLOCK_N;
    const planes_task task = {
        {a.residues + (ulong)(place.x * PLANES + planes.x) * steps * A_CHUNK_BYTES,
         b.residues + (ulong)(place.y * PLANES + planes.x) * steps * B_CHUNK_BYTES,
         planes.y * steps},
        steps,
        planes.x,
        planes.x + planes.y,
        sums + (ulong)get_group_id(0) * PLANES * BLOCK_WORDS,
        accepted_lines(a, top, min(top + BLOCK_M, m)) == 0 ||
            accepted_lines(b, left, min(left + BLOCK_N, n)) == 0};
    return task;
}

#define THESE_PLANES find_planes(m, n, k, first, PACKED(a), PACKED(b), sums)

/* The row and column in its block of a word's i-th sum. */
INLINE uint2 place_of_sum(uint word, uint i)
{
    return (uint2)(word / 32 % (BLOCK_M / 16) * 16 + word % 32 / 4 + i / 2 * 8,
                   word / 32 / (BLOCK_M / 16) * 8 + word % 4 * 2 + i % 2);
}

/* Reduces `tiles` neighbouring tiles' sums, which are under 2^31, to a byte each. The quotient is
 * sometimes one short, but never where that would leave more than 255. */
INLINE void store_residues(planes_task task, uint plane, uint word, uint tiles, const uint sum[])
{
    const uint modulus = moduli[plane / PARTS], reciprocal = (1UL << 38) / modulus;
    UNROLLED (uint tile = 0; tile < tiles; tile++) {
        uint bytes = 0;
        UNROLLED (uint i = 0; i < 4; i++) {
            const uint x = sum[4 * tile + i];
            bytes += (x - (mul_hi(x, reciprocal) >> 6) * modulus) << 8 * i;
        }
        task.sums[plane * BLOCK_WORDS + word + tile * 2 * BLOCK_M] = bytes;
    }
}

/* ---- Reconstruction ---- */

/* The Chinese remainder theorem, for one part of a word's i-th sum, in units of 2^(RANGE_BITS - 64).
 * The weights are cut short, so the last 16 bits are noise. Rounding them off keeps integers exact.
 */
INLINE REAL rebuild(const uint words[PLANES], uint i, uint part)
{
    ulong limbs[LIMBS] = {1 << 15};
    UNROLLED (uint which = 0; which < MODULUS_COUNT; which++) {
        const uint u = words[which * PARTS] >> 8 * i & 255;
        const uint w = words[which * PARTS + PARTS - 1] >> 8 * i & 255;
        const uint residue = PARTS == 1 ? u : part == 0 ? u + w : u + 2 * moduli[which] - w;
        UNROLLED (uint limb = 0; limb < LIMBS; limb++)
            limbs[limb] += (ulong)residue * weights[(part * MODULUS_COUNT + which) * LIMBS + limb];
    }
    const uint wraps = (float)limbs[LIMBS - 1] * (1.f / -minus_range[LIMBS - 1]) + 0.5f;
    UNROLLED (uint limb = 0; limb < LIMBS; limb++)
        limbs[limb] += (ulong)wraps * minus_range[limb];

    const ulong top = (limbs[LIMBS - 1] << 32) + limbs[LIMBS - 2];
    if (LIMBS == 2)
        return as_long(top & ~0xffffUL);
    /* Both terms are exact, so the sum rounds once. */
    const ulong high = top + (limbs[0] >> 32);
    const uint low = ((uint)high & 0x7ff) << 16 | (uint)limbs[0] >> 16;
    return fma((REAL)low, (REAL)0x1p-16f, (REAL)as_long(high & ~0x7ffUL));
}

/* A work-item takes one word of every plane. C counts reals. */
kernel GROUP_OF(PACK_THREADS) void reconstruct(uint m, uint n, uint first,
                                               global const uchar *restrict PACKED_PARAMETERS(a),
                                               global const uchar *restrict PACKED_PARAMETERS(b),
                                               global const uint *restrict sums, REAL alpha,
                                               REAL beta, global REAL *restrict c, ulong c_offset,
                                               ulong ldc)
{
    const uint groups = BLOCK_WORDS / PACK_THREADS, block = (uint)get_group_id(0) / groups;
    const uint word = (uint)get_group_id(0) % groups * PACK_THREADS + (uint)get_local_id(0);
    const uint2 corner = place_of_block(m, n, first + block) * (uint2)(BLOCK_M, BLOCK_N);
    const uint2 start = corner + place_of_sum(word, 0);
    if (start.x >= m || start.y >= n || !is_accepted(PACKED(a).verdicts, start.x) ||
        !is_accepted(PACKED(b).verdicts, start.y))
        return;

    uint words[PLANES];
    UNROLLED (uint plane = 0; plane < PLANES; plane++)
        words[plane] = (sums + (ulong)block * PLANES * BLOCK_WORDS + word)[plane * BLOCK_WORDS];
    UNROLLED (uint i = 0; i < 4; i++) {
        const uint2 at = corner + place_of_sum(word, i);
        if (at.x >= m || at.y >= n)
            continue;
        const REAL row_unit = POWER_OF_TWO(RANGE_BITS - 64 - PACKED(a).exponents[at.x]);
        const REAL column_unit = POWER_OF_TWO(-PACKED(b).exponents[at.y]);
        global REAL *const z = c + c_offset + at.x * PARTS + at.y * ldc;
        UNROLLED (uint part = 0; part < PARTS; part++)
            z[part] = fma(alpha, rebuild(words, i, part) * row_unit * column_unit,
                          beta != 0 ? beta * z[part] : 0);
    }
}

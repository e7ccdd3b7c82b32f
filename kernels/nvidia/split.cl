/* Floats for the tensor cores. Follows ptx.cl.
 *
 * With PIECES = 3, a float is the exact sum of three BF16 numbers, each under 2^-8 of the one
 * before. Six of their nine products carry all but half a unit in the last place. Tensor cores
 * truncate as they add, so a chunk's products go in smallest first, and their total then joins an
 * ordinary float sum. With PIECES = 1, a float is rounded to TF32.
 *
 * A chunk is [piece][slab][row][16 bytes of depth], which both ldmatrix and wgmma read without bank
 * conflicts. An instruction takes a slice: two slabs. A split chunk ends with the range of its
 * exponents. Where two chunks' products could overflow or underflow, or a value cannot be split
 * (Inf, NaN, the very largest and smallest), that one step takes plain multiply-add instead. */
#define ROWS 128
#define SLAB_DEPTH (PIECES == 3 ? 8 : 4)
#define SLABS (BLOCK_K / SLAB_DEPTH)
#define SLICES (SLABS / 2)
#define SLAB_BYTES (ROWS * 16)
#define PIECE_BYTES (SLABS * SLAB_BYTES)
#define RANGE_OFFSET (PIECES * PIECE_BYTES)
#define CHUNK_BYTES (RANGE_OFFSET + (PIECES == 3 ? 128 : 0))

#if BLOCK_M != ROWS || BLOCK_N != ROWS || BLOCK_K != 32 || A_CHUNK_BYTES != CHUNK_BYTES ||         \
    B_CHUNK_BYTES != CHUNK_BYTES
#error "the config does not match the chunk's layout"
#endif

/* A unit is one row of one slab. */
#define UNITS_EACH (ROWS * SLABS / PACK_THREADS)

/* Returns its place in a piece. Neighbours read along whichever way the source runs. */
INLINE uint read_unit(float values[SLAB_DEPTH], factor chunk, uint pass)
{
    const uint unit = pass * PACK_THREADS + (uint)get_local_id(0);
    const uint row = chunk.extent_stride == 1 ? unit % ROWS : unit / SLABS;
    const uint slab = chunk.extent_stride == 1 ? unit / ROWS : unit % SLABS;
    UNROLLED (uint d = 0; d < SLAB_DEPTH; d++)
        values[d] = element(chunk, row, slab * SLAB_DEPTH + d);
    return slab * SLAB_BYTES + row * 16;
}

/* This thread's share of 16 rows of A. */
INLINE void load_strip(uint4 strip[PIECES][SLICES], local const uchar *chunk, uint top)
{
    local const uchar *const own = chunk + this_lane() / 16 * SLAB_BYTES + (top + this_lane() % 16) * 16;
    UNROLLED (uint piece = 0; piece < PIECES; piece++)
        UNROLLED (uint slice = 0; slice < SLICES; slice++)
            strip[piece][slice] = load_matrices(own + piece * PIECE_BYTES + 2 * slice * SLAB_BYTES);
}

/* Every product that counts, smallest first: those whose pieces' numbers add up to 2, 1, then 0. */
#define EACH_PRODUCT(a_piece, b_piece, slice)                                                      \
    UNROLLED (int order = PIECES - 1; order >= 0; order--)                                         \
        UNROLLED (int a_piece = 0; a_piece <= order; a_piece++)                                    \
            UNROLLED (int slice = 0, b_piece = order - a_piece; slice < SLICES; slice++)

#if PIECES == 1

/* To nearest, unless that would overflow. Inf stays Inf, and NaN stays NaN. */
INLINE uint to_tf32(float value)
{
    const uint bits = as_uint(value);
    return isnan(value) ? 0x7fc00000 : (bits & 0x7fffffff) < 0x7f7ff000 ? bits + 0x1000 : bits;
}

INLINE void pack(factor chunk, global uchar *packed, local uint *extremes)
{
    UNROLLED (uint pass = 0; pass < UNITS_EACH; pass++) {
        float v[SLAB_DEPTH];
        const uint place = read_unit(v, chunk, pass);
        *(global uint4 *)(packed + place) =
            (uint4)(to_tf32(v[0]), to_tf32(v[1]), to_tf32(v[2]), to_tf32(v[3])) & 0xffffe000;
    }
}

INLINE bool suits_tensor_cores(local const uchar *stage)
{
    return true;
}

INLINE void add_by_fma(float sum[STRIP_SUMS], local const uchar *stage, uint top, uint left)
{
}

#else

/* Exponents are biased. Below the least, a value's last piece would be subnormal; above the
 * greatest, its first could round to Inf. */
#define LEAST_SPLIT_EXPONENT 24
#define GREATEST_SPLIT_EXPONENT 253
#define LEAST_PRODUCT_EXPONENT (2 * 127 - 100)
#define GREATEST_PRODUCT_EXPONENT (2 * 127 + 119)
/* Stored as the least exponent of a chunk that cannot be split. Its first two pieces then hold the
 * high and low 16 bits of each float. */
#define NOT_SPLIT (-1024)

INLINE float low_half(uint pair)
{
    return as_float(pair << 16);
}

INLINE float high_half(uint pair)
{
    return as_float(pair & 0xffff0000);
}

/* Rounds two floats to BF16, and replaces them with the remainders. */
INLINE uint take_piece(float *pair)
{
    uint piece;
    __asm__("cvt.rn.bf16x2.f32 %0, %1, %2;" : "=r"(piece) : "f"(pair[1]), "f"(pair[0]));
    pair[0] -= low_half(piece);
    pair[1] -= high_half(piece);
    return piece;
}

INLINE uint take_bits(const float *pair, uint piece)
{
    const uint low = as_uint(pair[0]), high = as_uint(pair[1]);
    return piece == 0 ? low >> 16 | (high & 0xffff0000) : (low & 0xffff) | high << 16;
}

/* The least exponent of the group's nonzero values, and the greatest. */
INLINE int2 exponent_range(float values[UNITS_EACH][SLAB_DEPTH], local uint *extremes)
{
    uint least = UINT_MAX, greatest = 0;
    UNROLLED (uint i = 0; i < UNITS_EACH * SLAB_DEPTH; i++) {
        const uint magnitude = as_uint(values[i / SLAB_DEPTH][i % SLAB_DEPTH]) & 0x7fffffff;
        least = min(least, magnitude - 1); /* a zero wraps to UINT_MAX, and is ignored */
        greatest = max(greatest, magnitude);
    }
    __asm__ volatile("redux.sync.min.u32 %0, %0, 0xffffffff;" : "+r"(least));
    __asm__ volatile("redux.sync.max.u32 %0, %0, 0xffffffff;" : "+r"(greatest));
    if (this_lane() == 0)
        vstore2((uint2)(least, greatest), this_warp(), extremes);
    barrier(CLK_LOCAL_MEM_FENCE);
    UNROLLED (uint warp = 0; warp < PACK_THREADS / WARP; warp++) {
        least = min(least, extremes[2 * warp]);
        greatest = max(greatest, extremes[2 * warp + 1]);
    }
    return (int2)(least >> 23, greatest >> 23);
}

INLINE void pack(factor chunk, global uchar *packed, local uint *extremes)
{
    float values[UNITS_EACH][SLAB_DEPTH];
    uint places[UNITS_EACH];
    UNROLLED (uint pass = 0; pass < UNITS_EACH; pass++)
        places[pass] = read_unit(values[pass], chunk, pass);
    const int2 range = exponent_range(values, extremes);
    const bool splits = range.x >= LEAST_SPLIT_EXPONENT && range.y <= GREATEST_SPLIT_EXPONENT;

    UNROLLED (uint pass = 0; pass < UNITS_EACH; pass++)
        UNROLLED (uint piece = 0; piece < PIECES; piece++) {
            uint pairs[4];
            UNROLLED (uint i = 0; i < 4; i++)
                pairs[i] = splits ? take_piece(&values[pass][2 * i])
                                  : take_bits(&values[pass][2 * i], piece);
            *(global uint4 *)(packed + piece * PIECE_BYTES + places[pass]) =
                (uint4)(pairs[0], pairs[1], pairs[2], pairs[3]);
        }
    if (get_local_id(0) < (CHUNK_BYTES - RANGE_OFFSET) / sizeof(int2))
        ((global int2 *)(packed + RANGE_OFFSET))[get_local_id(0)] =
            (int2)(splits ? range.x : NOT_SPLIT, range.y);
}

INLINE int2 range_of(local const uchar *chunk)
{
    return *(local const int2 *)(chunk + RANGE_OFFSET);
}

/* The vote changes nothing, but tells the compiler that a warp does not diverge on the answer. */
INLINE bool suits_tensor_cores(local const uchar *stage)
{
    const int2 range = range_of(stage) + range_of(stage + CHUNK_BYTES);
    uint suits = range.x >= LEAST_PRODUCT_EXPONENT && range.y <= GREATEST_PRODUCT_EXPONENT;
    __asm__ volatile("{ .reg .pred p; setp.ne.u32 p, %0, 0; vote.sync.all.pred p, p, 0xffffffff; "
                     "selp.u32 %0, 1, 0, p; }"
                     : "+r"(suits));
    return suits;
}

/* Two neighbouring floats of a row, put back together. */
INLINE float2 rejoin(local const uchar *pair, bool split)
{
    const uint first = *(local const uint *)pair;
    const uint second = *(local const uint *)(pair + PIECE_BYTES);
    const uint third = *(local const uint *)(pair + 2 * PIECE_BYTES);
    const float2 pieces = (float2)(low_half(third), high_half(third)) +
                          (float2)(low_half(second), high_half(second)) +
                          (float2)(low_half(first), high_half(first));
    const uint2 bits = (uint2)(first << 16 | (second & 0xffff), (first & 0xffff0000) | second >> 16);
    return split ? pieces : as_float2(bits);
}

/* One step of a strip, without the tensor cores. */
INLINE void add_by_fma(float sum[STRIP_SUMS], local const uchar *stage, uint top, uint left)
{
    local const uchar *const a = stage + (top + row_of_sum(0)) * 16;
    local const uchar *const b = stage + CHUNK_BYTES + (left + column_of_sum(0)) * 16;
    const bool a_split = range_of(stage).x != NOT_SPLIT;
    const bool b_split = range_of(stage + CHUNK_BYTES).x != NOT_SPLIT;
    float total[STRIP_SUMS] = {0};
    ROLLED (uint d = 0; d < BLOCK_K; d += 2) {
        const uint depth = d / SLAB_DEPTH * SLAB_BYTES + d % SLAB_DEPTH * 2;
        const float2 x[2] = {rejoin(a + depth, a_split), rejoin(a + depth + 8 * 16, a_split)};
        UNROLLED (uint i = 0; i < STRIP_SUMS; i++) {
            const float2 y = rejoin(b + depth + (i / 4 * 8 + i % 2) * 16, b_split);
            total[i] = fma(x[i / 2 % 2].y, y.y, fma(x[i / 2 % 2].x, y.x, total[i]));
        }
    }
    UNROLLED (uint i = 0; i < STRIP_SUMS; i++)
        sum[i] += total[i];
}

#endif

PACK_KERNEL(pack_a)
{
    local uint extremes[2 * PACK_THREADS / WARP];
    pack(SOURCE_CHUNK(ROWS), PACKED_CHUNK(CHUNK_BYTES), extremes);
}

PACK_KERNEL(pack_b)
{
    local uint extremes[2 * PACK_THREADS / WARP];
    pack(SOURCE_CHUNK(ROWS), PACKED_CHUNK(CHUNK_BYTES), extremes);
}

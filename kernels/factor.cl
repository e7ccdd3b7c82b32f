/* How the kernels that pack read A and B. blas/backends/packed/config.h has the contract.
 *
 * A complex product is a real one of twice the rows and twice the depth (Van Zee's 1m method).
 * Each element x + iy of A becomes [x -y; y x], and each of B and C becomes [x; y]. */
#if REAL_BYTES == 8
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif

#define INLINE static inline __attribute__((always_inline))

typedef struct {
    global const REAL *first;
    ulong extent_stride, depth_stride;
    uint extent, depth; /* what is left of the real factor from `first` on */
    uint is_a, conjugated;
    REAL re, im; /* it is multiplied by this, if that is not real */
} factor;

#define FACTOR_PARAMETERS(f)                                                                       \
    global const REAL *restrict f##_source, ulong f##_offset, ulong f##_extent_stride,             \
        ulong f##_depth_stride, uint f##_extent, uint f##_depth, uint f##_is_a,                    \
        uint f##_conjugated, REAL f##_re, REAL f##_im
#define FACTOR(f)                                                                                  \
    ((factor){f##_source + f##_offset * PARTS, f##_extent_stride, f##_depth_stride, f##_extent,    \
              f##_depth, f##_is_a, f##_conjugated, f##_re, f##_im})

INLINE global const REAL *place_of(factor f, size_t e, size_t d)
{
    return f.first +
           PARTS * ((PARTS == 2 ? e >> f.is_a : e) * f.extent_stride + d / PARTS * f.depth_stride);
}

/* Both must be even. */
INLINE factor factor_from(factor f, uint e, uint d)
{
    f.first = place_of(f, e, d);
    f.extent -= e;
    f.depth -= d;
    return f;
}

INLINE REAL element_within(factor f, size_t e, size_t d)
{
    global const REAL *const z = place_of(f, e, d);
    if (PARTS == 1)
        return *z;
    const uint lower = e & f.is_a, imaginary = (lower ^ d) & 1;
    const REAL x = z[0], y = f.conjugated ? -z[1] : z[1];
    const REAL part = f.im == 0  ? (imaginary ? y : x)
                      : imaginary ? x * f.im + y * f.re
                                  : x * f.re - y * f.im;
    return imaginary && f.is_a && !lower ? -part : part;
}

/* Zeros surround a factor. */
INLINE REAL element(factor f, uint e, uint d)
{
    return e < f.extent && d < f.depth ? element_within(f, e, d) : 0;
}

/* Real and complex numbers alike. Compiled with REAL, and PARTS (2 if they are complex). */
#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif
#pragma OPENCL FP_CONTRACT ON

#define INLINE static inline __attribute__((always_inline))
#define UNROLLED _Pragma("unroll") for
#define JOIN_(a, b) a##b
#define JOIN(a, b) JOIN_(a, b)

#if PARTS == 1

typedef REAL number;
#define NUMBER(re, im) ((REAL)(re))
#define RE(z) (z)
#define IM(z) ((REAL)0)

INLINE number times(number a, number b)
{
    return a * b;
}

INLINE number over(number a, number b)
{
    return a / b;
}

#else

typedef JOIN(REAL, 2) number;
#define NUMBER(re, im) ((number)((REAL)(re), (REAL)(im)))
#define RE(z) (z).x
#define IM(z) (z).y

INLINE number times(number a, number b)
{
    return (number)(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x);
}

/* Smith's way, which squares nothing. */
INLINE number over(number a, number b)
{
    const bool flat = fabs(b.x) >= fabs(b.y);
    const REAL ratio = flat ? b.y / b.x : b.x / b.y;
    return times(a, flat ? (number)(1, -ratio) : (number)(ratio, -1)) /
           (flat ? b.x + b.y * ratio : b.y + b.x * ratio);
}

#endif

INLINE number conjugate(number z)
{
    return NUMBER(RE(z), -IM(z));
}

INLINE bool is_zero(number z)
{
    return (RE(z) == 0) & (IM(z) == 0);
}

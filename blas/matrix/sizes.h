/* Arithmetic on sizes, and the failure to allocate one. */
#ifndef CLB_SIZES_H
#define CLB_SIZES_H

#include <clutil.h>
#include <stddef.h>
#include <stdint.h>

#define CLB_MIB ((size_t)1 << 20)

static inline size_t clb_min(size_t a, size_t b)
{
    return a < b ? a : b;
}

static inline size_t clb_max(size_t a, size_t b)
{
    return a > b ? a : b;
}

static inline size_t clb_divide_up(size_t value, size_t divisor)
{
    // NOLINTNEXTLINE(*DivideZero): it cannot see that there is always a device, and a column
    return value / divisor + (value % divisor != 0);
}

/* These three saturate at SIZE_MAX, which then fits no budget and no memory. */
static inline size_t clb_add(size_t a, size_t b)
{
    return a > SIZE_MAX - b ? SIZE_MAX : a + b;
}

static inline size_t clb_multiply(size_t a, size_t b)
{
    size_t product = 0;
    return __builtin_mul_overflow(a, b, &product) ? SIZE_MAX : product;
}

static inline size_t clb_round_up(size_t value, size_t multiple)
{
    return clb_multiply(clb_divide_up(value, multiple), multiple);
}

/* The length of each of at most `count` nearly equal pieces: in whole granules, where it can be. */
static inline size_t clb_piece_length(size_t length, size_t count, size_t granule)
{
    const size_t piece = clb_divide_up(length, count), unit = piece < granule ? 1 : granule;
    return clb_max(clb_min(clb_round_up(piece, clb_max(unit, 1)), length), 1);
}

static inline clutil_status clb_fail_memory(void)
{
    return clutil_fail(CLUTIL_ERROR_HOST_MEMORY, "out of host memory");
}

#endif

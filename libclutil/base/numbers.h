/* Arithmetic on sizes and times. */
#ifndef CLU_NUMBERS_H
#define CLU_NUMBERS_H

#include <stddef.h>
#include <stdint.h>

#define CLU_LENGTH(array) (sizeof(array) / sizeof *(array))
#define CLU_KIB ((size_t)1 << 10)
#define CLU_MIB ((size_t)1 << 20)

static inline size_t clu_min(size_t a, size_t b)
{
    return a < b ? a : b;
}

static inline size_t clu_max(size_t a, size_t b)
{
    return a > b ? a : b;
}

static inline double clu_lesser(double a, double b)
{
    return a < b ? a : b;
}

static inline double clu_greater(double a, double b)
{
    return a > b ? a : b;
}

static inline size_t clu_clamp(size_t value, size_t low, size_t high)
{
    return clu_min(clu_max(value, low), high);
}

static inline size_t clu_divide_up(size_t value, size_t divisor)
{
    return value / divisor + (value % divisor != 0);
}

static inline size_t clu_round_up(size_t value, size_t multiple)
{
    return clu_divide_up(value, multiple) * multiple;
}

/* 2^64 over the golden ratio. A product with it has well mixed high bits. */
#define CLU_HASH_SPREAD UINT64_C(0x9e3779b97f4a7c15)

/* FNV-1a, for tables. `hash` is 0, or the hash of what comes before. */
static inline uint64_t clu_hash(uint64_t hash, const void *bytes, size_t size)
{
    for (size_t i = 0; i < size; i++)
        hash = (hash ^ ((const unsigned char *)bytes)[i]) * UINT64_C(0x100000001b3);
    return hash;
}

#endif

/* From the element types of .npy files to those of gemm. */
#include "elements.h"
#include "npy.h"

#include <math.h>
#include <stdio.h>

struct npy_text npy_dtype_text(struct npy_dtype dtype)
{
    static const char *const names[] = {
        [NPY_INT] = "int", [NPY_UINT] = "uint", [NPY_FLOAT] = "float", [NPY_COMPLEX] = "complex"};
    struct npy_text result = {"bool"};
    if (dtype.kind != NPY_BOOL)
        snprintf(result.text, sizeof result.text, "%s%zu", names[dtype.kind], 8 * dtype.size);
    return result;
}

struct npy_dtype npy_dtype_of(clutil_type type)
{
    return (struct npy_dtype){type_is_complex(type) ? NPY_COMPLEX : NPY_FLOAT,
                              clutil_type_size(type), false};
}

bool npy_is_integer(struct npy_dtype dtype)
{
    return dtype.kind != NPY_FLOAT && dtype.kind != NPY_COMPLEX;
}

static size_t part_size(struct npy_dtype dtype)
{
    return dtype.kind == NPY_COMPLEX ? dtype.size / 2 : dtype.size;
}

static bool fits_float(struct npy_dtype dtype)
{
    return part_size(dtype) <= (npy_is_integer(dtype) ? sizeof(int16_t) : sizeof(float));
}

/* Sums of small integers soon outgrow a float, so two arrays of them get doubles. */
clutil_type npy_common_type(struct npy_dtype a, struct npy_dtype b)
{
    const bool single = fits_float(a) && fits_float(b) && !(npy_is_integer(a) && npy_is_integer(b));
    if (a.kind == NPY_COMPLEX || b.kind == NPY_COMPLEX)
        return single ? CLUTIL_COMPLEX_FLOAT : CLUTIL_COMPLEX_DOUBLE;
    return single ? CLUTIL_FLOAT : CLUTIL_DOUBLE;
}

static uint64_t read_bits(const unsigned char *from, size_t size, bool swapped)
{
    const bool big_endian = swapped != (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__);
    uint64_t bits = 0;
    for (size_t i = 0; i < size; i++)
        bits = bits << 8 | from[big_endian ? i : size - 1 - i];
    return bits;
}

static double half_value(uint64_t bits)
{
    const int exponent = (int)(bits >> 10 & 31);
    const double fraction = (double)(bits & 1023);
    const double magnitude = exponent == 31  ? (fraction == 0 ? INFINITY : NAN)
                             : exponent == 0 ? ldexp(fraction, -24)
                                             : ldexp(1024 + fraction, exponent - 25);
    return bits >> 15 ? -magnitude : magnitude;
}

static double float_value(const unsigned char *from, size_t size, bool swapped)
{
    const uint64_t bits = read_bits(from, size, swapped);
    const union {
        uint32_t bits;
        float value;
    } narrow = {(uint32_t)bits};
    const union {
        uint64_t bits;
        double value;
    } wide = {bits};
    return size == sizeof wide     ? wide.value
           : size == sizeof narrow ? narrow.value
                                   : half_value(bits);
}

static bool integer_value(struct npy_dtype dtype, const unsigned char *from, double *value)
{
    const uint64_t bits = read_bits(from, dtype.size, dtype.swapped);
    const uint64_t sign = (uint64_t)1 << (8 * dtype.size - 1) % 64;
    const bool negative = dtype.kind == NPY_INT && (bits & sign);
    const uint64_t magnitude = dtype.kind == NPY_BOOL ? bits != 0
                               : negative             ? 2 * sign - bits
                                                      : bits;
    const double rounded = (double)magnitude;
    *value = negative ? -rounded : rounded;
    return rounded < 0x1p64 && (uint64_t)rounded == magnitude;
}

size_t npy_convert(struct npy_dtype dtype, const unsigned char *from, size_t count,
                   clutil_type type, void *to)
{
    const size_t part = part_size(dtype);
    for (size_t i = 0; i < count; i++, from += dtype.size) {
        struct number value = {0, 0};
        if (!npy_is_integer(dtype))
            value.re = float_value(from, part, dtype.swapped);
        else if (!integer_value(dtype, from, &value.re))
            return i;
        if (dtype.kind == NPY_COMPLEX)
            value.im = float_value(from + part, part, dtype.swapped);
        element_store(type, to, i, value);
    }
    return count;
}

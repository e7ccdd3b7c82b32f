/* Arrays of any of the four gemm types, read and written as complex doubles. */
#ifndef TOOLS_ELEMENTS_H
#define TOOLS_ELEMENTS_H

#include <clutil.h>

struct number {
    double re, im;
};

static inline bool type_is_complex(clutil_type type)
{
    return type == CLUTIL_COMPLEX_FLOAT || type == CLUTIL_COMPLEX_DOUBLE;
}

static inline bool type_is_double(clutil_type type)
{
    return type == CLUTIL_DOUBLE || type == CLUTIL_COMPLEX_DOUBLE;
}

static inline double part_load(clutil_type type, const void *array, size_t index)
{
    return type_is_double(type) ? ((const double *)array)[index] : ((const float *)array)[index];
}

static inline void part_store(clutil_type type, void *array, size_t index, double value)
{
    if (type_is_double(type))
        ((double *)array)[index] = value;
    else
        ((float *)array)[index] = (float)value;
}

static inline struct number element_load(clutil_type type, const void *array, size_t index)
{
    if (!type_is_complex(type))
        return (struct number){part_load(type, array, index), 0};
    return (struct number){part_load(type, array, 2 * index),
                           part_load(type, array, 2 * index + 1)};
}

static inline void element_store(clutil_type type, void *array, size_t index, struct number value)
{
    if (type_is_complex(type)) {
        part_store(type, array, 2 * index, value.re);
        part_store(type, array, 2 * index + 1, value.im);
    } else {
        part_store(type, array, index, value.re);
    }
}

#endif

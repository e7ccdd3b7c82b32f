/* One element of any gemm type. */
#ifndef CLB_NUMBER_H
#define CLB_NUMBER_H

#include "call.h"

/* Not C's complex type, whose product would turn a real infinity into NaN. */
struct clb_number {
    double re, im;
};

static inline struct clb_number clb_load(clutil_type type, const void *array, size_t index)
{
    const float *const floats = array;
    const double *const doubles = array;
    switch (type) {
    case CLUTIL_FLOAT:
        return (struct clb_number){floats[index], 0};
    case CLUTIL_DOUBLE:
        return (struct clb_number){doubles[index], 0};
    case CLUTIL_COMPLEX_FLOAT:
        return (struct clb_number){floats[2 * index], floats[2 * index + 1]};
    default:
        return (struct clb_number){doubles[2 * index], doubles[2 * index + 1]};
    }
}

static inline void clb_store(clutil_type type, void *array, size_t index, struct clb_number value)
{
    const double parts[] = {value.re, value.im};
    const size_t count = clb_is_complex(type) ? 2 : 1;
    for (size_t i = 0; i < count; i++)
        if (clb_is_double(type))
            ((double *)array)[count * index + i] = parts[i];
        else
            ((float *)array)[count * index + i] = (float)parts[i];
}

static inline bool clb_is_zero(struct clb_number x)
{
    return x.re == 0 && x.im == 0;
}

#endif

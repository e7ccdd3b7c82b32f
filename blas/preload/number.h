/* One element of any BLAS type. */
#ifndef CLB_NUMBER_H
#define CLB_NUMBER_H

#include <clutil.h>
#include <math.h>

enum { CLB_TYPES = 4 };

static inline size_t clb_type_index(clutil_type type)
{
    return (size_t)type - CLUTIL_FLOAT;
}

static inline bool clb_is_complex(clutil_type type)
{
    return type == CLUTIL_COMPLEX_FLOAT || type == CLUTIL_COMPLEX_DOUBLE;
}

static inline bool clb_is_double(clutil_type type)
{
    return type == CLUTIL_DOUBLE || type == CLUTIL_COMPLEX_DOUBLE;
}

/* As clutil_type_size, which lives in a library that may never be loaded. */
static inline size_t clb_element_size(clutil_type type)
{
    return (clb_is_double(type) ? sizeof(double) : sizeof(float)) * (clb_is_complex(type) ? 2 : 1);
}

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

static inline struct clb_number clb_conjugate(struct clb_number x)
{
    return (struct clb_number){x.re, -x.im};
}

/* The 1-norm, as in BLAS's cabs1. */
static inline double clb_magnitude(struct clb_number x)
{
    return fabs(x.re) + fabs(x.im);
}

static inline bool clb_is_zero(struct clb_number x)
{
    return x.re == 0 && x.im == 0;
}

#endif

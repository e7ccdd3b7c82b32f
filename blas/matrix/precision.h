/* The four types of element, and their scalars. */
#ifndef CLB_PRECISION_H
#define CLB_PRECISION_H

#include <clutil-ext.h>

enum clb_precision {
    CLB_SINGLE,
    CLB_DOUBLE,
    CLB_COMPLEX_SINGLE,
    CLB_COMPLEX_DOUBLE,
    CLB_PRECISIONS,
};

static inline size_t clb_element_size(enum clb_precision precision)
{
    return precision == CLB_SINGLE ? 4 : precision == CLB_COMPLEX_DOUBLE ? 16 : 8;
}

/* Holds a scalar of any precision exactly. */
struct clb_scalar {
    double real, imaginary;
};

#define CLB_ZERO ((struct clb_scalar){0, 0})
#define CLB_ONE ((struct clb_scalar){1, 0})

static inline bool clb_scalar_is(struct clb_scalar scalar, double value)
{
    return scalar.real == value && scalar.imaginary == 0;
}

static inline bool clb_is_complex(enum clb_precision precision)
{
    return precision == CLB_COMPLEX_SINGLE || precision == CLB_COMPLEX_DOUBLE;
}

static inline bool clb_is_double(enum clb_precision precision)
{
    return precision == CLB_DOUBLE || precision == CLB_COMPLEX_DOUBLE;
}

/* The reals in an element. */
static inline size_t clb_parts(enum clb_precision precision)
{
    return clb_is_complex(precision) ? 2 : 1;
}

static inline enum clb_precision clb_real_precision(enum clb_precision precision)
{
    return clb_is_double(precision) ? CLB_DOUBLE : CLB_SINGLE;
}

/* `function` names the caller, for the refusal. */
clutil_status clb_precision_for_type(const char *function, clutil_type type,
                                     enum clb_precision *precision);
/* In OpenCL C. */
const char *clb_precision_name(enum clb_precision precision);
/* Refuses a precision that the device lacks. */
clutil_status clb_require_precision(const clutil_device *device, enum clb_precision precision);

#endif

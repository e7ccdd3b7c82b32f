#include "matrix/precision.h"

clutil_status clb_precision_for_type(const char *function, clutil_type type,
                                     enum clb_precision *precision)
{
    static const clutil_type types[CLB_PRECISIONS] = {CLUTIL_FLOAT, CLUTIL_DOUBLE,
                                                      CLUTIL_COMPLEX_FLOAT, CLUTIL_COMPLEX_DOUBLE};
    for (*precision = CLB_SINGLE; *precision < CLB_PRECISIONS; ++*precision)
        if (types[*precision] == type)
            return CLUTIL_OK;
    return clutil_fail(CLUTIL_ERROR_ARGUMENT,
                       "%s: type is %d, not CLUTIL_FLOAT, CLUTIL_DOUBLE or a complex type",
                       function, (int)type);
}

const char *clb_precision_name(enum clb_precision precision)
{
    static const char *const names[CLB_PRECISIONS] = {"float", "double", "float2", "double2"};
    return names[precision];
}

clutil_status clb_require_precision(const clutil_device *device, enum clb_precision precision)
{
    const clutil_device_facts *const facts = clutil_device_describe(device);
    if (!facts)
        return clutil_last_status();
    if (!facts->has_double && clb_is_double(precision))
        return clutil_fail(CLUTIL_ERROR_UNSUPPORTED, "%s has no double precision", facts->name);
    return clutil_succeed();
}

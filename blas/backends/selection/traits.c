#include "backends/selection/traits.h"

/* From cl_nv_device_attribute_query. Other drivers refuse them. */
enum {
    NVIDIA_CAPABILITY_MAJOR = 0x4000,
    NVIDIA_CAPABILITY_MINOR = 0x4001,
    NVIDIA_VENDOR_ID = 0x10de,
};

static cl_int query(const clutil_device *device, cl_device_info name, cl_uint *value)
{
    return clGetDeviceInfo(clutil_device_cl_id(device), name, sizeof *value, value, NULL);
}

static unsigned capability_of(const clutil_device *device, cl_uint vendor)
{
    cl_uint major = 0, minor = 0;
    if (vendor != NVIDIA_VENDOR_ID || query(device, NVIDIA_CAPABILITY_MAJOR, &major) ||
        query(device, NVIDIA_CAPABILITY_MINOR, &minor))
        return 0;
    return major * 10 + minor;
}

clutil_status clb_traits_read(struct clb_traits *traits, const clutil_device *device)
{
    cl_uint floats = 0, vendor = 0;
    cl_int code = query(device, CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT, &floats);
    if (code == CL_SUCCESS)
        code = query(device, CL_DEVICE_VENDOR_ID, &vendor);
    if (code != CL_SUCCESS)
        return clutil_fail_cl(code, "asking for a device's vendor and vector width");

    *traits = (struct clb_traits){
        .kind = clutil_device_describe(device)->kind,
        .capability = capability_of(device, vendor),
        .vector_bytes = floats * (unsigned)sizeof(cl_float),
    };
    return clutil_succeed();
}

static bool belongs(const struct clb_traits *traits, enum clb_family family)
{
    switch (family) {
    case CLB_ANY_CPU:
        return traits->kind == CLUTIL_DEVICE_CPU;
    case CLB_ANY_GPU:
        return traits->kind != CLUTIL_DEVICE_CPU;
    case CLB_NVIDIA:
        return traits->capability != 0;
    case CLB_NVIDIA_FP64_TENSOR:
        return traits->capability == 80 || traits->capability == 90 || traits->capability == 100;
    }
    return false;
}

bool clb_config_suits(const struct clb_kernel_config *config, const struct clb_traits *traits,
                      enum clb_precision precision)
{
    const struct clb_suits *const suits = &config->suits;
    return (config->precisions & 1U << precision) && belongs(traits, suits->family) &&
           traits->vector_bytes >= suits->min_vector_bytes &&
           traits->capability >= suits->min_capability &&
           (suits->max_capability == 0 || traits->capability <= suits->max_capability);
}

bool clb_config_is_default(const struct clb_kernel_config *config, const struct clb_traits *traits)
{
    return config->is_default && (belongs(traits, CLB_ANY_CPU) || belongs(traits, CLB_NVIDIA));
}

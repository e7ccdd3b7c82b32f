#include "backends/selection/traits.h"

clutil_status clb_traits_read(struct clb_traits *traits, const clutil_device *device)
{
    cl_uint floats = 0;
    const cl_int code =
        clGetDeviceInfo(clutil_device_cl_id(device), CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT,
                        sizeof floats, &floats, NULL);
    if (code != CL_SUCCESS)
        return clutil_fail_cl(code, "asking for a device's vector width");

    *traits = (struct clb_traits){
        .kind = clutil_device_describe(device)->kind,
        .capability = (unsigned)clutil_device_describe(device)->nvidia_capability,
        .vector_bytes = floats * (unsigned)sizeof(cl_float),
    };
    return clutil_succeed();
}

static bool is_for_data_centres(unsigned capability)
{
    return capability == 80 || capability == 90 || capability / 10 == 10;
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
    case CLB_NVIDIA_DATA_CENTRE:
        return is_for_data_centres(traits->capability);
    case CLB_NVIDIA_OTHER:
        return traits->capability != 0 && !is_for_data_centres(traits->capability);
    }
    return false;
}

bool clb_config_suits(const struct clb_kernel_config *config, const struct clb_traits *traits,
                      enum clb_precision precision)
{
    const struct clb_suits *const suits = &config->suits;
    return (config->precisions & 1U << clb_real_precision(precision)) &&
           (config->accuracy != CLB_TF32 || !clb_is_complex(precision)) &&
           belongs(traits, suits->family) && traits->vector_bytes >= suits->min_vector_bytes &&
           traits->capability >= suits->min_capability &&
           (suits->max_capability == 0 || traits->capability <= suits->max_capability);
}

bool clb_config_is_default(const struct clb_kernel_config *config, const struct clb_traits *traits)
{
    return config->is_default && (belongs(traits, CLB_ANY_CPU) || belongs(traits, CLB_NVIDIA));
}

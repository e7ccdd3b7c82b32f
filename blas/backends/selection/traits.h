/* What the choice of a kernel needs to know of a device. */
#ifndef CLB_TRAITS_H
#define CLB_TRAITS_H

#include "backends/packed/config.h"

struct clb_traits {
    clutil_device_kind kind;
    unsigned capability; /* NVIDIA's compute capability, 86 for 8.6; 0 on other devices */
    unsigned vector_bytes;
};

clutil_status clb_traits_read(struct clb_traits *traits, const clutil_device *device);

bool clb_config_suits(const struct clb_kernel_config *config, const struct clb_traits *traits,
                      enum clb_precision precision);
/* For a config that suits: whether it comes before CLBlast untuned. */
bool clb_config_is_default(const struct clb_kernel_config *config, const struct clb_traits *traits);

#endif

/* Hopper's own instructions, from OpenCL. */
#ifndef CLB_HOPPER_H
#define CLB_HOPPER_H

#include <stddef.h>

/* A clutil_binary_filter. NVIDIA's binary is PTX text for the target sm_90, where wgmma is not
 * allowed. This makes the target sm_90a, and uncomments the lines that start with "//sm_90a". */
void *clb_enable_sm_90a(const void *binary, size_t *size, void *user);

#endif

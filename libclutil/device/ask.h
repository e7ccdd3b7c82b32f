/* A run of questions to a device. After the first failure the rest do nothing and give zeros, so
 * one check of the status serves them all. */
#ifndef CLU_ASK_H
#define CLU_ASK_H

#include "device/hardware.h"

struct clu_inquiry {
    const struct clu_hardware *device;
    clutil_status status;
};

void clu_ask(struct clu_inquiry *inquiry, cl_device_info what, size_t size, void *value);
size_t clu_ask_uint(struct clu_inquiry *inquiry, cl_device_info what);
size_t clu_ask_bytes(struct clu_inquiry *inquiry, cl_device_info what);

/* For a vendor's question that its older drivers refuse. Returns whether there was an answer. */
bool clu_ask_if_known(struct clu_inquiry *inquiry, cl_device_info what, size_t size, void *value);

/* These come from malloc, and may be NULL after a failure. They take CL_PLATFORM_NAME too. */
void *clu_ask_array(struct clu_inquiry *inquiry, cl_uint what, size_t zeros_after);
char *clu_ask_string(struct clu_inquiry *inquiry, cl_uint what);

#endif
